"""What a variant may have besides a prompt: an app, tools that answer, a simulated user."""

import hashlib
import inspect
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from glob import glob
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, suggest
from workbench.core.model import Limits, Model
from workbench.core.values import Json, digest


@dataclass(frozen=True)
class Code:
    """A user's function. A past run knows only its name, and the hash of its source."""

    name: str
    hash: str = ""
    function: Callable[..., Any] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        try:
            return inspect.signature(self.function).parameters if self.function else {}
        except ValueError:
            raise InputError(f"Python cannot see the parameters of {self.name}. Wrap it.") from None

    @cached_property
    def takes_any(self) -> bool:
        return any(each.kind is each.VAR_KEYWORD for each in self.parameters.values())

    def takes(self, name: str) -> bool:
        return name in self.parameters

    def arguments(
        self, case: Case, given: Mapping[str, object], rest: Mapping[str, object]
    ) -> Json:
        """Each parameter from `given`, or else from the case. `**kwargs` gets the `rest`."""
        found = dict(rest) if self.takes_any else {}
        for name, each in self.parameters.items():
            if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
                continue
            if name in given or name in case:
                found[name] = given[name] if name in given else case[name]
            elif each.default is each.empty:
                hint = suggest(name, [*case.fields, *given])
                raise InputError(
                    f"{self.name} takes {name!r}, which nothing supplies for case {case.id!r}. "
                    + ("An app never gets that." if name == "expected" else hint)
                )
        return found

    def spec(self) -> dict[str, str]:
        return {"name": self.name, "hash": self.hash}


@dataclass(frozen=True)
class Handler:
    """What answers a tool's calls: a function, or else the template `returns`."""

    run: Code | None = None
    returns: object = None

    def spec(self) -> Json:
        return {"run": self.run.spec()} if self.run else {"returns": self.returns}


@dataclass(frozen=True)
class Simulate:
    """A model that plays the user. It `opens` the talk unless the case has a first turn."""

    model: Model
    goal: str
    max_turns: int
    opens: bool = False
    params: Mapping[str, object] = field(default_factory=dict)

    def spec(self) -> Json:
        keys = {"model": self.model.spec(), "goal": self.goal, "max_turns": self.max_turns}
        return keys | {"opens": self.opens, "params": dict(self.params)}


@dataclass(frozen=True)
class App:
    """A function, or the keys of an HTTP request. Of either, only its `code` is stored."""

    code: Code
    version: str | None = None
    watch: tuple[str, ...] = ()
    watched: str = ""  # a hash of those files, when the suite was loaded
    http: Json | None = field(default=None, compare=False, repr=False)
    limits: Limits = field(default=Limits(), compare=False, repr=False)
    folder: Path = field(default=Path(), compare=False, repr=False)
    owner: str = field(default="", compare=False)  # the variant, where only that names the function
    afresh: bool = field(default=False, compare=False)  # no answer of an earlier run will do
    token: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False, repr=False)

    @property
    def reusable(self) -> bool:
        return self.version is not None or bool(self.watch)

    @property
    def asks(self) -> bool:
        """Whether its model calls go through us."""
        return self.code.takes("ask")

    def state(self) -> list[str | None]:
        """What its stored answers hold for. Code that was loaded before its files changed is
        neither the old app nor the new one."""
        if not self.reusable:
            return [self.token]
        return [
            self.owner,
            self.version,
            *dict.fromkeys([self.watched, hash_of_files(self.folder, self.watch)]),
        ]

    def is_same(self, other: "App | None") -> bool:
        if other is None or self != other:
            return False
        return (self.code.function, self.http) == (other.code.function, other.http)

    def spec(self) -> Json:
        keys = {"version": self.version, "watch": list(self.watch), "watched": self.watched}
        return self.code.spec() | keys


def hash_of_files(folder: Path, patterns: tuple[str, ...]) -> str:
    """Of files, folders and globs, by their bytes."""
    found = {}
    for file in watched_files(folder, patterns):
        facts, name = file.stat(), os.path.relpath(file, folder)
        found[name] = _hash_of_file(
            file.absolute(), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
        )
    return digest(sorted(found.items()))[:12] if patterns else ""


def watched_files(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    """The files that `watch` names. Hidden files and caches do not count."""
    for pattern in patterns:
        named = [folder / pattern] if (folder / pattern).exists() else []
        named = named or [folder / name for name in glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
        if not named:
            raise InputError(f"`watch` names {folder / pattern}, which does not exist. Correct it.")
        for top in named:
            for file in [top] if top.is_file() else top.rglob("*"):
                parts = file.relative_to(top).parts
                if file.is_file() and not any(p[0] == "." or p == "__pycache__" for p in parts):
                    yield file


@lru_cache(maxsize=200_000)
def _hash_of_file(file: Path, *state: int) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"the watched file {file} cannot be read: {error.strerror}.") from None
