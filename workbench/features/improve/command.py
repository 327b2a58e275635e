"""The `improve` command."""

from typing import Annotated

from typer import Exit, Option, Typer

from workbench.terminal.flags import AsJson, Flags, SuitePath, call_flags, model_in
from workbench.terminal.output import INCONCLUSIVE, say_result, stdout_to_stderr

app = Typer()


@app.command()
@call_flags
def improve(
    suite: SuitePath,
    options: Flags,
    variant: Annotated[
        str | None, Option(help="Start from this variant. By default, the last one.")
    ] = None,
    writer: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Have this model, or file.py:function, write the new prompts. "
            "To give it a price or an address, write its keys in braces, as in a suite. "
            "By default, the suite's judge.",
        ),
    ] = None,
    max_calls: Annotated[
        int | None,
        Option(min=1, help="Use at most this many calls, stored ones included. By default, 2,000."),
    ] = None,
    edit: Annotated[
        list[str] | None,
        Option(
            metavar="PART",
            help="Also let the writer change the user template (`user`) or the tools' "
            "descriptions (`tools`). You can give both.",
        ),
    ] = None,
    metric: Annotated[
        str | None,
        Option(help="Raise this metric, such as score or macro_f1. By default, the pass rate."),
    ] = None,
    grader: Annotated[
        str | None,
        Option(help="Improve this judge's criteria instead, so that it agrees with your ratings."),
    ] = None,
    no_examples: Annotated[
        bool,
        Option("--no-examples", help="Change only the instructions, and add no example turns."),
    ] = False,
    model: Annotated[
        str | None,
        Option(
            help="Adapt the prompt to this model, and compare it with the variant's own model. "
            "To give it a price or an address, write its keys in braces, as in a suite."
        ),
    ] = None,
    save: Annotated[
        bool, Option("--save", help="Add the proposal to the suite, if the holdout confirms it.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Search for a better prompt, and test it on the holdout.

    A model, the writer, reads failing dev cases and proposes edits. The search keeps the edits that
    help. Your files change only if you pass --save.

    Examples:
        workbench improve my-suite --writer openai:gpt-5 --max-calls 1000 --save
        workbench improve my-suite --variant v1 --edit user --no-examples --metric score
        workbench improve my-suite --model openai:gpt-5-mini
        workbench improve my-suite --grader tone
    """
    from workbench.features.improve import improving

    with stdout_to_stderr():
        result = improving.improve(
            suite,
            variant=variant,
            writer=model_in(writer),
            max_calls=max_calls,
            edit=edit,
            metric=metric,
            grader=grader,
            examples=not no_examples,
            model=model_in(model),
            save=save,
            **options,
        )
    say_result(result, json)
    if not result.complete:
        raise Exit(INCONCLUSIVE)
