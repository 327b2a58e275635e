"""The gate's flags, which `report` takes too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

from workbench.files.output import write_output
from workbench.terminal.flags import flag_group
from workbench.terminal.output import BLOCKED, INCONCLUSIVE

EXIT_CODES = {"pass": 0, "blocked": BLOCKED, "inconclusive": INCONCLUSIVE}


def _value(kind: type, metavar: str, help: str) -> object:
    """Make the annotation of a flag that takes a value."""
    return Annotated[kind | None, Option(metavar=metavar, help=help, rich_help_panel="Gate")]


def _switch(name: str, help: str) -> object:
    """Make the annotation of an on-off flag. With its name given, typer adds no --no- form."""
    return Annotated[bool | None, Option(name, help=help, rich_help_panel="Gate")]


gate_flags = flag_group(
    "gate_options",
    baseline=_value(str, "NAME", "Compare with this variant. By default, the suite's baseline."),
    candidate=_value(str, "NAME", "Check only this variant. By default, the last one."),
    against=_value(
        str, "REF", "Compare each changed variant with its version at this git branch or commit."
    ),
    accepted=_switch(
        "--accepted", "Compare with the results that `workbench baseline accept` saved."
    ),
    blame=_switch("--blame", "Also find the edits that broke each case."),
    min_pass_rate=_value(
        float, "RATE", "Block if the candidate's pass rate is under this, from 0 to 1."
    ),
    max_regression_rate=_value(
        float, "RATE", "Allow this share of the cases to regress, from 0 to 1. By default, none."
    ),
    strict=_switch(
        "--strict", "Block on any case that goes from pass to fail, without sampling it again."
    ),
    layers=_switch(
        "--layers",
        "Ask judges only if the candidate passes 80% on the other graders. "
        "If the judges' scores then drop, wait for a person's ratings.",
    ),
    min_gain=_value(float, "SCORE", "Block unless the mean judge score rises by this much."),
    reuse=_switch(
        "--reuse", "Use a candidate app's stored answers. By default, the app is called again."
    ),
    show_holdout=_switch(
        "--show-holdout", "Name holdout cases. By default, only their totals are shown."
    ),
)
summary_flags = flag_group(
    "summaries",
    junit=_value(Path, "FILE", "Write the verdict and each case's result here, as JUnit XML."),
    markdown=_value(Path, "FILE", "Write a Markdown summary for a pull request here."),
)


def wanted_summaries(summaries: dict[str, Path | None]) -> dict[str, Path]:
    """Return the file for each kind of summary, junit or markdown, that a flag asks for."""
    return {kind: path for kind, path in summaries.items() if path is not None}


def write_summaries(wanted: dict[str, Path], texts: Mapping[str, str]) -> None:
    for kind, path in wanted.items():
        write_output(path, texts[kind])
