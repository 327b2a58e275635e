"""The `race` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import DECIDE, AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import BLOCKED, INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


@app.command(rich_help_panel=DECIDE)
@call_flags
def race(
    suite: SuitePath,
    options: Flags,
    within: Annotated[float, Option(help="A gap in pass rate that does not matter.")] = 0.01,
    cheapest: Annotated[bool, Option("--cheapest", help="The cheapest within that.")] = False,
    at_least: Annotated[float | None, Option(help="The cheapest with this pass rate.")] = None,
    variant: Annotated[list[str] | None, Option(help="Only this one; repeatable.")] = None,
    tag: Annotated[list[str] | None, Option(help="Only cases with this; repeatable.")] = None,
    json: AsJson = False,
) -> None:
    """Find the best of many variants, without running each on every case."""
    from workbench.features.race import racing

    with stdout_to_stderr():
        result = racing.race(
            suite,
            within=within,
            cheapest=cheapest,
            at_least=at_least,
            variants=variant,
            tags=tag,
            **options,
        )
    say_result(result, json)
    if not result.complete:
        raise Exit(INCONCLUSIVE)
    if not result.winner:
        raise Exit(BLOCKED)
