"""A run's totals as rows of text, for terminals and Markdown."""

from __future__ import annotations

from rich.cells import cell_len, set_cell_size

from workbench.analysis.matrix import Change
from workbench.analysis.results import Results
from workbench.core.wording import decimal, interval, percent

_COUNTS = ("passed", "failed", "errors")
_CHANGES: tuple[Change, ...] = ("regressed", "fixed")


def totals_rows(results: Results) -> list[list[str]]:
    """A header, then a row for each variant."""
    rows = [["variant", "pass rate", "95% CI", *_COUNTS, "score", *_CHANGES]]
    winner = results.matrix.winner
    for name, totals in results.matrix.totals.items():
        is_baseline = name == results.suite.baseline
        changes = [len(results.changed(name, kind)) for kind in _CHANGES]
        rows.append(
            [
                name + " ★" * (name == winner) + " (baseline)" * is_baseline,
                percent(totals.pass_rate),
                interval(totals.pass_rate_low, totals.pass_rate_high),
                *(f"{getattr(totals, count):,}" for count in _COUNTS),
                decimal(totals.mean_score),
                *("" if is_baseline else f"{count:,}" for count in changes),
            ]
        )
    return rows


def plain_text(results: Results) -> str:
    rows = totals_rows(results)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([set_cell_size(row[0], widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]
    lead = [str(results.lead)] if results.lead else []
    return "\n".join(
        [f"{results.suite.name}: {results.headline()}", *lead, *results.warnings(), *lines]
    )
