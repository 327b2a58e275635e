"""Messages as a page shows them: with no hash, absolute path or command-line flag."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.core.case import Case
from workbench.suite.case_names import mention, title
from workbench.util.values import as_text, shorten

_HASHED_ID = re.compile(r"(?<![\w-])(?:[a-z]+-)?[0-9a-f]{10,12}(?:-\d+)?(?![\w-])")
_WITHOUT_COMMANDS = {
    r", whose details only --show-holdout shows": "",
    r"Run `workbench baseline accept --variant (.+?)`": r"Accept a baseline for \1",
    r"run `workbench baseline accept`": "accept a baseline",
    r"next `workbench baseline accept`": "next one that is accepted",
    r" Run `workbench review move`\.": "",
    r"Pass --batch to wait": "Run in batches to wait",
    r"Run without --batch": "Run without batches",
    r"Use --fresh, or the gate": "Take fresh samples, or check the gate",
    r", or (?:use )?--fresh\b": ", or take fresh samples",
}


def by_input(case: Case) -> str:
    """Name a case in a sentence by its input.

    >>> by_input(Case("late", {"id": "late", "input": "Where\\nis it?"}))
    '“Where is it?”'
    """
    return f"“{shorten(' '.join(title(case).split()), 60)}”"


def by_inputs(ids: Sequence[str], cases: Mapping[str, Case], most: int = 5) -> str:
    """Name the first few of these cases by their inputs, and say how many more there are."""
    parts = [by_input(cases[case_id]) for case_id in ids[:most]]
    if len(ids) > most:
        parts.append(f"{len(ids) - most:,} more")
    return ", ".join(parts)


def for_screen(message: str, cases: Mapping[str, Case], folder: Path | None = None) -> str:
    """Reword one of our messages for a page. Paths are given from the suite's `folder`.

    >>> for_screen("Check the results, then run `workbench baseline accept` again.", {})
    'Check the results, then accept a baseline again.'
    """
    for pattern, plain in _WITHOUT_COMMANDS.items():
        message = re.sub(pattern, plain, message)
    if folder and folder.is_absolute() and folder.name:
        message = re.sub(re.escape(str(folder)) + r"[/\\]", "", message)
    for case_id in cases.keys() & _HASHED_ID.findall(message):
        case = cases[case_id]
        if mention(case) != case_id:
            message = message.replace(mention(case), case_id)

    def named(match: re.Match[str]) -> str:
        return by_input(cases[match[0]]) if match[0] in cases else match[0]

    return _HASHED_ID.sub(named, message)


def as_meant(output: str) -> str:
    """Give an output that is a JSON object as a line for each field or, of one field, its value.

    >>> as_meant('{"label": "spam"}'), as_meant('{"total": 1.10, "paid": true}')
    ('spam', 'total: 1.10\\npaid: true')
    """
    if not output.lstrip().startswith("{"):
        return output
    try:
        fields = json.loads(output, parse_float=str)
    except (ValueError, RecursionError):
        return output
    if len(fields) == 1:
        return as_text(*fields.values())
    return "\n".join(f"{name}: {as_text(value)}" for name, value in fields.items()) or output
