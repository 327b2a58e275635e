"""The gate's rules: from evidence to a verdict, with its reasons."""

from collections.abc import Iterable, Iterator
from typing import Literal

from workbench.core.formatting import counted, percent
from workbench.core.stats import ALPHA
from workbench.core.values import shorten
from workbench.features.gate.evidence import Evidence
from workbench.results.breaks import Finding

FIRST_LAYER = 0.8  # the pass rate on deterministic graders that earns a judge

Verdict = Literal["pass", "blocked", "inconclusive"]


def verdict_on(evidence: Evidence) -> Verdict:
    return "blocked" if _blocks(evidence) else "inconclusive" if _doubts(evidence) else "pass"


def reasons_on(evidence: Evidence) -> list[str]:
    blocks, doubts = _blocks(evidence), _doubts(evidence)
    return [*blocks, *doubts, *_observations(evidence, blocks, doubts)]


def wants_round(evidence: Evidence) -> bool:
    """Whether only another round on all cases stands between this and a verdict."""
    suspicious = any(overall.finding == "suspicious" for overall in evidence.tests.values())
    return suspicious and not (_blocks(evidence) or evidence.has_gaps or evidence.stopped)


def _blocks(evidence: Evidence) -> list[str]:
    """The rules that block, however the cells without a result might turn out."""
    question, coverage, regressed, blocks = (
        evidence.question,
        evidence.coverage,
        evidence.regressed,
        [],
    )
    candidate, limit = question.candidate, question.options.max_regression_rate
    if evidence.unjudged:
        return [
            f"On the deterministic graders {_rate(evidence)}, under {percent(FIRST_LAYER)}, "
            "so no judge was asked."
        ]
    gain, shift = question.options.min_gain, evidence.shift
    if (
        shift
        and gain is not None
        and not coverage.unresolved
        and round(shift.after - shift.before, 9) < gain
    ):
        blocks.append(f"{_score_shift(evidence)}, and must rise by {gain:g}.")
    share = len(regressed) / (len(evidence.matrix.cases) - len(coverage.ungraded) or 1)
    if regressed and (question.options.strict or share > limit):
        rule = "strict allows none" if question.options.strict else f"the limit is {percent(limit)}"
        blocks.append(
            f"{_so_many(regressed, evidence.flips.values())} regressed from {question.baseline} to "
            f"{candidate}: {coverage.named(regressed)}. That is "
            f"{percent(share)} of those compared, and {rule}."
        )
    if vital := [c for c in regressed if evidence.matrix.cases[c].priority == "high"]:
        blocks.append(f"A high-priority regression always blocks: {coverage.named(vital)}.")
    for pair, overall in evidence.tests.items():
        if overall.finding == "worse":
            than = "" if pair.before else " than when the baseline was accepted"
            blocks.append(f"{pair.after} is worse overall{than}: {evidence.as_seen(pair)}.")
    totals, floor = evidence.matrix.totals[candidate], question.options.min_pass_rate
    if floor is not None and totals.rate_bounds[1] < floor:
        blocks.append(f"{_rate(evidence)}, under the minimum of {percent(floor)}.")
    blocks += coverage.lines("crossed")
    if drifted := evidence.drifted:
        names = dict.fromkeys(
            n for (n, _), f in evidence.drifts.items() if f.outcome == "confirmed"
        )
        where = f" in {' and '.join(names)}" * ([*names] != [candidate])
        blocks.append(
            f"{_so_many(drifted, evidence.drifts.values())} drifted{where}, passing every time "
            "when the baseline was accepted and failing every time now: "
            f"{coverage.named(drifted)}."
        )
    return blocks


def _doubts(evidence: Evidence) -> list[str]:
    totals = [evidence.matrix.totals[name] for name in evidence.question.variants]
    named, doubts = evidence.coverage.named, []
    if errors := sum(t.errors for t in totals):
        cells = (c for name in evidence.question.variants for c in evidence.matrix.columns[name])
        first = min((c for c in cells if c.status == "error"), key=lambda c: c.case.split != "dev")
        gap = f"{counted(errors, 'error')} left cells without a result"
        doubts.append(f"{gap}. {_rate(evidence)}. The first: {shorten(first.reason, 200)}")
    if pending := sum(t.pending for t in totals):
        doubts.append(f"The run is incomplete, with {counted(pending, 'cell')} still to run.")
    if evidence.interrupted:
        doubts.append(f"Some flips could not be confirmed: {named(evidence.interrupted)}.")
    if waiting := evidence.awaiting_review:
        doubts.append(f"{_score_shift(evidence)}, so people must rate {named(waiting)}.")
    if evidence.stopped:
        doubts.append(f"It ended early: {evidence.stopped}.")
    own = (f for (name, _), f in evidence.drifts.items() if name == evidence.question.candidate)
    passed_later = any(finding.passed for finding in (*evidence.flips.values(), *own))
    if evidence.unjudged:
        return doubts
    return [
        *doubts,
        *evidence.coverage.lines("unknown"),
        *evidence.coverage.shortfalls(passed_later),
    ]


def _observations(evidence: Evidence, blocks: list[str], doubts: list[str]) -> Iterator[str]:
    question, named, passes = evidence.question, evidence.coverage.named, not (blocks or doubts)
    if evidence.unjudged:
        return
    unconfirmed = evidence.others("unconfirmed")
    if question.baseline and not (doubts or evidence.regressed or unconfirmed):
        yield f"No case regressed from {question.baseline} to {question.candidate}."
    elif evidence.regressed and not blocks:
        limit = percent(question.options.max_regression_rate)
        yield f"Regressed, within the limit of {limit}: {named(evidence.regressed)}."
    if question.accepted and not (doubts or evidence.drifted or unconfirmed):
        yield f"No case drifted from the baseline accepted on {question.accepted.date}."
    if skipped := len(unconfirmed) - len(evidence.interrupted):
        yield (
            f"Another {counted(skipped, 'case')} went from pass to fail, and stayed "
            "unconfirmed because the verdict was already clear."
        )
    if unstable := evidence.others("unstable"):
        yield f"Unstable, and so not blocking: {named(unstable)}."
    yield from _on_totals(evidence)
    if question.options.min_pass_rate is not None and passes:
        yield f"{_rate(evidence)}, and the minimum is {percent(question.options.min_pass_rate)}."
    yield from evidence.coverage.lines("met")
    yield evidence.coverage.summary() + (f" {_blind_spot(evidence)}" if passes else "")


def _on_totals(evidence: Evidence) -> Iterator[str]:
    for pair, tested in evidence.tests.items():
        overall = evidence.as_seen(pair)
        since = "" if pair.before else " since acceptance"
        if tested.finding == "worse" or not any(case.drop for case in overall.cases):
            continue
        if overall.p_value >= ALPHA:
            yield f"The overall difference{since} could be noise: {overall}."
        else:
            how = "looks worse" if overall.drop > 0 else "is better"
            yield f"{pair.after} {how} overall{since}: {overall}."


def _blind_spot(evidence: Evidence) -> str:
    if evidence.overall is None:
        low = evidence.matrix.totals[evidence.question.candidate].pass_rate_low
        return f"It could have missed a true pass rate as low as {percent(low)}."
    if points := round(100 * evidence.overall.most_missed, 1):
        return f"It could have missed an overall drop of up to {points:g} points."
    return "An overall drop could not have been missed: the gain is too clear."


def _rate(evidence: Evidence) -> str:
    name = evidence.question.candidate
    totals = evidence.matrix.totals[name]
    ungraded = f", {totals.ungraded:,} ungraded" if totals.ungraded else ""
    errors = counted(totals.errors, "error")
    return f"{name} passes {percent(totals.pass_rate)} ({errors}{ungraded})"


def _score_shift(evidence: Evidence) -> str:
    assert evidence.shift is not None
    return (
        f"The mean judge score went from {evidence.shift.before:.2f} to {evidence.shift.after:.2f}"
    )


def _so_many(confirmed: list[str], findings: Iterable[Finding]) -> str:
    more = any(finding.skipped for finding in findings)
    return ("At least " if more else "") + counted(len(confirmed), "case")
