"""The `lint` command."""

from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit, Typer

from workbench.terminal.flags import AsJson, Recursive, Store, SuitePaths
from workbench.terminal.output import say, say_json, stdout_to_stderr
from workbench.terminal.several import are_several, say_outcomes, worst_exit_code
from workbench.util.formatting import counted
from workbench.util.values import Json

if TYPE_CHECKING:
    from workbench.features.lint.linting import Findings
    from workbench.suite.suite import Suite

app = Typer()


@app.command()
def lint(
    suites: SuitePaths, store: Store = None, recursive: Recursive = False, json: AsJson = False
) -> None:
    """Find problems that make a suite a weak test.

    It lists the most serious problems first, and calls no model. Findings are advice, so they do
    not make the command fail.

    Examples:
        workbench lint my-suite
        workbench lint my-suite --json
    """
    from workbench.features.lint import linting

    if are_several(suites, recursive):
        raise Exit(_lint_several(suites, recursive, store=store, as_json=json))
    with stdout_to_stderr():
        findings = linting.lint(suites[0], store=store)
    if json:
        say_json(_as_json(findings))
    else:
        say(repr(findings))


def _as_json(findings: "Findings") -> Json:
    return {"findings": [finding._asdict() for finding in findings]}


def _lint_several(paths: list[Path], recursive: bool, *, store: Path | None, as_json: bool) -> int:
    from workbench.features.lint import linting
    from workbench.results.projects.bill import Bill
    from workbench.results.projects.outcome import SuiteOutcome
    from workbench.results.projects.project import Project

    def lint_one(suite: "Suite") -> SuiteOutcome:
        findings = linting.lint(suite, store=store)
        text = repr(findings) if findings else ""
        return SuiteOutcome(
            "done", counted(len(findings), "finding"), _as_json(findings), text=text
        )

    with stdout_to_stderr():
        outcomes = Project(paths, recursive=recursive).each(lint_one, Bill())
    say_outcomes(outcomes, overall={}, closing=[], as_json=as_json)
    return worst_exit_code(outcomes)
