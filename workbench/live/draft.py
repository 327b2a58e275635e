"""Unsaved edits, exactly as they were typed, valid or not, and the steps that led to them."""

from typing import Any, Self

from pydantic import BaseModel

from workbench.core.errors import InputError
from workbench.util.formatting import counted
from workbench.util.values import Json

_MOST_UNDOS = 50


class _Frozen(BaseModel, frozen=True):
    def but(self, **changes: object) -> Self:
        """Give a copy with these fields changed."""
        return self.model_copy(update=changes)


class Touched(_Frozen, frozen=True):
    """A field that was typed in: the saved value that the typing started from, and the typed."""

    was: Any
    now: Any


class VariantForm(_Frozen, frozen=True):
    """An edit of a saved variant, its `source`, or a new variant that is made from that one."""

    id: str  # under which its notes are kept until it is saved
    source: str
    version: str  # of the source, by which it is found if it gets another name
    typed: dict[str, Touched] = {}
    name: str = ""  # of a new variant; an edit has none


class GraderForm(_Frozen, frozen=True):
    """A grader's form: typed options over a saved grader's or, for a new one, over its type."""

    base: Json
    typed: dict[str, str | bool] = {}
    is_new: bool = False
    removed: bool = False


class CaseEdit(_Frozen, frozen=True):
    """An edit of a saved case, with how the case looked then, to notice changes on disk."""

    title: str
    between: list[str]  # the ids of the cases before and after it, which mark its row
    typed: dict[str, Touched] = {}
    removed: bool = False


class Draft(_Frozen, frozen=True):
    """All of a user's unsaved edits to a suite. A saved variant is known by its entry's name."""

    variants: dict[str, VariantForm] = {}  # a new one is under "new ID"
    renamed: dict[str, str] = {}
    removed: dict[str, str] = {}  # each variant's version, to notice changes on disk
    graders: dict[str, GraderForm] = {}  # by key, which is a hash of a saved one's options
    cases: dict[str, CaseEdit] = {}
    added: dict[str, Json] = {}  # by id, which is among the fields only if it was typed
    baseline: str | None = None  # a saved column's name, or a new variant's key
    judge: Touched | None = None
    new_case: dict[str, str] = {}  # the form of a case that is not added yet

    def put(self, part: str, key: str, value: object) -> Self:
        """Give a copy with one entry of a part set or, if the value is None, taken out."""
        entries = dict(getattr(self, part))
        if value is None:
            entries.pop(key, None)
        else:
            entries[key] = value
        return self.but(**{part: entries})

    def __str__(self) -> str:
        """List what Save would write. The text is empty if that is nothing."""
        names = [form.name or self.renamed.get(key, key) for key, form in self.variants.items()]
        parts = list(dict.fromkeys([*names, *self.renamed.values(), *self.removed]))
        if cases := len(self.cases) + len(self.added):
            parts.append(counted(cases, "case"))
        parts += [part for part in ("graders", "judge", "baseline") if getattr(self, part)]
        return ", ".join(parts)


class Drafts(_Frozen, frozen=True):
    """The undo history: the draft and those before it, oldest first, and those that were undone."""

    steps: list[Draft] = [Draft()]
    undone_steps: list[Draft] = []  # the last was undone last
    last_field: str = ""  # typing on in one field is one step

    def with_step(self, draft: Draft, field: str, without_pause: bool) -> "Drafts":
        """Add a draft. It replaces the last if the user has typed on in one field without pause."""
        earlier = self.steps
        if without_pause and field and field == self.last_field:
            earlier = earlier[:-1]
        if draft == earlier[-1]:  # it was typed back to how it began
            return Drafts(steps=earlier)
        return Drafts(steps=[*earlier[-_MOST_UNDOS:], draft], last_field=field)

    def with_last(self, draft: Draft) -> "Drafts":
        """Put a draft in place of the last, with no step to undo."""
        return self if draft == self.steps[-1] else self.but(steps=[*self.steps[:-1], draft])

    def undone(self) -> "Drafts":
        if len(self.steps) == 1:
            raise InputError("there is nothing to undo.")
        return Drafts(steps=self.steps[:-1], undone_steps=[*self.undone_steps, self.steps[-1]])

    def redone(self) -> "Drafts":
        if not self.undone_steps:
            raise InputError("there is nothing to redo.")
        *others, last = self.undone_steps
        return Drafts(steps=[*self.steps, last], undone_steps=others)
