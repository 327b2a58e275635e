"""The ways in which a call to a model or an app can fail."""

from workbench.core.failures import Failure
from workbench.core.reply import Reply
from workbench.core.transcript import Transcript


class CallError(Exception):
    """Raise this in a provider when one call fails. The cell becomes an error, with no retry.

    Attributes:
        paid: The reply that the service sent and billed, although the call failed.
        possibly_billed: Whether the service may have done the work, and its reply was lost.

    Example:
        from workbench.plugin import CallError

        def check(response):
            if response.status_code == 413:
                raise CallError("the request is too large")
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
    """Raise this in a provider when a call fails but may work next time. The call is retried.

    Args:
        message: What went wrong.
        wait: The seconds that the service asked you to wait, if it said.
        possibly_billed: Whether the service may have done the work, and its reply was lost.

    Example:
        from workbench.plugin import TransientError

        def check(response):
            if response.status_code >= 500:
                raise TransientError("the server is not available", wait=2)
    """

    def __init__(
        self, message: str, wait: float | None = None, *, possibly_billed: bool = False
    ) -> None:
        super().__init__(message, possibly_billed=possibly_billed)
        self.wait = wait


class Throttled(TransientError):
    """Raise this in a provider at a rate limit. The call is retried, and the run slows down.

    Args:
        message: What went wrong.
        wait: The seconds that the service asked you to wait, if it said.
        possibly_billed: Whether the service may have done the work, and its reply was lost.

    Example:
        from workbench.plugin import Throttled

        def check(response):
            if response.status_code == 429:
                raise Throttled("too many requests", wait=10)
    """


class Unreachable(TransientError):
    """No connection could be made."""


class Paused(CallError):
    """The service stopped in the middle of a long turn, and goes on if it gets that turn back.

    `paid` is the part so far, with the turn's content in its `raw`.
    """

    paid: Reply


class Refused(CallError):
    """Raise this in a provider when no call can work, as with a wrong API key or model name.

    The run ends with an `InputError`.

    Example:
        from workbench.plugin import Refused

        def check(response):
            if response.status_code == 401:
                raise Refused("the API key is not valid")
    """


class NotFound(Refused):
    """The service does not have what was asked for."""


class OutOfCredit(CallError):
    """The account has reached a billing limit or is on hold, so no other call can work."""


class ToolError(Exception):
    """A tool call failed. Its message goes to the model, as the call's result."""
