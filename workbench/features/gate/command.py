"""The `gate` and `baseline` commands."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from workbench.features.gate import flags
from workbench.terminal.flags import (
    AsJson,
    Flags,
    Recursive,
    SuitePath,
    SuitePaths,
    call_flags,
)
from workbench.terminal.output import say, say_json, stdout_to_stderr
from workbench.terminal.several import are_several, say_outcomes, spent, worst_exit_code

app = Typer()
baseline = Typer(help="Save results for later gates to compare with.", no_args_is_help=True)
app.add_typer(baseline, name="baseline")


@app.command()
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
    """Decide whether a change may ship.

    The gate compares a candidate with a baseline, case by case. On a noisy model, a case that goes
    from pass to fail is sampled again before it counts. The command exits 0 for a pass, 1 if the
    change is blocked, and 3 if the verdict is inconclusive.

    Examples:
        workbench gate my-suite
        workbench gate my-suite --baseline v1 --candidate v2 --blame
        workbench gate . --recursive --against main --markdown summary.md --junit junit.xml
        workbench gate my-suite --accepted --reuse --show-holdout
        workbench gate my-suite --min-pass-rate 0.9 --max-regression-rate 0.02
        workbench gate my-suite --layers --min-gain 0.1
        workbench gate my-suite --strict
    """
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
    suite: SuitePath,
    options: Flags,
    variant: Annotated[
        str | None, Option(metavar="NAME", help="The variant to accept. By default, the last one.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Save today's results for later gates to compare with.

    The command samples each case three times, or once if the model is deterministic. It writes the
    results to baseline.json beside the suite. Commit that file, and use it with
    `workbench gate --accepted`.

    Examples:
        workbench baseline accept my-suite
        workbench baseline accept my-suite --variant v1
    """
    from workbench.features.gate import gating

    with stdout_to_stderr():
        path, accepted, warnings = gating.accept(suite, variant, options)
    cases = len(accepted.cases)
    passing = len(accepted.passing)
    if json:
        facts = {"variant": accepted.variant, "cases": cases, "passing": passing}
        say_json({"file": path, **facts, "warnings": warnings})
    else:
        say(f"Accepted {accepted.variant}: {passing:,} of {cases:,} cases pass every time.")
        say(*(f"Warning: {warning}" for warning in warnings), f"Wrote {path}. Commit it.")
