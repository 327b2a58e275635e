"""Finding which lines of a prompt the cases depend on."""

import sys
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from typing import Unpack

from workbench.core.cell import Cell
from workbench.core.coverage import CoverageRecord
from workbench.core.errors import InputError
from workbench.core.options import CallOptions
from workbench.core.variant import AppVariant, Variant
from workbench.engine.evaluator import Evaluator, NoResult
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.blame.diagnose import try_repair
from workbench.features.coverage.captured_lines import CapturedLines
from workbench.features.coverage.cost import cost_sentence
from workbench.features.coverage.findings import LineFindings, find_statuses
from workbench.features.coverage.lines import PromptLines
from workbench.features.coverage.priors import closest_lines
from workbench.features.coverage.result import Coverage
from workbench.features.coverage.samples import CaseSamples, Group, SearchStopped
from workbench.features.coverage.waves import Waves
from workbench.features.gate.planned_comparison import is_graded
from workbench.features.improve.shared_text import FEWEST_CASES
from workbench.results.stored_coverage import keep_coverage
from workbench.results.views.text import as_sentence
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.targets import target_for
from workbench.targets.base import Target
from workbench.usercode.text_places import TextFinder
from workbench.util.formatting import counted
from workbench.util.values import as_text

_SERIES = "probe"  # blame's too, so that each finds the other's


def coverage(
    suite: SuiteLike, *, variant: str | None = None, **options: Unpack[CallOptions]
) -> Coverage:
    """Find the lines of a prompt that cases depend on, and the lines that no case tests.

    It leaves lines out of the prompt, and sees which dev cases change.

    Args:
        suite: A suite, or the path of its file or folder.
        variant: The variant whose prompt to check. By default, the last one.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        Each line of the prompt, with its status and its cases.

    Example:
        result = wb.coverage("my-suite", variant="v2")
        print(result.message)
    """
    suite = as_suite(suite)
    chosen = suite.variant(variant or list(suite.variants)[-1])
    settings = settings_in(suite.folder, options)
    if message := obstacle(chosen, suite.select(variants=chosen.name, split="dev")):
        return Coverage(chosen.name, _note=message)
    return wait_for(partial(measure_coverage, suite, chosen), settings)


async def measure_coverage(suite: Suite, variant: Variant, job: Job) -> Coverage:
    """Measure a variant that has no `obstacle`, and store the result if it finishes."""
    first_run = Evaluator(suite.select(variants=variant.name, split="dev"), job)
    result = await _Measurement(first_run, variant).run()
    if result.complete and result.lines:
        record = CoverageRecord(result.lines, result.has_every_case)
        keep_coverage(job.database, suite, variant.name, record=record, cells=first_run.cells)
    return replace(result, calls=job.progress.calls, cost=job.progress.cost)


def has_own_prompt(variant: Variant) -> bool:
    return not isinstance(variant, AppVariant) or bool(PromptLines(variant).lines)


def obstacle(variant: Variant, suite: Suite) -> str:
    """Say why there is nothing to measure on these dev cases, if that is known with no calls."""
    if not variant.makes_calls:
        return f"{variant.name} is recorded, so it has no prompt whose lines could be left out."
    if has_own_prompt(variant) and len(lines := PromptLines(variant).lines) < 2:
        return _too_short(variant, len(lines))
    if not is_graded(suite):
        return "No case is graded, so none can pass. Add a grader, or give the cases `expected`."
    return ""


def nothing_passes(variant: str) -> str:
    return f"{variant} passes no dev case, so coverage was not measured. Make a case pass first."


def _too_short(variant: Variant, lines: int) -> str:
    size = "only one line" if lines else "no line besides the case's own text"
    return f"The prompt of {variant.name} has {size}. Coverage needs two or more."


class _Measurement:
    """The coverage of one variant on the dev cases, from the first run to the proposal."""

    def __init__(self, first_run: Evaluator, variant: Variant) -> None:
        self._suite = first_run.suite
        self._variant = variant
        self._job = first_run.job
        self._cases = {case.id: case for case in self._suite.cases}
        self._evaluator = first_run
        self._prompt: PromptLines | CapturedLines = PromptLines(variant)
        self._target_without = lru_cache(maxsize=256)(self._new_target)
        self._errors: dict[str, str] = {}  # the first of each case

    async def run(self) -> Coverage:
        name = self._variant.name
        await self._first_run()
        first = self._first_samples()
        lines = self._prompt.lines
        if not any(any(samples) for samples in first.values()):
            if trouble := self._trouble():
                return Coverage(name, lines, _trouble=trouble)
            return Coverage(name, _note=nothing_passes(name))
        if len(lines) < 2:
            return Coverage(name, _note=self._why_no_lines(), _trouble=self._trouble())
        findings = await self._search(first)
        trouble = self._trouble(findings)
        result = Coverage(
            name,
            findings.lines,
            has_every_case=findings.has_every_case,
            unstable=findings.unstable,
            _cases=self._cases,
            _trouble=trouble,
        )
        return await self._with_proposal(result, trouble, saw_noise=findings.saw_noise)

    async def _first_run(self) -> None:
        variant = self._variant
        if has_own_prompt(variant):
            await self._evaluator.grade_stored()  # whose replies show what a call costs
            self._say_cost()
        await self._evaluator.fill()
        if isinstance(variant, AppVariant) and not has_own_prompt(variant):
            suite_file = None if variant.override else self._suite.path
            finder = TextFinder(variant.app, self._job.files_read.paths, suite_file)
            self._prompt = CapturedLines(variant, self._evaluator.cells, finder)
            if len(self._prompt.lines) > 1:
                self._say_cost()

    def _say_cost(self) -> None:
        if self._job.settings.progress:
            print(cost_sentence(self._evaluator, len(self._prompt.lines)), file=sys.stderr)

    def _first_samples(self) -> dict[str, list[bool]]:
        """The results of the first run, by case. A case that is not graded plays no part."""
        samples = defaultdict(list)
        unanswered: list[Cell] = []
        for cell in self._evaluator.cells:
            if cell.status in ("pass", "fail"):
                samples[cell.case.id].append(cell.status == "pass")
            elif cell.status != "ungraded":
                unanswered.append(cell)
        for cell in unanswered:
            if cell.case.id not in samples:
                self._errors.setdefault(cell.case.id, cell.reason)
        return samples

    def _why_no_lines(self) -> str:
        if self._prompt.lines:
            return _too_short(self._variant, 1)
        return (
            f"No system prompt or tool description that {FEWEST_CASES} cases share was captured "
            f"from {self._variant.name}, so it has no lines to leave out."
        )

    async def _search(self, first: dict[str, list[bool]]) -> LineFindings:
        lines = self._prompt.lines
        samples = [CaseSamples(case_id, self._probe, each) for case_id, each in first.items()]
        is_deterministic = target_for(self._variant).deterministic
        waves = Waves(self._job, samples, lines=len(lines), is_deterministic=is_deterministic)
        texts = {case.id: f"{case.input} {as_text(case.expected)}" for case in self._cases.values()}
        closest = closest_lines([line.text for line in lines], texts)
        return await find_statuses(lines, waves, closest, has_gaps=bool(self._errors))

    def _new_target(self, group: Group) -> Target:
        return target_for(self._prompt.without(group) if group else self._variant)

    async def _probe(self, case_id: str, group: Group, sample: int) -> bool | None:
        try:
            target = self._target_without(group)
            return await self._evaluator.passes(target, self._cases[case_id], _SERIES, sample)
        except (NoResult, InputError) as error:
            if self._job.cancellation.reason:
                raise SearchStopped from None
            self._errors.setdefault(case_id, str(error))
            return None

    def _trouble(self, findings: LineFindings | None = None) -> str:
        """What kept it from finishing. Errors that left no line undecided do not count."""
        if reason := self._job.cancellation.reason:
            return as_sentence(f"The calls stopped: {reason}") + " Check again to go on from there."
        if findings and all(line.status != "could not tell" for line in findings.lines):
            return ""
        for case_id in self._cases:
            if case_id in self._errors:
                count = counted(len(self._errors), "case")
                return as_sentence(
                    f"{count} had errors, such as {case_id}: {self._errors[case_id]}"
                )
        if findings and findings.is_too_noisy:
            return "The answers are too noisy to show that a line is untested."
        return ""

    async def _with_proposal(self, result: Coverage, trouble: str, *, saw_noise: bool) -> Coverage:
        harmful = [index for index, line in enumerate(result.lines) if line.status == "hurts"]
        if not harmful:
            return result
        try:
            variant = self._prompt.without(harmful, f"{result.variant} without the harmful lines")
        except InputError:  # no override leaves out just these
            return result
        repair = await try_repair(variant, self._variant, self._suite, job=self._job)
        if saw_noise:  # the gate confirms what breaks, but not what is fixed
            confirmed = {case_id for index in harmful for case_id in result.lines[index].hurts}
            repair = repair._replace(fixed=[each for each in repair.fixed if each in confirmed])
        return replace(result, _repair=repair, _trouble=trouble or repair.trouble)
