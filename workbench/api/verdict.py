"""The gate's answer, as users hold it."""

from __future__ import annotations

from typing import Any

from workbench.analysis.results import Results
from workbench.api.results import Run
from workbench.core.roles import cautions
from workbench.core.values import printable
from workbench.engine.settings import Settings


class Gate:
    """`verdict` is pass, blocked or inconclusive, and `reasons` says why in plain words.

    `regressed`, `fixed`, `unstable`, `drifted` and `unconfirmed` are lists of case ids, and so are
    `added`, `changed` and `removed`, against an accepted baseline. They leave out holdout cases
    unless asked; `holdout` has those totals. `run` is the Run behind the verdict.

    The verdict rests on `compared` of the `cases`, and on so many `rounds` of samples.
    `could_have_missed` is the largest overall drop, from 0 to 1, that those leave plausible.
    """

    def __init__(self, results: Results, settings: Settings) -> None:
        decision = results.decision
        assert decision is not None
        evidence, overall = decision.evidence, decision.overall
        shown, changes = evidence.shown, evidence.case_changes
        self.verdict, self.reasons = decision.verdict, decision.reasons
        self.baseline, self.candidate = decision.question.baseline, decision.question.candidate
        self.regressed, self.fixed = shown(decision.regressed), shown(decision.fixed)
        self.unstable, self.drifted = shown(decision.others("unstable")), shown(decision.drifted)
        self.unconfirmed = shown(decision.others("unconfirmed"))
        self.awaiting_review = decision.awaiting_review
        self.added, self.changed, self.removed = map(shown, changes)
        self.p_value, self.holdout = decision.p_value, decision.holdout
        self.cases, self.compared = len(evidence.matrix.cases), evidence.compared
        self.ungraded, self.decided_by_people = len(evidence.ungraded), evidence.decided_by_people
        self.rounds, self.complete = 1 + len(decision.rounds), decision.complete
        self.could_have_missed = overall and overall.most_missed
        self.warnings = decision.warnings + [note for note in [results.error_note()] if note]
        self.warnings += [*results.notes, *cautions(results.suite)]
        self.blame = results.blame.lines() if results.blame else []
        self.calls, self.cost, self.run_id = results.calls, results.cost, results.run_id
        self.possibly_billed = results.possibly_billed
        self.run = Run(results, settings)

    def to_dict(self) -> dict[str, Any]:
        """What `workbench gate --json` prints."""
        return {name: value for name, value in vars(self).items() if name != "run"}

    def to_junit(self) -> str:
        """JUnit XML, with a test for the verdict and one for each case."""
        from workbench.views.junit import junit_xml

        return junit_xml(self.run._results)

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        from workbench.views.markdown import gate_markdown

        return gate_markdown(self.run._results)

    def _handover(self) -> dict[str, Any]:
        texts = {"text": repr(self), "junit": self.to_junit(), "markdown": self.to_markdown()}
        return texts | {"json": self.to_dict(), "run": self.run._handover()}

    def __repr__(self) -> str:
        notes = [f"Warning: {warning}" for warning in self.warnings]
        return printable("\n- ".join([f"Gate: {self.verdict}", *self.reasons, *notes, *self.blame]))

    def _repr_html_(self) -> str:
        return self.run._repr_html_()
