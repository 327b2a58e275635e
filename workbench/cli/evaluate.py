"""The commands that run a suite, and say what that would take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from workbench.cli.flags import Json, SuitePath, call_flags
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

_MOST_LISTED = 10

Variants = Annotated[list[str] | None, Option(help="Only this variant; repeatable.")]
Tags = Annotated[list[str] | None, Option(help="Only cases with this tag; repeatable.")]
Split = Annotated[str, Option(help="dev, holdout or all.")]


@call_flags
def run(
    suite: SuitePath,
    options: dict[str, Any],
    variant: Variants = None,
    tag: Tags = None,
    split: Split = "dev",
    log: Annotated[Path | None, Option(help="Append the cells to this debug log.")] = None,
    out: Annotated[Path | None, Option(help="Write the cells as .csv, .jsonl or .xlsx.")] = None,
    classify: Annotated[bool, Option("--classify", help="Have the judge class failures.")] = False,
    json: Json = False,
) -> None:
    """Run every variant on every case, and show the winner and the regressions."""
    from workbench.api import running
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
        result = running.run(loaded, variants=variant, tags=tag, split=split, **options)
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
    from workbench.core.values import shorten
    from workbench.views.table import totals_rows

    say(f"{results.suite.name}: {results.headline()}", *[str(results.lead)] * bool(results.lead))
    say_table(totals_rows(results))
    for variant, column in results.matrix.squares.items():
        if regressed := results.changed(variant, "regressed"):
            say(f"Regressed in {variant} (unconfirmed):")
            for case_id in regressed[:_MOST_LISTED]:
                cell = column[case_id].typical
                label = shorten(" ".join((cell.case.name or cell.case.input).split()), 50)
                say(f"  ▼ {case_id}  {label}  {shorten(cell.reason, 100)}")
            if len(regressed) > _MOST_LISTED:
                say(f"  and {len(regressed) - _MOST_LISTED:,} more; --out lists every cell")
    classes = results.failure_counts()
    if set(classes) - {"unclassified"}:
        say("Failures: " + ", ".join(f"{name} {count.total()}" for name, count in classes.items()))
    say(results.spending())


@call_flags
def estimate(
    suite: SuitePath,
    options: dict[str, Any],
    variant: Variants = None,
    tag: Tags = None,
    split: Split = "dev",
    json: Json = False,
) -> None:
    """Show the calls that a run would make, and their likely cost."""
    from workbench.api import costs

    with users_code():
        result = costs.estimate(suite, variants=variant, tags=tag, split=split, **options)
    say_result(result, json)
