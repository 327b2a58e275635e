"""Shows the writer one group of failures, and screens its rewrite on them."""

from collections import Counter
from collections.abc import Sequence

from workbench.core.cell import Cell
from workbench.core.variant import Variant
from workbench.features.improve.challenge import TargetCases
from workbench.features.improve.failure_groups import MOST_FAILURES, FailureGroups
from workbench.features.improve.incumbent import Incumbent, failing_or_first
from workbench.features.improve.rewrite_checks import Discarded
from workbench.features.improve.trimming import Trimmer
from workbench.features.improve.tunable_text import TunableText
from workbench.features.improve.writer import Proposal, Writer, WriterFailed

_MOST_GROUPED = 1000  # dev cases
_PASSES_SHOWN = 2
_ATTEMPTS = 2  # of the writer on one group


class Rewriter:
    """Gets rewrites that gain on the failures that prompted them, and counts those `discarded`."""

    def __init__(
        self, writer: Writer, incumbent: Incumbent, tunable: TunableText, *, discarded: Counter[str]
    ) -> None:
        self.writer = writer
        self.failure = ""  # why the writer's latest failed call failed
        self.has_usable_rewrite = False
        self._incumbent = incumbent
        self._tunable = tunable
        self._discarded = discarded
        high_priority = [case for case in tunable.dev[_MOST_GROUPED:] if case.priority == "high"]
        self._groups = FailureGroups(tunable.dev[:_MOST_GROUPED] + high_priority)
        self._tried: list[str] = []  # the reasons of rewrites that earned nothing
        self._calls = 0

    async def next_target(self, *, wide: bool) -> TargetCases:
        """Pick a group, and another if it turns out that earlier steps have fixed most of it."""
        incumbent = self._incumbent
        while failures := incumbent.failures():
            group = self._groups.pick(
                failures,
                self._tunable.modes,
                noted={case_id for case_id, notes in self._tunable.notes.items() if notes},
                without=incumbent.example_ids,
                wide=wide,
            )
            known = [case.id for case in group.cases + group.further if incumbent.has_run(case)]
            await incumbent.run(group.cases)
            expected = {case.id for case in group.cases} & failures.keys()
            if 2 * len(expected & incumbent.failures().keys()) >= len(expected):
                return TargetCases(group.cases, group.further, picked_on_result=known)
        return TargetCases()

    async def screened_rewrite(self, start: Variant, target: TargetCases) -> Proposal | None:
        """Get a rewrite of `start` that does better than the incumbent on the target's failures.

        One that does not goes back to the writer once, since it may be half of what they need.
        """
        incumbent = self._incumbent
        failing = incumbent.failures()
        failures = [case for case in target.cases if case.id in failing][:MOST_FAILURES]
        if not failures:
            return None
        self._groups.note_shown(failures)
        cells = incumbent.cells()
        others = [case.id for case in target.cases if case.id in cells and case.id not in failing]
        passing = [cells[case_id] for case_id in others[:_PASSES_SHOWN]]

        await incumbent.compare(start, failures)
        for _ in range(_ATTEMPTS):
            results = incumbent.trials.known(start)
            shown = [failing_or_first(results[case.id]) for case in failures]
            proposal = await self._ask(start, shown + passing)
            if proposal is None:
                return None
            if (await incumbent.compare(proposal.variant, failures)).total > 0:
                return proposal
            trimmer = Trimmer(proposal, incumbent, self._tunable)
            if await trimmer.rescue(failures):
                return trimmer.proposal
            self.note_no_gain(proposal)
            start = proposal.variant
        return None

    def note_no_gain(self, proposal: Proposal) -> None:
        self._tried.append(proposal.reason)

    async def _ask(self, current: Variant, cells: Sequence[Cell]) -> Proposal | None:
        sample = self._calls
        self._calls += 1
        try:
            proposal = await self.writer.propose(current, cells, tried=self._tried, sample=sample)
        except Discarded as why:
            self._discarded[str(why)] += 1
            if isinstance(why, WriterFailed):
                self.failure = str(why)
            return None
        self.has_usable_rewrite = True
        return proposal
