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
from workbench.util.secrets import KEYS_NAME, is_a_key

VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_HEADER = re.compile("auth|key|token|secret|cookie|password", re.IGNORECASE)
_CREDENTIAL = re.compile(
    r"auth(orization)?|(api)?key|token|secret|cookie|password|credentials?|jwt|bearer"
)
_ROUTING = re.compile(r"route|routing|shard|partition|virtual")


def read_key(name: str, folder: Path | None) -> str:
    """Its value, which is from now on kept out of all that is stored; empty if it has none."""
    value = in_shell(name) or in_dotenv(name, folder)
    is_a_key(value)
    return value


def in_shell(name: str) -> str:
    return os.environ.get(name, "").strip()


def first_set(names: Sequence[str], folder: Path | None) -> str | None:
    """The first of these variables that the shell sets, or else the first that a file does."""
    if in_the_shell := next(filter(in_shell, names), None):
        return in_the_shell
    return next((name for name in names if in_dotenv(name, folder)), None)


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
    file = _file_that_sets(name, folder)
    if file is None:
        return ""
    return (_parsed(file, file.stat().st_mtime_ns).values[name] or "").strip()


def _file_that_sets(name: str, folder: Path | None) -> Path | None:
    """The nearest `.env` file with it, from this folder up to the top of its repository."""
    for file in dotenv_files(folder) if folder else ():
        values, broken = _parsed(file, file.stat().st_mtime_ns)
        if values.get(name):
            return file
        if name in broken:
            raise InputError(
                f"{file}, line {broken[name]}: this cannot be read, so {name} is not set. "
                "Write each line as NAME=value, and close every quote."
            )
    return None


def dotenv_files(folder: Path) -> list[Path]:
    folder, top = folder.resolve(), project_of(folder)
    files = (each / ".env" for each in (folder, *folder.parents) if each.is_relative_to(top))
    return list(filter(os.path.isfile, files))


def hide_dotenv_keys(folder: Path) -> None:
    """Those that the suite does not name are never used, but its app may read and repeat them."""
    for file in dotenv_files(folder):
        with suppress(InputError):
            for name, value in _parsed(file, file.stat().st_mtime_ns).values.items():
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


def routing_values(headers: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    """The values of the variables in these headers that may decide what answers a call.

    That is each of them, unless its own name or its header's says that it is a credential.

    >>> headers = {"X-Route": "${POOL}", "Authorization": "Bearer ${GATEWAY}"}
    >>> routing_values(headers, {"POOL": "blue", "GATEWAY": "123"})
    {'POOL': 'blue'}
    """
    return {
        variable: values[variable]
        for header, text in sorted(headers.items())
        for variable in VARIABLE.findall(text)
        if not (names_a_credential(header) or names_a_credential(variable))
    }


def names_a_credential(name: str) -> bool:
    words = re.findall("[a-z]+", name.lower())
    return any(map(_CREDENTIAL.fullmatch, words)) and not any(map(_ROUTING.fullmatch, words))


class _Dotenv(NamedTuple):
    values: dict[str, str | None]
    broken: dict[str, int]  # each name that an unreadable statement sets, with its first line


@lru_cache(maxsize=32)
def _parsed(file: Path, changed: int) -> _Dotenv:
    """With `${...}` left as it is, or a line could copy one of the shell's keys."""
    from dotenv.parser import parse_stream

    try:
        with file.open(encoding="utf-8-sig") as stream:
            statements = list(parse_stream(stream))
    except (OSError, UnicodeError):
        raise InputError(f"{file} cannot be read. Save it as UTF-8, readable by you.") from None
    broken = {
        name: line + text.removesuffix(text.lstrip()).count("\n")
        for text, line in (each.original for each in statements if each.error)
        for name in re.findall(r"\b(\w+)\s*[=:]", text)
    }
    return _Dotenv({each.key: each.value for each in statements if each.key}, broken)
