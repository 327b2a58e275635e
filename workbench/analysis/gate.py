"""The gate's rules: from samples and confirmed flips to a verdict, with its reasons."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from workbench.analysis.evidence import Evidence
from workbench.analysis.gate_warnings import holdout_totals, warnings_on
from workbench.analysis.judged import ScoreShift, score_shift
from workbench.analysis.matrix import Matrix
from workbench.analysis.overall import LOOKS, ONLY_LOOK, SIDE_LOOK, Overall
from workbench.analysis.question import Pair, Question
from workbench.analysis.sequential import Finding, Outcome
from workbench.analysis.stats import ALPHA
from workbench.core.wording import counted, percent

FIRST_LAYER = 0.8  # the pass rate on deterministic graders that earns a judge

Verdict = Literal["pass", "blocked", "inconclusive"]


@dataclass(frozen=True, eq=False)
class Decision:
    evidence: Evidence
    flips: Mapping[str, Finding] = field(default_factory=dict)  # by case id
    drifts: Mapping[tuple[str, str], Finding] = field(default_factory=dict)  # by variant and case
    resampled: Sequence[str] = ()  # the variants that a further round would sample
    rounds: Sequence[Matrix] = ()
    stopped: str | None = None
    unjudged: bool = False  # the first layer blocked, so the matrix has only its graders

    @property
    def question(self) -> Question:
        return self.evidence.question

    @property
    def matrix(self) -> Matrix:
        return self.evidence.matrix

    @property
    def verdict(self) -> Verdict:
        return "blocked" if self._blocks else "inconclusive" if self._doubts else "pass"

    @property
    def reasons(self) -> list[str]:
        return [*self._blocks, *self._doubts, *self._observations()]

    @property
    def warnings(self) -> list[str]:
        return list(warnings_on(self.evidence))

    @property
    def has_gaps(self) -> bool:
        """Whether errors or a stop left cells or flips without a result."""
        return bool(self.evidence.unresolved or self._interrupted)

    @property
    def complete(self) -> bool:
        cells_left = any(totals.unresolved for totals in self.matrix.totals.values())
        return not (cells_left or self.has_gaps or self.stopped)

    @property
    def wants_round(self) -> bool:
        """Whether only another round on all cases stands between this and a verdict."""
        suspicious = any(overall.finding == "suspicious" for overall in self._tests.values())
        return suspicious and not (self._blocks or self.has_gaps or self.stopped)

    @cached_property
    def fixed(self) -> list[str]:
        baseline, candidate = self.question.baseline, self.question.candidate
        changes = self.matrix.changes(baseline, candidate) if baseline else {}
        return [case_id for case_id, change in changes.items() if change == "fixed"]

    @property
    def regressed(self) -> list[str]:
        return [c for c, finding in self.flips.items() if finding.outcome == "confirmed"]

    @property
    def drifted(self) -> list[str]:
        return list(
            dict.fromkeys(c for (_, c), f in self.drifts.items() if f.outcome == "confirmed")
        )

    def others(self, outcome: Outcome) -> list[str]:
        """The cases with this outcome that neither regressed nor drifted."""
        broken = {*self.regressed, *self.drifted}
        return list(
            dict.fromkeys(c for c, f in self._findings if f.outcome == outcome and c not in broken)
        )

    @cached_property
    def overall(self) -> Overall | None:
        """The main comparison, on the samples that have a result."""
        pairs = [] if self.unjudged else self.question.pairs
        return self._as_seen(pairs[0]) if pairs else None

    @property
    def p_value(self) -> float | None:
        return self.overall.p_value if self.overall and self.question.baseline else None

    @cached_property
    def shift(self) -> ScoreShift | None:
        """The judge's scores, where a rule asks for them."""
        question, squares = self.question, self.matrix.squares
        if question.baseline is None or not (question.layers or question.min_gain is not None):
            return None
        return score_shift(squares[question.baseline], squares[question.candidate])

    @property
    def awaiting_review(self) -> list[str]:
        """Holdout cases are not among them: raters would have to see those."""
        if not (self.question.layers and self.shift and self.shift.needs_review):
            return []
        column = self.matrix.squares[self.question.candidate]
        return [
            case_id
            for case_id in self.shift.lower
            if case_id not in self.evidence.holdout
            if not any(mark.by == "person" for mark in column[case_id].cells[0].marks)
        ]

    @cached_property
    def holdout(self) -> dict[str, Any] | None:
        """The totals on the holdout cases, if there are any."""
        if not (held := self.evidence.holdout):
            return None
        lists = {"regressed": self.regressed, "fixed": self.fixed, "drifted": self.drifted}
        return {
            "cases": len(held),
            **{name: len(held.intersection(ids)) for name, ids in lists.items()},
            "variants": {
                v: holdout_totals(self.evidence, v)._asdict() for v in self.matrix.squares
            },
        }

    @cached_property
    def _findings(self) -> list[tuple[str, Finding]]:
        return [*self.flips.items(), *((c, f) for (_, c), f in self.drifts.items())]

    @cached_property
    def _interrupted(self) -> list[str]:
        tried = {c for c, f in self._findings if f.outcome == "unconfirmed" and not f.skipped}
        return [case_id for case_id in self.others("unconfirmed") if case_id in tried]

    @cached_property
    def _tests(self) -> dict[Pair, Overall]:
        """Each comparison of totals, with the samples that have no result at their kindest."""
        tests: dict[Pair, Overall] = {}
        for pair in self.question.pairs:
            counts = self.evidence.counts(pair, self.rounds, kindly=True)
            noise = any(finding.outcome != "confirmed" for _, finding in self._findings)
            noise = noise or not all(case.is_unanimous for case in counts)
            looks = LOOKS[len(self.rounds)] if self.resampled and noise else ONLY_LOOK
            tests[pair] = Overall(counts, SIDE_LOOK if tests else looks)
        return tests

    def _as_seen(self, pair: Pair) -> Overall:
        return Overall(self.evidence.counts(pair, self.rounds, kindly=False))

    @cached_property
    def _blocks(self) -> list[str]:
        """The rules that block, however the cells without a result might turn out."""
        question, evidence, regressed, blocks = self.question, self.evidence, self.regressed, []
        candidate, limit = question.candidate, question.max_regression_rate
        if self.unjudged:
            return [
                f"On the deterministic graders {self._rate()}, under {percent(FIRST_LAYER)}, "
                "so no judge was asked."
            ]
        gain, shift = question.min_gain, self.shift
        if (
            shift
            and gain is not None
            and not evidence.unresolved
            and round(shift.after - shift.before, 9) < gain
        ):
            blocks.append(f"{self._score_shift()}, and must rise by {gain:g}.")
        share = len(regressed) / (len(self.matrix.cases) - len(evidence.ungraded) or 1)
        if regressed and (question.strict or share > limit):
            rule = "strict allows none" if question.strict else f"the limit is {percent(limit)}"
            blocks.append(
                f"{_so_many(regressed, self.flips)} regressed from {question.baseline} to "
                f"{candidate}: {evidence.named(regressed)}. That is "
                f"{percent(share)} of those compared, and {rule}."
            )
        if vital := [c for c in regressed if self.matrix.cases[c].priority == "high"]:
            blocks.append(f"A high-priority regression always blocks: {evidence.named(vital)}.")
        for pair, overall in self._tests.items():
            if overall.finding == "worse":
                than = "" if pair.before else " than when the baseline was accepted"
                blocks.append(f"{pair.after} is worse overall{than}: {self._as_seen(pair)}.")
        totals, floor = self.matrix.totals[candidate], question.min_pass_rate
        if floor is not None and totals.rate_bounds[1] < floor:
            blocks.append(f"{self._rate()}, under the minimum of {percent(floor)}.")
        if drifted := self.drifted:
            blocks.append(
                f"{_so_many(drifted, self.drifts)} drifted, passing every time when the baseline "
                f"was accepted and failing every time now: {evidence.named(drifted)}."
            )
        return blocks

    @cached_property
    def _doubts(self) -> list[str]:
        totals = [self.matrix.totals[name] for name in self.question.variants]
        named, doubts = self.evidence.named, []
        if errors := sum(t.errors for t in totals):
            doubts.append(
                f"{counted(errors, 'error')} left cells without a result. {self._rate()}."
            )
        if pending := sum(t.pending for t in totals):
            doubts.append(f"The run is incomplete, with {counted(pending, 'cell')} still to run.")
        if self._interrupted:
            doubts.append(f"Some flips could not be confirmed: {named(self._interrupted)}.")
        if waiting := self.awaiting_review:
            doubts.append(f"{self._score_shift()}, so people must rate {named(waiting)}.")
        if self.stopped:
            doubts.append(f"It ended early: {self.stopped}.")
        own = (f for (name, _), f in self.drifts.items() if name == self.question.candidate)
        passed_later = any(finding.passed for finding in (*self.flips.values(), *own))
        return doubts if self.unjudged else [*doubts, *self.evidence.shortfalls(passed_later)]

    def _observations(self) -> Iterator[str]:
        question, named, passes = self.question, self.evidence.named, self.verdict == "pass"
        if self.unjudged:
            return
        unconfirmed = self.others("unconfirmed")
        if question.baseline and not (self._doubts or self.regressed or unconfirmed):
            yield f"No case regressed from {question.baseline} to {question.candidate}."
        elif self.regressed and not self._blocks:
            limit = percent(question.max_regression_rate)
            yield f"Regressed, within the limit of {limit}: {named(self.regressed)}."
        if question.accepted and not (self._doubts or self.drifted or unconfirmed):
            yield f"No case drifted from the baseline accepted on {question.accepted.date}."
        if skipped := len(unconfirmed) - len(self._interrupted):
            yield (
                f"Another {counted(skipped, 'case')} went from pass to fail, and stayed "
                "unconfirmed because the verdict was already clear."
            )
        if unstable := self.others("unstable"):
            yield f"Unstable, and so not blocking: {named(unstable)}."
        yield from self._on_totals()
        if question.min_pass_rate is not None and passes:
            yield f"{self._rate()}, and the minimum is {percent(question.min_pass_rate)}."
        yield self.evidence.summary() + (f" {self._blind_spot()}" if passes else "")

    def _on_totals(self) -> Iterator[str]:
        for pair, tested in self._tests.items():
            overall = self._as_seen(pair)
            since = "" if pair.before else " since acceptance"
            if tested.finding == "worse" or not any(case.drop for case in overall.cases):
                continue
            if overall.p_value >= ALPHA:
                yield f"The overall difference{since} could be noise: {overall}."
            else:
                how = "looks worse" if overall.drop > 0 else "is better"
                yield f"{pair.after} {how} overall{since}: {overall}."

    def _blind_spot(self) -> str:
        if self.overall is None:
            low = self.matrix.totals[self.question.candidate].pass_rate_low
            return f"It could have missed a true pass rate as low as {percent(low)}."
        if points := round(100 * self.overall.most_missed, 1):
            return f"It could have missed an overall drop of up to {points:g} points."
        return "An overall drop could not have been missed: the gain is too clear."

    def _rate(self) -> str:
        name = self.question.candidate
        totals = self.matrix.totals[name]
        ungraded = f", {totals.ungraded:,} ungraded" if totals.ungraded else ""
        errors = counted(totals.errors, "error")
        return f"{name} passes {percent(totals.pass_rate)} ({errors}{ungraded})"

    def _score_shift(self) -> str:
        assert self.shift is not None
        return f"The mean judge score went from {self.shift.before:.2f} to {self.shift.after:.2f}"


def _so_many(confirmed: list[str], findings: Mapping[Any, Finding]) -> str:
    more = any(finding.skipped for finding in findings.values())
    return ("At least " if more else "") + counted(len(confirmed), "case")
