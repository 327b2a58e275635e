"""A debug log that can be read as well as written. It loads neither pandas nor Jupyter."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, overload

from workbench.core.errors import InputError
from workbench.files.log import LogReader, known_entries
from workbench.runtime.log import Call, Inputs, LogWriter
from workbench.runtime.prompt import Prompt
from workbench.suite.suite import Suite
from workbench.traces.formats import trace_files
from workbench.util.values import Json, as_text

_LOGGER = logging.getLogger("workbench")
_REPLY_FACTS = ("model", "input_tokens", "cached_tokens", "output_tokens", "latency_ms", "cost")


class Log(LogWriter):
    """A log of your application's model calls, as a file of JSON lines.

    `grade`, `mine` and `rollout` read this log. You can also iterate over it, to get each call as
    a dict. Several processes may write to one log at once.

    Writing never raises. If the file cannot be written, the entry is lost and the `workbench`
    logger gets a warning.

    Args:
        path: The log's file. The first write creates it.

    Attributes:
        path: The log's file.

    Example:
        log = wb.Log("calls.jsonl")
        with log.call(wb.load("my-suite"), "v1", "Where is my parcel?") as call:
            call.record("It is on its way.")  # what your model said to call.messages
        log.update(call.id, feedback=-1)
        print([entry["output"] for entry in log])
    """

    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self._reader = LogReader(self.path)

    @overload
    def call(
        self, prompt: Prompt, /, inputs: Inputs, **facts: object
    ) -> AbstractContextManager[Call]: ...

    @overload
    def call(
        self, /, suite: Suite, variant: str, inputs: Inputs, **facts: object
    ) -> AbstractContextManager[Call]: ...

    def call(self, /, *arguments: Any, **keywords: Any) -> AbstractContextManager[Call]:
        """Log one call to your model. Use it in a `with` block.

        Write `log.call(suite, variant, inputs)`, or `log.call(prompt, inputs)` for an exported
        prompt. `inputs` is the user's text, or a dict of the template's fields. In the block, send
        `call.messages` to your model, and pass its answer to `call.record()`. The log also gets the
        time that the block took, and the type of any exception.

        Args:
            *arguments: A `Suite`, a variant's name and the inputs. Or a `Prompt` and the inputs.
            **keywords: More keys to log, such as `user` and `share`.
        """
        if arguments and isinstance(arguments[0], Prompt):
            return super().call(*arguments, **keywords)
        return self._call_variant(*arguments, **keywords)

    def _call_variant(
        self, /, suite: Suite, variant: str, inputs: Inputs, **facts: object
    ) -> AbstractContextManager[Call]:
        names = {"variant": variant, "prompt_version": suite.variant(variant).version}
        return self._logged_call(partial(suite.render, variant), inputs, names | facts)

    def __iter__(self) -> Iterator[Json]:
        yield from self._reader
        for warning in self._reader.warnings:
            _LOGGER.warning(warning)

    @property
    def bad_lines(self) -> list[int]:
        """The numbers of the first few lines that could not be read, in the last reading."""
        return self._reader.bad_lines

    def to_suite(self, **keys: Any) -> Suite:
        """Make a suite of the log or of a file of traces, so that you can grade its answers.

        Each call becomes a case. The logged answers become a recorded variant named `logged`.

        Args:
            **keys: More of the suite's keys, such as `graders`.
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
