"""Finds the step that broke some cases, which its sample missed, and proposes to undo it."""

from collections.abc import Sequence

from workbench.core.case import Case
from workbench.features.improve.challenge import TargetCases
from workbench.features.improve.incumbent import Incumbent
from workbench.features.improve.shelf import with_edits
from workbench.features.improve.writer import Proposal

_MOST_PROBED = 3  # cases


async def undoing_proposal(
    incumbent: Incumbent, target: TargetCases
) -> tuple[Proposal, TargetCases] | None:
    """Give the best without that step's edits, and the cases that this may fix or break.

    The step is found by bisection, which is sound only where few results change by luck.
    """
    if not incumbent.noise.estimate(()).is_low:
        return None
    versions = [*incumbent.earlier, incumbent.variant]
    good, cases = _last_better_version(incumbent, target.cases)
    if not cases:
        return None
    bad = len(versions) - 1
    while bad - good > 1:
        middle = (good + bad) // 2
        if (await incumbent.compare(versions[middle], cases)).total > 0:
            good = middle
        else:
            bad = middle
    if incumbent.steps[good]["kind"] != "rewrite":  # or two steps might undo each other for ever
        return None
    system = with_edits(
        incumbent.variant.system or "",
        before=versions[bad].system or "",
        after=versions[good].system or "",
    )
    if system == incumbent.variant.system:
        return None
    variant = incumbent.variant.edited(system=system or None)
    reason = f"Undo step {bad}, which broke other cases."
    at_stake = {case.id: case for case in [*target.cases, *target.further]}
    for witnesses in incumbent.witnesses.of_dropped(incumbent.variant, variant):
        at_stake |= {case.id: case for case in witnesses}
    return Proposal(variant, "undo", reason), TargetCases(list(at_stake.values()))


def _last_better_version(incumbent: Incumbent, cases: Sequence[Case]) -> tuple[int, list[Case]]:
    """The last earlier best that is known to do better on some of the cases, and a few of those."""
    now = incumbent.trials.known(incumbent.variant)
    for index, variant in reversed(list(enumerate(incumbent.earlier))):
        better = incumbent.objective.shift(now, incumbent.trials.known(variant)).better
        if found := [case for case in cases if case.id in better]:
            return index, found[:_MOST_PROBED]
    return 0, []
