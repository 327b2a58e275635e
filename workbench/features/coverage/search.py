"""Finds what leaving out each line would show, by group testing.

Cases are searched in waves. What a wave learns is used from the next one on, and a stored sample
counts as a new one does. So the probes depend on the answers alone, and a rerun asks the same.
"""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, log2
from random import Random
from typing import Any

from workbench.features.coverage.case_search import CaseSearch, separating_groups
from workbench.features.coverage.priors import Priors
from workbench.features.coverage.samples import Group
from workbench.features.coverage.waves import Waves

_RECENT = 16  # bisections, from which the next one's chance of a find is judged


@dataclass(eq=False)
class _Stage:
    """One kind of step. `suspects` gives what is left of it for a case."""

    cases: Sequence[CaseSearch]
    suspects: Callable[[CaseSearch], Any]
    step: Callable[[CaseSearch], Awaitable[None]]
    is_needed: bool = False  # whatever the budget
    steps: Counter[str] = field(default_factory=Counter)  # by case
    finds: int = 0


class LineSearch:
    """The search at one level of noise. `guards` and `harmful` are the confirmed lines."""

    def __init__(self, waves: Waves, lines: int, closest: Mapping[str, int]) -> None:
        self.cases: list[CaseSearch] = []
        self.guards: set[int] = set()
        self.harmful: set[int] = set()
        self._waves = waves
        self._lines = frozenset(range(lines))
        self._closest = closest
        self._priors: dict[bool, Priors] = {}  # for the cases that pass, and those that fail
        self._joint: set[int] = set()
        self._groups: dict[tuple[str, bool], list[Group]] = {}
        self._finds: dict[object, list[bool]] = defaultdict(list)  # of each kind of bisection
        self._new_finds: list[tuple[str, object, bool]] = []

    async def run(self) -> None:
        """Search until nothing is left to try, or the budget is spent. Statuses come first."""
        self.cases = await self._waves.steady_cases()
        if not any(case.passes for case in self.cases):
            return
        stages = self._stages()
        self._learn()
        while await self._next_wave(stages):
            await self._confirm()
            self._learn()

    @property
    def has_every_case(self) -> bool:
        """Whether each guard was tried on every passing case, and each harmful line on the rest."""
        if not self._priors:
            return False
        return not any(self._known(case) or self._masked(case) for case in self.cases)

    def _stages(self) -> list[_Stage]:
        cases = Random(0).sample(self.cases, len(self.cases))  # neighbours are often alike
        if self._waves.tries_each_line:
            return [_Stage(cases, self._untried, self._try_each, is_needed=True)]
        passing = [case for case in cases if case.passes]
        failing = [case for case in cases if not case.passes]
        return [
            _Stage(passing, self._new, self._find_new, is_needed=True),
            _Stage(failing, self._new, self._find_new, is_needed=True),
            _Stage(failing, self._known, self._find_known),
            # A few cases in full show which guards all need, so that the next stage keeps those.
            _Stage(passing[:3], self._known, self._find_known),
            _Stage(failing, self._groups_if_unexplained, self._separate_all),
            _Stage(passing, self._known_until_found, self._find_known),
            _Stage(passing, self._known, self._find_known),
            _Stage(failing, self._masked, self._try_masked),
            _Stage(passing, self._masked, self._try_masked),
            _Stage(passing, self._idle_groups, self._separate_idle),
            _Stage(failing, self._idle_groups, self._separate_idle),
        ]

    async def _next_wave(self, stages: list[_Stage]) -> bool:
        """Take one wave of the first stage that has steps left, and budget for them."""
        for stage in stages:
            size = self._wave_size(stage)
            if size < 1:
                continue
            steady = filter(self._waves.is_steady, stage.cases)
            waiting = [case for case in steady if stage.suspects(case)]
            wave = sorted(waiting, key=lambda case: stage.steps[case.id])[:size]
            if not wave:
                continue
            found_before = sum(len(case.found) for case in wave)
            await self._waves.run(wave, stage.step)
            stage.steps.update(case.id for case in wave)
            stage.finds += sum(len(case.found) for case in wave) - found_before
            return True
        return False

    def _wave_size(self, stage: _Stage) -> int:
        if self._waves.tries_each_line:
            return len(stage.cases)
        if stage.is_needed:  # while lines still turn up, a large wave would find each many times
            return 2 + (stage.steps.total() - stage.finds) // 2
        may_find_harm = any(not case.passes for case in stage.cases[:1])
        has_proposal = may_find_harm or bool(self.harmful - self.guards)
        longest_step = ceil(log2(len(self._lines))) + 2
        affordable = self._waves.steps_left(longest_step, has_proposal=has_proposal)
        return min(2 + stage.steps.total() // 2, affordable)

    async def _confirm(self) -> None:
        """Repeat the first finding of each line. If that does not hold, try its next one."""
        for passes, confirmed in ((True, self.guards), (False, self.harmful)):
            while True:
                by_line: dict[int, CaseSearch] = {}
                for case in self.cases:
                    if case.passes == passes:
                        by_line = dict.fromkeys(case.found - confirmed, case) | by_line
                if not by_line:
                    break
                await self._waves.confirm(by_line, confirmed)
                self.cases = [case for case in self.cases if self._waves.is_steady(case)]

    def _learn(self) -> None:
        for passes in (True, False):
            alike = [case for case in self.cases if case.passes == passes]
            self._priors[passes] = Priors(alike, self._closest)
        self._joint = {line for case in self.cases for line in case.joint}
        for _, kind, has_found in sorted(self._new_finds, key=lambda find: find[0]):
            self._finds[kind].append(has_found)
        self._new_finds.clear()

    # What is left to try on a case

    def _untried(self, case: CaseSearch) -> set[int]:
        return case.open_among(self._lines)

    def _new(self, case: CaseSearch) -> set[int]:
        """The lines whose status this case could still change."""
        lines = self._lines - self.guards
        return case.open_among(lines if case.passes else lines - self.harmful)

    def _known(self, case: CaseSearch) -> set[int]:
        return case.open_among(self.guards if case.passes else self.harmful)

    def _known_until_found(self, case: CaseSearch) -> set[int]:
        """A case's first guard of its own is worth more than the proof that it has no other."""
        common = self._priors[True].common
        if case.found - common:
            return self._known(case) & common
        return self._known(case)

    def _masked(self, case: CaseSearch) -> set[int]:
        """Lines that a group has hidden on some case, and that were not tried alone on this one."""
        lines = self._priors[case.passes].masked - case.unknown
        return {line for line in lines if frozenset([line]) not in case.samples.by_group}

    def _groups_if_unexplained(self, case: CaseSearch) -> list[Group]:
        """A failing case may need a line that was left out together with the harmful one."""
        if case.found:
            return []
        if (case.id, True) not in self._groups:
            lines = self._lines - (self._priors[True].common & self.guards)
            self._groups[case.id, True] = separating_groups(lines, case.id)
        return self._groups[case.id, True]

    def _idle_groups(self, case: CaseSearch) -> list[Group]:
        """A line that only cancels another shows when it is left out and the other is not."""
        groups = self._groups.get((case.id, False))
        if groups is None:
            groups = separating_groups(self._lines - self.guards, case.id)
            self._groups[case.id, False] = groups
        groups[:] = [group - self.guards - self._joint - case.found for group in groups]
        return groups

    # Steps

    async def _try_each(self, case: CaseSearch) -> None:
        for line in sorted(self._untried(case)):
            await case.try_alone(line)

    async def _find_new(self, case: CaseSearch) -> None:
        await self._bisect(case, self._new(case), kind=("new", case.passes), riders=[])

    async def _find_known(self, case: CaseSearch) -> None:
        suspects = self._known(case)
        common = self._priors[case.passes].common
        alone = suspects & common
        riders = []
        if case.passes:
            riders = self._idle_groups(case)
        else:
            alone |= suspects & self.guards  # the case may need any other line that guards
        if alone:
            await case.try_alone(min(alone))
            return
        kind = ("known", case.passes, len(case.found - common))
        await self._bisect(case, suspects, kind=kind, riders=riders)

    async def _bisect(
        self, case: CaseSearch, suspects: set[int], *, kind: object, riders: list[Group]
    ) -> None:
        suspects = suspects - self._joint or suspects  # redundant lines are kept apart
        recent = self._finds[kind][-_RECENT:]
        odds_of_none = (recent.count(False) + 0.5) / (recent.count(True) + 0.5)
        found_before = len(case.found)
        weights = self._priors[case.passes].weights(case.id, suspects)
        await case.bisect(weights, odds_of_none, riders)
        self._new_finds.append((case.id, kind, len(case.found) > found_before))

    async def _try_masked(self, case: CaseSearch) -> None:
        await case.try_alone(min(self._masked(case)))

    async def _separate_all(self, case: CaseSearch) -> None:
        await case.try_group(self._groups_if_unexplained(case).pop(0) - self._joint)

    async def _separate_idle(self, case: CaseSearch) -> None:
        await case.try_group(self._idle_groups(case).pop(0))
