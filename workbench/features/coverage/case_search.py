"""The steps that find the lines without which one case has the other result."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, combinations, count
from math import comb
from random import Random

from workbench.features.coverage.samples import CaseSamples, Group


class CaseSearch:
    """What is known of one case, which `passes` or fails with the whole prompt.

    A group *flips* the case if it has the other result without those lines.
    """

    def __init__(self, samples: CaseSamples, *, passes: bool, lead: int, repeats: bool) -> None:
        self.samples = samples
        self.passes = passes
        self.found: set[int] = set()  # lines that flip it alone
        self.cleared: set[int] = set()  # lines of a group that did not flip it
        self.unknown: set[int] = set()  # lines whose own probe gave errors, or mixed results
        self.joint: set[int] = set()  # lines that flip it only with others, as redundant ones do
        self._lead = lead
        self._repeats = repeats  # whether another sample can differ

    @property
    def id(self) -> str:
        return self.samples.case_id

    def open_among(self, lines: Iterable[int]) -> set[int]:
        return set(lines) - self.found - self.cleared - self.unknown

    async def try_alone(self, line: int) -> bool:
        """Leave out one line, and say whether that flips the case."""
        flips = await self._flips(frozenset([line]), self._lead)
        if flips and self._lead > 1:
            flips = await self._flips(frozenset([line]), self._lead + 1)
        if flips is None:
            self.unknown.add(line)
        elif flips:
            self.found.add(line)
        else:
            self.cleared.add(line)
        return bool(flips)

    async def bisect(self, weights: Mapping[int, float], none: float, riders: list[Group]) -> None:
        """Find one line that flips the case, or clear them all. Each probe halves the weight.

        `none` is the weight of there being no such line. `riders` are groups that should change
        nothing. One goes along with each probe, and is taken off the list if that proves true.
        """
        suspects = sorted(weights, key=lambda line: (-weights[line], line))
        last_flip = None
        while suspects:
            group = suspects[: _half([weights[line] for line in suspects], none)]
            if len(group) == 1:
                if await self.try_alone(group[0]) or group[0] in self.unknown:
                    return
                del suspects[0]
                continue
            left_out = frozenset(group).union(*riders[:1])
            flips = await self._flips(left_out, self._lead)
            if flips is False:
                self.cleared.update(group)
                del suspects[: len(group)]
                del riders[:1]
                continue
            suspects = group  # an error is narrowed down like a flip
            none = 0
            if flips:
                last_flip = left_out
        if last_flip:
            await self._explain(last_flip)

    async def try_group(self, group: Group) -> None:
        """Leave out a group that should change nothing, and find the reason if it does."""
        if group and await self._flips(group, self._lead):
            await self._explain(group)

    async def _explain(self, group: Group) -> None:
        """Find the line that ends the shortest start of a group to flip the case, and try it."""
        if self._repeats and not await self._flips(group, self._lead + 1):
            return
        lines = sorted(group)
        too_few = 0
        enough = len(lines)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if await self._flips(frozenset(lines[:middle]), self._lead):
                enough = middle
            else:
                too_few = middle
        if not await self.try_alone(lines[too_few]):
            self.joint.add(lines[too_few])

    async def _flips(self, group: Group, lead: int) -> bool | None:
        passes = await self.samples.majority(group, lead)
        return None if passes is None else passes != self.passes


def _half(weights: list[float], none: float) -> int:
    """How many of the first weights come nearest to half of all."""
    half = (sum(weights) + none) / 2
    gaps = [abs(total - half) for total in accumulate(weights)]
    if not none and len(gaps) > 1:
        gaps.pop()
    return gaps.index(min(gaps)) + 1


def separating_groups(lines: Iterable[int], seed: str) -> list[Group]:
    """The fewest groups such that, of any two lines, each is in one that lacks the other.

    Each line is in another half of the groups, which makes a Sperner family.

    >>> len(separating_groups(range(20), "a case"))
    6
    """
    lines = sorted(lines)
    if len(lines) < 2:
        return []
    size = next(size for size in count(2) if comb(size, size // 2) >= len(lines))
    halves = Random(seed).sample(list(combinations(range(size), size // 2)), len(lines))
    return [
        frozenset(line for line, half in zip(lines, halves, strict=True) if index in half)
        for index in range(size)
    ]
