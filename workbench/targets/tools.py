"""Answers a model's tool calls, in one cell."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial

from workbench.backends.errors import CallError, ToolError
from workbench.core.case import Case, inputs_of, with_fields
from workbench.core.errors import Cancelled, InputError, NotAsItWas, describe
from workbench.core.messages import Message, ToolCall
from workbench.core.variant import ConversationVariant
from workbench.providers.tools import read_tools
from workbench.targets.base import Calls
from workbench.targets.case_tools import params_for
from workbench.templating.template import filled_in
from workbench.usercode.at_commit.process import OldObject, for_graders
from workbench.usercode.calling import located
from workbench.util.secrets import Secrets, without_keys
from workbench.util.values import encodable, json_data, to_json


class Tools:
    """A variant's tools and their environment, for one cell.

    Calls run one after another, in the order asked, so that a replay gives the same state.
    """

    def __init__(self, variant: ConversationVariant, case: Case, calls: Calls) -> None:
        self._variant = variant
        self._case = case
        self._calls = calls
        self.env: object = None

    async def set_up(self) -> None:
        """Make the environment, if the variant has one and its code may run."""
        factory = self._variant.environment
        if not (factory and factory.function) or self._calls.is_read_only:
            return
        arguments = deepcopy(factory.arguments(self._case, {}, inputs_of(self._case.fields)))
        try:
            environment = await self._calls.run(factory.function, **arguments)
            self.env = await self._calls.enter(environment)
        except (CallError, Cancelled):
            raise
        except Exception as error:
            raise CallError(f"the environment {factory.name} raised {located(error)}") from error

    async def final_state(self) -> object:
        """The environment, as graders get it."""
        if not isinstance(self.env, OldObject):
            return self.env
        try:
            return await self._calls.run(for_graders, environment=self.env)
        except NotAsItWas as error:
            raise CallError(
                f"the environment cannot be run as it was at the commit: {error}"
            ) from None

    def can_answer(self, calls: Sequence[ToolCall]) -> bool:
        """Whether the model's turn goes on after these calls.

        A call of a tool with neither `run` nor `returns` ends the turn. A call of a tool that the
        model made up does not: it gets an error as its result.
        """
        handlers = self._variant.handlers
        tools = read_tools(params_for(self._variant, self._case).get("tools", []))
        offered = {tool.get("name", tool.get("type")) for tool in tools}
        if not (calls and handlers):
            return False
        without_handler = offered - handlers.keys()
        return without_handler.isdisjoint(call.name for call in calls)

    async def result_of(self, call: ToolCall) -> Message:
        """Answer a call, with the message that goes back to the model."""
        handler = self._variant.handlers.get(call.name)
        if handler and (handler.run or handler.mcp):
            return await self._calls.tool_result(call, partial(self._result, call))
        return await self._result(call)

    async def _result(self, call: ToolCall) -> Message:
        try:
            text = _as_result(await self._answer(call), call)
        except (CallError, Cancelled):
            raise
        except NotAsItWas as error:
            raise CallError(
                f"the tool {call.name} cannot be run as it was at the commit: {error}"
            ) from None
        except ToolError as error:
            return _tool_message(f"Error: {error}", call, failed=True)
        except Exception as error:
            return _tool_message(f"Error: {describe(error)}", call, failed=True)
        return _tool_message(text, call, failed=False)

    async def _answer(self, call: ToolCall) -> object:
        handlers = self._variant.handlers
        handler = handlers.get(call.name)
        if handler is None:
            raise ToolError(
                f"there is no tool {call.name!r}. The tools are: {', '.join(handlers)}."
            )
        if not isinstance(call.arguments, dict):
            raise ToolError("the arguments are not a JSON object.")
        if handler.mcp:
            return await self._calls.call_server(handler.mcp, call.arguments)
        if handler.run is None or handler.run.function is None:
            try:
                case = with_fields(self._case, **call.arguments)
                return filled_in(handler.returns, case, self._variant.syntax)
            except InputError:
                raise ToolError("an argument is missing.") from None
        arguments = deepcopy(call.arguments)
        if handler.run.takes("env") and self._variant.environment:
            arguments["env"] = self.env
        return await self._calls.run(handler.run.function, **arguments)


def _tool_message(text: str, call: ToolCall, failed: bool) -> Message:
    text = encodable(without_keys(text, Secrets().keys))
    return Message("tool", text, answers=call, failed=failed)


def _as_result(value: object, call: ToolCall) -> str:
    """What a tool returned, as text for the model.

    A value that has no such text is for the tool's author to fix, and not for the model to see.
    """
    try:
        data = json_data(value)
    except ValueError as error:
        raise CallError(
            f"the tool {call.name} returned a value that cannot be sent to the model: {error}"
        ) from None
    return data if isinstance(data, str) else to_json(data)
