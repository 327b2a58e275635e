"""The `gate` and `baseline` commands."""

from pathlib import Path

from typer import Exit, Typer

from workbench.features.gate import flags
from workbench.terminal.flags import (
    DECIDE,
    AsJson,
    Candidate,
    Flags,
    Recursive,
    SuitePath,
    SuitePaths,
    call_flags,
)
from workbench.terminal.output import say, say_json, stdout_to_stderr
from workbench.terminal.several import are_several, say_outcomes, spent, worst_exit_code

app = Typer()
baseline = Typer(help="Keep an accepted baseline for the gate.", no_args_is_help=True)
app.add_typer(baseline, name="baseline", rich_help_panel=DECIDE)


@app.command(rich_help_panel=DECIDE)
@call_flags
@flags.summary_flags
@flags.gate_flags
def gate(
    suites: SuitePaths,
    options: Flags,
    gate_options: Flags,
    summaries: Flags,
    recursive: Recursive = False,
    json: AsJson = False,
) -> None:
    """Block if a change broke a case. Each flip is confirmed by sampling it again."""
    from workbench.features.gate import gating
    from workbench.features.gate.verdict import summaries_of
    from workbench.suite.own_files import check_outputs
    from workbench.suite.suite import load

    wanted = flags.wanted_summaries(summaries)
    if are_several(suites, recursive):
        raise Exit(
            _gate_several(
                suites,
                recursive,
                gate_options=gate_options,
                options=options,
                wanted=wanted,
                as_json=json,
            )
        )
    with stdout_to_stderr():
        loaded = load(suites[0])
        check_outputs(loaded, wanted.values())
        result = gating.gate(loaded, **gate_options, **options)
    check_outputs(loaded, wanted.values())  # again, since the run may have read more files
    if wanted:
        flags.write_summaries(wanted, summaries_of(result))
    if json:
        say_json(result.to_dict())
    else:
        say(repr(result), "", repr(result.run), str(result.run._usage))
    raise Exit(flags.EXIT_CODES[result.verdict])


def _gate_several(
    paths: list[Path],
    recursive: bool,
    *,
    gate_options: Flags,
    options: Flags,
    wanted: dict[str, Path],
    as_json: bool,
) -> int:
    from workbench.features.gate.several import gate_all
    from workbench.features.gate.several_summaries import summaries_of_all
    from workbench.results.projects.bill import Bill
    from workbench.results.projects.project import Project

    bill = Bill(options["max_cost"])
    with stdout_to_stderr():
        project = Project(paths, recursive=recursive)
        verdicts = gate_all(
            project, bill, gate_options=gate_options, options=options, outputs=list(wanted.values())
        )
    flags.write_summaries(wanted, summaries_of_all(verdicts, spent(bill)))
    overall = {"verdict": verdicts.verdict, "notes": verdicts.notes, **bill.total.totals()}
    closing = [*verdicts.notes, f"Gate: {verdicts.verdict}. {verdicts.tally}.", spent(bill)]
    say_outcomes(verdicts.outcomes, overall=overall, closing=closing, as_json=as_json)
    return worst_exit_code(verdicts.outcomes)


@baseline.command()
@call_flags
def accept(
    suite: SuitePath, options: Flags, variant: Candidate = None, json: AsJson = False
) -> None:
    """Sample each case three times, and write the results beside the suite, for git."""
    from workbench.features.gate import gating

    with stdout_to_stderr():
        path, accepted, warnings = gating.accept(suite, variant, options)
    cases = len(accepted.cases)
    passing = len(accepted.passing)
    if json:
        facts = {"variant": accepted.variant, "cases": cases, "passing": passing}
        say_json({"file": path, **facts, "warnings": warnings})
    else:
        say(f"Accepted {accepted.variant}: {passing:,} of {cases:,} always pass.")
        say(*(f"Warning: {warning}" for warning in warnings), f"Wrote {path}. Commit it.")
