"""The old process: it loads a commit's functions, and calls them for today's process."""

import asyncio
import inspect
import operator
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from workbench.core.errors import NotAsItWas
from workbench.usercode.app_output import with_plain_output
from workbench.usercode.app_streams import to_its_end
from workbench.usercode.at_commit.channel import Channel
from workbench.usercode.at_commit.export import Export
from workbench.usercode.at_commit.isolation import Guard, move_into
from workbench.usercode.at_commit.values import Callback, Handle, as_result, is_plain
from workbench.usercode.calling import ExitProofLoop, context_methods, finished, function_name
from workbench.usercode.http_hooks import http_hooks
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.model_calls import ModelAnswer, ModelCall, handled_by
from workbench.usercode.output_hooks import Hooks

_OPERATIONS: dict[str, Callable[..., object]] = {
    "call": operator.call,
    "getattr": getattr,
    "getitem": operator.getitem,
    "contains": operator.contains,
    "eq": operator.eq,
    "len": len,
    "bool": bool,
    "str": str,
    "list": list,
    "itself": lambda value: value,
}


class _Environment:
    """One cell's environment. As in today's process, all its code runs on one thread."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self.objects: list[object] = []  # itself, and the parts that graders have reached
        self.leave: Callable[[], object] | None = None


class _Server:
    """The methods that today's process calls, over this process's standard input and output."""

    def __init__(self) -> None:
        incoming = os.fdopen(os.dup(0), "rb")
        outgoing = os.fdopen(os.dup(1), "wb")
        # The code must not read from the channel, or print into it.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        names = ("set_up", "load", "call", "enter", "leave", "operate")
        self.channel = Channel(incoming, outgoing, {name: getattr(self, name) for name in names})
        self._functions: dict[str, Callable[..., object]] = {}
        self._environments: dict[int, _Environment] = {}
        self._numbers = count()
        self._hooks: ExitStack | None = None
        self._hooks_lock = threading.Lock()
        self._loop = ExitProofLoop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def set_up(
        self, export: Export, folder: Path, working_folder: Path, module_path: Sequence[str]
    ) -> None:
        move_into(export, working_folder, module_path)
        self._guard = Guard(export)
        self._loader = FunctionLoader(folder)

    def load(self, reference: str) -> tuple[str, inspect.Signature]:
        """Load a function, and give its name and a signature that can be sent."""
        try:
            function = self._loader.load(reference)
            self._functions[reference] = function
        finally:
            self._guard.check()
        return function_name(function), _plain_signature(function)

    def call(
        self,
        reference: str,
        *,
        is_app: bool,
        args: Sequence[object],
        kwargs: Mapping[str, object],
        handler: Callback | None,
    ) -> object:
        """Call a function that has been loaded, and give its result as data.

        `handler` takes the model calls that an app's code makes.
        """
        self._guard.allow(kwargs.values())
        environment = self._environment_among(kwargs.values())
        resolved = {name: self._resolved(value) for name, value in kwargs.items()}
        function = self._functions[reference]
        if is_app:
            function = to_its_end(function)
        if handler is not None:
            self._capture_from_now_on()
        with handled_by(None if handler is None else partial(self._send_model_call, handler)):
            result = self._run(partial(function, *args, **resolved), environment)
        try:
            if is_app:
                result = with_plain_output(result)
            return as_result(result)
        except ValueError as error:
            raise NotAsItWas(f"its result cannot be read: {error}") from None

    def enter(self, reference: str, kwargs: Mapping[str, object]) -> Handle:
        """Make an environment, and enter it if it is a context manager."""
        self._guard.allow(kwargs.values())
        number = next(self._numbers)
        environment = _Environment()
        self._environments[number] = environment
        made = self._run(partial(self._functions[reference], **kwargs), environment)
        if methods := context_methods(made):
            entered = self._run(methods.enter, environment)
            if entered is not None:
                made = entered
            environment.leave = methods.leave
        environment.objects.append(made)
        return Handle(environment=number, position=0)

    def leave(self, handle: Handle) -> None:
        environment = self._environments.pop(handle.environment)
        try:
            if environment.leave:
                self._run(environment.leave, environment)
        finally:
            environment.thread.shutdown(wait=False)

    def operate(
        self, handle: Handle, operation: str, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> object:
        """Do something to an environment, or to a part of one, for a grader."""
        environment = self._environments[handle.environment]

        def copy_or_handle(value: object) -> object:
            if is_plain(value):
                return value
            if type(value) is list:
                return list(map(copy_or_handle, value))
            environment.objects.append(value)
            return Handle(handle.environment, len(environment.objects) - 1)

        operands = [self._resolved(value) for value in (handle, *args)]
        named = {name: self._resolved(value) for name, value in kwargs.items()}
        work = partial(_OPERATIONS[operation], *operands, **named)
        return self._run(work, environment, convert=copy_or_handle)

    def _capture_from_now_on(self) -> None:
        with self._hooks_lock:
            if self._hooks is None:
                self._hooks = ExitStack()
                self._hooks.enter_context(http_hooks())

    def _send_model_call(self, handler: Callback, call: ModelCall) -> Future[ModelAnswer]:
        return self.channel.start("call_back", callback=handler, args=[call], kwargs={})

    def _environment_among(self, arguments: Iterable[object]) -> _Environment | None:
        for argument in arguments:
            if isinstance(argument, Handle):
                return self._environments[argument.environment]
        return None

    def _run(
        self,
        work: Callable[[], object],
        environment: _Environment | None,
        convert: Callable[[object], object] = lambda result: result,
    ) -> Any:
        """Run the user's code to its end, on its environment's thread if it has one."""
        try:
            result = environment.thread.submit(work).result() if environment else work()
            if inspect.isawaitable(result):
                result = asyncio.run_coroutine_threadsafe(finished(result), self._loop).result()
            return convert(result)
        finally:
            self._guard.check()

    def _resolved(self, value: object) -> object:
        """The object that a handle stands for, or a function for a callback, or else the value."""
        if isinstance(value, Handle):
            return self._environments[value.environment].objects[value.position]
        if isinstance(value, Callback):
            return partial(self._call_back, value)
        return value

    def _call_back(
        self, callback: Callback, /, *args: object, **kwargs: object
    ) -> object | Awaitable[object]:
        """Call a function in today's process. Give an awaitable in async code, or else wait."""
        answer: Future[object] = self.channel.start(
            "call_back", callback=callback, args=as_result(args), kwargs=as_result(kwargs)
        )
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return answer.result()
        return asyncio.wrap_future(answer)


def _plain_signature(function: Callable[..., object]) -> inspect.Signature:
    """A function's signature without the user's objects: no annotations, and None for defaults."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.empty if parameter.default is parameter.empty else None
        parameters.append(inspect.Parameter(parameter.name, parameter.kind, default=default))
    return inspect.Signature(parameters)


def serve() -> None:
    """Answer calls until today's process closes the channel, or ends."""
    server = _Server()
    hooks = Hooks()
    hooks.note_holdout_work()  # this process cannot tell which cases are holdout cases
    with hooks.installed():
        server.channel.listen()
        sys.stderr.flush()
        os._exit(0)  # the code may have left threads that never end
