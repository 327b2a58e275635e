"""What an application calls to log its model's answers."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from workbench.core.case import Case
from workbench.core.errors import describe
from workbench.runtime.log_lines import append, new_entry
from workbench.runtime.prompt import Prompt
from workbench.util.values import Json

Inputs = str | Mapping[str, object]  # the field `input`, or all fields by name

_LOGGER = logging.getLogger("workbench")


class Call:
    """A call under way. Send `messages` to your model, then `record` what it said."""

    def __init__(self, messages: list[Json], facts: Json) -> None:
        self.id = uuid.uuid4().hex
        self.messages = messages
        self._facts = facts  # shared with the log, which writes them when the call ends

    def record(self, output: str | None, **facts: object) -> None:
        """Record the output, and more of the log's keys, such as `model` and `cost`."""
        self._facts |= {"output": output, **facts}


class LogWriter:
    """A debug log, which several processes may write at once.

    Writing never raises: a failure goes to the `workbench` logger, and the entry is lost.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def call(
        self, prompt: Prompt, /, inputs: Inputs, **facts: object
    ) -> AbstractContextManager[Call]:
        """Render a prompt, time the block, and log it. An exception in the block is logged too."""
        names = {"variant": prompt.variant, "prompt_version": prompt.version}
        return self._logged_call(prompt.render, inputs, names | facts)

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

    @contextmanager
    def _logged_call(
        self, render: Callable[..., list[Json]], inputs: Inputs, facts: Json
    ) -> Iterator[Call]:
        fields = {"input": inputs} if isinstance(inputs, str) else dict(inputs)
        call = Call(render(**fields), facts)
        started = time.perf_counter()
        entry: Json = {"id": call.id, "input": Case("", fields).input, "prompt": call.messages}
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

    @contextmanager
    def _never_raising(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            _LOGGER.warning("could not write to %s: %s", self.path, describe(error))
