"""Which cases a writer may see, and which are held out from it.

Cases with the same inputs are called twins. A writer must not see the twin of a holdout case.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.core.case import Case, normalised_inputs
from workbench.features.race.case_order import shuffled
from workbench.util.values import as_text, digest

_FEWEST_TO_SPLIT = 15


class Splits(NamedTuple):
    """The dev cases and the holdout cases, each in a shuffled order."""

    dev: list[Case]
    holdout: list[Case]
    set_aside: bool  # the suite has no holdout, so one was made from its dev cases
    twins: int  # how many dev cases are in neither split, because they repeat a holdout case


def split_cases(cases: Sequence[Case], unread: Collection[str] = ()) -> Splits:
    """Divide cases into dev and holdout. Those that differ only in `unread` fields are twins."""
    set_aside = len(cases) >= _FEWEST_TO_SPLIT and all(case.split == "dev" for case in cases)
    if set_aside:
        cases = list(_with_a_third_held_out(cases, unread))
    holdout = [case for case in cases if case.split == "holdout"]
    holdout_inputs = [normalised_inputs(case, unread) for case in holdout]
    hidden = {inputs for inputs in holdout_inputs if any(inputs)}
    dev = [
        case
        for case in cases
        if case.split == "dev" and normalised_inputs(case, unread) not in hidden
    ]
    twins = len(cases) - len(dev) - len(holdout)
    return Splits(dev=shuffled(dev), holdout=shuffled(holdout), set_aside=set_aside, twins=twins)


def _with_a_third_held_out(cases: Sequence[Case], unread: Collection[str]) -> Iterator[Case]:
    """Move about a third of the cases to the holdout.

    A case's id, or its first twin's, decides, so that none changes its split as the suite grows.
    """
    first_id_by_inputs: dict[tuple[str, ...], str] = {}
    for case in cases:
        deciding_id = as_text(case.get("id")) or case.id
        inputs = normalised_inputs(case, unread)
        if any(inputs):
            deciding_id = first_id_by_inputs.setdefault(inputs, deciding_id)
        if int(digest(["holdout", deciding_id]), 16) % 3 == 0:
            yield replace(case, split="holdout")
        else:
            yield case
