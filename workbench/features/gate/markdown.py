"""A gate's verdict as Markdown, short enough for a pull request's comment."""

import re
from collections.abc import Sequence

from workbench.results.regressions import breaks
from workbench.results.run import Run
from workbench.results.views.text import totals_rows
from workbench.util.values import printable, shorten

_MOST_LISTED = 20
_SIGNS = {"pass": "✅", "blocked": "⛔", "inconclusive": "⚠️"}


def gate_markdown(run: Run, verdict: str, reasons: Sequence[str], blame: Sequence[str]) -> str:
    lines = [f"## {_SIGNS[verdict]} {prose(run.suite.name)}: {verdict}", ""]
    lines += [f"- {prose(text)}" for text in reasons]
    header, *rows = totals_rows(run._matrix, run._gate_notes)
    lines += [
        "",
        *(f"| {' | '.join(map(prose, row))} |" for row in (header, ["---"] * len(header), *rows)),
    ]
    if blame:
        why = blame[:_MOST_LISTED]
        lines += ["", "**Why**", *(f"- {prose(shorten(line, 1000))}" for line in why)]
    found = [item for item in breaks(run._matrix, run._gate_notes) if item.gated]
    for item in found[:_MOST_LISTED]:
        lines += [
            "",
            f"**{item.label.title()}** {code(item.cell.case.id)}: {code(item.cell.case.input)}",
            f"- {prose(item.before_name)}: {code(item.before)}",
            f"- {prose(item.cell.variant)}: {code(item.after)}",
            f"- {prose(item.finding.evidence)}",
        ]
    if more := found[_MOST_LISTED:]:
        lines += ["", f"And {len(more):,} more."]
    return "\n".join([*lines, "", prose(str(run._usage))]) + "\n"


def prose(text: str) -> str:
    """Text that makes no markup, link or mention."""
    text = re.sub(r"[\\`*_\[\]<>|&~$#!]", r"\\\g<0>", printable(" ".join(text.split())))
    return text.replace("@", "@\u2060").replace("://", ":\u2060//")


def code(text: str) -> str:
    text = shorten(printable(" ".join(text.split())), 300) or "(empty)"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"
