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
    """One evaluation: its cases, its variants and its graders.

    The arguments are the keys of a suite file, and paths are relative to the working folder.
    To read a suite from a file, use `wb.load`. Making a suite calls no model.

    Args:
        cases: A list of cases, a DataFrame, or the path of a case file.
        variants: The things to test, by name. Each is a prompt, a mapping of variant keys, or a
            function. A list of prompts or a folder of prompt files works too.
        extends: The path of a YAML file whose keys the suite inherits.
        graders: The graders that check every case. Each is a type's name, a mapping or a function.
        model: The model that variants call, unless they name their own. It may be a function.
        params: Settings to send to the model, such as `temperature`.
        sweep: Lists of models, params or app settings. Each variant runs with every combination.
        baseline: The name of the variant to compare the others with. By default it is the first.
        judge: The model that grades answers, for graders that need one.
        gate: The rules by which the gate blocks a candidate, such as `min_pass_rate`.
        alerts: Limits that raise an alert in the history and in reports.
        columns: Renames your table's columns to case fields, as in `{"text": "input"}`.
        lint: What `wb.lint` expects of the cases, and which of its rules to turn off.
        review: Which answers people are asked to rate, and what they score.
        ratings: A file in which to keep people's ratings, instead of the store.
        failure_classes: The classes into which `run.classify()` sorts failed answers.
        template: The template language of the prompts: `plain` (the default), `jinja` or
            `nunjucks`.
        attach_from: More folders from which cases may attach images and PDFs.
        name: The suite's name in reports.
        description: A few words about the suite, which reports show.
        version: The version of the suite format, which is 1.

    Raises:
        InputError: A key is wrong, or a variant uses a field that a case lacks.

    Attributes:
        name: The suite's name.
        description: Its description, or an empty string.
        cases: Each `Case`, in order. Holdout and retired cases are included.
        variants: A dict from each variant's name to the variant.
        baseline: The name of the variant that the others are compared with.
        graders: The graders that check every case, or None if the suite names none.
        judge: The suite's judge, or None.
        template: The template language of the prompts.
        columns: The column renames, as you gave them.
        failure_classes: A mapping from each failure class to its description.
        gate: The `gate` keys, as attributes with their defaults filled in.
        review: The `review` keys, as attributes with their defaults filled in.
        ratings: The path of the ratings file, or None if ratings are kept in the store.
        lint: The `lint` keys, as attributes with their defaults filled in.
        alerts: The `alerts` keys, as attributes with their defaults filled in.
        path: The suite's file, or None if the suite was made in Python.
        folder: The folder that the suite's paths are relative to.

    Example:
        suite = wb.Suite(
            cases=[{"input": "2 + 2", "expected": "4", "old": "5", "new": "4"}],
            variants={"old": {"recorded": "old"}, "new": {"recorded": "new"}},
            graders=["number"],
        )
        print(wb.run(suite).summary)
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
        """Give the messages that a variant would send for one case, without calling a model.

        Args:
            variant: The variant's name.
            **fields: The case's fields, such as `input="Where is my order?"`.

        Returns:
            A list of `{"role": ..., "content": ...}` dicts.
        """
        turns = render_prompt(self.variant(variant), Case("", as_typed_data(fields)))
        return [turn.in_chat_form() for turn in turns]

    def __repr__(self) -> str:
        cases = counted(len(self.cases), "case")
        return f"<Suite {self.name!r}: {cases} × {', '.join(self.variants)}>"

    def variant(self, name: str) -> Variant:
        """Give one of the suite's variants.

        Args:
            name: The variant's name.

        Returns:
            The variant. You can read its `name`, `system`, `messages`, `history`, `user`, `model`,
            `params`, `extract`, `recorded`, `config` and `version`.

        Raises:
            InputError: The suite has no variant with this name.
        """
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
        """Give a copy of the suite with only some of its variants and cases.

        Retired cases are always left out. If you leave out the baseline, the first variant that
        you keep becomes the baseline.

        Args:
            variants: The names of the variants to keep. By default all are kept.
            tags: Keep only the cases that have at least one of these tags.
            split: Keep the `dev` cases, the `holdout` cases, or `all`.
            limit: Keep at most this many cases. The same ones are picked each time, and a higher
                limit only adds cases.
            cases: Keep only the cases with these ids.

        Raises:
            InputError: A name, tag or id is unknown, or no case is left.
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
                hint = "Give the ids one at a time, not as a list with commas."
            else:
                hint = suggest(case_id, [other.id for other in selected])
            return f"there is no case {case_id!r}. {hint}"
        if case.retired:
            return f"the case {case_id!r} is retired. To run it, remove its `retired` field."
        if any(other.split == case.split for other in selected):
            return f"the case {case_id!r} lacks the tag that you selected. Select it without a tag."
        return f"the case {case_id!r} is a {case.split} case. Choose the split `all` to run it."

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
    """Read a suite from its file, and check it. No model is called.

    Args:
        path: The suite's YAML file, or a folder that holds `suite.yaml`.

    Returns:
        The `Suite`, with its cases and prompt files already read.

    Raises:
        InputError: The suite has a mistake. The message gives the file, the line and the fix.

    Example:
        suite = wb.load("my-suite")
        print(len(suite.cases), list(suite.variants))
    """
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
