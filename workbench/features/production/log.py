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
from workbench.files.log import LogReader, append, new_entry
from workbench.suite.suite import Suite
from workbench.util.values import Json, as_text

_LOGGER = logging.getLogger("workbench")
_REPLY_FACTS = ("model", "input_tokens", "cached_tokens", "output_tokens", "latency_ms", "cost")


class Call:
    """A call under way. Send `messages` to your model, then `record` what it said."""

    def __init__(self, messages: list[dict[str, str]], facts: Json) -> None:
        self.id = uuid.uuid4().hex
        self.messages = messages
        self._facts = facts

    def record(self, output: str | None, **facts: object) -> None:
        """`facts` are more of the log's keys, such as `model`, `input_tokens` and `cost`."""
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
        call, started = Call(suite.render(variant, **fields), facts), time.perf_counter()
        entry = {"id": call.id, "input": Case("", fields).input, "prompt": call.messages}
        entry |= {"variant": variant, "prompt_version": suite.variant(variant).version}
        others: Json = {"fields": fields} if set(fields) != {"input"} else {}
        try:
            yield call
        except Exception as error:
            others["error"] = type(error).__name__  # its message could hold a key
            raise
        finally:
            latency = round((time.perf_counter() - started) * 1000, 1)
            self.write(**entry | others | {"latency_ms": latency} | facts)

    def write(self, **keys: object) -> str:
        """Log one call by the log's keys, and return its id."""
        keys.setdefault("id", uuid.uuid4().hex)
        with self._harmless():
            append(self.path, new_entry(keys))
        return str(keys["id"])

    def update(self, call_id: str, **keys: object) -> None:
        """Add what was learned later about a call: `feedback`, `judge_score` or `metrics`."""
        with self._harmless():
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
        """The outputs as the recorded variant `logged`. `keys` are a Suite's, as `graders` is."""
        cases = [
            {
                **(entry["fields"] if isinstance(entry.get("fields"), dict) else {}),
                "id": f"{number}",
                "input": as_text(entry.get("input")),
                "expected": entry.get("expected"),
                "tags": entry.get("variant"),
                "output": entry.get("output"),
                "metadata": {
                    "id": entry.get("id"),
                    "logged": {k: entry.get(k) for k in (*_REPLY_FACTS, "transcript")},
                },
            }
            for number, entry in enumerate(self, 1)
        ]
        if not cases:
            raise InputError(f"{self.path} holds no calls that can be read.")
        keys = {"name": self.path.stem} | keys
        return Suite(cases=cases, variants={"logged": {"recorded": "output"}}, **keys)

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            _LOGGER.warning("could not write to %s: %s", self.path, describe(error))
