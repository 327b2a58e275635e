"""The `analyze` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import JUDGES, AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


@app.command(rich_help_panel=JUDGES)
@call_flags
def analyze(
    suite: SuitePath,
    options: Flags,
    writer: Annotated[str | None, Option(help="A model; by default, the suite's judge.")] = None,
    judges: Annotated[bool, Option("--judges", help="Draft and try a judge for each.")] = False,
    save: Annotated[bool, Option("--save", help="Add those judges to the suite.")] = False,
    json: AsJson = False,
) -> None:
    """Group the failures into named modes, and draft a judge for each."""
    from workbench.features.analyze import analyzing

    with stdout_to_stderr():
        analysis = analyzing.analyze(suite, writer=writer, judges=judges, save=save, **options)
    say_result(analysis, json)
    if not analysis.complete:
        raise Exit(INCONCLUSIVE)
