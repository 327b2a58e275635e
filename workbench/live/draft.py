"""Unsaved edits, exactly as they were typed, valid or not. They outlive the kernel."""

from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from workbench.core.errors import InputError
from workbench.files.output import write_text
from workbench.util.formatting import counted
from workbench.util.secrets import Secrets
from workbench.util.values import Json, to_json

_MOST_UNDOS = 50


class _Frozen(BaseModel, frozen=True):
    def but(self, **changes: object) -> Self:
        """Give a copy with these fields changed."""
        return self.model_copy(update=changes)


class VariantForm(_Frozen, frozen=True):
    """The form of a new variant. What no field holds comes from its `source`, a saved variant."""

    source: str
    version: str  # of the source, by which it is found if it gets another name
    fields: Json


class GraderForm(_Frozen, frozen=True):
    """A grader's form: typed options over a saved grader's or, for a new one, over its type."""

    base: Json
    typed: dict[str, str | bool] = {}
    is_new: bool = False
    removed: bool = False


class CaseEdit(_Frozen, frozen=True):
    """An edit of a saved case, with how the case looked then, to notice changes on disk."""

    expected: str | None  # None removes the case
    was: str  # the expected value before the edit
    title: str
    place: str


class Draft(_Frozen, frozen=True):
    """All of a user's unsaved edits to a suite."""

    variants: dict[str, VariantForm] = {}
    graders: dict[str, GraderForm] = {}  # by key, which is a hash of a saved one's options
    cases: dict[str, CaseEdit] = {}
    added: dict[str, Json] = {}  # by id
    baseline: str | None = None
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
        parts = list(self.variants)
        if cases := len(self.cases) + len(self.added):
            parts.append(counted(cases, "case"))
        if self.graders:
            parts.append("graders")
        if self.baseline:
            parts.append("baseline")
        return ", ".join(parts)


class Drafts(BaseModel):
    """The undo history: the draft and those before it, oldest first."""

    steps: list[Draft] = [Draft()]
    last_field: str = ""  # typing on in one field is one step

    @classmethod
    def read(cls, file: Path) -> Self:
        """Read the history, or start an empty one.

        A file that cannot be read is set aside, so that the next edit does not overwrite it.
        """
        with suppress(FileNotFoundError, NotADirectoryError):
            try:
                return cls.model_validate_json(file.read_bytes())
            except ValidationError:
                file.replace(file.with_suffix(".unreadable"))
        return cls()

    def write(self, file: Path) -> None:
        """Write the history, or delete the file if it is empty. Raises InputError if it cannot."""
        if self.steps == [Draft()]:
            with suppress(OSError):
                file.unlink()
        else:
            write_text(file, Secrets().out_of(to_json(self.model_dump())))

    def with_step(self, draft: Draft, field: str, without_pause: bool) -> "Drafts":
        """Add a draft. It replaces the last if the user has typed on in one field without pause."""
        earlier = self.steps
        if without_pause and field and field == self.last_field:
            earlier = earlier[:-1]
        return Drafts(steps=[*earlier[-_MOST_UNDOS:], draft], last_field=field)

    def undone(self) -> "Drafts":
        if len(self.steps) == 1:
            raise InputError("there is nothing to undo.")
        return Drafts(steps=self.steps[:-1])
