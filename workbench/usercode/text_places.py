"""Finds the file and the line where a prompt's text stands, among the user's own files."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from os.path import relpath
from pathlib import Path
from typing import NamedTuple

from workbench.core.app import App
from workbench.usercode.imports import file_of_module, is_library
from workbench.util.project import project_of

_SUFFIXES = (
    *(".py", ".txt", ".md", ".j2", ".jinja", ".jinja2", ".prompt", ".prompty"),
    *(".yaml", ".yml", ".toml", ".json"),
)
_LARGEST_FILE = 2**20  # bytes
_MOST_FILES = 3000
_FEWEST_WORDS = 4  # of a text, where only a part of it stands in a file
_MOST_WORDS = 40
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
# What source code may have between two words of one text: marks, escapes, and a string's prefix.
_BETWEEN_WORDS = r"""(?:\\[nt]|\b[fr](?=["'])|\W){0,200}?"""


class TextPlace(NamedTuple):
    """A line of a file."""

    file: Path
    line: int


class TextFinder:
    """Searches an app's own file, the user's other modules, and the files that those may read.

    It skips the suite's file, where an override repeats the code's texts.
    """

    def __init__(
        self, app: App, files_read: Iterable[Path] = (), suite_file: Path | None = None
    ) -> None:
        self.files_read = set(files_read)
        self._folder = app.folder.resolve()
        self._own_file = _file_of(app)
        self._suite_file = suite_file and suite_file.resolve()
        self._names: dict[str, str] = {}  # of the places that were looked for, by their text

    def where(self, text: str) -> str:
        """Say where a text stands, as in `agent.py, line 12`, or give an empty text."""
        if text not in self._names:
            place = self._place_of(text)
            self._names[text] = self._name_of(place) if place else ""
        return self._names[text]

    def _place_of(self, text: str) -> TextPlace | None:
        """Where the text stands or, if a template fills in some of it, where most of it does."""
        words = _WORD.findall(text)[:_MOST_WORDS]
        shortest = min(len(words), max(_FEWEST_WORDS, len(words) // 2))
        for length in range(len(words), max(shortest, 1) - 1, -1):
            for run in dict.fromkeys([tuple(words[:length]), tuple(words[-length:])]):
                if place := self._first_with(run, whole=text):
                    return place
        return None

    def _name_of(self, place: TextPlace) -> str:
        return (
            f"{Path(relpath(place.file, project_of(self._folder))).as_posix()}, line {place.line}"
        )

    def _first_with(self, words: tuple[str, ...], whole: str) -> TextPlace | None:
        """The likeliest place with these words: no comment, near the suite, and the very text."""
        pattern = re.compile(_BETWEEN_WORDS.join(map(re.escape, words)))
        ranks = {}
        for file, content in self._contents.items():
            if not all(word in content for word in words):
                continue
            for match in pattern.finditer(content):
                line_start = content.rfind("\n", 0, match.start()) + 1
                before = content[line_start : match.start()]
                is_comment = file.suffix == ".py" and before.lstrip().startswith("#")
                is_exact = whole in content[line_start : match.end() + len(whole)]
                place = TextPlace(file, content.count("\n", 0, line_start) + 1)
                ranks[place] = (is_comment, self._levels_up_to(file), not is_exact)
        return min(ranks, key=ranks.__getitem__, default=None)

    @cached_property
    def _contents(self) -> dict[Path, str]:
        contents: dict[Path, str] = {}
        for file in self._likeliest_first():
            if len(contents) == _MOST_FILES:
                break
            with suppress(OSError, UnicodeError):
                is_new = file not in contents and file != self._suite_file
                if is_new and file.stat().st_size <= _LARGEST_FILE:
                    contents[file] = file.read_text(encoding="utf-8")
        return contents

    def _likeliest_first(self) -> Iterator[Path]:
        """Loaded modules, then files read while running, then those in the modules' folders."""
        if self._own_file:
            yield self._own_file
        project = project_of(self._folder)
        modules = sorted(_users_modules())
        yield from modules
        read = [file for file in sorted(self.files_read) if file.is_relative_to(project)]
        yield from (file for file in read if file.suffix in _SUFFIXES)
        folders = [file.parent for file in modules if file.is_relative_to(project)]
        for folder in dict.fromkeys([self._folder, *folders]):
            for pattern in ("*", "*/*", "*/*/*"):
                for file in sorted(folder.glob(pattern)):
                    is_hidden = any(part[0] == "." for part in file.relative_to(folder).parts)
                    if file.suffix in _SUFFIXES and not (is_hidden or is_library(str(file))):
                        yield file

    def _levels_up_to(self, file: Path) -> int:
        """How many folders above the suite's one has to go, to come down to a file."""
        folders = (self._folder, *self._folder.parents)
        return sum(not file.is_relative_to(folder) for folder in folders)


def _file_of(app: App) -> Path | None:
    function = app.code.function
    code = function and getattr(inspect.unwrap(function), "__code__", None)
    return Path(code.co_filename).resolve() if code else None


def _users_modules() -> set[Path]:
    own_package = Path(__file__).parents[1]
    names = (file_of_module(module) for module in list(sys.modules.values()))
    files = {
        Path(name).resolve() for name in names if isinstance(name, str) and not is_library(name)
    }
    return {file for file in files if file.suffix == ".py" and not file.is_relative_to(own_package)}
