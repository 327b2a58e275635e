"""A run in the debug log's format."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.case import inputs_of
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.trace import Step
from workbench.core.variant import Variant
from workbench.files.log import append, first_entry, new_entry
from workbench.results.judged import points
from workbench.results.matrix import Matrix
from workbench.suite.own_files import check_output
from workbench.suite.suite import Suite
from workbench.templating.prompts import render_prompt, transcript_of
from workbench.util.values import Json, fold

_FROM_ROW = (
    *("input", "output", "expected", "variant", "case_id", "status", "reason", "model", "cost"),
    *("input_tokens", "cached_tokens", "output_tokens", "latency_ms", "failure_class"),
)


def check_log(suite: Suite, path: Path) -> None:
    """Raise InputError unless lines can be added there without harm."""
    check_output(suite, path)
    if path.is_file() and path.stat().st_size and first_entry(path) is None:
        raise InputError(f"{path} is not a log with a JSON object on each line. Name another file.")


def append_cells(suite: Suite, cells: Iterable[Cell], path: Path) -> None:
    check_log(suite, path)
    versions = {name: variant.version for name, variant in suite.variants.items()}
    for cell in cells:
        row, variant = cell.row(suite.failure_classes), suite.variants[cell.variant]
        fields = inputs_of(cell.case.fields, [*map(fold, variant.outputs)])
        entry = {name: row[name] for name in _FROM_ROW} | {
            "prompt": [turn.role_and_content() for turn in _prompt(cell, variant)] or None,
            "transcript": _steps(cell, variant),
            "prompt_version": versions[cell.variant],
            "judge_score": points(cell),
            "fields": fields if set(fields) - {"input"} else None,
        }
        try:
            append(path, new_entry(entry))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _prompt(cell: Cell, variant: Variant) -> Sequence[Message]:
    if cell.transcript:
        return cell.transcript.messages[:-1]
    return render_prompt(variant, cell.case) if variant.needs_input else ()


def _steps(cell: Cell, variant: Variant) -> list[Json] | None:
    """The turns from the user's first on, with the tool calls. None if those are not known."""
    transcript = transcript_of(cell, variant)
    if transcript is None or not transcript.calls_known:
        return None
    if not transcript.has_more:
        return []
    steps = transcript.steps or [Step(message) for message in transcript.messages[-2:]]
    return [
        replace(step.message, attachments=()).in_chat_form()
        for step in steps
        if not step.is_inner or step.message.tool_calls or step.message.answers
    ]


def archive_failures(suite: Suite, matrix: Matrix, folder: Path) -> dict[str, Path]:
    classes: dict[str, list[Cell]] = {}
    for cell in matrix.cells:
        if name := matrix.failure_class(cell):
            classes.setdefault(name, []).append(cell)
    files = {name: folder / (re.sub(r"\W+", "-", name) + ".jsonl") for name in classes}
    for file in files.values():
        check_log(suite, file)
    for name, cells in classes.items():
        append_cells(suite, cells, files[name])
    return files
