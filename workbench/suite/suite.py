"""A suite: cases, variants and graders, all resolved."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from workbench.core.attach import Attach
from workbench.core.case import SPLITS, AllCases, Case
from workbench.core.errors import InputError, Place, suggest
from workbench.core.variant import Syntax, Variant
from workbench.files.encodings import Decoding
from workbench.graders.base import Grader
from workbench.graders.judging import Judge
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules
from workbench.suite.keys import read_keys, suite_fields
from workbench.suite.review_rules import ReviewRules
from workbench.templating.prompts import render_prompt
from workbench.usercode.opened_files import FilesRead
from workbench.util.formatting import counted
from workbench.util.gc_pause import gc_paused
from workbench.util.instances import as_typed_data
from workbench.util.values import Json, digest, fold

Names = str | Iterable[str] | None


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Suite:
    """Cases × variants, with graders. The arguments are the keys of a suite file.

    `cases` may also be a DataFrame, and a model, a variant or a grader may be a function.
    Paths are relative to the working folder. Bad input raises InputError here, before any call.

    >>> Suite(cases=[{"input": "hi", "said": "HI"}], variants={"live": {"recorded": "said"}})
    <Suite 'suite': 1 case × live>
    """

    name: str
    description: str
    cases: tuple[Case, ...]
    variants: dict[str, Variant]
    baseline: str
    _baselines: Mapping[str, str]  # for variants that are compared with another, or with themselves
    _is_sorted_by_name: bool  # its variants come from a folder, so nobody chose their order
    _names_its_baseline: bool
    _case_globs: tuple[str, ...]  # the patterns that find its case files
    graders: tuple[Grader, ...] | None  # None: a case's `expected` means `exact`
    judge: Judge | None
    template: Syntax
    columns: Mapping[str, str]
    failure_classes: Mapping[str, str]
    gate: GateRules
    review: ReviewRules
    ratings: Path | None  # their file, unless they are in the store
    lint: LintRules
    alerts: AlertRules
    path: Path | None
    _place: Place
    folder: Path  # what the suite's paths are relative to
    _sources: Mapping[Path, str]  # its files' hashes, when loaded
    _bases: tuple[Path, ...]  # the files that it extends
    _fragments: frozenset[Path]  # the files that its templates include
    _loaded_at: float  # when its files began to be read
    _files_read: FilesRead  # as it was loaded, and then by its runs
    _decodings: dict[Path, Decoding]  # how its text files were read
    _attach: Attach  # the fields that any variant attaches, which `select` leaves whole
    _all_cases: AllCases  # which `select` leaves whole

    def __init__(
        self,
        *,
        cases: object = None,
        variants: object = None,
        extends: str | Path | None = None,
        graders: object = None,
        model: object = None,
        params: Mapping[str, object] | None = None,
        sweep: Mapping[str, object] | None = None,
        baseline: str | None = None,
        judge: object = None,
        gate: Mapping[str, object] | None = None,
        alerts: Mapping[str, float] | None = None,
        columns: Mapping[str, str] | None = None,
        lint: Mapping[str, object] | None = None,
        review: Mapping[str, object] | None = None,
        ratings: str | Path | None = None,
        failure_classes: object = None,
        template: Syntax | None = None,
        attach_from: object = None,
        name: str | None = None,
        description: str | None = None,
        version: int = 1,
    ) -> None:
        keys = {key: value for key, value in locals().items() if value is not None}
        del keys["self"]
        vars(self).update(suite_fields(keys))

    def render(self, variant: str, /, **fields: object) -> list[Json]:
        """Give the `{role, content}` messages that a variant sends for fields such as `input`."""
        turns = render_prompt(self.variant(variant), Case("", as_typed_data(fields)))
        return [turn.in_chat_form() for turn in turns]

    def __repr__(self) -> str:
        cases = counted(len(self.cases), "case")
        return f"<Suite {self.name!r}: {cases} × {', '.join(self.variants)}>"

    def variant(self, name: str) -> Variant:
        """Give the variant of this name."""
        if name not in self.variants:
            raise self._place.error(f"there is no variant {name!r}. {suggest(name, self.variants)}")
        return self.variants[name]

    def select(
        self,
        *,
        variants: Names = None,
        tags: Names = None,
        split: str = "all",
        limit: int | None = None,
        cases: Names = None,
    ) -> Suite:
        """Cut the suite down to some variants, and to cases with any of the tags in one split.

        Retired cases are left out. If the baseline is too, the first variant kept takes its place.
        `limit` keeps so many cases, drawn by their ids, so that raising it only adds cases.
        `cases` keeps those with these ids.
        """
        if split not in (*SPLITS, "all"):
            raise InputError(f"there is no split {split!r}. {suggest(split, (*SPLITS, 'all'))}")
        kept_variants = self._variants_named(variants)
        kept_cases = [
            case for case in self._tagged(tags) if split in (case.split, "all") and not case.retired
        ]
        case_ids = {str(case_id) for case_id in _listed(cases)}
        if case_ids:
            kept_cases = self._with_ids(case_ids, kept_cases)
        if not kept_cases:
            raise self._place.error(
                f"no case is left to run in the split {split!r}. "
                "Choose another split or tag, or add a case that is not retired."
            )
        if limit is not None:
            kept_cases = _draw_cases(kept_cases, limit)
        baseline = self.baseline
        if baseline not in kept_variants:
            baseline = next(iter(kept_variants))
        return altered(self, cases=tuple(kept_cases), variants=kept_variants, baseline=baseline)

    def _variants_named(self, names: Names) -> dict[str, Variant]:
        """Give these variants in the suite's order, or all if none is named."""
        wanted = {self.variant(name).name for name in _listed(names)}
        if not wanted:
            return dict(self.variants)
        return {name: variant for name, variant in self.variants.items() if name in wanted}

    def _with_ids(self, case_ids: set[str], selected: list[Case]) -> list[Case]:
        missing = case_ids - {case.id for case in selected}
        if missing:
            raise self._place.error(self._why_not_selected(min(missing), selected))
        return [case for case in selected if case.id in case_ids]

    def _why_not_selected(self, case_id: str, selected: list[Case]) -> str:
        case = {case.id: case for case in self.cases}.get(case_id)
        if case is None:
            if "," in case_id:
                hint = "Give each id by itself."
            else:
                hint = suggest(case_id, [other.id for other in selected])
            return f"there is no case {case_id!r}. {hint}"
        if case.retired:
            return f"the case {case_id!r} is retired."
        if any(other.split == case.split for other in selected):
            return f"the case {case_id!r} lacks the tag. Leave that out."
        return f"the case {case_id!r} is a {case.split} case. Choose the split `all`."

    def _tagged(self, tags: Names) -> Iterable[Case]:
        """Give the cases with any of these tags, or all if no tag is named."""
        names = _listed(tags)
        if not names:
            return self.cases
        known = {}
        for case in self.cases:
            for tag in case.tags:
                known[fold(tag)] = tag
        for tag in names:
            if fold(tag) not in known:
                raise self._place.error(
                    f"no case has the tag {tag!r}. {suggest(tag, known.values())}"
                )
        wanted = {fold(tag) for tag in names}
        return [case for case in self.cases if not wanted.isdisjoint(map(fold, case.tags))]


SuiteLike = Suite | str | Path


def load(path: str | Path) -> Suite:
    """Read a suite from a YAML file, or from a folder that holds `suite.yaml`."""
    with gc_paused():
        keys, file = read_keys(path)
        return build_suite(keys, file)


def build_suite(keys: Mapping[str, object], file: Path | None = None) -> Suite:
    """Build a suite from its keys, whose paths are relative to `file` if that is given."""
    return altered(Suite.__new__(Suite), **suite_fields(keys, file))


def as_suite(suite: SuiteLike) -> Suite:
    """Give the suite itself, or load the one at this path."""
    if isinstance(suite, Suite):
        return suite
    return load(suite)


def altered(suite: Suite, **attributes: object) -> Suite:
    """Give a copy with other attributes, which are not checked again."""
    other = copy.copy(suite)
    vars(other).update(attributes)
    return other


def pair_of(suite: Suite, baseline: str | None, candidate: str | None) -> tuple[str, str]:
    """Name two variants to compare: by default the suite's baseline, and the last other one."""
    if baseline is None and candidate:
        candidates_baseline = suite._baselines.get(candidate)
        if candidates_baseline != candidate:
            baseline = candidates_baseline
    baseline = suite.variant(baseline or suite.baseline).name
    others = [name for name in suite.variants if name != baseline]
    compared_with_it = [name for name in others if suite._baselines.get(name) == baseline]
    if compared_with_it:
        others = compared_with_it
    if candidate is None and not others:
        raise suite._place.error(f"{baseline!r} is the only variant. Add one to compare it with.")
    if candidate == baseline:
        raise suite._place.error(
            f"{baseline!r} is both the baseline and the candidate. Change one."
        )
    return baseline, suite.variant(candidate or others[-1]).name


def recorded_fields(suite: Suite) -> set[str]:
    """Give the folded names of the case fields that hold outputs."""
    names: set[str] = set()
    for variant in suite.variants.values():
        names.update(map(fold, variant.outputs))
    return names


def _draw_cases(cases: list[Case], limit: int) -> list[Case]:
    """Keep the cases whose ids have the lowest hashes, in their order."""
    is_whole_number = hasattr(limit, "__index__")  # also one of NumPy's
    if not (is_whole_number and limit > 0):
        raise InputError(f"limit is {limit!r}. Give a number of cases, such as 100.")
    ids_by_hash = sorted((case.id for case in cases), key=digest)
    drawn = set(ids_by_hash[:limit])
    return [case for case in cases if case.id in drawn]


def _listed(names: Names) -> list[str]:
    if isinstance(names, str | int):
        return [names]
    return list(names or ())
