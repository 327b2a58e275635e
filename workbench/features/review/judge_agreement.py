"""How far the judge agrees with people."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.core.formatting import counted
from workbench.core.values import Json
from workbench.features.review.agreement import Agreement
from workbench.results.views import frames

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class JudgeAgreement(Agreement):
    """The judge against people. `worst` lists their disagreements, and `plot()` draws them all."""

    def __init__(self, rows: list[Json]) -> None:
        super().__init__(
            {r["item"]: {k: r[k] for k in ("judge", "people")} for r in rows}, "interval"
        )
        self._rows = sorted(rows, key=lambda row: -abs(row["judge"] - row["people"]))

    @property
    def worst(self) -> DataFrame:
        """The ten outputs on which the judge is furthest from people."""
        differing = [row for row in self._rows if row["judge"] != row["people"]]
        return frames.frame(differing[:10], ["case_id", "judge", "people", "output", "reason"])

    def plot(self) -> Figure:
        """A plotly figure of the judge's scores against people's."""
        from workbench.features.review.chart import judge_against_people

        return judge_against_people(self._rows)

    def __repr__(self) -> str:
        items = counted(self.items, "item")
        return f"The judge against people, on {items}: {self.trust}{self._figures()}"
