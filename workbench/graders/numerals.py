"""Numbers as people and LaTeX write them."""

from __future__ import annotations

import re
import unicodedata
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from typing import Any, NamedTuple

_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "万": 4, "亿": 8}
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SIGNS = str.maketrans("−–‒‑‐－⁄／．％", "------//.%")
_SPACE = "[ \u00a0\u2009\u202f]"
_MONEY, _CENTS = r"(?:[$€£¥₹]|[A-Z]{3}) ?", r"\d[\d,.]*[.,]\d\d"


def _ungrouped(found: re.Match[str]) -> str:
    """As in 1 234,50."""
    return f"{found[1]}{''.join(found[2].split())}.{found[3]}"


# Each pattern, and the plain spelling that it stands for.
_RESPELLINGS: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\{([,.])\}", r"\1"),
        (r"\\!|\\(?=[$%])|\*\*(?!\d)|(?<!\d)\*\*", ""),
        (rf"(?<![\d.,])(?<!\d )([1-9]\d?\d?)((?:{_SPACE}\d{{3}})+),(\d\d?)(?![,.]?\d)", _ungrouped),
        (r"(?<=\d)(?:\\[,; ]|[\u00a0\u2009\u202f'’])(?=\d{3}(?!\d))", ","),
        (r"\\[,; ]|[\u00a0\u2009\u202f~]", " "),
        (r"\\(?:text|mathrm|mathbf|textbf)\{([^{}]*)\}", r"\1"),
        (r"\\[dt]?frac\s*\{\s*(-?)([\d,.]+)\s*\}\s*\{\s*([\d,.]+)\s*\}", r"\0\1\2/\3"),
        (r"\\[dt]?frac\s*(\d)(\d)", r"\0\1/\2"),
        (r"(?<=\d) ?\0", " "),
        (r"\0", ""),
        (r"\s*(?:×|x|\*|·|\\times|\\cdot)\s*10\^[{(]?([-+]?\d{1,3})\b[})]?", r"e\1"),
        (r"(?<=[^\W\d])\}?[\^_](?:\{-?\d+\}|-?\d+)", ""),  # as in cm^2 and x_1
        (r"(\d ?(?:[ckdm]?m|ft|in)|/s|/[ck]?m)[23]\b", r"\1"),  # as in 12 m2
        (r"\b(?:[CHNOS]|Cl|Na)+\d(?:[CHNOS]\d?)*\b", "…"),  # as in CO2
        (r"(?<![\w)])-(?:[A-Z]{3}|[A-Z]{0,2}[$€£¥₹]) ?(?=\d)", "-"),
        (rf"\A\s*({_MONEY})?\(({_MONEY})?({_CENTS}) ?({_MONEY})?\)\s*\Z", r"-\3"),  # as in accounts
        (r"\A\s*\([$€£¥₹]([\d,.]+)\)\s*\Z", r"-\1"),
        (rf"\A\s*(?:{_MONEY})?({_CENTS})-\s*(?:{_MONEY})?\Z", r"-\1"),
        (r"(?i)\bnegative (?=[$€£]?\d)", "-"),
        (r"([$€£][\d,.]+)[kK]\b", r"\1 thousand"),
        (r"([$€£][\d,.]+)[mM]\b", r"\1 million"),
        (r"([$€£][\d,.]+)(?:B|bn)\b", r"\1 billion"),
    )
]
_NUMBER = re.compile(
    rf"""
    # A hyphen after a word or a number is no sign.
    (?P<minus> (?<![0-9A-Za-z)%]) - [$€£¥₹]? )?
    (?: (?P<whole> (?<!\d) \d{{1,9}} ) [ ] (?=\d+/\d+(?![/\d])) )?
    (?P<digits>
        (?P<european> \d{{1,3}} (?:\.\d{{3}})+ ,\d+ | \d{{1,3}} (?:\.\d{{3}}){{2,}} (?!\.?\d)
            | (?<!\d,) (?: 0,\d+ | \d+ , (?:\d{{1,2}}|\d{{4,}}) ) (?![,.]?\d) )
        | (?: \d{{1,3}} (?:,\d{{2}})* (?:,\d{{3}})+ (?!\d)
            | (?<![\d.]) (?<!\d[ ]) [1-9]\d{{0,2}} (?:[ ]\d{{3}})+ (?![\d,]\d|\d) | \d+ ) (?:\.\d+)?
        | (?<![\w.]) \.\d+
    )
    (?: [eE] (?P<exponent> [-+]? \d{{1,3}} ) \b
        | \^ [{{(]? (?P<power> -? \d{{1,2}} ) \b [}})]?
        | [ ]?/[ ]? (?P<under> \d{{1,3}} (?:,\d{{3}})+ | \d+ (?:\.\d+)? ) (?![/\d]) )?
    (?: [ ]? (?P<percent> % | percent\b ) | [ ]? (?P<scale> {"|".join(_SCALES)} ) (?![a-z]) )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DATE = re.compile(r"\d+/\d+/\d+")


class Numeral(NamedTuple):
    value: Decimal
    percent: bool = False

    def within(self, other: Numeral, tolerance: Decimal) -> bool:
        """25% is both 25 and 0.25, against a number that is no percentage."""
        with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
            gaps = [self.value - other.value]
            if self.percent != other.percent:
                share, number = (self, other) if self.percent else (other, self)
                gaps.append(share.value / 100 - number.value)
            return any(abs(gap) <= tolerance for gap in gaps)

    def __str__(self) -> str:
        is_short = abs(self.value.adjusted()) < 20
        return f"{self.value:{'f' if is_short else ''}}{'%' * self.percent}"


def numbers(text: str) -> list[Numeral]:
    r"""The numbers in a text. A comma groups thousands only before exactly three digits.

    >>> [str(n) for n in numbers(r"-\$4{,}200.50 in 3-5 days, 1 1/4, 2,5 or 1.5 million")]
    ['-4200.50', '3', '5', '1.25', '2.5', '1500000']
    """
    with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
        return [_read(found) for found in _NUMBER.finditer(_plainly(text))]


def only_number(text: str) -> Numeral | None:
    """The number, if the text is one and nothing else. A code such as 007 is not."""
    text = _plainly(text).strip().removeprefix("+").strip("$€£¥₹ ")
    is_one = _NUMBER.fullmatch(text) and not re.match(r"0\d", text)
    return numbers(text)[0] if is_one else None


def _plainly(text: str) -> str:
    if not text.isascii():
        text = re.sub("[⁰¹²³⁴-⁹⁺⁻]+", lambda m: f"^{m[0].translate(_RAISED)}", text)
        text = re.sub("[¼-¾⅐-⅞]", lambda m: "\0" + unicodedata.normalize("NFKC", m[0]), text)
        text = text.translate(_SIGNS)
    for pattern, plain in _RESPELLINGS:
        text = pattern.sub(plain, text)
    return _DATE.sub(lambda date: date[0].replace("/", ";"), text) if "/" in text else text


def _read(found: re.Match[str]) -> Numeral:
    digits = found["digits"]
    if found["european"]:
        digits = digits.replace(".", "").replace(",", ".")
    value = Decimal(re.sub("[, ]", "", digits))
    if shift := int(found["exponent"] or 0) + _SCALES.get((found["scale"] or "").lower(), 0):
        value = value.scaleb(shift)
    if found["power"] and value:
        value **= int(found["power"])
    if found["under"] and (under := Decimal(found["under"].replace(",", ""))):
        value = value / under + Decimal(found["whole"] or 0)
    return Numeral(value.copy_negate() if found["minus"] else value, bool(found["percent"]))
