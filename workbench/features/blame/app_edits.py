"""Chooses the edits to search: of the variants' keys, or of the prompts that two apps sent."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.core.variant import AppVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.blame.captured_edits import CapturedEdits, Prompts
from workbench.features.blame.edits import EditSet
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.suite.suite import Suite, altered
from workbench.usercode.text_places import TextFinder

_LOGIC_CHANGED = (
    "The app's logic changed too: given the old prompts, it still does not act as it did."
)
_SAME_PROMPTS = "Both sides sent the same prompts, tool descriptions and parameters."


class FoundEdits(NamedTuple):
    """The edits to search, with a sentence on what else is known of the change."""

    edits: EditSet
    note: str = ""


async def edits_between(
    baseline: Variant, candidate: Variant, result: ComparisonResult, case_ids: list[str], job: Job
) -> FoundEdits:
    """The edits that may have changed these cases' results."""
    by_keys = FoundEdits(PromptEdits(baseline, candidate))
    if not (isinstance(baseline, AppVariant) and isinstance(candidate, AppVariant)):
        return by_keys
    if baseline.app.is_same(candidate.app) and baseline.override == candidate.override:
        return by_keys
    columns = result.matrix.case_results
    old_cells = [columns[baseline.name][case_id].typical for case_id in case_ids]
    new_cells = [columns[candidate.name][case_id].typical for case_id in case_ids]
    answers = list(zip(map(_prompts_of, old_cells), map(_prompts_of, new_cells), strict=True))
    if not any(old and new for old, new in answers):
        return by_keys

    suite = result.first_round.suite
    suite_file = None if candidate.override else suite.path  # an override's text stands there
    finder = TextFinder(candidate.app, job.files_read.paths, suite_file)
    edits = CapturedEdits(baseline, candidate, answers, finder)
    if not edits.edits:
        edits.include_the_rest()
        return FoundEdits(edits, _SAME_PROMPTS)
    if await _acts_as_before(edits.apply(()), old_cells, suite, job):
        return FoundEdits(edits)
    edits.include_the_rest()
    differs_only_in_code = baseline.config == candidate.config and baseline.turns == candidate.turns
    has_new_code = not baseline.app.is_same(candidate.app)
    return FoundEdits(edits, _LOGIC_CHANGED if has_new_code and differs_only_in_code else "")


def _prompts_of(cell: Cell) -> Prompts:
    return cell.answer_transcript.traffic.prompts if cell.answer_transcript else ()


async def _acts_as_before(undone: Variant, before: Sequence[Cell], suite: Suite, job: Job) -> bool:
    """Whether the candidate, with its edits undone, takes the very steps that the baseline took.

    If it does, all its calls are replays, and cost nothing.
    """
    cases = tuple(cell.case for cell in before)
    alone = altered(suite, variants={undone.name: undone}, baseline=undone.name, cases=cases)
    evaluator = Evaluator(alone, job, series={undone.name: ""})
    await evaluator.fill(step="Undoing the edits")
    now = {(cell.case.id, cell.repeat): cell for cell in evaluator.cells}
    return _steps_in(before) == _steps_in(now[cell.case.id, cell.repeat] for cell in before)


def _steps_in(cells: Iterable[Cell]) -> list[object]:
    """Each cell's messages. They are sorted, since calls made at once end in any order."""
    transcripts = [cell.answer_transcript for cell in cells]
    return [each and sorted(repr(step.message) for step in each.steps) for each in transcripts]
