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
from workbench.usercode.opened_files import is_for_writing, path_opened

_OWN_CODE = Path(__file__).resolve().parents[2]


def move_into(export: Export, working_folder: Path, module_path: Sequence[str]) -> None:
    """Give every way of naming the work tree the export's path instead.

    `working_folder` and `module_path` are those of today's process.
    """
    folder = export.copy_of(working_folder) or working_folder
    folder.mkdir(parents=True, exist_ok=True)
    installed = list(_installed_from(export))
    inherited = [str(copy) for entry in sys.path if (copy := _existing_copy(export, entry))]
    sys.path[:] = installed + [_moved(export, entry or os.curdir) for entry in module_path]
    sys.meta_path.insert(0, _CommitsModules(export))
    for name, value in os.environ.items():
        entries = value.split(os.pathsep)
        if any(map(os.path.isabs, entries)):
            moved = (_moved(export, each) if Path(each).is_absolute() else each for each in entries)
            os.environ[name] = os.pathsep.join(moved)
    if for_programs := installed + inherited:
        own = filter(None, [os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join([*for_programs, *own])
    os.chdir(folder)


def _existing_copy(export: Export, path: str) -> Path | None:
    with suppress(OSError, ValueError):
        copy = export.copy_of(Path(path))
        return copy if copy and copy.exists() else None
    return None


def _moved(export: Export, path: str) -> str:
    """A path that the commit lacks, such as a virtual environment's, stays as it is."""
    return str(_existing_copy(export, path) or Path(path).absolute())


def _installed_from(export: Export) -> Iterator[str]:
    """The folders to import from, for the packages that were installed from the work tree."""
    for package in distributions():
        url = json.loads(package.read_text("direct_url.json") or "{}").get("url", "")
        source = Path(url2pathname(urlsplit(url).path))
        if url.startswith("file:") and (copy := export.copy_of(source)):
            project = copy if source.is_dir() else export.top  # or else it is a wheel built here
            yield from (str(each) for each in (project / "src", project) if each.is_dir())


class _CommitsModules:
    """Finds the commit's copy of a module that another finder would take from the work tree."""

    def __init__(self, export: Export) -> None:
        self._export = export

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self and path is None)
        spec = next(filter(None, (finder.find_spec(name, None) for finder in others)), None)
        if spec is None or spec.origin is None or not spec.has_location:
            return spec
        file = Path(spec.origin)
        home = file.parents[2] if spec.submodule_search_locations else file.parent
        if copy := _existing_copy(self._export, str(file)) and self._export.copy_of(home):
            return PathFinder.find_spec(name, [str(copy)]) or spec
        return spec


class Guard:
    """Hears of every file that this process opens, and every program that it starts.

    Once the code has reached today's files, or missed one that git does not keep, none of its
    later answers counts: it may have kept what it read.
    """

    def __init__(self, export: Export) -> None:
        self._export = export
        self._given: set[Path] = set()
        self._problem = ""
        self._busy = threading.local()
        sys.addaudithook(self._hear)

    def allow(self, arguments: Iterable[object]) -> None:
        """A case's files are today's on both sides."""
        for each in arguments:
            if isinstance(each, list):
                self.allow(each)
            elif isinstance(each, str) and each.startswith(str(self._export.work_tree)):
                self._given.add(Path(each))

    def check(self) -> None:
        if self._problem:
            raise NotAsItWas(self._problem)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect", "subprocess.Popen", "os.system"):
            return
        if self._problem or getattr(self._busy, "now", False):
            return
        self._busy.now = True
        try:
            with suppress(OSError, ValueError):
                if event in ("subprocess.Popen", "os.system"):
                    self._problem = self._of_program(arguments[:3])
                elif (file := path_opened(event, arguments)) and not is_for_writing(
                    event, arguments
                ):
                    self._problem = self._of_file(file)
        finally:
            self._busy.now = False

    def _of_file(self, file: Path) -> str:
        export = self._export
        if why := export.why_untrue(file):
            return why
        if file.is_relative_to(export.top):
            name = file.relative_to(export.top)
            is_left_out = any(name.is_relative_to(each) for each in export.left_out)
            is_missed = not file.exists() and (export.work_tree / name).exists()
            if is_left_out and is_missed and "__pycache__" not in name.parts:
                return f"it reads {name}, which is not in git, so the commit has no copy of it"
            return ""
        if file.parent.name == "__pycache__":
            file = Path(source_from_cache(file))
        copy = self._copy_to_use(file)
        if copy and copy.is_file() and not filecmp.cmp(file, copy, shallow=False):
            name = file.relative_to(export.work_tree)
            return f"it reads today's {name}, by a path outside the commit's files"
        return ""

    def _of_program(self, parts: Sequence[object]) -> str:
        for part in parts:
            if isinstance(part, list | tuple):
                if problem := self._of_program(part):
                    return problem
            elif isinstance(part, str | bytes | os.PathLike):
                text = os.fsdecode(part)
                for word in filter(None, [text, *re.split(r"""[\s'"=<|;()]+""", text)]):
                    with suppress(OSError, ValueError):
                        if copy := self._copy_to_use(Path(word).resolve()):
                            name = copy.relative_to(self._export.top)
                            return f"it starts a program with today's {name}, and not the commit's"
        return ""

    def _copy_to_use(self, path: Path) -> Path | None:
        """The commit's copy of a path in the work tree, if the code should be using that."""
        if path in self._given or path.is_relative_to(_OWN_CODE):
            return None
        return _existing_copy(self._export, str(path))
