"""A classifier's figures, from the marks of a `label`, `choice` or `set` grader."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from workbench.core.grade import NO_ANSWER
from workbench.results.matrix import Matrix
from workbench.util.stats import Estimated, share_interval
from workbench.util.values import natural_order

CLASSIFYING = ("label", "choice", "set")
MOST_IN_MATRIX = 12  # labels that can be read as one
Pair = tuple[str, str | None]  # expected and predicted; None is no answer
Outcome = tuple[tuple[str, ...], tuple[str, ...]]  # the labels expected, and those predicted


class ClassScore(NamedTuple):
    label: str
    precision: float
    recall: float
    f1: float
    support: int


class Confusion:
    """One variant's graded cells. Each outcome and each pair has the case of each of its cells."""

    def __init__(self) -> None:
        self.outcomes: dict[Outcome, list[str]] = {}
        self.cases: dict[Pair, list[str]] = {}  # none for a `set`

    def add(self, case_id: str, expected: Any, predicted: Any) -> None:
        """Both are lists for a `set`."""
        if isinstance(expected, str):
            self.cases.setdefault((expected, predicted), []).append(case_id)
            expected, predicted = [expected], [] if predicted is None else [predicted]
        self.outcomes.setdefault((tuple(expected), tuple(predicted)), []).append(case_id)

    def count(self, pair: Pair) -> int:
        return len(self.cases.get(pair, ()))

    def wrong_on(self, label: str) -> list[str]:
        """The cases where it is missed, or named wrongly."""
        return [
            case_id
            for (expected, predicted), cases in self.outcomes.items()
            if (label in expected) != (label in predicted)
            for case_id in cases
        ]

    @cached_property
    def _mentions(self) -> tuple[Counter[str], Counter[str], Counter[str]]:
        """How often each label is expected, predicted, and both."""
        support, predictions, hits = Counter[str](), Counter[str](), Counter[str]()
        for (expected, predicted), cases in self.outcomes.items():
            support.update(dict.fromkeys(expected, len(cases)))
            predictions.update(dict.fromkeys(predicted, len(cases)))
            hits.update(dict.fromkeys({*expected} & {*predicted}, len(cases)))
        return support, predictions, hits

    @cached_property
    def scores(self) -> list[ClassScore]:
        """Of the expected labels. One that is never predicted has a precision of 0."""
        support, predictions, hits = self._mentions
        scores = []
        for label in sorted(support, key=natural_order):
            right, wanted, said = hits[label], support[label], predictions[label]
            scores.append(
                ClassScore(
                    label, right / (said or 1), right / wanted, 2 * right / (wanted + said), wanted
                )
            )
        return scores

    @cached_property
    def size(self) -> int:
        """How many cases it rests on."""
        return len({case_id for cases in self.outcomes.values() for case_id in cases})

    @cached_property
    def macro_f1(self) -> Estimated | None:
        """Its variance is from each cell's pull on it. Repeats of a case count as one case."""
        if not self.scores:
            return None
        f1 = {score.label: score.f1 for score in self.scores}
        support, predictions, _ = self._mentions
        squares = 0.0
        for (expected, predicted), cases in self.outcomes.items():
            pull = 0.0
            for label in (label for label in (*expected, *predicted) if label in f1):
                is_hit = label in expected and label in predicted
                pull += (is_hit - f1[label]) / (support[label] + predictions[label])
            squares += len(cases) * (pull / len(f1)) ** 2
        cells = sum(map(len, self.outcomes.values()))
        return share_interval(sum(f1.values()) / len(f1), squares * cells, self.size)


class Classes:
    """By the first classifying grader, or the one named. Cells with an error are left out."""

    def __init__(self, matrix: Matrix, grader: str | None = None) -> None:
        self.baseline = matrix.baseline
        self.variants = {name: Confusion() for name in matrix.columns}
        for cell in matrix.cells:
            for mark in cell.grader_results if cell.status != "error" else ():
                if mark.kind in CLASSIFYING and mark.details and grader in (None, mark.grader):
                    expected, predicted = mark.details["expected"], mark.details["predicted"]
                    self.variants[cell.variant].add(cell.case.id, expected, predicted)
                    grader = mark.grader
                    break

    def __bool__(self) -> bool:
        return any(confusion.outcomes for confusion in self.variants.values())

    @property
    def has_pairs(self) -> bool:
        """Whether each cell has one label, so that one can be said to be confused with another."""
        return any(confusion.cases for confusion in self.variants.values())

    @cached_property
    def pairs(self) -> list[Pair]:
        found = {pair for confusion in self.variants.values() for pair in confusion.cases}
        return sorted(
            found, key=lambda p: (natural_order(p[0]), p[1] is None, natural_order(p[1] or ""))
        )

    @cached_property
    def labels(self) -> list[str]:
        """Expected or predicted."""
        found = {label for pair in self.pairs for label in pair if label is not None}
        return sorted(found, key=natural_order)

    def named(self, label: str | None) -> str:
        """No answer is never spelled as a real label is."""
        return label or (f"({NO_ANSWER})" if NO_ANSWER in self.labels else NO_ANSWER)

    def most_confused(self, most: int) -> list[Pair]:
        def count(pair: Pair) -> int:
            return sum(confusion.count(pair) for confusion in self.variants.values())

        return sorted((p for p in self.pairs if p[0] != p[1]), key=count, reverse=True)[:most]

    def made_worse(self, most: int) -> list[Pair]:
        """The confusions that some variant makes more often than the baseline, by how much."""
        before = self.variants.get(self.baseline)
        if before is None or not before.cases:
            return []
        seen = {case_id for cases in before.cases.values() for case_id in cases}

        def rise(pair: Pair) -> int:
            own = (each.cases.get(pair, ()) for each in self.variants.values())
            return max(sum(map(seen.__contains__, cases)) for cases in own) - before.count(pair)

        return sorted(
            (p for p in self.pairs if p[0] != p[1] and rise(p) > 0), key=rise, reverse=True
        )[:most]
