"""A Python function as the model."""

from __future__ import annotations

import math

import anyio

from workbench.core.errors import describe
from workbench.core.functions import call_function
from workbench.core.model import Reply, Request
from workbench.core.values import shorten
from workbench.providers.base import CallError, Provider


class PythonFunction(Provider):
    """Takes the list of `{role, content}` messages and returns text, or a whole `Reply`."""

    reusable = False  # its code may have changed since

    @property
    def endpoint(self) -> str:
        return f"function {id(self.model.function)}"

    async def open(self) -> None:
        self._threads = anyio.CapacityLimiter(math.inf)  # the engine limits calls

    async def complete(self, request: Request) -> Reply:
        assert self.model.function is not None
        try:
            result = await call_function(
                self.model.function, self._threads, request.message_dicts()
            )
        except Exception as error:
            raise CallError(f"{self.model.name} raised {describe(error)}") from error
        if isinstance(result, str):
            return Reply(result, model=self.model.name)
        if isinstance(result, Reply) and isinstance(result.text, str):
            return result
        raise CallError(f"{self.model.name} returned {shorten(repr(result))}; it must return text")
