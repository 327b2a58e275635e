"""All that a gate has sampled, and what follows from it before any rule is applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from workbench.core.values import Json
from workbench.features.gate.coverage import Coverage, holdout_totals
from workbench.features.gate.overall import ONLY_LOOK, SIDE_LOOK, Overall, look
from workbench.features.gate.question import Pair, Question
from workbench.results.breaks import Finding, Outcome
from workbench.results.judged import ScoreShift, score_shift
from workbench.results.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Evidence:
    coverage: Coverage
    flips: Mapping[str, Finding] = field(default_factory=dict)  # by case id
    drifts: Mapping[tuple[str, str], Finding] = field(default_factory=dict)  # by variant and case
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
        return self.as_seen(pairs[0]) if pairs else None

    @property
    def p_value(self) -> float | None:
        return self.overall.p_value if self.overall and self.question.baseline else None

    @cached_property
    def shift(self) -> ScoreShift | None:
        """The judge's scores, where a rule asks for them."""
        question, squares = self.question, self.matrix.squares
        if question.baseline is None or not (
            question.options.layers or question.options.min_gain is not None
        ):
            return None
        return score_shift(squares[question.baseline], squares[question.candidate])

    @property
    def awaiting_review(self) -> list[str]:
        """Holdout cases are not among them: raters would have to see those."""
        if not (self.question.options.layers and self.shift and self.shift.needs_review):
            return []
        column = self.matrix.squares[self.question.candidate]
        return [
            case_id
            for case_id in self.shift.lower
            if case_id not in self.coverage.holdout
            if not any(mark.by == "person" for mark in column[case_id].cells[0].marks)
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
                v: holdout_totals(self.coverage, v)._asdict() for v in self.matrix.squares
            },
        }

    @cached_property
    def _findings(self) -> list[tuple[str, Finding]]:
        return [*self.flips.items(), *((c, f) for (_, c), f in self.drifts.items())]

    @cached_property
    def interrupted(self) -> list[str]:
        tried = {c for c, f in self._findings if f.outcome == "unconfirmed" and not f.skipped}
        return [case_id for case_id in self.others("unconfirmed") if case_id in tried]

    @cached_property
    def tests(self) -> dict[Pair, Overall]:
        """Each comparison of totals, with the samples that have no result at their kindest."""
        tests: dict[Pair, Overall] = {}
        for pair in self.question.pairs:
            counts = self.coverage.counts(pair, self.rounds, kindly=True)
            noise = any(finding.outcome != "confirmed" for _, finding in self._findings)
            noise = noise or not all(case.is_unanimous for case in counts)
            looks = look(len(self.rounds), len(counts)) if self.resampled and noise else ONLY_LOOK
            tests[pair] = Overall(counts, SIDE_LOOK if tests else looks)
        return tests

    def as_seen(self, pair: Pair) -> Overall:
        return Overall(self.coverage.counts(pair, self.rounds, kindly=False))
