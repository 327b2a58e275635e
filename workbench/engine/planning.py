"""Lists a run's cells, and finds out which of them still need their first call."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.backends.app import AppRequest
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.reply import Sample
from workbench.core.variant import AppVariant
from workbench.engine.cell_runner import redacted
from workbench.engine.freshness import later_calls_of
from workbench.engine.job import Job
from workbench.engine.prompt_hashes import PromptHashes, is_plain_prompt
from workbench.store import CacheKey
from workbench.suite.row_checks import RowNeeds, flaw_for, row_needs_of
from workbench.suite.suite import Suite
from workbench.targets.base import Target

MOST_CELLS = 2_000_000

CellId = tuple[str, str, int]  # a variant's name, a case's id and a repeat


@dataclass
class CallPlan:
    """A run's cells, and the first request of each. A cell is named by its index in `cells`."""

    cells: list[Cell] = field(default_factory=list)
    first_keys: list[CacheKey] = field(default_factory=list)  # stored or not, if any may be renewed
    # The cells that wait for each reply. Those with identical requests share one call.
    missing: dict[CacheKey, list[int]] = field(default_factory=dict)
    # The cells that can be answered now, each with its first reply if it makes a request.
    ready: dict[int, Sample | None] = field(default_factory=dict)
    later_calls: dict[CellId, CacheKey] = field(default_factory=dict)  # see `later_calls_of`

    def keys_to_renew(self, called: Collection[CacheKey], only: Collection[str]) -> list[CacheKey]:
        """The keys that a run answers for, if it makes these calls for `only` some variants."""
        left_out = self.missing.keys() - called
        keys = [key for key in self.first_keys if key not in left_out]
        for (variant, _, _), key in self.later_calls.items():
            if not only or variant in only:
                keys.append(key)
        return keys


def plan_calls(
    suite: Suite, targets: Mapping[str, Target], job: Job, series: Mapping[str, str]
) -> CallPlan:
    """The plan, with the replies that the store has already. `series` is by variant."""
    size = len(suite.variants) * len(suite.cases) * job.settings.repeats
    if size > MOST_CELLS:
        raise InputError(
            f"this run has {size:,} cells, and the limit is {MOST_CELLS:,}. "
            "Choose fewer variants, tags or repeats."
        )
    planner = _Planner(suite, job)
    # An app that bypasses the store does so for an earlier variant with the same request too.
    may_bypass = any(isinstance(target.variant, AppVariant) for target in targets.values())
    for name, target in targets.items():
        planner.add_variant(name, target, series.get(name, ""))
        if not may_bypass:  # so that only one variant's keys and rows are in memory at a time
            planner.look_in_store()
    planner.look_in_store()
    job.progress.planned = True
    return planner.plan


class _Rows(NamedTuple):
    """The cases, as the variants with the same needs of a row see them."""

    problems: list[str]  # one for each case, and mostly empty
    sound: list[Case]  # those without a problem
    hashes: PromptHashes  # of those


class _Planner:
    """Builds a plan, a variant at a time."""

    def __init__(self, suite: Suite, job: Job) -> None:
        self._suite = suite
        self._job = job
        self.plan = CallPlan()
        self._unknown: dict[CacheKey, list[int]] = {}  # as `missing`, but not looked up yet
        self._bypassed: set[CacheKey] = set()  # for which no earlier run's reply will do
        self._rows: dict[RowNeeds | None, _Rows] = {}  # most variants share theirs

    def add_variant(self, name: str, target: Target, series: str) -> None:
        cells = self.plan.cells
        rows = self._rows_for(row_needs_of(target.variant))
        repeats = range(target.repeats(self._job.settings.repeats))
        keys = self._first_keys(target, rows, series)
        has_later_calls = target.multi_step and not series
        for case, problem in zip(self._suite.cases, rows.problems, strict=True):
            if problem:
                cells.append(redacted(Cell(name, case).failed(problem), self._job))
                continue
            key = next(keys)
            for repeat in repeats:
                if key is None:
                    self.plan.ready[len(cells)] = None
                else:
                    if repeat:
                        key = CacheKey(key.request_hash, key.series, repeat)
                    self._unknown.setdefault(key, []).append(len(cells))
                    if has_later_calls:
                        self._add_later_calls(name, case, key)
                cells.append(Cell(name, case, repeat))

    def look_in_store(self) -> None:
        """Sort the cells that were added since the last look into the ready and the waiting."""
        plan = self.plan
        freshness = self._job.freshness
        if freshness.may_renew:
            plan.first_keys += self._unknown
        ready_before = len(plan.ready)
        stored = freshness.stored(self._unknown, self._bypassed)
        for key, indexes in self._unknown.items():
            if sample := stored.get(key):
                for index in indexes:
                    plan.ready[index] = sample
            else:
                plan.missing.setdefault(key, []).extend(indexes)
        if not self._job.progress.planned:
            self._job.progress.cached += len(plan.ready) - ready_before
        self._unknown = {}

    def _rows_for(self, needs: RowNeeds | None) -> _Rows:
        if needs not in self._rows:
            cases = self._suite.cases
            problems = [flaw_for(needs, case) for case in cases]
            sound = [case for case, problem in zip(cases, problems, strict=True) if not problem]
            self._rows[needs] = _Rows(problems, sound, PromptHashes(sound))
        return self._rows[needs]

    def _first_keys(self, target: Target, rows: _Rows, series: str) -> Iterator[CacheKey | None]:
        """The key of each sound case's first request, or None where it makes no request."""
        variant = target.variant
        if not (variant.model and is_plain_prompt(variant) and rows.sound):
            return (self._first_key(target, case, series) for case in rows.sound)
        provider = self._job.clients.of(variant.model).provider
        series = self._job.caller.series_for(provider, series)
        return (CacheKey(each, series) for each in rows.hashes.of(variant, provider))

    def _first_key(self, target: Target, case: Case, series: str) -> CacheKey | None:
        request = target.first_request(case)
        if request is None:
            return None
        key = self._job.caller.cache_key(request, 0, series)
        if target.multi_step:
            self._job.clients.check_files(request)
        if isinstance(request, AppRequest) and request.bypass_cache:
            for repeat in range(target.repeats(self._job.settings.repeats)):
                self._bypassed.add(CacheKey(key.request_hash, key.series, repeat))
        return key

    def _add_later_calls(self, name: str, case: Case, first: CacheKey) -> None:
        owner: object = first.request_hash
        if first.series:  # no later run reuses this request, so its hash may not last
            owner = [self._suite.name, name, case.id]
        self.plan.later_calls[name, case.id, first.sample] = later_calls_of(owner, first.sample)
