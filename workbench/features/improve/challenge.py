"""The race of one proposal against the best so far, which ends as soon as the outcome is clear."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.variant import Variant
from workbench.features.improve.incumbent import Incumbent
from workbench.features.improve.noise import Noise
from workbench.features.improve.objective_metric import Shift
from workbench.features.improve.writer import Proposal

# These are in standard deviations of luck. The holdout, not they, guards the claim of a gain.
_GAINS_ON_TARGET = 1.5
_CLEAR = 2.0
_SUSPECT = -1.0
_PROMISING = 0.5
_GAINS_ON_ALL = 1.0

_FEWEST_CHECKED = 8  # other cases
_FIRST_CHECKED = 24  # until the noise is known
_CHECKED_WITHOUT_TARGET = 40
_CHECK_SHARE = 0.15  # of the calls that are left for each step to come
_MOST_WITNESSES = 4  # of an earlier step


class Target(NamedTuple):
    """The cases that a proposal was written for."""

    cases: Sequence[Case] = ()
    further: Sequence[Case] = ()  # others like them, for when those leave doubt
    picked_on_result: Sequence[str] = ()  # those whose result had a part in their being picked


class Referee:
    """Decides whether proposals gain: on their own cases, and on a moving sample of the others."""

    def __init__(self, incumbent: Incumbent) -> None:
        self._incumbent = incumbent
        self._start = 0  # of the sample, among the scored cases

    async def gains(self, proposal: Proposal, target: Target) -> bool:
        incumbent = self._incumbent
        variant = proposal.variant
        if await self._undoes_a_step(variant):
            return False
        own_cases = list(target.cases)
        own = await incumbent.compare(variant, own_cases)
        if self._z_on_target(own, target, incumbent.noise.estimate(())) < _CLEAR:
            own_cases += target.further
            own = await incumbent.compare(variant, own_cases)
        if own_cases and own.total <= 0:
            return False

        others = self._others([*proposal.example_ids, *(case.id for case in own_cases)])
        first_size = self._first_size(own)
        for size in _doubling(first_size, len(others)):
            check = await incumbent.compare(variant, others[:size])
            verdict = self._verdict(own, check, target=target, others=len(others))
            if verdict is not None:
                break
        else:
            whole = await incumbent.compare(variant, own_cases + others)
            verdict = whole.gain > 0 and whole.z >= _GAINS_ON_ALL
        if verdict and others:
            incumbent.noise.add(check.differences.values())
            self._start += min(first_size, len(others)) // 2
        return verdict

    def _verdict(self, own: Shift, check: Shift, *, target: Target, others: int) -> bool | None:
        """Whether it gains, by its own cases and a sample of the others. None if that is open."""
        checked = len(check.differences)
        noise = self._incumbent.noise.estimate(check.differences.values())
        on_others = noise.z(check.total, checked)
        projected = own.total + check.total * others / max(checked, 1)
        if on_others <= -_CLEAR and projected <= 0:
            return False
        if self._z_on_target(own, target, noise) >= _GAINS_ON_TARGET:
            if on_others > _SUSPECT and own.total + check.total > 0:
                return True
            return None
        if check.z >= _CLEAR:
            return True
        if on_others < _PROMISING and checked < others:
            return False
        return None

    def _z_on_target(self, own: Shift, target: Target, noise: Noise) -> float:
        values = self._incumbent.values()
        picked = [
            values[case_id]
            for case_id in own.differences
            if case_id in target.picked_on_result and case_id in values
        ]
        luck = noise.lucky_gain(picked, list(values.values()))
        return noise.z(own.total - luck, len(own.differences))

    async def _undoes_a_step(self, variant: Variant) -> bool:
        """Whether it drops or changes the text of an earlier step, and loses most of its cases."""
        incumbent = self._incumbent
        for text, cases in incumbent.witnesses.items():
            if text in (incumbent.variant.system or "") and text not in (variant.system or ""):
                shift = await incumbent.compare(variant, cases[:_MOST_WITNESSES])
                if 2 * len(shift.worse) > len(shift.differences):
                    return True
        return False

    def _others(self, own_ids: Sequence[str]) -> list[Case]:
        """The other scored cases. Half of the first few were in the last sample, so cost less."""
        scored = self._incumbent.scored()
        start = self._start % len(scored)
        return [case for case in scored[start:] + scored[:start] if case.id not in own_ids]

    def _first_size(self, own: Shift) -> int:
        """How many other cases to check: more where the budget is large for what is left to fix."""
        incumbent = self._incumbent
        if not own.differences:
            return _CHECKED_WITHOUT_TARGET
        steps_to_come = max(len(incumbent.failures()) / max(len(own.better), 4), 1)
        cases_left = incumbent.trials.calls_left / incumbent.trials.calls_for(
            incumbent.scored()[:1]
        )
        fewest = _FEWEST_CHECKED
        if len(incumbent.noise) < _FIRST_CHECKED:
            fewest = _FIRST_CHECKED
        return max(int(_CHECK_SHARE * cases_left / steps_to_come), fewest)


def _doubling(first: int, last: int) -> Iterator[int]:
    size = first
    while size < last:
        yield size
        size *= 2
    if last:
        yield last
