"""The gate's rules: from evidence to a verdict, with its reasons."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from workbench.features.gate.coverage import is_decided_by_people
from workbench.features.gate.evidence import Evidence
from workbench.features.gate.question import Question
from workbench.results.matrix import Matrix
from workbench.results.regressions import FlipCheck
from workbench.util.formatting import counted, percent
from workbench.util.stats import ALPHA
from workbench.util.values import shorten

FIRST_LAYER = 0.8  # the pass rate on deterministic graders that earns a judge

Verdict = Literal["pass", "blocked", "inconclusive"]
_WORST_FIRST = ("blocked", "inconclusive", "pass")


def verdict_on(evidence: Evidence) -> Verdict:
    return "blocked" if _blocks(evidence) else "inconclusive" if _doubts(evidence) else "pass"


def worst_first(comparisons: Iterable[Evidence]) -> list[Evidence]:
    """By verdict, and then by the cases broken. Of equals, the later candidate comes first."""

    def rank(each: Evidence) -> tuple[int, bool, int]:
        verdict = _WORST_FIRST.index(verdict_on(each))
        return verdict, not each.question.is_main, -len(each.regressed) - len(each.drifted)

    latest_first = list(comparisons)[::-1]
    return sorted(latest_first, key=rank)


def reasons_on(comparisons: Sequence[Evidence]) -> list[str]:
    """Whatever stands in the way of a pass, and then what else was seen. The worst comes first."""
    worst, passes = comparisons[0], verdict_on(comparisons[0]) == "pass"
    reasons = [reason for each in comparisons for reason in (*_blocks(each), *_doubts(each))]
    if not worst.unjudged:
        reasons += [line for each in comparisons for line in _observations(each)]
        main = [each for each in comparisons if each.question.is_main] or comparisons
        weakest = max(main, key=lambda each: each.overall.most_missed if each.overall else 0)
        reasons.append(worst.coverage.summary() + (f" {_blind_spot(weakest)}" if passes else ""))
    return list(dict.fromkeys(reasons))


def wants_round(evidence: Evidence) -> bool:
    """Whether only another round on all cases stands between this and a verdict."""
    is_suspicious = evidence.test is not None and evidence.test.finding == "suspicious"
    return is_suspicious and not (_blocks(evidence) or evidence.has_gaps or evidence.stopped)


def fails_first_layer(question: Question, matrix: Matrix) -> bool:
    """On a matrix that has only the deterministic graders."""

    def is_under(name: str) -> bool:
        totals = matrix.totals[name]
        return totals.pass_rate is not None and totals.rate_bounds[1] < FIRST_LAYER

    if question.thresholds == "if the baseline meets them" and is_under(question.variants[0]):
        return False
    return question.thresholds != "skip" and is_under(question.candidate)


def _blocks(evidence: Evidence) -> list[str]:
    """The rules that block, however the cells without a result might turn out."""
    question, coverage = evidence.question, evidence.coverage
    if evidence.unjudged:
        if not fails_first_layer(question, evidence.matrix):
            return []
        rate, floor = coverage.thresholds.rate, percent(FIRST_LAYER)
        return [f"On the deterministic graders {rate}, under {floor}, so no judge was asked."]
    blocks = [*_too_little_gain(evidence), *_regressions(evidence)]
    if evidence.test and evidence.test.finding == "worse":
        than = "" if question.baseline else " than when the baseline was accepted"
        blocks.append(f"{question.candidate} is worse overall{than}: {evidence.overall}.")
    return [*blocks, *coverage.thresholds.said("crossed"), *_drift(evidence)]


def _too_little_gain(evidence: Evidence) -> Iterator[str]:
    gain, shift = evidence.question.options.min_gain, evidence.shift
    if gain is None or shift is None or evidence.question.thresholds != "apply":
        return
    if not evidence.coverage.unresolved and round(shift.after - shift.before, 9) < gain:
        yield f"{_score_shift(evidence)}, and must rise by {gain:g}."


def _regressions(evidence: Evidence) -> Iterator[str]:
    question, coverage, regressed = evidence.question, evidence.coverage, evidence.regressed
    limit = question.options.max_regression_rate
    share = len(regressed) / (len(evidence.matrix.cases) - len(coverage.ungraded) or 1)
    if regressed and (question.options.strict or share > limit):
        rule = "strict allows none" if question.options.strict else f"the limit is {percent(limit)}"
        yield (
            f"{_so_many(regressed, evidence.flips.values())} regressed {_from_to(question)}: "
            f"{coverage.named(regressed)}. That is {percent(share)} of those compared, and {rule}."
        )
    if vital := [c for c in regressed if evidence.matrix.cases[c].priority == "high"]:
        yield f"A high-priority regression always blocks: {coverage.named(vital)}."


def _drift(evidence: Evidence) -> Iterator[str]:
    coverage, drifted = evidence.coverage, evidence.drifted
    if not drifted or coverage.since is None:
        return
    always = all(coverage.since.counted[case_id].always_passes for case_id in drifted)
    yield (
        f"{_so_many(drifted, evidence.drifts.values())} drifted in {evidence.question.candidate}, "
        f"passing {'every time' if always else 'most times'} when the baseline was accepted and "
        f"failing every time now: {coverage.named(drifted)}."
    )
    if rated := [c for c in drifted if is_decided_by_people(coverage.after[c].typical)]:
        yield f"People's ratings fail {coverage.named(rated)}, whose answers may be as they were."


def _doubts(evidence: Evidence) -> list[str]:
    coverage, doubts = evidence.coverage, []
    if errors := [cell for cell in coverage.cells if cell.status == "error"]:
        first = min(errors, key=lambda cell: cell.case.split != "dev")
        gap = f"{counted(len(errors), 'error')} left cells without a result"
        where = "" if first.variant == evidence.question.candidate else f", in {first.variant}"
        doubts.append(
            f"{gap}. {coverage.thresholds.rate}. The first{where}: {shorten(first.reason, 200)}"
        )
    if pending := sum(cell.status == "pending" for cell in coverage.cells):
        doubts.append(f"The run is incomplete, with {counted(pending, 'cell')} still to run.")
    if evidence.interrupted:
        doubts.append(f"Some flips could not be confirmed: {coverage.named(evidence.interrupted)}.")
    if waiting := evidence.awaiting_review:
        doubts.append(f"{_score_shift(evidence)}, so people must rate {coverage.named(waiting)}.")
    if evidence.stopped:
        doubts.append(f"It ended early: {evidence.stopped}.")
    if evidence.unjudged:
        if not fails_first_layer(evidence.question, evidence.matrix):
            doubts.append(f"So {evidence.question.candidate} was not judged either.")
        return doubts
    passed_later = any(finding.passed for _, finding in evidence.findings)
    return [*doubts, *coverage.thresholds.said("unknown"), *coverage.shortfalls(passed_later)]


def _observations(evidence: Evidence) -> Iterator[str]:
    question, coverage = evidence.question, evidence.coverage
    unconfirmed, doubts = evidence.others("unconfirmed"), _doubts(evidence)
    if question.baseline and not (doubts or evidence.regressed or unconfirmed):
        yield f"No case regressed {_from_to(question)}."
    elif evidence.regressed and not _blocks(evidence):
        limit = percent(question.options.max_regression_rate)
        regressed = coverage.named(evidence.regressed)
        yield f"Regressed in {question.candidate}, within the limit of {limit}: {regressed}."
    if question.accepted and not (doubts or evidence.drifted or unconfirmed):
        date = question.accepted.date
        yield f"No case drifted in {question.candidate} from the baseline accepted on {date}."
    if coverage.since and coverage.before:
        cases = counted(len(coverage.before), "case")
        yield f"The accepted prompt was the baseline for {cases}: new, changed or flaky ones."
    if skipped := len(unconfirmed) - len(evidence.interrupted):
        yield (
            f"Another {counted(skipped, 'case')} went from pass to fail in {question.candidate}, "
            "and stayed unconfirmed because the verdict was already clear."
        )
    if unstable := evidence.others("unstable"):
        yield f"Unstable in {question.candidate}, and so not blocking: {coverage.named(unstable)}."
    yield from _on_totals(evidence)
    if not doubts:
        yield from coverage.thresholds.said("met")


def _on_totals(evidence: Evidence) -> Iterator[str]:
    overall, question = evidence.overall, evidence.question
    if overall is None or (evidence.test and evidence.test.finding == "worse"):
        return
    if not any(case.drop for case in overall.cases):
        return
    since = "" if question.baseline else " since acceptance"
    if overall.p_value >= ALPHA:
        yield f"The overall difference of {question.candidate}{since} could be noise: {overall}."
    else:
        how = "looks worse" if overall.drop > 0 else "is better"
        yield f"{question.candidate} {how} overall{since}: {overall}."


def _from_to(question: Question) -> str:
    return f"from {question.baseline or 'the accepted prompt'} to {question.candidate}"


def _blind_spot(evidence: Evidence) -> str:
    if evidence.overall is None:
        low = evidence.coverage.thresholds.totals.pass_rate_low
        return f"It could have missed a true pass rate as low as {percent(low)}."
    if points := round(100 * evidence.overall.most_missed, 1):
        return f"It could have missed an overall drop of up to {points:g} points."
    return "An overall drop could not have been missed: the gain is too clear."


def _score_shift(evidence: Evidence) -> str:
    shift, name = evidence.shift, evidence.question.candidate
    assert shift is not None
    return f"The mean judge score went from {shift.before:.2f} to {shift.after:.2f} in {name}"


def _so_many(confirmed: list[str], findings: Iterable[FlipCheck]) -> str:
    more = any(finding.skipped for finding in findings)
    return ("At least " if more else "") + counted(len(confirmed), "case")
