"""Takes keys, e-mail addresses, and card, bank account and phone numbers out of text."""

import re
from typing import Any

from workbench.util.secrets import HIDDEN, Secrets

_EMAIL = re.compile(r"[\w.+'%-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}", re.IGNORECASE)
_ASCII_EMAIL = re.compile(_EMAIL.pattern, re.IGNORECASE | re.ASCII)
_UNSPACED = re.compile("[\u3040-\u9fff]")
_NUMBER = re.compile(
    r"(?<![0-9A-Za-z$€£¥])\+?\(?\d(?:[\s().\u2010-\u2013-]{0,3}\d){6,}(?![0-9A-Za-z])"
)
_DATE = re.compile(
    r"(?<![\d.-])((?:19|20)\d\d[-./][01]?\d[-./][0-3]?\d|[0-3]?\d[-./][0-3]?\d[-./](?:19|20)\d\d)(?![-.]?\d)"
)
_REFERENCE = re.compile(
    r"(?:\b(?:order|invoice|ticket|tracking|booking|reference|ref|receipt|sku|parcel)\b\.?"
    r"(?: (?:number|no\.?|nr\.?|id|code))?(?: is| was)?|订单号?|单号)[\s:：#]*\Z",
    re.IGNORECASE,
)
_PERSONAL = re.compile(
    r"\b(?:card|cc|phone|tel|mobile|cell|account|acct|ssn)\.? ?#\Z", re.IGNORECASE
)
_CARD = re.compile(r"(?<!\d)(?:\d{13,19}|\d{4}([ /,_-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5}))(?!\d)")
_IBAN = re.compile(r"[A-Z]{2} ?\d\d(?:[ -]?[A-Z\d]){11,30}", re.IGNORECASE | re.ASCII)
_LABELLED_SECRET = re.compile(
    r"""((?:api[ _-]?key|access[ _-]?key|secret|token|password|passwd)"""
    r"""["']?(?:\s*[:=]|\s+is)\s*["']?"""
    r"""|\bbearer\s+)(?=[^\s"']*\d)[^\s"']{8,}""",
    re.IGNORECASE,
)
_AWS_SECRET = re.compile(
    r"(?<![\w/+])(?=\S*[a-z])(?=\S*[A-Z])(?=\S*\d)[A-Za-z0-9/+]{40}(?![\w/+=])"
)
_SECURITY_CODE = re.compile(r"\b(cv[vc]2?\W{0,3}(?:is )?)\d{3,4}\b", re.IGNORECASE)
_AMOUNT = re.compile(r"\d+\.\d{1,2}|(19|20)\d\d ?[-–] ?(19|20)\d\d")


def masked(value: object) -> Any:
    """It errs toward masking: seven digits in a run go, unless they are a date, an amount, or
    follow a word such as "order" and could be no card's.

    >>> masked("a@b.org, +1 (555) 010-4477, 4111 1111 1111 1111, $1200000 on 2024-01-02")
    '[email], [phone], [card], $1200000 on 2024-01-02'
    """
    return _masked(Secrets().out_of(value))


def _masked(value: object) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    if isinstance(value, int) and abs(value) >= 10**6:
        value = str(value)
    if not isinstance(value, str):
        return value
    if "@" in value:  # Chinese has no spaces to show where an address starts
        value = (_ASCII_EMAIL if _UNSPACED.search(value) else _EMAIL).sub("[email]", value)
    value = _LABELLED_SECRET.sub(rf"\1{HIDDEN}", value)
    if HIDDEN in value:  # an AWS key's secret has no form of its own, and follows its id
        value = _AWS_SECRET.sub(HIDDEN, value)
    value = _SECURITY_CODE.sub(r"\1[card]", value)
    parts = _DATE.split(_without_ibans(value))
    parts[::2] = [_NUMBER.sub(_number, _CARD.sub(_card, part)) for part in parts[::2]]
    return "".join(parts)


def _without_ibans(text: str) -> str:
    """A word that follows an IBAN may match too, so each length is tried against its checksum."""
    start = 0
    while match := _IBAN.search(text, start):
        start = match.start()
        ends = [end for end in range(match.end(), start + 14, -1) if not _goes_on(text, end)]
        is_named = "iban" in text[max(start - 12, 0) : start].lower()
        is_inside_word = text[start - 1 : start].isascii() and text[start - 1 : start].isalnum()
        end = next((end for end in ends if _passes_mod_97(text[start:end])), None)
        if end is None and is_named:  # with a typing error in it
            end = next((end for end in ends if text[end - 1].isdigit()), None)
        if end is not None and (is_named or not is_inside_word):
            text = f"{text[:start]}[iban]{text[end:]}"
        start += 1
    return text


def _goes_on(text: str, position: int) -> bool:
    """Whether an IBAN could not end there: after a gap, or in the middle of a word."""
    following = text[position : position + 1]
    return not text[position - 1].isalnum() or (following.isascii() and following.isalnum())


def _passes_mod_97(text: str) -> bool:
    signs = [sign for sign in text if sign.isalnum()]
    return int("".join(str(int(sign, 36)) for sign in signs[4:] + signs[:4])) % 97 == 1


def _card(match: re.Match[str]) -> str:
    """Digits with a card's checksum are masked even where they touch a word or a sign."""
    is_phone = match.string[: match.start()].endswith("+")
    is_card = match[0][0] in "23456" and _passes_luhn(match[0])
    return "[card]" if is_card and not is_phone else match[0]


def _number(match: re.Match[str]) -> str:
    if _AMOUNT.fullmatch(match[0]):
        return match[0]
    digits = sum(map(str.isdigit, match[0]))
    before = match.string[max(match.start() - 40, 0) : match.start()]
    is_numbered = before.endswith("#") and not _PERSONAL.search(before)
    if (is_numbered or _REFERENCE.search(before)) and not (
        match[0].startswith(("+", "(")) or (digits >= 13 and _passes_luhn(match[0]))
    ):
        return match[0]
    return "[card]" if digits >= 13 and not match[0].startswith("+") else "[phone]"


def _passes_luhn(text: str) -> bool:
    digits = [int(sign) for sign in reversed(text) if sign.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
