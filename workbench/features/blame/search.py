"""Finds the smallest sets of edits that flip one case, by trying subsets of them on that case."""

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.engine.evaluator import Evaluator, NoResult
from workbench.features.blame.findings import Causes
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.targets import target_for

_SERIES = "probe"
# A probe is settled once one result leads the other by a margin. At 10% noise, a margin of 3 is
# wrong once in 700 times.
_NOISY, _VERIFY, _MOST_SAMPLES = 3, 4, 24

Subset = frozenset[int]


class _TooNoisy(Exception):
    pass


class CulpritSearch:
    """`to_pass` is what the candidate does to the case: False for a regression, True for a fix."""

    def __init__(self, evaluator: Evaluator, edits: PromptEdits, case: Case, to_pass: bool) -> None:
        self._evaluator, self._edits, self._case, self._to_pass = evaluator, edits, case, to_pass
        self._samples: dict[Subset, list[bool]] = {}
        self._found: list[tuple[int, ...]] = []

    async def run(self, steady: bool) -> Causes:
        """On a `steady` case each probe is asked once, unless the finding fails its check."""
        for margin in (1, _NOISY) if steady else (_NOISY,):
            try:
                await self._all_causes(margin)
                return Causes(self._found, len(self._samples))
            except _TooNoisy:
                continue
            except NoResult as why:
                return Causes(self._found, len(self._samples), str(why), interrupted=True)
        return Causes(self._found, len(self._samples), "the answers are too noisy")

    async def _all_causes(self, margin: int) -> None:
        self._found, left = [], list(range(len(self._edits.edits)))
        while left and (not self._found or await self._flips(frozenset(left), margin)):
            cause = await self._one_cause(left, margin)
            self._found.append(tuple(sorted(cause)))
            left = [edit for edit in left if edit not in cause]

    async def _one_cause(self, suspects: list[int], margin: int) -> Subset:
        """Bisect for the last edit that is needed, keep it, and go on among the earlier ones."""
        needed: Subset = frozenset()
        while suspects and not (needed and await self._flips(needed, margin)):
            low, high = 0, len(suspects)  # the first `high` flip it, and the first `low` do not
            while high - low > 1:
                middle = (low + high) // 2
                flips = await self._flips(needed.union(suspects[:middle]), margin)
                low, high = (low, middle) if flips else (middle, high)
            needed, suspects = needed | {suspects[low]}, suspects[:low]
        for edit in sorted(needed) if len(needed) > 1 else ():
            if len(needed) > 1 and await self._flips(needed - {edit}, _VERIFY):
                needed -= {edit}
        if not await self._flips(needed, _VERIFY):
            raise _TooNoisy
        # The gate has confirmed that the baseline passes a regressed case, but checks no fix.
        if self._to_pass and await self._flips(frozenset(), _VERIFY):
            raise _TooNoisy
        return needed

    async def _flips(self, subset: Subset, margin: int) -> bool:
        target, samples = (
            target_for(self._edits.apply(subset)),
            self._samples.setdefault(subset, []),
        )
        margin = 1 if target.deterministic else margin
        while abs(lead := 2 * sum(samples) - len(samples)) < margin:
            if len(samples) >= _MOST_SAMPLES:
                raise _TooNoisy
            try:
                passed = await self._evaluator.passes(target, self._case, _SERIES, len(samples))
            except InputError as error:  # half of a Jinja block, say
                raise NoResult(f"some of the edits cannot be applied apart ({error})") from None
            samples.append(passed == self._to_pass)
        return lead > 0
