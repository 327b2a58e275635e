"""Puts other files into a template: `{{> PATH }}`, or `{% include "PATH" %}` under Jinja."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import Place
from workbench.core.variant import Origin, Syntax
from workbench.files.text import read_text
from workbench.util.project import project_of

LONGEST_TEXT = 5_000_000  # characters that includes may add to one template
MOST_INCLUDES = 1000  # in one template, with the nested ones
DEEPEST_INCLUDE = 20

_PLAIN_TAG = re.compile(r"\{\{ *> *(?P<name>[^{}\s][^{}\n]*?) *\}\}")
_JINJA_TAG = re.compile(
    r"""
      \{\#.*?\#\} | \{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}  # these hide a tag
    | \{%[-+]?\s*include\s*(?P<quote>["'])(?P<name>[^"'\n]+)(?P=quote)
      \s*(?:with\s+context\s*)?[-+]?%\}
    | (?P<unsupported>\{%[-+]?\s*include\b)
    """,
    re.VERBOSE | re.DOTALL,
)


class Include(NamedTuple):
    """One include of a template, and where its text starts in the whole."""

    tag: str  # as it was typed, with any space that Jinja's `-` takes away
    start: int
    fragment: Expansion

    @property
    def end(self) -> int:
        return self.start + len(self.fragment.text)


class Expansion(NamedTuple):
    """A template as it was typed, and its whole `text` with the includes filled in."""

    typed: str
    text: str
    file: Path | None  # None if it was typed in the suite
    includes: tuple[Include, ...]

    def origins(self, top: Path, offset: int = 0) -> Iterator[Origin]:
        """Yield where each stretch of the text comes from. Files are named from `top`."""
        name = Path(os.path.relpath(self.file, top)).as_posix() if self.file else ""
        line = 1
        start = 0
        for include in self.includes:
            yield Origin(offset + start, name, line)
            yield from include.fragment.origins(top, offset + include.start)
            line += self.text.count("\n", start, include.start) + include.tag.count("\n")
            start = include.end
        yield Origin(offset + start, name, line)


def include_tags(text: str, syntax: Syntax) -> Iterator[re.Match[str]]:
    """Yield the includes of a template. The group `name` has the path, if it is a fixed one."""
    if syntax == "plain":
        yield from _PLAIN_TAG.finditer(text)
    elif syntax == "jinja" and "include" in text:
        yield from (tag for tag in _JINJA_TAG.finditer(text) if tag["name"] or tag["unsupported"])


class TemplateReader:
    """Reads the templates of the suite in `folder`, and notes the `fragments` that they include."""

    def __init__(self, folder: Path, syntax: Syntax, bases: Iterable[Path] = ()) -> None:
        self.folder = folder
        self.syntax = syntax
        self.top = project_of(folder)
        self.fragments: set[Path] = set()
        self._roots = [self.top]
        self._is_in_repository = (self.top / ".git").exists()
        if not self._is_in_repository:
            self._roots += _project_folders(self.top, bases)
        self._include_count = 0
        self._included_size = 0

    def read(self, source: str | Path, place: Place) -> Expansion:
        """Expand a text that is typed at `place`, or the file that is named there."""
        self._include_count = 0
        self._included_size = 0
        if isinstance(source, Path):
            return self._read_file(self.folder / source.expanduser(), place, chain=())
        return self._expand(source, place, chain=())

    def is_outside_suite(self, file: Path | None) -> bool:
        return file is not None and not file.is_relative_to(self.folder.resolve())

    def _read_file(self, path: Path, named_at: Place, chain: tuple[Path, ...]) -> Expansion:
        typed = read_text(path, named_at).removesuffix("\n")
        if path in self.fragments:
            self._included_size += len(typed)
        return self._expand(typed, Place(str(path)), chain=(*chain, path.resolve()))

    def _expand(self, typed: str, place: Place, chain: tuple[Path, ...]) -> Expansion:
        """`chain` has the files that lead to this text. The last one holds it."""
        file = chain[-1] if chain else None
        text = ""
        includes = []
        position = 0
        for tag in include_tags(typed, self.syntax):
            tag_place = place
            if file:
                tag_place = place._replace(line=typed.count("\n", 0, tag.start()) + 1)
            fragment = self._fragment(tag["name"], tag_place, chain)
            start, end = _with_trimmed_space(tag, after=position)
            text += typed[position:start]
            includes.append(Include(typed[start:end], len(text), fragment))
            text += fragment.text
            position = end
        return Expansion(typed, text + typed[position:], file, tuple(includes))

    def _fragment(self, name: str | None, place: Place, chain: tuple[Path, ...]) -> Expansion:
        if name is None:
            raise place.error('an include takes one fixed path. Write {% include "PATH" %}.')
        name = name.strip("\"'")
        folder = chain[-1].parent if chain else self.folder.resolve()
        path = self._allowed_path(folder, name, place)
        if path in chain:
            circle = [*chain[chain.index(path) :], path]
            names = " → ".join(os.path.relpath(file, self.top) for file in circle)
            raise place.error(f"these files include each other in a circle: {names}. Remove one.")
        self._include_count += 1
        if self._include_count > MOST_INCLUDES or len(chain) > DEEPEST_INCLUDE:
            raise place.error(
                f"a template may have {MOST_INCLUDES:,} includes, nested {DEEPEST_INCLUDE} deep. "
                "Use fewer."
            )
        self.fragments.add(path)
        fragment = self._read_file(path, place, chain)
        if self._included_size > LONGEST_TEXT:
            raise place.error(f"includes add over {LONGEST_TEXT:,} characters. Include less.")
        return fragment

    def _allowed_path(self, folder: Path, name: str, place: Place) -> Path:
        """Find an included file. Its text is sent to a model, so it must not be a private one."""
        if Path(name).is_absolute() or "\0" in name:
            raise place.error(
                f"an include cannot use the absolute path {name}. "
                "Give a path relative to this file."
            )
        path = Path(os.path.realpath(folder / name))
        if not any(path.is_relative_to(root) for root in self._roots):
            fix = "Move the file into the repository."
            if not self._is_in_repository:
                fix = (
                    "This suite has no repository yet. "
                    "Run `git init` in a folder that holds both the suite and that file."
                )
            raise place.error(f"{name} is outside the repository, so it cannot be included. {fix}")
        for spelling in (folder / name, path):
            parts = Path(os.path.relpath(spelling, self.folder.resolve())).parts
            if any(part.startswith(".") and part != ".." for part in parts):
                raise place.error(
                    f"{name} is hidden, so it cannot be included. "
                    "Move the text to a path in which no name starts with a dot."
                )
        if path.exists() and not path.is_file():
            raise place.error(f"{name} is not a file. Name the file to include.")
        return path


def _project_folders(suite_folder: Path, bases: Iterable[Path]) -> list[Path]:
    """Give what stands in for a repository: the bases' folders, and a working folder above."""
    folders = [base.parent for base in bases]
    if suite_folder.is_relative_to(Path.cwd().resolve()):
        folders.append(Path.cwd().resolve())
    return [folder for folder in folders if not Path.home().resolve().is_relative_to(folder)]


def _with_trimmed_space(tag: re.Match[str], after: int) -> tuple[int, int]:
    """Give a tag's start and end, with the space that `{%-` and `-%}` take away."""
    start, end = tag.span()
    if tag[0].startswith("{%-"):
        start = after + len(tag.string[after:start].rstrip())
    if tag[0].endswith("-%}"):
        end = len(tag.string) - len(tag.string[end:].lstrip())
    return start, end
