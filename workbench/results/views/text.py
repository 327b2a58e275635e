"""A run in words and rows of text, for terminals, Markdown and pages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import cell_len, set_cell_size

from workbench.core.cell import Cell
from workbench.core.failures import UNCLASSIFIED
from workbench.results.figures.figures import Figures
from workbench.results.lead import unread_fixes
from workbench.results.matrix import Matrix, pick_winner
from workbench.results.regressions import GateNotes, winners_standing
from workbench.results.views.sheets import (
    Sheet,
    SheetFigure,
    SheetRow,
    class_sheets,
    field_sheets,
    metric_sheets,
    pair_sheets,
)
from workbench.suite.case_names import title
from workbench.util.formatting import counted, decimal, interval, listed, percent
from workbench.util.values import shorten

_MOST_ROWS = 8  # of a table of fields or classes
_MOST_VARIANTS = 4  # whose regressions are listed
_HEADER = (
    "variant",
    "pass rate",
    "95% CI",
    "passed",
    "failed",
    "errors",
    "score",
    "regressed",
    "fixed",
)


def headline(matrix: Matrix, gate_notes: GateNotes | None = None, *, dev_only: bool = False) -> str:
    """Name the winner and what it broke. Beside a gate's verdict, say how the two relate."""
    winner = matrix.winner
    if not winner:
        return _ranking(matrix)
    standing = winners_standing(matrix, gate_notes)
    if not standing:
        caveat = " The holdout cases were left out." if dev_only else ""
        return _ranking(matrix) + caveat
    where = " on the dev cases" if dev_only else ""
    best = f"{winner} has the highest pass rate{where}, {_rate_of(matrix, winner)}"
    if len(matrix.totals) == 1:
        best = f"{winner} passes {_rate_of(matrix, winner)}{where}"
    if tied := _tied_with(matrix, winner):
        tie = f"{winner} ties with {listed(tied)} at {_rate_of(matrix, winner)}{where}"
        best = f"{tie} and has the higher mean score"
    if gate_notes is None:
        return f"{best}. For whether to ship it, go by the gate's verdict."
    if standing == "blocked":
        return f"{best}, but the gate blocks it."
    if standing == "unproven":
        return f"{best}, but the gate cannot tell whether it is safe."
    gated = listed(list(gate_notes.verdicts))
    return f"{best}, but was not gated: the gate checked only {gated}."


def _rate_of(matrix: Matrix, name: str) -> str:
    totals = matrix.totals[name]
    rate = percent(totals.pass_rate)
    gaps = []
    if totals.errors:
        gaps.append(counted(totals.errors, "error"))
    if totals.pending:
        gaps.append(f"{totals.pending:,} not run")
    if gaps:
        return f"{rate} ({', '.join(gaps)})"
    return rate


def _ranking(matrix: Matrix) -> str:
    totals = matrix.totals
    winner, why_none = pick_winner(totals)
    if winner is None:
        return f"No winner: {why_none}."
    rate = _rate_of(matrix, winner)
    if len(totals) == 1:
        return f"{winner} passes {rate}."
    wins = f"wins with {rate}"
    if tied := _tied_with(matrix, winner):
        wins = f"ties with {listed(tied)} at {rate}, and wins on mean score"
        wins += f", {_scores_apart(matrix, winner, tied)}"
    if not matrix.is_compared(winner):
        role = ", the baseline," if matrix.is_baseline(winner) else ""
        return f"{winner}{role} {wins}."
    baseline = matrix.baseline_of(winner)
    changes = matrix.change_counts(winner)
    fixed = counted(changes.fixed, "case")
    broken = f"{changes.regressed:,}" if changes.regressed else "none"
    text = f"{winner} {wins}. Against {baseline} it fixes {fixed} and breaks {broken}."
    if unread := unread_fixes(matrix, baseline, winner):
        text += (
            f" {unread:,} of the fixes may not be real: only a person failed the old answer, "
            "and nobody has read the new one. The test for noise leaves them out."
        )
    return text


def _tied_with(matrix: Matrix, winner: str) -> list[str]:
    """Give the other variants that have the winner's pass rate."""
    rate = matrix.totals[winner].pass_rate
    rivals = (name for name in matrix.totals if name != winner)
    return [name for name in rivals if matrix.totals[name].pass_rate == rate]


def _scores_apart(matrix: Matrix, winner: str, tied: list[str]) -> str:
    """Give the best two mean scores, with as many decimals as tell them apart."""
    best = matrix.totals[winner].mean_score or 0
    second = max(matrix.totals[name].mean_score or 0 for name in tied)
    places = next((n for n in range(2, 9) if round(best, n) != round(second, n)), 9)
    return f"{best:.{places}f} to {second:.{places}f}"


def stop_note(matrix: Matrix, stopped: str | None) -> str:
    """Say why a run ended early and what is left, or give an empty text if it did not."""
    if stopped is None:
        return ""
    pending = sum(totals.pending for totals in matrix.totals.values())
    left = f", with {counted(pending, 'cell')} still to run" if pending else ""
    return (
        f"Incomplete{left}: {stopped}. "
        "The replies so far are stored, and the next run makes only the missing calls."
    )


def error_note(matrix: Matrix, counted_as: str = "neither passed nor failed") -> str:
    """Count the errors and quote the first, or give an empty text if there are none."""
    errors = sum(totals.errors for totals in matrix.totals.values())
    if not errors:
        return ""
    first = next(cell for cell in matrix.cells if cell.status == "error")
    where = "" if "on a holdout case" in first.reason else f" on {first.case.id}"
    return (
        f"{counted(errors, 'error')}, counted as {counted_as}. "
        f"The first, {first.variant}{where}: {first.reason}"
    )


def errors_in_words(errors: Sequence[Cell]) -> str:
    """Count these error cells in a sentence, with the commonest cause among the dev cases."""
    on_dev = [cell for cell in errors if cell.case.split == "dev"]
    causes = Counter(cell.reason for cell in on_dev or errors)
    [(cause, _)] = causes.most_common(1)
    example = ", such as" if len(causes) > 1 else ""
    return as_sentence(f"{counted(len(errors), 'answer')} ended in an error{example}: {cause}")


def as_sentence(text: str) -> str:
    """Give a text on one line of limited length, with a full stop."""
    line = shorten(" ".join(text.split()), 300)
    return line if line.endswith((".", "…", "?", "!")) else f"{line}."


def aligned(rows: list[list[str]]) -> list[str]:
    """Lay rows out as lines, with the first column aligned left and the others right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *values in rows:
        padded = [value.rjust(width) for value, width in zip(values, widths[1:], strict=True)]
        lines.append("  ".join([set_cell_size(name, widths[0]), *padded]).rstrip())
    return lines


def totals_rows(matrix: Matrix, gate_notes: GateNotes | None) -> list[list[str]]:
    """Give the table of totals: a header, and then a row for each variant."""
    rows = [list(_HEADER)]
    if gate_notes:
        rows += gate_notes.accepted_rows
    starred = None if winners_standing(matrix, gate_notes) else matrix.winner
    has_baseline = gate_notes is None or gate_notes.baseline is not None
    for name in matrix.totals:
        label = name
        if name == starred:
            label += " ★"
        if has_baseline and matrix.is_baseline(name):
            label += " (baseline)"
        rows.append([label, *_totals_texts(matrix, name)])
    return rows


def _totals_texts(matrix: Matrix, name: str) -> list[str]:
    totals = matrix.totals[name]
    texts = [
        percent(totals.pass_rate),
        interval(totals.pass_rate_low, totals.pass_rate_high),
        f"{totals.passed:,}",
        f"{totals.failed:,}",
        f"{totals.errors:,}",
        decimal(totals.mean_score),
    ]
    if not matrix.is_compared(name):
        return [*texts, "", ""]
    changes = matrix.change_counts(name)
    return [*texts, f"{changes.regressed:,}", f"{changes.fixed:,}"]


def samples(matrix: Matrix) -> Iterator[str]:
    """List the regressions or, where there are none, some failures of the last variant."""
    regressing = [name for name in matrix.columns if matrix.changed(name, "regressed")]
    if regressing:
        yield from _regression_lines(matrix, regressing)
    else:
        yield from _failure_lines(matrix, variant=list(matrix.columns)[-1])
    classes = matrix.failure_counts()
    if any(name != UNCLASSIFIED for name in classes):
        counts = ", ".join(f"{name} {count.total()}" for name, count in classes.items())
        yield f"Kinds of failure, over all variants: {counts}"


def _regression_lines(matrix: Matrix, variants: list[str]) -> Iterator[str]:
    """List the regressions of the best few of these variants."""
    ranked = sorted(variants, key=lambda name: matrix.totals[name].pass_rate or 0, reverse=True)
    best = ranked[:_MOST_VARIANTS]
    for name in variants:
        if name in best:
            yield f"Regressed in {name} (`workbench gate` checks whether that is chance):"
            regressed = matrix.changed(name, "regressed")
            yield from _case_lines(matrix, name, regressed, glyph="▼", most=10)
    if others := len(variants) - len(best):
        yield f"Regressions of {counted(others, 'weaker variant')} are left out; --out has them."


def _failure_lines(matrix: Matrix, variant: str) -> Iterator[str]:
    failed = [case_id for case_id, status in matrix.statuses[variant].items() if status == "fail"]
    if failed:
        yield f"Failed in {variant}:"
        yield from _case_lines(matrix, variant, failed, glyph="✗", most=3)


def _case_lines(
    matrix: Matrix, variant: str, case_ids: list[str], *, glyph: str, most: int
) -> Iterator[str]:
    def brief(text: str, limit: int) -> str:
        return shorten(" ".join(text.split()), limit)

    results = matrix.results_on(variant, case_ids[:most])
    for case_id in case_ids[:most]:
        cell = results[case_id].typical
        output = brief(cell.reply.shown if cell.reply else "", 50)
        yield f"  {glyph} {cell.case.id}  {brief(title(cell.case), 70)}"
        yield f"      said “{output}”: {brief(cell.reason, 100)}"
    if len(case_ids) > most:
        yield f"  and {len(case_ids) - most:,} more; --out lists every cell"


def figure_lines(figures: Figures) -> Iterator[str]:
    """Give tables of the metrics, the worst confusions or labels, and the worst fields.

    A run has only those that fit it. Each table starts with an empty line.
    """
    for sheet in _short_sheets(figures):
        table = [[sheet.title, *sheet.columns]]
        for row in sheet.rows:
            table.append([f"  {shorten(row.name, 70)}", *map(_figure_text, row.figures)])
        yield ""
        yield from aligned(table)


def _short_sheets(figures: Figures) -> Iterator[Sheet]:
    yield from metric_sheets(figures)
    if figures.classes and not figures.classes.has_pairs:
        for sheet in class_sheets(figures):
            yield sheet._replace(rows=sheet.rows[:_MOST_ROWS])
    else:
        yield from islice(pair_sheets(figures, most=3), 1)
    for sheet in field_sheets(figures):
        worst = sorted(sheet.rows, key=_lowest_accuracy)[:_MOST_ROWS]
        yield sheet._replace(title="Fields most often wrong", rows=worst)


def _figure_text(figure: SheetFigure) -> str:
    if figure.aside:
        return f"{figure.text} ({figure.aside})"
    return figure.text


def _lowest_accuracy(row: SheetRow) -> float:
    return min((figure.shade for figure in row.figures if figure.shade is not None), default=1)
