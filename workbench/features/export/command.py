"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import AsJson, SuitePath
from workbench.terminal.output import BLOCKED, say_json, say_result, stdout_to_stderr

app = Typer()


@app.command()
def export(
    suite: SuitePath,
    variant: Annotated[
        str | None,
        Option(metavar="NAME", help="The variant to export. By default, the gate's candidate."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write to this file. By default, the JSON is printed."),
    ] = None,
    check: Annotated[
        bool,
        Option(
            "--check", help="Write nothing. Exit 1 if the file in --out differs from the variant."
        ),
    ] = False,
    json: AsJson = False,
) -> None:
    """Write a prompt to a JSON file for your application.

    Your application loads the file with `workbench.runtime`. An export makes no call, and does not
    run the gate.

    Examples:
        workbench export my-suite --variant v2 --out prompt.json
        workbench export my-suite --variant v2 --out prompt.json --check
    """
    from json import loads

    from workbench.features.export import exporting

    with stdout_to_stderr():
        result = exporting.export(suite, variant, out, check=check)
    if out is None:
        say_json(loads(result.text))
    else:
        say_result(result, json)
    raise Exit(BLOCKED if result.differences else 0)
