"""Runs the search to its end, and gives each line its status."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.core.coverage import CoveredLine, LineStatus
from workbench.features.coverage.samples import WHOLE_PROMPT, Noise, SearchStopped
from workbench.features.coverage.search import LineSearch
from workbench.features.coverage.waves import NoisierThanThought, Waves

_MOST_UNSTABLE = 0.1  # of the cases, beyond which the rest cannot show that a line is untested


class LineFindings(NamedTuple):
    """The lines with their statuses, and what limits them."""

    lines: list[CoveredLine]
    has_every_case: bool
    unstable: list[str]
    is_stopped: bool
    is_too_noisy: bool
    saw_noise: bool


async def find_statuses(
    lines: Sequence[CoveredLine], waves: Waves, closest: Mapping[str, int], *, has_gaps: bool
) -> LineFindings:
    """Search, and start over whenever more noise shows. The samples so far are used again.

    With `has_gaps`, some cases had no result, and any line may guard one of those.
    """
    is_stopped = False
    while True:
        search = LineSearch(waves, len(lines), closest)
        try:
            await search.run()
        except NoisierThanThought:
            continue
        except SearchStopped:
            is_stopped = True
        break
    unstable = [case for case in waves.samples if case.case_id in waves.unstable]
    has_gaps = has_gaps or any(WHOLE_PROMPT in case.errors for case in unstable)
    is_too_noisy = (
        Noise(waves.samples).is_too_high
        or len(unstable) > _MOST_UNSTABLE * len(waves.samples)
        or not (is_stopped or any(case.passes for case in search.cases))
    )
    saw_all = not (is_stopped or has_gaps or is_too_noisy)
    return LineFindings(
        [_with_status(line, index, search, saw_all=saw_all) for index, line in enumerate(lines)],
        has_every_case=saw_all and search.has_every_case,
        unstable=[case.case_id for case in unstable],
        is_stopped=is_stopped,
        is_too_noisy=is_too_noisy,
        saw_noise=Noise(waves.samples).is_seen,
    )


def _with_status(
    line: CoveredLine, index: int, search: LineSearch, *, saw_all: bool
) -> CoveredLine:
    flipped = [case for case in search.cases if index in case.found]
    guarded = [case.id for case in flipped if case.passes and index in search.guards]
    hurt = [case.id for case in flipped if not case.passes and index in search.harmful]
    if guarded:
        return replace(line, status="guards", cases=guarded, hurts=hurt)
    unknown = [case for case in search.cases if index in case.unknown]
    may_guard = not saw_all or index in search.guards or any(case.passes for case in unknown)
    if hurt and not may_guard:
        return replace(line, status="hurts", cases=hurt, hurts=hurt)
    status: LineStatus = "untested"
    if may_guard or unknown or index in search.harmful:
        status = "could not tell"
    return replace(line, status=status, hurts=hurt)
