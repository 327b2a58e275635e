"""The `import` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from workbench.terminal.flags import AsJson
from workbench.terminal.output import say, say_json

app = Typer()


@app.command("import")
def import_config(
    config: Annotated[Path, Argument(help="Your promptfooconfig.yaml, or its folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the new suite in.")],
    json: AsJson = False,
) -> None:
    """Turn a promptfoo config into a suite.

    It runs none of your code and calls no model. It lists each part of the config that it could
    not import, on screen and in UNSUPPORTED.txt.

    Examples:
        workbench import promptfooconfig.yaml --out imported
    """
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
