"""Takes keys, e-mail addresses, and card, bank account and phone numbers out of text."""

import re
from typing import Any

from workbench.util.secrets import HIDDEN, Secrets

_EMAIL = re.compile(r"[\w.+'%-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}", re.IGNORECASE)
_ASCII_EMAIL = re.compile(_EMAIL.pattern, re.IGNORECASE | re.ASCII)
_UNSPACED = re.compile("[\u3040-\u9fff]")  # Chinese and Japanese
# Seven digits or more, with short gaps, that touch no word and follow no currency sign.
_NUMBER = re.compile(
    r"(?<![0-9A-Za-z$€£¥])\+?\(?\d(?:[\s().\u2010-\u2013-]{0,3}\d){6,}(?![0-9A-Za-z])"
)
# Such as 2024-01-02 or 02.01.2024. The group makes `split` keep the dates.
_DATE = re.compile(
    r"(?<![\d.-])((?:19|20)\d\d[-./][01]?\d[-./][0-3]?\d|[0-3]?\d[-./][0-3]?\d[-./](?:19|20)\d\d)(?![-.]?\d)"
)
# Text that ends by announcing a harmless number, such as "order no. ".
_REFERENCE = re.compile(
    r"(?:\b(?:order|invoice|ticket|tracking|booking|reference|ref|receipt|sku|parcel)\b\.?"
    r"(?: (?:number|no\.?|nr\.?|id|code))?(?: is| was)?|订单号?|单号)[\s:：#]*\Z",
    re.IGNORECASE,
)
# Text that ends by announcing a personal number, such as "card #".
_PERSONAL = re.compile(
    r"\b(?:card|cc|phone|tel|mobile|cell|account|acct|ssn)\.? ?#\Z", re.IGNORECASE
)
# 13 to 19 digits in a run, or in groups of 4-4-4-4 or 4-6-5 with one kind of separator.
_CARD = re.compile(r"(?<!\d)(?:\d{13,19}|\d{4}([ /,_-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5}))(?!\d)")
# A country, two check digits, and 11 to 30 letters or digits.
_IBAN = re.compile(r"[A-Z]{2} ?\d\d(?:[ -]?[A-Z\d]){11,30}", re.IGNORECASE | re.ASCII)
# A label such as "password is" (the group), then eight characters or more that include a digit.
_LABELLED_SECRET = re.compile(
    r"""((?:api[ _-]?key|access[ _-]?key|secret|token|password|passwd)"""
    r"""["']?(?:\s*[:=]|\s+is)\s*["']?"""
    r"""|\bbearer\s+)(?=[^\s"']*\d)[^\s"']{8,}""",
    re.IGNORECASE,
)
# 40 characters of base64, with both letter cases and a digit.
_AWS_SECRET = re.compile(
    r"(?<![\w/+])(?=\S*[a-z])(?=\S*[A-Z])(?=\S*\d)[A-Za-z0-9/+]{40}(?![\w/+=])"
)
# Such as "cvv 123". The group is the label.
_SECURITY_CODE = re.compile(r"\b(cv[vc]2?\W{0,3}(?:is )?)\d{3,4}\b", re.IGNORECASE)
# A decimal such as 12345.67, or a range of years.
_AMOUNT = re.compile(r"\d+\.\d{1,2}|(19|20)\d\d ?[-–] ?(19|20)\d\d")


def masked(value: object) -> Any:
    """Give the value with keys and personal details replaced by labels such as [email].

    It errs toward masking: seven digits in a run go, unless they are a date, an amount, or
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
        return _masked_text(str(value))
    if isinstance(value, str):
        return _masked_text(value)
    return value


def _masked_text(text: str) -> str:
    if "@" in text:
        # Chinese has no spaces to show where an address starts.
        email = _ASCII_EMAIL if _UNSPACED.search(text) else _EMAIL
        text = email.sub("[email]", text)
    text = _LABELLED_SECRET.sub(rf"\1{HIDDEN}", text)
    if HIDDEN in text:  # an AWS key's secret has no form of its own, and follows its id
        text = _AWS_SECRET.sub(HIDDEN, text)
    text = _SECURITY_CODE.sub(r"\1[card]", text)
    parts = _DATE.split(_without_ibans(text))  # the dates are at the odd positions
    parts[::2] = [_without_numbers(part) for part in parts[::2]]
    return "".join(parts)


def _without_ibans(text: str) -> str:
    position = 0
    while match := _IBAN.search(text, position):
        end = _end_of_iban(match)
        if end is not None:
            text = f"{text[: match.start()]}[iban]{text[end:]}"
        position = match.start() + 1
    return text


def _end_of_iban(match: re.Match[str]) -> int | None:
    """Give the position at which the matched IBAN ends, or None if it is no IBAN.

    A word that follows an IBAN may match too, so each length is tried against its checksum.
    """
    text = match.string
    start = match.start()
    is_named = "iban" in text[max(start - 12, 0) : start].lower()
    if not is_named and _is_ascii_alnum(text[start - 1 : start]):
        return None
    longest_first = range(match.end(), start + 14, -1)  # an IBAN has 15 characters or more
    ends = [end for end in longest_first if _is_end_of_word(text, end)]
    for end in ends:
        if _passes_mod_97(text[start:end]):
            return end
    if is_named:  # with a typing error in it
        return next((end for end in ends if text[end - 1].isdigit()), None)
    return None


def _is_end_of_word(text: str, position: int) -> bool:
    return text[position - 1].isalnum() and not _is_ascii_alnum(text[position : position + 1])


def _is_ascii_alnum(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _passes_mod_97(text: str) -> bool:
    """Check an IBAN's checksum (ISO 7064), in which A counts as 10 and Z as 35."""
    characters = [character for character in text if character.isalnum()]
    rotated = characters[4:] + characters[:4]
    digits = "".join(str(int(character, 36)) for character in rotated)
    return int(digits) % 97 == 1


def _without_numbers(text: str) -> str:
    text = _CARD.sub(_mask_card, text)
    return _NUMBER.sub(_mask_number, text)


def _mask_card(match: re.Match[str]) -> str:
    """Mask digits that have a card's checksum, even where they touch a word or a sign."""
    number = match[0]
    is_phone = match.string[: match.start()].endswith("+")
    if not is_phone and number[0] in "23456" and _passes_luhn(number):
        return "[card]"
    return number


def _mask_number(match: re.Match[str]) -> str:
    number = match[0]
    if _AMOUNT.fullmatch(number):
        return number
    is_card_length = sum(map(str.isdigit, number)) >= 13
    looks_personal = number.startswith(("+", "(")) or (is_card_length and _passes_luhn(number))
    if _is_reference_number(match) and not looks_personal:
        return number
    if is_card_length and not number.startswith("+"):
        return "[card]"
    return "[phone]"


def _is_reference_number(match: re.Match[str]) -> bool:
    """Tell whether the text before a number says that it is an order's, a ticket's or the like."""
    before = match.string[max(match.start() - 40, 0) : match.start()]
    if before.endswith("#") and not _PERSONAL.search(before):
        return True
    return bool(_REFERENCE.search(before))


def _passes_luhn(text: str) -> bool:
    """Check a card's checksum, in which every second digit from the right is doubled."""
    digits = [int(character) for character in reversed(text) if character.isdecimal()]
    total = sum(digits[::2])
    for digit in digits[1::2]:
        tens, ones = divmod(2 * digit, 10)
        total += tens + ones
    return total % 10 == 0
