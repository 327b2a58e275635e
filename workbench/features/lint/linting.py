"""Checking a suite for weaknesses."""

from __future__ import annotations

from pathlib import Path

from workbench.engine.waiting import settings_in
from workbench.features.lint.checks import Finding, lint_suite
from workbench.results.recording import past_runs
from workbench.suite.suite import SuiteLike, as_suite
from workbench.suite.weak_graders import weaknesses


class Findings(list[Finding]):
    """Each has a `rule`, a `message` and the ids of its `cases`."""

    def __repr__(self) -> str:
        return "\n".join(f"{finding.rule}: {finding}" for finding in self) or "No findings."

    def _repr_html_(self) -> str:
        from workbench.results.views.html import render

        return render("features/lint/lint.html", findings=self)


def lint(suite: SuiteLike, *, store: str | Path | None = None) -> Findings:
    """What makes the suite a weak test, by its cases, prompts and history. It calls nothing."""
    suite = as_suite(suite)
    weak = [Finding(*weakness) for weakness in weaknesses(suite)]
    settings = settings_in(suite.folder, {"store": store})
    past = past_runs(suite, settings, versions=20) if settings.folder.is_dir() else []
    return Findings(lint_suite(suite, past, weak))


def lint_to_show(suite: SuiteLike, store: Path) -> Findings:
    """For the widget and the report, which name no holdout case."""
    suite = as_suite(suite)
    hidden, found = {c.id for c in suite.cases if c.split == "holdout"}, lint(suite, store=store)
    return Findings(f._replace(cases=[c for c in f.cases if c not in hidden]) for f in found)
