"""Turns this process towards a commit's files, and notices if it reaches today's all the same."""

import filecmp
import json
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import distributions
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from workbench.core.errors import NotAsItWas
from workbench.usercode.at_commit.export import Export
from workbench.usercode.opened_files import FILE_EVENTS, is_for_writing, path_opened

_OWN_CODE = Path(__file__).resolve().parents[2]
_PROGRAM_EVENTS = ("subprocess.Popen", "os.system")
_BETWEEN_SHELL_WORDS = r"""[\s'"=<|;()]+"""


def move_into(export: Export, working_folder: Path, module_path: Sequence[str]) -> None:
    """Give every way of naming the work tree the export's path instead.

    `working_folder` and `module_path` are those of today's process.
    """
    folder = export.copy_of(working_folder) or working_folder
    folder.mkdir(parents=True, exist_ok=True)
    installed = list(_installed_from(export))
    copies = [_existing_copy(export, entry) for entry in sys.path]
    inherited = [str(copy) for copy in copies if copy]
    sys.path[:] = installed + [_moved(export, entry or os.curdir) for entry in module_path]
    sys.meta_path.insert(0, _CommitsModules(export))
    _move_environment_paths(export)
    _prepend_to_pythonpath(installed + inherited)
    os.chdir(folder)


def program_at_commit(
    export: Export, command: Sequence[str], env: dict[str, str], folder: Path
) -> tuple[list[str], dict[str, str]]:
    """The command and the variables for a program that today's process starts in the export.

    It imports the commit's copy of a package that was installed from the work tree. A program that
    git does not keep, such as a venv's Python, is today's.
    """
    program, *arguments = command
    path = Path(os.path.normpath(folder / program))
    if Path(program).name != program and path.is_relative_to(export.top) and not path.exists():
        program = str(export.in_work_tree(path))
    if folders := [*filter(None, [env.get("PYTHONPATH")]), *_installed_from(export)]:
        env = env | {"PYTHONPATH": os.pathsep.join(folders)}
    return [program, *arguments], env


def _move_environment_paths(export: Export) -> None:
    """Point the absolute paths in environment variables, such as PATH, at the export."""
    for name, value in os.environ.items():
        entries = value.split(os.pathsep)
        if not any(map(os.path.isabs, entries)):
            continue
        for index, entry in enumerate(entries):
            if Path(entry).is_absolute():
                entries[index] = _moved(export, entry)
        os.environ[name] = os.pathsep.join(entries)


def _prepend_to_pythonpath(folders: list[str]) -> None:
    """Make the Python programs that the code starts import from these folders first."""
    if not folders:
        return
    if earlier := os.environ.get("PYTHONPATH"):
        folders = [*folders, earlier]
    os.environ["PYTHONPATH"] = os.pathsep.join(folders)


def _existing_copy(export: Export, path: str) -> Path | None:
    """The export's copy of a path in the work tree, if the commit has that path."""
    with suppress(OSError, ValueError):
        copy = export.copy_of(Path(path))
        if copy and copy.exists():
            return copy
    return None


def _moved(export: Export, path: str) -> str:
    """The export's copy of a path, or the path itself if the commit lacks it, as it does a venv."""
    return str(_existing_copy(export, path) or Path(path).absolute())


def _installed_from(export: Export) -> Iterator[str]:
    """The folders to import from, for the packages that were installed from the work tree."""
    for package in distributions():
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        url = origin.get("url", "")
        if not url.startswith("file:"):
            continue
        source = Path(url2pathname(urlsplit(url).path))
        copy = export.copy_of(source)
        if copy is None:
            continue
        project = copy if source.is_dir() else export.top  # or else it is a wheel built here
        for folder in (project / "src", project):
            if folder.is_dir():
                yield str(folder)


class _CommitsModules:
    """Finds the commit's copy of a module that another finder would take from the work tree."""

    def __init__(self, export: Export) -> None:
        self._export = export

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if path is not None:  # a submodule, which comes from wherever its package did
            return None
        spec = self._spec_from_other_finders(name)
        if spec is None or spec.origin is None or not spec.has_location:
            return spec
        file = Path(spec.origin)
        is_package = bool(spec.submodule_search_locations)
        search_folder = file.parents[1] if is_package else file.parent
        if not _existing_copy(self._export, str(file)):
            return spec
        copy = self._export.copy_of(search_folder)
        if copy is None:
            return spec
        return PathFinder.find_spec(name, [str(copy)]) or spec

    def _spec_from_other_finders(self, name: str) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if finder is self:
                continue
            if spec := finder.find_spec(name, None):
                return spec
        return None


class Guard:
    """An audit hook on every file that this process opens, and every program that it starts.

    Once the code has reached today's files, or missed one that git does not keep, none of its
    later answers counts: it may have kept what it read.
    """

    def __init__(self, export: Export) -> None:
        self._export = export
        self._allowed: set[Path] = set()
        self._problem = ""
        self._thread_state = threading.local()
        sys.addaudithook(self._on_audit_event)

    def allow(self, arguments: Iterable[object]) -> None:
        """Allow the paths among a call's arguments: a case's files are today's on both sides."""
        for argument in arguments:
            if isinstance(argument, list):
                self.allow(argument)
            elif isinstance(argument, str) and argument.startswith(str(self._export.work_tree)):
                self._allowed.add(Path(argument))

    def check(self) -> None:
        """Raise NotAsItWas if the code has so far used anything but the commit's files."""
        if self._problem:
            raise NotAsItWas(self._problem)

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in FILE_EVENTS and event not in _PROGRAM_EVENTS:
            return
        if self._problem or getattr(self._thread_state, "is_checking", False):
            return
        self._thread_state.is_checking = True  # since the check itself opens files
        try:
            with suppress(OSError, ValueError):
                if event in _PROGRAM_EVENTS:
                    # The program, its arguments and its folder, without its environment.
                    self._problem = self._problem_with_program(arguments[:3])
                    return
                file = path_opened(event, arguments)
                if file and not is_for_writing(event, arguments):
                    self._problem = self._problem_with_file(file)
        finally:
            self._thread_state.is_checking = False

    def _problem_with_file(self, file: Path) -> str:
        """Why reading a file makes the code differ from the commit's, or an empty text."""
        if reason := self._export.why_not_as_committed(file):
            return reason
        if file.is_relative_to(self._export.top):
            return self._problem_in_export(file)
        return self._problem_outside_export(file)

    def _problem_in_export(self, file: Path) -> str:
        name = file.relative_to(self._export.top)
        is_left_out = any(name.is_relative_to(path) for path in self._export.left_out)
        exists_only_today = not file.exists() and (self._export.work_tree / name).exists()
        if is_left_out and exists_only_today and "__pycache__" not in name.parts:
            return f"it reads {name}, which is not in git, so the commit has no copy of it"
        return ""

    def _problem_outside_export(self, file: Path) -> str:
        if file.parent.name == "__pycache__":
            file = Path(source_from_cache(file))
        copy = self._copy_to_use(file)
        if copy and copy.is_file() and not filecmp.cmp(file, copy, shallow=False):
            name = file.relative_to(self._export.work_tree)
            return (
                f"it reads today's {name} instead of the commit's. Build that path from `__file__`"
            )
        return ""

    def _problem_with_program(self, command: Sequence[object]) -> str:
        """Why starting a program makes the code differ from the commit's, or an empty text."""
        for word in _possible_paths(command):
            with suppress(OSError, ValueError):
                if copy := self._copy_to_use(Path(word).resolve()):
                    name = copy.relative_to(self._export.top)
                    return f"it starts a program with today's {name}, and not the commit's"
        return ""

    def _copy_to_use(self, path: Path) -> Path | None:
        """The commit's copy of a path in the work tree, if the code should be using that."""
        if path in self._allowed or path.is_relative_to(_OWN_CODE):
            return None
        return _existing_copy(self._export, str(path))


def _possible_paths(command: Sequence[object]) -> Iterator[str]:
    """Each argument of a command, both whole and split into words as a shell might split it."""
    for part in command:
        if isinstance(part, list | tuple):
            yield from _possible_paths(part)
        elif isinstance(part, str | bytes | os.PathLike):
            text = os.fsdecode(part)
            words = re.split(_BETWEEN_SHELL_WORDS, text)
            yield from filter(None, [text, *words])
