"""Chooses the edits to search: of the variants' keys, or of the prompts that two apps sent."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.core.variant import AppVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.features.blame.captured_edits import Answers, CapturedEdits, Prompts
from workbench.features.blame.edits import EditSet
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.suite.suite import Suite, altered
from workbench.usercode.text_places import TextFinder

_LOGIC_CHANGED = (
    "The app's logic changed too: even with the old prompts, it does not act as it did."
)
_MOST_ROUNDS = 5  # of undoing edits, each of which may reach one more agent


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
    answers = _answers(old_cells, new_cells)
    if not any(each.old and each.new for each in answers):
        return by_keys

    suite = result.first_round.suite
    suite_file = None if candidate.override else suite.path  # an override's text stands there
    finder = TextFinder(candidate.app, job.files_read.paths, suite_file)
    edits = CapturedEdits(baseline, candidate, answers, finder)
    if not edits.edits:
        edits.include_the_rest()
        return FoundEdits(edits)
    for _ in range(_MOST_ROUNDS):
        undone = await _run_again(edits.apply(()), old_cells, suite, job)
        if _steps_in(undone) == _steps_in(old_cells):
            return FoundEdits(edits)
        # With those edits undone, it may have reached a prompt that it did not send before.
        answers += _answers(old_cells, undone)
        known = len(edits.edits)
        edits = CapturedEdits(baseline, candidate, answers, finder)
        if len(edits.edits) == known:
            break
    edits.include_the_rest()
    if changing := job.caller.changing_prompts.notes:
        return FoundEdits(edits, changing[0])
    differs_only_in_code = baseline.config == candidate.config and baseline.turns == candidate.turns
    has_new_code = not baseline.app.is_same(candidate.app)
    return FoundEdits(edits, _LOGIC_CHANGED if has_new_code and differs_only_in_code else "")


def _answers(old_cells: Sequence[Cell], new_cells: Sequence[Cell]) -> list[Answers]:
    return [
        Answers(old.case.input, _prompts_of(old), _prompts_of(new))
        for old, new in zip(old_cells, new_cells, strict=True)
    ]


def _prompts_of(cell: Cell) -> Prompts:
    return cell.answer_transcript.traffic.prompts if cell.answer_transcript else ()


async def _run_again(undone: Variant, before: Sequence[Cell], suite: Suite, job: Job) -> list[Cell]:
    """The cells of the candidate with its edits undone. Where it acts as before, calls are free."""
    cases = tuple(cell.case for cell in before)
    alone = altered(suite, variants={undone.name: undone}, baseline=undone.name, cases=cases)
    evaluator = Evaluator(alone, job, series={undone.name: ""})
    await evaluator.fill(step="Undoing the edits")
    now = {(cell.case.id, cell.repeat): cell for cell in evaluator.cells}
    return [now[cell.case.id, cell.repeat] for cell in before]


def _steps_in(cells: Iterable[Cell]) -> list[object]:
    """Each cell's messages. They are sorted, since calls made at once end in any order."""
    transcripts = [cell.answer_transcript for cell in cells]
    return [each and sorted(repr(step.message) for step in each.steps) for each in transcripts]
