"""Keys and other named values: from the shell, or else from a `.env` file near the suite.

Nothing is put into the process's environment, where an SDK would take an address or a proxy from
it, and where the next suite would find it.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.util.project import project_of
from workbench.util.secrets import KEYS_NAME, note_key

VARIABLE = re.compile(r"\$\{(\w+)\}")  # as in ${NAME}
_ASSIGNED_NAME = re.compile(r"\b(\w+)\s*[=:]")  # as in NAME= or NAME:
_SECRET_HEADER = re.compile("auth|key|token|secret|cookie|password", re.IGNORECASE)
# Words that mark a name as a credential's, and words that mark it as a route's all the same.
_CREDENTIAL = re.compile(
    r"auth(orization)?|(api)?key|token|secret|cookie|password|credentials?|jwt|bearer"
)
_ROUTING = re.compile(r"route|routing|shard|partition|virtual")


def read_key(name: str, folder: Path | None) -> str:
    """Read a variable, and keep its value out of all that is stored from now on.

    The value is empty if the variable is not set.
    """
    value = in_shell(name) or in_dotenv(name, folder)
    note_key(value)
    return value


def in_shell(name: str) -> str:
    """A variable's value in the process's environment, or an empty text."""
    return os.environ.get(name, "").strip()


def first_set(names: Sequence[str], folder: Path | None) -> str | None:
    """The first of these variables that the shell sets, or else the first that a file does."""
    for name in names:
        if in_shell(name):
            return name
    for name in names:
        if in_dotenv(name, folder):
            return name
    return None


def source_of(name: str, folder: Path | None) -> str:
    """A variable's name and where its value came from, for a message."""
    if not in_shell(name):
        file = _file_that_sets(name, folder)
        return f"{name} in {file}" if file else name
    with suppress(InputError):
        if in_dotenv(name, folder) not in ("", in_shell(name)):
            return (
                f"{name} in the shell, which was used. {_file_that_sets(name, folder)} has "
                f"another value: to use that, run `unset {name}`"
            )
    return f"{name} in the shell"


def in_dotenv(name: str, folder: Path | None) -> str:
    """A variable's value in the nearest `.env` file that sets it, or an empty text."""
    file = _file_that_sets(name, folder)
    if file is None:
        return ""
    value = _read_dotenv(file).values[name] or ""
    return value.strip()


def _file_that_sets(name: str, folder: Path | None) -> Path | None:
    """The nearest `.env` file that sets a variable. Raises InputError if its line is broken."""
    if folder is None:
        return None
    for file in dotenv_files(folder):
        dotenv = _read_dotenv(file)
        if dotenv.values.get(name):
            return file
        if name in dotenv.broken:
            raise InputError(
                f"{file}, line {dotenv.broken[name]}: this cannot be read, so {name} is not set. "
                "Write each line as NAME=value, and close every quote."
            )
    return None


def dotenv_files(folder: Path) -> list[Path]:
    """The `.env` files from this folder up to the top of its repository, nearest first."""
    start = folder.resolve()
    top = project_of(folder)
    folders = [parent for parent in (start, *start.parents) if parent.is_relative_to(top)]
    candidates = [parent / ".env" for parent in folders]
    return list(filter(os.path.isfile, candidates))


def hide_dotenv_keys(folder: Path) -> None:
    """Keep every key in the `.env` files out of all that is stored.

    A key that the suite does not name is never used, but its app may read and repeat it.
    """
    for file in dotenv_files(folder):
        with suppress(InputError):
            for name, value in _read_dotenv(file).values.items():
                if value and KEYS_NAME.search(name):
                    note_key(value.strip())


def variables_in(texts: Iterable[str]) -> tuple[str, ...]:
    """The names that these texts use as `${NAME}`, sorted."""
    names: set[str] = set()
    for text in texts:
        names.update(VARIABLE.findall(text))
    return tuple(sorted(names))


def check_variables(values: Mapping[str, str]) -> None:
    """Raise InputError unless each variable that the headers use is one line of text."""
    for name, value in values.items():
        if not value or not value.isprintable():
            raise InputError(
                f"its headers use ${{{name}}}, which is unset or is not one line of text. "
                f"Run `export {name}=...`, or put it in a .env file beside the suite."
            )


def keys_in(headers: Mapping[str, str]) -> list[str]:
    """The last word of each header that is named as one with a key in it."""
    keys = []
    for name, value in headers.items():
        words = value.split()
        if words and _SECRET_HEADER.search(name):
            keys.append(words[-1])
    return keys


def routing_values(headers: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    """The values of the variables in these headers that may decide what answers a call.

    That is each of them, unless its own name or its header's says that it is a credential.

    >>> headers = {"X-Route": "${POOL}", "Authorization": "Bearer ${GATEWAY}"}
    >>> routing_values(headers, {"POOL": "blue", "GATEWAY": "123"})
    {'POOL': 'blue'}
    """
    routing = {}
    for header, text in sorted(headers.items()):
        for variable in VARIABLE.findall(text):
            if not (names_a_credential(header) or names_a_credential(variable)):
                routing[variable] = values[variable]
    return routing


@lru_cache(maxsize=1024)
def names_a_credential(name: str) -> bool:
    """Whether the name of a header or a variable says that it holds a credential."""
    words = re.findall("[a-z]+", name.lower())
    return any(map(_CREDENTIAL.fullmatch, words)) and not any(map(_ROUTING.fullmatch, words))


class _Dotenv(NamedTuple):
    values: dict[str, str | None]
    broken: dict[str, int]  # each name that an unreadable statement sets, with its first line


def _read_dotenv(file: Path) -> _Dotenv:
    return _parse_dotenv(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=32)
def _parse_dotenv(file: Path, modified_ns: int) -> _Dotenv:
    """Parse a `.env` file. `modified_ns` only makes the cache miss once the file has changed.

    `${...}` is left as it is, or a line could copy one of the shell's keys.
    """
    from dotenv.parser import parse_stream

    try:
        with file.open(encoding="utf-8-sig") as stream:
            statements = list(parse_stream(stream))
    except (OSError, UnicodeError):
        raise InputError(f"{file} cannot be read. Save it as UTF-8, readable by you.") from None
    values = {}
    broken = {}
    for statement in statements:
        if statement.key:
            values[statement.key] = statement.value
        if statement.error:
            text, line = statement.original
            leading_space = text.removesuffix(text.lstrip())
            for name in _ASSIGNED_NAME.findall(text):
                broken[name] = line + leading_space.count("\n")
    return _Dotenv(values, broken)
