"""A suite's edited graders as entries of its file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.core.errors import InputError
from workbench.files.yaml_edit import meaning
from workbench.graders.base import Grader
from workbench.suite.extending import SuiteLayer
from workbench.suite.named_files import JUDGE_TEXTS
from workbench.suite.template_edits import TemplateWriter, changed_on_disk
from workbench.util.values import Json


class _SavedGrader(NamedTuple):
    """A grader in the suite's file."""

    spec: Json
    entry: Any  # as it was typed


def grader_entries(
    typed: object, saved: Sequence[Grader], wanted: Sequence[Grader], templates: TemplateWriter
) -> list[Any]:
    """Give the wanted graders' entries, in which whatever was not edited stays as it was typed."""
    typed_entries = typed if isinstance(typed, list) else [typed]
    unused = [
        _SavedGrader(grader.spec(), entry)
        for grader, entry in zip(saved, typed_entries, strict=False)
    ]
    entries = []
    wanted_specs = {meaning(grader.spec()) for grader in wanted}
    for grader in wanted:
        spec = grader.spec()
        nearest = _nearest(spec, unused)
        if nearest is None:
            entries.append(dict(spec))
        elif meaning(nearest.spec) == meaning(spec):
            entries.append(nearest.entry)
            unused = [other for other in unused if other is not nearest]
        else:
            is_copy = meaning(nearest.spec) in wanted_specs
            owner = None if is_copy else typed
            texts = _texts_with_includes(nearest, spec, templates, owner=owner)
            entries.append(spec | texts | _unchanged_options(nearest, spec))
    return entries


def check_keeps_inherited(
    layers: Sequence[SuiteLayer], saved: Sequence[Grader], wanted: Sequence[Grader]
) -> None:
    """Raise InputError unless each base's graders keep their places, edited or not."""
    files = [base.file for base in layers[:-1] for _ in base.graders]
    candidates = [_SavedGrader(grader.spec(), None) for grader in saved]
    for index, file in enumerate(files):
        if index < len(wanted):
            own_first = [candidates[index], *candidates]
            if _nearest(wanted[index].spec(), own_first) is candidates[index]:
                continue
        raise InputError(
            f"the grader {saved[index].label} comes from {file}, which other suites may share. "
            "Nothing was saved. Remove, move or replace it in that file."
        )


def _texts_with_includes(
    saved: _SavedGrader, spec: Json, templates: TemplateWriter, *, owner: object
) -> Json:
    """Give a judge's edited texts with their files and includes.

    `owner` has all the graders as they were typed. It is None for a copy, which changes no file.
    """
    if not (isinstance(saved.entry, dict) and spec["type"].startswith("judge")):
        return {}
    texts = {}
    for key in saved.entry.keys() & JUDGE_TEXTS:
        new = spec.get(key)
        if not isinstance(new, str) or new == saved.spec.get(key):
            continue
        typed = saved.entry[key]
        old = templates.read(typed)
        if old.file and key in saved.spec and old.text.strip() != saved.spec[key]:
            raise changed_on_disk(old.file)
        if owner is None:
            texts[key] = templates.copied([old], new, templates.folder)
        elif templates.overwrite_option(typed, templates.edited(old, new), owner=owner):
            texts[key] = typed
        else:
            texts[key] = templates.edited(old, new, templates.folder)
    return texts


def _nearest(spec: Json, candidates: Sequence[_SavedGrader]) -> _SavedGrader | None:
    """Find the saved grader of the same type that differs in the fewest options."""
    same_type = [saved for saved in candidates if saved.spec["type"] == spec["type"]]
    if not same_type:
        return None
    return min(same_type, key=lambda saved: _count_differences(saved.spec, spec))


def _count_differences(old: Json, new: Json) -> int:
    return sum(meaning(old.get(key)) != meaning(new.get(key)) for key in {*old, *new})


def _unchanged_options(saved: _SavedGrader, spec: Json) -> Json:
    """Give those options of a saved grader that `spec` shares, as they were typed."""
    if not isinstance(saved.entry, dict):
        return {}
    shared_keys = saved.spec.keys() & spec.keys()
    unchanged = {key for key in shared_keys if meaning(saved.spec[key]) == meaning(spec[key])}
    return {key: value for key, value in saved.entry.items() if key in unchanged}
