"""The classes of failure, and the rules that decide one without a judge."""

from dataclasses import dataclass

UNCLASSIFIED = "unclassified"
CLASSES = {
    "hallucination": "it states something false or made up",
    "off topic": "it does not answer what was asked",
    "format": "the content may be right, but its form is not",
    "too long": "it says far more than is needed",
    "tone": "its manner is wrong for the reader",
    "timeout": "it came too late",
}

# Where a wrong answer began, in a suite that grades its retrieval. No judge is offered these.
NOT_RETRIEVED = "not retrieved"
NOT_USED = "retrieved, not used"


@dataclass(frozen=True, slots=True)
class Failure:
    """The class that a failed cell falls into."""

    name: str
    confidence: float | None  # 1 where a rule or a person decided


TIMED_OUT = Failure("timeout", 1)
