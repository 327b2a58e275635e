"""Watches the files that a suite was read from, and reads it again."""

import glob
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from workbench.core.app import App
from workbench.core.errors import InputError
from workbench.core.model import Model
from workbench.core.variant import AppVariant, apps_of
from workbench.files.stamps import Stamps, changed_since, stamps_of
from workbench.suite.edits import with_judge
from workbench.suite.graders import all_models
from workbench.suite.key_types import PROMPT_SUFFIXES
from workbench.suite.keys import read_merged_keys
from workbench.suite.listing import Listing
from workbench.suite.suite import Suite, altered, load
from workbench.usercode.imports import file_of_module, suite_modules
from workbench.usercode.opened_files import FilesRead, listening
from workbench.usercode.source import named_source_hash
from workbench.usercode.watched_files import watched_files
from workbench.util.project import project_of

Source = tuple[str, str, str]  # of a function: its file, its name there, and a hash of its code


class SuiteFiles:
    """The files of a session's suite, as they were when it was last read.

    A function's replies are reused only while that very function is loaded. So reading the suite
    again keeps each one, unless its source has changed, or a file that it may have read.
    """

    def __init__(self, suite: Suite, store: Path) -> None:
        self._store = store.resolve()
        self._stamps: Stamps = {}
        self._harmless: set[Path] = set()  # files whose changes no kept function can miss
        self._versions_folder: Path | None = None
        self._found: list[str] = []  # by the folder of versions, and by globs
        self._functions: dict[Source, Callable[..., object]] = {}
        self._code_is_stale = False
        self._watch(suite, known={})

    def have_changed(self, suite: Suite) -> bool:
        """Tell whether a file has changed, come or gone. It reads none of them."""
        return bool(changed_since(self._stamps)) or self._found != self._find(suite)

    def read_again(self, old: Suite, *, keep_functions: bool = True) -> Suite:
        """Load the suite, with the functions of `old` that still hold. Raises InputError."""
        if old.path is None:
            raise InputError("this suite was made in Python, so it has no file to reload.")
        self._code_is_stale |= not changed_since(self._stamps) <= self._harmless
        before = stamps_of(path for path in self._stamps if not path.is_dir())
        tried = FilesRead()
        try:
            with listening(tried.note):
                new = load(old.path)
        except InputError:
            self._watch_for_a_fix(old, tried.paths, known=before)
            raise
        if keep_functions and not self._code_is_stale:
            new = self._with_functions_of(old, new)
        else:
            self._functions = {}
        self._code_is_stale = False
        self._watch(new, known=before)
        return new

    def note_functions(self, suite: Suite) -> None:
        """Note the source of each function that stands for a model. Call it soon after loading."""
        for model in all_models(suite):
            if model.function and (source := _source_of(model.function)):
                self._functions.setdefault(source, model.function)

    def after_work(self, suite: Suite) -> None:
        """Overlook what the user's code wrote as it ran, and watch the code that it imported."""
        if not any(path.suffix == ".py" for path in self._stamps):
            return
        data = [path for path in self._stamps.keys() - self._harmless if path.suffix != ".py"]
        code = {path for path in suite._files_read.paths.copy() if path.suffix == ".py"}
        self._stamps |= stamps_of([*data, *self._in_project(suite, code - self._stamps.keys())])

    def _watch(self, suite: Suite, known: Stamps) -> None:
        if suite.path is None:
            return
        self.note_functions(suite)
        own = {path.resolve() for path in suite._sources}
        with suppress(
            InputError, LookupError, TypeError, ValueError, AttributeError
        ):  # just broken
            listing = Listing(suite, read_merged_keys(suite.path))
            own.update(listing.prompt_files())
            self._versions_folder = None
            if listing.versions_folder:
                self._versions_folder = suite.folder / listing.versions_folder
        read = self._in_project(suite, suite._files_read.paths.copy())
        for app in apps_of(suite.variants.values()):
            with suppress(InputError):
                read.update(path.resolve() for path in watched_files(app.folder, app.watch))
        read.update(path for path in known if path.suffix == ".py")  # which Python may have kept
        modules = {Path(str(file_of_module(module))) for module in suite_modules()}
        self._harmless = own | (read & modules)
        if suite.ratings:  # which each note changes
            self._harmless.add(suite.ratings.resolve())
        self._stamps = stamps_of(own | read)
        for path, stamp in self._stamps.items():
            if path in known:
                self._stamps[path] = known[path]
            elif stamp and stamp.modified_ns > suite._loaded_at * 1e9:  # it may be newer than read
                self._stamps[path] = None
        self._found = self._find(suite)

    def _watch_for_a_fix(self, suite: Suite, tried: set[Path], known: Stamps) -> None:
        """Also watch what a broken suite reads, and the folders where a lost file may turn up."""
        files = self._in_project(suite, tried - known.keys())
        folders = {suite.folder, *(path.parent for path in (*known, *files))}
        folders.update(path for path in suite.folder.glob("[!.]*") if path.is_dir())
        folders.discard(self._store)
        self._harmless |= folders | files
        self._stamps = stamps_of(folders | files) | known
        self._found = self._find(suite)

    def _in_project(self, suite: Suite, paths: set[Path]) -> set[Path]:
        project = project_of(suite.folder)
        return {
            path
            for path in paths
            if path.is_relative_to(project)
            and not path.is_relative_to(self._store)
            and "__pycache__" not in path.parts
        }

    def _find(self, suite: Suite) -> list[str]:
        names = []
        if self._versions_folder:
            with suppress(OSError):
                files = os.listdir(self._versions_folder)  # noqa: PTH208
                names += [name for name in files if name.lower().endswith(PROMPT_SUFFIXES)]
        for pattern in suite._case_globs:
            names += glob.glob(pattern, root_dir=suite.folder, recursive=True)  # noqa: PTH207
        return sorted(names)

    def _with_functions_of(self, old: Suite, new: Suite) -> Suite:
        def kept(model: Model) -> Model:
            source = model.function and _source_of(model.function)
            if source and source in self._functions:
                function = self._functions[source]
                still_loaded[source] = function
                return replace(model, function=function)
            return model

        still_loaded: dict[Source, Callable[..., object]] = {}
        variants = {}
        for name, variant in new.variants.items():
            if variant.model and variant.model.function:
                variant = variant.edited(model=kept(variant.model))
            before = old.variants.get(name)
            if isinstance(variant, AppVariant) and isinstance(before, AppVariant):
                variant = replace(variant, app=_kept_app(before.app, variant.app))
            variants[name] = variant
        new = altered(new, variants=variants)
        if new.judge and new.judge.model.function:
            new = with_judge(new, replace(new.judge, model=kept(new.judge.model)))
        self._functions = still_loaded
        return new


def _kept_app(old: App, new: App) -> App:
    if old == new and old.http == new.http:
        return replace(old, limits=new.limits, price=new.price)
    return new


def _source_of(function: Callable[..., object]) -> Source | None:
    """Find a function in the suites' files as they were last loaded."""
    for module in suite_modules():
        file = file_of_module(module)
        for name, value in list(vars(module).items()):
            if value is function and isinstance(file, str):
                with suppress(OSError, SyntaxError):
                    return file, name, named_source_hash(Path(file), name)
    return None
