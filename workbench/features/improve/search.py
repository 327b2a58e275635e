"""The search on the dev cases: propose, race, keep what gains, and take out what earns nothing."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import Cancelled, InputError
from workbench.core.variant import Variant
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.improve.examples import with_examples
from workbench.features.improve.objective import Objective, Results, Shift, has_error
from workbench.features.improve.subjects import Subject
from workbench.features.improve.writer import Discarded, Proposal, Writer, WriterFailed
from workbench.features.race.standings import Standings, rounds
from workbench.util.formatting import counted
from workbench.util.values import Json

_MOST_ROUNDS, _PATIENCE = 12, 3  # rounds; rounds in a row with no gain
_REWRITES = 2  # in a round
_FAILURES_SHOWN, _PASSES_SHOWN = 8, 2
_MOST_TO_PRUNE, _WITNESSES = 12, 16  # edits; fixed cases that each is tried without
_CAUTION = 1.5  # less than a race's, since another round may find what this one drops
_LEAST_Z = 1.0  # of a step's gain. The holdout, not this, is what guards against chance.


class OutOfBudget(Exception):
    pass


class Trials:
    """Each variant's cells. The budget counts stored replies too, so a search is repeatable."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self.budget = subject, inf
        self._known: dict[str, dict[str, list[Cell]]] = {}
        self.spent = 0

    def spend(self, calls: int) -> None:
        if self.spent + calls > self.budget:
            raise OutOfBudget
        self.spent += calls

    def calls_for(self, cases: Sequence[Case]) -> int:
        return self._subject.job.settings.repeats * sum(map(self._subject.calls_for, cases))

    def known(self, variant: Variant) -> Results:
        return self._known.setdefault(variant.version, {})

    async def of(self, variant: Variant, cases: Sequence[Case], step: str) -> Results:
        """Raises OutOfBudget, or Halted."""
        known = self._known.setdefault(variant.version, {})
        if new := [case for case in cases if case.id not in known]:
            self.spend(self.calls_for(new))
            cells = await self._subject.cells(
                [replace(variant, name=self._subject.base.name)], new, step
            )
            if any(cell.status == "pending" for cell in cells):
                raise Cancelled
            for cell in cells:
                known.setdefault(cell.case.id, []).append(cell)
        return {case.id: known[case.id] for case in cases}


class PromptSearch:
    """`best` is always a proposal that has gained, or else the base."""

    def __init__(
        self,
        subject: Subject,
        objective: Objective,
        writer: Writer | None,
        trials: Trials,
        size: int,
    ) -> None:
        self._subject, self._objective, self._writer, self._trials = (
            subject,
            objective,
            writer,
            trials,
        )
        self.best, self._working, self._spare = subject.base, subject.dev[:size], subject.dev[size:]
        self.steps: list[Json] = []
        self.discarded: Counter[str] = Counter()
        self._in_prompt: set[str] = set()  # cases that are examples, and so prove nothing
        self._tried: list[str] = []
        self._seen = {subject.base.version}
        self.ended, self.writer_failed = "", False
        self.is_untested = True  # until a round is over, or none is needed

    @property
    def cases(self) -> list[Case]:
        return [case for case in self._working if case.id not in self._in_prompt]

    def shift(self, before: Variant, after: Variant, without: Sequence[str] = ()) -> Shift:
        old = self._trials.known(before)
        fair = {c.id: old[c.id] for c in self.cases if c.id in old and c.id not in without}
        return self._objective.shift(fair, self._trials.known(after))

    async def run(self) -> None:
        try:
            self.ended, self.is_untested = await self._rounds(), False
        except OutOfBudget:
            self.ended = "its budget was used up"
        except Cancelled:
            self.ended = self._subject.job.cancellation.reason or "it was stopped"

    async def _rounds(self) -> str:
        idle = 0
        for number in range(_MOST_ROUNDS):
            step = f"Round {number + 1}, with {counted(len(self.steps), 'gain')} so far:"
            results = await self._trials.of(self.best, self.cases, step)
            if not (cells := self._worst_first(results)):
                return "no dev case had a result"
            if all(cell.status == "pass" for cell in cells) and self._objective.name in (
                "pass_rate",
                "macro_f1",
            ):
                return "no dev case that it tried fails"
            gained = await self._round(await self._proposals(cells, number), step)
            self.is_untested = False
            if (idle := 0 if gained else idle + 1) == _PATIENCE:
                return f"{_PATIENCE} rounds in a row gained nothing"
        return f"it has had {_MOST_ROUNDS} rounds"

    def _worst_first(self, results: Results) -> list[Cell]:
        valued = [
            (v, cells)
            for cells in results.values()
            if (v := self._objective.value(cells)) is not None
        ]
        ranked = sorted(valued, key=lambda pair: pair[0])
        return [min(cells, key=lambda cell: cell.status != "fail") for _, cells in ranked]

    async def _proposals(self, cells: list[Cell], number: int) -> list[tuple[Proposal, list[str]]]:
        found: list[tuple[Proposal, list[str]]] = []
        bad = [cell for cell in cells if cell.status == "fail"] or cells[: len(cells) // 2 + 1]
        good = [cell for cell in cells[::-1][:_PASSES_SHOWN] if cell not in bad]
        for index in range(_REWRITES) if self._writer else ():
            assert self._writer is not None
            start = (number * _REWRITES + index) * _FAILURES_SHOWN % len(bad)
            shown = (bad[start:] + bad[:start])[:_FAILURES_SHOWN] + good
            self._trials.spend(1)
            try:
                found.append(
                    (
                        await self._writer.propose(
                            self.best, shown, self._tried, number * _REWRITES + index
                        ),
                        [],
                    )
                )
            except Discarded as why:
                self.discarded[str(why)] += 1
                self.writer_failed |= isinstance(why, WriterFailed)
        if self._subject.takes_examples:
            found += with_examples(self.best, cells, self._spare, self._in_prompt, number)
        new = {
            p.variant.version: (p, ids) for p, ids in found if p.variant.version not in self._seen
        }
        self._seen |= new.keys()
        return list(new.values())

    async def _round(self, proposals: list[tuple[Proposal, list[str]]], step: str) -> bool:
        if not proposals:
            return False
        examples = {case_id for _, case_ids in proposals for case_id in case_ids}
        cases = [case for case in self.cases if case.id not in examples]
        if not cases:
            proposals, cases = [each for each in proposals if not each[1]], self.cases
        entrants = {"": self.best} | {str(i): each.variant for i, (each, _) in enumerate(proposals)}
        standings = Standings([*entrants], len(cases), within=0.01)
        for seen in rounds(len(cases)):
            for name in standings.running:
                results = await self._trials.of(entrants[name], cases[:seen], step)
                standings.scores[name] = [
                    0.0 if has_error(cells) else self._objective.value(cells)
                    for cells in results.values()
                ]
            standings.cut_for_best(_CAUTION)
            if len(standings.running) == 1:
                break
        name = standings.leader
        self._tried += [
            p.reason for i, (p, _) in enumerate(proposals) if str(i) != name and p.kind == "rewrite"
        ]
        return bool(name) and await self._take(*proposals[int(name)], step)

    async def _take(self, proposal: Proposal, examples: list[str], step: str) -> bool:
        before, cases = self.best, [case for case in self.cases if case.id not in examples]
        await self._trials.of(proposal.variant, cases, step)
        shift = self.shift(before, proposal.variant, examples)
        gains = shift.gain > 0 and shift.z >= _LEAST_Z
        if gains:
            await self._try_on_high_priority([before, proposal.variant], step)
        if broken := self._high_priority_broken(before, proposal.variant):
            self.discarded[f"breaks the high-priority case {broken[0]}"] += 1
        if broken or not gains:
            self._tried += [proposal.reason] * (proposal.kind == "rewrite")
            return False
        removed: list[str] = []
        self.best = proposal.variant
        self._in_prompt.update(examples)
        try:
            if proposal.kind == "rewrite":
                self.best, removed = await self._pruned(before, proposal.variant, shift, step)
        finally:
            shift = self.shift(before, self.best)
            facts = {"kind": proposal.kind, "reason": proposal.reason, "gain": shift.gain}
            self.steps.append(
                facts | {"fixed": shift.better, "broken": shift.broken, "removed": removed}
            )
        return True

    async def _try_on_high_priority(self, variants: Sequence[Variant], step: str) -> None:
        """Also on such dev cases as proposals are not scored on, up to half as many again."""
        own = [case for case in self._working if case.priority == "high"]
        others = [case for case in self._spare if case.priority == "high"]
        for variant in variants:
            await self._trials.of(variant, own + others[: len(self._working) // 2], step)

    def _high_priority_broken(self, before: Variant, after: Variant) -> list[str]:
        shift = self._objective.shift(self._trials.known(before), self._trials.known(after))
        high = {case.id for case in self._subject.dev if case.priority == "high"}
        return sorted(high.intersection(shift.worse))

    async def _pruned(
        self, before: Variant, after: Variant, shift: Shift, step: str
    ) -> tuple[Variant, list[str]]:
        """Without each edit that none of the fixed cases needs, unless that then does worse."""
        edits = PromptEdits(before, after)
        kept = set(range(len(edits.edits)))
        witnesses = [case for case in self.cases if case.id in shift.better][:_WITNESSES]
        longest_first = sorted(kept, key=lambda index: -len(edits.edits[index].new))
        for index in longest_first[:_MOST_TO_PRUNE]:
            with suppress(InputError):  # half of a Jinja block, say
                if len(kept) > 1:
                    without = await self._trials.of(edits.apply(kept - {index}), witnesses, step)
                    loss = self._objective.shift(self._trials.known(after), without)
                    kept -= {index} if loss.differences and loss.z > -_LEAST_Z else set()
        if len(kept) == len(edits.edits):
            return after, []
        lean = edits.apply(kept, after.name)
        await self._trials.of(lean, self.cases, step)
        is_as_good = self.shift(after, lean).z > -_LEAST_Z and self.shift(before, lean).gain > 0
        if is_as_good:
            await self._try_on_high_priority([lean], step)
        if not is_as_good or self._high_priority_broken(before, lean):
            return after, []
        return lean, [str(edit) for index, edit in enumerate(edits.edits) if index not in kept]
