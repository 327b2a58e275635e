"""A gate's result in the sentence that a lead would say, with no statistics."""

from collections.abc import Sequence

from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.reasons import (
    breaks_too_much,
    cause_of_gaps,
    doubts_on,
    gains_too_little,
    verdict_on,
)
from workbench.util.formatting import counted, percent


def summary_of(ranked: Sequence[ComparisonResult]) -> str:
    """Sum up the worst comparison, which must come first, and say why any calls failed."""
    worst = ranked[0]
    verdict = verdict_on(worst)
    cause = next(filter(None, map(cause_of_gaps, ranked)), "")
    if verdict == "blocked":
        return f"{_pass_rate(worst)}{_objection(worst)}. {cause}".strip()
    if verdict == "pass":
        return f"{_pass_rate(worst)}{_tolerated(worst)}."
    if not cause:
        return _with_first_doubt(worst)
    if not worst.first_round.compared:
        return cause
    return f"{cause} So far, {_pass_rate(worst)}."


def _with_first_doubt(result: ComparisonResult) -> str:
    """Give the pass rate and the first doubt, which may itself begin with that rate."""
    doubt = doubts_on(result)[0]
    name = result.planned.candidate
    for opening in (result.first_round.thresholds.rate_clause, f"{name} passes no case"):
        if doubt.startswith(opening):
            return _pass_rate(result) + doubt.removeprefix(opening)
    return f"{_pass_rate(result)}. {doubt}"


def _pass_rate(result: ComparisonResult) -> str:
    """Give a clause such as "v2 passes 97%, up from 73%", on the cases that both sides have."""
    name = result.planned.candidate
    overall = result.overall
    if overall is None or not overall.cases:
        totals = result.first_round.thresholds.totals
        if totals.pass_rate is None:
            return f"{name} has no pass rate"
        graded = totals.passed + totals.failed
        cases = totals.cases if graded >= totals.cases else graded
        return f"{name} passes {percent(totals.pass_rate)}{_basis(result, cases)}"
    before = percent(overall.rate_before)
    after = percent(overall.rate_after)
    passes = f"{name} passes {after}{_basis(result, len(overall.cases))}"
    if before == after:
        return f"{passes}, the same as {result.planned.baseline or 'when it was accepted'}"
    direction = "down" if overall.drop > 0 else "up"
    return f"{passes}, {direction} from {before}"


def _basis(result: ComparisonResult, cases: int) -> str:
    """Say what a pass rate is of, where that is not what the matrix shows."""
    if cases < len(result.matrix.cases):
        return f" of the {counted(cases, 'case')} compared"
    if result.later_rounds:
        return f" over {len(result.later_rounds) + 1} rounds of samples"
    if result.first_round.holdout and not result.planned.options.show_holdout:
        return " (holdout included)"
    return ""


def _objection(result: ComparisonResult) -> str:
    """Give the end of the sentence: the first rule that blocks."""
    if result.unjudged:
        return " on the graders that need no judge, which is too low to go on to the judges"
    has_fallen = result.overall is not None and result.overall.drop > 0
    link = ", and" if has_fallen else ", but"
    if breaks_too_much(result):
        return f"{link} breaks {_regressed(result)}"
    if result.drifted:
        cases = _at_least(result) + counted(len(result.drifted), "case")
        return f"{link} fails {cases} that passed when the baseline was accepted"
    if result.is_worse_overall:
        return ", a drop too large to be chance"
    if gains_too_little(result):
        return f"{link} its mean judge score rose by less than {result.planned.options.min_gain:g}"
    return f"{link} {result.first_round.thresholds.first_crossed}"


def _tolerated(result: ComparisonResult) -> str:
    if not result.regressed:
        return ""
    return f". It breaks {_regressed(result)}, which is within the limit"


def _regressed(result: ComparisonResult) -> str:
    count = len(result.regressed)
    cases = result.matrix.cases
    is_vital = all(cases[case_id].priority == "high" for case_id in result.regressed)
    how_many = _at_least(result) + counted(count, "high-priority case" if is_vital else "case")
    verb = "passes" if count == 1 else "pass"
    return f"{how_many} that {verb} on {result.planned.baseline or 'the accepted prompt'}"


def _at_least(result: ComparisonResult) -> str:
    return "at least " if result.unconfirmed else ""
