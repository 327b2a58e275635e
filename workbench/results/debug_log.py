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
from workbench.files.log import first_entry
from workbench.results.judged import points
from workbench.results.matrix import Matrix
from workbench.runtime.log_lines import append, new_entry
from workbench.suite.own_files import check_output
from workbench.suite.suite import Suite
from workbench.templating.prompts import render_prompt, transcript_of
from workbench.util.values import Json, fold

# The columns of `Cell.row` that go into an entry as they are.
_FROM_ROW = (
    "input",
    "output",
    "expected",
    "variant",
    "case_id",
    "status",
    "reason",
    "model",
    "cost",
    "input_tokens",
    "cached_tokens",
    "output_tokens",
    "latency_ms",
    "failure_class",
)


def check_log(suite: Suite, path: Path) -> None:
    """Raise InputError unless lines can be added there without harm."""
    check_output(suite, path)
    if path.is_file() and path.stat().st_size and first_entry(path) is None:
        raise InputError(f"{path} is not a log with a JSON object on each line. Name another file.")


def append_cells(suite: Suite, cells: Iterable[Cell], path: Path) -> None:
    """Add a line to the log for each cell."""
    check_log(suite, path)
    versions = {name: variant.version for name, variant in suite.variants.items()}
    for cell in cells:
        entry = _entry(cell, suite, versions[cell.variant])
        try:
            append(path, new_entry(entry))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _entry(cell: Cell, suite: Suite, prompt_version: str) -> Json:
    row = cell.row(suite.failure_classes)
    variant = suite.variants[cell.variant]
    inputs = inputs_of(cell.case.fields, [fold(name) for name in variant.outputs])
    has_other_inputs = any(name != "input" for name in inputs)
    prompt = [message.role_and_content() for message in _prompt(cell, variant)]
    return {name: row[name] for name in _FROM_ROW} | {
        "prompt": prompt or None,
        "transcript": _steps(cell, variant),
        "prompt_version": prompt_version,
        "judge_score": points(cell),
        "fields": inputs if has_other_inputs else None,
    }


def _prompt(cell: Cell, variant: Variant) -> Sequence[Message]:
    if cell.answer_transcript:
        return cell.answer_transcript.messages[:-1]
    if variant.needs_input:
        return render_prompt(variant, cell.case)
    return ()


def _steps(cell: Cell, variant: Variant) -> list[Json] | None:
    """Give the turns from the user's first on, with the tool calls, or None if not known."""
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
    """Append the failures to one log for each class, and give each class's file."""
    by_class: dict[str, list[Cell]] = {}
    for cell in matrix.cells:
        if name := matrix.failure_class(cell):
            by_class.setdefault(name, []).append(cell)
    files = {name: folder / (re.sub(r"\W+", "-", name)[:60] + ".jsonl") for name in by_class}
    for file in files.values():  # all are checked before any is written
        check_log(suite, file)
    for name, cells in by_class.items():
        append_cells(suite, cells, files[name])
    return files
