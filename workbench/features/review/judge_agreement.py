"""How far the judge agrees with people."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.annotation import Annotation, majority, peoples_verdict
from workbench.core.cell import Cell
from workbench.core.errors import InputError, suggest
from workbench.features.review.agreement import Agreement
from workbench.features.review.judges import CombinedJudge, judge_results
from workbench.results.dataframes import cells as frames
from workbench.util.formatting import counted
from workbench.util.stats import mean
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

_ALL_JUDGES = ""  # stands for a judge's label, where the judges are taken as one
_BY_GRADER = ["grader", "true_positive_rate", "true_negative_rate", "passed", "failed"]


class VerdictPair(NamedTuple):
    """Whether a judge passed an output, and whether people did."""

    judge: bool
    people: bool


class JudgeEvidence(NamedTuple):
    """The outputs that both a judge and people have rated, from which agreement is worked out."""

    rows: list[Json]  # for each output, the `judge`'s and `people`'s scores, and what it was
    verdicts: Mapping[str, list[VerdictPair]]  # by the judge's label, and for `_ALL_JUDGES`
    label: str  # of the judge that the rows are about

    def rows_by_grader(self) -> list[Json]:
        """Each judge's two rates, and how many outputs people passed and failed under it."""
        rows = []
        for label, pairs in self.verdicts.items():
            if label == _ALL_JUDGES:
                continue
            row = {
                "grader": label,
                "true_positive_rate": _true_positive_rate(pairs),
                "true_negative_rate": _true_negative_rate(pairs),
                "passed": sum(pair.people for pair in pairs),
                "failed": sum(not pair.people for pair in pairs),
            }
            rows.append(row)
        return rows


class JudgeAgreement(Agreement):
    """How well a judge agrees with people. It also has every statistic of `Agreement`.

    Attributes:
        true_positive_rate: Of the answers that people passed, the share that the judge passed.
        true_negative_rate: Of the answers that people failed, the share that the judge failed.
        items: How many answers both the judge and a person rated.
        level: The kind of scale that `alpha` assumes. It is always "interval".

    Example:
        agreement = wb.Review(wb.run("my-suite")).judge_agreement()
        print(agreement.trust, agreement.true_negative_rate)
    """

    def __init__(self, evidence: JudgeEvidence) -> None:
        rows = evidence.rows
        scores = {row["item"]: {"judge": row["judge"], "people": row["people"]} for row in rows}
        super().__init__(scores, "interval")
        pairs = evidence.verdicts.get(evidence.label, [])
        self.true_positive_rate = _true_positive_rate(pairs)
        self.true_negative_rate = _true_negative_rate(pairs)
        self._evidence = evidence
        self._worst_first = sorted(rows, key=lambda row: -abs(row["judge"] - row["people"]))

    @property
    def by_grader(self) -> DataFrame:
        """A DataFrame with a row for each judge.

        It has that judge's `true_positive_rate` and `true_negative_rate`. The columns `passed` and
        `failed` count the answers that people passed and failed.
        """
        return frames.frame(self._evidence.rows_by_grader(), _BY_GRADER)

    def to_dict(self) -> Json:
        """Give the main statistics as JSON data."""
        return super().to_dict() | {
            "true_positive_rate": self.true_positive_rate,
            "true_negative_rate": self.true_negative_rate,
        }

    @property
    def worst(self) -> DataFrame:
        """A DataFrame of the ten answers on which the judge and people disagree most."""
        differing = [row for row in self._worst_first if row["judge"] != row["people"]]
        return frames.frame(differing[:10], ["case_id", "judge", "people", "output", "reason"])

    def plot(self) -> Figure:
        """Draw the judge's scores against people's scores, as a Plotly figure."""
        from plotly import graph_objects as go

        from workbench.results.views.chart_style import BLUE, INK, figure

        counts = Counter((row["people"], row["judge"]) for row in self._worst_first)
        are_verdicts = bool(counts) and all(set(point) <= {0, 1} for point in counts)
        ends = [0, 1] if are_verdicts else [1, 5]
        points = go.Scatter(
            x=[people for people, _ in counts],
            y=[judge for _, judge in counts],
            text=list(counts.values()),
            mode="markers+text",
            textposition="middle right",
            marker={"color": BLUE, "size": [8 + 4 * count**0.5 for count in counts.values()]},
        )
        diagonal = go.Scatter(x=ends, y=ends, mode="lines", line={"color": INK, "dash": "dot"})
        chart = figure(
            "Number of answers, by the judge's and people's scores",
            [diagonal, points],
            x={"title": {"text": "people"}, "dtick": 1},
            y={"title": {"text": "the judge"}, "dtick": 1},
            height=340,
        )
        return chart.update_layout(showlegend=False, width=480)

    def __repr__(self) -> str:
        subject = f"Agreement between the judge and people, on {counted(self.items, 'answer')}"
        return f"{subject}: {self.trust}{self._figures_in_words()}"


def _true_positive_rate(pairs: Sequence[VerdictPair]) -> float | None:
    return mean(pair.judge for pair in pairs if pair.people)


def _true_negative_rate(pairs: Sequence[VerdictPair]) -> float | None:
    return mean(not pair.judge for pair in pairs if not pair.people)


def judge_against_people(
    judges: CombinedJudge,
    cells: Mapping[str, Cell],
    ratings: Sequence[Annotation],
    *,
    grader: str | None,
) -> JudgeEvidence:
    """Pair people's ratings with what the judges, or the one labelled `grader`, said.

    The rows hold scores, unless those are fewer than half the verdicts. `cells` is by item.
    """
    labels = _judge_labels(cells)
    if grader is not None and grader not in labels:
        raise InputError(f"there is no judge {grader!r}. {suggest(grader, labels)}")
    chosen = grader or _ALL_JUDGES
    by_item: dict[str, list[Annotation]] = {}
    for rating in ratings:
        if rating.item in cells:
            by_item.setdefault(rating.item, []).append(rating)

    verdicts: dict[str, list[VerdictPair]] = {label: [] for label in (_ALL_JUDGES, *labels)}
    verdict_rows = []
    score_rows = []
    for item, item_ratings in by_item.items():
        cell = cells[item]
        pairs = _verdict_pairs(judges, cell, item_ratings)
        for label, pair in pairs.items():
            verdicts[label].append(pair)
        if grader is not None:
            cell = _with_only_judge(cell, grader)
        facts = _facts_of(item, cell)
        if chosen in pairs:
            pair = pairs[chosen]
            verdict_rows.append(facts | {"judge": float(pair.judge), "people": float(pair.people)})
        judge_score = judges.rating(cell)
        peoples_score = mean(mean(rating.scores.values()) for rating in item_ratings)
        if judge_score is not None and peoples_score is not None:
            score_rows.append(facts | {"judge": judge_score, "people": peoples_score})

    if score_rows and 2 * len(score_rows) >= len(verdict_rows):
        return JudgeEvidence(score_rows, verdicts, chosen)
    return JudgeEvidence(verdict_rows, verdicts, chosen)


def _judge_labels(cells: Mapping[str, Cell]) -> list[str]:
    labels: list[str] = []
    for cell in cells.values():
        labels.extend(judge_results(cell))
    return list(dict.fromkeys(labels))


def _verdict_pairs(
    judges: CombinedJudge, cell: Cell, ratings: list[Annotation]
) -> dict[str, VerdictPair]:
    """The verdicts on one output by the judge's label, wherever both sides gave one."""
    pairs = {}
    judges_passed = judges.passed(cell)
    people_passed = majority(rating.overall for rating in ratings)
    if judges_passed is not None and people_passed is not None:
        pairs[_ALL_JUDGES] = VerdictPair(judges_passed, people_passed)
    for label, result in judge_results(cell).items():
        if result.status == "error":
            continue
        people_passed = peoples_verdict(ratings, result)
        if people_passed is not None:
            pairs[label] = VerdictPair(result.status == "pass", people_passed)
    return pairs


def _with_only_judge(cell: Cell, label: str) -> Cell:
    results = judge_results(cell)
    if label in results:
        return replace(cell, grader_results=(results[label],))
    return replace(cell, grader_results=())


def _facts_of(item: str, cell: Cell) -> Json:
    reasons = [result.reason for result in cell.grader_results if result.by == "judge"]
    return {
        "item": item,
        "case_id": cell.case.id,
        "output": cell.row()["output"],
        "reason": "; ".join(reasons),
    }
