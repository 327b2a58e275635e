"""The debug log: one JSON object a line, for evaluation and production alike."""

import codecs
import math
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from workbench.core.errors import InputError
from workbench.util.secrets import Secrets
from workbench.util.values import Json, as_text, digest, to_json

Entry = Json

_NUMBERS = (
    "input_tokens",
    "cached_tokens",
    "output_tokens",
    "latency_ms",
    "cost",
    "judge_score",
    "share",
)
_MOST_NAMED = 20
_LONGEST_LINE = 2**20  # bytes that are read to tell what a file is


def new_entry(fields: Mapping[str, object]) -> Entry:
    when = fields.get("time") or datetime.now(UTC)
    own = {"id": uuid.uuid4().hex, "input_hash": digest(as_text(fields.get("input")))[:16]}
    stamp = when.isoformat(timespec="milliseconds") if isinstance(when, datetime) else when
    return {"format": 1, **own, **{k: v for k, v in fields.items() if v is not None}, "time": stamp}


def append(path: Path, entry: Mapping[str, object]) -> None:
    """Add a line in one write, so that several processes can share a log. Raises OSError."""
    line = (Secrets().out_of_output(to_json(_plain(entry))) + "\n").encode(errors="replace")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            line = line if file.read(1) == b"\n" else b"\n" + line  # so a torn line spoils no other
        file.write(line)


def _plain(value: object) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


class LogReader:
    """Gives each call, with later feedback merged in, holding only that feedback in memory.

    After reading, `bad` counts the lines that could not be read, and `bad_lines` has the first few.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bad = 0
        self.bad_lines: list[int] = []
        self._first_cause = ""

    def __iter__(self) -> Iterator[Entry]:
        self.bad, self.bad_lines = 0, []
        updates: dict[str, Entry] = {}
        for _, line in self._lines():
            update = _parsed(line) if b'"about"' in line else None
            if isinstance(update, dict) and "about" in update:
                about = str(update.pop("about"))
                updates[about] = _merged(updates.get(about, {}), update)
        for number, line in self._lines():
            entry = _parsed(line)
            if isinstance(entry, str):
                self.bad += 1
                if self.bad == 1:
                    self._first_cause = f"On line {number}, {entry}."
                if self.bad <= _MOST_NAMED:
                    self.bad_lines.append(number)
            elif "about" not in entry:
                update = updates.get(str(entry.get("id"))) if updates else None
                yield entry if update is None else _merged(entry, update)

    @property
    def has_updates(self) -> bool:
        """Whether it holds later feedback, as a log does and a table does not."""
        return any(b'"about"' in line for _, line in self._lines())

    @property
    def warnings(self) -> list[str]:
        if not self.bad:
            return []
        lines = ", ".join(map(str, self.bad_lines)) + (", ..." if self.bad > _MOST_NAMED else "")
        count = f"unreadable lines, left out: {self.bad:,} (line {lines})"
        return [f"{self.path}: {count}. {self._first_cause}"]

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        try:
            with self.path.open("rb") as file:
                file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
                is_array = file.peek().lstrip().startswith(b"[")
                lines = _items_of(file.read()) if is_array else file
                yield from ((n, line) for n, line in enumerate(lines, 1) if not line.isspace())
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be read: {error.strerror}. Check the path."
            ) from None


def _items_of(content: bytes) -> list[bytes]:
    """A log that was saved as one JSON array, with each item as a line."""
    try:
        return [to_json(item).encode() for item in from_json(content)]
    except ValueError:
        return content.splitlines(keepends=True)


def first_entry(path: Path) -> Entry | None:
    """What a file has on its first line, if that is a JSON object."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        entry = from_json(
            file.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8), allow_partial=True
        )
        return entry if isinstance(entry, dict) else None
    return None


def _parsed(line: bytes) -> Entry | str:
    """The entry, or why the line is not one."""
    try:
        entry = from_json(line, allow_inf_nan=False, cache_strings="keys")
    except ValueError:
        return "the JSON is not valid. Write one whole object a line, in UTF-8, with null for NaN"
    if not isinstance(entry, dict):
        return "the JSON is not an object. Write one object a line"
    if not isinstance(entry.get("metrics") or {}, dict):
        return "`metrics` is not an object. Give each number a name"
    for name in _NUMBERS:
        if type(entry.get(name)) not in (float, int, type(None)):
            return f"`{name}` is not a number. Write a number without quotes, or null"
    return entry


def _merged(entry: Entry, update: Entry) -> Entry:
    metrics = (entry.get("metrics") or {}) | (update.get("metrics") or {})
    return entry | update | ({"metrics": metrics} if metrics else {})
