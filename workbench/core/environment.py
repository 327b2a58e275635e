"""Keys and other named values: from the shell, or else from a `.env` file near the suite.

Nothing is put into the process's environment, where an SDK would take an address or a proxy from
it, and where the next suite would find it.
"""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from workbench.core.attached import project_of
from workbench.core.errors import InputError
from workbench.core.secrets import KEYS_NAME, is_a_key

VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_HEADER = re.compile("auth|key|token|secret|cookie|password", re.IGNORECASE)


def read_key(name: str, folder: Path | None) -> str:
    """Its value, which is from now on kept out of all that is stored; empty if it has none."""
    value = in_shell(name) or in_dotenv(name, folder)
    is_a_key(value)
    return value


def in_shell(name: str) -> str:
    return os.environ.get(name, "").strip()


def in_dotenv(name: str, folder: Path | None) -> str:
    """From the nearest file that sets it, from this folder up to the top of its repository."""
    files = dotenv_files(folder) if folder else ()
    values = (_values(file, file.stat().st_mtime_ns).get(name) for file in files)
    return next(filter(None, values), "").strip()


def dotenv_files(folder: Path) -> list[Path]:
    folder, top = folder.resolve(), project_of(folder)
    files = (each / ".env" for each in (folder, *folder.parents) if each.is_relative_to(top))
    return list(filter(os.path.isfile, files))


def hide_dotenv_keys(folder: Path) -> None:
    """Those that the suite does not name are never used, but its app may read and repeat them."""
    for file in dotenv_files(folder):
        with suppress(InputError):
            for name, value in _values(file, file.stat().st_mtime_ns).items():
                if value and KEYS_NAME.search(name):
                    is_a_key(value.strip())


def variables_in(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({name for text in texts for name in VARIABLE.findall(text)}))


def check_variables(values: Mapping[str, str]) -> None:
    """Of those that headers use."""
    for name, value in values.items():
        if not value or not value.isprintable():
            raise InputError(
                f"its headers use ${{{name}}}, which is not set to one line of text. "
                f"Run `export {name}=...`, or put it in a .env file beside the suite."
            )


def keys_in(headers: Mapping[str, str]) -> list[str]:
    """The last word of each header that is named as one with a key in it."""
    return [v.split()[-1] for k, v in headers.items() if v.split() and _SECRET_HEADER.search(k)]


@lru_cache(maxsize=32)
def _values(file: Path, changed: int) -> dict[str, str | None]:
    from dotenv import dotenv_values

    try:  # with `${...}` left as it is, or a line could copy one of the shell's keys
        return dotenv_values(file, interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeError):
        raise InputError(f"{file} cannot be read. Save it as UTF-8, readable by you.") from None
