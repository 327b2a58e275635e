"""Forgets a project's modules after an edit, since Python keeps each as it was first imported."""

import os
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

from workbench.usercode.imports import file_of_module, is_library, is_suite_module

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_STARTED = time.time()
_LAST_CHECKED: dict[Path, float] = {}  # by project
_CLOCK_TICK = 0.02  # seconds that a file's clock may run behind


def forget_edited_modules(project: Path) -> None:
    """If a module of the project has been edited since the last check, forget all of them.

    The next `import` then reads them again. All go, since one may hold what it took from another.
    """
    since = _LAST_CHECKED.get(project, _STARTED)
    _LAST_CHECKED[project] = time.time()
    files = _imported_files(project)
    if any(_was_edited(file, since) for file in files.values()):
        for name in files:
            sys.modules.pop(name, None)


def _imported_files(project: Path) -> dict[str, Path]:
    """The file of each imported module that is the project's own, by the module's name."""
    files = {}
    for name, module in list(sys.modules.items()):
        file = file_of_module(module)
        if not (isinstance(file, str) and file.startswith(f"{project}{os.sep}")):
            continue
        is_installed = is_library(file) or file.startswith(_STANDARD_LIBRARY)
        if file.endswith(".py") and not is_installed and not _is_kept(name):
            files[name] = Path(file)
    return files


def _is_kept(name: str) -> bool:
    """Whether to leave a module alone. A suite's own are read again when that suite is loaded."""
    return name.partition(".")[0] in ("__main__", "workbench") or is_suite_module(name)


def _was_edited(file: Path, since: float) -> bool:
    with suppress(OSError):
        return file.stat().st_mtime >= since - _CLOCK_TICK
    return True
