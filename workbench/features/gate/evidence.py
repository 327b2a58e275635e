"""All that a gate has sampled for one comparison, and what follows from it before any rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from workbench.features.gate.coverage import Coverage
from workbench.features.gate.overall import ONLY_LOOK, SIDE_LOOK, Overall, look
from workbench.features.gate.question import Question
from workbench.results.judged import ScoreShift, score_shift
from workbench.results.matrix import Matrix, changes_between
from workbench.results.regressions import FlipCheck, Outcome
from workbench.util.values import Json


@dataclass(frozen=True, eq=False)
class Evidence:
    coverage: Coverage
    flips: Mapping[str, FlipCheck] = field(default_factory=dict)  # by case id
    drifts: Mapping[str, FlipCheck] = field(default_factory=dict)  # from the accepted counts
    resampled: Sequence[str] = ()  # the variants that a further round would sample
    rounds: Sequence[Matrix] = ()
    stopped: str | None = None
    unjudged: bool = False  # the first layer blocked, so the matrix has only its graders

    @property
    def question(self) -> Question:
        return self.coverage.question

    @property
    def matrix(self) -> Matrix:
        return self.coverage.matrix

    @property
    def has_gaps(self) -> bool:
        """Whether errors or a stop left cells or flips without a result."""
        return bool(self.coverage.unresolved or self.interrupted)

    @property
    def complete(self) -> bool:
        cells_left = any(totals.unresolved for totals in self.matrix.totals.values())
        return not (cells_left or self.has_gaps or self.stopped)

    @cached_property
    def fixed(self) -> list[str]:
        changes = changes_between(self.coverage.before, self.coverage.after)
        flaky = self.coverage.since.counted if self.coverage.since else ()
        return [c for c, change in changes.items() if change == "fixed" and c not in flaky]

    @property
    def regressed(self) -> list[str]:
        return [c for c, finding in self.flips.items() if finding.outcome == "confirmed"]

    @property
    def drifted(self) -> list[str]:
        return [c for c, finding in self.drifts.items() if finding.outcome == "confirmed"]

    def others(self, outcome: Outcome) -> list[str]:
        """The cases with this outcome that neither regressed nor drifted."""
        broken = {*self.regressed, *self.drifted}
        return list(
            dict.fromkeys(c for c, f in self.findings if f.outcome == outcome and c not in broken)
        )

    @cached_property
    def overall(self) -> Overall | None:
        """The comparison of the totals, on the samples that have a result."""
        if self.unjudged or not (self.question.baseline or self.question.accepted):
            return None
        return Overall(self.coverage.counts(self.rounds, kindly=False))

    @cached_property
    def test(self) -> Overall | None:
        """The same, with each sample that has no result counted in the candidate's favour."""
        if self.overall is None:
            return None
        counts = self.coverage.counts(self.rounds, kindly=True)
        is_noisy = any(finding.outcome != "confirmed" for _, finding in self.findings)
        is_noisy = is_noisy or not all(case.is_unanimous for case in counts)
        if not self.question.is_main:
            worse, suspicious = SIDE_LOOK
        elif self.resampled and is_noisy:
            worse, suspicious = look(len(self.rounds), len(counts), self.question.share)
        else:
            worse, suspicious = ONLY_LOOK
        return Overall(counts, (worse * self.question.share, suspicious))

    @property
    def p_value(self) -> float | None:
        return self.overall.p_value if self.overall and self.question.baseline else None

    @cached_property
    def shift(self) -> ScoreShift | None:
        """The judge's scores, where a rule asks for them."""
        question = self.question
        is_asked_for = question.options.layers or question.options.min_gain is not None
        if question.baseline is None or not is_asked_for:
            return None
        return score_shift(self.coverage.before, self.coverage.after)

    @property
    def awaiting_review(self) -> list[str]:
        """Holdout cases are not among them: raters would have to see those."""
        if not (self.question.options.layers and self.shift and self.shift.needs_review):
            return []
        column = self.coverage.after
        return [
            case_id
            for case_id in self.shift.lower
            if case_id not in self.coverage.holdout
            if not any(mark.by == "person" for mark in column[case_id].cells[0].grader_results)
        ]

    @cached_property
    def holdout(self) -> Json | None:
        """The totals on the holdout cases, if there are any."""
        if not (held := self.coverage.holdout):
            return None
        lists = {"regressed": self.regressed, "fixed": self.fixed, "drifted": self.drifted}
        return {
            "cases": len(held),
            **{name: len(held.intersection(ids)) for name, ids in lists.items()},
            "variants": {
                name: self.coverage.totals_on(name, holdout=True)._asdict()
                for name in self.matrix.case_results
            },
        }

    @cached_property
    def findings(self) -> list[tuple[str, FlipCheck]]:
        return [*self.flips.items(), *self.drifts.items()]

    @cached_property
    def interrupted(self) -> list[str]:
        tried = {c for c, f in self.findings if f.outcome == "unconfirmed" and not f.skipped}
        return [case_id for case_id in self.others("unconfirmed") if case_id in tried]
