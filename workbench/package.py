"""This package as it is installed: where it came from, and the files that ship with it."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError

NAME = "prompt-workbench"
_PACKAGE = Path(__file__).resolve().parent
IS_CHECKOUT = not (_PACKAGE / "_bundled").is_dir()


def bundled(relative: str) -> Path:
    """A path under `notebooks/` or `suites/`: inside a wheel, or beside a checkout's package."""
    if IS_CHECKOUT:
        return _PACKAGE.parent / relative
    return _PACKAGE / "_bundled" / relative


def version() -> str:
    return str(_distribution().version)


def source() -> str:
    """The URL that pip installed it from, or an empty text if that is not known."""
    origin = json.loads(_distribution().read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        # The pip that comes with Python 3.11 refuses `name @ git+URL` if the URL has no host.
        url = origin["url"].replace("file:///", "file://localhost/", 1)
        return f"git+{url}@{origin['vcs_info']['commit_id']}"
    return str(origin.get("url", ""))


def missing_extra(extra: str, needed_by: str) -> InputError:
    """The error for an extra that is not installed, with the command that installs it.

    The command names this copy's own source, since an index could hold another product.
    """
    if IS_CHECKOUT:
        wanted = ["--editable", f"{_PACKAGE.parent}[{extra}]"]
    else:
        url = source() or "YOUR_WHEEL_OR_GIT_URL"
        wanted = [f"{NAME}[{extra}] @ {url}"]
    command = shlex.join([sys.executable, "-m", "pip", "install", *wanted])
    return InputError(f"{needed_by} needs the extra `{extra}`. Run: {command}")


def _distribution() -> Any:
    from importlib.metadata import distribution

    return distribution(NAME)
