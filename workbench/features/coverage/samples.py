"""The samples of one case, with one group of lines or another left out."""

from collections.abc import Awaitable, Callable, Iterable

Group = frozenset[int]  # lines that are left out together, by their indexes
# Takes a case's id, a group and a sample's number. Says whether it passed, or None for an error.
Probe = Callable[[str, Group, int], Awaitable[bool | None]]

WHOLE_PROMPT: Group = frozenset()
_MOST_SAMPLES = 24  # of one probe
_MOST_ERRORS = 12  # of one case, after which it is asked no more
_DISSENT_WEIGHT = 3  # at 5% noise, one odd answer speaks for a coin as much as 3 others against
_MOST_DISSENT = 4


class SearchStopped(Exception):
    """The cap or the user has stopped the calls."""


class CaseSamples:
    """Asks for a case's samples as they are needed, and keeps them."""

    def __init__(self, case_id: str, probe: Probe, first: Iterable[bool]) -> None:
        self.case_id = case_id
        self.by_group: dict[Group, list[bool]] = {WHOLE_PROMPT: list(first)}
        self.errors: set[Group] = set()
        self.count = len(self.by_group[WHOLE_PROMPT])
        self._probe = probe

    async def majority(self, group: Group, lead: int) -> bool | None:
        """Whether the case passes without a group, once one result has this lead."""
        samples = self.by_group.setdefault(group, [])
        while abs(samples.count(True) - samples.count(False)) < lead:
            if not await self._add_sample(group):
                return None
        return samples.count(True) > samples.count(False)

    async def steady(self, group: Group, lead: int) -> bool | None:
        """The same, but None unless nearly all samples agree. A coin soon gets a majority."""
        samples = self.by_group.setdefault(group, [])
        while True:
            fewer, more = sorted([samples.count(True), samples.count(False)])
            if more - _DISSENT_WEIGHT * fewer >= lead:
                return samples.count(True) == more
            if fewer >= _MOST_DISSENT or not await self._add_sample(group):
                return None

    async def _add_sample(self, group: Group) -> bool:
        samples = self.by_group[group]
        has_failed = group in self.errors or len(self.errors) >= _MOST_ERRORS
        if has_failed or len(samples) >= _MOST_SAMPLES:
            return False
        passed = await self._probe(self.case_id, group, len(samples))
        self.count += 1
        if passed is None:
            self.errors.add(group)
            return False
        samples.append(passed)
        return True


class Noise:
    """How much the samples of the same probe have disagreed."""

    def __init__(self, cases: Iterable[CaseSamples]) -> None:
        repeated = [each for case in cases for each in case.by_group.values() if len(each) > 1]
        self.is_seen = any(len(set(samples)) > 1 for samples in repeated)
        # Where a share e of the answers is noise, two samples differ 2e(1 - e) of the time.
        differing = sum(samples[0] != samples[1] for samples in repeated)
        self._share = differing / (len(repeated) + 20)  # a few probes do not show much

    @property
    def lead(self) -> int:
        """The lead at which about 1 probe in 200 is settled wrongly, or fewer."""
        if not self.is_seen:
            return 1
        return 2 if self._share < 0.15 else 3

    @property
    def is_too_high(self) -> bool:
        """Whether a line's effect may well go unseen."""
        return self._share > 0.27
