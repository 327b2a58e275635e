"""A run's dev outputs, each with what people and graders have said of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workbench.core.annotation import Annotation, item_id, majority
from workbench.core.cell import Cell, GraderResult
from workbench.util.values import fold, shorten

# The rater under whom renames, merges and moves are kept. It gives no verdicts and no notes.
ORGANISER = "analysis"
_LONGEST_PART = 300  # characters of a reason, or of an output, that grouping goes by


@dataclass(frozen=True, eq=False)
class AnnotatedOutput:
    """One distinct output for one case, with its annotations."""

    item: str
    cell: Cell
    annotations: tuple[Annotation, ...]  # without the organiser's
    mode: str  # the failure mode that a person gave it, if any

    @property
    def shown(self) -> str:
        return self.cell.reply.shown if self.cell.reply else ""

    @property
    def note(self) -> str:
        """The notes of those who did not pass it."""
        notes = [each.note.strip() for each in self.annotations if each.overall != "pass"]
        return " | ".join(dict.fromkeys(filter(None, notes)))

    @property
    def passed(self) -> bool | None:
        """People's verdict. A note or a mode with no verdict is a fail, and a tie is None."""
        verdicts = [each.overall for each in self.annotations]
        if any(verdicts):
            return majority(verdicts)
        if self.note or any(each.mode for each in self.annotations):
            return False
        return None

    @property
    def is_failure(self) -> bool:
        """Whether people failed it, or graders did and nobody has passed it."""
        if self.passed is not None:
            return not self.passed
        if any(each.overall == "pass" for each in self.annotations):
            return False
        return self.cell.status == "fail"

    @property
    def failed_graders(self) -> list[GraderResult]:
        results = self.cell.grader_results
        return [
            result
            for result in results
            if result.status == "fail" and result.by != "person" and result.weight
        ]

    @property
    def reason(self) -> str:
        return "; ".join(f"{result.grader}: {result.reason}" for result in self.failed_graders)

    @property
    def text(self) -> str:
        """What it is grouped by: its note, or else the graders' reasons and the output."""
        if self.note:
            return shorten(self.note, 2 * _LONGEST_PART)
        parts = [shorten(part.strip(), _LONGEST_PART) for part in (self.reason, self.shown)]
        return "\n".join(filter(None, parts)) or "an empty output"


def is_readable(cell: Cell) -> bool:
    return cell.reply is not None and cell.case.split == "dev" and not cell.case.retired


def annotated_outputs(
    cells: Iterable[Cell], annotations: Sequence[Annotation]
) -> list[AnnotatedOutput]:
    """Give each dev output once: those that were annotated first, in the order of reading."""
    by_item: dict[str, list[Annotation]] = {}
    for annotation in annotations:
        by_item.setdefault(annotation.item, []).append(annotation)
    distinct: dict[str, Cell] = {}
    for cell in filter(is_readable, cells):
        item = item_id(cell)
        if item not in distinct or (cell.status == "fail" and distinct[item].status != "fail"):
            distinct[item] = cell
    read = [each.item for each in annotations if each.rater != ORGANISER and each.item in distinct]
    outputs = []
    for item in dict.fromkeys([*read, *distinct]):
        said = by_item.get(item, [])
        own = tuple(each for each in said if each.rater != ORGANISER)
        outputs.append(AnnotatedOutput(item, distinct[item], own, mode=_mode_in(own, said)))
    return outputs


def _mode_in(own: Sequence[Annotation], everyones: Sequence[Annotation]) -> str:
    """Give the mode that most raters typed or, if none did, the organiser's."""
    names = [each.mode.strip() for each in own if each.mode.strip()]
    if not names:
        names = [each.mode.strip() for each in everyones if each.mode.strip()]
    counts = Counter(map(fold, names))
    return min(names, key=lambda name: (-counts[fold(name)], name), default="")
