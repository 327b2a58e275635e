"""A gate's verdict as Markdown, short enough for a pull request's comment."""

from __future__ import annotations

import re

from workbench.analysis.results import Results
from workbench.core.values import printable, shorten
from workbench.views.breaks import breaks
from workbench.views.table import totals_rows

_MOST_LISTED = 20
_SIGNS = {"pass": "✅", "blocked": "⛔", "inconclusive": "⚠️"}


def gate_markdown(results: Results) -> str:
    decision = results.decision
    assert decision is not None
    lines = [f"## {_SIGNS[decision.verdict]} {prose(results.suite.name)}: {decision.verdict}", ""]
    lines += [f"- {prose(text)}" for text in (*decision.reasons, *decision.warnings)]
    header, *rows = totals_rows(results)
    lines += [
        "",
        *(f"| {' | '.join(map(prose, row))} |" for row in (header, ["---"] * len(header), *rows)),
    ]
    if results.blame is not None:
        why = results.blame.lines()[:_MOST_LISTED]
        lines += ["", "**Why**", *(f"- {prose(shorten(line, 1000))}" for line in why)]
    found = [item for item in breaks(results) if item.gated]
    for item in found[:_MOST_LISTED]:
        lines += [
            "",
            f"**{item.label.title()}** {code(item.cell.case.id)}: {code(item.cell.case.input)}",
            f"- {prose(item.before_name)}: {code(item.before)}",
            f"- {prose(item.cell.variant)}: {code(item.after)}",
            f"- {prose(item.evidence)}",
        ]
    if more := found[_MOST_LISTED:]:
        lines += ["", f"And {len(more):,} more."]
    return "\n".join([*lines, "", prose(results.spending())]) + "\n"


def prose(text: str) -> str:
    """Text that makes no markup, link or mention."""
    text = re.sub(r"[\\`*_\[\]<>|&~$#!]", r"\\\g<0>", printable(" ".join(text.split())))
    return text.replace("@", "@\u2060").replace("://", ":\u2060//")


def code(text: str) -> str:
    text = shorten(printable(" ".join(text.split())), 300) or "(empty)"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"
