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
        errors = counted(self.errors, "error")
        tally = f"{self.wins} won, {self.losses} lost, {self.ties} tied, {errors}"
        rate = percent(self.win_rate)
        if self.win_rate is not None:
            rate += f" ({interval(self.win_rate_low, self.win_rate_high)})"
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
        reason = f"Ship: it has {rule}."
    elif errors and (wins + errors) / len(picks) >= min_win_rate:  # the errors might all be wins
        reason = f"Cannot tell: {counted(errors, 'case')} could not be judged, and it needs {rule}."
    else:
        reason = f"Do not ship: it needs {rule}."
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
        flag = ""
        if self.biased:
            flag = ", above the limit: this judge is biased"
        lean = "–"
        if self.length_bias is not None:
            lean = f"{100 * self.length_bias:+.0f} points"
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
