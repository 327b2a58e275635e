"""The gate's rules: from first samples and confirmed flips to a verdict, with its reasons."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from workbench.analysis.accepted import Accepted, CaseChanges
from workbench.analysis.judged import ScoreShift, score_shift
from workbench.analysis.matrix import Matrix, Totals
from workbench.analysis.sequential import Finding, Outcome
from workbench.analysis.stats import ALPHA, mcnemar
from workbench.core.case import mentions
from workbench.core.hashes import graders_hash
from workbench.core.suite import BaseSuite
from workbench.core.wording import counted, p_value, percent

FIRST_LAYER = 0.8  # the pass rate on deterministic graders that earns a judge

Verdict = Literal["pass", "blocked", "inconclusive"]


@dataclass(frozen=True)
class Question:
    """What a gate is asked. With no baseline, the candidate meets only the other rules."""

    baseline: str | None
    candidate: str
    accepted: Accepted | None = None
    watched: tuple[str, ...] = ()  # the variants that are held against the accepted baseline
    strict: bool = False
    min_pass_rate: float | None = None
    max_regression_rate: float = 0
    show_holdout: bool = False
    layers: bool = False
    min_gain: float | None = None
    blame: bool = False

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.baseline, self.candidate, *self.watched))))


@dataclass(frozen=True, eq=False)
class Decision:
    """Holdout cases count in every rule, and are named only if the question asks for them."""

    question: Question
    suite: BaseSuite
    matrix: Matrix
    flips: Mapping[str, Finding] = field(default_factory=dict)  # by case id
    drifts: Mapping[tuple[str, str], Finding] = field(default_factory=dict)  # by variant and case
    stopped: str | None = None
    unjudged: bool = False  # the first layer blocked, so the matrix has only its graders

    @property
    def verdict(self) -> Verdict:
        return "blocked" if self._blocks else "inconclusive" if self._doubts else "pass"

    @property
    def has_gaps(self) -> bool:
        """Whether errors or a stop left cells or flips without a result."""
        return bool(self._unresolved or self.others("unconfirmed"))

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
        findings = [*self.flips.items(), *((c, f) for (_, c), f in self.drifts.items())]
        broken = {*self.regressed, *self.drifted}
        return list(
            dict.fromkeys(c for c, f in findings if f.outcome == outcome and c not in broken)
        )

    @property
    def p_value(self) -> float | None:
        return (
            mcnemar(len(self.flips), len(self.fixed))
            if self.question.baseline and not self.unjudged
            else None
        )

    @cached_property
    def case_changes(self) -> CaseChanges:
        accepted = self.question.accepted
        return accepted.changes(self.suite) if accepted else CaseChanges([], [], [])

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
            if case_id not in self._holdout
            if not any(mark.by == "person" for mark in column[case_id].cells[0].marks)
        ]

    def shown(self, case_ids: Iterable[str]) -> list[str]:
        return [c for c in case_ids if self.question.show_holdout or c not in self._holdout]

    @property
    def reasons(self) -> list[str]:
        return [*self._blocks, *self._doubts, *self._observations()]

    @cached_property
    def holdout(self) -> dict[str, Any] | None:
        """The totals on the holdout cases, if there are any."""
        if not self._holdout:
            return None
        lists = {"regressed": self.regressed, "fixed": self.fixed, "drifted": self.drifted}
        return {
            "cases": len(self._holdout),
            **{name: len(self._holdout.intersection(ids)) for name, ids in lists.items()},
            "variants": {v: self._totals(v, True)._asdict() for v in self.matrix.squares},
        }

    @property
    def warnings(self) -> list[str]:
        return [*self._gains_missing_on_holdout(), *self._since_accepted()]

    @cached_property
    def _holdout(self) -> set[str]:
        return {case.id for case in self.matrix.cases.values() if case.split == "holdout"}

    @cached_property
    def _unresolved(self) -> int:
        """The cases that errors or a stop left without a result on either side."""
        columns = [self.matrix.squares[name] for name in self.question.variants]
        return sum(
            any(c[i].status in ("error", "pending") for c in columns) for i in self.matrix.cases
        )

    @cached_property
    def _compared(self) -> int:
        """The cases that are graded on both sides, or would be but for errors."""
        columns = [self.matrix.squares[name] for name in self.question.variants]
        return sum(all(c[i].status != "ungraded" for c in columns) for i in self.matrix.cases)

    @cached_property
    def _blocks(self) -> list[str]:
        """The rules that block, however the cells without a result might turn out."""
        question, regressed, blocks = self.question, self.regressed, []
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
            and not self._unresolved
            and round(shift.after - shift.before, 9) < gain
        ):
            blocks.append(f"{self._score_shift()}, and must rise by {gain:g}.")
        if regressed and (question.strict or len(regressed) / self._compared > limit):
            rule = "strict allows none" if question.strict else f"the limit is {percent(limit)}"
            blocks.append(
                f"{counted(len(regressed), 'case')} regressed from {question.baseline} to "
                f"{candidate}: {self._named(regressed)}. That is "
                f"{percent(len(regressed) / self._compared)} of those compared, and {rule}."
            )
        if vital := [c for c in regressed if self.matrix.cases[c].priority == "high"]:
            blocks.append(f"A high-priority regression always blocks: {self._named(vital)}.")
        lost, most_gained = len(self.flips), len(self.fixed) + self._unresolved
        if lost > most_gained and mcnemar(lost, most_gained) < ALPHA:
            blocks.append(f"{candidate} is worse overall: {self._flip_counts()}.")
        totals, floor = self.matrix.totals[candidate], question.min_pass_rate
        if floor is not None and totals.rate_bounds[1] < floor:
            blocks.append(f"{self._rate()}, under the minimum of {percent(floor)}.")
        if drifted := self.drifted:
            blocks.append(
                f"{counted(len(drifted), 'case')} drifted, passing every time when the baseline "
                f"was accepted and failing every time now: {self._named(drifted)}."
            )
        return blocks

    @cached_property
    def _doubts(self) -> list[str]:
        totals = [self.matrix.totals[name] for name in self.question.variants]
        doubts = []
        if errors := sum(t.errors for t in totals):
            doubts.append(
                f"{counted(errors, 'error')} left cells without a result. {self._rate()}."
            )
        if pending := sum(t.pending for t in totals):
            doubts.append(f"The run is incomplete, with {counted(pending, 'cell')} still to run.")
        if unconfirmed := self.others("unconfirmed"):
            doubts.append(f"Some flips could not be confirmed: {self._named(unconfirmed)}.")
        if waiting := self.awaiting_review:
            doubts.append(f"{self._score_shift()}, so people must rate {self._named(waiting)}.")
        if doubts and self.stopped:
            doubts.append(f"It ended early: {self.stopped}.")
        return doubts

    def _observations(self) -> Iterator[str]:
        question, p = self.question, self.p_value
        if self.unjudged:
            return
        if question.baseline and not self._doubts and not self.regressed:
            yield f"No case regressed from {question.baseline} to {question.candidate}."
        elif self.regressed and not self._blocks:
            limit = percent(question.max_regression_rate)
            yield f"Regressed, within the limit of {limit}: {self._named(self.regressed)}."
        if question.accepted and not self.drifted and not self._doubts:
            yield f"No case drifted from the baseline accepted on {question.accepted.date}."
        if unstable := self.others("unstable"):
            yield f"Unstable, and so not blocking: {self._named(unstable)}."
        if p is not None and p >= ALPHA and (self.flips or self.fixed):
            yield f"The overall difference could be noise: {self._flip_counts()}."
        elif p is not None and len(self.fixed) > len(self.flips):
            yield f"{question.candidate} is better overall: {self._flip_counts()}."
        if question.min_pass_rate is not None and self.verdict == "pass":
            yield f"{self._rate()}, and the minimum is {percent(question.min_pass_rate)}."

    def _gains_missing_on_holdout(self) -> Iterator[str]:
        baseline = self.question.baseline
        for name in self.matrix.squares if baseline and self._holdout else ():
            rates = [
                self._totals(v, held).pass_rate
                for held in (False, True)
                for v in (baseline, name)
                if v
            ]
            if None not in rates:
                dev_before, dev_after, before, after = (rate or 0 for rate in rates)
                if dev_after > dev_before and after <= before:
                    yield (
                        f"{name} gains on dev ({percent(dev_before)} to {percent(dev_after)}) but "
                        f"not on the holdout ({percent(before)} to {percent(after)}). "
                        "It may be fitted to the dev cases."
                    )

    def _since_accepted(self) -> Iterator[str]:
        accepted = self.question.accepted
        if accepted is None:
            return
        for kind, case_ids in self.case_changes._asdict().items():
            if case_ids:
                yield f"Cases {kind} since acceptance, and not compared: {self._named(case_ids)}."
        if accepted.graders != graders_hash(self.suite):
            yield "The suite's graders have changed since acceptance."
        if accepted.variant in self.question.watched:
            served = self.matrix.served(accepted.variant)
            if self.suite.variants[accepted.variant].version != accepted.prompt:
                yield f"{accepted.variant} has been edited since it was accepted."
            if served and served != accepted.models:
                was, now = ", ".join(accepted.models), ", ".join(served)
                yield f"The served model was {was}, and is {now}."

    def _totals(self, variant: str, holdout: bool) -> Totals:
        cells = self.matrix.columns[variant]
        return Totals.of([cell for cell in cells if (cell.case.id in self._holdout) == holdout])

    def _rate(self) -> str:
        name = self.question.candidate
        totals = self.matrix.totals[name]
        return f"{name} passes {percent(totals.pass_rate)} ({counted(totals.errors, 'error')})"

    def _score_shift(self) -> str:
        assert self.shift is not None
        return f"The mean judge score went from {self.shift.before:.2f} to {self.shift.after:.2f}"

    def _flip_counts(self) -> str:
        flips = (
            f"{len(self.flips):,} went from pass to fail and {len(self.fixed):,} from fail to pass"
        )
        return f"{flips} ({p_value(self.p_value or 0)})"

    def _named(self, case_ids: list[str]) -> str:
        shown = self.shown(case_ids)
        hidden = len(case_ids) - len(shown)
        parts = mentions(shown, self.matrix.cases), hidden and counted(hidden, "holdout case")
        return ", ".join(str(part) for part in parts if part)
