"""Runs a search's steps on several cases at once, and keeps watch on the budget and the noise."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

from workbench.engine.job import Job
from workbench.features.coverage.case_search import CaseSearch
from workbench.features.coverage.samples import WHOLE_PROMPT, CaseSamples, Noise, SearchStopped

T = TypeVar("T")

_SHARE_OF_LEAVE_ONE_OUT = 0.4
_SAMPLES_PER_CASE = 8  # with fewer, no search can say which lines each case needs
_SMALL_BUDGET = 800  # a smaller suite may have this many samples, if leave-one-out takes more
_FEW_SAMPLES = 300  # up to which groups are not worth their risk
_SPARE = 14  # samples, for confirming a line that the last wave finds
_LEAD_TO_CONFIRM = 3
_NOISY_LEAD_TO_CONFIRM = 6
_NOISY_LEAD_TO_START = 3


class NoisierThanThought(Exception):
    """Samples have disagreed, so what was concluded from fewer of them no longer holds."""


def tries_each_line(lines: int, cases: int) -> bool:
    """Whether plain leave-one-out is about as cheap as a search."""
    return lines < _SAMPLES_PER_CASE or (lines + 1) * cases <= _FEW_SAMPLES


def budget_for(lines: int, cases: int) -> int:
    """About the most samples that it takes on a steady model, with the first run."""
    if tries_each_line(lines, cases):
        return (lines + 1) * cases + 2 * (_LEAD_TO_CONFIRM - 1) * lines
    share = int(_SHARE_OF_LEAVE_ONE_OUT * lines * cases)
    return max(share, _SAMPLES_PER_CASE * cases, min(_SMALL_BUDGET, lines * cases))


class Waves:
    """The samples of all cases, and the `lead` by which a result settles a probe."""

    def __init__(
        self, job: Job, samples: Sequence[CaseSamples], *, lines: int, is_deterministic: bool
    ) -> None:
        self.samples = samples
        self.lead = 1
        self.unstable: set[str] = set()  # cases with no steady result under the whole prompt
        self.tries_each_line = tries_each_line(lines, len(samples))
        self._job = job
        self._budget = budget_for(lines, len(samples))
        self._is_deterministic = is_deterministic

    def is_steady(self, case: CaseSearch) -> bool:
        return case.id not in self.unstable

    def steps_left(self, probes_per_step: int, *, has_proposal: bool) -> int:
        """How many more steps the budget is sure to hold. A proposal's gate runs every case."""
        left = self._budget * self.lead - sum(case.count for case in self.samples) - _SPARE
        if self.lead > 1:
            left += len(self.samples) * _NOISY_LEAD_TO_START
        if has_proposal:
            left -= len(self.samples)
        return left // (probes_per_step * self.lead)

    async def run(self, items: Sequence[T], step: Callable[[T], Awaitable[None]]) -> None:
        """Take a step for each item. Raises SearchStopped or NoisierThanThought once all end."""
        stops = []

        async def take_step(item: T) -> None:
            try:
                await step(item)
            except SearchStopped as stop:
                stops.append(stop)

        await self._job.for_each(items, take_step, "Leaving out lines")
        lead = Noise(self.samples).lead
        if lead > self.lead:
            self.lead = lead
            raise NoisierThanThought
        if stops:
            raise stops[0]

    async def steady_cases(self) -> list[CaseSearch]:
        """Start a search of each case that has a steady result with the whole prompt."""
        results: dict[str, bool | None] = {}

        async def settle(case: CaseSamples) -> None:
            lead = _NOISY_LEAD_TO_START if self.lead > 1 else 1
            results[case.case_id] = await case.steady(WHOLE_PROMPT, lead)

        await self.run(self.samples, settle)
        self.unstable = {case_id for case_id, passes in results.items() if passes is None}
        repeats = not self._is_deterministic
        return [
            CaseSearch(case, passes=passes, lead=self.lead, repeats=repeats)
            for case in self.samples
            if (passes := results[case.case_id]) is not None
        ]

    async def confirm(self, findings: Mapping[int, CaseSearch], confirmed: set[int]) -> None:
        """Ask each line's case again, with the line and without. Those that hold are added."""
        lines_by_case = defaultdict(list)
        for line, case in sorted(findings.items(), key=lambda finding: finding[0]):
            lines_by_case[case].append(line)
        lead = _NOISY_LEAD_TO_CONFIRM if self.lead > 1 else _LEAD_TO_CONFIRM
        if self._is_deterministic:
            lead = 1

        async def confirm_case(case: CaseSearch) -> None:
            if await case.samples.steady(WHOLE_PROMPT, lead) != case.passes:
                self.unstable.add(case.id)
                return
            for line in lines_by_case[case]:
                passes = await case.samples.steady(frozenset([line]), lead)
                if passes is not None and passes != case.passes:
                    confirmed.add(line)
                    continue
                case.found.remove(line)
                doubted = case.unknown if passes is None else case.cleared
                doubted.add(line)

        await self.run(list(lines_by_case), confirm_case)
