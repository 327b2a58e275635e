"""The gate's answer."""

from collections.abc import Iterator
from typing import Protocol

from workbench.core.formatting import interval, percent
from workbench.core.stats import wilson
from workbench.core.values import Json, printable
from workbench.features.gate.accepted import Accepted
from workbench.features.gate.coverage import warnings_on
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.markdown import gate_markdown
from workbench.features.gate.reasons import reasons_on, verdict_on
from workbench.results.breaks import Break, Remarks, breaks
from workbench.results.matrix import Matrix
from workbench.results.run import Run, for_report, page_of, with_remarks
from workbench.results.views.text import error_note
from workbench.suite.cautions import cautions
from workbench.suite.suite import Suite


class Why(Protocol):
    """What another feature found out about a gate's breaks."""

    def lines(self) -> list[str]: ...
    def html(self) -> str: ...


class Gate:
    """`verdict` is pass, blocked or inconclusive, and `reasons` says why in plain words.

    `regressed`, `fixed`, `unstable`, `drifted` and `unconfirmed` are lists of case ids, and so are
    `added`, `changed` and `removed`, against an accepted baseline. They leave out holdout cases
    unless asked; `holdout` has those totals. `run` is the Run behind the verdict.

    The verdict rests on `compared` of the `cases`, and on so many `rounds` of samples.
    `could_have_missed` is the largest overall drop, from 0 to 1, that those leave plausible.
    """

    def __init__(self, evidence: Evidence, run: Run, why: Why | None = None) -> None:
        coverage, overall, question = evidence.coverage, evidence.overall, evidence.question
        shown, effort = coverage.shown, run.effort
        self.verdict, self.reasons = verdict_on(evidence), reasons_on(evidence)
        self.baseline, self.candidate = question.baseline, question.candidate
        self.regressed, self.fixed = shown(evidence.regressed), shown(evidence.fixed)
        self.unstable, self.drifted = shown(evidence.others("unstable")), shown(evidence.drifted)
        self.unconfirmed = shown(evidence.others("unconfirmed"))
        self.awaiting_review = evidence.awaiting_review
        self.added, self.changed, self.removed = map(shown, coverage.case_changes)
        self.p_value, self.holdout = evidence.p_value, evidence.holdout
        self.cases, self.compared = len(coverage.matrix.cases), coverage.compared
        self.ungraded, self.decided_by_people = len(coverage.ungraded), coverage.decided_by_people
        self.rounds, self.complete = 1 + len(evidence.rounds), evidence.complete
        self.could_have_missed = overall and overall.most_missed
        self._own_warnings = list(warnings_on(coverage))
        self.warnings = [*self._own_warnings, *filter(None, [error_note(run.grid)]), *effort.notes]
        self.warnings += [*map(str, run.figures.worse_slices), *cautions(run.suite)]
        self.blame = why.lines() if why else []
        self.calls, self.cost, self.run_id = run.calls, run.cost, run.run_id
        self.possibly_billed = run.possibly_billed
        remarks = Remarks(
            question.baseline,
            {(question.candidate, case_id): found for case_id, found in evidence.flips.items()},
            list(_drifts(evidence, run.grid)),
            list(_accepted_rows(question.accepted, run.suite)),
            self._verdict_html,
            why.html if why else str,
            question.candidate,
            self.verdict,
            [*self.reasons, *self._own_warnings, *self.blame],
        )
        self.run = with_remarks(run, remarks)

    def to_dict(self) -> Json:
        """What `workbench gate --json` prints."""
        return {k: v for k, v in vars(self).items() if k != "run" and not k.startswith("_")}

    def to_junit(self) -> str:
        """JUnit XML, with a test for the verdict and one for each case."""
        from workbench.features.gate.junit import junit_xml

        return junit_xml(self.run, self.candidate, self.verdict, self.reasons)

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        said = [*self.reasons, *self._own_warnings, *map(str, self.run.figures.worse_slices)]
        return gate_markdown(self.run, self.verdict, said, self.blame)

    def _verdict_html(self) -> str:
        from workbench.results.views.html import render

        return render(
            "features/gate/verdict.html",
            gate=self,
            answer=answer_of(self),
            warnings=self._own_warnings,
        )

    def __repr__(self) -> str:
        notes = [f"Warning: {warning}" for warning in self.warnings]
        return printable("\n- ".join([f"Gate: {self.verdict}", *self.reasons, *notes, *self.blame]))

    def _repr_html_(self) -> str:
        return page_of(self.run)


def _drifts(evidence: Evidence, shown: Matrix) -> Iterator[Break]:
    for (variant, case_id), finding in evidence.drifts.items():
        if (accepted := evidence.question.accepted) and case_id in shown.cases:
            then = f"accepted on {accepted.date}", accepted.cases[case_id].output
            yield Break(shown.squares[variant][case_id].typical, *then, finding, "drifted")


def _accepted_rows(accepted: Accepted | None, suite: Suite) -> Iterator[list[str]]:
    """The accepted baseline, on those of today's cases that it has."""
    if accepted and (cases := [c for c in accepted.unchanged(suite).values() if c.samples]):
        passed, samples = sum(c.passed for c in cases), sum(c.samples for c in cases)
        rate = percent(passed / samples), interval(*wilson(passed / samples, len(cases)))
        counts = f"{passed:,}", f"{samples - passed:,}", "0"
        yield [f"{accepted.variant} (accepted {accepted.date})", *rate, *counts, "", "", ""]


def answer_of(gate: Gate) -> str:
    """What the verdict means, for somebody who has to decide."""
    words = {
        "pass": "Ship {}",
        "blocked": "Do not ship {}",
        "inconclusive": "Cannot tell whether to ship {}",
    }
    return words[gate.verdict].format(gate.candidate)


def summaries_of(gate: Gate) -> Json:
    from workbench.results.views.html import render

    texts = {"text": repr(gate), "junit": gate.to_junit(), "markdown": gate.to_markdown()}
    remarks, found = gate.run.remarks, breaks(gate.run.grid, gate.run.remarks)
    texts |= {
        "answer": answer_of(gate),
        "html": render("features/gate/opening.html", remarks=remarks, breaks=found),
    }
    return texts | {"json": gate.to_dict(), "run": for_report(gate.run)}
