"""Which cases a writer may see, and which are held out from it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.core.case import Case, asking
from workbench.features.race.racing import shuffled
from workbench.util.values import as_text, digest

_FEWEST_TO_SPLIT = 15


class Sides(NamedTuple):
    """Both are shuffled. `twins` counts dev cases that are in neither, for repeating a held one."""

    dev: list[Case]
    holdout: list[Case]
    set_aside: bool
    twins: int


def sides_of(cases: Sequence[Case], unread: Collection[str] = ()) -> Sides:
    """Cases that differ only in `unread` fields are twins too."""
    set_aside = len(cases) >= _FEWEST_TO_SPLIT and all(case.split == "dev" for case in cases)
    cases = list(_with_a_third_held(cases, unread)) if set_aside else cases
    holdout = [case for case in cases if case.split == "holdout"]
    held = {texts for case in holdout if any(texts := asking(case, unread))}
    dev = [case for case in cases if case.split == "dev" and asking(case, unread) not in held]
    return Sides(shuffled(dev), shuffled(holdout), set_aside, len(cases) - len(dev) - len(holdout))


def _with_a_third_held(cases: Sequence[Case], unread: Collection[str]) -> Iterator[Case]:
    """By a case's id, or its first twin's, so that none changes sides as the suite grows."""
    firsts: dict[tuple[str, ...], str] = {}
    for case in cases:
        own, texts = as_text(case.get("id")) or case.id, asking(case, unread)
        key = firsts.setdefault(texts, own) if any(texts) else own
        yield case if int(digest(["holdout", key]), 16) % 3 else replace(case, split="holdout")
