"""The `estimate` command."""

from pathlib import Path

from typer import Exit, Typer

from workbench.terminal.flags import (
    AsJson,
    Flags,
    Recursive,
    SuitePaths,
    call_flags,
    part_flags,
)
from workbench.terminal.output import say_result, stdout_to_stderr
from workbench.terminal.several import are_several, say_outcomes, worst_exit_code

app = Typer()


@app.command()
@call_flags
@part_flags
def estimate(
    suites: SuitePaths,
    options: Flags,
    part: Flags,
    recursive: Recursive = False,
    json: AsJson = False,
) -> None:
    """Show how many calls a run needs, and their likely cost.

    It calls no model. Replies that are already stored are not counted.

    Examples:
        workbench estimate my-suite
        workbench estimate my-suite --variant v2 --repeats 3
        workbench estimate evals --recursive
    """
    from workbench.core.options import given
    from workbench.features.costs import estimating as costs

    if are_several(suites, recursive):
        raise Exit(_estimate_several(suites, recursive, part=part, options=options, as_json=json))
    with stdout_to_stderr():
        result = costs.estimate(suites[0], **given(part), **options)
    say_result(result, json)


def _estimate_several(
    paths: list[Path], recursive: bool, *, part: Flags, options: Flags, as_json: bool
) -> int:
    from workbench.features.costs.several import estimate_all
    from workbench.results.projects.project import Project

    with stdout_to_stderr():
        outcomes, total = estimate_all(
            Project(paths, recursive=recursive), part=part, options=options
        )
    exit_code = worst_exit_code(outcomes)
    label = "Without the suites that have no estimate" if exit_code else "In all"
    say_outcomes(
        outcomes, overall=total.to_dict(), closing=[f"{label}: {total!r}"], as_json=as_json
    )
    return exit_code
