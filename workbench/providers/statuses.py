"""What an HTTP error from a model service means for the call, and for the run."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from workbench.backends.errors import (
    CallError,
    NotFound,
    OutOfCredit,
    Refused,
    Throttled,
    TransientError,
)
from workbench.backends.http_transport import retry_after
from workbench.core.model import Model
from workbench.util.values import as_text

# An error inside a stream comes with status 200, and may have only its type to say what it is.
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
    "|billing_not_active|_spend_limit_(exceeded|reached)|Arrearage|AllocationQuota.FreeTierOnly"
)
_SPENT = re.compile("key limit exceeded|free allocated quota|used all available credits")
_SPENT_AT_ANTHROPIC = re.compile("credit balance|usage limits")
_DASHSCOPE_RATE = re.compile("allocated quota exceeded|aliyun|alibabacloud")
_BAD_KEY = re.compile("api key (not valid|expired)|(incorrect|pass a valid) api key")
_NO_SUCH_MODEL = re.compile("identifier is invalid|is not a valid model id|model not exist")
_CODE_KEYS = ("type", "code", "error_code", "status")
_SUSPENDED = re.compile(
    "organization_on_hold|account_deactivated|cmek_key_disabled|key_creator_not_member"
)
_ABOUT_CONTENT = re.compile("policy_violation|content_filter|content_policy|moderation")


class Status(NamedTuple):
    """An error from a service. `codes` has the type and the codes in its body.

    `message` holds no key.
    """

    number: int
    codes: tuple[str, ...]
    message: str
    headers: Mapping[str, str]

    def codes_match(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(" ".join(self.codes)) is not None

    def message_matches(self, pattern: re.Pattern[str]) -> bool:
        """Whether the pattern is in the message, which is put in lower case first."""
        return pattern.search(self.message.lower()) is not None


def failure_for(
    status: Status, model: Model, key_source: str | None, quota_is_a_rate: bool = False
) -> CallError:
    """The CallError that says what to do about a service's error. The first rule that fits wins.

    `quota_is_a_rate` is for a service whose `insufficient_quota` means "slow down".
    """
    is_inside_200 = status.number == 200
    if is_inside_200:
        status = status._replace(number=_number_in_codes(status.codes))
    message = status.message
    wait = retry_after(status.headers)
    if _passes_with_time(status, quota_is_a_rate):
        return Throttled(message, wait)
    if _is_billing_limit(status):
        return OutOfCredit(f"{model} has reached a billing limit ({message}).")
    if status.codes_match(_SUSPENDED):
        return OutOfCredit(f"the account for {model} cannot be used ({message}).")
    if status.number == 403 and _blocks_one_prompt(status):
        return CallError(message)
    if _refuses_key(status):
        fix = f"Check {key_source}." if key_source else "Name one with `api_key_env`."
        return Refused(f"{model} refused the key ({message}). {fix}")
    if _is_not_found(status):
        return NotFound(
            f"{model} was not found ({message}). Check the model's name and `base_url`."
        )
    if status.number == 429 and "request too large" in message.lower():
        return CallError(message)  # it exceeds the limit of a whole minute, so no wait helps
    if _is_worth_retrying(status):
        error_class = Throttled if status.number == 429 else TransientError
        return error_class(message, wait, possibly_billed=is_inside_200)
    return CallError(message)


def _number_in_codes(codes: tuple[str, ...]) -> int:
    """The status that an error inside a 200 stands for."""
    for code in codes:
        if re.fullmatch(r"[45]\d\d", code):
            return int(code)
        if code in _IN_STREAM:
            return _IN_STREAM[code]
    return 500


def _passes_with_time(status: Status, quota_is_a_rate: bool) -> bool:
    """Whether it is a rate limit that looks like a billing limit."""
    if status.number == 402:  # OpenRouter's, for credit that calls under way have tied up
        return retry_after(status.headers) is not None
    if status.number != 429 or _says_spent(status):
        return False
    return quota_is_a_rate or status.message_matches(_DASHSCOPE_RATE)


def _is_billing_limit(status: Status) -> bool:
    return status.number == 402 or status.codes_match(_BILLING) or _says_spent(status)


def _says_spent(status: Status) -> bool:
    """Whether the message says that the account's credit is used up."""
    if status.number == 400:
        return status.message_matches(_SPENT_AT_ANTHROPIC)
    return status.number in (403, 429) and status.message_matches(_SPENT)


def _blocks_one_prompt(status: Status) -> bool:
    """Whether a 403 is about this request's content, and not about the key."""
    if status.codes == ("403",):  # OpenRouter's has only its number, and is never about the key
        return True
    return status.codes_match(_ABOUT_CONTENT) or "moderation" in status.message.lower()


def _refuses_key(status: Status) -> bool:
    if status.number == 400:
        return status.message_matches(_BAD_KEY)
    return status.number in (401, 403)


def _is_not_found(status: Status) -> bool:
    if status.number == 404 or "model_not_found" in status.codes:
        return True
    return status.message_matches(_NO_SUCH_MODEL)


def _is_worth_retrying(status: Status) -> bool:
    advice = status.headers.get("x-should-retry")
    if advice in ("true", "false"):
        return advice == "true"
    return status.number in (408, 409, 429) or status.number >= 500


def error_text(body: object) -> str:
    """The message in an error's body, however deep the service put it, with any cause.

    >>> error_text([{"error": {"message": "Provider error", "metadata": {"raw": "too long"}}}])
    'Provider error: too long'
    """
    causes: list[str] = []
    body = _unwrapped(body)
    while isinstance(body, dict):
        causes += _causes_in(body.get("metadata"))
        inner = body.get("error") or body.get("message") or body.get("detail")
        if not inner:
            break
        body = inner
    return ": ".join(filter(None, [str(body or ""), *causes]))


def _causes_in(metadata: object) -> list[str]:
    """What OpenRouter passes on, in an error's `metadata`, from the service behind it."""
    if not isinstance(metadata, dict):
        return []
    causes = []
    for key in ("provider_name", "raw", "reasons"):
        if cause := metadata.get(key):
            causes.append(error_text(data_or_text(as_text(cause))))
    return causes


def error_codes(body: object) -> tuple[str, ...]:
    """The types and codes in an error's body, from the outermost to the innermost.

    >>> error_codes({"error": {"type": "a", "details": {"error_code": "b"}}})
    ('a', 'b')
    """
    codes: list[str] = []
    body = _unwrapped(body)
    while isinstance(body, dict):
        codes += [str(body[key]) for key in _CODE_KEYS if body.get(key)]
        body = _unwrapped(body.get("error") or body.get("details"))
    return tuple(codes)


def _unwrapped(body: object) -> object:
    """The body without the list of one that Gemini puts its error in."""
    if isinstance(body, list) and len(body) == 1:
        return body[0]
    return body


def data_or_text(text: str) -> object:
    """Parse a text as JSON, or give it back if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
