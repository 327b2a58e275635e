"""The `grow` command."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from workbench.core.errors import InputError
from workbench.terminal.flags import AsJson, Flags, SuitePath, call_flags, model_in
from workbench.terminal.output import INCONCLUSIVE, say, say_json, stdout_to_stderr

app = Typer()


@app.command()
@call_flags
def grow(
    suite: SuitePath,
    options: Flags,
    count: Annotated[
        int | None,
        Option(help="Draft this many cases. By default 10, or one for each line if that is more."),
    ] = None,
    about: Annotated[
        str | None,
        Option(help="Draft cases on this subject. By default, cases like those that last failed."),
    ] = None,
    line: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help="Draft cases that test the line of the prompt that contains this text.",
        ),
    ] = None,
    untested: Annotated[
        bool,
        Option("--untested", help="Draft cases for each line that `coverage` found untested."),
    ] = False,
    variant: Annotated[
        str | None,
        Option(help="Take the lines from this variant's prompt. By default, the last variant."),
    ] = None,
    writer: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Have this model, or file.py:function, write the drafts. "
            "By default, the suite's judge.",
        ),
    ] = None,
    out: Annotated[Path, Option(help="Write the drafts to this file.")] = Path("drafted.csv"),
    confirm: Annotated[
        Path | None,
        Option(metavar="SHEET", help="Add the drafts that you marked yes in this file as cases."),
    ] = None,
    json: AsJson = False,
) -> None:
    """Have a model draft new cases for you to check.

    The drafts go to a sheet. Write yes in its `confirm` column for each good draft, and then run
    the command again with --confirm to add them to the suite.

    Examples:
        workbench grow my-suite --count 20 --about "refunds in euros" --writer openai:gpt-5
        workbench grow my-suite --confirm drafted.csv
        workbench grow my-suite --untested --out untested.csv
        workbench grow my-suite --line "promise a discount" --variant v2 --out discount.csv
    """
    from workbench.features.grow import growing
    from workbench.features.production.mining import candidate_rows, confirm_sheet
    from workbench.files.export import check_export

    if confirm is not None:
        warnings: list[str] = []
        added = confirm_sheet(suite, confirm, warnings.append)
        if json:
            say_json({"added": added, "warnings": warnings})
        else:
            say(f"Cases added: {len(added)}", *(f"Added, but check: {w}" for w in warnings))
        return
    check_export(out)
    if out.exists():
        raise InputError(
            f"{out} already exists, and may hold your work. Name a new file with --out."
        )
    with stdout_to_stderr():
        drafts = growing.grow(
            suite,
            count=count,
            about=about,
            line=line,
            untested=untested,
            variant=variant,
            writer=model_in(writer),
            **options,
        )
    rows = candidate_rows(drafts)
    written = None
    if rows:
        drafts.export_sheet(out)
        written = out
    if json:
        facts = {
            "candidates": rows,
            "file": written,
            "warnings": drafts.warnings,
            "complete": drafts.complete,
        }
        say_json(facts)
    else:
        say(repr(drafts))
        if written:
            say(
                f"Check the drafts in {out}, and write yes under `confirm` for each good one. "
                f"Then run this again with --confirm {out}."
            )
    if not drafts.complete:
        raise Exit(INCONCLUSIVE)
