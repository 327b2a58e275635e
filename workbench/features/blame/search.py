"""Finds the smallest sets of edits that change one case's result, by trying subsets of them.

A probe is the baseline with one subset of the edits applied.
"""

from math import ceil, log2

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.engine.evaluator import Evaluator, NoResult
from workbench.features.blame.diagnosis import Causes
from workbench.features.blame.edits import EditSet
from workbench.targets import target_for
from workbench.targets.base import Target

_SERIES = "probe"
# A probe is settled once one result leads the other by a margin. At 10% noise, a margin of 3 is
# wrong once in 700 times.
_STEADY_MARGIN = 1
_NOISY_MARGIN = 3
_VERIFYING_MARGIN = 4
_MOST_SAMPLES = 24  # of one probe

Subset = frozenset[int]


class _TooNoisy(Exception):
    pass


def calls_to_search(edits: int, steady: bool) -> int:
    """Estimate how many calls it takes to explain one case that has one cause."""
    probes = ceil(log2(max(edits, 1))) + 2
    samples_per_probe = 1 if steady else 4
    to_verify = 3
    return probes * samples_per_probe + to_verify


class CulpritSearch:
    """The search for the edits that change one case's result.

    `is_fix` is what the candidate does to the case: False for a regression, True for a fix.
    """

    def __init__(self, evaluator: Evaluator, edits: EditSet, case: Case, *, is_fix: bool) -> None:
        self._evaluator = evaluator
        self._edits = edits
        self._case = case
        self._is_fix = is_fix
        self._samples: dict[Subset, list[bool]] = {}  # whether each had the candidate's result
        self._causes: list[tuple[int, ...]] = []

    async def run(self, steady: bool) -> Causes:
        """Search. On a `steady` case each probe is asked once, unless a cause fails its check."""
        margins = [_STEADY_MARGIN, _NOISY_MARGIN] if steady else [_NOISY_MARGIN]
        for margin in margins:
            try:
                await self._find_all_causes(margin)
                return Causes(self._causes, len(self._samples))
            except _TooNoisy:
                continue
            except NoResult as why:
                return Causes(self._causes, len(self._samples), str(why), interrupted=True)
        return Causes(self._causes, len(self._samples), "the answers are too noisy")

    async def _find_all_causes(self, margin: int) -> None:
        """Take out one cause after another, until the remaining edits change nothing."""
        self._causes = []
        remaining = list(range(len(self._edits.edits)))
        while remaining:
            # At first there is no need to ask: all the edits together are the candidate.
            if self._causes and not await self._changes_result(frozenset(remaining), margin):
                return
            cause = await self._find_one_cause(remaining, margin)
            self._causes.append(tuple(sorted(cause)))
            remaining = [edit for edit in remaining if edit not in cause]

    async def _find_one_cause(self, suspects: list[int], margin: int) -> Subset:
        """Bisect for the last edit that is needed, keep it, and go on among the earlier ones."""
        needed: Subset = frozenset()
        while suspects:
            if needed and await self._changes_result(needed, margin):
                break
            position = await self._last_needed(suspects, needed, margin)
            needed |= {suspects[position]}
            suspects = suspects[:position]
        for edit in sorted(needed):  # noise may have let in one that is not needed
            if len(needed) > 1 and await self._changes_result(needed - {edit}, _VERIFYING_MARGIN):
                needed -= {edit}
        if not await self._changes_result(needed, _VERIFYING_MARGIN):
            raise _TooNoisy
        # The gate has confirmed that the baseline passes a regressed case, but checks no fix.
        if self._is_fix and await self._changes_result(frozenset(), _VERIFYING_MARGIN):
            raise _TooNoisy
        return needed

    async def _last_needed(self, suspects: list[int], needed: Subset, margin: int) -> int:
        """Return the position of the suspect that ends the shortest prefix to change the result."""
        too_few = 0
        enough = len(suspects)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if await self._changes_result(needed.union(suspects[:middle]), margin):
                enough = middle
            else:
                too_few = middle
        return too_few

    async def _changes_result(self, subset: Subset, margin: int) -> bool:
        """Tell whether these edits give the candidate's result. It samples until that is clear."""
        target = target_for(self._edits.apply(subset))
        samples = self._samples.setdefault(subset, [])
        if target.deterministic:
            margin = 1
        while abs(_lead(samples)) < margin:
            if len(samples) >= _MOST_SAMPLES:
                raise _TooNoisy
            passed = await self._passes(target, len(samples))
            samples.append(passed == self._is_fix)
        return _lead(samples) > 0

    async def _passes(self, target: Target, sample: int) -> bool:
        try:
            return await self._evaluator.passes(target, self._case, _SERIES, sample=sample)
        except InputError as error:  # half of a Jinja block, say
            raise NoResult(f"some of the edits cannot be applied separately ({error})") from None


def _lead(samples: list[bool]) -> int:
    return samples.count(True) - samples.count(False)
