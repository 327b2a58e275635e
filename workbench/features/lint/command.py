"""The `lint` command."""

from typer import Typer

from workbench.terminal.flags import SET_UP, AsJson, Store, SuitePath
from workbench.terminal.output import say, say_json, stdout_to_stderr

app = Typer()


@app.command(rich_help_panel=SET_UP)
def lint(suite: SuitePath, store: Store = None, json: AsJson = False) -> None:
    """Point out what makes a suite a weak test. Findings are advice, so it exits 0."""
    from workbench.features.lint import linting

    with stdout_to_stderr():
        findings = linting.lint(suite, store=store)
    if json:
        say_json({"findings": [finding._asdict() for finding in findings]})
    else:
        say(repr(findings))
