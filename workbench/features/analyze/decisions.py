"""Renaming, merging and moving. Each is kept in the annotations, and gives the modes after it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.annotation import Annotation
from workbench.core.errors import InputError
from workbench.engine.ratings import keep_ratings, ratings_of
from workbench.features.analyze.by_similarity import description_from
from workbench.features.analyze.modes import (
    NOT_GROUPED,
    FailureMode,
    find_mode,
    mode_named,
    most_frequent_first,
    one_line,
)
from workbench.features.analyze.outputs import ORGANISER, AnnotatedOutput
from workbench.store import Database
from workbench.suite.suite import Suite
from workbench.util.values import fold


def rename_mode(
    suite: Suite, store: Path, modes: Sequence[FailureMode], *, name: str, to: str
) -> list[FailureMode]:
    """Give a mode another name, under which its failures then stay."""
    mode = mode_named(modes, name)
    to = _checked_name(to)
    if find_mode(modes, to) not in (None, mode):
        raise InputError(f"there is a failure mode {to!r} already. Merge the two instead.")
    _keep(suite, store, _all_in(mode.outputs, to), renamed={fold(mode.name): to})
    judge = mode.judge
    if judge and fold(to) != fold(mode.name):
        judge = replace(judge, name=judge.name if judge.is_saved else to)
    renamed = replace(mode, name=to, named_by="person", judge=judge)
    return most_frequent_first(renamed if each is mode else each for each in modes)


def merge_modes(
    suite: Suite, store: Path, modes: Sequence[FailureMode], *, names: Sequence[str], into: str
) -> list[FailureMode]:
    """Make one mode of several. `into` is one of them, another mode, or a new name."""
    into = _checked_name(into)
    target = find_mode(modes, into)
    parts = [mode_named(modes, name) for name in names]
    merged = {mode.name: mode for mode in ([target, *parts] if target else parts)}
    if len(merged) < 2:
        raise InputError("it takes two failure modes to merge. Name another.")
    outputs = [output for mode in merged.values() for output in mode.outputs]
    whole = _with_outputs(target or FailureMode(into, "", "person"), outputs)
    renamed = {fold(name): whole.name for name in merged}
    _keep(suite, store, _all_in(outputs, whole.name), renamed=renamed)
    others = [mode for mode in modes if mode.name not in merged]
    return most_frequent_first([*others, replace(whole, named_by="person")])


def move_outputs(
    suite: Suite,
    store: Path,
    modes: Sequence[FailureMode],
    *,
    outputs: Sequence[AnnotatedOutput],
    to: str | None,
) -> list[FailureMode]:
    """Move failures to a mode, which may be new, or with None out of every mode."""
    items = {output.item for output in outputs}
    target = None
    if to is not None and fold(to) != fold(NOT_GROUPED):
        target = find_mode(modes, to) or FailureMode(_checked_name(to), "", "person")
    decided = _all_in(outputs, target.name if target else NOT_GROUPED)
    is_split = target is not None and not target.outputs
    after = []
    for mode in modes:
        if mode is target:
            continue
        staying = _without(mode.outputs, items)
        if len(staying) < mode.count:
            mode = _with_outputs(mode, staying)
            if is_split:  # or else the rest would follow those that are like it
                decided |= _all_in(staying, mode.name)
                mode = replace(mode, named_by="person")
        after.append(mode)
    if target:
        if target.named_by != "person":  # or else the next grouping might not have this mode
            decided |= _all_in(target.outputs, target.name)
        target = _with_outputs(target, [*_without(target.outputs, items), *outputs])
        after.append(replace(target, named_by="person"))
    _keep(suite, store, decided, renamed={})
    return most_frequent_first(after)


def _checked_name(name: str) -> str:
    if not isinstance(name, str) or not one_line(name):
        raise InputError("a failure mode needs a name. Give a few words.")
    if fold(name) == fold(NOT_GROUPED):
        raise InputError(f"the name {NOT_GROUPED!r} is reserved. Choose another name.")
    return one_line(name)


def _all_in(outputs: Sequence[AnnotatedOutput], name: str) -> dict[str, str]:
    return {output.item: name for output in outputs}


def _without(outputs: Sequence[AnnotatedOutput], items: Collection[str]) -> list[AnnotatedOutput]:
    return [output for output in outputs if output.item not in items]


def _with_outputs(mode: FailureMode, outputs: Sequence[AnnotatedOutput]) -> FailureMode:
    """Give a mode with other failures, of which its judge's figures say nothing."""
    judge = mode.judge and mode.judge.untried("the mode has changed since the judge was tested")
    description = mode.description or description_from(outputs)
    return replace(mode, description=description, outputs=tuple(outputs), judge=judge)


def _keep(suite: Suite, store: Path, decided: dict[str, str], *, renamed: dict[str, str]) -> None:
    """Write modes, by item and by the folded name that they replace.

    A mode that a rater typed is changed in place. Any other goes under the organiser, so that no
    rater seems to have said it.
    """
    with Database(store) as database:
        changed = []
        with_a_mode = set()
        for annotation in ratings_of(suite, database):
            if not annotation.mode.strip():
                continue
            with_a_mode.add(annotation.item)
            name = decided.get(annotation.item) or renamed.get(fold(annotation.mode))
            if name and name != annotation.mode:
                changed.append(annotation._replace(mode=name))
        for item in sorted(decided.keys() - with_a_mode):
            changed.append(Annotation(item, ORGANISER, None, {}, judges=(), mode=decided[item]))
        if changed:
            keep_ratings(suite, database, changed)
