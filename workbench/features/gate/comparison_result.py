"""All that a gate has sampled for one comparison, and what follows from it before any rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from workbench.features.gate.first_round import FirstRound
from workbench.features.gate.overall import ONLY_LOOK, SIDE_LOOK, Look, Overall, look_after
from workbench.features.gate.planned_comparison import PlannedComparison
from workbench.results.judged import ScoreShift, score_shift
from workbench.results.matrix import Matrix, changes_between
from workbench.results.regressions import ChangeCheck, Outcome
from workbench.util.values import Json


@dataclass(frozen=True, eq=False)
class ComparisonResult:
    """The samples of one comparison: its first round, its checks of cases, and any later rounds.

    A case that went from pass to fail is sampled again. `regression_checks` has the outcomes for
    the cases that a baseline variant passed, and `drift_checks` for those that passed when the
    baseline was accepted. Both are by case id.
    """

    first_round: FirstRound
    regression_checks: Mapping[str, ChangeCheck] = field(default_factory=dict)
    drift_checks: Mapping[str, ChangeCheck] = field(default_factory=dict)
    noisy_variants: Sequence[str] = ()  # those that a later round would sample
    later_rounds: Sequence[Matrix] = ()
    stopped: str | None = None  # why it ended early
    unjudged: bool = False  # the first layer blocked, so the matrix has only its graders

    @property
    def planned(self) -> PlannedComparison:
        return self.first_round.planned

    @property
    def matrix(self) -> Matrix:
        return self.first_round.matrix

    @cached_property
    def checks(self) -> list[tuple[str, ChangeCheck]]:
        """The checks of both kinds, each with its case id. A case may have one of each."""
        return [*self.regression_checks.items(), *self.drift_checks.items()]

    @property
    def has_gaps(self) -> bool:
        """Whether errors or a stop left cells or checks without a result."""
        return bool(self.first_round.unresolved or self.interrupted)

    @property
    def complete(self) -> bool:
        cells_left = any(totals.unresolved for totals in self.matrix.totals.values())
        return not (cells_left or self.has_gaps or self.stopped)

    @cached_property
    def fixed(self) -> list[str]:
        """The cases that went from fail to pass, except those that were flaky when accepted."""
        changes = changes_between(self.first_round.before, self.first_round.after)
        fixed = [case_id for case_id, change in changes.items() if change == "fixed"]
        since = self.first_round.since_accepted
        if since is None:
            return fixed
        # A case with accepted counts is run again, and so is among the changes, only if flaky.
        return [case_id for case_id in fixed if case_id not in since.counted]

    @property
    def regressed(self) -> list[str]:
        return _confirmed(self.regression_checks)

    @property
    def drifted(self) -> list[str]:
        return _confirmed(self.drift_checks)

    @property
    def unstable(self) -> list[str]:
        return self._unbroken_with("unstable")

    @property
    def unconfirmed(self) -> list[str]:
        return self._unbroken_with("unconfirmed")

    @cached_property
    def interrupted(self) -> list[str]:
        """The unconfirmed cases whose check was not skipped, but cut short by errors or a stop."""
        cut_short = {
            case_id
            for case_id, check in self.checks
            if check.outcome == "unconfirmed" and not check.skipped
        }
        return [case_id for case_id in self.unconfirmed if case_id in cut_short]

    def _unbroken_with(self, outcome: Outcome) -> list[str]:
        """Return the cases with this outcome that neither regressed nor drifted."""
        broken = {*self.regressed, *self.drifted}
        matching = dict.fromkeys(
            case_id for case_id, check in self.checks if check.outcome == outcome
        )
        return [case_id for case_id in matching if case_id not in broken]

    @cached_property
    def overall(self) -> Overall | None:
        """The comparison of the totals, on the samples that have a result."""
        if self.unjudged or not self.planned.has_older_side:
            return None
        return Overall(self.first_round.counts(self.later_rounds, favour_candidate=False))

    @cached_property
    def overall_test(self) -> Overall | None:
        """The comparison that decides. A sample with no result counts in the candidate's favour."""
        if self.overall is None:
            return None
        counts = self.first_round.counts(self.later_rounds, favour_candidate=True)
        all_confirmed = all(check.outcome == "confirmed" for _, check in self.checks)
        is_steady = all_confirmed and all(case.is_unanimous for case in counts)
        share = self.planned.share
        if not self.planned.is_main:
            look = SIDE_LOOK
        elif self.noisy_variants and not is_steady:
            look = look_after(len(self.later_rounds), len(counts), share)
        else:
            look = ONLY_LOOK
        return Overall(counts, Look(look.worse * share, look.suspicious))

    @property
    def is_worse_overall(self) -> bool:
        return self.overall_test is not None and self.overall_test.conclusion == "worse"

    @property
    def p_value(self) -> float | None:
        if self.overall and self.planned.baseline:
            return self.overall.p_value
        return None

    @cached_property
    def shift(self) -> ScoreShift | None:
        """How the judge's scores moved, where a rule asks for that."""
        options = self.planned.options
        is_asked_for = options.layers or options.min_gain is not None
        if self.planned.baseline is None or not is_asked_for:
            return None
        return score_shift(self.first_round.before, self.first_round.after)

    @property
    def awaiting_review(self) -> list[str]:
        """The cases that people must rate. None is a holdout case: raters would have to see it."""
        if not (self.planned.options.layers and self.shift and self.shift.needs_review):
            return []
        waiting = []
        for case_id in self.shift.lower:
            if case_id in self.first_round.holdout:
                continue
            cell = self.first_round.after[case_id].cells[0]
            if not any(result.by == "person" for result in cell.grader_results):
                waiting.append(case_id)
        return waiting

    @cached_property
    def holdout(self) -> Json | None:
        """The totals on the holdout cases, if there are any."""
        holdout = self.first_round.holdout
        if not holdout:
            return None
        return {
            "cases": len(holdout),
            "regressed": len(holdout.intersection(self.regressed)),
            "fixed": len(holdout.intersection(self.fixed)),
            "drifted": len(holdout.intersection(self.drifted)),
            "variants": {
                name: self.first_round.totals_on(name, holdout=True)._asdict()
                for name in self.matrix.case_results
            },
        }


def _confirmed(checks: Mapping[str, ChangeCheck]) -> list[str]:
    return [case_id for case_id, check in checks.items() if check.outcome == "confirmed"]
