"""A suite's edited graders as entries of its file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.files.yaml_edit import meaning
from workbench.graders.base import Grader
from workbench.util.values import Json


class _SavedGrader(NamedTuple):
    """A grader in the suite's file."""

    spec: Json
    entry: Any  # as it was typed


def grader_entries(typed: object, saved: Sequence[Grader], wanted: Sequence[Grader]) -> list[Any]:
    """Give the wanted graders' entries, in which whatever was not edited stays as it was typed."""
    typed_entries = typed if isinstance(typed, list) else [typed]
    unused = [
        _SavedGrader(grader.spec(), entry)
        for grader, entry in zip(saved, typed_entries, strict=False)
    ]
    entries = []
    for grader in wanted:
        spec = grader.spec()
        nearest = _nearest(spec, unused)
        if nearest is None:
            entries.append(dict(spec))
        elif meaning(nearest.spec) == meaning(spec):
            entries.append(nearest.entry)
            unused = [other for other in unused if other is not nearest]
        else:
            entries.append(spec | _unchanged_options(nearest, spec))
    return entries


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
