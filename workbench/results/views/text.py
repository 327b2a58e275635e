"""A run in words and rows of text, for terminals, Markdown and pages."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import cell_len, set_cell_size

from workbench.core.cell import Cell
from workbench.core.failures import UNCLASSIFIED
from workbench.results.figures.figures import Figures
from workbench.results.matrix import Change, Matrix, pick_winner
from workbench.results.regressions import GateNotes, winners_standing
from workbench.results.views.sheets import (
    SheetFigure,
    class_sheets,
    field_sheets,
    metric_sheets,
    pair_sheets,
)
from workbench.suite.case_names import title
from workbench.util.formatting import counted, decimal, interval, listed, percent
from workbench.util.values import shorten

_MOST_FIELDS, _MOST_VARIANTS = 8, 4
_COUNTS = ("passed", "failed", "errors")
_CHANGES: tuple[Change, ...] = ("regressed", "fixed")


def headline(matrix: Matrix, gate_notes: GateNotes | None = None, *, dev_only: bool = False) -> str:
    """The winner and what it broke. Beside a gate's verdict, it says how the two relate."""
    winner, standing = matrix.winner, winners_standing(matrix, gate_notes)
    if not (winner and standing):
        return _ranking(matrix) + " That is on the dev cases alone." * bool(dev_only and winner)
    where = " on the dev cases" if dev_only else ""
    best = f"{winner} has the highest pass rate{where}, {_rate_of(matrix, winner)}"
    if gate_notes is None:
        return f"{best}. Only the gate can say whether to ship it."
    if standing == "blocked":
        return f"{best}, but the gate blocks it."
    if standing == "unproven":
        return f"{best}, but the gate cannot tell whether it is safe."
    return (
        f"{best}, but was not gated: the verdict is about {listed([*gate_notes.verdicts])} alone."
    )


def _rate_of(matrix: Matrix, name: str) -> str:
    totals = matrix.totals[name]
    return percent(totals.pass_rate) + f" ({counted(totals.errors, 'error')})" * bool(totals.errors)


def _ranking(matrix: Matrix) -> str:
    totals = matrix.totals
    winner, why_none = pick_winner(totals)
    if winner is None:
        return f"No winner: {why_none}."
    rate = _rate_of(matrix, winner)
    if len(totals) == 1:
        return f"{winner} passes {rate}."
    if (baseline := matrix.baseline_of(winner)) == winner:
        role = ", the baseline," if matrix.is_baseline(winner) else ""
        return f"{winner}{role} wins with {rate}."
    fixed, broken = (len(matrix.changed(winner, kind)) for kind in ("fixed", "regressed"))
    return f"{winner} wins with {rate}. Against {baseline} it fixes {counted(fixed, 'case')} " + (
        f"and breaks {broken:,}." if broken else "and breaks none."
    )


def stop_note(matrix: Matrix, stopped: str | None) -> str:
    if stopped is None:
        return ""
    pending = sum(totals.pending for totals in matrix.totals.values())
    left = f", with {counted(pending, 'cell')} still to run" if pending else ""
    return (
        f"Incomplete{left}: {stopped}. "
        "What arrived is kept, and the next run makes only the missing calls."
    )


def error_note(matrix: Matrix, counted_as: str = "neither passed nor failed") -> str:
    errors = sum(totals.errors for totals in matrix.totals.values())
    if not errors:
        return ""
    first = next(cell for cell in matrix.cells if cell.status == "error")
    where = "" if "on a holdout case" in first.reason else f" on {first.case.id}"
    return (
        f"{counted(errors, 'error')}, counted as {counted_as}. "
        f"The first, {first.variant}{where}: {first.reason}"
    )


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([set_cell_size(row[0], widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]


def totals_rows(matrix: Matrix, gate_notes: GateNotes | None) -> list[list[str]]:
    """A header, then a row for each variant."""
    rows = [["variant", "pass rate", "95% CI", *_COUNTS, "score", *_CHANGES]]
    rows += gate_notes.accepted_rows if gate_notes else []
    winner, has_baseline = matrix.winner, gate_notes is None or gate_notes.baseline is not None
    for name, totals in matrix.totals.items():
        star = " ★" if name == winner and not winners_standing(matrix, gate_notes) else ""
        role = " (baseline)" if matrix.is_baseline(name) and has_baseline else ""
        changes = [len(matrix.changed(name, kind)) for kind in _CHANGES]
        rows.append(
            [
                name + star + role,
                percent(totals.pass_rate),
                interval(totals.pass_rate_low, totals.pass_rate_high),
                *(f"{getattr(totals, count):,}" for count in _COUNTS),
                decimal(totals.mean_score),
                *(f"{count:,}" if matrix.is_compared(name) else "" for count in changes),
            ]
        )
    return rows


def samples(matrix: Matrix) -> Iterator[str]:
    """The regressions or, where there are none, some failures of the last variant."""
    squares = matrix.case_results
    regressed = {name: ids for name in squares if (ids := matrix.changed(name, "regressed"))}
    best = sorted(regressed, key=lambda n: -(matrix.totals[n].pass_rate or 0))[:_MOST_VARIANTS]
    for name in filter(best.__contains__, regressed):
        yield f"Regressed in {name} (unconfirmed):"
        yield from _listed("▼", [squares[name][case_id].typical for case_id in regressed[name]], 10)
    if others := len(regressed) - len(best):
        yield f"Regressions of {counted(others, 'weaker variant')} are left out; --out has them."
    name, column = list(squares.items())[-1]
    if not regressed and (failed := [s.typical for s in column.values() if s.status == "fail"]):
        yield f"Failed in {name}:"
        yield from _listed("✗", failed, 3)
    classes = matrix.failure_counts()
    if set(classes) - {UNCLASSIFIED}:
        yield "Failures: " + ", ".join(f"{name} {count.total()}" for name, count in classes.items())


def _listed(glyph: str, cells: list[Cell], most: int) -> Iterator[str]:
    def brief(text: str, limit: int) -> str:
        return shorten(" ".join(text.split()), limit)

    for cell in cells[:most]:
        said = brief(cell.reply.shown if cell.reply else "", 50)
        yield f"  {glyph} {cell.case.id}  {brief(title(cell.case), 70)}"
        yield f"      said “{said}”: {brief(cell.reason, 100)}"
    if len(cells) > most:
        yield f"  and {len(cells) - most:,} more; --out lists every cell"


def figure_lines(figures: Figures) -> Iterator[str]:
    """The metrics, the worst confusions or labels, and the worst fields, where the run has any."""
    fields = [
        sheet._replace(
            title="Least right fields", rows=sorted(sheet.rows, key=_worst)[:_MOST_FIELDS]
        )
        for sheet in field_sheets(figures)
    ]
    classes = list(islice(pair_sheets(figures, 3), 1))
    if figures.classes and not figures.classes.has_pairs:
        classes = [
            sheet._replace(rows=sheet.rows[:_MOST_FIELDS]) for sheet in class_sheets(figures)
        ]
    for sheet in (*metric_sheets(figures), *classes, *fields):
        rows = [
            [
                f"  {shorten(name, 70)}",
                *(f"{e.text} ({e.aside})".removesuffix(" ()") for e in entries),
            ]
            for name, entries in sheet.rows
        ]
        yield from ("", *aligned([[sheet.title, *sheet.columns], *rows]))


def _worst(row: tuple[str, Sequence[SheetFigure]]) -> float:
    return min(1 if entry.shade is None else entry.shade for entry in row[1])
