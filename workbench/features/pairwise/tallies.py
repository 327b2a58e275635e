"""What a judge's picks between two outputs add up to. Each pair is shown in both orders."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple

from workbench.util.formatting import counted, interval, percent
from workbench.util.stats import mean, wilson
from workbench.util.values import Json

Pick = Literal["first", "second", "tie"]  # of the pair, wherever each was shown
BIAS_LIMIT = 0.1


class Pair(NamedTuple):
    id: str
    input: str
    first: str
    second: str
    reference: str = ""


class JudgedPair(NamedTuple):
    """The picks with the pair in order and swapped. A pick is None if the judge gave none."""

    pair: Pair
    in_order: Pick | None
    swapped: Pick | None
    reason: str

    @property
    def winner(self) -> Pick | None:
        """A verdict that follows the position is a tie."""
        if self.in_order is None or self.swapped is None:
            return None
        return self.in_order if self.in_order == self.swapped else "tie"


@dataclass(frozen=True, repr=False)
class Comparison:
    """The candidate against the baseline. `win_rate` is wins ÷ judged cases, ties included.

    `ship` applies the shipping rule, with errors counted as losses. `cases` has each verdict.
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
        """What its command prints with `--json`."""
        return asdict(self)

    def __repr__(self) -> str:
        errors, rate = counted(self.errors, "error"), percent(self.win_rate)
        tally = f"{self.wins} won, {self.losses} lost, {self.ties} tied, {errors}"
        if self.win_rate is not None:
            rate += f" ({interval(self.win_rate_low, self.win_rate_high)})"
        head = f"{self.candidate} against {self.baseline}: {tally}. Win rate {rate}."
        return "\n".join([head, self.reason, *self.warnings])


def tally_comparison(picks: Sequence[JudgedPair], min_win_rate: float, min_cases: int) -> Json:
    """In each pair, the baseline's output is first."""
    names = {"second": "win", "first": "loss", "tie": "tie", None: "error"}
    outcomes = [names[judged.winner] for judged in picks]
    wins, losses, ties, errors = map(outcomes.count, names.values())
    decided = len(picks) - errors
    rate = wins / decided if decided else None
    low, high = (None, None) if rate is None else wilson(rate, decided)
    ship = decided >= min_cases and wins / len(picks) >= min_win_rate
    rule = f"{percent(min_win_rate)} wins over at least {counted(min_cases, 'case')}"
    reason = f"Ship: it has {rule}." if ship else f"Do not ship: it needs {rule}."
    if errors and not ship and (not decided or (wins + errors) / len(picks) >= min_win_rate):
        reason = f"Cannot tell: {counted(errors, 'case')} could not be judged, and it needs {rule}."
    return {
        "wins": wins,
        "losses": losses,
        "ties": ties,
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
    """A judge on pairs whose better side is known. Pairs with an error count in no rate.

    `position_bias` is the gap between the two accuracies. `length_bias` is how much more often the
    judge picks the longer output than the longer output is the better one.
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
        """What its command prints with `--json`."""
        return asdict(self)

    def __repr__(self) -> str:
        flag = ", above the limit: this judge is biased" if self.biased else ""
        lean = "–" if self.length_bias is None else f"{100 * self.length_bias:+.0f} points"
        lines = [
            f"{counted(self.pairs, 'pair')}, {counted(self.errors, 'error')}",
            f"Accuracy: {percent(self.accuracy)} ({percent(self.accuracy_better_first)} with the "
            f"better output first, {percent(self.accuracy_better_second)} with it second)",
            f"The same pick in both orders: {percent(self.consistency)}",
            f"Position bias: {percent(self.position_bias)}{flag}",
            f"Lean toward the longer output: {lean}",
        ]
        return "\n".join([*lines, *self.warnings])


def tally_calibration(picks: Sequence[JudgedPair], calls: int, cost: float | None) -> Calibration:
    """In each pair, the better output is first."""
    decided = [judged for judged in picks if judged.winner is not None]
    first = mean(judged.in_order == "first" for judged in decided)
    second = mean(judged.swapped == "first" for judged in decided)
    gap = None if first is None or second is None else round(abs(first - second), 12)
    leans = []
    for pair, *orders, _ in decided:
        if len(pair.first) != len(pair.second):
            longer = "first" if len(pair.first) > len(pair.second) else "second"
            leans += [(p == longer) - (longer == "first") for p in orders if p != "tie"]
    broken = [f"The first error: {judged.reason}" for judged in picks if judged.winner is None]
    return Calibration(
        pairs=len(picks),
        errors=len(broken),
        accuracy_better_first=first,
        accuracy_better_second=second,
        accuracy=mean([first, second]),
        consistency=mean(judged.in_order == judged.swapped for judged in decided),
        position_bias=gap,
        biased=None if gap is None else gap > BIAS_LIMIT,
        length_bias=mean(leans),
        calls=calls,
        cost=cost,
        warnings=broken[:1],
    )
