"""What is known of each line of a prompt: the cases that it guards, and those that it hurts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

LineStatus = Literal["guards", "hurts", "untested", "could not tell"]


@dataclass(frozen=True)
class CoveredLine:
    """One line of a prompt, with its coverage status.

    A line is a sentence, a list item, an example or a tool's description.

    Attributes:
        text: The line itself.
        role: Where it stands: "system", "user", "example" or "tool NAME".
        turn: The index of its turn in the prompt. It is None for a tool or a captured app.
        start: Where it starts in its turn's template, or in the tool's description. An example has
            the span of its first turn. A captured line has its span in the first text sent.
        end: Where it ends, in the same text.
        place: Its file and line, such as "tone.md, line 3". It is empty if that is unknown.
        status: "guards", "hurts", "untested" or "could not tell".
        cases: The ids of the cases that give it that status.
        hurts: The ids of the cases that pass without it, whatever its status.
    """

    text: str
    role: str
    turn: int | None
    start: int
    end: int
    place: str = ""
    status: LineStatus = "could not tell"
    cases: list[str] = field(default_factory=list)
    hurts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CoverageRecord:
    """A finished coverage, as it is stored. Unless it `has_every_case`, `cases` may be partial."""

    lines: list[CoveredLine]
    has_every_case: bool

    @property
    def covered(self) -> float | None:
        """The share of the lines that guard a case."""
        return share_of(self.lines, "guards")


def share_of(lines: Sequence[CoveredLine], *statuses: LineStatus) -> float | None:
    """The share of the lines that have one of these statuses, or None if there are no lines."""
    if not lines:
        return None
    return sum(line.status in statuses for line in lines) / len(lines)
