"""The `race` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import BLOCKED, INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


@app.command()
@call_flags
def race(
    suite: SuitePath,
    options: Flags,
    within: Annotated[
        float, Option(help="Treat a gap in pass rate of up to this size as a tie.")
    ] = 0.01,
    cheapest: Annotated[
        bool, Option("--cheapest", help="Find the cheapest variant that ties with the best.")
    ] = False,
    at_least: Annotated[
        float | None,
        Option(help="Find the cheapest variant that reaches this pass rate. Exit 1 if none does."),
    ] = None,
    variant: Annotated[
        list[str] | None,
        Option(help="Race this variant. Give the flag once for each. By default, all variants."),
    ] = None,
    tag: Annotated[
        list[str] | None, Option(help="Use only the cases with this tag. You can repeat the flag.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Find the best of many variants with few calls.

    All variants start on the same dev cases. A variant drops out once it is unlikely to win.

    Examples:
        workbench race my-suite
        workbench race my-suite --cheapest --within 0.03
        workbench race my-suite --at-least 0.9 --variant v1 --variant v2 --tag billing
    """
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
