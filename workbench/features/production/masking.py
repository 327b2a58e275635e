"""Takes e-mail addresses, card numbers and phone numbers out of text."""

import re
from typing import Any

_EMAIL = re.compile(r"[\w.+'%-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}", re.IGNORECASE)
_ASCII_EMAIL = re.compile(_EMAIL.pattern, re.IGNORECASE | re.ASCII)
_UNSPACED = re.compile("[\u3040-\u9fff]")
_NUMBER = re.compile(
    r"(?<![0-9A-Za-z$€£¥#])\+?\(?\d(?:[\s().\u2010-\u2013-]{0,3}\d){6,}(?![0-9A-Za-z])"
)
_DATE = re.compile(
    r"(?<![\d.-])((?:19|20)\d\d[-./][01]?\d[-./][0-3]?\d|[0-3]?\d[-./][0-3]?\d[-./](?:19|20)\d\d)(?![-.]?\d)"
)
_REFERENCE = re.compile(
    r"(?:\b(?:order|invoice|ticket|tracking|booking|reference|ref|receipt|sku|parcel)\b\.?"
    r"(?: (?:number|no\.?|nr\.?|id|code))?(?: is| was)?|订单号?|单号)[\s:：#]*\Z",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\d+\.\d{1,2}|(19|20)\d\d ?[-–] ?(19|20)\d\d")


def masked(value: object) -> Any:
    """It errs toward masking: seven digits in a run go, unless they are a date, an amount, or
    follow a word such as "order" and could be no card's.

    >>> masked("a@b.org, +1 (555) 010-4477, 4111 1111 1111 1111, $1200000 on 2024-01-02")
    '[email], [phone], [card], $1200000 on 2024-01-02'
    """
    if isinstance(value, dict):
        return {key: masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item) for item in value]
    if isinstance(value, int) and abs(value) >= 10**6:
        value = str(value)
    if not isinstance(value, str):
        return value
    if "@" in value:  # Chinese has no spaces to show where an address starts
        value = (_ASCII_EMAIL if _UNSPACED.search(value) else _EMAIL).sub("[email]", value)
    parts = _DATE.split(value)
    parts[::2] = [_NUMBER.sub(_number, part) for part in parts[::2]]
    return "".join(parts)


def _number(match: re.Match[str]) -> str:
    if _AMOUNT.fullmatch(match[0]):
        return match[0]
    digits = sum(map(str.isdigit, match[0]))
    if _REFERENCE.search(match.string[max(match.start() - 40, 0) : match.start()]) and not (
        match[0].startswith(("+", "(")) or (digits >= 13 and _passes_luhn(match[0]))
    ):
        return match[0]
    return "[card]" if digits >= 13 and not match[0].startswith("+") else "[phone]"


def _passes_luhn(text: str) -> bool:
    digits = [int(sign) for sign in reversed(text) if sign.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
