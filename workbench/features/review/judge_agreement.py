"""How far the judge agrees with people."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from workbench.core.cell import Cell
from workbench.core.errors import InputError, suggest
from workbench.core.rating import Rating, majority, peoples_verdict
from workbench.features.review.agreement import Agreement
from workbench.features.review.queue import TheJudge
from workbench.features.review.sheets import criteria_of
from workbench.results.dataframes import cells as frames
from workbench.util.formatting import counted
from workbench.util.stats import mean
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

_BY_GRADER = ["grader", "true_positive_rate", "true_negative_rate", "passed", "failed"]


class JudgeAgreement(Agreement):
    """The judge against people. `worst` lists their disagreements, and `plot()` draws them all.

    `true_positive_rate` is the share of what people passed that the judge passed too, and
    `true_negative_rate` the share of what they failed that it failed.
    """

    def __init__(
        self, rows: list[Json], verdicts: Mapping[str, list[tuple[bool, bool]]], grader: str | None
    ) -> None:
        """`verdicts` has pairs of the judge's and people's by its label, and under "" for all."""
        self._verdicts = verdicts
        self.true_positive_rate, self.true_negative_rate = _rates(verdicts.get(grader or "", []))
        super().__init__(
            {r["item"]: {k: r[k] for k in ("judge", "people")} for r in rows}, "interval"
        )
        self._rows = sorted(rows, key=lambda row: -abs(row["judge"] - row["people"]))

    @property
    def by_grader(self) -> DataFrame:
        """Each judge's two rates, and how many outputs people passed and failed under it."""
        return frames.frame(self.rows_by_grader(), _BY_GRADER)

    def rows_by_grader(self) -> list[Json]:
        counts = {
            name: Counter(people for _, people in pairs) for name, pairs in self._verdicts.items()
        }
        rows = (
            (name, *_rates(self._verdicts[name]), n[True], n[False])
            for name, n in counts.items()
            if name
        )
        return [dict(zip(_BY_GRADER, row, strict=True)) for row in rows]

    def to_dict(self) -> Json:
        """The main figures."""
        rates = "true_positive_rate", "true_negative_rate"
        return super().to_dict() | {name: getattr(self, name) for name in rates}

    @property
    def worst(self) -> DataFrame:
        """The ten outputs on which the judge is furthest from people."""
        differing = [row for row in self._rows if row["judge"] != row["people"]]
        return frames.frame(differing[:10], ["case_id", "judge", "people", "output", "reason"])

    def plot(self) -> Figure:
        """A plotly figure of the judge's scores against people's."""
        from plotly import graph_objects as go

        from workbench.results.views.charts import BLUE, INK, figure

        counts = Counter((row["people"], row["judge"]) for row in self._rows)
        ends = [0, 1] if self._rows and all(set(point) <= {0, 1} for point in counts) else [1, 5]
        points = go.Scatter(
            x=[people for people, _ in counts],
            y=[judge for _, judge in counts],
            text=list(counts.values()),
            mode="markers+text",
            textposition="middle right",
            marker={"color": BLUE, "size": [8 + 4 * count**0.5 for count in counts.values()]},
        )
        diagonal = go.Scatter(x=ends, y=ends, mode="lines", line={"color": INK, "dash": "dot"})
        x, y = ({"title": {"text": who}, "dtick": 1} for who in ("people", "the judge"))
        chart = figure("The judge against people, with counts", [diagonal, points], x, y, 340)
        return chart.update_layout(showlegend=False, width=480)

    def __repr__(self) -> str:
        items = counted(self.items, "item")
        return f"The judge against people, on {items}: {self.trust}{self._figures()}"


def _rates(pairs: list[tuple[bool, bool]]) -> tuple[float | None, float | None]:
    passed, failed = (
        mean(judge == side for judge, people in pairs if people == side) for side in (True, False)
    )
    return passed, failed


def judge_against_people(
    judges: TheJudge, cells: Mapping[str, Cell], ratings: Sequence[Rating], grader: str | None
) -> JudgeAgreement:
    """Scores against scores where both gave those, and otherwise verdicts. `cells` is by item."""
    known = dict.fromkeys(label for cell in cells.values() for label in criteria_of(cell))
    if grader is not None and grader not in known:
        raise InputError(f"there is no judge {grader!r}. {suggest(grader, known)}")
    by_item: dict[str, list[Rating]] = {}
    for rating in (rating for rating in ratings if rating.item in cells):
        by_item.setdefault(rating.item, []).append(rating)
    verdicts: dict[str, list[tuple[bool, bool]]] = {label: [] for label in ("", *known)}
    scored, voted = [], []
    for item, own in by_item.items():
        cell, marks = cells[item], criteria_of(cells[item])
        pairs = {"": (judges.passed(cell), majority(rating.overall for rating in own))}
        pairs |= {
            n: (m.status == "pass", peoples_verdict(own, m))
            for n, m in marks.items()
            if m.status != "error"
        }
        if grader is not None:
            cell = replace(cell, grader_results=(marks[grader],) if grader in marks else ())
        said = "; ".join(mark.reason for mark in cell.grader_results if mark.by == "judge")
        facts = {
            "item": item,
            "case_id": cell.case.id,
            "output": cell.row()["output"],
            "reason": said,
        }
        for label, (judge, people) in pairs.items():
            if judge is not None and people is not None:
                verdicts[label].append((judge, people))
                voted += [facts | {"judge": float(judge), "people": float(people)}] * (
                    label == (grader or "")
                )
        points = judges.rating(cell), mean(mean(rating.scores.values()) for rating in own)
        scored += [facts | {"judge": points[0], "people": points[1]}] * (None not in points)
    return JudgeAgreement(
        scored if scored and 2 * len(scored) >= len(voted) else voted, verdicts, grader
    )
