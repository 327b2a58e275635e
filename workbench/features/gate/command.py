"""The `gate` and `baseline` commands."""

from typer import Exit, Typer

from workbench.features.gate import flags
from workbench.terminal.flags import DECIDE, AsJson, Candidate, Flags, SuitePath, call_flags
from workbench.terminal.output import say, say_json, stdout_to_stderr

app = Typer()
baseline = Typer(help="Keep an accepted baseline for the gate.", no_args_is_help=True)
app.add_typer(baseline, name="baseline", rich_help_panel=DECIDE)


@app.command(rich_help_panel=DECIDE)
@call_flags
@flags.summary_flags
@flags.gate_flags
def gate(
    suite: SuitePath, options: Flags, gate_options: Flags, summaries: Flags, json: AsJson = False
) -> None:
    """Block if a change broke a case. Each flip is confirmed by sampling it again."""
    from workbench.features.gate import gating
    from workbench.features.gate.verdict import summaries_of
    from workbench.suite.own_files import check_outputs
    from workbench.suite.suite import load

    wanted = flags.wanted_summaries(summaries)
    with stdout_to_stderr():
        loaded = load(suite)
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
