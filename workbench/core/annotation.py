"""What people say of outputs: a verdict, scores, a note and a failure mode."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from workbench.core.cell import Cell, GraderResult
from workbench.core.messages import with_calls
from workbench.util.values import as_text, digest

SCALE = (1, 2, 3, 4, 5)
_PARTS = ("verdict", "scores", "criteria", "note", "mode", "picked")


class Annotation(NamedTuple):
    """What one person said of one output."""

    item: str  # the `item_id` of that output
    rater: str
    verdict: str | None
    scores: Mapping[str, int]
    note: str = ""
    picked: tuple[str, ...] = ()  # why it was in the queue
    judges: tuple[str, ...] | None = None  # those that had graded the output; None if unknown
    criteria: Mapping[str, str] = {}  # a verdict on what one judge checks, by that judge
    mode: str = ""  # the name of its failure mode

    @property
    def overall(self) -> str | None:
        """Its verdict on the whole output or, with none, what its criteria come to."""
        if self.verdict or not self.criteria:
            return self.verdict
        is_whole = set(self.judges or ()) <= self.criteria.keys()
        if "fail" in self.criteria.values():
            return "fail"
        return "pass" if is_whole else None

    @property
    def is_rating(self) -> bool:
        """Whether it holds more than a note and a mode."""
        return bool(self.verdict or self.scores or self.criteria)

    @property
    def is_empty(self) -> bool:
        return not (self.is_rating or self.note or self.mode)

    def amended(self, newer: "Annotation", parts: Iterable[str]) -> "Annotation":
        """The annotation with these fields of a newer one.

        A verdict that stays keeps its judges, so that adding a note overrides no later judge.
        """
        changes = {part: getattr(newer, part) for part in parts}
        deciding_part = "verdict" if self.verdict else "criteria"
        if "verdict" in changes or deciding_part in changes or not (self.verdict or self.criteria):
            changes["judges"] = newer.judges
        return self._replace(**changes)

    def over(self, earlier: "Annotation") -> "Annotation":
        """The annotation, with what an earlier one says wherever this says nothing."""
        parts = [part for part in _PARTS if getattr(self, part)]
        merged = self._replace(
            scores={**earlier.scores, **self.scores}, criteria={**earlier.criteria, **self.criteria}
        )
        return earlier.amended(merged, parts)

    def verdict_on(self, result: GraderResult) -> str | None:
        """Its verdict on the criterion of the judge that gave this result."""
        return self.criteria.get(result.subject or result.grader) if result.by == "judge" else None

    def is_about(self, result: GraderResult) -> bool:
        """Whether it was made under this judge. Where only a label is on record, that decides."""
        if result.by != "judge" or self.judges is None:
            return result.by == "judge"
        return result.subject in self.judges or result.grader in self.judges


def judges_on(cell: Cell) -> tuple[str, ...]:
    return tuple(
        result.subject or result.grader for result in cell.grader_results if result.by == "judge"
    )


def item_id(cell: Cell) -> str:
    """What a rating belongs to: this output for this case, whichever variant gave it."""
    case = cell.case
    reply = cell.reply
    output = with_calls(reply.text, reply.tool_calls) if reply else ""
    return "i" + digest([case.id, cell.asked, as_text(case.expected), output])[:15]


def verdicts_by_item(ratings: Iterable[Annotation]) -> dict[str, list[Annotation]]:
    verdicts: dict[str, list[Annotation]] = {}
    for rating in ratings:
        if rating.verdict is not None or rating.criteria:
            verdicts.setdefault(rating.item, []).append(rating)
    return verdicts


def majority(verdicts: Iterable[str | None]) -> bool | None:
    """Whether most of those who gave a verdict passed it. None if they are tied."""
    counts = Counter(verdicts)
    return None if counts["pass"] == counts["fail"] else counts["pass"] > counts["fail"]


def peoples_verdict(ratings: Sequence[Annotation], result: GraderResult) -> bool | None:
    """The majority on one judge's criterion if that was rated, and else on the whole output.

    This is for measuring a judge, so a verdict counts even if it is older than that judge.
    """
    own = [rating.verdict_on(result) for rating in ratings]
    if any(own):
        return majority(own)
    return majority(rating.verdict for rating in ratings)


def newest(ratings: Iterable[Annotation]) -> list[Annotation]:
    """Each rater's last of each item. Names that differ in letter case or spacing are one rater."""
    names: dict[str, str] = {}
    found = {}
    for rating in ratings:
        name = names.setdefault(rater_key(rating.rater), rating.rater)
        found[rating.item, name] = rating._replace(rater=name)
    return list(found.values())


def joined_notes(notes: Iterable[str]) -> str:
    """Several notes as one, each once and on a line of its own."""
    return "\n".join(dict.fromkeys(note for note in notes if note))


def rater_key(name: str) -> str:
    return " ".join(name.casefold().split())
