"""What a search raises, and whether a gain in that is more than chance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import fsum, sqrt
from statistics import NormalDist
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.cell import Cell, metrics_of
from workbench.core.errors import InputError, suggest
from workbench.results.figures.classes import Classes
from workbench.results.figures.metrics import MACRO_F1, OF_USAGE, known_metrics
from workbench.results.matrix import Matrix
from workbench.suite.suite import Suite
from workbench.util.stats import mean, sign_test
from workbench.util.values import as_text

Results = Mapping[str, Sequence[Cell]]  # one variant's, by case


class Shift(NamedTuple):
    """From one variant to another. A case on which the other has an error counts as worse."""

    gain: float
    differences: dict[str, float]  # by case
    errors: tuple[str, ...] = ()  # those cases

    @property
    def better(self) -> list[str]:
        return [case_id for case_id, each in self.differences.items() if each > 0]

    @property
    def worse(self) -> list[str]:
        return [case_id for case_id, each in self.differences.items() if each < 0]

    @property
    def broken(self) -> list[str]:
        """Those that are worse, and have a result."""
        return [case_id for case_id in self.worse if case_id not in self.errors]

    @property
    def z(self) -> float:
        """The gain in standard errors, if each difference could as well go the other way."""
        spread = sqrt(fsum(each**2 for each in self.differences.values()))
        return fsum(self.differences.values()) / spread if spread else 0.0

    @property
    def p_value(self) -> float:
        """One-sided."""
        if len({abs(each) for each in self.differences.values()} - {0}) <= 1:
            return sign_test(len(self.better), len(self.worse))
        return max(NormalDist().cdf(-self.z), 0.5 ** len(self.better))


class Objective:
    def __init__(self, suite: Suite, metric: str | None, cases: Sequence[Case]) -> None:
        self.name = metric or "pass_rate"
        if self.name in OF_USAGE:
            raise InputError(
                f"{metric} is better low. To find what is cheap, use `race --cheapest`."
            )
        known = [
            "pass_rate",
            "score",
            *(name for name in known_metrics(suite) if name not in OF_USAGE),
        ]
        if self.name not in known:
            fix = "It takes a `label` grader." if metric == MACRO_F1 else suggest(metric, known)
            raise InputError(f"there is no metric {metric!r} to raise. {fix}")
        self._sizes = Counter(as_text(case.expected) for case in cases)

    def value(self, cells: Sequence[Cell]) -> float | None:
        """Of one case. Macro F1 is no mean over cases, so a rare class's pass counts for more."""
        graded = [cell for cell in cells if cell.status in ("pass", "fail")]
        if self.name == "score":
            return mean(cell.score for cell in graded)
        if self.name not in ("pass_rate", MACRO_F1):
            return mean(metrics_of(cell.grader_results).get(self.name) for cell in graded)
        rate = mean(cell.status == "pass" for cell in graded)
        if rate is None or self.name != MACRO_F1:
            return rate
        return (
            rate
            * self._sizes.total()
            / len(self._sizes)
            / self._sizes[as_text(cells[0].case.expected)]
        )

    def shift(self, before: Results, after: Results) -> Shift:
        pairs = {c: (self.value(before[c]), self.value(after[c])) for c in before if c in after}
        errors = tuple(c for c in pairs if has_error(after[c]) and not has_error(before[c]))
        differences = {
            case_id: round(new - old, 12)
            for case_id, (old, new) in pairs.items()
            if old is not None and new is not None and case_id not in errors
        }
        gain = mean(differences.values()) or 0.0
        if self.name == MACRO_F1 and differences:
            old_f1, new_f1 = (
                _macro_f1([cell for c in differences for cell in side[c]])
                for side in (before, after)
            )
            gain = new_f1 - old_f1
        if not errors:
            return Shift(gain, differences)
        loss = largest_loss(differences)
        gain = (gain * len(differences) + loss * len(errors)) / (len(differences) + len(errors))
        return Shift(gain, differences | dict.fromkeys(errors, loss), errors)


def has_error(cells: Sequence[Cell]) -> bool:
    return any(cell.status == "error" for cell in cells)


def largest_loss(differences: Mapping[str, float]) -> float:
    """What an error costs: a whole pass, or as much as any case changed if that is more."""
    return -max([1.0, *map(abs, differences.values())])


def _macro_f1(cells: list[Cell]) -> float:
    found = next(iter(Classes(Matrix(cells)).variants.values())).macro_f1
    return found.value if found else 0.0
