"""The `improve` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import DECIDE, AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


@app.command(rich_help_panel=DECIDE)
@call_flags
def improve(
    suite: SuitePath,
    options: Flags,
    variant: Annotated[str | None, Option(help="By default, the last one.")] = None,
    writer: Annotated[str | None, Option(help="A model; by default, the suite's judge.")] = None,
    max_calls: Annotated[int | None, Option(min=1, help="2,000 by default.")] = None,
    edit: Annotated[list[str] | None, Option(help="Also `user` or `tools`; repeatable.")] = None,
    metric: Annotated[str | None, Option(help="Raise this in place of the pass rate.")] = None,
    grader: Annotated[str | None, Option(help="Improve this judge, against ratings.")] = None,
    no_examples: Annotated[bool, Option("--no-examples", help="Change only instructions.")] = False,
    model: Annotated[str | None, Option(help="Move to this model, and match the old one.")] = None,
    save: Annotated[bool, Option("--save", help="Add it, if the holdout confirms it.")] = False,
    json: AsJson = False,
) -> None:
    """Search for a better prompt on the dev cases, and test it on the holdout."""
    from workbench.features.improve import improving

    with stdout_to_stderr():
        result = improving.improve(
            suite,
            variant=variant,
            writer=writer,
            max_calls=max_calls,
            edit=edit,
            metric=metric,
            grader=grader,
            examples=not no_examples,
            model=model,
            save=save,
            **options,
        )
    say_result(result, json)
    if not result.complete:
        raise Exit(INCONCLUSIVE)
