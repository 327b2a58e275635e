"""The `estimate` command."""

from typer import Typer

from workbench.terminal.flags import EVALUATE, AsJson, Flags, SuitePath, call_flags, part_flags
from workbench.terminal.output import say_result, stdout_to_stderr

app = Typer()


@app.command(rich_help_panel=EVALUATE)
@call_flags
@part_flags
def estimate(suite: SuitePath, options: Flags, part: Flags, json: AsJson = False) -> None:
    """Show the calls that a run would make, and their likely cost."""
    from workbench.core.options import given
    from workbench.features.costs import estimating as costs

    with stdout_to_stderr():
        result = costs.estimate(suite, **given(part), **options)
    say_result(result, json)
