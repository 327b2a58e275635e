"""The commands that run a suite, and say what that would take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from workbench.cli.flags import Json, SuitePath, call_flags, flag_group
from workbench.cli.output import (
    INCONCLUSIVE,
    complain,
    say,
    say_json,
    say_result,
    say_table,
    users_code,
)

if TYPE_CHECKING:
    from workbench.analysis.results import Results


part_flags = flag_group(
    "part",
    variants=Annotated[list[str] | None, Option("--variant", help="Only this one; repeatable.")],
    tags=Annotated[list[str] | None, Option("--tag", help="Only cases with this; repeatable.")],
    split=Annotated[str | None, Option(help="dev (the default), holdout or all.")],
    limit=Annotated[int | None, Option(min=1, help="Only so many cases, the same each time.")],
)


@call_flags
@part_flags
def run(
    suite: SuitePath,
    options: dict[str, Any],
    part: dict[str, Any],
    log: Annotated[Path | None, Option(help="Append the cells to this debug log.")] = None,
    out: Annotated[Path | None, Option(help="Write the cells as .csv, .jsonl or .xlsx.")] = None,
    classify: Annotated[bool, Option("--classify", help="Have the judge class failures.")] = False,
    json: Json = False,
) -> None:
    """Run every variant on every case, and show the winner and the regressions."""
    from workbench.api import running
    from workbench.api.calling import given
    from workbench.api.suite import load
    from workbench.core.roles import needed_judge
    from workbench.files.export import check_export
    from workbench.files.output import check_writable

    if out is not None:
        check_export(out)
    if log is not None:
        check_writable(log)
    with users_code():
        loaded = load(suite)
        if classify:
            needed_judge(loaded)
        result = running.run(loaded, **given(part), **options)
        result = result.classify() if classify else result
    if out is not None:
        result.export(out)
    if log is not None:
        result.export_log(log)
    if json:
        say_json(result.to_dict())
    else:
        _show(result._results)
    complain(*result._results.warnings())
    raise Exit(0 if result.complete else INCONCLUSIVE)


def _show(results: "Results") -> None:
    from workbench.views.table import samples, totals_rows

    say(f"{results.suite.name}: {results.headline()}")
    if results.lead:
        say(str(results.lead))
    say_table(totals_rows(results))
    say(*samples(results), results.spending())


@call_flags
@part_flags
def estimate(
    suite: SuitePath,
    options: dict[str, Any],
    part: dict[str, Any],
    json: Json = False,
) -> None:
    """Show the calls that a run would make, and their likely cost."""
    from workbench.api import costs
    from workbench.api.calling import given

    with users_code():
        result = costs.estimate(suite, **given(part), **options)
    say_result(result, json)
