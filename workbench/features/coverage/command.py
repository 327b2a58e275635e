"""The `coverage` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from workbench.core.coverage import share_of
from workbench.core.errors import InputError
from workbench.terminal.flags import AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import BLOCKED, INCONCLUSIVE, complain, say_result, stdout_to_stderr
from workbench.util.formatting import counted, dollars, percent

if TYPE_CHECKING:
    from workbench.features.coverage.result import Coverage

app = Typer()


@app.command()
@call_flags
def coverage(
    suite: SuitePath,
    options: Flags,
    variant: Annotated[
        str | None, Option(help="Check this variant's prompt. By default, the last variant.")
    ] = None,
    min_coverage: Annotated[
        float | None,
        Option(help="Exit 1 if less than this share of the lines guards a case, such as 0.8."),
    ] = None,
    json: AsJson = False,
) -> None:
    """Find the lines of a prompt that no case tests.

    It leaves lines out of the prompt, and sees which dev cases change. A line guards a case that
    fails without it, and hurts a case that passes without it.

    Examples:
        workbench coverage my-suite
        workbench coverage my-suite --variant v2 --min-coverage 0.8
    """
    from workbench.features.coverage import covering

    if min_coverage is not None and not 0 <= min_coverage <= 1:
        raise InputError(f"--min-coverage is {min_coverage:g}. Give a share, such as 0.8.")
    with stdout_to_stderr():
        result = covering.coverage(suite, variant=variant, **options)
    say_result(result, json)
    if result.calls and not json:
        complain(f"{counted(result.calls, 'call')} · cost {dollars(result.cost)}")
    if not result.complete:
        raise Exit(INCONCLUSIVE)
    if min_coverage:
        _check_minimum(result, min_coverage)


def _check_minimum(result: "Coverage", minimum: float) -> None:
    if result.covered is None:
        complain("No coverage was measured, so --min-coverage cannot be checked.")
        raise Exit(INCONCLUSIVE)
    if result.covered >= minimum:
        return
    if (share_of(result.lines, "guards", "could not tell") or 0) >= minimum:
        complain(
            f"The coverage is below {percent(minimum)} so far, "
            "but the lines marked `could not tell` may make up the gap."
        )
        raise Exit(INCONCLUSIVE)
    complain(f"The coverage, {percent(result.covered)}, is below {percent(minimum)}.")
    raise Exit(BLOCKED)
