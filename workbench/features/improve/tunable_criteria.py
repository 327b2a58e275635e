"""The criteria of a judge, as a text that a search can rewrite."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.core.annotation import Annotation, item_id, peoples_verdict, verdicts_by_item
from workbench.core.attachments import Attachment
from workbench.core.case import Case
from workbench.core.cell import Cell, GraderResult
from workbench.core.errors import InputError, Place, suggest
from workbench.core.variant import PromptVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.ratings import ratings_of
from workbench.features.improve.splits import split_cases
from workbench.features.improve.tunable_text import TunableText
from workbench.graders import build_grader
from workbench.graders.base import Grader
from workbench.results.past_runs import past_runs
from workbench.suite.edits import Edits
from workbench.suite.graders import context_of
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, altered
from workbench.util.values import as_text


class _RatedOutput(NamedTuple):
    cell: Cell
    people_passed: bool


class TunableCriteria(TunableText):
    """The criteria of a judge.

    Its cases are rated outputs, and one passes if the judge agrees with people.
    """

    description = (
        "the criteria by which a model judges outputs, so that its verdicts agree with people's"
    )

    def __init__(self, suite: Suite, label: str, job: Job) -> None:
        self._grader = _judge_with_criteria(suite, label)
        self._rated: dict[str, _RatedOutput] = {}  # by item
        self._variants: dict[str, Variant] = {}  # those that gave the rated outputs
        ratings = verdicts_by_item(ratings_of(suite, job.database))
        if ratings:
            self._find_rated_outputs(suite, job, ratings)
        if not self._rated:
            raise InputError(
                f"nobody has rated an answer that {label} grades. "
                "Rate some first, with `workbench review export`."
            )
        criteria = _criteria_text(self._grader)
        base = PromptVariant(label, system=criteria, user="", syntax=suite.template)
        splits = split_cases([output.cell.case for output in self._rated.values()])
        super().__init__(suite, base, splits, job=job)
        for item in self._rated:
            self.notes[item] = [rating.note for rating in ratings[item] if rating.note]
            if modes := [rating.mode for rating in ratings[item] if rating.mode]:
                self.modes[item] = modes[-1]

    def _find_rated_outputs(
        self, suite: Suite, job: Job, ratings: dict[str, list[Annotation]]
    ) -> None:
        """Read past runs, newest first, until every rated output has been found."""
        for run in past_runs(suite, job.settings):
            self._variants = run.suite.variants | self._variants
            for cell in run._cells:
                if cell.reply:
                    self._add_if_rated(cell, ratings.get(item_id(cell), []))
            if len(self._rated) == len(ratings):
                break

    def _add_if_rated(self, cell: Cell, ratings: list[Annotation]) -> None:
        result = self._judges_result(cell)
        if result is None:
            return
        people_passed = peoples_verdict(ratings, result)
        if people_passed is None:
            return
        item = item_id(cell)
        # The field `id` decides the split, so all the outputs of one case stay together.
        fields = {**cell.case.fields, "id": cell.case.id}
        case = replace(cell.case, id=item, fields=fields, graders=(), threshold=None)
        self._rated.setdefault(item, _RatedOutput(replace(cell, case=case), people_passed))

    def _judges_result(self, cell: Cell) -> GraderResult | None:
        for result in cell.grader_results:
            if result.grader == self._grader.label:
                return result if result.by == "judge" else None
        if self._grader.skips(cell.case) or (cell.transcript and cell.transcript.failure):
            return None
        subject = self._grader.rating_subject  # the output is older than the judge
        return GraderResult(self._grader.label, "pending", None, "", by="judge", subject=subject)

    def calls_for(self, case: Case) -> int:
        return len(self._grader.models)

    def attachments_of(self, case: Case) -> tuple[Attachment, ...]:
        """The writer sees the files that the judge sees."""
        if not self._grader.sends_files:
            return ()
        return context_of(self.suite).attach.of(case)

    async def evaluate(self, variant: Variant, cases: Sequence[Case], step: str) -> list[Cell]:
        outputs = [self._rated[case.id] for case in cases]
        judge = self._with_criteria(variant.system or "")
        suite = altered(self.suite, variants=self._variants, cases=tuple(cases), graders=(judge,))
        evaluator = Evaluator(suite, self.job, [output.cell for output in outputs])
        await evaluator.fill(step=step)
        cells = []
        for judged, output in zip(evaluator.cells, outputs, strict=True):
            cell = _graded_by_agreement(judged, output.people_passed)
            cells.append(replace(cell, variant=variant.name, repeat=0))
        return cells

    def save(self, proposal: Variant) -> str:
        """Add a judge with the new criteria beside the old one, at weight 0."""
        suite = self._suite_on_disk()
        graders = suite.graders or ()
        for grader in graders:
            if grader.spec().get("criteria") == proposal.system:
                return grader.label
        taken = {grader.label for grader in graders}
        number = 2
        while f"{self._grader.label} v{number}" in taken:
            number += 1
        name = f"{self._grader.label} v{number}"
        new = self._with_criteria(proposal.system or "", name=name, weight=0)
        save_edits(suite, Edits(graders=(*graders, new)))
        return name

    def _with_criteria(self, text: str, **other_keys: object) -> Grader:
        spec = dict(self._grader.spec())
        spec.pop("value", None)
        spec.pop("weight", None)
        return build_grader(spec | {"criteria": text} | other_keys, Place(), context_of(self.suite))


def _judge_with_criteria(suite: Suite, label: str) -> Grader:
    judges = {}
    for grader in suite.graders or ():
        if grader.judge and "criteria" in type(grader).model_fields:
            judges[grader.label] = grader
    if label not in judges:
        raise InputError(
            f"the suite has no judge {label!r} with criteria. {suggest(label, judges)}"
        )
    return judges[label]


def _criteria_text(judge: Grader) -> str:
    spec = judge.spec()
    criteria = spec.get("criteria", spec.get("value"))
    if isinstance(criteria, list):
        return "\n".join(map(as_text, criteria))
    return as_text(criteria)


def _graded_by_agreement(cell: Cell, people_passed: bool) -> Cell:
    """Turn a judged cell into one that passes if the judge agrees with people."""
    if cell.status not in ("pass", "fail"):
        return cell
    verdict = "pass" if people_passed else "fail"
    reason = f"people said {verdict}, and the judge {cell.status}: {cell.reason}"
    if cell.status == verdict:
        return replace(cell, status="pass", reason=reason)
    return replace(cell, status="fail", reason=reason)
