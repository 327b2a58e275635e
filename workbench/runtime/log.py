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
    """A call that is being logged. Send `messages` to your model, and then `record` its reply.

    Attributes:
        id: The call's id in the log. Pass it to `update` to add feedback later.
        messages: The rendered messages, as dicts of `role` and `content`.

    Example:
        prompt = wb.export("my-suite", "v2").prompt
        with wb.Log("calls.jsonl").call(prompt, "Where is my parcel?") as call:
            call.record("shipping")  # your model's answer to call.messages
    """

    def __init__(self, messages: list[Json], facts: Json) -> None:
        self.id = uuid.uuid4().hex
        self.messages = messages
        self._facts = facts  # shared with the log, which writes them when the call ends

    def record(self, output: str | None, **facts: object) -> None:
        """Record what the model answered.

        Args:
            output: The model's answer.
            **facts: More keys of the log's entry, such as `model` and `cost`.
        """
        self._facts |= {"output": output, **facts}


class LogWriter:
    """Writes your application's calls to a debug log. To read the log, use `workbench.Log`.

    Several processes may write to one log at once. Writing never raises an exception. If an entry
    cannot be written, it is lost, and the `workbench` logger gets a warning.

    Args:
        path: The log's file, in JSON Lines. It is made if it does not exist.

    Attributes:
        path: The log's file.

    Example:
        from workbench import runtime

        wb.export("my-suite", "v2", "prompt.json")
        log = runtime.Log("calls.jsonl")
        with log.call(runtime.load("prompt.json"), "Where is my parcel?") as call:
            call.record("shipping")  # your model's answer to call.messages
        log.update(call.id, feedback=1)
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def call(
        self, prompt: Prompt, /, inputs: Inputs, **facts: object
    ) -> AbstractContextManager[Call]:
        """Render a prompt for a `with` block, and log the call when the block ends.

        The entry has the time that the block took. If the block raises an exception, the entry has
        the exception's type.

        Args:
            prompt: An exported prompt.
            inputs: The field `input` as a text, or all the fields as a mapping.
            **facts: More keys of the log's entry, such as `user`.

        Returns:
            A context manager. Its value has the `messages` to send, the call's `id`, and a method
            `record(output, **facts)` for the model's answer.
        """
        names = {"variant": prompt.variant, "prompt_version": prompt.version}
        return self._logged_call(prompt.render, inputs, names | facts)

    def write(self, **keys: object) -> str:
        """Log a call that you have already made.

        Args:
            **keys: The keys of the log's entry, such as `input`, `output` and `variant`.

        Returns:
            The call's id.
        """
        keys.setdefault("id", uuid.uuid4().hex)
        with self._never_raising():
            append(self.path, new_entry(keys))
        return str(keys["id"])

    def update(self, call_id: str, **keys: object) -> None:
        """Add something that you learned about a call later, such as the user's feedback.

        Args:
            call_id: The id of the call.
            **keys: What to add: `feedback`, `judge_score` or `metrics`.
        """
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
