"""What an application calls to log its model's answers. It loads neither pandas nor Jupyter."""

import logging
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workbench.core.case import Case
from workbench.core.errors import InputError, describe
from workbench.files.log import LogReader, append, known_entries, new_entry
from workbench.suite.suite import Suite
from workbench.traces.formats import trace_files
from workbench.util.values import Json, as_text

_LOGGER = logging.getLogger("workbench")
_REPLY_FACTS = ("model", "input_tokens", "cached_tokens", "output_tokens", "latency_ms", "cost")


class Call:
    """A call under way. Send `messages` to your model, then `record` what it said."""

    def __init__(self, messages: list[Json], facts: Json) -> None:
        self.id = uuid.uuid4().hex
        self.messages = messages
        self._facts = facts  # shared with the log, which writes them when the call ends

    def record(self, output: str | None, **facts: object) -> None:
        """Record the output, and more of the log's keys, such as `model` and `cost`."""
        self._facts |= {"output": output, **facts}


class Log:
    """A debug log, which several processes may write at once.

    Writing never raises: a failure goes to the `workbench` logger, and the entry is lost.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._reader = LogReader(self.path)

    @contextmanager
    def call(
        self, suite: Suite, variant: str, inputs: str | Mapping[str, object], **facts: object
    ) -> Iterator[Call]:
        """Render a variant, time the block, and log it. An exception in the block is logged too."""
        fields = {"input": inputs} if isinstance(inputs, str) else dict(inputs)
        call = Call(suite.render(variant, **fields), facts)
        started = time.perf_counter()
        entry: Json = {
            "id": call.id,
            "input": Case("", fields).input,
            "prompt": call.messages,
            "variant": variant,
            "prompt_version": suite.variant(variant).version,
        }
        if set(fields) != {"input"}:
            entry["fields"] = fields
        try:
            yield call
        except Exception as error:
            entry["error"] = type(error).__name__  # its message could hold a key
            raise
        finally:
            entry["latency_ms"] = round((time.perf_counter() - started) * 1000, 1)
            self.write(**(entry | facts))

    def write(self, **keys: object) -> str:
        """Log one call by the log's keys, and return its id."""
        keys.setdefault("id", uuid.uuid4().hex)
        with self._never_raising():
            append(self.path, new_entry(keys))
        return str(keys["id"])

    def update(self, call_id: str, **keys: object) -> None:
        """Add what was learned later about a call: `feedback`, `judge_score` or `metrics`."""
        with self._never_raising():
            append(self.path, {"about": call_id, **keys})

    def __iter__(self) -> Iterator[Json]:
        yield from self._reader
        for warning in self._reader.warnings:
            _LOGGER.warning(warning)

    @property
    def bad_lines(self) -> list[int]:
        """The first lines that could not be read, when the log was last read."""
        return self._reader.bad_lines

    def to_suite(self, **keys: Any) -> Suite:
        """Make a suite of the log or of traces, with the outputs as the recorded variant `logged`.

        `keys` are more of the Suite's keys, such as `graders`.
        """
        cases: object = self.path
        if not trace_files(self.path):
            entries = known_entries(self, self.path)
            cases = [_as_case(entry, number) for number, entry in enumerate(entries, 1)]
        if not cases:
            raise InputError(
                " ".join([f"{self.path} holds no calls that can be read.", *self._reader.warnings])
            )
        keys = {"name": self.path.stem} | keys
        return Suite(cases=cases, variants={"logged": {"recorded": "output"}}, **keys)

    @contextmanager
    def _never_raising(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            _LOGGER.warning("could not write to %s: %s", self.path, describe(error))


def _as_case(entry: Json, number: int) -> Json:
    fields = entry.get("fields")
    if not isinstance(fields, dict):
        fields = {}
    logged = {key: entry.get(key) for key in (*_REPLY_FACTS, "transcript")}
    return {
        **fields,
        "id": str(number),
        "input": as_text(entry.get("input")),
        "expected": entry.get("expected"),
        "tags": entry.get("variant"),
        "output": entry.get("output"),
        "metadata": {"id": entry.get("id"), "logged": logged},
    }
