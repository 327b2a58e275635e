"""Turns an edited whole text back into a template with includes, and edits to its fragments."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError, Place
from workbench.files.text import read_text
from workbench.suite.includes import Expansion, Include, TemplateReader
from workbench.suite.named_files import file_named, text_source
from workbench.suite.relocation import Relocation
from workbench.suite.suite import Suite
from workbench.suite.text_ranges import Range, TextChange


class _Followed(NamedTuple):
    """An include, the folder that its path starts from, and its stretch of the new text."""

    stretch: Range
    include: Include
    folder: Path


class TemplateWriter:
    """Writes a suite's edited templates. `fragments` gathers the new content of included files.

    What it gives always expands to the wanted text. Where an include cannot do that, as after an
    edit across its end, the text takes its place and the fragment stays as it is.
    """

    def __init__(self, suite: Suite) -> None:
        self._reader = TemplateReader(suite.folder, suite.template, suite._bases)
        self.folder = suite.folder
        self.fragments: dict[Path, str] = {}

    def read(self, typed: object) -> Expansion:
        """Expand a text or a `{file: PATH}` of the suite's keys."""
        return self._reader.read(text_source(typed) or "", Place())

    def edited(self, old: Expansion, new: str, folder: Path | None = None) -> str:
        """Give the template to write over `old`, or in `folder`. A fragment takes its own edits."""
        return self._template(old, new, folder or self._folder_of(old), edits_fragments=True)

    def copied(self, sources: Iterable[Expansion], new: str, folder: Path) -> str:
        """Give a new template for a file in `folder`, with a source's includes that still fit."""
        versions = [
            self._template(source, new, folder, edits_fragments=False)
            for source in sources
            if source.includes
        ]
        return next((version for version in versions if version != new), new)

    def overwrite_option(self, typed: object, text: object, *, owner: object) -> bool:
        """Plan a new text for the file that an option names, and tell whether it can hold it.

        The keys in `owner` must name the file only once, or other options would change too.
        """
        name = file_named(typed)
        if name is None or not isinstance(text, str):
            return False
        path = self._resolved(name)
        is_named_once = [self._resolved(other) for other in _files_in(owner)].count(path) == 1
        reads_back = bool(text) and text == text.strip() and fits_a_file(text)
        return is_named_once and reads_back and self.fragments.setdefault(path, text) == text

    def _resolved(self, name: Path) -> Path:
        return (self.folder / name.expanduser()).resolve()

    def fragment_files(self) -> dict[Path, str]:
        return {path: as_content(path, text) for path, text in self.fragments.items()}

    def _folder_of(self, expansion: Expansion) -> Path:
        return expansion.file.parent if expansion.file else self.folder

    def _template(self, old: Expansion, new: str, folder: Path, *, edits_fragments: bool) -> str:
        if not old.includes:
            return new
        followed = self._follow(old, TextChange(old.text, new), offset=0)
        template = ""
        position = 0
        for each in sorted(followed, key=lambda each: each.stretch):
            start, end = each.stretch
            if start < position:
                continue
            template += new[position:start]
            fragment = each.include.fragment
            wanted = new[start:end]
            may_edit = edits_fragments and wanted != fragment.text
            if self._can_hold(fragment, wanted, may_edit=may_edit):
                has_space_beside = new[:start][-1:].isspace() or new[end : end + 1].isspace()
                template += self._tag(each, folder, has_space_beside=has_space_beside)
            else:
                template += self._template(fragment, wanted, folder, edits_fragments=may_edit)
            position = end
        return template + new[position:]

    def _follow(self, holder: Expansion, change: TextChange, offset: int) -> Iterator[_Followed]:
        """Yield each include that the new text still has, or else the includes inside it."""
        for include in holder.includes:
            stretch = change.follow(Range(offset + include.start, offset + include.end))
            if stretch:
                yield _Followed(stretch, include, self._folder_of(holder))
            else:
                yield from self._follow(include.fragment, change, offset + include.start)

    def _can_hold(self, fragment: Expansion, wanted: str, *, may_edit: bool) -> bool:
        """Tell whether a fragment will give this text, and plan the edit to it that this takes."""
        file = fragment.file
        assert file is not None
        typed = self._template(fragment, wanted, file.parent, edits_fragments=may_edit)
        if may_edit and typed != fragment.typed and fits_a_file(typed):
            self.fragments.setdefault(file, typed)
        return typed == self.fragments.get(file, fragment.typed)

    def _tag(self, followed: _Followed, folder: Path, *, has_space_beside: bool) -> str:
        tag = followed.include.tag
        trims_space = self._reader.syntax == "jinja" and ("{%-" in tag or "-%}" in tag)
        if trims_space and has_space_beside and followed.include.fragment.file:
            name = os.path.relpath(followed.include.fragment.file, folder.resolve())
            return f'{{% include "{Path(name).as_posix()}" %}}'
        return Relocation(followed.folder, folder, self._reader.syntax).template(tag)


def _files_in(keys: object) -> Iterator[Path]:
    if path := file_named(keys):
        yield path
    elif isinstance(keys, dict | list):
        for value in keys.values() if isinstance(keys, dict) else keys:
            yield from _files_in(value)


def as_content(path: Path, text: str) -> str:
    """Give what a prompt's file must hold to read as this text. It ends as it did before."""
    ends_its_last_line = read_text(path, Place()).endswith("\n") or text.endswith("\n")
    return text + "\n" if ends_its_last_line else text


def changed_on_disk(path: Path) -> InputError:
    return InputError(
        f"{path} has changed on disk since it was loaded. Nothing was saved. Save again."
    )


def fits_a_file(text: str) -> bool:
    """Tell whether a text would read back from a file.

    Reading a file evens out its line ends, and drops a byte-order mark.
    """
    return "\r" not in text and not text.startswith("\ufeff")
