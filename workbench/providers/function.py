"""A Python function as the model."""

from copy import deepcopy

from workbench.backends.errors import CallError
from workbench.backends.function import FunctionCaller, checked_reply
from workbench.core.model import Model, Request
from workbench.core.reply import Reply
from workbench.providers.base import Provider
from workbench.usercode.at_commit.process import OldFunction
from workbench.usercode.calling import params_taken
from workbench.util.secrets import Secrets
from workbench.util.values import shorten


class PythonFunction(Provider):
    """A function that takes `{role, content}` messages and params, and gives text or a Reply."""

    reusable = False  # its code may have changed since
    takes_files = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.supports_dask = not isinstance(model.function, OldFunction)

    @property
    def endpoint(self) -> str:
        return f"function {id(self.model.function)}"

    async def open(self) -> None:
        assert self.model.function is not None
        self._caller = FunctionCaller(self.model.function, self.model.name)

    async def complete(self, request: Request) -> Reply:
        assert self.model.function is not None
        params = deepcopy(params_taken(self.model.function, request.params))
        result = await self._caller.call(request.message_dicts(), **params)
        if isinstance(result, str):
            return Reply(result, model=self.model.name)
        if isinstance(result, Reply):
            return checked_reply(result, self.model.name)
        shown = shorten(Secrets().out_of(repr(result)))
        raise CallError(f"{self.model.name} returned {shown}; it must return text")
