"""Finds users' Python functions by `file.py:function`, and classes by `file.py:Class`."""

import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel

from workbench.core.errors import InputError, suggest
from workbench.usercode.calling import exit_as_error, located
from workbench.usercode.classes import is_model_class, json_schema_of
from workbench.usercode.edited_modules import forget_edited_modules
from workbench.usercode.imports import FolderPackage, SourceLine, is_library, line_being_imported
from workbench.usercode.opened_files import listening
from workbench.usercode.output_hooks import captured
from workbench.usercode.source import lines_used, named_source_hash
from workbench.util.project import project_of

REFERENCE = re.compile(r"(.+\.py):(\w+)")
_SCHEMA_OF = "the schema of "  # before `file.py:Class`, it names a function that gives that schema


class FunctionLoader:
    """Loads functions from files in a folder. Each loader reads a file afresh, and only once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.home = folder.absolute()  # where a model looks for `.env` from
        self._packages: dict[Path, FolderPackage] = {}
        self._hashes: dict[str, str] = {}
        self._opened: dict[SourceLine, set[Path]] = {}  # by the top-level line that read them

    def load(self, reference: str) -> Callable[..., object]:
        """The function that `file.py:function` names. Raises InputError if there is none."""
        if reference.startswith(_SCHEMA_OF):
            schema = json_schema_of(self.load_class(reference.removeprefix(_SCHEMA_OF)))
            return lambda: schema
        match = REFERENCE.fullmatch(reference)
        if not match:
            raise InputError(f"{reference!r} names no function. Write it as file.py:function.")
        file_name, name = match.groups()
        path = self._folder / file_name
        module = self._import(path)
        functions = {key: value for key, value in vars(module).items() if callable(value)}
        if name not in functions:
            raise InputError(f"{path} has no function {name!r}. {suggest(name, functions)}")
        return functions[name]  # type: ignore[no-any-return]

    def load_class(self, reference: str) -> type[BaseModel]:
        """The Pydantic class that `file.py:Class` names. Raises InputError if there is none."""
        file_name, _, name = reference.rpartition(":")
        path = self._folder / file_name
        names = vars(self._import(path))
        classes = {key: value for key, value in names.items() if is_model_class(value)}
        if name in classes:
            return classes[name]
        if name in names:
            raise InputError(
                f"{reference} is not a Pydantic class. Derive it from pydantic.BaseModel."
            )
        raise InputError(f"{path} has no Pydantic class {name!r}. {suggest(name, classes)}")

    def load_schema(self, reference: str) -> object:
        """The JSON Schema of `file.py:Class`.

        It comes from a function, since only functions can be loaded as they were at a commit.
        """
        return self.load(_SCHEMA_OF + reference)()

    def hash(self, reference: str) -> str:
        """A hash of the source of a function that has been loaded."""
        if reference not in self._hashes:
            file, _, name = reference.rpartition(":")
            self._hashes[reference] = named_source_hash(self._folder / file, name)
        return self._hashes[reference]

    def files_read(self, reference: str) -> set[Path]:
        """The data files that were read for a function while its module was imported."""
        if not self._opened:
            return set()
        file, _, name = reference.rpartition(":")
        lines = lines_used((self._folder / file).resolve(), name, self._opened)
        files: set[Path] = set()
        for line in lines:
            files |= self._opened[line]
        return files

    def _import(self, path: Path) -> ModuleType:
        if not path.is_file():
            raise InputError(f"the file {path} does not exist. Paths are relative to the suite.")
        file = path.resolve()
        if not self._packages:  # this is the loader's first file
            forget_edited_modules(project_of(self._folder))
        if file.parent not in self._packages:
            self._packages[file.parent] = FolderPackage(file.parent)
        try:
            with captured(shows=True), exit_as_error(), listening(self._note_opened):
                return self._packages[file.parent].run(file)
        except Exception as error:
            problem = f"{path} cannot be imported: {located(error)}"
            raise InputError(problem + self._hint_for(error)) from error

    def _hint_for(self, error: Exception) -> str:
        """Say how to reach a missing module, if it is in the user's own repository."""
        if not isinstance(error, ModuleNotFoundError) or not error.name:
            return ""
        project = project_of(self._folder)
        top = error.name.partition(".")[0]
        for folder in (project, project / "src"):
            if (folder / top).is_dir() or (folder / f"{top}.py").is_file():
                return (
                    f". To import {top} from your repository, install that with "
                    f"`pip install -e .`, or add {folder} to PYTHONPATH."
                )
        return ""

    def _note_opened(self, file: Path, for_writing: bool) -> None:
        if for_writing or file.suffix in (".py", ".pyc") or is_library(str(file)):
            return
        if line := line_being_imported():
            self._opened.setdefault(line, set()).add(file)
