"""The search on the dev cases: propose, race, keep what gains, and take out what earns nothing."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Cancelled, InputError
from workbench.core.variant import Variant
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.improve.examples import example_proposals
from workbench.features.improve.objective_metric import CellsByCase, Objective, Shift, has_error
from workbench.features.improve.rewrite_checks import Discarded
from workbench.features.improve.trials import OutOfBudget, Trials
from workbench.features.improve.tunable_text import TunableText
from workbench.features.improve.writer import Proposal, Writer, WriterFailed
from workbench.features.race.standings import Standings, rounds
from workbench.util.formatting import counted
from workbench.util.values import Json

_MOST_ROUNDS = 12
_PATIENCE = 3  # rounds in a row with no gain
_REWRITES_PER_ROUND = 2
_FAILURES_SHOWN = 8
_PASSES_SHOWN = 2
_MOST_EDITS_TO_PRUNE = 12
_MOST_WITNESSES = 16  # fixed cases on which the prompt is tried without an edit
_RACE_Z = 1.5  # less than a race's own, since another round may find what this one drops
_LEAST_Z = 1.0  # of a step's gain. The holdout, not this, is what guards against chance.
_INCUMBENT = "best so far"  # its name in the race of a round


class PromptSearch:
    """A search for a better text, in rounds, on the dev cases.

    Proposals are scored on the first `scored_count` dev cases, and the rest are spare.
    `best` is always a proposal that has gained, or else the base.
    """

    def __init__(
        self,
        tunable: TunableText,
        objective: Objective,
        *,
        writer: Writer | None,
        trials: Trials,
        scored_count: int,
    ) -> None:
        self.best = tunable.base
        self.steps: list[Json] = []  # one for each proposal that was accepted
        self.discarded: Counter[str] = Counter()  # by cause
        self.why_ended = ""
        self.has_writer = writer is not None
        self.writer_failure = ""  # why its latest failed call failed
        self.is_untested = True  # until a round is over, or none is needed
        self._tunable = tunable
        self._objective = objective
        self._writer = writer
        self._trials = trials
        self._scored = tunable.dev[:scored_count]
        self._spare = tunable.dev[scored_count:]
        self._example_ids: set[str] = set()  # cases that are in the prompt, and so prove nothing
        self._tried: list[str] = []  # the reasons of rewrites that earned nothing
        self._seen_versions = {tunable.base.version}
        self._progress_label = ""

    async def run(self) -> None:
        try:
            self.why_ended = await self._run_rounds()
            self.is_untested = False
        except OutOfBudget:
            self.why_ended = "its budget was used up"
        except Cancelled:
            self.why_ended = self._tunable.job.cancellation.reason or "it was stopped"

    def shift(self, before: Variant, after: Variant, without: Sequence[str] = ()) -> Shift:
        """Compare two variants on the scored cases, as far as they have run. It calls nothing."""
        known = self._trials.known(before)
        old = {case.id: known[case.id] for case in self._cases(without) if case.id in known}
        return self._objective.shift(old, self._trials.known(after))

    def _cases(self, without: Sequence[str] = ()) -> list[Case]:
        """The scored cases that are neither examples in the prompt, nor named in `without`."""
        left_out = self._example_ids.union(without)
        return [case for case in self._scored if case.id not in left_out]

    async def _evaluate(self, variant: Variant, cases: Sequence[Case]) -> CellsByCase:
        return await self._trials.run(variant, cases, self._progress_label)

    async def _run_rounds(self) -> str:
        """Run rounds until there is a reason to end, and give that reason."""
        idle_rounds = 0
        for round_index in range(_MOST_ROUNDS):
            gains = counted(len(self.steps), "gain")
            self._progress_label = f"Round {round_index + 1}, with {gains} so far:"
            cells = self._worst_first(await self._evaluate(self.best, self._cases()))
            if not cells:
                return "no dev case had a result"
            if self._objective.counts_passes and all(cell.status == "pass" for cell in cells):
                return "no dev case that it tried fails"
            proposals = await self._new_proposals(cells, round_index)
            winner = await self._race(proposals)
            if winner is not None and await self._accept_if_it_gains(winner):
                idle_rounds = 0
            else:
                idle_rounds += 1
            self.is_untested = False
            if idle_rounds == _PATIENCE:
                return f"{_PATIENCE} rounds in a row gained nothing"
        return f"it has had {_MOST_ROUNDS} rounds"

    def _worst_first(self, results: CellsByCase) -> list[Cell]:
        """One cell of each case that has a result, with the lowest values first."""
        values = {}
        for case_id, cells in results.items():
            value = self._objective.value(cells)
            if value is not None:
                values[case_id] = value
        ranked = sorted(values, key=lambda case_id: values[case_id])
        return [_failing_or_first(results[case_id]) for case_id in ranked]

    async def _new_proposals(self, cells: list[Cell], round_index: int) -> list[Proposal]:
        """This round's rewrites and sets of examples, without those that have been seen before."""
        proposals: list[Proposal] = []
        if self._writer:
            proposals += await self._rewrites(self._writer, cells, round_index)
        if self._tunable.takes_examples:
            proposals += example_proposals(
                self.best, cells, spare=self._spare, used=self._example_ids, round_index=round_index
            )
        new = {}
        for proposal in proposals:
            if proposal.variant.version not in self._seen_versions:
                new[proposal.variant.version] = proposal
        self._seen_versions.update(new)
        return list(new.values())

    async def _rewrites(
        self, writer: Writer, cells: list[Cell], round_index: int
    ) -> list[Proposal]:
        proposals = []
        for index in range(_REWRITES_PER_ROUND):
            sample = round_index * _REWRITES_PER_ROUND + index
            shown = _cells_to_show(cells, sample)
            self._trials.spend(1)
            try:
                proposal = await writer.propose(self.best, shown, tried=self._tried, sample=sample)
            except Discarded as why:
                self.discarded[str(why)] += 1
                if isinstance(why, WriterFailed):
                    self.writer_failure = str(why)
            else:
                proposals.append(proposal)
        return proposals

    async def _race(self, proposals: list[Proposal]) -> Proposal | None:
        """Race the proposals against the best so far. Give the winner, or None if that holds."""
        if not proposals:
            return None
        example_ids: list[str] = []
        for proposal in proposals:
            example_ids += proposal.example_ids
        cases = self._cases(without=example_ids)
        if not cases:  # the examples would use up every case
            proposals = [proposal for proposal in proposals if not proposal.example_ids]
            cases = self._cases()
        by_name = {str(index): proposal for index, proposal in enumerate(proposals)}
        entrants = {_INCUMBENT: self.best}
        for name, proposal in by_name.items():
            entrants[name] = proposal.variant
        leader = await self._leader(entrants, cases)
        for name, proposal in by_name.items():
            if name != leader:
                self._note_as_tried(proposal)
        return by_name.get(leader)

    async def _leader(self, entrants: dict[str, Variant], cases: list[Case]) -> str:
        standings = Standings(list(entrants), len(cases), within=0.01)
        for seen in rounds(len(cases)):
            for name in standings.running:
                results = await self._evaluate(entrants[name], cases[:seen])
                standings.scores[name] = [self._race_score(cells) for cells in results.values()]
            standings.cut_for_best(_RACE_Z)
            if len(standings.running) == 1:
                break
        return standings.leader

    def _race_score(self, cells: Sequence[Cell]) -> float | None:
        if has_error(cells):
            return 0.0
        return self._objective.value(cells)

    def _note_as_tried(self, proposal: Proposal) -> None:
        if proposal.kind == "rewrite":
            self._tried.append(proposal.reason)

    async def _accept_if_it_gains(self, proposal: Proposal) -> bool:
        """Test a proposal on all the scored cases, and say whether it became the best."""
        before = self.best
        await self._evaluate(proposal.variant, self._cases(without=proposal.example_ids))
        shift = self.shift(before, proposal.variant, without=proposal.example_ids)
        gains = shift.gain > 0 and shift.z >= _LEAST_Z
        if gains:
            await self._evaluate_on_high_priority(before)
            await self._evaluate_on_high_priority(proposal.variant)
        broken = self._high_priority_broken(before, proposal.variant)
        if broken:
            self.discarded[f"breaks the high-priority case {broken[0]}"] += 1
        if broken or not gains:
            self._note_as_tried(proposal)
            return False
        await self._accept(proposal, shift)
        return True

    async def _accept(self, proposal: Proposal, shift: Shift) -> None:
        before = self.best
        self.best = proposal.variant
        self._example_ids.update(proposal.example_ids)
        removed: list[str] = []
        try:
            if proposal.kind == "rewrite":
                self.best, removed = await self._pruned(before, proposal.variant, shift)
        finally:  # the step stands, even if the budget runs out while it is being pruned
            final = self.shift(before, self.best)
            step = {
                "kind": proposal.kind,
                "reason": proposal.reason,
                "gain": final.gain,
                "fixed": final.better,
                "broken": final.broken,
                "removed": removed,
            }
            self.steps.append(step)

    async def _evaluate_on_high_priority(self, variant: Variant) -> None:
        """Run the scored high-priority cases, and spare ones up to half of all that are scored."""
        scored = [case for case in self._scored if case.priority == "high"]
        spare = [case for case in self._spare if case.priority == "high"]
        await self._evaluate(variant, scored + spare[: len(self._scored) // 2])

    def _high_priority_broken(self, before: Variant, after: Variant) -> list[str]:
        shift = self._objective.shift(self._trials.known(before), self._trials.known(after))
        high_priority = {case.id for case in self._tunable.dev if case.priority == "high"}
        return sorted(high_priority.intersection(shift.worse))

    async def _pruned(
        self, before: Variant, after: Variant, shift: Shift
    ) -> tuple[Variant, list[str]]:
        """Take out each edit that none of the fixed cases needs, unless that then does worse.

        Gives the variant that is left, and the edits that were taken out, in words.
        """
        edits = PromptEdits(before, after)
        kept = await self._needed_edits(edits, after, shift)
        if len(kept) == len(edits.edits):
            return after, []
        lean = edits.apply(kept, after.name)
        await self._evaluate(lean, self._cases())
        is_as_good = self.shift(after, lean).z > -_LEAST_Z and self.shift(before, lean).gain > 0
        if not is_as_good:
            return after, []
        await self._evaluate_on_high_priority(lean)
        if self._high_priority_broken(before, lean):
            return after, []
        removed = [str(edit) for index, edit in enumerate(edits.edits) if index not in kept]
        return lean, removed

    async def _needed_edits(self, edits: PromptEdits, after: Variant, shift: Shift) -> set[int]:
        """Try some fixed cases without each edit in turn. Give the indexes of the edits to keep."""
        kept = set(range(len(edits.edits)))
        witnesses = [case for case in self._cases() if case.id in shift.better][:_MOST_WITNESSES]
        longest_first = sorted(kept, key=lambda index: -len(edits.edits[index].new))
        for index in longest_first[:_MOST_EDITS_TO_PRUNE]:
            if len(kept) == 1:
                break
            with suppress(InputError):  # the edit is half of a Jinja block, say
                without_it = await self._evaluate(edits.apply(kept - {index}), witnesses)
                loss = self._objective.shift(self._trials.known(after), without_it)
                if loss.differences and loss.z > -_LEAST_Z:
                    kept.remove(index)
        return kept


def _failing_or_first(cells: Sequence[Cell]) -> Cell:
    for cell in cells:
        if cell.status == "fail":
            return cell
    return cells[0]


def _cells_to_show(worst_first: list[Cell], sample: int) -> list[Cell]:
    """Pick bad cells and a few good ones for the writer. Each sample gets the next bad ones."""
    bad = [cell for cell in worst_first if cell.status == "fail"]
    if not bad:
        bad = worst_first[: len(worst_first) // 2 + 1]
    best_first = worst_first[::-1]
    good = [cell for cell in best_first[:_PASSES_SHOWN] if cell not in bad]
    start = sample * _FAILURES_SHOWN % len(bad)
    rotated = bad[start:] + bad[:start]
    return rotated[:_FAILURES_SHOWN] + good
