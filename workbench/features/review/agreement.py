"""How far raters agree."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from workbench.util.formatting import counted
from workbench.util.stats import mean
from workbench.util.values import Json

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Scores = Sequence[float]

NOT_ENOUGH = "not enough to say"
_FEWEST_FOR_A_VERDICT = 5


class Agreement:
    """Agreement on the items that at least two raters scored.

    A figure is None where there are too few ratings, or they never vary. With more than two raters,
    the correlations, `mae`, `exact` and Cohen's `kappa` are means over each pair of them.
    """

    def __init__(
        self, scores: Mapping[Any, Mapping[str, float]], level: Level, items: int | None = None
    ) -> None:
        """`items` is their count, where each has been scored on several dimensions."""
        self.level = level
        self._units = [unit for unit in scores.values() if len(unit) > 1]
        self._values = sorted({score for unit in self._units for score in unit.values()})
        self.items = len(self._units) if items is None else items
        paired: dict[tuple[str, str], list[tuple[float, float]]] = {}
        for unit in self._units:
            for first, second in combinations(sorted(unit), 2):
                paired.setdefault((first, second), []).append((unit[first], unit[second]))
        self._pairs = [tuple(zip(*pairs, strict=True)) for pairs in paired.values()]

    @cached_property
    def alpha(self) -> float | None:
        """Krippendorff's alpha, at this `level` of measurement."""
        import krippendorff
        import numpy as np

        if self.items < 2 or len(self._values) < 2:
            return None
        if self.level == "interval":  # the general method needs too much memory for fine scores
            units = [np.array(list(unit.values())) for unit in self._units]
            pooled = np.concatenate(units)
            within = sum(len(unit) * unit.var(ddof=1) for unit in units) / len(pooled)
            return float(1 - within / pooled.var(ddof=1))
        counts = np.array([[c[v] for v in self._values] for c in self._counts()])
        return float(
            krippendorff.alpha(
                value_counts=counts, value_domain=self._values, level_of_measurement=self.level
            )
        )

    @property
    def correlation(self) -> float | None:
        """Pearson's r."""
        return self._correlate("pearsonr")

    @property
    def spearman(self) -> float | None:
        """Spearman's rank correlation."""
        return self._correlate("spearmanr")

    @property
    def kendall(self) -> float | None:
        """Kendall's tau."""
        return self._correlate("kendalltau")

    @property
    def mae(self) -> float | None:
        """The mean absolute error."""
        return self._over_pairs(lambda a, b: mean(abs(x - y) for x, y in zip(a, b, strict=True)))

    @property
    def exact(self) -> float | None:
        """The share of scores that are equal."""
        return self._over_pairs(_share_equal)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa."""

        def cohen(a: Scores, b: Scores) -> float | None:
            others = Counter(b)
            chance = sum(others[score] for score in a) / len(a) ** 2
            return _beyond(chance, _share_equal(a, b)) if len(a) > 1 else None

        return self._over_pairs(cohen)

    @property
    def fleiss_kappa(self) -> float | None:
        """Fleiss' kappa, over all raters at once."""
        return self._pooled(lambda shares: sum(p * p for p in shares))

    @property
    def ac1(self) -> float | None:
        """Gwet's AC1, which unlike kappa stays high when nearly every score is the same."""
        return self._pooled(lambda shares: sum(p * (1 - p) for p in shares) / (len(shares) - 1))

    @property
    def acceptable(self) -> bool | None:
        """Whether r is above 0.7 and the mean absolute error is under 0.8."""
        r, mae = self.correlation, self.mae
        if r is None or mae is None or self.items < _FEWEST_FOR_A_VERDICT:
            return None
        return r > 0.7 and mae < 0.8

    @property
    def trust(self) -> str:
        """Where one rater is a judge: "trusted" above r = 0.8, "rewrite the judge" below 0.7."""
        r = self.correlation
        if r is None or self.items < _FEWEST_FOR_A_VERDICT:
            return NOT_ENOUGH
        return "trusted" if r > 0.8 else "rewrite the judge" if r < 0.7 else "borderline"

    def to_dict(self) -> Json:
        """The main figures."""
        names = "items", "correlation", "mae", "exact", "kappa", "alpha", "acceptable"
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        verdict = {None: NOT_ENOUGH, True: "acceptable", False: "too low"}[self.acceptable]
        return f"Agreement on {counted(self.items, 'item')}: {verdict}{self._figures()}"

    def _figures(self) -> str:
        known = [f"{k} {v:.2f}" for k, v in self.to_dict().items() if isinstance(v, float)]
        return f" ({', '.join(known)})" if known else ""

    def _counts(self) -> list[Counter[float]]:
        return [Counter(unit.values()) for unit in self._units]

    def _over_pairs(self, figure: Callable[[Scores, Scores], float | None]) -> float | None:
        """The mean over pairs of raters, each weighted by the items that it shares."""
        figures = [(figure(a, b), len(a)) for a, b in self._pairs]
        known = [(value, size) for value, size in figures if value is not None]
        return (
            sum(v * size for v, size in known) / sum(size for _, size in known) if known else None
        )

    def _correlate(self, method: str) -> float | None:
        from scipy import stats

        def correlate(a: Scores, b: Scores) -> float | None:
            varied = len(a) > 2 and len(set(a)) > 1 and len(set(b)) > 1
            return float(getattr(stats, method)(a, b).statistic) if varied else None

        return self._over_pairs(correlate)

    def _pooled(self, chance: Callable[[list[float]], float]) -> float | None:
        if self.items < 2 or len(self._values) < 2:
            return None
        counts = self._counts()
        shares = [sum(c[v] / c.total() for c in counts) / len(counts) for v in self._values]
        agreeing = (
            sum(n * (n - 1) for n in c.values()) / c.total() / (c.total() - 1) for c in counts
        )
        return _beyond(chance(shares), sum(agreeing) / len(counts))


def _share_equal(a: Scores, b: Scores) -> float:
    return sum(x == y for x, y in zip(a, b, strict=True)) / len(a)


def _beyond(chance: float, observed: float) -> float | None:
    return (observed - chance) / (1 - chance) if chance < 1 else None
