"""One comparison that a gate makes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from workbench.core.errors import InputError
from workbench.features.gate.accepted import Accepted
from workbench.features.gate.options import GateOptions
from workbench.suite.graders import graders_for
from workbench.suite.suite import Suite, altered


@dataclass(frozen=True)
class Question:
    """A candidate against a baseline variant, against the `accepted` baseline, or against nothing.

    `thresholds` says whether the minimum pass rate and the lines on metrics apply. A variant that
    may not have changed at all is held only to those that its baseline meets.
    """

    baseline: str | None
    candidate: str
    options: GateOptions = field(default_factory=GateOptions)
    accepted: Accepted | None = None
    thresholds: Literal["apply", "if the baseline meets them", "skip"] = "apply"
    unseen: str = ""  # why the candidate cannot be compared, though it may have changed
    lacks_a_file: bool = False  # which is why, so it is no bad input
    is_against_old_code: bool = False  # the baseline is its own code, as a commit had it
    has_other_baseline: bool = False  # another question holds it against a variant, on every case
    is_main: bool = True  # it may take further rounds; any other gets one look at its totals
    share: float = 1.0  # of the false alarms that the plan allows questions of its kind

    @property
    def variants(self) -> list[str]:
        return [self.baseline, self.candidate] if self.baseline else [self.candidate]


def with_cache_bypassed(suite: Suite, names: Collection[str]) -> Suite:
    """These variants' apps are called again: a file that `watch` misses must not hide a change."""
    variants = {
        name: variant.with_cache_bypassed() if name in names else variant
        for name, variant in suite.variants.items()
    }
    return altered(suite, variants=variants)


def is_graded(suite: Suite) -> bool:
    return any(bound.grader.weight for case in suite.cases for bound in graders_for(case, suite))


def check_graded(suite: Suite) -> None:
    if not is_graded(suite):
        raise InputError("no case has a grader, so a gate could never block. Add `graders`.")


def way_around(name: str) -> str:
    """For a variant that cannot be compared with a commit."""
    return (
        f"Run `workbench baseline accept --variant {name}` before a change, so that the gate can "
        "hold it against that."
    )
