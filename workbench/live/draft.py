"""Unsaved edits, exactly as they were typed, valid or not. They outlive the kernel."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from workbench.core.errors import InputError
from workbench.files.output import write_text
from workbench.util.formatting import counted
from workbench.util.secrets import Secrets
from workbench.util.values import Json, to_json

_MOST_UNDOS = 50


class _Frozen(BaseModel, frozen=True):
    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class VariantForm(_Frozen, frozen=True):
    """A new variant. What no field holds comes from its `source`, a saved one."""

    source: str
    version: str  # of the source, by which it is found if it gets another name
    fields: Json


class GraderForm(_Frozen, frozen=True):
    """Typed options over those of a saved grader or, for a new one, over only its type."""

    base: Json
    typed: dict[str, str | bool] = {}
    is_new: bool = False
    removed: bool = False


class CaseEdit(_Frozen, frozen=True):
    """A saved case's new expected value, or with None its removal, and how it looked then."""

    expected: str | None
    was: str
    title: str
    place: str


class Draft(_Frozen, frozen=True):
    variants: dict[str, VariantForm] = {}
    graders: dict[str, GraderForm] = {}  # by key, which is a hash of a saved one's options
    cases: dict[str, CaseEdit] = {}
    added: dict[str, Json] = {}  # by id
    baseline: str | None = None
    new_case: dict[str, str] = {}  # the form of a case that is not added yet

    def put(self, part: str, key: str, value: object) -> Self:
        """With one entry of a part set or, given None, taken out."""
        entries: Mapping[str, Any] = getattr(self, part) | {key: value}
        return self.but(**{part: {k: v for k, v in entries.items() if v is not None}})

    def __str__(self) -> str:
        """What Save would write. Empty if that is nothing."""
        cases = len(self.cases) + len(self.added)
        parts = [
            *self.variants,
            cases and counted(cases, "case"),
            self.graders and "graders",
            self.baseline and "baseline",
        ]
        return ", ".join(str(part) for part in parts if part)


class Drafts(BaseModel):
    """The draft and those before it, oldest first."""

    steps: list[Draft] = [Draft()]
    last_field: str = ""  # typing on in one field is one step

    @classmethod
    def read(cls, file: Path) -> Self:
        """A file that cannot be read is set aside, so that the next edit does not overwrite it."""
        with suppress(FileNotFoundError, NotADirectoryError):
            try:
                return cls.model_validate_json(file.read_bytes())
            except ValidationError:
                file.replace(file.with_suffix(".unreadable"))
        return cls()

    def write(self, file: Path) -> None:
        """Raises InputError if it cannot."""
        if self.steps == [Draft()]:
            with suppress(OSError):
                file.unlink()
        else:
            write_text(file, Secrets().out_of(to_json(self.model_dump())))

    def then(self, draft: Draft, field: str, goes_on: bool) -> "Drafts":
        earlier = self.steps[:-1] if goes_on and field and field == self.last_field else self.steps
        return Drafts(steps=[*earlier[-_MOST_UNDOS:], draft], last_field=field)

    def undone(self) -> "Drafts":
        if len(self.steps) == 1:
            raise InputError("there is nothing to undo.")
        return Drafts(steps=self.steps[:-1])
