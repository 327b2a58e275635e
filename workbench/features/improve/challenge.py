"""The race of one proposal against the best so far, which ends as soon as the outcome is clear."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.variant import Variant
from workbench.features.improve.incumbent import Incumbent
from workbench.features.improve.noise import NoiseLevel
from workbench.features.improve.objective_metric import Shift
from workbench.features.improve.writer import Proposal

# These are in standard deviations of luck. The holdout, not they, guards the claim of a gain.
_CLEAR = 2.0
_GAINS = 1.7
_WORTH_MORE = 0.8  # of its own cases
_PROMISING = 0.5  # after _USUAL_SAMPLE cases. It grows with the sample, as a true gain would.

_LOSS_WEIGHT = 2  # of cases that surely break, since they may block later gains there
_SMALLEST_SAMPLE = 8  # of the other cases
_FIRST_SAMPLE = 24  # until the noise is known
_USUAL_SAMPLE = 40  # for a proposal that has no cases of its own
_SAMPLE_SHARE = 0.15  # of the calls that are left for each step to come
_FEWEST_FIXED = 4  # that a step to come is expected to fix


class TargetCases(NamedTuple):
    """The cases that a proposal was written for."""

    cases: Sequence[Case] = ()
    further: Sequence[Case] = ()  # others like them, for when those leave doubt
    picked_on_result: Sequence[str] = ()  # those whose result had a part in their being picked


class _OwnResult(NamedTuple):
    """How a proposal does on its own cases."""

    shift: Shift
    luck: float  # what any change would gain there, since they were picked for failing


class Referee:
    """Decides whether proposals gain: on their own cases, and on a moving sample of the others."""

    def __init__(self, incumbent: Incumbent) -> None:
        self._incumbent = incumbent
        self._start = 0  # of the sample, among the scored cases

    async def is_in_doubt(self, proposal: Proposal, target: TargetCases) -> bool:
        """Whether it wins on its own cases, but by no more than luck might."""
        own = await self._on_target(proposal.variant, target)
        noise = self._incumbent.noise.estimate(own.shift.differences.values())
        return not noise.is_low and own.shift.total > 0 and noise.z([own.shift], own.luck) < _GAINS

    async def gains(self, proposal: Proposal, target: TargetCases) -> bool:
        incumbent = self._incumbent
        variant = proposal.variant
        if await self._repeats_a_mistake(proposal):
            return False
        own = await self._on_target(variant, target)
        if target.cases and own.shift.total <= 0:
            return False

        others = self._others([*proposal.example_ids, *own.shift.differences])
        first_size = min(self._first_size(own.shift), len(others))
        for size in _doubling(first_size, len(others)):
            sample = await incumbent.compare(variant, others[:size])
            noise = incumbent.noise.estimate(sample.differences.values())
            is_suspect = self._is_suspect(sample)
            sampled = size / max(len(others), 1)
            verdict = _verdict(own, sample, noise, sampled=sampled, is_suspect=is_suspect)
            if verdict is not None:
                break
        if sample.z <= -_GAINS:
            broken = [case for case in others if case.id in sample.worse]
            incumbent.witnesses.note(variant, incumbent.variant, broken)
        elif verdict and proposal.kind != "undo" and not is_suspect:
            incumbent.noise.add(sample.differences.values())
        if verdict or not noise.is_low:  # the incumbent may have been lucky on this sample
            self._start += first_size // 2
        return bool(verdict)

    async def _on_target(self, variant: Variant, target: TargetCases) -> _OwnResult:
        own = await self._on_own_cases(variant, target.cases, target)
        noise = self._incumbent.noise.estimate(own.shift.differences.values())
        if _WORTH_MORE < noise.z([own.shift], own.luck) < _CLEAR:
            return await self._on_own_cases(variant, [*target.cases, *target.further], target)
        return own

    async def _on_own_cases(
        self, variant: Variant, cases: Sequence[Case], target: TargetCases
    ) -> _OwnResult:
        """Luck is estimated from the noise, and measured with the best before the last step."""
        incumbent = self._incumbent
        shift = await incumbent.compare(variant, cases)
        values = incumbent.values()
        picked = [
            case for case in cases if case.id in target.picked_on_result and case.id in values
        ]
        noise = incumbent.noise.estimate(shift.differences.values())
        luck = noise.lucky_gain([values[case.id] for case in picked], list(values.values()))
        if incumbent.earlier and not noise.is_low:
            luck = max(luck, (await incumbent.compare(incumbent.earlier[-1], picked)).total)
        return _OwnResult(shift, luck)

    async def _repeats_a_mistake(self, proposal: Proposal) -> bool:
        """Whether it loses most of the witnesses of a sentence that it drops or adds."""
        incumbent = self._incumbent
        at_risk = incumbent.witnesses.of_added(incumbent.variant, proposal.variant)
        if proposal.kind != "undo":  # which weighs these among its own cases
            at_risk += incumbent.witnesses.of_dropped(incumbent.variant, proposal.variant)
        for cases in at_risk:
            shift = await incumbent.compare(proposal.variant, cases)
            if 2 * len(shift.worse) > len(cases):
                return True
        return False

    def _is_suspect(self, sample: Shift) -> bool:
        """Whether it only loses cases, and results are not known to change by luck."""
        record = self._incumbent.noise
        is_noisy = len(record) >= _FIRST_SAMPLE and not record.estimate(()).is_low
        return bool(sample.worse) and not sample.better and not is_noisy

    def _others(self, own_ids: Sequence[str]) -> list[Case]:
        """The other scored cases. Half of the first few were in the last sample, so cost less."""
        scored = self._incumbent.scored()
        start = self._start % max(len(scored), 1)
        return [case for case in scored[start:] + scored[:start] if case.id not in own_ids]

    def _first_size(self, own: Shift) -> int:
        """How many other cases to try: more where the budget is large for what is left to fix."""
        incumbent = self._incumbent
        trials = incumbent.trials
        if not own.differences:
            return _USUAL_SAMPLE
        steps_to_come = max(len(incumbent.failures()) / max(len(own.better), _FEWEST_FIXED), 1)
        cases_left = trials.calls_left / max(trials.calls_for(incumbent.scored()[:1]), 1)
        size = int(_SAMPLE_SHARE * cases_left / steps_to_come)
        if len(incumbent.noise) < _FIRST_SAMPLE:
            return max(size, _FIRST_SAMPLE)
        return max(size, _SMALLEST_SAMPLE)


def _verdict(
    own: _OwnResult, sample: Shift, noise: NoiseLevel, *, sampled: float, is_suspect: bool
) -> bool | None:
    """Whether a proposal gains, or None if that is open. `sampled` is the share of other cases."""
    on_own = noise.z([own.shift], own.luck)
    on_others = noise.z([sample])
    on_both = noise.z([own.shift, sample], own.luck)
    does_harm = min(on_others, sample.z) <= -_GAINS
    if does_harm and own.shift.total + _LOSS_WEIGHT * sample.total / sampled <= 0:
        return False
    if on_own >= _GAINS and on_both > 0 and not (does_harm or is_suspect):
        return True
    if sampled in (0, 1):
        return on_both >= _GAINS or (noise.is_low and on_both > 0) or sample.z >= _GAINS
    if sample.z >= _CLEAR:
        return True
    promising = min(_PROMISING * sqrt(len(sample.differences) / _USUAL_SAMPLE), _GAINS)
    if on_own < _GAINS and max(on_both, on_others) < promising:
        return False
    return None


def _doubling(first: int, last: int) -> Iterator[int]:
    size = first
    while size < last:
        yield size
        size *= 2
    yield last
