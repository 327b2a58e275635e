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

CODES = {"pass": 0, "blocked": BLOCKED, "inconclusive": INCONCLUSIVE}


def _flag(name: str, field: FieldInfo) -> object:
    names = [f"--{name.replace('_', '-')}"] if field.annotation is bool else []
    option = Option(*names, help=field.description, rich_help_panel="Gate")
    kind = bool if names else str if field.annotation == str | None else float
    return Annotated[kind | None, option]


gate_flags = flag_group(
    "gate_options",
    **{n: _flag(n, each) for n, each in GateOptions.model_fields.items() if each.description},
)
summary_flags = flag_group(
    "summaries",
    junit=Annotated[Path | None, Option(rich_help_panel="Gate", help="Write JUnit XML here.")],
    markdown=Annotated[
        Path | None, Option(rich_help_panel="Gate", help="Write a summary for a pull request here.")
    ],
)


def wanted_summaries(summaries: dict[str, Path | None]) -> dict[str, Path]:
    return {kind: path for kind, path in summaries.items() if path is not None}


def write_summaries(wanted: dict[str, Path], texts: Mapping[str, str]) -> None:
    for kind, path in wanted.items():
        write_output(path, texts[kind])
