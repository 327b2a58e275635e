"""The `grow` command."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from workbench.core.errors import InputError
from workbench.terminal.flags import SET_UP, AsJson, Flags, SuitePath, call_flags
from workbench.terminal.output import INCONCLUSIVE, say, say_json, stdout_to_stderr

app = Typer()


@app.command(rich_help_panel=SET_UP)
@call_flags
def grow(
    suite: SuitePath,
    options: Flags,
    count: Annotated[int | None, Option(help="How many to draft; 10 by default.")] = None,
    about: Annotated[str | None, Option(help="By default, they are like failing cases.")] = None,
    line: Annotated[
        str | None, Option(metavar="TEXT", help="Test this line of the prompt; a part will do.")
    ] = None,
    untested: Annotated[
        bool, Option("--untested", help="Test each line that coverage calls untested.")
    ] = False,
    variant: Annotated[str | None, Option(help="Whose lines; by default, the last one's.")] = None,
    writer: Annotated[str | None, Option(help="A model; by default, the suite's judge.")] = None,
    out: Annotated[Path, Option(help="The sheet of drafts to write.")] = Path("drafted.csv"),
    confirm: Annotated[Path | None, Option(metavar="SHEET", help="Add its confirmed rows.")] = None,
    json: AsJson = False,
) -> None:
    """Have a model draft new cases as a sheet to check, or add the confirmed ones to the suite."""
    from workbench.features.grow import growing
    from workbench.features.production.mining import candidate_rows, confirm_sheet
    from workbench.files.export import check_export

    if confirm is not None:
        warnings: list[str] = []
        added = confirm_sheet(suite, confirm, warnings.append)
        if json:
            say_json({"added": added, "warnings": warnings})
        else:
            say(f"Cases added: {len(added)}", *(f"Added, with a doubt: {w}" for w in warnings))
        return
    check_export(out)
    if out.exists():
        raise InputError(f"{out} exists, and may have been filled in. Name a new file with --out.")
    with stdout_to_stderr():
        drafts = growing.grow(
            suite,
            count=count,
            about=about,
            line=line,
            untested=untested,
            variant=variant,
            writer=writer,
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
            say(f"Check {out}, write yes under `confirm`, and run this again with --confirm {out}.")
    if not drafts.complete:
        raise Exit(INCONCLUSIVE)
