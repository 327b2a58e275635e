"""What a judge's picks between two outputs add up to. Each pair is shown in both orders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple

from workbench.util.formatting import counted, interval, percent
from workbench.util.stats import mean, wilson
from workbench.util.values import Json

Pick = Literal["first", "second", "tie"]  # of the pair, wherever each was shown
BIAS_LIMIT = 0.1

# What each winner means for the candidate, whose output is the second of a pair.
_CANDIDATES_OUTCOME = {"second": "win", "first": "loss", "tie": "tie", None: "error"}


class Pair(NamedTuple):
    """Two outputs for one input. `reference` is the expected answer, if there is one."""

    id: str
    input: str
    first: str
    second: str
    reference: str = ""


class JudgedPair(NamedTuple):
    """A pair with the judge's picks in both orders. A pick is None if the judge gave none."""

    pair: Pair
    in_order: Pick | None
    swapped: Pick | None
    reason: str

    @property
    def winner(self) -> Pick | None:
        """The pick of both orders. One that follows the position is a tie."""
        if self.in_order is None or self.swapped is None:
            return None
        if self.in_order != self.swapped:
            return "tie"
        return self.in_order


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`: how often the judge preferred the candidate to the baseline.

    Attributes:
        baseline: The name of the variant that was compared with.
        candidate: The name of the variant that you would like to ship.
        wins: How many cases the candidate won, in both orders.
        losses: How many cases the baseline won, in both orders.
        ties: How many cases were tied. That includes picks that changed with the order.
        errors: How many cases could not be judged.
        win_rate: Wins divided by judged cases, ties included. None if no case was judged.
        win_rate_low: The lower end of the win rate's 95% interval.
        win_rate_high: The upper end of that interval.
        ship: Whether the candidate reaches `min_win_rate` and `min_cases`. Errors count as losses.
        reason: A sentence that explains `ship`.
        calls: How many calls were made.
        cost: What those calls cost, in dollars. None if a price is unknown.
        warnings: Anything that makes the result less reliable.
        cases: A dict for each case, with its `case_id`, its `outcome` and the judge's `reason`.

    Example:
        def judge(messages):  # stands in for a model, such as "openai:gpt-5.6-sol"
            return '{"reason": "Both are fine.", "winner": "tie"}'

        cases = [{"input": "Is it late?", "old": "Yes.", "new": "Yes, sorry."}]
        variants = {"v1": {"recorded": "old"}, "v2": {"recorded": "new"}}
        suite = wb.Suite(cases=cases, variants=variants, judge=judge)
        comparison = wb.compare(suite)
        print(comparison.win_rate, comparison.ship)
    """

    baseline: str
    candidate: str
    wins: int
    losses: int
    ties: int
    errors: int
    win_rate: float | None
    win_rate_low: float | None
    win_rate_high: float | None
    ship: bool
    reason: str
    calls: int
    cost: float | None
    warnings: list[str]
    cases: list[dict[str, str]] = field(default_factory=list)

    def to_dict(self) -> Json:
        """Give what `workbench compare --json` prints."""
        return asdict(self)

    def __repr__(self) -> str:
        errors = counted(self.errors, "error")
        tally = f"{self.wins} won, {self.losses} lost, {self.ties} tied, {errors}"
        rate = percent(self.win_rate)
        if self.win_rate is not None:
            rate += f" (95% interval {interval(self.win_rate_low, self.win_rate_high)})"
        head = f"{self.candidate} against {self.baseline}: {tally}. Win rate {rate}."
        return "\n".join([head, self.reason, *self.warnings])


def first_error(picks: Sequence[JudgedPair]) -> list[str]:
    """A warning about the first pair that could not be judged, if there is one."""
    for judged in picks:
        if judged.winner is None:
            return [f"The first error: {judged.reason}"]
    return []


def tally_comparison(picks: Sequence[JudgedPair], min_win_rate: float, min_cases: int) -> Json:
    """Give the fields of a Comparison that the picks decide. The baseline is first in each pair."""
    outcomes = [_CANDIDATES_OUTCOME[judged.winner] for judged in picks]
    counts = Counter(outcomes)
    wins = counts["win"]
    errors = counts["error"]
    decided = len(picks) - errors
    rate = None
    low = None
    high = None
    if decided:
        rate = wins / decided
        low, high = wilson(rate, decided)

    ship = decided >= min_cases and wins / len(picks) >= min_win_rate
    rule = f"{percent(min_win_rate)} wins over at least {counted(min_cases, 'case')}"
    if ship:
        reason = f"Ship: the candidate meets the rule of {rule}."
    elif errors and (wins + errors) / len(picks) >= min_win_rate:  # the errors might all be wins
        unjudged = counted(errors, "case")
        reason = f"Cannot tell: {unjudged} could not be judged. The candidate needs {rule}."
    else:
        reason = f"Do not ship: the candidate needs {rule}."
    return {
        "wins": wins,
        "losses": counts["loss"],
        "ties": counts["tie"],
        "errors": errors,
        "win_rate": rate,
        "win_rate_low": low,
        "win_rate_high": high,
        "ship": ship,
        "reason": reason,
        "cases": [
            {"case_id": judged.pair.id, "outcome": outcome, "reason": judged.reason}
            for judged, outcome in zip(picks, outcomes, strict=True)
        ],
    }


@dataclass(frozen=True, repr=False)
class Calibration:
    """The result of `calibrate`: how well the judge picks the better of two answers.

    Pairs with an error count in no rate. A rate is None if no pair is left.

    Attributes:
        pairs: How many pairs the table has.
        errors: How many pairs could not be judged.
        accuracy_better_first: How often the judge is right when the better answer comes first.
        accuracy_better_second: How often it is right when the better answer comes second.
        accuracy: The mean of those two rates.
        consistency: How often the judge makes the same pick in both orders.
        position_bias: The gap between the two accuracies.
        biased: Whether `position_bias` is above 0.1.
        length_bias: How often the judge picks the longer answer, minus how often the longer answer
            is the better one. Above 0, the judge favours long answers.
        calls: How many calls were made.
        cost: What those calls cost, in dollars. None if a price is unknown.
        warnings: The first error, if there was one.

    Example:
        def judge(messages):  # stands in for a model, such as "openai:gpt-5.6-sol"
            return '{"reason": "Both are fine.", "winner": "tie"}'

        cases = [{"input": "Is it late?", "old": "Yes.", "new": "Yes, sorry."}]
        variants = {"v1": {"recorded": "old"}, "v2": {"recorded": "new"}}
        suite = wb.Suite(cases=cases, variants=variants, judge=judge)
        pairs = [{"input": "What is 2 + 2?", "better": "4", "worse": "5"}]
        calibration = wb.calibrate(suite, pairs)
        print(calibration.accuracy, calibration.biased)
    """

    pairs: int
    errors: int
    accuracy_better_first: float | None
    accuracy_better_second: float | None
    accuracy: float | None
    consistency: float | None
    position_bias: float | None
    biased: bool | None
    length_bias: float | None
    calls: int
    cost: float | None
    warnings: list[str]

    def to_dict(self) -> Json:
        """Give what `workbench calibrate --json` prints."""
        return asdict(self)

    def __repr__(self) -> str:
        flag = ""
        if self.biased:
            flag = f", above the limit of {percent(BIAS_LIMIT)}: this judge is biased"
        lean = "–"
        if self.length_bias is not None:
            lean = f"{100 * self.length_bias:+.0f} points"
        lines = [
            f"{counted(self.pairs, 'pair')}, {counted(self.errors, 'error')}",
            f"Accuracy: {percent(self.accuracy)} ({percent(self.accuracy_better_first)} with the "
            f"better answer first, {percent(self.accuracy_better_second)} with it second)",
            f"The same pick in both orders: {percent(self.consistency)}",
            f"Position bias: {percent(self.position_bias)}{flag}",
            f"Bias toward the longer answer: {lean}",
        ]
        return "\n".join([*lines, *self.warnings])


def tally_calibration(picks: Sequence[JudgedPair], calls: int, cost: float | None) -> Calibration:
    """Measure a judge by its picks. The better output is first in each pair."""
    decided = [judged for judged in picks if judged.winner is not None]
    better_first = mean(judged.in_order == "first" for judged in decided)
    better_second = mean(judged.swapped == "first" for judged in decided)
    position_bias = None
    biased = None
    if better_first is not None and better_second is not None:
        position_bias = round(abs(better_first - better_second), 12)
        biased = position_bias > BIAS_LIMIT
    return Calibration(
        pairs=len(picks),
        errors=len(picks) - len(decided),
        accuracy_better_first=better_first,
        accuracy_better_second=better_second,
        accuracy=mean([better_first, better_second]),
        consistency=mean(judged.in_order == judged.swapped for judged in decided),
        position_bias=position_bias,
        biased=biased,
        length_bias=mean(_leans_to_longer(decided)),
        calls=calls,
        cost=cost,
        warnings=first_error(picks),
    )


def _leans_to_longer(decided: Sequence[JudgedPair]) -> Iterator[int]:
    """Give 1 for a wrong pick of the longer output, -1 for one of the shorter, and 0 if right.

    Ties, and pairs of one length, are left out.
    """
    for judged in decided:
        better = judged.pair.first
        worse = judged.pair.second
        if len(better) == len(worse):
            continue
        for pick in (judged.in_order, judged.swapped):
            if pick == "tie":
                continue
            if pick == "first":
                yield 0
            elif len(worse) > len(better):
                yield 1
            else:
                yield -1
