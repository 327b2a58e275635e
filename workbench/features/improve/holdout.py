"""The one test of a search's best proposal on the holdout."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import Cancelled
from workbench.core.variant import Variant
from workbench.features.improve.migration import Migration, compare_models
from workbench.features.improve.objective_metric import Objective, Shift, has_error, largest_loss
from workbench.features.improve.requirements import FEWEST_HOLDOUT_CASES
from workbench.features.improve.trials import OutOfBudget, Trials

_HOLDOUT_SHARE = 0.4  # of the budget, at most
_WORN_AFTER = 5  # proposals


class HoldoutOutcome(NamedTuple):
    """What came of the holdout in one search."""

    cases: int  # how many of its cases the budget had room for
    shift: Shift | None  # from the base to the proposal; None if nothing was tested
    uses: int  # how many proposals have been tested on this holdout, in all searches
    migration: Migration | None  # the comparison with the old model, if one was finished

    @property
    def is_worn(self) -> bool:
        """Whether so many proposals have been tested that one may pass by luck."""
        return self.uses > _WORN_AFTER


def affordable_holdout(
    holdout: Sequence[Case], trials: Trials, budget: int, *, variants: int
) -> Sequence[Case]:
    """As much of the holdout as a share of the budget allows, or none if that is too little."""
    calls_per_case = variants * trials.calls_for(holdout[:1])
    cases = holdout[: int(_HOLDOUT_SHARE * budget / calls_per_case)]
    if len(cases) < FEWEST_HOLDOUT_CASES:
        return ()
    return cases


async def shift_on_holdout(
    base: Variant, proposal: Variant, cases: Sequence[Case], *, trials: Trials, objective: Objective
) -> Shift | None:
    """Compare a proposal with the base, or give None if that could not be finished.

    An error of either variant counts against the proposal.
    """
    try:
        before = await trials.run(base, cases, "On the holdout:")
        after = await trials.run(proposal, cases, "On the holdout:")
    except (Cancelled, OutOfBudget):
        return None
    shift = objective.shift(before, after)
    loss = largest_loss(shift.differences)
    losses = {}
    for case_id, cells in [*before.items(), *after.items()]:
        if has_error(cells):
            losses[case_id] = loss
    return shift._replace(differences=shift.differences | losses, errors=tuple(losses))


async def migration_on_holdout(
    variants: Sequence[Variant],
    cases: Sequence[Case],
    *,
    dev: Sequence[Case],
    trials: Trials,
    objective: Objective,
) -> Migration | None:
    """Compare the old variant with the base and the best, or give None if that was cut short."""
    try:
        for variant in variants:
            await trials.run(variant, cases, "On the holdout:")
    except (Cancelled, OutOfBudget):
        return None
    results = [trials.known(variant) for variant in variants]
    high_priority = [case.id for case in (*dev, *cases) if case.priority == "high"]
    return compare_models(
        variants, results, cases, objective=objective, high_priority=high_priority
    )
