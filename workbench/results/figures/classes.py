"""A classifier's figures, from the marks of a `label` or `choice` grader."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from workbench.core.grade import NO_ANSWER
from workbench.core.stats import Estimated, share_interval
from workbench.core.values import natural_order
from workbench.results.matrix import Matrix

CLASSIFYING = ("label", "choice")
MOST_IN_MATRIX = 12  # labels that can be read as one
Pair = tuple[str, str | None]  # expected and predicted; None is no answer


class ClassScore(NamedTuple):
    label: str
    precision: float
    recall: float
    f1: float
    support: int


class Confusion:
    """One variant's graded cells. Each pair has the case of each cell that made it."""

    def __init__(self) -> None:
        self.cases: dict[Pair, list[str]] = {}

    def count(self, pair: Pair) -> int:
        return len(self.cases.get(pair, ()))

    @cached_property
    def scores(self) -> list[ClassScore]:
        """Of the expected labels. One that is never predicted has a precision of 0."""
        support: Counter[str] = Counter()
        predictions: Counter[str | None] = Counter()
        for (expected, predicted), cases in self.cases.items():
            support[expected] += len(cases)
            predictions[predicted] += len(cases)
        scores = []
        for label in sorted(support, key=natural_order):
            right, wanted, said = self.count((label, label)), support[label], predictions[label]
            scores.append(
                ClassScore(
                    label, right / (said or 1), right / wanted, 2 * right / (wanted + said), wanted
                )
            )
        return scores

    @cached_property
    def size(self) -> int:
        """How many cases it rests on."""
        return len({case_id for cases in self.cases.values() for case_id in cases})

    @cached_property
    def macro_f1(self) -> Estimated | None:
        """Its variance is from each cell's pull on it. Repeats of a case count as one case."""
        if not self.cases:
            return None
        f1 = {score.label: score.f1 for score in self.scores}
        mentions: Counter[str | None] = Counter()
        for pair, cases in self.cases.items():
            for label in pair:
                mentions[label] += len(cases)
        squares = 0.0
        for (expected, predicted), cases in self.cases.items():
            labels = [label for label in (expected, predicted) if label in f1]
            pull = sum(((expected == predicted) - f1[label]) / mentions[label] for label in labels)
            squares += len(cases) * (pull / len(f1)) ** 2
        cells = mentions.total() / 2
        return share_interval(sum(f1.values()) / len(f1), squares * cells, self.size)


class Classes:
    """By the first classifying grader, or the one named. Cells with an error are left out."""

    def __init__(self, matrix: Matrix, grader: str | None = None) -> None:
        self.baseline = matrix.baseline
        self.variants = {name: Confusion() for name in matrix.columns}
        for cell in matrix.cells:
            for mark in cell.marks if cell.status != "error" else ():
                if mark.kind in CLASSIFYING and mark.details and grader in (None, mark.grader):
                    pair = mark.details["expected"], mark.details["predicted"]
                    self.variants[cell.variant].cases.setdefault(pair, []).append(cell.case.id)
                    grader = mark.grader
                    break

    def __bool__(self) -> bool:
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
