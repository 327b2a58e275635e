"""Proxies for users' code that runs in a subprocess, as it was at a git commit."""

import copy
import inspect
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError, NotAsItWas
from workbench.usercode.at_commit.channel import Channel
from workbench.usercode.at_commit.export import Export
from workbench.usercode.at_commit.values import Callback, Handle
from workbench.usercode.loader import FunctionLoader
from workbench.usercode.model_calls import current_handler

# The old process imports this very package, even where the commit has another copy of it.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop()); import workbench; del sys.path[0]; "
    "from workbench.usercode.at_commit.server import serve; serve()"
)
_PATIENCE = 5.0  # seconds for the process to end by itself


class OldLoader(FunctionLoader):
    """Loads functions from a folder of an export. The process starts when the first is needed."""

    def __init__(self, folder: Path, export: Export) -> None:
        super().__init__(folder)
        self.home = export.in_work_tree(folder)
        self.export = export
        self._loaded: dict[str, OldFunction] = {}

    @cached_property
    def _process(self) -> "_Process":
        return _Process(self.export, self._folder)

    def load(self, reference: str) -> Callable[..., object]:
        if reference not in self._loaded:
            try:
                self._loaded[reference] = OldFunction(self._process, reference)
            except NotAsItWas as error:
                raise InputError(f"{reference} cannot be loaded: {error}.") from None
        return self._loaded[reference]


class _Process:
    """A running old process, which ends once nothing refers to this object."""

    def __init__(self, export: Export, folder: Path) -> None:
        folder_of_package = Path(__file__).parents[3]
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(folder_of_package)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # It does not hear an interrupt, which lets the calls under way finish.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert child.stdin is not None and child.stdout is not None  # noqa: PT018
        weakref.finalize(self, _end, child)
        self._numbers = count()
        # `call_back` must not refer to `self`, or the listening thread would keep it alive.
        callbacks: dict[int, Callable[..., object]] = {}
        self._callbacks = callbacks

        def call_back(callback: Callback, args: list[object], kwargs: dict[str, object]) -> object:
            return callbacks[callback.number](*args, **kwargs)

        self.channel = Channel(child.stdout, child.stdin, {"call_back": call_back})
        threading.Thread(target=self.channel.listen, name="workbench", daemon=True).start()
        self.channel.call(
            "set_up", export=export, folder=folder, working_folder=Path.cwd(), module_path=sys.path
        )

    def call(
        self, reference: str, is_app: bool, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> object:
        sent = {name: self._stand_in(value) for name, value in kwargs.items()}
        callback = None
        if handler := current_handler():
            callback = self._stand_in(lambda call: handler(call).result())
        try:
            return self.channel.call(
                "call", reference=reference, is_app=is_app, args=args, kwargs=sent, handler=callback
            )
        finally:
            for value in (*sent.values(), callback):
                if isinstance(value, Callback):
                    del self._callbacks[value.number]

    def _stand_in(self, value: object) -> object:
        """What to send for an argument: a handle, a callback, or else the value itself."""
        if isinstance(value, OldObject):
            return _handle_of(value)
        if not callable(value):
            return value
        number = next(self._numbers)
        self._callbacks[number] = value
        return Callback(number)


def _end(child: "subprocess.Popen[bytes]") -> None:
    assert child.stdin is not None
    with suppress(OSError):
        child.stdin.close()
    try:
        child.wait(_PATIENCE)
    except subprocess.TimeoutExpired:
        child.kill()


class OldFunction:
    """A commit's function, with its name and its parameters. Calling it waits for the result."""

    __signature__: inspect.Signature

    def __init__(self, process: _Process, reference: str) -> None:
        self._process = process
        self._reference = reference
        self._is_app = False
        self.__name__, self.__signature__ = process.channel.call("load", reference=reference)

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        return self._process.call(self._reference, self._is_app, args=args, kwargs=kwargs)

    def as_app(self) -> "OldFunction":
        """The same function, marked as an app, so that the subprocess unwraps its answer."""
        app = copy.copy(self)
        vars(app).update(_is_app=True)
        return app

    def as_environment(self) -> Callable[..., object]:
        """The same function, for a result that has to stay in the old process."""

        @contextmanager
        def environment(**kwargs: object) -> Iterator[OldObject]:
            channel = self._process.channel
            handle = channel.call("enter", reference=self._reference, kwargs=kwargs)
            try:
                yield OldObject(channel, handle)
            finally:
                channel.call("leave", handle=handle)

        vars(environment).update(__signature__=self.__signature__)
        environment.__name__ = self.__name__
        return environment


class OldObject:
    """An environment in the old process, or a part of one. Plain values come from it as copies."""

    def __init__(self, channel: Channel, handle: Handle) -> None:
        self._channel = channel
        self._handle = handle

    def __getattr__(self, name: str) -> Any:
        return self._do("getattr", name)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._do("call", *args, **kwargs)

    def __getitem__(self, key: object) -> Any:
        return self._do("getitem", key)

    def __iter__(self) -> Iterator[Any]:
        yield from self._do("list")

    def __contains__(self, item: object) -> bool:
        return bool(self._do("contains", item))

    def __eq__(self, other: object) -> bool:
        return bool(self._do("eq", other))

    def __len__(self) -> int:
        return int(self._do("len"))

    def __bool__(self) -> bool:
        return bool(self._do("bool"))

    def __str__(self) -> str:
        return str(self._do("str"))

    def _do(self, operation: str, /, *args: object, **kwargs: object) -> Any:
        """Have the old process apply an operation to the object that this stands for."""
        sent = list(map(_handle_of, args))
        named = {name: _handle_of(value) for name, value in kwargs.items()}
        result = self._channel.call(
            "operate", handle=self._handle, operation=operation, args=sent, kwargs=named
        )
        return self._received(result)

    def _received(self, value: object) -> object:
        if isinstance(value, list):
            return list(map(self._received, value))
        if isinstance(value, Handle):
            return OldObject(self._channel, value)
        return value


def _handle_of(value: object) -> object:
    if isinstance(value, OldObject):
        return value._handle  # noqa: SLF001
    return value


def for_graders(environment: object) -> object:
    """The environment as graders get it: a copy if it is old and plain data, or else itself."""
    if isinstance(environment, OldObject):
        return environment._do("itself")  # noqa: SLF001
    return environment
