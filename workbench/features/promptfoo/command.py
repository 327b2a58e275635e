"""The `import` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from workbench.terminal.flags import SET_UP, AsJson
from workbench.terminal.output import say, say_json

app = Typer()


@app.command("import", rich_help_panel=SET_UP)
def import_config(
    config: Annotated[Path, Argument(help="A promptfooconfig.yaml.")],
    out: Annotated[Path, Option(metavar="DIR", help="A folder for the suite.")],
    json: AsJson = False,
) -> None:
    """Turn a promptfoo config into a suite, and list what cannot be carried over."""
    from workbench.features.promptfoo.importer import import_promptfoo

    imported = import_promptfoo(config, out)
    unsupported = [str(loss) for loss in imported.unsupported]
    warnings = [str(warning) for warning in imported.warnings]
    if json:
        say_json(imported._asdict() | {"unsupported": unsupported, "warnings": warnings})
    else:
        suite = out / "suite.yaml"
        say(f"Wrote {suite}. Cases: {imported.cases:,}. Variants: {imported.variants}.")
        say(*(f"Not imported: {loss}" for loss in unsupported))
        say(*(f"Warning: {warning}" for warning in warnings))
