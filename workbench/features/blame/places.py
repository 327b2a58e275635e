"""Finds the file and the line of an edit to a text that suites may share."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.features.blame.edits import PromptPart


class Spot(NamedTuple):
    """A position in one of a variant's texts."""

    variant: Variant
    text: str
    position: int = 0

    def after(self, length: int) -> "Spot":
        return self._replace(position=self.position + length)

    @property
    def place(self) -> str:
        return self.variant.place_of(self.text, self.position)


def places_of_edits(parts: Sequence[PromptPart], old: Spot, new: Spot) -> dict[int, str]:
    """Give the place of each edit between two texts, by its index."""
    places: dict[int, str] = {}
    for part in parts:
        old_lead, old_body = part.old or ("", "")
        new_lead, new_body = part.new or ("", "")
        old = old.after(len(old_lead))
        new = new.after(len(new_lead))
        if part.edit is not None and part.edit not in places:
            places[part.edit] = _place_of_change(old, new, old_body=old_body, new_body=new_body)
        old = old.after(len(old_body))
        new = new.after(len(new_body))
    return places


def place_of_turns(
    baseline: Variant, candidate: Variant, *, old: Sequence[Message], new: Sequence[Message]
) -> str:
    """Give the place of the first difference between two examples."""
    for old_text, new_text in zip_longest(_contents(old), _contents(new), fillvalue=""):
        if old_text != new_text:
            spots = Spot(baseline, old_text), Spot(candidate, new_text)
            return _place_of_change(*spots, old_body=old_text, new_body=new_text)
    return ""


def _contents(turns: Sequence[Message]) -> list[str]:
    return [turn.content for turn in turns]


def _place_of_change(old: Spot, new: Spot, *, old_body: str, new_body: str) -> str:
    """Give the place of the first new character or, if there is none, of the first removed one.

    A sentence may begin in one file and go on in another.
    """
    pairs = enumerate(zip_longest(old_body, new_body))
    same_start = next((index for index, (one, other) in pairs if one != other), 0)
    only_removes = len(new_body) < len(old_body) and old_body.endswith(new_body[same_start:])
    if only_removes:
        return old.after(same_start).place
    return new.after(min(same_start, max(len(new_body) - 1, 0))).place
