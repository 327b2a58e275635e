"""The gate's answer."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Protocol

from workbench.features.gate.accepted import CaseChanges
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.markdown import gate_markdown
from workbench.features.gate.reasons import Verdict, reasons_on, verdict_on, worst_first
from workbench.features.gate.since_accepted import SinceAccepted
from workbench.features.gate.warnings import warnings_on
from workbench.results.matrix import Matrix
from workbench.results.regressions import Break, GateNotes, breaks
from workbench.results.run import Run, for_report, page_of, with_gate_notes
from workbench.results.views.text import error_note
from workbench.suite.warnings import suite_warnings
from workbench.util.formatting import interval, listed, percent
from workbench.util.stats import wilson
from workbench.util.values import Json, printable


@dataclass(frozen=True)
class GateComparison:
    """One comparison of a gate's plan. Its lists are of case ids.

    It has no `baseline` if it is with the `accepted` one, or with thresholds alone.
    """

    baseline: str | None
    candidate: str
    verdict: Verdict
    regressed: list[str]
    drifted: list[str]
    accepted: bool


class Why(Protocol):
    """What another feature found out about a gate's breaks."""

    def lines(self) -> list[str]: ...
    def html(self) -> str: ...


class Gate:
    """A gate's result: `verdict` is pass, blocked or inconclusive, and `reasons` says why.

    It passes only if each of its `comparisons` does. `baseline`, `candidate` and the lists
    `regressed`, `fixed`, `unstable` and `unconfirmed` are those of the worst one. `drifted`,
    `added`, `changed` and `removed` are against an accepted baseline. The lists hold case ids, and
    leave out holdout cases unless asked; `holdout` has those totals. `run` is the Run behind it.

    The verdict rests on `compared` of the `cases`, and on so many `rounds` of samples.
    `could_have_missed` is the largest overall drop, from 0 to 1, that those leave plausible.
    """

    def __init__(
        self, found: Sequence[Evidence], run: Run, notes: Sequence[str], why: Why | None = None
    ) -> None:
        ranked = worst_first(found)
        worst = ranked[0]
        coverage, question, shown = worst.coverage, worst.question, worst.coverage.shown
        since = next((each.coverage.since for each in found if each.coverage.since), None)
        self.verdict = verdict_on(worst)
        self.reasons = [*reasons_on(ranked), *notes]
        self.comparisons = list(map(_comparison, found))
        self.baseline, self.candidate = question.baseline, question.candidate
        self.regressed, self.fixed = shown(worst.regressed), shown(worst.fixed)
        self.unstable = shown(worst.others("unstable"))
        self.unconfirmed = shown(worst.others("unconfirmed"))
        self.drifted = shown(dict.fromkeys(c for each in ranked for c in each.drifted))
        self.awaiting_review = worst.awaiting_review
        changes = since.changes if since else CaseChanges([], [], [])
        self.added, self.changed, self.removed = map(shown, changes)
        self.p_value, self.holdout = worst.p_value, worst.holdout
        self.cases, self.compared = len(coverage.matrix.cases), coverage.compared
        self.ungraded, self.decided_by_people = len(coverage.ungraded), coverage.decided_by_people
        self.rounds = 1 + len(worst.rounds)
        self.complete = all(each.complete for each in found)
        missed = (
            each.overall.most_missed for each in found if each.overall and each.question.is_main
        )
        self.could_have_missed = max(missed, default=None)
        own_warnings = (text for each in ranked for text in warnings_on(each.coverage))
        self._own_warnings = list(dict.fromkeys(own_warnings))
        self.warnings = [*self._own_warnings, *filter(None, [error_note(run._matrix)])]
        self.warnings += [*run._usage.notes, *map(str, run._figures.worse_slices)]
        self.warnings += suite_warnings(run.suite)
        self.blame = why.lines() if why else []
        self.calls, self.cost, self.run_id = run.calls, run.cost, run.run_id
        self.possibly_billed = run.possibly_billed
        verdicts: dict[str, str] = {each.question.candidate: "" for each in found}
        verdicts |= {each.question.candidate: verdict_on(each) for each in reversed(ranked)}
        gate_notes = GateNotes(
            baseline=next((each.baseline for each in self.comparisons if each.baseline), None),
            flips={
                (each.question.candidate, case_id): finding
                for each in found
                if each.question.baseline
                for case_id, finding in each.flips.items()
            },
            drifts=[item for each in found for item in _since_accepted(each, run._matrix)],
            accepted_rows=list(_accepted_rows(since, run._matrix)) if since else [],
            verdict_html=self._verdict_html,
            blame_html=why.html if why else str,
            candidate=question.candidate,
            verdict=self.verdict,
            verdicts=verdicts,
            lines=[*self.reasons, *self._own_warnings, *self.blame],
        )
        self._verdicts = verdicts
        self.run = with_gate_notes(run, gate_notes)

    @property
    def answer(self) -> str:
        """What the verdict means, for somebody who has to decide."""
        words = {
            "pass": "Ship",
            "blocked": "Do not ship",
            "inconclusive": "Cannot tell whether to ship",
        }
        names = [name for name, verdict in self._verdicts.items() if verdict == self.verdict]
        return f"{words[self.verdict]} {listed(names)}"

    def to_dict(self) -> Json:
        """What `workbench gate --json` prints."""
        data = {k: v for k, v in vars(self).items() if k != "run" and not k.startswith("_")}
        return data | {"comparisons": list(map(asdict, self.comparisons))}

    def to_junit(self) -> str:
        """JUnit XML, with a test for the verdict and one for each candidate and case."""
        from workbench.features.gate.junit import junit_xml

        return junit_xml(self.run, self._verdicts, self.verdict, self.reasons)

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        said = [*self.reasons, *self._own_warnings, *map(str, self.run._figures.worse_slices)]
        return gate_markdown(self.run, self.verdict, said, self.blame)

    def _verdict_html(self) -> str:
        from workbench.results.views.html import render

        return render("features/gate/verdict.html", gate=self, warnings=self._own_warnings)

    def __repr__(self) -> str:
        notes = [f"Warning: {warning}" for warning in self.warnings]
        return printable("\n- ".join([f"Gate: {self.verdict}", *self.reasons, *notes, *self.blame]))

    def _repr_html_(self) -> str:
        return page_of(self.run)


def _comparison(evidence: Evidence) -> GateComparison:
    question, shown = evidence.question, evidence.coverage.shown
    return GateComparison(
        baseline=question.baseline,
        candidate=question.candidate,
        verdict=verdict_on(evidence),
        regressed=shown(evidence.regressed),
        drifted=shown(evidence.drifted),
        accepted=question.accepted is not None,
    )


def _since_accepted(evidence: Evidence, shown: Matrix) -> Iterator[Break]:
    """The breaks whose earlier side is no column of the matrix. Each case has one at most."""
    if (accepted := evidence.question.accepted) is None:
        return
    column = shown.case_results.get(evidence.question.candidate, {})
    for case_id in (c for c in dict(evidence.findings) if c in column):
        cell = column[case_id].typical
        if case_id in evidence.drifts and case_id not in evidence.regressed:
            then = f"accepted on {accepted.date}", accepted.cases[case_id].output
            yield Break(cell, *then, evidence.drifts[case_id], "drifted")
        else:
            old = evidence.coverage.before[case_id].typical
            output = old.reply.shown if old.reply else ""
            yield Break(cell, old.variant, output, evidence.flips[case_id], "regressed")


def _accepted_rows(since: SinceAccepted, shown: Matrix) -> Iterator[list[str]]:
    """The accepted baseline, on those of the cases shown that it has."""
    accepted = since.accepted
    if cases := [then for case_id, then in since.counted.items() if case_id in shown.cases]:
        passed, samples = sum(c.passed for c in cases), sum(c.samples for c in cases)
        rate = percent(passed / samples), interval(*wilson(passed / samples, len(cases)))
        counts = f"{passed:,}", f"{samples - passed:,}", "0"
        yield [f"{accepted.variant} (accepted {accepted.date})", *rate, *counts, "", "", ""]


def summaries_of(gate: Gate) -> Json:
    from workbench.results.views.html import render

    texts = {"text": repr(gate), "junit": gate.to_junit(), "markdown": gate.to_markdown()}
    gate_notes, found = gate.run._gate_notes, breaks(gate.run._matrix, gate.run._gate_notes)
    texts |= {
        "answer": gate.answer,
        "html": render("features/gate/opening.html", gate_notes=gate_notes, breaks=found),
    }
    return texts | {"json": gate.to_dict(), "run": for_report(gate.run)}
