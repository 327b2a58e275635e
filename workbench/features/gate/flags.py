"""The gate's flags, which `report` takes too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic.fields import FieldInfo
from typer import Option

from workbench.features.gate.options import GateOptions
from workbench.files.output import write_output
from workbench.terminal.flags import flag_group
from workbench.terminal.output import BLOCKED, INCONCLUSIVE

EXIT_CODES = {"pass": 0, "blocked": BLOCKED, "inconclusive": INCONCLUSIVE}


def _flag(name: str, field: FieldInfo) -> object:
    """Make the annotation that turns a field of GateOptions into a flag."""
    names = []
    kind: type = float
    if field.annotation is bool:
        kind = bool
        names.append(f"--{name.replace('_', '-')}")  # so that typer adds no --no- form
    elif field.annotation == str | None:
        kind = str
    option = Option(*names, help=field.description, rich_help_panel="Gate")
    return Annotated[kind | None, option]


def _flags_of_described_options() -> dict[str, object]:
    fields = GateOptions.model_fields
    return {name: _flag(name, field) for name, field in fields.items() if field.description}


gate_flags = flag_group("gate_options", **_flags_of_described_options())
summary_flags = flag_group(
    "summaries",
    junit=Annotated[Path | None, Option(rich_help_panel="Gate", help="Write JUnit XML here.")],
    markdown=Annotated[
        Path | None, Option(rich_help_panel="Gate", help="Write a summary for a pull request here.")
    ],
)


def wanted_summaries(summaries: dict[str, Path | None]) -> dict[str, Path]:
    """Return the file for each kind of summary, junit or markdown, that a flag asks for."""
    return {kind: path for kind, path in summaries.items() if path is not None}


def write_summaries(wanted: dict[str, Path], texts: Mapping[str, str]) -> None:
    for kind, path in wanted.items():
        write_output(path, texts[kind])
