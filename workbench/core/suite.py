"""A suite after loading: cases, variants and graders, all resolved."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from workbench.core.case import SPLITS, AllCases, Case
from workbench.core.errors import InputError, Place, suggest
from workbench.core.failures import CLASSES
from workbench.core.grade import Check
from workbench.core.judging import Judge
from workbench.core.rating import ReviewRules
from workbench.core.rules import AlertRules, GateRules, LintRules
from workbench.core.template import Syntax
from workbench.core.values import digest, fold
from workbench.core.variant import Variant
from workbench.core.wording import counted

Names = str | Iterable[str] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BaseSuite:
    """What the lower layers know of a suite. `workbench.Suite` adds the constructor."""

    name: str
    cases: tuple[Case, ...]
    variants: dict[str, Variant]
    baseline: str
    graders: tuple[Check, ...] | None = None  # None: a case's `expected` means `exact`
    description: str = ""
    judge: Judge | None = None
    gate: GateRules = field(default_factory=GateRules)
    template: Syntax = "plain"
    path: Path | None = None
    folder: Path = Path()  # what the suite's paths are relative to
    _sources: Mapping[Path, str] = field(default_factory=dict)  # its files' hashes, when loaded
    _all_cases: AllCases = field(default_factory=AllCases)  # which `select` leaves whole
    review: ReviewRules = field(default_factory=ReviewRules)
    failure_classes: Mapping[str, str] = field(default_factory=CLASSES.copy)
    lint: LintRules = field(default_factory=LintRules)
    columns: Mapping[str, str] = field(default_factory=dict)
    alerts: AlertRules = field(default_factory=AlertRules)

    def __repr__(self) -> str:
        cases = counted(len(self.cases), "case")
        return f"<Suite {self.name!r}: {cases} × {', '.join(self.variants)}>"

    def _with(self, **changes: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def variant(self, name: str) -> Variant:
        """The variant of this name."""
        if name not in self.variants:
            raise self._error(f"there is no variant {name!r}. {suggest(name, self.variants)}")
        return self.variants[name]

    def select(
        self,
        *,
        variants: Names = None,
        tags: Names = None,
        split: str = "all",
        limit: int | None = None,
    ) -> Self:
        """The suite cut down to some variants, and to cases with any of the tags in one split.

        Retired cases are left out. If the baseline is too, the first variant kept takes its place.
        `limit` keeps so many cases, drawn by their ids, so that raising it only adds cases.
        """
        if split not in (*SPLITS, "all"):
            raise InputError(f"there is no split {split!r}. {suggest(split, (*SPLITS, 'all'))}")
        wanted = {self.variant(name).name for name in _listed(variants)}
        kept = {name: v for name, v in self.variants.items() if not wanted or name in wanted}
        cases = [
            case for case in self._tagged(tags) if split in (case.split, "all") and not case.retired
        ]
        if not cases:
            raise self._error(
                f"no case is left to run in the split {split!r}. "
                "Choose another split or tag, or add a case that is not retired."
            )
        if limit is not None:
            if not (hasattr(limit, "__index__") and limit > 0):
                raise InputError(f"limit is {limit!r}. Give a number of cases, such as 100.")
            drawn = set(sorted((case.id for case in cases), key=digest)[:limit])
            cases = [case for case in cases if case.id in drawn]
        baseline = self.baseline if self.baseline in kept else next(iter(kept))
        return self._with(cases=tuple(cases), variants=kept, baseline=baseline)

    def _tagged(self, tags: Names) -> Iterable[Case]:
        names = _listed(tags)
        if not names:
            return self.cases
        known = {fold(tag): tag for case in self.cases for tag in case.tags}
        for tag in names:
            if fold(tag) not in known:
                raise self._error(f"no case has the tag {tag!r}. {suggest(tag, known.values())}")
        wanted = {fold(tag) for tag in names}
        return [case for case in self.cases if not wanted.isdisjoint(map(fold, case.tags))]

    def _error(self, message: str) -> InputError:
        return Place(str(self.path or "")).error(message)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
