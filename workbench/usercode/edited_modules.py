"""Python keeps a module as it was first imported. A project's own must not outlive an edit."""

import os
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

from workbench.usercode.imports import is_library, is_suite_module

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_STARTED = time.time()
_LAST_LOOK: dict[Path, float] = {}  # by project


def forget_edited_modules(project: Path) -> None:
    """If a module of the project has been edited since the last look, forget all of them.

    The next `import` then reads them again. All go, since one may hold what it took from another.
    """
    since, _LAST_LOOK[project] = _LAST_LOOK.get(project, _STARTED), time.time()
    files = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not (isinstance(file, str) and file.startswith(f"{project}{os.sep}")):
            continue
        is_installed = is_library(file) or file.startswith(_STANDARD_LIBRARY)
        if file.endswith(".py") and not (is_installed or _is_kept(name)):
            files[name] = Path(file)
    if any(_was_edited(file, since) for file in files.values()):
        for name in files:
            sys.modules.pop(name, None)


def _is_kept(name: str) -> bool:
    """A suite's own modules are read again whenever that suite is loaded."""
    return name.partition(".")[0] in ("__main__", "workbench") or is_suite_module(name)


def _was_edited(file: Path, since: float) -> bool:
    with suppress(OSError):
        return file.stat().st_mtime >= since - 0.02  # a file's clock runs a tick behind
    return True
