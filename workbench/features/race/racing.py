"""A race: the variants run on more and more cases, and those that fall behind drop out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Unpack

from workbench.core.cell import Cell
from workbench.core.errors import InputError, Place
from workbench.core.options import CallOptions, Fraction, Options, given
from workbench.engine.app_usage import usage_in
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.race.case_order import graded_cases, shuffled
from workbench.features.race.outcome import Race
from workbench.features.race.standings import Positions, ReplyPrice, Standings, rounds
from workbench.providers import provider_for
from workbench.results.matrix import CaseResult, Matrix
from workbench.results.run import Run, run_of
from workbench.results.views.text import error_note, stop_note
from workbench.suite.suite import Names, Suite, SuiteLike, altered, as_suite
from workbench.suite.warnings import suite_warnings
from workbench.util.formatting import percent
from workbench.util.stats import mean

_CellPosition = tuple[str, str, int]  # its variant, case and repeat


class RaceRules(Options):
    """The options of `race` that say which variant wins."""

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
    """Find the best variant on the dev cases, without running every variant on every case.

    All variants start on the same cases. A variant drops out once it is unlikely to win.

    Args:
        suite: A suite, or the path of its file or folder.
        within: The largest gap in pass rate that counts as a tie. 0.01 is one point.
        cheapest: Whether to find the cheapest variant that ties with the best.
        at_least: A pass rate. The race then finds the cheapest variant that reaches it.
        variants: The names of the variants to race. By default, all of them.
        tags: Use only the cases with these tags.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        The winner, and how far each variant got.

    Raises:
        InputError: There are fewer than two variants, no case is graded, or a price is needed
            and unknown.

    Example:
        result = wb.race("my-suite", within=0.03)
        print(result.winner)
    """
    keys = {"within": within, "cheapest": cheapest, "at_least": at_least}
    rules = RaceRules.parse(given(keys), Place())
    chosen = as_suite(suite).select(variants=variants, tags=tags, split="dev")
    work = partial(hold_race, chosen, rules, lambda part: None)
    return wait_for(work, settings_in(chosen.folder, options))


async def hold_race(
    suite: Suite,
    rules: RaceRules,
    show: Callable[[Evaluator], None],
    job: Job,
    *,
    watch: Callable[[Positions], None] = lambda positions: None,
) -> Race:
    """Run a race within a job.

    `show` is told of each part of the matrix as it begins to fill, and `watch` of the positions.
    """

    async def attempt() -> Race:
        runner = _RaceRunner(suite, rules, show=show, watch=watch, job=job)
        if rules.at_least is None:
            await runner.run_until_one_is_left()
        else:
            await runner.run_until_one_reaches(rules.at_least)
        return runner.outcome()

    return await job.freshness.served.on_current_models(attempt)


class _RaceRunner:
    """One race under way: it fills parts of the matrix, and keeps the standings."""

    def __init__(
        self,
        suite: Suite,
        rules: RaceRules,
        *,
        show: Callable[[Evaluator], None],
        watch: Callable[[Positions], None],
        job: Job,
    ) -> None:
        self._rules = rules
        self._show = show
        self._watch = watch
        self._job = job
        if len(suite.variants) < 2:
            raise InputError("a race needs two variants or more. Add some, or a `sweep`.")
        cases = graded_cases(suite)
        if not cases:
            raise InputError("no case has a grader, so no variant can win. Add `graders`.")
        self._whole_matrix = Evaluator(altered(suite, cases=tuple(cases)), job)
        self._whole_matrix.check_access()
        if rules.cheapest or rules.at_least is not None:
            check_prices_are_known(suite)
        self._cases = shuffled(cases)
        self._standings = Standings(list(suite.variants), len(cases), rules.within)
        self._cells: dict[str, list[Cell]] = {name: [] for name in suite.variants}
        self._out_for_errors: list[str] = []

    async def run_until_one_is_left(self) -> None:
        standings = self._standings
        for seen in rounds(standings.cases):
            got_there = await self._advance(standings.running, seen)
            if not got_there or not standings.running:
                return
            if self._rules.cheapest:
                standings.cut_for_cheapest(self._prices())
            else:
                standings.cut_for_best()
            if len(standings.running) == 1:
                return

    async def run_until_one_reaches(self, floor: float) -> None:
        """Run only the cheapest that is left, until it is clear whether it reaches the floor."""
        standings = self._standings
        first_round = next(rounds(standings.cases))  # all run in it, to learn their prices
        if not await self._advance(standings.running, first_round):
            return
        prices = self._prices()
        for name in sorted(standings.running, key=lambda name: prices[name]):
            for seen in rounds(standings.cases):
                if not await self._advance([name], seen):
                    return
                if name not in standings.running:  # it is out for its errors
                    break
                shortfall = standings.short_of(name, floor)
                if not shortfall.may_exceed(0):  # it reaches the floor, and so wins
                    standings.drop([other for other in standings.running if other != name])
                    return
                if not shortfall.negated().may_exceed(0):  # it cannot reach the floor
                    break
            if name in standings.running:
                standings.drop([name])

    async def _advance(self, names: Sequence[str], seen: int) -> bool:
        """Run these variants until they have seen so many cases. Give False if that was stopped."""
        standings = self._standings
        seen_before = len(standings.scores[names[0]])
        cases = self._cases[seen_before:seen]
        if not cases:
            return True
        suite = self._whole_matrix.suite.select(variants=names)
        part = Evaluator(altered(suite, cases=tuple(cases)), self._job)
        part.checks_overrides = not seen_before
        self._show(part)
        self._watch(standings.positions())
        step = f"{len(standings.running)} in the race, to case {seen:,} of {standings.cases:,}:"
        await part.fill(step=step)

        matrix = Matrix(part.cells)
        for name in names:
            self._cells[name] += matrix.columns[name]
        is_cancelled = self._job.cancellation.reason is not None
        if is_cancelled and any(totals.pending for totals in matrix.totals.values()):
            return False
        for name, column in matrix.case_results.items():
            standings.scores[name] += [_share_passed(result) for result in column.values()]
        mostly_errors = [name for name in names if 2 * self._errors(name) > len(self._cells[name])]
        self._out_for_errors += mostly_errors
        standings.drop(mostly_errors)
        return True

    def _errors(self, name: str) -> int:
        return sum(cell.status == "error" for cell in self._cells[name])

    def _prices(self) -> dict[str, ReplyPrice]:
        prices = {}
        for name in self._standings.running:
            replies = [cell.reply for cell in self._cells[name] if cell.reply]
            cost = _cost_of_a_reply(name, self._cells[name])
            latency_ms = mean(reply.latency_ms for reply in replies) or 0
            prices[name] = ReplyPrice(round(cost, 12), latency_ms)
        return prices

    def outcome(self) -> Race:
        standings = self._standings
        whole = self._whole_matrix
        evaluated = self._evaluated_cells()
        whole.cells = [evaluated.get(_position(cell), cell) for cell in whole.cells]
        run = run_of(whole)

        winner = None
        confidence = None
        if len(standings.running) == 1:
            winner = standings.running[0]
            confidence = self._confidence(winner)
        has_errors = any(totals.errors for totals in run._matrix.totals.values())
        return Race(
            winner=winner,
            contenders=list(standings.running),
            dropped=standings.dropped,
            rates={name: standings.rate(name) for name in standings.scores},
            seen={name: len(scores) for name, scores in standings.scores.items()},
            confidence=confidence,
            calls=self._job.progress.calls,
            full_calls=self._full_calls(),
            saved=self._share_not_needed(evaluated),
            cost=self._job.progress.cost,
            complete=not has_errors and len(standings.running) < 2,
            message=self._message(winner, confidence),
            warnings=self._warnings(run),
            run=run,
        )

    def _evaluated_cells(self) -> dict[_CellPosition, Cell]:
        evaluated = {}
        for cells in self._cells.values():
            for cell in cells:
                evaluated[_position(cell)] = cell
        return evaluated

    def _confidence(self, winner: str) -> float | None:
        """The chance that the winner is right, or None if errors may have put another out."""
        standings = self._standings
        if any(self._errors(name) for name in standings.dropped):
            return None
        floor = self._rules.at_least
        if floor is None:
            return standings.confidence(winner)
        return 1 - standings.short_of(winner, floor).chance_over(0)

    def _share_not_needed(self, evaluated: dict[_CellPosition, Cell]) -> float:
        """The share of cells that were saved. An undecided race may yet need its contenders'."""
        running = self._standings.running
        undecided = running if len(running) > 1 else []
        cells = self._whole_matrix.cells
        needed = sum(cell.variant in undecided or _position(cell) in evaluated for cell in cells)
        return (len(cells) - needed) / len(cells)

    def _full_calls(self) -> int:
        """How many calls the whole matrix takes with an empty store."""
        whole = self._whole_matrix
        usages = {name: usage_in(cells) for name, cells in self._cells.items()}
        calls = 0.0
        for cell in whole.cells:
            target = whole.targets[cell.variant]
            calls_per_sample = 1 + len(target.further(cell.case))
            judge_calls = len(whole.grading.models(cell))
            calls += judge_calls
            if usage := usages[cell.variant]:
                calls += usage.calls
            elif target.answers_vary:
                calls += calls_per_sample
        return round(calls)

    def _warnings(self, run: Run) -> list[str]:
        warnings = []
        if stop := stop_note(run._matrix, self._job.cancellation.reason):
            warnings.append(stop)
        if errors := error_note(run._matrix, counted_as="not passed"):
            warnings.append(errors)
        warnings += [str(worse_slice) for worse_slice in run._figures.worse_slices]
        warnings += run._usage.notes
        warnings += suite_warnings(run.suite)
        for name in self._standings.dropped:
            if not self._errors(name):
                continue
            if name in self._out_for_errors:
                why = "because most of its cells had errors"
            else:
                why = "with errors that counted against it"
            warnings.append(f"{name} dropped out {why}. Without them it might have won.")
        return warnings

    def _message(self, winner: str | None, confidence: float | None) -> str:
        running = self._standings.running
        if len(running) > 1:
            why = self._job.cancellation.reason
            return f"No winner yet, with {len(running)} still in the race: {why}."
        if winner is None:
            if self._out_for_errors or self._rules.at_least is None:
                return "No variant is left in the race."
            return f"No variant reaches {percent(self._rules.at_least)}."
        message = f"{winner} wins. On these cases it {winners_claim(self._rules)}"
        if confidence is not None:
            message += f", with about {min(round(100 * confidence), 99)}% confidence"
        return f"{message}."


def check_prices_are_known(suite: Suite) -> None:
    for name, variant in suite.variants.items():
        if not variant.model:
            continue
        provider = provider_for(variant.model)
        if provider.remote and provider.quote(1, 1) is None:
            raise InputError(f"the cost of {name} is unknown. Give its model a `price`.")


def _cost_of_a_reply(name: str, cells: Sequence[Cell]) -> float:
    if usage := usage_in(cells):
        if usage.cost is None:
            raise InputError(f"the cost of {name} is unknown. Give its app's model a `price`.")
        return usage.cost
    costs = [cell.reply.cost for cell in cells if cell.reply]
    if None in costs:
        raise InputError(f"the cost of {name} is unknown. Have it return a wb.Reply with a `cost`.")
    return mean(costs) or 0


def _position(cell: Cell) -> _CellPosition:
    return cell.variant, cell.case.id, cell.repeat


def _share_passed(result: CaseResult) -> float | None:
    """Give the share of a case's repeats that passed.

    An error is no pass, so that a variant cannot win by failing to answer the hard cases.
    """
    tries = sum(cell.status in ("pass", "fail", "error") for cell in result.cells)
    if not tries:
        return None
    return result.passed / tries


def winners_claim(rules: RaceRules) -> str:
    """Word what a race shows of its winner, which as a rule is itself the best."""
    if rules.at_least is not None:
        return f"is the cheapest to reach {percent(rules.at_least)}"
    unit = "point" if rules.within == 0.01 else "points"
    margin = f"{100 * rules.within:g} {unit}"
    if rules.cheapest:
        return f"is the cheapest within {margin} of the best"
    return f"is the best, or at most {margin} behind"
