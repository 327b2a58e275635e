"""Linting a suite, and showing the findings."""

from pathlib import Path

from workbench.engine.settings import settings_in
from workbench.features.lint.checks import Finding, check_suite
from workbench.results.past_runs import past_runs
from workbench.results.run import Run
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.util.notebook import headless

_PAST_VERSIONS = 20  # prompt versions whose runs are read


class Findings(list[Finding]):
    """The list of problems that `wb.lint` found in a suite, the most serious first.

    Each item is a `Finding`. Printing the list shows one finding on each line.

    Example:
        findings = wb.lint("my-suite")
        print(findings)
    """

    def __repr__(self) -> str:
        if not self:
            return "No findings."
        return "\n".join(f"{finding.rule}: {finding}" for finding in self)

    def _repr_html_(self) -> str:
        from workbench.results.views.html import render

        return render("features/lint/lint.html", findings=self, folded=headless())


def lint(suite: SuiteLike, *, store: str | Path | None = None) -> Findings:
    """Find the problems that make a suite a weak or misleading test.

    It reads the cases, the prompts, the graders and the stored runs. It calls no model.

    Args:
        suite: A `Suite`, or the path of its file or folder.
        store: The folder of the store. By default it is `.workbench` beside the suite.

    Returns:
        The `Findings`. Problems that make results wrong come first, then weak graders, and then
        advice on the set of cases. The list is empty if nothing was found.

    Example:
        findings = wb.lint("my-suite")
        assert "conflict" not in [finding.rule for finding in findings]
    """
    return _findings(as_suite(suite), store, at_hand=None)


def lint_to_show(suite: SuiteLike, store: Path, at_hand: Run | None = None) -> Findings:
    """Lint a suite without naming any holdout case, for the widget and the report.

    A run that is `at_hand` is not read from the store again.
    """
    suite = as_suite(suite)
    holdout_ids = {case.id for case in suite.cases if case.split == "holdout"}
    shown = Findings()
    for finding in _findings(suite, store, at_hand):
        dev_ids = [case_id for case_id in finding.cases if case_id not in holdout_ids]
        shown.append(finding._replace(cases=dev_ids))
    return shown


def _findings(suite: Suite, store: str | Path | None, at_hand: Run | None) -> Findings:
    settings = settings_in(suite.folder, {"store": store})
    if not settings.folder.is_dir():
        return Findings(check_suite(suite, past=[]))
    past = past_runs(suite, settings, versions=_PAST_VERSIONS, at_hand=at_hand)
    return Findings(check_suite(suite, past))
