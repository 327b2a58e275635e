"""One comparison that a gate plans to make, and what a suite needs before it can be gated."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from workbench.core.errors import InputError
from workbench.features.gate.accepted import Accepted
from workbench.features.gate.options import GateOptions
from workbench.suite.graders import graders_for
from workbench.suite.suite import Suite, altered

ThresholdRule = Literal["apply", "if the baseline meets them", "skip"]


@dataclass(frozen=True)
class PlannedComparison:
    """A candidate, and what to compare it with: a variant, the `accepted` baseline, or nothing.

    `thresholds` says whether the minimum pass rate and the limits on metrics apply. A variant that
    may not have changed at all is held only to those that its baseline meets.
    """

    baseline: str | None
    candidate: str
    options: GateOptions = field(default_factory=GateOptions)
    accepted: Accepted | None = None
    thresholds: ThresholdRule = "apply"
    why_incomparable: str = ""  # set if the candidate may have changed, but cannot be compared
    lacks_a_file: bool = False  # the commit lacks a file, so being incomparable is no bad input
    is_against_old_code: bool = False  # the baseline is the candidate's code, as a commit had it
    has_other_baseline: bool = False  # another comparison has a variant as baseline, on every case
    is_main: bool = True  # a main comparison may take further rounds; any other is tested once
    share: float = 1.0  # of the false alarms that the plan allows comparisons of this kind

    @property
    def variants(self) -> list[str]:
        """The names of the variants that it runs, with the baseline first."""
        if self.baseline:
            return [self.baseline, self.candidate]
        return [self.candidate]

    @property
    def has_older_side(self) -> bool:
        """Whether there is a baseline variant or an accepted baseline to compare with."""
        return bool(self.baseline or self.accepted)


def with_cache_bypassed(suite: Suite, names: Collection[str]) -> Suite:
    """Return a suite that calls these variants' apps again.

    A file that `watch` misses must not hide a change.
    """
    variants = dict(suite.variants)
    for name, variant in suite.variants.items():
        if name in names:
            variants[name] = variant.with_cache_bypassed()
    return altered(suite, variants=variants)


def is_graded(suite: Suite) -> bool:
    """Tell whether any case has a grader that counts towards its score."""
    return any(bound.grader.weight for case in suite.cases for bound in graders_for(case, suite))


def check_graded(suite: Suite) -> None:
    if not is_graded(suite):
        raise InputError("no case has a grader, so a gate could never block. Add `graders`.")


def advice_to_accept(name: str) -> str:
    """Say what to do about a variant that cannot be compared with a commit."""
    return (
        f"Run `workbench baseline accept --variant {name}` before you change it. The gate then "
        "compares it with those results."
    )
