"""A classifier's figures, from the results of a `label`, `choice` or `set` grader."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from workbench.core.grade import NO_ANSWER
from workbench.results.matrix import Matrix
from workbench.util.stats import Estimated, share_interval
from workbench.util.values import natural_order

CLASSIFIER_TYPES = ("label", "choice", "set")  # the types of grader
MOST_IN_MATRIX = 12  # labels; a confusion matrix with more is too large to read

# These two are made for every cell, so they are plain tuples.
Pair = tuple[str, str | None]  # the expected label and the predicted one; None is no answer
Outcome = tuple[tuple[str, ...], tuple[str, ...]]  # the labels expected, and those predicted


class ClassScore(NamedTuple):
    """How well one variant recognises one label."""

    label: str
    precision: float
    recall: float
    f1: float
    support: int  # the cells that expect it


class _LabelCounts(NamedTuple):
    """How many cells expect each label, how many predict it, and how many do both."""

    expected: Counter[str]
    predicted: Counter[str]
    hits: Counter[str]


class Confusion:
    """The labels that one variant predicted, against those that were expected.

    Both `outcomes` and `cases` hold a case id for each cell. A `set` grader adds nothing to
    `cases`, since its cells have several labels.
    """

    def __init__(self) -> None:
        self.outcomes: dict[Outcome, list[str]] = {}
        self.cases: dict[Pair, list[str]] = {}

    def add(self, case_id: str, expected: Any, predicted: Any) -> None:
        """Count one cell. A `set` grader gives lists of labels, and the others one label each."""
        if isinstance(expected, str):
            self.cases.setdefault((expected, predicted), []).append(case_id)
            expected = [expected]
            predicted = [] if predicted is None else [predicted]
        self.outcomes.setdefault((tuple(expected), tuple(predicted)), []).append(case_id)

    def count(self, pair: Pair) -> int:
        return len(self.cases.get(pair, ()))

    def wrong_on(self, label: str) -> list[str]:
        """Give the cases where a label is missed, or predicted wrongly."""
        wrong = []
        for (expected, predicted), cases in self.outcomes.items():
            if (label in expected) != (label in predicted):
                wrong += cases
        return wrong

    @cached_property
    def _counts(self) -> _LabelCounts:
        counts = _LabelCounts(Counter(), Counter(), Counter())
        for (expected, predicted), cases in self.outcomes.items():
            counts.expected.update(dict.fromkeys(expected, len(cases)))
            counts.predicted.update(dict.fromkeys(predicted, len(cases)))
            counts.hits.update(dict.fromkeys(set(expected) & set(predicted), len(cases)))
        return counts

    @cached_property
    def scores(self) -> list[ClassScore]:
        """The score of each expected label. One that is never predicted has a precision of 0."""
        scores = []
        for label in sorted(self._counts.expected, key=natural_order):
            hits = self._counts.hits[label]
            expected = self._counts.expected[label]
            predicted = self._counts.predicted[label]
            score = ClassScore(
                label=label,
                precision=hits / (predicted or 1),
                recall=hits / expected,
                f1=2 * hits / (expected + predicted),
                support=expected,
            )
            scores.append(score)
        return scores

    @cached_property
    def size(self) -> int:
        """The number of distinct cases."""
        return len({case_id for cases in self.outcomes.values() for case_id in cases})

    @cached_property
    def macro_f1(self) -> Estimated | None:
        """The mean F1 of the expected labels, with its interval.

        The variance comes from each cell's influence on the mean, by the delta method. Repeats of
        a case count as one case.
        """
        if not self.scores:
            return None
        f1 = {score.label: score.f1 for score in self.scores}
        sum_of_squares = 0.0
        for outcome, cases in self.outcomes.items():
            sum_of_squares += len(cases) * self._influence(outcome, f1) ** 2
        cells = sum(len(cases) for cases in self.outcomes.values())
        return share_interval(sum(f1.values()) / len(f1), sum_of_squares * cells, self.size)

    def _influence(self, outcome: Outcome, f1: dict[str, float]) -> float:
        """Give how far one cell with this outcome moves the macro F1."""
        expected, predicted = outcome
        total = 0.0
        for label in (*expected, *predicted):
            if label in f1:
                is_hit = label in expected and label in predicted
                mentions = self._counts.expected[label] + self._counts.predicted[label]
                total += (int(is_hit) - f1[label]) / mentions
        return total / len(f1)


class Classes:
    """The Confusion of each variant, by the first classifying grader or the one that is named.

    Cells with an error are left out. It is false if no cell has a result of such a grader.
    """

    def __init__(self, matrix: Matrix, grader: str | None = None) -> None:
        self.baseline = matrix.baseline
        self.variants = {name: Confusion() for name in matrix.columns}
        for cell in matrix.cells:
            if cell.status == "error":
                continue
            for result in cell.grader_results:
                details = result.details
                if result.kind in CLASSIFIER_TYPES and details and grader in (None, result.grader):
                    confusion = self.variants[cell.variant]
                    confusion.add(cell.case.id, details["expected"], details["predicted"])
                    grader = result.grader  # the later cells are read by the same one
                    break

    def __bool__(self) -> bool:
        return any(confusion.outcomes for confusion in self.variants.values())

    @property
    def has_pairs(self) -> bool:
        """Whether each cell has one label, so that one can be said to be confused with another."""
        return any(confusion.cases for confusion in self.variants.values())

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every pair that occurs, in the order of its labels, with no answer last."""

        def order(pair: Pair) -> tuple[object, ...]:
            expected, predicted = pair
            return natural_order(expected), predicted is None, natural_order(predicted or "")

        pairs = {pair for confusion in self.variants.values() for pair in confusion.cases}
        return sorted(pairs, key=order)

    @cached_property
    def labels(self) -> list[str]:
        """Every label that is expected or predicted in a pair."""
        labels = {label for pair in self.pairs for label in pair if label is not None}
        return sorted(labels, key=natural_order)

    def named(self, label: str | None) -> str:
        """Give the text to show for a prediction. No answer is never spelled as a real label is."""
        if label:
            return label
        if NO_ANSWER in self.labels:
            return f"({NO_ANSWER})"
        return NO_ANSWER

    def most_confused(self, most: int) -> list[Pair]:
        """Give the commonest mistakes of all variants together."""

        def count(pair: Pair) -> int:
            return sum(confusion.count(pair) for confusion in self.variants.values())

        return sorted(self._mistakes(), key=count, reverse=True)[:most]

    def made_worse(self, most: int) -> list[Pair]:
        """Give the mistakes that some variant makes more often than the baseline, worst first."""
        baseline = self.variants.get(self.baseline)
        if baseline is None or not baseline.cases:
            return []
        baseline_cases = {case_id for cases in baseline.cases.values() for case_id in cases}

        def count_on_baseline_cases(confusion: Confusion, pair: Pair) -> int:
            return sum(case_id in baseline_cases for case_id in confusion.cases.get(pair, ()))

        def rise(pair: Pair) -> int:
            confusions = self.variants.values()
            highest = max(count_on_baseline_cases(confusion, pair) for confusion in confusions)
            return highest - baseline.count(pair)

        worse = [pair for pair in self._mistakes() if rise(pair) > 0]
        return sorted(worse, key=rise, reverse=True)[:most]

    def _mistakes(self) -> list[Pair]:
        return [
            (expected, predicted) for expected, predicted in self.pairs if expected != predicted
        ]
