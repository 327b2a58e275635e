"""Pass rates over the latest runs, drawn as SVG so that they show without scripts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from workbench.results.views.html import render

_LATEST = 30


def trends_html(rows: Sequence[Mapping[str, Any]], alerts: Sequence[str]) -> str:
    """`rows` has one entry for each variant in each run, oldest first."""
    lines: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        if row["pass_rate"] is not None:
            lines.setdefault(row["variant"], []).append(row)
    latest = {name: line[-_LATEST:] for name, line in lines.items()}
    return render("features/history/trends.html", lines=latest, alerts=alerts)
