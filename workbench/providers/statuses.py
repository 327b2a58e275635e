"""What an HTTP error from a model service means for the call, and for the run."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from workbench.core.model import Model
from workbench.providers.base import (
    CallError,
    NotFound,
    OutOfCredit,
    Refused,
    Throttled,
    TransientError,
)

# An error inside a stream comes with status 200, and only its type says what it is.
_IN_STREAM = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}
_BILLING = re.compile(
    "insufficient_quota|credit_balance_exhausted|organization_usage_limit_exceeded"
    "|billing_not_active|_spend_limit_(exceeded|reached)"
)
_SUSPENDED = re.compile(
    "organization_on_hold|account_deactivated|cmek_key_disabled|key_creator_not_member"
)
_ABOUT_CONTENT = re.compile("policy_violation|content_filter|content_policy|moderation")


class Status(NamedTuple):
    """`codes` has the type and the codes in the error's body. `message` holds no key."""

    number: int
    codes: tuple[str, ...]
    message: str
    headers: Mapping[str, str]


def failure_for(status: Status, model: Model, key_variable: str | None) -> CallError:
    number, message, codes = status.number, status.message, " ".join(status.codes)
    if in_stream := number == 200:
        number = next((_IN_STREAM[code] for code in status.codes if code in _IN_STREAM), 500)
    said = message.lower()
    spent = number == 400 and ("credit balance" in said or "usage limits" in said)
    if number == 402 or spent or _BILLING.search(codes):
        return OutOfCredit(f"{model} has reached a billing limit ({message}).")
    if _SUSPENDED.search(codes):
        return OutOfCredit(f"the account for {model} cannot be used ({message}).")
    if number == 403 and (_ABOUT_CONTENT.search(codes) or "moderation" in said):
        return CallError(message)
    if number in (401, 403):
        fix = f"Check {key_variable}." if key_variable else "Name one with `api_key_env`."
        return Refused(f"{model} refused the key ({message}). {fix}")
    if number == 404 or "model_not_found" in status.codes or "identifier is invalid" in said:
        return NotFound(
            f"{model} was not found ({message}). Check the model's name and `base_url`."
        )
    if number == 429 and "request too large" in said:  # for the limit of a whole minute
        return CallError(message)
    advice = status.headers.get("x-should-retry")
    if advice == "true" or (advice != "false" and (number in (408, 409, 429) or number >= 500)):
        kind = Throttled if number == 429 else TransientError
        return kind(message, retry_after(status.headers), possibly_billed=in_stream)
    return CallError(message)


def error_text(body: object) -> str:
    """The message in an error's body, however deep the service put it."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "")


def error_codes(body: object) -> tuple[str, ...]:
    """
    >>> error_codes({"error": {"type": "a", "details": {"error_code": "b"}}})
    ('a', 'b')
    """
    codes: list[str] = []
    while isinstance(body, dict):
        codes += [str(body[key]) for key in ("type", "code", "error_code") if body.get(key)]
        body = body.get("error") or body.get("details")
    return tuple(codes)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the service asked us to wait, from any of the three forms.

    >>> retry_after({"retry-after-ms": "250", "retry-after": "9"})
    0.25
    """
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(seconds, 0)
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None
