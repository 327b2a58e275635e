"""Reads the debug log: one JSON object a line, for evaluation and production alike."""

import codecs
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic_core import from_json

from workbench.core.errors import InputError
from workbench.util.values import Json, quote, to_json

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
_MOST_NAMED = 20  # unreadable lines whose numbers are kept
_LONGEST_LINE = 2**20  # bytes that are read to tell what a file is


class LogReader:
    """Reads the calls in a log, with later feedback merged in. Only that is held in memory.

    Feedback is a line whose `about` has the id of a call. After reading, `bad_count` counts the
    lines that could not be read, and `bad_lines` has the numbers of the first few.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bad_count = 0
        self.bad_lines: list[int] = []
        self._first_cause = ""

    def __iter__(self) -> Iterator[Entry]:
        self.bad_count = 0
        self.bad_lines = []
        updates = self._updates_by_id()
        for number, line in self._lines():
            entry = _entry_or_problem(line)
            if isinstance(entry, str):
                self._note_bad_line(number, problem=entry)
            elif "about" not in entry:
                yield _with_update(entry, updates)

    @property
    def has_updates(self) -> bool:
        """Whether the file holds later feedback, as a log does and a table does not."""
        return any(b'"about"' in line for _, line in self._lines())

    @property
    def warnings(self) -> list[str]:
        if not self.bad_count:
            return []
        lines = ", ".join(map(str, self.bad_lines))
        if self.bad_count > _MOST_NAMED:
            lines += ", ..."
        count = f"unreadable lines, left out: {self.bad_count:,} (line {lines})"
        return [f"{self.path}: {count}. {self._first_cause}"]

    def _updates_by_id(self) -> dict[str, Entry]:
        updates: dict[str, Entry] = {}
        for _, line in self._lines():
            if b'"about"' not in line:  # which spares parsing most lines twice
                continue
            update = _entry_or_problem(line)
            if isinstance(update, dict) and "about" in update:
                call_id = str(update.pop("about"))
                updates[call_id] = _merged(updates.get(call_id, {}), update)
        return updates

    def _note_bad_line(self, number: int, problem: str) -> None:
        self.bad_count += 1
        if self.bad_count == 1:
            self._first_cause = f"On line {number}, {problem}."
        if self.bad_count <= _MOST_NAMED:
            self.bad_lines.append(number)

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line that is not blank, with its number."""
        try:
            with self.path.open("rb") as file:
                if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                    file.seek(0)
                lines: Iterable[bytes] = file
                if file.peek().lstrip().startswith(b"["):
                    lines = _array_as_lines(file.read())
                for number, line in enumerate(lines, 1):
                    if not line.isspace():
                        yield number, line
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be read: {error.strerror}. Check the path."
            ) from None


def known_entries(entries: Iterable[Entry], path: Path) -> Iterator[Entry]:
    """Pass entries on. If none turns out to be of a call, raise InputError with what they hold."""
    first = None
    has_calls = False
    for entry in entries:
        first = first or entry
        has_calls = has_calls or not entry.keys().isdisjoint(("input", "output", "fields"))
        yield entry
    if first and not has_calls:
        raise InputError(
            f"{path} is neither a log nor traces in a known form. Its first entry has the keys "
            f"{quote(', '.join(first), 200)}. A log's lines have `input` and `output`."
        )


def _array_as_lines(content: bytes) -> list[bytes]:
    """A log that was saved as one JSON array, with each item as a line."""
    try:
        return [to_json(item).encode() for item in from_json(content)]
    except ValueError:
        return content.splitlines(keepends=True)


def first_entry(path: Path) -> Entry | None:
    """What a file has on its first line, if that is a JSON object."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        line = file.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
        entry = from_json(line, allow_partial=True)
        if isinstance(entry, dict):
            return entry
    return None


def _entry_or_problem(line: bytes) -> Entry | str:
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


def _with_update(entry: Entry, updates: Mapping[str, Entry]) -> Entry:
    if not updates:
        return entry
    update = updates.get(str(entry.get("id")))
    if update is None:
        return entry
    return _merged(entry, update)


def _merged(entry: Entry, update: Entry) -> Entry:
    """The entry with an update's fields in place of its own. Metrics are merged one by one."""
    merged = entry | update
    metrics = (entry.get("metrics") or {}) | (update.get("metrics") or {})
    if metrics:
        merged["metrics"] = metrics
    return merged
