"""The old process: it loads a commit's functions, and calls them for today's process."""

import asyncio
import inspect
import operator
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from workbench.core.errors import NotAsItWas
from workbench.usercode.app_output import with_plain_output
from workbench.usercode.at_commit.channel import Channel
from workbench.usercode.at_commit.export import Export
from workbench.usercode.at_commit.isolation import Guard, move_into
from workbench.usercode.at_commit.values import Callback, Handle, as_result, is_plain
from workbench.usercode.calling import StayingLoop, context_methods, finished, function_name
from workbench.usercode.loader import FunctionLoader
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
    def __init__(self) -> None:
        incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        # The code must not read from the channel, or print into it.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        names = "set_up", "load", "call", "enter", "leave", "operate"
        self.channel = Channel(incoming, outgoing, {name: getattr(self, name) for name in names})
        self._functions: dict[str, Callable[..., object]] = {}
        self._environments: dict[int, _Environment] = {}
        self._numbers = count()
        self._loop = StayingLoop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def set_up(
        self, export: Export, folder: Path, working_folder: Path, module_path: Sequence[str]
    ) -> None:
        move_into(export, working_folder, module_path)
        self._guard = Guard(export)
        self._loader = FunctionLoader(folder)

    def load(self, reference: str) -> tuple[str, inspect.Signature]:
        """A function's name, and its signature with no objects of the user's in it."""
        try:
            function = self._functions[reference] = self._loader.load(reference)
        finally:
            self._guard.check()
        parameters = [
            inspect.Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else None)
            for p in inspect.signature(function).parameters.values()
        ]
        return function_name(function), inspect.Signature(parameters)

    def call(
        self, reference: str, is_app: bool, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> object:
        self._guard.allow(kwargs.values())
        handles = [each for each in kwargs.values() if isinstance(each, Handle)]
        environment = self._environments[handles[0].environment] if handles else None
        given = {name: self._resolved(each) for name, each in kwargs.items()}
        work = partial(self._functions[reference], *args, **given)
        result = self._run(work, environment)
        try:
            return as_result(with_plain_output(result) if is_app else result)
        except ValueError as error:
            raise NotAsItWas(f"its result cannot be read: {error}") from None

    def enter(self, reference: str, kwargs: Mapping[str, object]) -> Handle:
        """Make an environment, and enter it if it is a context manager."""
        self._guard.allow(kwargs.values())
        number = next(self._numbers)
        environment = self._environments[number] = _Environment()
        made = self._run(partial(self._functions[reference], **kwargs), environment)
        if methods := context_methods(made):
            given = self._run(methods.enter, environment)
            made = made if given is None else given
            environment.leave = methods.leave
        environment.objects.append(made)
        return Handle(number, 0)

    def leave(self, handle: Handle) -> None:
        environment = self._environments.pop(handle.environment)
        try:
            if environment.leave:
                self._run(environment.leave, environment)
        finally:
            environment.thread.shutdown(wait=False)

    def operate(
        self, handle: Handle, name: str, args: Sequence[object], kwargs: Mapping[str, object]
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

        work = partial(_OPERATIONS[name], *map(self._resolved, (handle, *args)), **kwargs)
        return self._run(work, environment, copy_or_handle)

    def _run(
        self,
        work: Callable[[], object],
        environment: _Environment | None,
        convert: Callable[[object], object] = lambda result: result,
    ) -> Any:
        try:
            result = environment.thread.submit(work).result() if environment else work()
            if inspect.isawaitable(result):
                result = asyncio.run_coroutine_threadsafe(finished(result), self._loop).result()
            return convert(result)
        finally:
            self._guard.check()

    def _resolved(self, value: object) -> object:
        if isinstance(value, Handle):
            return self._environments[value.environment].objects[value.position]
        if isinstance(value, Callback):
            return partial(self._call_back, value)
        return value

    def _call_back(
        self, callback: Callback, /, *args: object, **kwargs: object
    ) -> object | Awaitable[object]:
        """In async code it gives an awaitable, and elsewhere it waits."""
        answer: Future[object] = self.channel.start(
            "call_back", callback, as_result(args), as_result(kwargs)
        )
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return answer.result()
        return asyncio.wrap_future(answer)


def serve() -> None:
    """Until today's process closes the channel, or ends."""
    server, hooks = _Server(), Hooks()
    hooks.note_sealed_work()  # for all that this process can tell
    with hooks.installed():
        server.channel.listen()
        sys.stderr.flush()
        os._exit(0)  # the code may have left threads that never end
