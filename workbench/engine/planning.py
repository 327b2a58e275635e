"""Lists a run's cells, and finds out which of them still need their first call."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from workbench.backends.app import AppRequest
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.reply import Sample
from workbench.engine.cell_runner import redacted
from workbench.engine.freshness import later_calls_of
from workbench.engine.job import Job
from workbench.store import CacheKey
from workbench.suite.row_checks import RowNeeds, flaw, row_needs_of
from workbench.suite.suite import Suite
from workbench.targets.base import Target

MOST_CELLS = 2_000_000

CellId = tuple[str, str, int]  # a variant's name, a case's id and a repeat


@dataclass
class CallPlan:
    """A run's cells, and the first request of each. A cell is named by its index in `cells`."""

    cells: list[Cell] = field(default_factory=list)
    first_keys: list[CacheKey] = field(default_factory=list)  # of all, stored or not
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
    for name, target in targets.items():
        planner.add_variant(name, target, series.get(name, ""))
    return planner.with_stored_replies()


class _Planner:
    """Builds a plan, a variant at a time."""

    def __init__(self, suite: Suite, job: Job) -> None:
        self._suite = suite
        self._job = job
        self._plan = CallPlan()
        self._bypassed: set[CacheKey] = set()  # for which no earlier run's reply will do
        self._row_problems: dict[RowNeeds | None, list[str]] = {}  # most variants share theirs

    def add_variant(self, name: str, target: Target, series: str) -> None:
        cases = self._suite.cases
        needs = row_needs_of(target.variant)
        if needs not in self._row_problems:
            self._row_problems[needs] = [flaw(target.variant, case) for case in cases]
        for case, problem in zip(cases, self._row_problems[needs], strict=True):
            if problem:
                self._plan.cells.append(redacted(Cell(name, case).failed(problem), self._job))
            else:
                self._add_case(name, target, case, series=series)

    def with_stored_replies(self) -> CallPlan:
        plan = self._plan
        progress = self._job.progress
        plan.first_keys = list(plan.missing)
        for key, sample in self._job.freshness.stored(plan.missing, self._bypassed).items():
            indexes = plan.missing.pop(key)
            for index in indexes:
                plan.ready[index] = sample
            if not progress.planned:
                progress.cached += len(indexes)
        progress.planned = True
        return plan

    def _add_case(self, name: str, target: Target, case: Case, *, series: str) -> None:
        plan = self._plan
        repeats = range(target.repeats(self._job.settings.repeats))
        request = target.first_request(case)
        if request is None:
            for repeat in repeats:
                plan.ready[len(plan.cells)] = None
                plan.cells.append(Cell(name, case, repeat))
            return
        key = self._job.caller.cache_key(request, 0, series)
        if target.multi_step:
            self._job.clients.check_files(request)
        for repeat in repeats:
            if repeat:
                key = key._replace(sample=repeat)
            plan.missing.setdefault(key, []).append(len(plan.cells))
            plan.cells.append(Cell(name, case, repeat))
            if isinstance(request, AppRequest) and request.bypass_cache:
                self._bypassed.add(key)
            if target.multi_step and not series:
                owner: object = key.request_hash
                if key.series:  # no later run reuses this request, so its hash may not last
                    owner = [self._suite.name, name, case.id]
                plan.later_calls[name, case.id, repeat] = later_calls_of(owner, repeat)
