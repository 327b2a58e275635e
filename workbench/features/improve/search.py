"""The search on the dev cases: propose for one mode of failure, screen, trim, race and keep."""

from collections import Counter
from contextlib import suppress

from workbench.core.errors import Cancelled
from workbench.core.variant import Variant
from workbench.features.improve.challenge import Referee, TargetCases
from workbench.features.improve.examples import example_proposals
from workbench.features.improve.incumbent import Incumbent
from workbench.features.improve.objective_metric import Objective, Shift
from workbench.features.improve.rewrite_checks import Discarded
from workbench.features.improve.rewriter import Rewriter
from workbench.features.improve.shelf import Shelf
from workbench.features.improve.trials import OutOfBudget, Trials
from workbench.features.improve.trimming import Trimmer
from workbench.features.improve.tunable_text import TunableText
from workbench.features.improve.undoing import undoing_proposal
from workbench.features.improve.writer import Proposal, Writer
from workbench.util.formatting import counted

_PATIENCE = 10  # rounds in a row with no gain. Each gain so far allows one more.
_MOST_UNUSABLE = 6  # answers of a writer that has not given one that can be used
_EXAMPLE_PATIENCE = 3  # rounds of examples in a row with no gain
_EXAMPLES_AFTER = 2  # rounds of rewrites, so that a rule gets the first chance
_SHELF_SIZE = 6  # rewrites, which are then merged
_CLOSING_SHARE = 0.05  # of the budget, kept to measure the best prompt on the scored cases


class PromptSearch:
    """A search for a better text, in rounds, on the dev cases.

    Each proposal starts from the best so far, so edits that win on different cases add up.
    Gains are measured on the first `scored_count` dev cases, and the rest are spare.
    """

    def __init__(
        self,
        tunable: TunableText,
        objective: Objective,
        *,
        writer: Writer | None,
        trials: Trials,
        scored_count: int,
        goal: Variant | None,
    ) -> None:
        self._scored = tunable.dev[:scored_count]
        self._spare = tunable.dev[scored_count:]
        self._incumbent = Incumbent(tunable.base, self._scored, trials=trials, objective=objective)
        self.steps = self._incumbent.steps
        self.discarded: Counter[str] = Counter()  # by cause
        self.why_ended = ""
        self.rewriter = None
        if writer:
            self.rewriter = Rewriter(writer, self._incumbent, tunable, discarded=self.discarded)
        self.is_untested = True  # until a round is over, or none is needed
        self._tunable = tunable
        self._objective = objective
        self._trials = trials
        self._goal = goal  # a variant whose score is enough
        self._referee = Referee(self._incumbent)
        self._shelf = Shelf()
        self._merge_at = _SHELF_SIZE
        self._example_rounds = 0

    @property
    def best(self) -> Variant:
        return self._incumbent.variant

    @property
    def writer_failure(self) -> str:
        """Why the writer's latest failed call failed, or an empty text."""
        return self.rewriter.failure if self.rewriter else ""

    async def run(self) -> None:
        trials = self._trials
        reserve = min(trials.calls_for(self._scored), int(_CLOSING_SHARE * trials.budget))
        trials.budget -= reserve
        try:
            self.why_ended = await self._run_rounds()
            self.is_untested = False
        except OutOfBudget:
            self.why_ended = "its budget was used up"
        except Cancelled:
            self.why_ended = self._tunable.job.cancellation.reason or "it was stopped"
            return
        trials.budget += reserve
        if self.steps:
            with suppress(OutOfBudget, Cancelled):
                await self._incumbent.run(trials.affordable(self.best, self._incumbent.scored()))

    def shift_from(self, before: Variant) -> Shift:
        """Compare the best with another variant. It calls nothing.

        It stops at the first scored case that either has not run, since later ones were picked.
        """
        old = self._trials.known(before)
        new = self._trials.known(self.best)
        compared = {}
        for case in self._incumbent.scored():
            if case.id not in old or case.id not in new:
                break
            compared[case.id] = old[case.id]
        return self._objective.shift(compared, new)

    async def _run_rounds(self) -> str:
        """Run rounds until there is a reason to end, and give that reason."""
        await self._incumbent.run(self._scored)
        rounds = 0
        idle_rounds = 0
        while not (why := await self._why_done()):
            rounds += 1
            if await self._round(rounds, idle_rounds):
                idle_rounds = 0
            else:
                idle_rounds += 1
            self.is_untested = False
            if idle_rounds >= self._patience():
                return f"{counted(idle_rounds, 'round')} in a row gained nothing"
        return why

    def _patience(self) -> int:
        if self.rewriter is None:
            return _EXAMPLE_PATIENCE
        if not self.rewriter.has_usable_rewrite:
            return _MOST_UNUSABLE
        return _PATIENCE + len(self.steps)

    async def _why_done(self) -> str:
        """Say why there is nothing left to look for, or give an empty text."""
        incumbent = self._incumbent
        if not incumbent.failures():
            await incumbent.run(incumbent.scored())
        if not incumbent.values():
            return "no dev case had a result"
        if not incumbent.failures():
            return "no dev case that it tried fails"
        if self._goal and await incumbent.matches(self._goal):
            return f"it does as well as {self._goal.model} on the dev cases"
        return ""

    async def _round(self, number: int, idle_rounds: int) -> bool:
        """Try a rewrite and, now and then, examples. Say whether anything gained."""
        if self.rewriter is None:
            return await self._try_examples()
        has_gained = await self._try_rewrite(self.rewriter, wide=idle_rounds % 2 == 1)
        is_last = not has_gained and idle_rounds + 1 >= self._patience()
        if is_last or len(self._shelf) >= self._merge_at:
            has_gained |= await self._try_merger()
        if number == _EXAMPLES_AFTER or (is_last and not self.steps):
            while await self._try_examples():
                has_gained = True
        return has_gained

    async def _try_merger(self) -> bool:
        """Merge what is shelved. If that does not gain, it gets one more try, with more."""
        has_gained = await self._try_change(*self._shelf.merged(self.best))
        if has_gained or self._merge_at > _SHELF_SIZE:
            self._shelf.clear()
        self._merge_at = len(self._shelf) + _SHELF_SIZE
        return has_gained

    async def _try_change(self, proposal: Proposal, target: TargetCases) -> bool:
        """Try a proposal that the search itself has put together."""
        try:
            self._tunable.check_rewrite(proposal.variant, self.best, ())
        except Discarded:
            return False
        return await self._accept_if_it_gains(proposal, target)

    async def _try_examples(self) -> bool:
        incumbent = self._incumbent
        if not self._tunable.takes_examples:
            return False
        proposals = example_proposals(
            self.best,
            list(incumbent.cells().values()),
            spare=self._spare,
            used=incumbent.example_ids,
            round_index=self._example_rounds,
        )
        self._example_rounds += 1
        for proposal in sorted(proposals, key=lambda each: -len(each.example_ids)):
            if await self._accept_if_it_gains(proposal, TargetCases()):
                return True
        return False

    async def _try_rewrite(self, rewriter: Rewriter, *, wide: bool) -> bool:
        """Have one group of failures fixed. Say whether that gained."""
        incumbent = self._incumbent
        target = await rewriter.next_target(wide=wide)
        undoing = await undoing_proposal(incumbent, target)
        if undoing and await self._try_change(*undoing):
            return True
        # A step that broke these cases may also stand in the way of a rule for them.
        start = undoing[0].variant if undoing else self.best
        proposal = await rewriter.screened_rewrite(start, target)
        if proposal is None:
            return False
        if undoing:
            reason = f"{undoing[0].reason} {proposal.reason}"
            proposal = proposal._replace(kind="undo", reason=reason)
            target = undoing[1]
        is_in_doubt = await self._referee.is_in_doubt(proposal, target)
        if is_in_doubt and self._shelf.add(proposal, self.best, target):
            return False
        trimmer = Trimmer(proposal, incumbent, self._tunable)
        await trimmer.trim(target.cases)
        if await self._accept_if_it_gains(trimmer.proposal, target):
            return True
        rewriter.note_no_gain(proposal)
        return False

    async def _accept_if_it_gains(self, proposal: Proposal, target: TargetCases) -> bool:
        if not await self._referee.gains(proposal, target):
            return False
        if broken := await self._high_priority_broken(proposal.variant):
            self.discarded[f"breaks the high-priority case {broken[0]}"] += 1
            return False
        self._incumbent.accept(proposal, written_for=target.cases)
        return True

    async def _high_priority_broken(self, variant: Variant) -> list[str]:
        """Run the scored high-priority cases, and spare ones up to half of all that are scored."""
        scored = [case for case in self._scored if case.priority == "high"]
        spare = [case for case in self._spare if case.priority == "high"]
        await self._incumbent.compare(variant, scored + spare[: len(self._scored) // 2])
        shift = self._objective.shift(self._trials.known(self.best), self._trials.known(variant))
        high_priority = {case.id for case in scored + spare}
        return sorted(high_priority.intersection(shift.worse))
