"""What is known of each line of a prompt: the cases that it guards, and those that it hurts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

LineStatus = Literal["guards", "hurts", "untested", "could not tell"]


@dataclass(frozen=True)
class CoveredLine:
    """A sentence, a list item, an example or a tool's description, with its status.

    `start` and `end` are its span in its turn's template, or in the description. An example has
    the span of its first turn. A captured line has its span in the first text that was sent.
    """

    text: str
    role: str  # system, user, example, or `tool NAME`
    turn: int | None  # an index of the variant's `turns`; None for a tool or a captured line
    start: int
    end: int
    place: str = ""  # such as "tone.md, line 3", if known
    status: LineStatus = "could not tell"
    cases: list[str] = field(default_factory=list)  # the ids of those that give it its status
    hurts: list[str] = field(
        default_factory=list
    )  # those that pass without it, whatever its status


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
