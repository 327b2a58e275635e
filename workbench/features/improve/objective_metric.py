"""The metric that a search raises, and whether a gain in it is more than chance."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from math import fsum, sqrt
from statistics import NormalDist
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.cell import Cell, metrics_of
from workbench.core.errors import InputError, suggest
from workbench.results.figures.classes import Classes
from workbench.results.figures.metrics import MACRO_F1, USAGE_METRICS, known_metrics
from workbench.results.matrix import Matrix
from workbench.suite.suite import Suite
from workbench.util.stats import mean, sign_test
from workbench.util.values import as_text

CellsByCase = Mapping[str, Sequence[Cell]]  # of one variant


class Shift(NamedTuple):
    """The change in a metric from one variant to another.

    A case on which only the second variant has an error counts as worse.
    """

    gain: float
    differences: dict[str, float]  # by case
    errors: tuple[str, ...] = ()  # the cases that count as worse for an error

    @property
    def total(self) -> float:
        return round(fsum(self.differences.values()), 12)

    @property
    def better(self) -> list[str]:
        return [case_id for case_id, difference in self.differences.items() if difference > 0]

    @property
    def worse(self) -> list[str]:
        return [case_id for case_id, difference in self.differences.items() if difference < 0]

    @property
    def broken(self) -> list[str]:
        """The cases that are worse, and have a result."""
        return [case_id for case_id in self.worse if case_id not in self.errors]

    @property
    def z(self) -> float:
        """The gain in standard errors, if each difference could as well go the other way."""
        spread = sqrt(fsum(difference**2 for difference in self.differences.values()))
        if not spread:
            return 0.0
        return fsum(self.differences.values()) / spread

    @property
    def p_value(self) -> float:
        """The one-sided p-value of the gain.

        Where all changes have one size, the sign test is exact. Otherwise it is the normal
        approximation, but no less than the chance that so many cases all come out better.
        """
        sizes = {abs(difference) for difference in self.differences.values() if difference != 0}
        if len(sizes) <= 1:
            return sign_test(len(self.better), len(self.worse))
        return max(NormalDist().cdf(-self.z), 0.5 ** len(self.better))


class Objective:
    """The metric that a search raises: by default, the pass rate."""

    def __init__(self, suite: Suite, metric: str | None, cases: Sequence[Case]) -> None:
        self.name = metric or "pass_rate"
        if self.name in USAGE_METRICS:
            raise InputError(
                f"`improve` raises a metric, but a lower {metric} is better. "
                "To find a cheap variant, use `race --cheapest`."
            )
        known = ["pass_rate", "score"]
        known += [name for name in known_metrics(suite) if name not in USAGE_METRICS]
        if self.name not in known:
            fix = "It needs a `label` grader." if metric == MACRO_F1 else suggest(metric, known)
            raise InputError(f"there is no metric {metric!r} to raise. {fix}")
        self._class_sizes = Counter(as_text(case.expected) for case in cases)

    @property
    def counts_passes(self) -> bool:
        """Whether passes alone decide the metric, so that a passing case cannot get better."""
        return self.name in ("pass_rate", MACRO_F1)

    def value(self, cells: Sequence[Cell]) -> float | None:
        """The metric on one case, from the cells of its repeats.

        Macro F1 is no mean over cases. In its place, a pass counts for more in a rare class.
        """
        graded = [cell for cell in cells if cell.status in ("pass", "fail")]
        if self.name == "score":
            return mean(cell.score for cell in graded)
        if not self.counts_passes:
            return mean(metrics_of(cell.grader_results).get(self.name) for cell in graded)
        rate = mean(cell.status == "pass" for cell in graded)
        if rate is None or self.name != MACRO_F1:
            return rate
        sizes = self._class_sizes
        size_of_its_class = sizes[as_text(cells[0].case.expected)]
        return rate * sizes.total() / len(sizes) / size_of_its_class

    def shift(self, before: CellsByCase, after: CellsByCase) -> Shift:
        """Compare two variants on the cases that both have run."""
        differences: dict[str, float] = {}
        errors: list[str] = []
        for case_id in before:
            if case_id not in after:
                continue
            old = self.value(before[case_id])
            new = self.value(after[case_id])
            if has_error(after[case_id]) and not has_error(before[case_id]):
                errors.append(case_id)
            elif old is not None and new is not None:
                differences[case_id] = round(new - old, 12)
        if self.name == MACRO_F1 and differences:
            gain = _macro_f1(after, differences) - _macro_f1(before, differences)
        else:
            gain = mean(differences.values()) or 0.0
        if not errors:
            return Shift(gain, differences)
        loss = largest_loss(differences)
        total = gain * len(differences) + loss * len(errors)
        return Shift(
            gain=total / (len(differences) + len(errors)),
            differences=differences | dict.fromkeys(errors, loss),
            errors=tuple(errors),
        )


def has_error(cells: Sequence[Cell]) -> bool:
    return any(cell.status == "error" for cell in cells)


def largest_loss(differences: Mapping[str, float]) -> float:
    """What an error costs: a whole pass, or as much as any case changed if that is more."""
    return -max([1.0, *map(abs, differences.values())])


def _macro_f1(results: CellsByCase, case_ids: Collection[str]) -> float:
    cells: list[Cell] = []
    for case_id in case_ids:
        cells += results[case_id]
    confusion = next(iter(Classes(Matrix(cells)).variants.values()))
    macro_f1 = confusion.macro_f1
    return macro_f1.value if macro_f1 else 0.0
