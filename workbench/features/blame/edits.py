"""An edit, and the sentence by sentence difference between two texts."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Protocol

from workbench.core.variant import Variant
from workbench.features.blame.alignment import align
from workbench.features.blame.pieces import Piece, pieces, repeated_labels

AddEdit = Callable[[str, str], int]  # takes an edit's old and new text, and gives its index


class Edit(NamedTuple):
    """One difference between two variants, in words that a person can read."""

    part: str  # system, example, user, or a setting's name
    old: str
    new: str
    place: str = ""  # of an app's prompt or a shared text, such as "agent.py, line 12"

    @property
    def text(self) -> str:
        """What it puts in, or else what it takes out."""
        return self.new or self.old

    def __str__(self) -> str:
        if self.part == "code":
            return self.new
        old = " / ".join(self.old.splitlines())
        new = " / ".join(self.new.splitlines())
        place = f" in {self.place}" if self.place else ""
        if old and new:
            return f"{self.part} changed from “{old}” to “{new}”{place}"
        if new:
            return f"{self.part} added: “{new}”{place}"
        return f"{self.part} removed: “{old}”{place}"


class EditSet(Protocol):
    """The edits that turn a baseline into a candidate. An edit goes by its index in the list."""

    edits: list[Edit]

    def apply(self, applied: Collection[int], name: str = "probe") -> Variant:
        """Return the baseline with these edits. With all of them, it acts as the candidate does."""


class PromptPart(NamedTuple):
    """A place in a prompt, what each side has there, and the edit that decides between them."""

    old: Any
    new: Any
    edit: int | None  # its index, or None if the sides agree

    def under(self, applied: Collection[int]) -> Any:
        """Return what stands here once these edits are applied."""
        return self.new if self.edit in applied else self.old


def diff_text(old_text: str, new_text: str, add_edit: AddEdit) -> list[PromptPart]:
    """Line up two texts, piece by piece. Each difference becomes an edit."""
    labels = repeated_labels(old_text, new_text)
    old_pieces = pieces(old_text, labels)
    new_pieces = pieces(new_text, labels)
    parts = []
    latest_edit = None
    follows_new_words = False
    for old, new in align(old_pieces, new_pieces, lambda piece: piece.key):
        if old == new:
            parts.append(PromptPart(old, new, None))
            follows_new_words = False
            continue
        if old and new and old.key == new.key:
            # Spacing beside an edit, and renumbering after one, are part of that edit.
            is_side_effect = follows_new_words or old.lead == new.lead
            if latest_edit is None or not is_side_effect:
                latest_edit = add_edit(_with_spacing(old), _with_spacing(new))
            follows_new_words = False
        else:
            latest_edit = add_edit(_piece_text(old), _piece_text(new))
            follows_new_words = True
        parts.append(PromptPart(old, new, latest_edit))
    return parts


def _piece_text(piece: Piece | None) -> str:
    if piece is None:
        return ""
    return piece.body or _with_spacing(piece)


def _with_spacing(piece: Piece) -> str:
    return repr(piece.lead + piece.body)


def text_under(parts: Sequence[PromptPart], applied: Collection[int]) -> str:
    """Join the chosen pieces. One that has become the first, or no longer is, is spaced anew."""
    first_old = next((part.old for part in parts if part.old), None)
    first_new = next((part.new for part in parts if part.new), None)

    def was_first(piece: Piece) -> bool:
        return piece is first_old or piece is first_new

    def usual_gap() -> str:
        for part in parts:
            for piece in (part.old, part.new):
                if piece and piece.body and not was_first(piece):
                    return str(piece.lead)
        return " "

    text = ""
    for part in parts:
        piece = part.under(applied)
        if piece is None:
            continue
        is_first = not text
        if was_first(piece) == is_first or not piece.body:
            text += piece.lead
        elif not is_first:
            text += usual_gap()
        elif first_new and part.new is first_new:
            text += first_new.lead
        text += piece.body
    return text
