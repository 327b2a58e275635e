"""Racing a suite's variants."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Unpack

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import InputError, Place
from workbench.core.options import CallOptions, Fraction, Options, given
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.race.outcome import Race
from workbench.features.race.standings import Standings, rounds
from workbench.providers import provider_for
from workbench.results.matrix import CaseResult, Matrix
from workbench.results.run import run_of
from workbench.results.views.text import error_note, stop_note
from workbench.suite.graders import graders_for
from workbench.suite.suite import Names, Suite, SuiteLike, altered, as_suite
from workbench.suite.warnings import suite_warnings
from workbench.util.formatting import percent
from workbench.util.stats import mean
from workbench.util.values import digest


class RaceRules(Options):
    within: Fraction = 0.01
    cheapest: bool = False
    at_least: Fraction | None = None


def race(
    suite: SuiteLike,
    *,
    within: float = 0.01,
    cheapest: bool = False,
    at_least: float | None = None,
    variants: Names = None,
    tags: Names = None,
    **options: Unpack[CallOptions],
) -> Race:
    """Find the best variant on the dev cases. One that is unlikely to lead by `within` drops out.

    With `cheapest`, find the cheapest that is within that of the best. With `at_least`, find the
    cheapest whose pass rate reaches that. It takes the options of `run`.
    """
    rules = RaceRules.parse(
        given({"within": within, "cheapest": cheapest, "at_least": at_least}), Place()
    )
    chosen = as_suite(suite).select(variants=variants, tags=tags, split="dev")
    return wait_for(
        partial(hold_race, chosen, rules, lambda part: None), settings_in(chosen.folder, options)
    )


def shuffled(cases: Sequence[Case]) -> list[Case]:
    """In an order that their ids alone decide."""
    return sorted(cases, key=lambda case: digest(["race", case.id]))


def graded_cases(suite: Suite) -> list[Case]:
    return [c for c in suite.cases if any(bound.grader.weight for bound in graders_for(c, suite))]


async def hold_race(
    suite: Suite, rules: RaceRules, show: Callable[[Evaluator], None], job: Job
) -> Race:
    """`show` is told of each part of the matrix as that begins to fill."""

    async def once() -> Race:
        track = _Track(suite, rules, show, job)
        await (track.to_the_end() if rules.at_least is None else track.to_floor(rules.at_least))
        return track.outcome()

    return await job.freshness.served.on_current_models(once)


def _share_passed(square: CaseResult) -> float | None:
    """An error is no pass, so that a variant cannot win by failing to answer the hard cases."""
    tries = sum(cell.status in ("pass", "fail", "error") for cell in square.cells)
    return square.passed / tries if tries else None


class _Track:
    def __init__(
        self, suite: Suite, rules: RaceRules, show: Callable[[Evaluator], None], job: Job
    ) -> None:
        self._rules, self._show, self._job = rules, show, job
        self._by_price = rules.cheapest or rules.at_least is not None
        if len(suite.variants) < 2:
            raise InputError("a race needs two variants or more. Add some, or a `sweep`.")
        if not (cases := graded_cases(suite)):
            raise InputError("no case has a grader, so no variant can win. Add `graders`.")
        self._whole = Evaluator(altered(suite, cases=tuple(cases)), job)
        self._whole.check_access()
        for name, variant in suite.variants.items() if self._by_price else ():
            if (
                variant.model
                and (provider := provider_for(variant.model)).remote
                and provider.quote(1, 1) is None
            ):
                raise InputError(f"the cost of {name} is unknown. Give its model a `price`.")
        self._order, self._standings = (
            shuffled(cases),
            Standings([*suite.variants], len(cases), rules.within),
        )
        self._cells: dict[str, list[Cell]] = {name: [] for name in suite.variants}
        self._broken: list[str] = []

    async def to_the_end(self) -> None:
        standings = self._standings
        for seen in rounds(standings.cases):
            if not await self._advance(standings.running, seen) or not standings.running:
                return
            standings.cut_for_cheapest(
                self._prices()
            ) if self._by_price else standings.cut_for_best()
            if len(standings.running) == 1:
                return

    async def to_floor(self, floor: float) -> None:
        """Only the cheapest that is left runs, until it is clear whether it reaches the floor."""
        standings = self._standings
        if not await self._advance(standings.running, next(rounds(standings.cases))):
            return
        for name in sorted(standings.running, key=self._prices().__getitem__):
            for seen in rounds(standings.cases):
                if not await self._advance([name], seen):
                    return
                gap = standings.short_of(name, floor)
                if name in standings.running and not gap.may_exceed(0):
                    standings.drop([other for other in standings.running if other != name])
                    return
                if name not in standings.running or not gap._replace(size=-gap.size).may_exceed(0):
                    break
            standings.drop([name])

    async def _advance(self, names: Sequence[str], seen: int) -> bool:
        """Whether it got that far."""
        standings, suite = self._standings, self._whole.suite
        if not (cases := self._order[len(standings.scores[names[0]]) : seen]):
            return True
        self._show(
            part := Evaluator(altered(suite.select(variants=names), cases=tuple(cases)), self._job)
        )
        await part.fill(
            step=f"{len(standings.running)} in the race, to case {seen:,} of {standings.cases:,}:"
        )
        matrix = Matrix(part.cells)
        for name in names:
            self._cells[name] += matrix.columns[name]
        if self._job.cancellation.reason is not None and any(
            t.pending for t in matrix.totals.values()
        ):
            return False
        for name, column in matrix.case_results.items():
            standings.scores[name] += map(_share_passed, column.values())
        broken = [name for name in names if 2 * self._errors(name) > len(self._cells[name])]
        self._broken += broken
        standings.drop(broken)
        return True

    def _errors(self, name: str) -> int:
        return sum(cell.status == "error" for cell in self._cells[name])

    def _prices(self) -> dict[str, tuple[float, ...]]:
        """The mean cost of a reply and, to tell free ones apart, the mean time."""
        prices: dict[str, tuple[float, ...]] = {}
        for name in self._standings.running:
            replies = [cell.reply for cell in self._cells[name] if cell.reply]
            if any(reply.cost is None for reply in replies):
                raise InputError(
                    f"the cost of {name} is unknown. Have it return a wb.Reply with one."
                )
            prices[name] = (
                round(mean(r.cost for r in replies) or 0, 12),
                mean(r.latency_ms for r in replies) or 0,
            )
        return prices

    def outcome(self) -> Race:
        standings, job, whole = self._standings, self._job, self._whole
        known = {
            (c.variant, c.case.id, c.repeat): c for cells in self._cells.values() for c in cells
        }
        whole.cells = [known.get((c.variant, c.case.id, c.repeat), c) for c in whole.cells]
        run = run_of(whole)
        winner = standings.running[0] if len(standings.running) == 1 else None
        floor, confidence = self._rules.at_least, None
        if winner is not None and not any(map(self._errors, standings.dropped)):
            confidence = (
                standings.confidence(winner)
                if floor is None
                else 1 - standings.short_of(winner, floor).chance_over(0)
            )
        errors = sum(totals.errors for totals in run._matrix.totals.values())
        stop = stop_note(run._matrix, job.cancellation.reason)
        gaps = filter(None, [stop, error_note(run._matrix, counted_as="not passed")])
        warnings = [*gaps, *map(str, run._figures.worse_slices), *run._usage.notes]
        warnings += suite_warnings(run.suite)
        warnings += [
            f"{name} is out because most of its cells had errors, and may be better."
            if name in self._broken
            else f"{name} is out with errors that counted against it, and may be better."
            for name in standings.dropped
            if self._errors(name)
        ]
        still_open = standings.running if len(standings.running) > 1 else ()
        unneeded = len(whole.cells) - sum(
            cell.variant in still_open or ((cell.variant, cell.case.id, cell.repeat) in known)
            for cell in whole.cells
        )
        return Race(
            winner,
            list(standings.running),
            standings.dropped,
            {name: standings.rate(name) for name in standings.scores},
            {name: len(scores) for name, scores in standings.scores.items()},
            confidence,
            job.progress.calls,
            self._full_calls(),
            unneeded / len(whole.cells),
            job.progress.cost,
            not errors and len(standings.running) < 2,
            self._message(winner, confidence),
            warnings,
            run,
        )

    def _full_calls(self) -> int:
        whole, calls = self._whole, 0
        for cell in whole.cells:
            target = whole.targets[cell.variant]
            calls += target.samples * (1 + len(target.further(cell.case))) + len(
                whole.grading.models(cell)
            )
        return calls

    def _message(self, winner: str | None, confidence: float | None) -> str:
        rules, running = self._rules, self._standings.running
        if len(running) > 1:
            why = self._job.cancellation.reason
            return f"No winner yet, with {len(running)} still in the race: {why}."
        if winner is None:
            why = (
                ""
                if self._broken or rules.at_least is None
                else f" reaches {percent(rules.at_least)}"
            )
            return f"No variant{why or ' is left in the race'}."
        points = f"{100 * rules.within:g} point{'s' * (rules.within != 0.01)}"
        claim = (
            f"is the cheapest within {points} of the best"
            if rules.cheapest
            else f"is within {points} of the best"
        )
        claim = (
            claim
            if rules.at_least is None
            else f"is the cheapest to reach {percent(rules.at_least)}"
        )
        sure = (
            ""
            if confidence is None
            else f", with about {min(round(100 * confidence), 99)}% confidence"
        )
        return f"{winner} wins. On these cases it {claim}{sure}."
