"""A run's totals as rows of text, for terminals and Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size

from workbench.analysis.matrix import Change
from workbench.analysis.results import Results
from workbench.analysis.stats import wilson
from workbench.core.case import title
from workbench.core.cell import Cell
from workbench.core.failures import UNCLASSIFIED
from workbench.core.values import printable, shorten
from workbench.core.wording import decimal, interval, percent

_COUNTS = ("passed", "failed", "errors")
_CHANGES: tuple[Change, ...] = ("regressed", "fixed")


def totals_rows(results: Results) -> list[list[str]]:
    """A header, then a row for each variant."""
    rows = [["variant", "pass rate", "95% CI", *_COUNTS, "score", *_CHANGES]]
    rows += _accepted_row(results)
    winner, decision = results.matrix.winner, results.decision
    has_baseline = decision is None or decision.question.baseline is not None
    for name, totals in results.matrix.totals.items():
        star = " ★" if name == winner else ""
        is_baseline = name == results.suite.baseline
        role = " (baseline)" if is_baseline and has_baseline else ""
        changes = [len(results.changed(name, kind)) for kind in _CHANGES]
        rows.append(
            [
                name + star + role,
                percent(totals.pass_rate),
                interval(totals.pass_rate_low, totals.pass_rate_high),
                *(f"{getattr(totals, count):,}" for count in _COUNTS),
                decimal(totals.mean_score),
                *("" if is_baseline else f"{count:,}" for count in changes),
            ]
        )
    return rows


def _accepted_row(results: Results) -> list[list[str]]:
    """The accepted baseline, on those of today's cases that it has."""
    accepted = results.decision.question.accepted if results.decision else None
    same = accepted.unchanged(results.suite).values() if accepted else ()
    if accepted is None or not (cases := [case for case in same if case.samples]):
        return []
    passed, samples = sum(c.passed for c in cases), sum(c.samples for c in cases)
    rate = percent(passed / samples), interval(*wilson(passed / samples, len(cases)))
    counts = f"{passed:,}", f"{samples - passed:,}", "0"
    return [[f"{accepted.variant} (accepted {accepted.date})", *rate, *counts, "", "", ""]]


def plain_text(results: Results) -> str:
    rows = totals_rows(results)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([set_cell_size(row[0], widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]
    lead = [str(results.lead)] if results.lead else []
    headline = f"{results.suite.name}: {results.headline()}"
    return printable("\n".join([headline, *lead, *results.warnings(), *lines]))


def samples(results: Results) -> Iterator[str]:
    """The regressions or, where there are none, some failures of the last variant."""
    squares = results.matrix.squares
    regressed = {name: ids for name in squares if (ids := results.changed(name, "regressed"))}
    for name, ids in regressed.items():
        yield f"Regressed in {name} (unconfirmed):"
        yield from _listed("▼", [squares[name][case_id].typical for case_id in ids], 10)
    name, column = list(squares.items())[-1]
    if not regressed and (failed := [s.typical for s in column.values() if s.status == "fail"]):
        yield f"Failed in {name}:"
        yield from _listed("✗", failed, 3)
    classes = results.failure_counts()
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
