"""The `review` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from workbench.terminal.flags import AsJson, Store, SuitePath
from workbench.terminal.output import say, say_json, say_result

app = Typer()


Sheet = Annotated[Path, Argument(help="The spreadsheet: a .csv or .xlsx file.")]


review = Typer(help="Have people rate the answers of the latest run.", no_args_is_help=True)

app.add_typer(review, name="review")


@review.command("export")
def export_sheet(
    suite: SuitePath,
    sheet: Sheet,
    queue: Annotated[
        str | None,
        Option(
            help="Which answers to write: sample, failures or all. "
            "By default, the suite's `review.queue`, or else sample."
        ),
    ] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Write a spreadsheet of answers for people to rate.

    The sheet shows no variant and no grade. Raters fill in `verdict` with pass or fail, and may
    add scores and a note. Read the sheet back with `workbench review import`.

    Examples:
        workbench review export my-suite sheet.xlsx
        workbench review export my-suite sheet.csv --queue all
    """
    from workbench.features.review.reviewing import Review

    Review(suite, store=store, queue=queue).export_sheet(sheet)
    if json:
        say_json({"file": sheet})
    else:
        say(f"Wrote {sheet}")


@review.command("import")
def import_sheet(
    suite: SuitePath,
    sheet: Sheet,
    rater: Annotated[
        str | None, Option(help="The name to save ratings under, for rows that name no rater.")
    ] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Save the ratings from a spreadsheet.

    It reads a sheet from `workbench review export`, or your own table of ratings. If any row has
    an error, nothing is saved.

    Examples:
        workbench review import my-suite sheet.xlsx --rater me
    """
    from workbench.features.review.reviewing import Review

    count = Review(suite, rater, store=store).import_sheet(sheet)
    if json:
        say_json({"ratings": count})
    else:
        say(f"Ratings imported: {count}")


@review.command()
def status(suite: SuitePath, store: Store = None, json: AsJson = False) -> None:
    """Show how well raters and the judge agree.

    It also shows how many answers are rated, and each variant's pass rate after correcting the
    judge's mistakes.

    Examples:
        workbench review status my-suite
    """
    from workbench.features.review.reviewing import Review

    say_result(Review(suite, store=store), json)


@review.command()
def move(suite: SuitePath, store: Store = None, json: AsJson = False) -> None:
    """Copy ratings from the store to the suite's ratings file.

    Run it once after you add the key `ratings` to a suite that already has ratings.

    Examples:
        workbench review move my-suite
    """
    from workbench.features.review.reviewing import move_ratings

    count = move_ratings(suite, store)
    if json:
        say_json({"ratings": count})
    else:
        say(f"Ratings moved: {count}")
