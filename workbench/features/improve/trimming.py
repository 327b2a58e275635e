"""Takes out of a rewrite the edits that its cases do not need, and so the harmful ones."""

from collections.abc import Sequence
from math import ceil

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.improve.incumbent import Incumbent
from workbench.features.improve.rewrite_checks import Discarded
from workbench.features.improve.tunable_text import TunableText
from workbench.features.improve.writer import Proposal

_MOST_PARTS = 8  # further edits are left out together with their neighbours
_MOST_PARTS_TO_RESCUE = 4
_RESCUE_CASES = 3
_TOLERANCE = 2.5  # standard deviations of luck, by which leaving a part out may seem to lose


class Trimmer:
    """Tries a rewrite without each of its parts. A part is an edit, or a few that are adjacent."""

    def __init__(self, proposal: Proposal, incumbent: Incumbent, tunable: TunableText) -> None:
        self._proposal = proposal
        self._incumbent = incumbent
        self._tunable = tunable
        self._edits = PromptEdits(incumbent.variant, proposal.variant)
        self._kept = set(range(len(self._edits.edits)))
        size = max(ceil(len(self._kept) / _MOST_PARTS), 1)
        indexes = sorted(self._kept)
        self._parts = [set(indexes[start : start + size]) for start in indexes[::size]]

    @property
    def proposal(self) -> Proposal:
        """The rewrite with the edits that are left."""
        edits = self._edits.edits
        removed = tuple(str(edit) for index, edit in enumerate(edits) if index not in self._kept)
        if not removed:
            return self._proposal
        variant = self._edits.apply(self._kept, self._proposal.variant.name)
        return self._proposal._replace(variant=variant, removed=self._proposal.removed + removed)

    async def rescue(self, failures: Sequence[Case]) -> bool:
        """Take out a part that keeps the others from fixing failures. Say whether there was one."""
        if len(self._parts) > _MOST_PARTS_TO_RESCUE:
            return False
        for part in self._parts:
            total = await self._total_without(part, failures[:_RESCUE_CASES])
            if total is not None and total > 0:
                self._kept -= part
                return True
        return False

    async def trim(self, cases: Sequence[Case]) -> None:
        """Take out each part without which the cases do about as well, the least useful first."""
        whole = await self._incumbent.compare(self.proposal.variant, cases)
        noise = self._incumbent.noise.estimate(whole.differences.values())
        least = whole.total - _TOLERANCE * noise.spread(len(cases))
        if noise.is_low:
            cases = [case for case in cases if whole.differences.get(case.id)]

        promising = []
        for part in self._parts:
            total = await self._total_without(part, cases)
            if total is not None and total > max(least, 0):
                promising.append((total, part))
        for _, part in sorted(promising, key=lambda pair: -pair[0]):
            total = await self._total_without(part, cases)
            if total is not None and total > max(least, 0):
                self._kept -= part

    async def _total_without(self, part: set[int], cases: Sequence[Case]) -> float | None:
        """What the other edits gain on the cases, or None if they make no prompt of their own."""
        variant = self._without(part)
        if variant is None:
            return None
        return (await self._incumbent.compare(variant, cases)).total

    def _without(self, part: set[int]) -> Variant | None:
        rest = self._kept - part
        if not rest or rest == self._kept:
            return None
        try:
            variant = self._edits.apply(rest)
            self._tunable.check_rewrite(variant, self._incumbent.variant, ())
        except (InputError, Discarded):  # the part is half of a Jinja block, say
            return None
        return variant
