"""The `analyze` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import AsJson, Flags, SuitePath, call_flags, model_in
from workbench.terminal.output import INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


@app.command()
@call_flags
def analyze(
    suite: SuitePath,
    options: Flags,
    variants: Annotated[
        list[str] | None,
        Option(
            "--variant",
            metavar="NAME",
            help="Run and analyze only this variant. Repeat the flag for several.",
        ),
    ] = None,
    writer: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="The model that groups failures and drafts judges. By default, the suite's judge.",
        ),
    ] = None,
    judges: Annotated[
        bool, Option("--judges", help="Draft a judge for each mode, and test it on ratings.")
    ] = False,
    save: Annotated[
        bool, Option("--save", help="Add the judges from --judges to the suite's graders.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Group failed answers into named failure modes.

    It runs the dev cases, and groups the failures by people's notes or else by the graders'
    reasons. With no writer, an embedded model groups them at no cost. The exit code is 3 if an
    error or the cost cap left the analysis incomplete.

    Examples:
        workbench analyze my-suite
        workbench analyze my-suite --variant v1
        workbench analyze my-suite --writer openai:gpt-5.6-sol --judges --save
    """
    from workbench.features.analyze import analyzing

    with stdout_to_stderr():
        analysis = analyzing.analyze(
            suite, variants=variants, writer=model_in(writer), judges=judges, save=save, **options
        )
    say_result(analysis, json)
    if not analysis.complete:
        raise Exit(INCONCLUSIVE)
