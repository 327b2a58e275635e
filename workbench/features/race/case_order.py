"""Which cases a race uses, and in what order."""

from collections.abc import Sequence

from workbench.core.case import Case
from workbench.suite.graders import graders_for
from workbench.suite.suite import Suite
from workbench.util.values import digest


def graded_cases(suite: Suite) -> list[Case]:
    """The cases that have a grader with some weight."""
    return [case for case in suite.cases if _is_graded(case, suite)]


def _is_graded(case: Case, suite: Suite) -> bool:
    return any(bound.grader.weight for bound in graders_for(case, suite))


def shuffled(cases: Sequence[Case]) -> list[Case]:
    """Put cases in a random-looking order that their ids alone decide."""
    return sorted(cases, key=lambda case: digest(["race", case.id]))
