"""A history as a section of Analysis: a chart of the pass rates, and a table of the runs."""

from collections.abc import Sequence
from datetime import UTC, datetime

from plotly import graph_objects as go

from workbench.features.history.comparable_runs import records_for_trends
from workbench.results.views.chart_style import figure, labels, with_legend
from workbench.results.views.section import Section
from workbench.results.views.sheets import Sheet, SheetFigure, SheetRow
from workbench.store import RunRecord
from workbench.util.formatting import counted, percent
from workbench.util.values import Json

_MOST_RUNS = 30
_MOST_VARIANTS = 12
_VERDICTS = {"pass": "gate passed", "blocked": "gate blocked", "inconclusive": "gate inconclusive"}


def history_section(records: Sequence[RunRecord], alerts: int) -> Section:
    if not records:
        return Section("No run has been kept yet.", notes=["Each Run that makes calls is kept."])
    if alerts:
        answer = f"The latest run has {counted(alerts, 'alert')}."
    elif len(records) == 1:
        answer = "There is one run so far. Trends show after the next."
    else:
        answer = "The latest run has no alerts."
    section = Section(answer)
    numbers = {record.id: number for number, record in enumerate(records, 1)}
    in_trends = records_for_trends(records)[-_MOST_RUNS:]
    if len(in_trends) > 1:
        section.add_chart(_trends(in_trends, numbers))
    section.add_sheets([_runs_sheet(records)])
    return section


def _time_of(record: RunRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).strftime("%d %b %Y, %H:%M UTC")


def _variants_in(records: Sequence[RunRecord]) -> list[str]:
    """Name the variants of these runs, starting with those of the latest."""
    names = dict.fromkeys(name for record in records[::-1] for name in record.about["variants"])
    return list(names)[:_MOST_VARIANTS]


def _trends(records: Sequence[RunRecord], numbers: dict[str, int]) -> go.Figure:
    """Draw each variant's pass rate. Its line has a gap where the cases changed."""
    lines = []
    for name in _variants_in(records):
        points: list[tuple[int | None, float | None, str]] = []
        cases_hash = None
        for record in records:
            facts = record.about["variants"].get(name)
            if facts is None:
                continue
            if points and record.about["cases_hash"] != cases_hash:
                points.append((None, None, ""))
            cases_hash = record.about["cases_hash"]
            points.append((numbers[record.id], facts["pass_rate"], _time_of(record)))
        runs, rates, times = zip(*points, strict=True)
        line = go.Scatter(
            x=runs,
            y=rates,
            text=times,
            name=labels([name], width=44)[0],
            mode="lines+markers",
            cliponaxis=False,
            hovertemplate="%{y:.1%} on %{text}",
        )
        lines.append(line)
    span = numbers[records[-1].id] - numbers[records[0].id]
    x_axis = {"title": {"text": "Run, oldest first"}, "dtick": span // 10 + 1}
    y_axis = {"title": {"text": "Pass rate"}, "tickformat": ".0%", "range": [0, 1.04]}
    title = "Pass rate over time, with a gap where the cases changed"
    return with_legend(figure(title, lines, x=x_axis, y=y_axis, height=280))


def _runs_sheet(records: Sequence[RunRecord]) -> Sheet:
    names = _variants_in(records[-_MOST_RUNS:])
    versions: dict[str, str] = {}
    rows = []
    for number, record in enumerate(records, 1):
        variants = record.about["variants"]
        figures = [_result(variants.get(name), versions.get(name)) for name in names]
        versions |= {name: facts["version"] for name, facts in variants.items()}
        parts = [f"Run {number}", _time_of(record), _VERDICTS.get(record.about["verdict"])]
        rows.append(SheetRow(" · ".join(part for part in parts if part), figures))
    note = ""
    if len(rows) > _MOST_RUNS:
        note = f"These are the latest {_MOST_RUNS} of {len(rows):,}."
    return Sheet("Past runs, the latest first", names, rows[::-1][:_MOST_RUNS], note=note)


def _result(facts: Json | None, version_before: str | None) -> SheetFigure:
    if facts is None:
        return SheetFigure()
    asides = [counted(facts["cases"], "case")]
    if missing := facts["errors"] + facts["pending"]:
        asides.append(f"{missing:,} with no result")
    if version_before not in (None, facts["version"]):
        asides.append("edited")
    return SheetFigure(percent(facts["pass_rate"]), ", ".join(asides), shade=facts["pass_rate"])
