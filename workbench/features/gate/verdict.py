"""The gate's answer."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Protocol

from workbench.features.gate.accepted import CaseChanges
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.markdown import gate_markdown
from workbench.features.gate.reasons import Verdict, reasons_on, verdict_on, worst_first
from workbench.features.gate.since_accepted import SinceAccepted
from workbench.features.gate.summary import summary_of
from workbench.features.gate.warnings import warnings_on
from workbench.results.matrix import Matrix
from workbench.results.regressions import Break, ChangeCheck, GateNotes, answer_of, breaks
from workbench.results.run import Run, for_report, page_of, with_gate_notes
from workbench.results.views.screen_words import for_screen
from workbench.results.views.text import error_note
from workbench.suite.warnings import suite_warnings
from workbench.util.formatting import interval, percent
from workbench.util.stats import wilson
from workbench.util.values import Json, printable


@dataclass(frozen=True)
class GateComparison:
    """One comparison that a gate made: a candidate, and what it was compared with.

    Attributes:
        baseline: The name of the baseline variant. It is None if the candidate was compared with
            the accepted baseline, or only with thresholds.
        candidate: The name of the candidate variant.
        verdict: "pass", "blocked" or "inconclusive", for this comparison alone.
        regressed: The ids of the cases that pass on the baseline and fail on the candidate.
        drifted: The ids of the cases that passed when the baseline was accepted, and fail now.
        accepted: Whether the candidate was compared with the accepted baseline.

    Example:
        for comparison in wb.gate("my-suite").comparisons:
            print(comparison.baseline, comparison.candidate, comparison.verdict)
    """

    baseline: str | None
    candidate: str
    verdict: Verdict
    regressed: list[str]
    drifted: list[str]
    accepted: bool


class Explanation(Protocol):
    """What another feature found out about a gate's breaks."""

    def lines(self) -> list[str]: ...
    def html(self) -> str: ...


class Gate:
    """The result of `gate`: whether the candidate may ship, and why.

    A gate can make several comparisons, and passes only if each of them does. An attribute that
    describes one comparison, such as `baseline` or `regressed`, describes the worst. The lists of
    case ids leave out holdout cases, unless you pass `show_holdout`.

    Attributes:
        verdict: "pass", "blocked" or "inconclusive".
        reasons: Sentences that explain the verdict. Anything that prevents a pass comes first.
        warnings: Sentences on things that you should know, but that do not change the verdict.
        comparisons: One object for each comparison, with its `baseline`, `candidate`, `verdict`,
            `regressed`, `drifted` and `accepted`.
        baseline: The name of the baseline variant, or None if there was none.
        candidate: The name of the candidate variant.
        regressed: The ids of the cases that the candidate is confirmed to break.
        fixed: The ids of the cases that fail on the baseline and pass on the candidate.
        unstable: The ids of the cases that went from pass to fail, but not consistently when
            sampled again. They do not block.
        unconfirmed: The ids of the cases that went from pass to fail, and were not checked to the
            end. Either the verdict was already clear, or calls failed.
        drifted: The ids of the cases that passed when the baseline was accepted, and fail now.
        awaiting_review: The ids of the cases that a person must rate before the gate can pass.
        added: The ids of the cases that were added since the baseline was accepted.
        changed: The ids of the cases that were edited since the baseline was accepted.
        removed: The ids of the cases that were removed since the baseline was accepted.
        p_value: The two-sided p-value of the difference between the two pass rates. It is None
            without a baseline variant.
        could_have_missed: The largest drop in the true pass rate that the samples cannot rule
            out, from 0 to 1. It is None if there was nothing to compare with.
        holdout: The totals on the holdout cases, as a dict. It is None without a holdout.
        cases: The number of cases, holdout included.
        compared: The number of cases that have a grade for both the baseline and the candidate.
        ungraded: The number of cases that no grader applied to.
        decided_by_people: The number of cells whose result came from a person's rating.
        rounds: How many times the gate sampled all the cases.
        complete: False if errors or an early stop left cells without a result.
        blame: Sentences that name the edits which broke cases, if you passed `blame`.
        run: The `Run` that has the answers and the grades.
        run_id: The id of that run in the store.
        calls: The number of new calls that the gate made.
        cost: What those calls cost, in dollars. It is None if a price is unknown.
        possibly_billed: The part of `cost` that is for calls with no reply, which may be billed.

    Example:
        result = wb.gate("my-suite")
        print(result.verdict, result.regressed)
        for reason in result.reasons:
            print(reason)
    """

    def __init__(
        self,
        results: Sequence[ComparisonResult],
        run: Run,
        *,
        notes: Sequence[str],
        untested: Sequence[str] = (),
        explanation: Explanation | None = None,
    ) -> None:
        ranked = worst_first(results)
        worst = ranked[0]
        first_round = worst.first_round
        shown = first_round.shown
        since = _since_accepted(results)
        changes = since.changes if since else CaseChanges([], [], [])
        self._verdicts = _verdict_of_each_candidate(results, ranked)
        self._untested = list(untested)
        self._gate_warnings = [*_gate_warnings(ranked), *untested]
        self._summary = summary_of(ranked)
        self._screen_summary = for_screen(self._summary, run._matrix.cases, run.suite.folder)

        # `to_dict` gives the public attributes in the order in which they are set here.
        self.verdict = verdict_on(worst)
        self.reasons = [*reasons_on(ranked), *notes]
        self.comparisons = [_comparison(result) for result in results]
        self.baseline = worst.planned.baseline
        self.candidate = worst.planned.candidate
        self.regressed = shown(worst.regressed)
        self.fixed = shown(worst.fixed)
        self.unstable = shown(worst.unstable)
        self.unconfirmed = shown(worst.unconfirmed)
        self.drifted = shown(_drifted_in_any(ranked))
        self.awaiting_review = worst.awaiting_review
        self.added = shown(changes.added)
        self.changed = shown(changes.changed)
        self.removed = shown(changes.removed)
        self.p_value = worst.p_value
        self.holdout = worst.holdout
        self.cases = len(first_round.matrix.cases)
        self.compared = first_round.compared
        self.ungraded = len(first_round.ungraded)
        self.decided_by_people = first_round.decided_by_people
        self.rounds = 1 + len(worst.later_rounds)
        self.complete = all(result.complete for result in results)
        self.could_have_missed = _could_have_missed(results)
        self.warnings = [*self._gate_warnings, *_run_warnings(run)]
        self.blame = explanation.lines() if explanation else []
        self.calls = run.calls
        self.cost = run.cost
        self.run_id = run.run_id
        self.possibly_billed = run.possibly_billed
        self.run = with_gate_notes(run, self._notes_for_views(results, run._matrix, explanation))

    def _notes_for_views(
        self, results: Sequence[ComparisonResult], shown: Matrix, explanation: Explanation | None
    ) -> GateNotes:
        baselines = (result.planned.baseline for result in results if result.planned.baseline)
        drifts: list[Break] = []
        for result in results:
            drifts += _breaks_since_accepted(result, shown)
        return GateNotes(
            baseline=next(baselines, None),
            flips=_checks_between_variants(results),
            drifts=drifts,
            accepted_rows=_accepted_rows(_since_accepted(results), shown),
            verdict_html=self._verdict_html,
            blame_html=explanation.html if explanation else _no_html,
            candidate=self.candidate,
            verdict=self.verdict,
            verdicts=self._verdicts,
            lines=[*self.reasons, *self._gate_warnings, *self.blame],
            answer=self.answer,
            summary=self._screen_summary,
        )

    @property
    def answer(self) -> str:
        """The verdict as advice, such as "Ship v2" or "Do not ship v2"."""
        return answer_of(self.verdict, self._verdicts)

    @property
    def untested_edits(self) -> list[str]:
        """The `warnings` about edited lines of the prompt that no case tests."""
        return self._untested

    def to_dict(self) -> Json:
        """Return the result as the dict that `workbench gate --json` prints."""
        data = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        del data["run"]
        data["comparisons"] = [asdict(comparison) for comparison in self.comparisons]
        return data

    def to_junit(self) -> str:
        """Return JUnit XML, with one test for the verdict and one for each candidate's case."""
        from workbench.features.gate.junit import junit_xml

        return junit_xml(
            self.run, verdicts=self._verdicts, verdict=self.verdict, reasons=self.reasons
        )

    def to_markdown(self) -> str:
        """Return a Markdown summary that fits in a comment on a pull request."""
        worse_slices = map(str, self.run._figures.worse_slices)
        reasons = [*self._reasons_beyond_summary(), *self._gate_warnings, *worse_slices]
        return gate_markdown(
            self.run, self.verdict, summary=self._summary, reasons=reasons, blame=self.blame
        )

    def _reasons_beyond_summary(self) -> list[str]:
        """Leave out a reason that the opening sentence gives word for word."""
        return [reason for reason in self.reasons if reason not in self._summary]

    def _verdict_html(self) -> str:
        from workbench.results.views.html import render

        def plain(messages: Sequence[str]) -> list[str]:
            cases = self.run._matrix.cases
            return [for_screen(message, cases, self.run.suite.folder) for message in messages]

        return render(
            "features/gate/verdict.html",
            gate=self,
            summary=self._screen_summary,
            reasons=plain(self.reasons),
            warnings=plain(self._gate_warnings),
        )

    def __repr__(self) -> str:
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        reasons = self._reasons_beyond_summary()
        lines = [f"Gate: {self.verdict}. {self._summary}", *reasons, *warnings, *self.blame]
        return printable("\n- ".join(lines))

    def _repr_html_(self) -> str:
        return page_of(self.run)


def summaries_of(gate: Gate) -> Json:
    """Return a gate's result in every form that a command or a report writes."""
    from workbench.results.views.html import render

    gate_notes = gate.run._gate_notes
    assert gate_notes is not None
    all_breaks = breaks(gate.run._matrix, gate_notes)
    return {
        "text": repr(gate),
        "junit": gate.to_junit(),
        "markdown": gate.to_markdown(),
        "answer": gate.answer,
        "summary": gate_notes.summary,
        "untested": gate.untested_edits,
        "html": render("features/gate/opening.html", gate_notes=gate_notes, breaks=all_breaks),
        "json": gate.to_dict(),
        "run": for_report(gate.run),
    }


def _no_html() -> str:
    return ""


def _comparison(result: ComparisonResult) -> GateComparison:
    return GateComparison(
        baseline=result.planned.baseline,
        candidate=result.planned.candidate,
        verdict=verdict_on(result),
        regressed=result.first_round.shown(result.regressed),
        drifted=result.first_round.shown(result.drifted),
        accepted=result.planned.accepted is not None,
    )


def _since_accepted(results: Sequence[ComparisonResult]) -> SinceAccepted | None:
    for result in results:
        if result.first_round.since_accepted:
            return result.first_round.since_accepted
    return None


def _verdict_of_each_candidate(
    results: Sequence[ComparisonResult], ranked: Sequence[ComparisonResult]
) -> dict[str, str]:
    """Return each candidate's worst verdict, in the order of the plan."""
    worst: dict[str, str] = {}
    for result in ranked:
        worst.setdefault(result.planned.candidate, verdict_on(result))
    return {result.planned.candidate: worst[result.planned.candidate] for result in results}


def _drifted_in_any(results: Sequence[ComparisonResult]) -> list[str]:
    return list(dict.fromkeys(case_id for result in results for case_id in result.drifted))


def _could_have_missed(results: Sequence[ComparisonResult]) -> float | None:
    main = [result for result in results if result.planned.is_main]
    return max((result.overall.most_missed for result in main if result.overall), default=None)


def _gate_warnings(results: Sequence[ComparisonResult]) -> list[str]:
    warnings = (warning for result in results for warning in warnings_on(result.first_round))
    return list(dict.fromkeys(warnings))


def _run_warnings(run: Run) -> list[str]:
    warnings = []
    if errors := error_note(run._matrix):
        warnings.append(errors)
    warnings += run._usage.notes
    warnings += map(str, run._figures.worse_slices)
    warnings += suite_warnings(run.suite)
    return warnings


def _checks_between_variants(
    results: Sequence[ComparisonResult],
) -> dict[tuple[str, str], ChangeCheck]:
    """Return the checks of regressions from a baseline variant, by candidate and case id."""
    checks = {}
    for result in results:
        if result.planned.baseline:
            for case_id, check in result.regression_checks.items():
                checks[result.planned.candidate, case_id] = check
    return checks


def _breaks_since_accepted(result: ComparisonResult, shown: Matrix) -> Iterator[Break]:
    """Yield the breaks whose earlier side is no column of the matrix, at most one for each case."""
    accepted = result.planned.accepted
    if accepted is None:
        return
    column = shown.case_results.get(result.planned.candidate, {})
    for case_id in dict(result.checks):
        if case_id not in column:
            continue
        cell = column[case_id].typical
        if case_id in result.drift_checks and case_id not in result.regressed:
            yield Break(
                cell,
                before_name=f"accepted on {accepted.date}",
                before=accepted.cases[case_id].output,
                finding=result.drift_checks[case_id],
                kind="drifted",
            )
        else:
            old_cell = result.first_round.before[case_id].typical
            yield Break(
                cell,
                before_name=old_cell.variant,
                before=old_cell.reply.shown if old_cell.reply else "",
                finding=result.regression_checks[case_id],
                kind="regressed",
            )


def _accepted_rows(since: SinceAccepted | None, shown: Matrix) -> list[list[str]]:
    """Return the accepted baseline's row for the table of totals, if it has any case shown."""
    if since is None:
        return []
    cases = [case for case_id, case in since.counted.items() if case_id in shown.cases]
    if not cases:
        return []
    passed = sum(case.passed for case in cases)
    samples = sum(case.samples for case in cases)
    rate = passed / samples
    name = f"{since.accepted.variant} (accepted {since.accepted.date})"
    rates = [percent(rate), interval(*wilson(rate, len(cases)))]
    counts = [f"{passed:,}", f"{samples - passed:,}", "0"]  # passed, failed and errors
    score_and_changes = ["", "", ""]
    return [[name, *rates, *counts, *score_and_changes]]
