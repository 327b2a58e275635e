"""Picking the variants, graders, tags, baseline and repeats that are shown."""

import time
from collections.abc import Collection, Mapping

from workbench.features.gate.changes import PickedCommit
from workbench.live.saving import pick_commit
from workbench.live.session import Session
from workbench.util.values import Json


def picks(session: Session) -> Json:
    state = session.editing
    view = state.view
    graders = {key: grader.label for key, grader in state.resolved.graders.items()}
    return {
        "variants": _choices({name: name for name in state.suite.variants}, state.picked.variants),
        "graders": _choices(graders, graders.keys() - view.off),
        "tags": _choices({tag: tag for tag in state.known_tags}, state.tags),
        "baseline": state.picked.baseline,
        "baselines": list(state.picked.variants),
        "ref": view.commit.ref if view.commit else "",
        "has_file": state.saved.path is not None,
        "repeats": view.repeats,
        "fresh": view.fresh_since is not None,
    }


def _choices(labels: Mapping[str, str], ticked: Collection[str]) -> list[Json]:
    return [{"key": key, "label": label, "on": key in ticked} for key, label in labels.items()]


def pick_variant(session: Session, key: str, on: bool) -> None:
    state = session.editing
    hidden = frozenset(state.suite.variants.keys() - state.picked.variants.keys())
    session.pick(hidden=hidden - {key} if on else hidden | {key})


def pick_grader(session: Session, key: str, on: bool) -> None:
    off = session.editing.view.off
    session.pick(off=off - {key} if on else off | {key})


def pick_tag(session: Session, key: str, on: bool) -> None:
    others = tuple(tag for tag in session.editing.tags if tag != key)
    session.pick(tags=(*others, key) if on else others)


def pick_baseline(session: Session, name: str) -> None:
    if session.editing.view.commit:
        session.pick(baseline=name, commit=None)
    else:
        session.pick(baseline=name)


def pick_ref(session: Session, ref: str) -> None:
    pick_commit(session, ref.strip(), PickedCommit.of)


def pick_repeats(session: Session, count: int) -> None:
    session.pick(repeats=count)


def pick_fresh(session: Session, on: bool) -> None:
    session.pick(fresh_since=time.time() if on else None)


VIEWS = {"picks": picks}
ACTIONS = {
    "pick.variant": pick_variant,
    "pick.grader": pick_grader,
    "pick.tag": pick_tag,
    "pick.baseline": pick_baseline,
    "pick.ref": pick_ref,
    "pick.repeats": pick_repeats,
    "pick.fresh": pick_fresh,
}
