"""How far raters agree."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, Literal, NamedTuple

from workbench.util.formatting import counted
from workbench.util.stats import mean
from workbench.util.values import Json

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Scores = Sequence[float]

NOT_ENOUGH = "not enough to say"
_FEWEST_FOR_A_VERDICT = 5


class _PairedScores(NamedTuple):
    """Two raters' scores on the units that both have scored, in the same order."""

    first: list[float]
    second: list[float]


class Agreement:
    """How well raters agree, on the items that at least two of them rated.

    A statistic is None if there are too few ratings, or if the ratings never vary. With more than
    two raters, the correlations, `mae`, `exact` and `kappa` are means over each pair of raters.

    Attributes:
        items: How many items at least two raters rated.
        level: The kind of scale that `alpha` assumes: nominal, ordinal, interval or ratio.

    Example:
        rows = [{"item": i, "rater": name, "score": i} for i in range(5) for name in "ab"]
        agreement = wb.agreement(rows)
        print(agreement.correlation, agreement.acceptable)
    """

    def __init__(
        self, scores: Mapping[Any, Mapping[str, float]], level: Level, items: int | None = None
    ) -> None:
        """`scores` is by unit, and then by rater. A unit is an item, or one dimension of an item.

        `items` is the count of items, where each has been scored on several dimensions.
        """
        self.level = level
        self._units = [unit for unit in scores.values() if len(unit) > 1]
        self.items = len(self._units) if items is None else items
        values: set[float] = set()
        for unit in self._units:
            values.update(unit.values())
        self._values = sorted(values)
        self._rater_pairs = _paired_scores(self._units)

    @cached_property
    def alpha(self) -> float | None:
        """Krippendorff's alpha. It is 1 for full agreement, and 0 for agreement by chance."""
        import krippendorff
        import numpy as np

        if not self._has_varied_scores():
            return None
        if self.level == "interval":  # the general method needs too much memory for fine scores
            units = [np.array(list(unit.values())) for unit in self._units]
            pooled = np.concatenate(units)
            variance_within = sum(len(unit) * unit.var(ddof=1) for unit in units) / len(pooled)
            return float(1 - variance_within / pooled.var(ddof=1))
        value_counts = []
        for counts in self._score_counts():
            value_counts.append([counts[value] for value in self._values])
        alpha = krippendorff.alpha(
            value_counts=np.array(value_counts),
            value_domain=self._values,
            level_of_measurement=self.level,
        )
        return float(alpha)

    @property
    def correlation(self) -> float | None:
        """Pearson's correlation between two raters' scores, from -1 to 1."""
        return self._correlate("pearsonr")

    @property
    def spearman(self) -> float | None:
        """Spearman's rank correlation between two raters' scores, from -1 to 1."""
        return self._correlate("spearmanr")

    @property
    def kendall(self) -> float | None:
        """Kendall's rank correlation (tau) between two raters' scores, from -1 to 1."""
        return self._correlate("kendalltau")

    @property
    def mae(self) -> float | None:
        """The mean absolute error: how far apart two raters' scores are, on average."""
        return self._mean_over_pairs(_mean_absolute_error)

    @property
    def exact(self) -> float | None:
        """The share of items to which two raters gave the same score."""
        return self._mean_over_pairs(_share_equal)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: how often two raters give the same score, corrected for chance."""
        return self._mean_over_pairs(_cohens_kappa)

    @property
    def fleiss_kappa(self) -> float | None:
        """Fleiss' kappa: agreement corrected for chance, over all raters at once."""
        return self._pooled_coefficient(_fleiss_chance)

    @property
    def ac1(self) -> float | None:
        """Gwet's AC1, which unlike kappa stays high when nearly every score is the same."""
        return self._pooled_coefficient(_gwet_chance)

    @property
    def acceptable(self) -> bool | None:
        """Whether the raters agree well enough. It is None with fewer than five items.

        It is true if `correlation` is above 0.7 and `mae` is below 0.8.
        """
        r = self.correlation
        mae = self.mae
        if r is None or mae is None or self.items < _FEWEST_FOR_A_VERDICT:
            return None
        return r > 0.7 and mae < 0.8

    @property
    def trust(self) -> str:
        """Whether to rely on a judge, if one of the raters is a judge.

        It is "trusted" if `correlation` is above 0.8, "rewrite the judge" below 0.7, and
        "borderline" in between. With fewer than five items it is "not enough to say".
        """
        r = self.correlation
        if r is None or self.items < _FEWEST_FOR_A_VERDICT:
            return NOT_ENOUGH
        if r > 0.8:
            return "trusted"
        if r < 0.7:
            return "rewrite the judge"
        return "borderline"

    def to_dict(self) -> Json:
        """Give the main statistics as JSON data."""
        names = ("items", "correlation", "mae", "exact", "kappa", "alpha", "acceptable")
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        verdict = {None: NOT_ENOUGH, True: "acceptable", False: "too low"}[self.acceptable]
        items = counted(self.items, "item")
        return f"Agreement between raters, on {items}: {verdict}{self._figures_in_words()}"

    def _figures_in_words(self) -> str:
        figures = self.to_dict().items()
        known = [f"{name} {value:.2f}" for name, value in figures if isinstance(value, float)]
        if not known:
            return ""
        return f" ({', '.join(known)})"

    def _has_varied_scores(self) -> bool:
        return self.items >= 2 and len(self._values) >= 2

    def _score_counts(self) -> list[Counter[float]]:
        """How many raters gave each score, unit by unit."""
        return [Counter(unit.values()) for unit in self._units]

    def _mean_over_pairs(self, figure: Callable[[Scores, Scores], float | None]) -> float | None:
        """The mean of a figure over pairs of raters, each weighted by the units that it shares."""
        weighted_values = []
        total_weight = 0
        for first, second in self._rater_pairs:
            value = figure(first, second)
            if value is not None:
                weighted_values.append(value * len(first))
                total_weight += len(first)
        if not weighted_values:
            return None
        return sum(weighted_values) / total_weight

    def _correlate(self, method: str) -> float | None:
        """The mean of a correlation, which is named by its function in `scipy.stats`."""
        from scipy import stats

        def correlate(first: Scores, second: Scores) -> float | None:
            if len(first) < 3 or len(set(first)) < 2 or len(set(second)) < 2:
                return None
            return float(getattr(stats, method)(first, second).statistic)

        return self._mean_over_pairs(correlate)

    def _pooled_coefficient(self, chance: Callable[[list[float]], float]) -> float | None:
        """Agreement beyond chance, over all raters. `chance` is given each score's share."""
        if not self._has_varied_scores():
            return None
        units = self._score_counts()
        shares = []
        for value in self._values:
            shares.append(sum(counts[value] / counts.total() for counts in units) / len(units))
        observed = sum(_share_of_agreeing_pairs(counts) for counts in units) / len(units)
        return _beyond_chance(observed, chance(shares))


def _paired_scores(units: Sequence[Mapping[str, float]]) -> list[_PairedScores]:
    by_raters: dict[tuple[str, str], _PairedScores] = {}
    for unit in units:
        for first, second in combinations(sorted(unit), 2):
            if (first, second) not in by_raters:
                by_raters[first, second] = _PairedScores([], [])
            paired = by_raters[first, second]
            paired.first.append(unit[first])
            paired.second.append(unit[second])
    return list(by_raters.values())


def _mean_absolute_error(first: Scores, second: Scores) -> float | None:
    return mean(abs(x - y) for x, y in zip(first, second, strict=True))


def _share_equal(first: Scores, second: Scores) -> float:
    return sum(x == y for x, y in zip(first, second, strict=True)) / len(first)


def _cohens_kappa(first: Scores, second: Scores) -> float | None:
    if len(first) < 2:
        return None
    second_counts = Counter(second)
    chance = sum(second_counts[score] for score in first) / len(first) ** 2
    return _beyond_chance(_share_equal(first, second), chance)


def _share_of_agreeing_pairs(counts: Counter[float]) -> float:
    """The share of a unit's pairs of raters that gave the same score."""
    raters = counts.total()
    return sum(count * (count - 1) for count in counts.values()) / raters / (raters - 1)


def _fleiss_chance(shares: list[float]) -> float:
    return sum(share * share for share in shares)


def _gwet_chance(shares: list[float]) -> float:
    return sum(share * (1 - share) for share in shares) / (len(shares) - 1)


def _beyond_chance(observed: float, chance: float) -> float | None:
    """Rescale an agreement so that chance is 0 and the most is 1, as every kappa does."""
    if chance >= 1:
        return None
    return (observed - chance) / (1 - chance)
