"""The commands that give a verdict."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from workbench.cli.flags import Json, SuitePath, call_flags, flag_group
from workbench.cli.output import BLOCKED, INCONCLUSIVE, say, say_json, say_result, users_code
from workbench.core.wording import counted, dollars

_CODES = {"pass": 0, "blocked": BLOCKED, "inconclusive": INCONCLUSIVE}


def _gate(*names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel="Gate", **settings)


rule_flags = flag_group(
    "rules",
    baseline=Annotated[str | None, _gate(help="By default, the suite's baseline.")],
    candidate=Annotated[str | None, _gate(help="By default, the last variant.")],
    accepted=Annotated[
        bool | None, _gate("--accepted", help="Compare with the accepted baseline.")
    ],
    strict=Annotated[bool | None, _gate("--strict", help="Block on any flip, unconfirmed.")],
    min_pass_rate=Annotated[float | None, _gate(help="From 0 to 1.")],
    max_regression_rate=Annotated[float | None, _gate(help="From 0 to 1; 0 by default.")],
    layers=Annotated[bool | None, _gate("--layers", help="Rules first, then judges, then people.")],
    min_gain=Annotated[float | None, _gate(help="The rise in mean judge score that it needs.")],
    blame=Annotated[bool | None, _gate("--blame", help="Name the edits that broke cases.")],
    show_holdout=Annotated[bool | None, _gate("--show-holdout", help="Name holdout cases too.")],
)
summary_flags = flag_group(
    "summaries",
    junit=Annotated[Path | None, _gate(help="Write JUnit XML here.")],
    markdown=Annotated[Path | None, _gate(help="Write a summary for a pull request here.")],
)


def _writable(summaries: dict[str, Path | None]) -> dict[str, Path]:
    from workbench.files.output import check_writable

    wanted = {kind: path for kind, path in summaries.items() if path is not None}
    for path in wanted.values():
        check_writable(path)
    return wanted


def _write(wanted: dict[str, Path], texts: dict[str, Any]) -> None:
    from workbench.files.output import write_text

    for kind, path in wanted.items():
        write_text(path, texts[kind])


@call_flags
@summary_flags
@rule_flags
def gate(
    suite: SuitePath,
    options: dict[str, Any],
    rules: dict[str, Any],
    summaries: dict[str, Any],
    json: Json = False,
) -> None:
    """Block if the candidate broke a case. Each flip is confirmed by sampling it again."""
    from workbench.api import gating

    wanted = _writable(summaries)
    with users_code():
        result = gating.gate(suite, **rules, **options)
    _write(wanted, result._handover() if wanted else {})
    if json:
        say_json(result.to_dict())
    else:
        say(repr(result.run), "", repr(result), result.run._results.spending())
    raise Exit(_CODES[result.verdict])


@call_flags
@summary_flags
@rule_flags
def report(
    suite: SuitePath,
    options: dict[str, Any],
    rules: dict[str, Any],
    summaries: dict[str, Any],
    out: Annotated[Path | None, Option(help="The page. By default, reports/NAME.html.")] = None,
    notebook: Annotated[Path | None, Option(help="Your own notebook, to run instead.")] = None,
    cached: Annotated[bool, Option("--cached", help="Reuse stored replies.")] = False,
    gate: Annotated[bool, Option("--gate", help="Exit as the gate does.")] = False,
    json: Json = False,
) -> None:
    """Run the notebook through papermill on fresh samples, and write one HTML page."""
    from workbench.report.write import write_report

    wanted = _writable(summaries)
    options["fresh"] = options["fresh"] or not cached
    with users_code():
        run, verdict, files, spent = write_report(
            suite, out, notebook, options, rules, gate or bool(wanted)
        )
    _write(wanted, verdict)
    parts = [part["json"] for part in (run, verdict) if part]
    data: dict[str, Any] = {key: value for part in parts for key, value in part.items()}
    data |= files | spent
    data["complete"] = all(part["complete"] for part in parts)
    if json:
        say_json(data)
    else:
        say(*(part["text"] + "\n" for part in (run, verdict) if part))
        bound = "up to " if spent["possibly_billed"] and spent["cost"] else ""
        say(f"{counted(data['calls'], 'call')} · cost {bound}{dollars(spent['cost'])}")
        say(f"Wrote {files['report']}")
    code = _CODES[data.get("verdict", "pass")]
    if code == BLOCKED and gate:
        raise Exit(BLOCKED)
    raise Exit(0 if data["complete"] and code != INCONCLUSIVE else INCONCLUSIVE)


@call_flags
def blame(
    suite: SuitePath,
    options: dict[str, Any],
    baseline: Annotated[str | None, Option(help="By default, the suite's baseline.")] = None,
    candidate: Annotated[str | None, Option(help="By default, the last variant.")] = None,
    credit: Annotated[
        bool, Option("--credit", help="Name the edits that fixed cases too.")
    ] = False,
    json: Json = False,
) -> None:
    """Name the edit that broke each case, and try the prompt without it."""
    from workbench.api import blaming

    with users_code():
        result = blaming.blame(
            suite, baseline=baseline, candidate=candidate, credit=credit, **options
        )
    say_result(result, json)
    raise Exit(0 if result.complete else INCONCLUSIVE)


@call_flags
def accept(
    suite: SuitePath,
    options: dict[str, Any],
    variant: Annotated[str | None, Option(help="By default, the last variant.")] = None,
    json: Json = False,
) -> None:
    """Sample each case three times, and write the results beside the suite, for git."""
    from workbench.api import gating

    with users_code():
        path, accepted, losses = gating.accept(suite, variant, options)
    cases, passing = len(accepted.cases), len(accepted.passing)
    if json:
        facts = {"variant": accepted.variant, "cases": cases, "passing": passing}
        say_json({"file": path, **facts, "warnings": losses})
    else:
        say(f"Accepted {accepted.variant}: {passing:,} of {cases:,} always pass.")
        say(*(f"Warning: {loss}" for loss in losses), f"Wrote {path}. Commit it.")
