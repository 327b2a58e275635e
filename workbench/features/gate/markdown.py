"""A gate's verdict as Markdown, short enough for a pull request's comment."""

import re
from collections.abc import Sequence

from workbench.results.regressions import Break, breaks
from workbench.results.run import Run
from workbench.results.views.text import totals_rows
from workbench.util.values import printable, shorten

_MOST_LISTED = 20
SIGNS = {"pass": "✅", "blocked": "⛔", "inconclusive": "⚠️"}
_MARKUP_CHARACTER = re.compile(r"[\\`*_\[\]<>|&~$#!]")
_WORD_JOINER = "\u2060"  # which is invisible, and keeps GitHub from seeing a mention or a link


def gate_markdown(
    run: Run, verdict: str, *, summary: str, reasons: Sequence[str], blame: Sequence[str]
) -> str:
    lines = [f"## {SIGNS[verdict]} {prose(run.suite.name)}: {verdict}", ""]
    lines += [prose(summary), ""]
    lines += [f"- {prose(reason)}" for reason in reasons]
    if blame:
        lines += ["", "**Why**"]
        lines += [f"- {prose(shorten(line, 1000))}" for line in blame[:_MOST_LISTED]]
    lines += ["", *_table_of_totals(run)]
    gated = [item for item in breaks(run._matrix, run._gate_notes) if item.gated]
    for item in gated[:_MOST_LISTED]:
        lines += ["", *_describe_break(item)]
    if len(gated) > _MOST_LISTED:
        lines += ["", f"And {len(gated) - _MOST_LISTED:,} more."]
    lines += ["", prose(str(run._usage))]
    return "\n".join(lines) + "\n"


def _table_of_totals(run: Run) -> list[str]:
    header, *rows = totals_rows(run._matrix, run._gate_notes)
    rule = ["---"] * len(header)
    return [f"| {' | '.join(map(prose, row))} |" for row in (header, rule, *rows)]


def _describe_break(item: Break) -> list[str]:
    case = item.cell.case
    return [
        f"**{item.label.title()}** {_code_span(case.id)}: {_code_span(case.input)}",
        f"- {prose(item.before_name)}: {_code_span(item.before)}",
        f"- {prose(item.cell.variant)}: {_code_span(item.after)}",
        f"- {prose(item.finding.evidence)}",
    ]


def prose(text: str) -> str:
    """Escape a text, so that it makes no markup, link or mention."""
    escaped = _MARKUP_CHARACTER.sub(r"\\\g<0>", _one_line(text))
    return escaped.replace("@", f"@{_WORD_JOINER}").replace("://", f":{_WORD_JOINER}//")


def _code_span(text: str) -> str:
    """Put a text between more backticks than it has in a row itself."""
    text = shorten(_one_line(text), 300) or "(empty)"
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    return f"{fence} {text} {fence}"


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
