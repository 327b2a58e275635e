"""The gate's rules: from the result of a comparison to a verdict, with its reasons."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from workbench.core.cell import Cell
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.first_round import is_decided_by_people
from workbench.features.gate.options import GateOptions
from workbench.features.gate.planned_comparison import PlannedComparison
from workbench.results.matrix import Matrix
from workbench.results.regressions import ChangeCheck
from workbench.results.views.text import as_sentence, errors_in_words
from workbench.util.formatting import counted, percent
from workbench.util.stats import ALPHA
from workbench.util.values import shorten

FIRST_LAYER = 0.8  # the pass rate on deterministic graders that earns a judge

Verdict = Literal["pass", "blocked", "inconclusive"]
_WORST_FIRST = ("blocked", "inconclusive", "pass")


def verdict_on(result: ComparisonResult) -> Verdict:
    if _reasons_to_block(result):
        return "blocked"
    if doubts_on(result):
        return "inconclusive"
    return "pass"


def worst_first(results: Iterable[ComparisonResult]) -> list[ComparisonResult]:
    """Sort by verdict, and then by the cases broken. Of equals, the later candidate comes first."""

    def rank(result: ComparisonResult) -> tuple[int, bool, int]:
        verdict = _WORST_FIRST.index(verdict_on(result))
        broken = len(result.regressed) + len(result.drifted)
        return verdict, not result.planned.is_main, -broken

    latest_first = list(results)[::-1]
    return sorted(latest_first, key=rank)


def reasons_on(ranked: Sequence[ComparisonResult]) -> list[str]:
    """Say what stands in the way of a pass, then what else was seen. The worst must come first."""
    reasons = []
    for result in ranked:
        reasons += _reasons_to_block(result)
        reasons += doubts_on(result)
    if not ranked[0].unjudged:
        for result in ranked:
            reasons += _observations(result)
        reasons.append(_what_it_rests_on(ranked))
    return list(dict.fromkeys(reasons))


def wants_round(result: ComparisonResult) -> bool:
    """Tell whether only another round on all cases stands between this result and a verdict."""
    if result.overall_test is None or result.overall_test.conclusion != "suspicious":
        return False
    return not (_reasons_to_block(result) or result.has_gaps or result.stopped)


def breaks_too_much(result: ComparisonResult) -> bool:
    return any(_regressions(result))


def gains_too_little(result: ComparisonResult) -> bool:
    return any(_too_little_gain(result))


def cause_of_gaps(result: ComparisonResult) -> str:
    """Say in a sentence what left samples without a result, or give an empty text."""
    if errors := [cell for cell in result.first_round.cells if cell.status == "error"]:
        return errors_in_words(errors)
    if result.stopped:
        return f"It ended early: {result.stopped}."
    cut_short = [
        (case_id, check)
        for case_id, check in result.checks
        if check.outcome == "unconfirmed" and not check.skipped and case_id in result.interrupted
    ]
    if not cut_short:
        return ""
    _, check = min(cut_short, key=lambda item: item[0] in result.first_round.holdout)
    return as_sentence(check.evidence)


def fails_first_layer(planned: PlannedComparison, matrix: Matrix) -> bool:
    """Tell whether the candidate is too weak for a judge, from the deterministic graders alone."""

    def is_under(name: str) -> bool:
        totals = matrix.totals[name]
        _, best_possible = totals.rate_bounds
        return totals.pass_rate is not None and best_possible < FIRST_LAYER

    if planned.thresholds == "if the baseline meets them" and is_under(planned.variants[0]):
        return False
    return planned.thresholds != "skip" and is_under(planned.candidate)


# What blocks


def _reasons_to_block(result: ComparisonResult) -> list[str]:
    """Apply the rules that block, however the cells without a result might turn out."""
    if result.unjudged:
        return list(_failed_first_layer(result))
    return [
        *_too_little_gain(result),
        *_regressions(result),
        *_worse_overall(result),
        *result.first_round.thresholds.sentences("crossed"),
        *_drift(result),
    ]


def _failed_first_layer(result: ComparisonResult) -> Iterator[str]:
    if fails_first_layer(result.planned, result.matrix):
        rate = result.first_round.thresholds.rate_clause
        floor = percent(FIRST_LAYER)
        yield (
            f"{rate} on the graders that need no judge. `layers` requires {floor} there, "
            "so no judge was asked."
        )


def _too_little_gain(result: ComparisonResult) -> Iterator[str]:
    min_gain = result.planned.options.min_gain
    shift = result.shift
    if min_gain is None or shift is None or result.planned.thresholds != "apply":
        return
    if not result.first_round.unresolved and round(shift.after - shift.before, 9) < min_gain:
        yield f"{_score_shift(result)}, but must rise by at least {min_gain:g}."


def _regressions(result: ComparisonResult) -> Iterator[str]:
    regressed = result.regressed
    if not regressed:
        return
    first_round = result.first_round
    options = result.planned.options
    cases = result.matrix.cases
    graded = len(cases) - len(first_round.ungraded)
    share = len(regressed) / (graded or 1)
    if options.strict or share > options.max_regression_rate:
        how_many = _how_many(regressed, result.regression_checks.values())
        yield (
            f"{how_many} regressed {_from_to(result.planned)}: {first_round.named(regressed)}. "
            f"That is {percent(share)} of the graded cases, and {_regressions_allowed(options)}."
        )
    if vital := [case_id for case_id in regressed if cases[case_id].priority == "high"]:
        yield f"A high-priority regression always blocks: {first_round.named(vital)}."


def _regressions_allowed(options: GateOptions) -> str:
    if options.strict:
        return "a strict gate allows none"
    if not options.max_regression_rate:
        return "the gate allows none"
    return f"the gate allows at most {percent(options.max_regression_rate)}"


def _worse_overall(result: ComparisonResult) -> Iterator[str]:
    if result.is_worse_overall:
        than = "" if result.planned.baseline else " than when the baseline was accepted"
        yield f"{result.planned.candidate} is worse overall{than}: {result.overall}."


def _drift(result: ComparisonResult) -> Iterator[str]:
    first_round = result.first_round
    since = first_round.since_accepted
    drifted = result.drifted
    if not drifted or since is None:
        return
    always_passed = all(since.counted[case_id].always_passes for case_id in drifted)
    how_often = "every time" if always_passed else "most of the time"
    yield (
        f"{_how_many(drifted, result.drift_checks.values())} drifted in "
        f"{result.planned.candidate}: {first_round.named(drifted)}. Each passed {how_often} when "
        "the baseline was accepted, and fails every time now."
    )
    rated = [
        case_id for case_id in drifted if is_decided_by_people(first_round.after[case_id].typical)
    ]
    if rated:
        names = first_round.named(rated)
        yield f"It is a person's rating that fails {names}. The answers may not have changed."


# What makes a verdict inconclusive


def doubts_on(result: ComparisonResult) -> list[str]:
    """Say what keeps a comparison from passing, if no rule blocks it."""
    doubts = list(_unfinished_work(result))
    if result.unjudged:
        if not fails_first_layer(result.planned, result.matrix):
            doubts.append(f"No judge was asked about {result.planned.candidate} either.")
        return doubts
    passed_later = any(check.passed for _, check in result.checks)
    doubts += result.first_round.thresholds.sentences("unknown")
    doubts += result.first_round.doubts(passed_later)
    return doubts


def _unfinished_work(result: ComparisonResult) -> Iterator[str]:
    first_round = result.first_round
    if errors := [cell for cell in first_round.cells if cell.status == "error"]:
        yield _about_errors(errors, result)
    # The run counts its cells. A count for one comparison would seem to contradict that.
    if waiting_variants := [cell.variant for cell in first_round.cells if cell.status == "pending"]:
        names = " and ".join(dict.fromkeys(waiting_variants))
        yield f"The run is incomplete: some cells of {names} have not run."
    if result.interrupted:
        yield (
            "Some cases went from pass to fail, and the samples that would confirm it could not "
            f"be taken: {first_round.named(result.interrupted)}. Run the gate again."
        )
    if waiting := result.awaiting_review:
        yield (
            f"{_score_shift(result)}, so a person must rate the answers that scored lower: "
            f"{first_round.named(waiting)}."
        )
    if result.stopped:
        yield f"It ended early: {result.stopped}."


def _about_errors(errors: Sequence[Cell], result: ComparisonResult) -> str:
    """Count the errors and quote the first, on a dev case if there is one."""
    first = next((cell for cell in errors if cell.case.split == "dev"), errors[0])
    where = ""
    if first.variant != result.planned.candidate:
        where = f", in {first.variant}"
    rate = result.first_round.thresholds.rate_clause
    return (
        f"The gate needs a result for every cell, but got {counted(len(errors), 'error')}. "
        f"{rate}. The first error{where}: {shorten(first.reason, 200)}"
    )


# What else was seen


def _observations(result: ComparisonResult) -> Iterator[str]:
    planned = result.planned
    candidate = planned.candidate
    first_round = result.first_round
    unconfirmed = result.unconfirmed
    doubts = doubts_on(result)
    if planned.baseline and not (doubts or result.regressed or unconfirmed):
        yield f"No case regressed {_from_to(planned)}."
    elif result.regressed and not _reasons_to_block(result):
        limit = percent(planned.options.max_regression_rate)
        regressed = first_round.named(result.regressed)
        cases = counted(len(result.regressed), "case")
        yield f"{cases} regressed in {candidate}, within the limit of {limit}: {regressed}."
    if planned.accepted and not (doubts or result.drifted or unconfirmed):
        date = planned.accepted.date
        yield f"No case drifted in {candidate} from the baseline accepted on {date}."
    if first_round.since_accepted and first_round.before:
        cases = counted(len(first_round.before), "new, changed or flaky case")
        yield f"The candidate was compared with the accepted prompt itself on {cases}."
    if skipped := len(unconfirmed) - len(result.interrupted):
        yield (
            f"Another {counted(skipped, 'case')} went from pass to fail in {candidate}. "
            "The gate did not confirm that, because the verdict was already clear."
        )
    if unstable := result.unstable:
        yield (
            f"{counted(len(unstable), 'case')} went from pass to fail in {candidate}, but not "
            f"consistently when sampled again: {first_round.named(unstable)}. "
            "Such unstable cases do not block."
        )
    yield from _overall_difference(result)
    if not doubts:
        yield from first_round.thresholds.sentences("met")


def _overall_difference(result: ComparisonResult) -> Iterator[str]:
    """Describe a difference in the totals that does not block."""
    overall = result.overall
    if overall is None or result.is_worse_overall:
        return
    if not any(case.drop for case in overall.cases):
        return
    candidate = result.planned.candidate
    since = "" if result.planned.baseline else " since the baseline was accepted"
    if overall.p_value >= ALPHA:
        yield f"The change in {candidate}'s overall pass rate{since} could be noise: {overall}."
    elif overall.drop > 0:
        yield f"{candidate} looks worse overall{since}: {overall}."
    else:
        yield f"{candidate} is better overall{since}: {overall}."


def _what_it_rests_on(ranked: Sequence[ComparisonResult]) -> str:
    """Say how many cases were compared and, for a pass, what the weakest test could have missed."""
    worst = ranked[0]
    summary = worst.first_round.summary()
    if verdict_on(worst) != "pass":
        return summary
    main = [result for result in ranked if result.planned.is_main]
    weakest = max(main or ranked, key=_most_missed)
    return f"{summary} {_what_it_could_have_missed(weakest)}".strip()


def _most_missed(result: ComparisonResult) -> float:
    return result.overall.most_missed if result.overall else 0


def _what_it_could_have_missed(result: ComparisonResult) -> str:
    if result.overall is None:
        low = result.first_round.thresholds.totals.pass_rate_low
        return f"The true pass rate could be as low as {percent(low)}."
    if points := round(100 * result.overall.most_missed, 1):
        return f"That cannot rule out a drop of up to {points:g} points in the true pass rate."
    return ""


# Parts of sentences


def _from_to(planned: PlannedComparison) -> str:
    return f"from {planned.baseline or 'the accepted prompt'} to {planned.candidate}"


def _score_shift(result: ComparisonResult) -> str:
    shift = result.shift
    assert shift is not None
    name = result.planned.candidate
    return f"The mean judge score went from {shift.before:.2f} to {shift.after:.2f} in {name}"


def _how_many(confirmed: list[str], checks: Iterable[ChangeCheck]) -> str:
    cases = counted(len(confirmed), "case")
    if any(check.skipped for check in checks):
        return f"At least {cases}"
    return cases
