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
    from workbench.features.promptfoo.importing import import_promptfoo

    done = import_promptfoo(config, out)
    if json:
        lists = {key: [*map(str, getattr(done, key))] for key in ("unsupported", "warnings")}
        say_json(done._asdict() | lists)
    else:
        say(f"Wrote {out / 'suite.yaml'}. Cases: {done.cases:,}. Variants: {done.variants}.")
        say(*(f"Not imported: {loss}" for loss in done.unsupported))
        say(*(f"Warning: {warning}" for warning in done.warnings))
