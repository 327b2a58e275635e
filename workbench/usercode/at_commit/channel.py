"""Calls between two processes, over a pair of pipes. Either side may call the other."""

import pickle
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, copy_context
from itertools import count
from typing import IO, Any, NamedTuple

from workbench.core.errors import InputError, NotAsItWas
from workbench.usercode.calling import exit_as_error, place_of
from workbench.usercode.printed_output import Capture

_ENDED = "its process has ended"


class _Call(NamedTuple):
    number: int
    method: str
    arguments: dict[str, object]


class _Failure(NamedTuple):
    """An exception, whose class the other side may not have."""

    kind: str
    message: str
    place: str

    def rebuilt(self) -> Exception:
        """An exception with the same class name and message. A known class can be caught."""
        for known in (InputError, NotAsItWas, AttributeError, KeyError, IndexError):
            if self.kind == known.__name__:
                return self._as_subclass_of(known)
        return self._as_subclass_of(Exception)

    def _as_subclass_of(self, base: type[Exception]) -> Exception:
        members = {"__str__": lambda _: self.message, "raised_at": self.place}
        error: Exception = type(self.kind, (base,), members)()
        return error


class _Answer(NamedTuple):
    number: int
    result: object
    failure: _Failure | None
    printed: str


class _PendingCall(NamedTuple):
    answer: Future[Any]
    callers_context: Context


class Channel:
    """One end of the pipes. Each call from the other end runs one of `methods` on a new thread."""

    def __init__(
        self, incoming: IO[bytes], outgoing: IO[bytes], methods: Mapping[str, Callable[..., object]]
    ) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._methods = methods
        self._numbers = count()
        self._pending: dict[int, _PendingCall] = {}  # by number
        self._write_lock = threading.Lock()
        self._has_ended = False

    def start(self, method: str, /, **arguments: object) -> Future[Any]:
        """Call a method of the other end, without waiting for its answer."""
        number = next(self._numbers)
        answer = Future[Any]()
        self._pending[number] = _PendingCall(answer, copy_context())
        answer.set_running_or_notify_cancel()
        if self._has_ended:
            raise NotAsItWas(_ENDED)
        self._send(_Call(number, method, arguments))
        return answer

    def call(self, method: str, /, **arguments: object) -> Any:
        """Call a method of the other end, and wait for its answer."""
        return self.start(method, **arguments).result()

    def listen(self) -> None:
        """Handle messages until the other end closes. Calls that are still waiting then fail."""
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._incoming:
            while True:
                message = pickle.load(self._incoming)
                if isinstance(message, _Call):
                    threading.Thread(target=self._serve, args=[message], daemon=True).start()
                else:
                    self._deliver(message)
        self._has_ended = True
        for pending in list(self._pending.values()):
            pending.answer.set_exception(NotAsItWas(_ENDED))

    def _deliver(self, message: _Answer) -> None:
        answer, callers_context = self._pending.pop(message.number)
        if message.printed:  # as if the caller had printed it, so that its cell collects it
            callers_context.run(sys.stderr.write, message.printed)
        if message.failure:
            answer.set_exception(message.failure.rebuilt())
        else:
            answer.set_result(message.result)

    def _serve(self, call: _Call) -> None:
        capture = Capture(shows=False)
        try:
            with capture, exit_as_error():
                result = self._methods[call.method](**call.arguments)
            self._send(_Answer(call.number, result, failure=None, printed=capture.text))
        except BaseException as error:
            failure = _Failure(type(error).__name__, str(error), place_of(error))
            with suppress(NotAsItWas):
                self._send(_Answer(call.number, result=None, failure=failure, printed=capture.text))

    def _send(self, message: _Call | _Answer) -> None:
        content = pickle.dumps(message)
        try:
            with self._write_lock:
                self._outgoing.write(content)
                self._outgoing.flush()
        except (OSError, ValueError):
            raise NotAsItWas(_ENDED) from None
