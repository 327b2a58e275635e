"""The commands for judges and human review."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from workbench.cli.flags import Json, Store, SuitePath, call_flags
from workbench.cli.output import INCONCLUSIVE, say, say_json, say_result, users_code

Criteria = Annotated[str | None, Option(help="What makes one output better.")]
Sheet = Annotated[Path, Argument(help="A .csv or .xlsx file.")]

review = Typer(help="Have people rate the latest run's outputs.", no_args_is_help=True)


@call_flags
def compare(
    suite: SuitePath,
    options: dict[str, Any],
    baseline: Annotated[str | None, Option(help="By default, the suite's baseline.")] = None,
    candidate: Annotated[str | None, Option(help="By default, the last variant.")] = None,
    criteria: Criteria = None,
    min_win_rate: Annotated[float | None, Option(help="To ship; 0.6 by default.")] = None,
    min_cases: Annotated[int | None, Option(help="To ship; 50 by default.")] = None,
    json: Json = False,
) -> None:
    """Have the judge pick between two variants on each case, in both orders."""
    from workbench.api import comparing

    with users_code():
        result = comparing.compare(
            suite,
            baseline=baseline,
            candidate=candidate,
            criteria=criteria,
            min_win_rate=min_win_rate,
            min_cases=min_cases,
            **options,
        )
    say_result(result, json)
    raise Exit(INCONCLUSIVE if result.errors else 0)


@call_flags
def calibrate(
    suite: SuitePath,
    options: dict[str, Any],
    pairs: Annotated[Path, Option(help="A table with the columns input, better and worse.")],
    criteria: Criteria = None,
    json: Json = False,
) -> None:
    """Test the judge on pairs whose better side is known."""
    from workbench.api import comparing

    with users_code():
        result = comparing.calibrate(suite, pairs, criteria=criteria, **options)
    say_result(result, json)
    raise Exit(INCONCLUSIVE if result.errors else 0)


@review.command("export")
def export_sheet(suite: SuitePath, sheet: Sheet, store: Store = None, json: Json = False) -> None:
    """Write the review queue as a spreadsheet to fill in."""
    from workbench.api.reviewing import ReviewBook

    ReviewBook(suite, store=store).export_sheet(sheet)
    say_json({"file": sheet}) if json else say(f"Wrote {sheet}")


@review.command("import")
def import_sheet(
    suite: SuitePath,
    sheet: Sheet,
    rater: Annotated[str | None, Option(help="For rows that name no rater.")] = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Save the ratings in a filled spreadsheet: all of them, or none."""
    from workbench.api.reviewing import ReviewBook

    count = ReviewBook(suite, rater, store=store).import_sheet(sheet)
    say_json({"ratings": count}) if json else say(f"Ratings imported: {count}")


@review.command()
def status(suite: SuitePath, store: Store = None, json: Json = False) -> None:
    """Show how far raters agree, with each other and with the judge."""
    from workbench.api.reviewing import ReviewBook

    say_result(ReviewBook(suite, store=store), json)
