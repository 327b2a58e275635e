"""The files that a case attaches, and the folders that their paths may lead into."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from workbench.core.attachments import ATTACHMENT_SUFFIXES, Attachment, from_file, from_url
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.util.values import as_text, data_in, quote


@dataclass(frozen=True)
class Attach:
    """The case fields that hold attachments, and the folders that their paths may lead into."""

    fields: tuple[str, ...]
    folders: tuple[Path, ...] = field(default=(), compare=False)
    start: Path = field(default=Path(), compare=False)  # the working folder when it was loaded

    def of(self, case: Case) -> tuple[Attachment, ...]:
        """A case's attachments. Raises InputError, naming it, for one that cannot be sent."""
        found = []
        for name in self.fields:
            try:
                for source in self.sources(case, name):
                    found.append(from_url(source) if isinstance(source, str) else from_file(source))
            except InputError as error:
                raise case.place.error(f"in {name} of case {case.id!r}, {error}") from None
        return tuple(found)

    def sources(self, case: Case, name: str) -> Iterator[Path | str]:
        """The field's files and URLs."""
        home = (self.start / case.place.file).parent if case.place.file else self.start
        is_made_in_python = not (case.place.file or case.from_table)
        for text in paths_in(case.get(name)):
            if re.match(r"data:|https?://", text, re.IGNORECASE):
                yield text
                continue
            path = (home / text.removeprefix("file://").replace("\\", "/")).resolve()
            if not (is_made_in_python or any(map(path.is_relative_to, self.folders))):
                raise InputError(
                    f"{quote(text)} is outside the project, so it could be a private file. "
                    "To send it anyway, list its folder under `attach_from`."
                )
            yield path


def paths_in(value: object) -> list[str]:
    """The paths and URLs in a field: one, a list, or several in one text."""
    items = data_in(value)
    if not isinstance(items, list):
        text = as_text(value).replace("\0", "").strip()
        ending = "|".join(map(re.escape, ATTACHMENT_SUFFIXES))
        # A separator counts only after a file's ending, since a name may hold a comma.
        parted = re.sub(rf"({ending})\s*[;,|\n]\s*", "\\1\0", text, flags=re.IGNORECASE)
        items = [text] if text.startswith("data:") else parted.split("\0")
    return [text for item in items if (text := as_text(item).strip())]
