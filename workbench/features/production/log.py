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
    """A debug log, which several processes may write at once.

    It adds reading, and calls of a suite's variants, to `workbench.runtime.Log`.
    Writing never raises: a failure goes to the `workbench` logger, and the entry is lost.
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
        """Render a suite's variant or an exported prompt, time the block, and log it.

        An exception in the block is logged too.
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
