"""A suite after loading: cases, variants and graders, all resolved."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from workbench.core.case import DESCRIPTIVE, SPLITS, Case
from workbench.core.errors import InputError, Place, suggest
from workbench.core.failures import CLASSES
from workbench.core.functions import function_name
from workbench.core.grade import Check
from workbench.core.judging import Judge
from workbench.core.model import Model
from workbench.core.options import Options
from workbench.core.rating import ReviewRules
from workbench.core.template import Syntax
from workbench.core.values import as_text, digest, fold
from workbench.core.variant import Variant
from workbench.core.wording import counted

NO_JUDGE = "there is no judge. Give the suite one, such as `judge: openai:gpt-5.6-sol`."

Names = str | Iterable[str] | None
Fraction = Annotated[float, Field(ge=0, le=1)]


class GateRules(Options):
    """A suite's `gate` key."""

    min_pass_rate: Fraction | None = None
    max_regression_rate: Fraction = 0
    layers: bool = False
    min_gain: float | None = None


class AlertRules(Options):
    """A suite's `alerts` key."""

    max_call_cost: Annotated[float, Field(ge=0)] | None = None


class LintRules(Options):
    """A suite's `lint` key."""

    min_cases: int = 20
    tags: tuple[str, ...] = ("happy-path", "edge-case", "safety", "boundary")
    min_high_priority: Fraction = 0.3
    mix: Mapping[str, Fraction] = Field(
        default={"happy-path": 0.3, "edge-case": 0.4, "past-failure": 0.3}
    )
    mix_tolerance: Fraction = 0.2
    min_versions: Annotated[int, Field(ge=1)] = 3
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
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
    syntax: Syntax = "plain"
    path: Path | None = None
    folder: Path = Path()  # what the suite's paths are relative to
    sources: Mapping[Path, str] = field(default_factory=dict)  # its files' hashes, when loaded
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

    @property
    def models(self) -> list[Model]:
        """Every model that the suite names."""
        own = [variant.model for variant in self.variants.values() if variant.model]
        return own + self.grading_models + ([self.judge.model] if self.judge else [])

    @property
    def grading_models(self) -> list[Model]:
        """The judges and embedding models that its graders ask."""
        return list(
            dict.fromkeys(model for grader in self._all_graders() for model in grader.models)
        )

    @property
    def judges(self) -> list[Judge]:
        """The judges that its graders ask, one for each model."""
        return list({g.judge.model: g.judge for g in self._all_graders() if g.judge}.values())

    def _all_graders(self) -> Iterable[Check]:
        return (*(self.graders or ()), *(grader for case in self.cases for grader in case.graders))

    def needed_judge(self) -> Judge:
        if self.judge is None:
            raise self._error(NO_JUDGE)
        return self.judge

    def self_judging(self, judges: Iterable[Judge]) -> list[str]:
        """A warning for each of these judges that would grade its own outputs."""
        own = {(v.model.name, v.model.function) for v in self.variants.values() if v.model}
        return [
            f"{judge.model} judges its own outputs, and models tend to favour those."
            for judge in judges
            if (judge.model.name, judge.model.function) in own
        ]

    def keeping_graders(self, keep: Callable[[Check], bool]) -> Self:
        """The suite with only some of its own and its cases' graders, and none implied."""
        cases = (
            replace(c, graders=(*filter(keep, c.graders),), threshold=None) for c in self.cases
        )
        return self._with(cases=tuple(cases), graders=tuple(filter(keep, self.graders or ())))

    def case_hashes(self) -> dict[str, str]:
        """A hash of what each case asks and expects, without its tags or recorded outputs."""
        skipped = DESCRIPTIVE - {"expected", "threshold", "expected_keywords", "expected_not"}
        skipped |= {fold(variant.recorded or "") for variant in self.variants.values()}
        return {
            case.id: digest(
                sorted(
                    (fold(name), text)
                    for name, value in case.fields.items()
                    if fold(name) not in skipped and (text := as_text(value))
                )
                + [("graders", _described(case.graders))] * bool(case.graders)
            )[:12]
            for case in self.cases
        }

    def graders_hash(self) -> str:
        return digest(_described(self.graders or ()))[:12]

    def pair(self, baseline: str | None, candidate: str | None) -> tuple[str, str]:
        """Two variants to compare: by default the suite's baseline, and the last other one."""
        baseline = self.variant(baseline or self.baseline).name
        others = [name for name in self.variants if name != baseline]
        if candidate is None and not others:
            raise self._error(f"{baseline!r} is the only variant. Add one to compare it with.")
        if candidate == baseline:
            raise self._error(f"{baseline!r} is both the baseline and the candidate. Change one.")
        return baseline, self.variant(candidate or others[-1]).name

    def select(self, *, variants: Names = None, tags: Names = None, split: str = "all") -> Self:
        """The suite cut down to some variants, and to cases with any of the tags in one split.

        Retired cases are left out. If the baseline is too, the first variant kept takes its place.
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


def _described(graders: Iterable[Check]) -> str:
    """The graders' options as text, in which a function stands by its name."""
    specs = [grader.spec() for grader in graders]
    return json.dumps(specs, default=lambda v: function_name(v) if callable(v) else as_text(v))


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
