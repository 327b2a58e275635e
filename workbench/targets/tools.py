"""Answers a model's tool calls, in one cell."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial

from workbench.backends.errors import CallError
from workbench.core.case import Case, inputs_of, with_fields
from workbench.core.errors import Cancelled, InputError, NotAsItWas, describe
from workbench.core.messages import Message, ToolCall
from workbench.core.variant import ConversationVariant
from workbench.providers.tools import read_tools
from workbench.targets.base import Calls
from workbench.templating.template import filled_in
from workbench.usercode.at_commit.process import OldObject, for_graders
from workbench.usercode.calling import located
from workbench.util.secrets import Secrets, without_keys
from workbench.util.values import encodable, json_data, to_json


class Tools:
    """Calls run one after another, in the order asked, so that a replay gives the same state."""

    def __init__(self, variant: ConversationVariant, case: Case, calls: Calls) -> None:
        self._variant, self._case, self._calls = variant, case, calls
        self.env: object = None

    async def set_up(self) -> None:
        if (make := self._variant.environment) and make.function and not self._calls.is_looking:
            arguments = deepcopy(make.arguments(self._case, {}, inputs_of(self._case.fields)))
            try:
                self.env = await self._calls.enter(
                    await self._calls.run(make.function, **arguments)
                )
            except (CallError, Cancelled):
                raise
            except Exception as error:
                raise CallError(f"the environment {make.name} raised {located(error)}") from error

    async def final_state(self) -> object:
        """The environment, as graders get it."""
        if not isinstance(self.env, OldObject):
            return self.env
        try:
            return await self._calls.run(for_graders, environment=self.env)
        except NotAsItWas as error:
            raise CallError(f"the environment did not run as it was: {error}") from None

    def can_answer(self, calls: Sequence[ToolCall]) -> bool:
        """A tool with neither `run` nor `returns` ends the turn. One that is made up does not."""
        variant = self._variant
        offered = {
            t.get("name", t.get("type")) for t in read_tools(variant.params.get("tools", []))
        }
        unanswered = offered - variant.handlers.keys()
        return bool(calls and variant.handlers) and unanswered.isdisjoint(c.name for c in calls)

    async def result_of(self, call: ToolCall) -> Message:
        handler = self._variant.handlers.get(call.name)
        if handler and handler.run:
            return await self._calls.tool_result(call, partial(self._result, call))
        return await self._result(call)

    async def _result(self, call: ToolCall) -> Message:
        try:
            text, failed = _as_result(await self._answer(call), call), False
        except (CallError, Cancelled):
            raise
        except NotAsItWas as error:
            raise CallError(f"the tool {call.name} did not run as it was: {error}") from None
        except Exception as error:
            why = str(error) if isinstance(error, _Unfit) else describe(error)
            text, failed = f"Error: {why}", True
        text = encodable(without_keys(text, Secrets().keys))
        return Message("tool", text, answers=call, failed=failed)

    async def _answer(self, call: ToolCall) -> object:
        handlers = self._variant.handlers
        if (handler := handlers.get(call.name)) is None:
            raise _Unfit(f"there is no tool {call.name!r}. The tools are: {', '.join(handlers)}.")
        if not isinstance(call.arguments, dict):
            raise _Unfit("the arguments are not a JSON object.")
        if handler.run is None or handler.run.function is None:
            try:
                known = with_fields(self._case, **call.arguments)
                return filled_in(handler.returns, known, self._variant.syntax)
            except InputError:
                raise _Unfit("an argument is missing.") from None
        own = {"env": self.env} if handler.run.takes("env") and self._variant.environment else {}
        return await self._calls.run(handler.run.function, **deepcopy(call.arguments) | own)


def _as_result(value: object, call: ToolCall) -> str:
    """What cannot be put into words is the tool's author's to mend, and not the model's to see."""
    try:
        data = json_data(value)
    except ValueError as error:
        raise CallError(f"the tool {call.name} gave what a model cannot read: {error}") from None
    return data if isinstance(data, str) else to_json(data)


class _Unfit(Exception):
    """The model's call cannot be made as it is."""
