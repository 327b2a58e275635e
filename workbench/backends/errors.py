"""The ways in which a call to a model or an app can fail."""

from workbench.core.failures import Failure
from workbench.core.reply import Reply
from workbench.core.transcript import Transcript


class CallError(Exception):
    """This call failed. `paid` is what the service sent, and billed, all the same.

    It is `possibly_billed` if the service may have done the work, and its answer was lost.
    """

    failure: Failure | None = None  # the class of failure that it is known to be
    transcript: Transcript | None = None  # of the steps that finished before it

    def __init__(
        self, message: str, paid: Reply | None = None, *, possibly_billed: bool = False
    ) -> None:
        super().__init__(message)
        self.paid = paid
        self.possibly_billed = possibly_billed


class TransientError(CallError):
    """The call may work if tried again. `wait` is the pause that the service asked for."""

    def __init__(
        self, message: str, wait: float | None = None, *, possibly_billed: bool = False
    ) -> None:
        super().__init__(message, possibly_billed=possibly_billed)
        self.wait = wait


class Throttled(TransientError):
    """The service asks for fewer calls."""


class Unreachable(TransientError):
    """No connection could be made."""


class Paused(CallError):
    """The service stopped in the middle of a long turn, and goes on if it gets that turn back.

    `paid` is the part so far, with the turn's content in its `raw`.
    """

    paid: Reply


class Refused(CallError):
    """The service refuses the key or does not know the model, so no other call can work."""


class NotFound(Refused):
    """The service does not have what was asked for."""


class OutOfCredit(CallError):
    """The account has reached a billing limit or is on hold, so no other call can work."""


class ToolError(Exception):
    """A tool call failed. Its message goes to the model, as the call's result."""
