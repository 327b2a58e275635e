"""The `review` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from workbench.terminal.flags import JUDGES, AsJson, Store, SuitePath
from workbench.terminal.output import say, say_json, say_result

app = Typer()


Sheet = Annotated[Path, Argument(help="A .csv or .xlsx file.")]


review = Typer(help="Have people rate the latest run's outputs.", no_args_is_help=True)

app.add_typer(review, name="review", rich_help_panel=JUDGES)


@review.command("export")
def export_sheet(
    suite: SuitePath,
    sheet: Sheet,
    queue: Annotated[str | None, Option(help="sample, failures or all.")] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Write the review queue as a spreadsheet to fill in."""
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
    rater: Annotated[str | None, Option(help="For rows that name no rater.")] = None,
    store: Store = None,
    json: AsJson = False,
) -> None:
    """Save the ratings in a filled spreadsheet: all of them, or none."""
    from workbench.features.review.reviewing import Review

    count = Review(suite, rater, store=store).import_sheet(sheet)
    if json:
        say_json({"ratings": count})
    else:
        say(f"Ratings imported: {count}")


@review.command()
def status(suite: SuitePath, store: Store = None, json: AsJson = False) -> None:
    """Show how far raters agree, with each other and with the judge."""
    from workbench.features.review.reviewing import Review

    say_result(Review(suite, store=store), json)


@review.command()
def move(suite: SuitePath, store: Store = None, json: AsJson = False) -> None:
    """Copy the ratings in the store into the file that the suite names under `ratings`."""
    from workbench.features.review.reviewing import move_ratings

    count = move_ratings(suite, store)
    if json:
        say_json({"ratings": count})
    else:
        say(f"Ratings moved: {count}")
