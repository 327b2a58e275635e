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


def failure_for(
    status: Status, model: Model, key_source: str | None, quota_is_a_rate: bool = False
) -> CallError:
    """`quota_is_a_rate` is for a service whose `insufficient_quota` means "slow down"."""
    if is_inside_200 := status.number == 200:
        status = status._replace(number=_own_number(status.codes))
    number, message = status.number, status.message
    said, codes = message.lower(), " ".join(status.codes)
    wait = retry_after(status.headers)
    if _passes_with_time(status, quota_is_a_rate):
        return Throttled(message, wait)
    if number == 402 or _BILLING.search(codes) or _says_spent(status):
        return OutOfCredit(f"{model} has reached a billing limit ({message}).")
    if _SUSPENDED.search(codes):
        return OutOfCredit(f"the account for {model} cannot be used ({message}).")
    if number == 403 and _blocks_one_prompt(status):
        return CallError(message)
    if number in (401, 403) or (number == 400 and _BAD_KEY.search(said)):
        fix = f"Check {key_source}." if key_source else "Name one with `api_key_env`."
        return Refused(f"{model} refused the key ({message}). {fix}")
    if number == 404 or "model_not_found" in status.codes or _NO_SUCH_MODEL.search(said):
        return NotFound(
            f"{model} was not found ({message}). Check the model's name and `base_url`."
        )
    if number == 429 and "request too large" in said:  # for the limit of a whole minute
        return CallError(message)
    advice = status.headers.get("x-should-retry")
    if advice == "true" or (advice != "false" and (number in (408, 409, 429) or number >= 500)):
        kind = Throttled if number == 429 else TransientError
        return kind(message, wait, possibly_billed=is_inside_200)
    return CallError(message)


def _own_number(codes: tuple[str, ...]) -> int:
    """The status that an error inside a 200 stands for."""
    for code in codes:
        if re.fullmatch(r"[45]\d\d", code):
            return int(code)
        if code in _IN_STREAM:
            return _IN_STREAM[code]
    return 500


def _passes_with_time(status: Status, quota_is_a_rate: bool) -> bool:
    """Whether it is a rate limit that looks like a billing limit."""
    said = status.message.lower()
    if status.number == 402:  # OpenRouter's, for credit that calls under way have tied up
        return retry_after(status.headers) is not None
    if status.number != 429 or _says_spent(status):
        return False
    return quota_is_a_rate or bool(_DASHSCOPE_RATE.search(said))


def _says_spent(status: Status) -> bool:
    said = status.message.lower()
    if status.number == 400:  # Anthropic's
        return "credit balance" in said or "usage limits" in said
    return status.number in (403, 429) and bool(_SPENT.search(said))


def _blocks_one_prompt(status: Status) -> bool:
    """OpenRouter's 403 has only its number for a code, and is never about the key."""
    if status.codes == ("403",):
        return True
    about_content = _ABOUT_CONTENT.search(" ".join(status.codes))
    return bool(about_content) or "moderation" in status.message.lower()


def error_text(body: object) -> str:
    """The message in an error's body, however deep the service put it, with any cause.

    >>> error_text([{"error": {"message": "Provider error", "metadata": {"raw": "too long"}}}])
    'Provider error: too long'
    """
    causes: list[str] = []
    body = _unlisted(body)
    while isinstance(body, dict):
        if isinstance(facts := body.get("metadata"), dict):
            told = (facts.get(key) for key in ("provider_name", "raw", "reasons"))
            causes += [error_text(data_or_text(as_text(each))) for each in told if each]
        if not (inner := body.get("error") or body.get("message") or body.get("detail")):
            break
        body = inner
    return ": ".join(filter(None, [str(body or ""), *causes]))


def error_codes(body: object) -> tuple[str, ...]:
    """
    >>> error_codes({"error": {"type": "a", "details": {"error_code": "b"}}})
    ('a', 'b')
    """
    codes: list[str] = []
    while isinstance(body := _unlisted(body), dict):
        codes += [str(body[key]) for key in _CODE_KEYS if body.get(key)]
        body = body.get("error") or body.get("details")
    return tuple(codes)


def _unlisted(body: object) -> object:
    """Gemini puts its error in a list."""
    return body[0] if isinstance(body, list) and len(body) == 1 else body


def data_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
