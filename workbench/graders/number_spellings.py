"""Rewriting the many spellings of numbers, LaTeX's among them, into a few plain ones."""

import re
import unicodedata
from typing import Any

_FROM_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_TO_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_SIGNS = str.maketrans("−–‒‑‐－⁄／．％", "------//.%")
_SPACE = "[ \u00a0\u2009\u202f]"
_MONEY = r"(?:[$€£¥₹]|[A-Z]{3}) ?"  # a currency's sign or code
_CENTS = r"\d[\d,.]*[.,]\d\d"  # a figure with two decimals
_AMOUNT = r"(?:[$€£¥₹]|USD|EUR|GBP) ?-?[\d,.]*\d ?"
_DATE = re.compile(r"\d+/\d+/\d+")


def _ungrouped(match: re.Match[str]) -> str:
    """Rewrite 1 234,50 as 1234.50."""
    leading, thousands, decimals = match.groups()
    return f"{leading}{''.join(thousands.split())}.{decimals}"


def _raised(match: re.Match[str]) -> str:
    """Rewrite the power in cm^2 as in cm², so that it is no number of its own."""
    return match[1].strip("{}").translate(_TO_RAISED)


# Each pattern, and the plain spelling that it stands for. They apply in this order.
_RESPELLINGS: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        # LaTeX's dollar signs, braces and escapes are dropped, and so is Markdown's bold.
        (r"(?<![\\\d])\$+((?:\\\$|[^$\n]){1,80}?)(?<![\\ ])\$+(?!\d)", r"\1"),
        (r"\{([,.])\}", r"\1"),
        (r"\\!|\\(?=[$%])|\*\*(?!\d)|(?<!\d)\*\*", ""),
        # Spaces and apostrophes between thousands. Any other special space becomes a plain one.
        (rf"(?<![\d.,])(?<!\d )([1-9]\d?\d?)((?:{_SPACE}\d{{3}})+),(\d\d?)(?![,.]?\d)", _ungrouped),
        (r"(?<=\d)(?:\\[,; ]|[\u00a0\u2009\u202f'’])(?=\d{3}(?!\d))", ","),
        (r"\\[,; ]|[\u00a0\u2009\u202f~]", " "),
        # Units in LaTeX, as in \text{ mg}, \mu g and ^\circ.
        (r"\\(?:text|textrm|mbox|operatorname|mathrm|mathbf|textbf)\{([^{}]*)\}", r"\1"),
        (r"\\(?:mu|micro) ?(?=[a-zA-Z]{1,3}\b)", "µ"),
        (r"(?<=\d) {2,}(?=[^\W\d]|[%°])", " "),
        (r"\^\{?\\circ\}?", "°"),
        # Roots and pi become signs, straight after their factor.
        (r"(?:\\sqrt|\bsqrt|\bsquare root of|√) ?(?:[{(]([\d.]+)[})]|(?=\d))", r"√\1"),
        (r"(?:\\sqrt\[3\]|\bcube root of|∛) ?(?:[{(]([\d.]+)[})]|(?=\d))", r"∛\1"),
        (r"(?<=\d) ?(?:[*·×]|\\cdot|\\times)? ?(?:\\pi\b|pi\b|π)", "π"),
        (r"(?<=\d) ?(?:[*·×]|\\cdot|\\times)? ?(?=[√∛∜])", ""),
        # A fraction becomes 1/2. A NUL marks its start, to part it from a whole number before it.
        (r"\\[dt]?frac\s*\{\s*(-?)([\d,.]+)\s*\}\s*\{\s*([\d,.]+)\s*\}", r"\0\1\2/\3"),
        (r"\\[dt]?frac\s*(\d)(\d)", r"\0\1/\2"),
        (r"(?<=\d) ?\0", " "),
        (r"\0", ""),
        # Scientific notation, as in 1.5 × 10^3.
        (r"\s*(?:×|x|\*|·|\\times|\\cdot)\s*10\^[{(]?([-+]?\d{1,3})\b[})]?", r"e\1"),
        # Digits that are no numbers: in subscripts, in units' powers and in chemical formulas.
        (r"(?<=[^\W\d])\}?_(?:\{-?\d+\}|-?\d+)", ""),  # as in x_1
        (r"(?<=[^\W\d])\}?\^(\{-?\d+\}|-?\d+)", _raised),
        (r"(\d ?(?:[ckdm]?m|ft|in)|/s|/[ck]?m)2\b", r"\1²"),
        (r"(\d ?(?:[ckdm]?m|ft|in)|/s|/[ck]?m)3\b", r"\1³"),
        (r"\b(?:[CHNOS]|Cl|Na)+\d(?:[CHNOS]\d?)*\b", "…"),  # as in CO2
        # A minus in words, or before a currency.
        (r"(?i)\b(?:negative|(?<!\d )minus) (?=[$€£]?\d)", "-"),
        (r"(?<![\w)])-([A-Z]{3}|[A-Z]{0,2}[$€£¥₹]) ?(?=\d)", r"\1 -"),
        # Negative amounts as accounts write them: (50.00), ($50) and 50.00-.
        (rf"\A\s*({_MONEY})?\(({_MONEY})?({_CENTS}) ?({_MONEY})?\)\s*\Z", r"-\3 \1\2\4"),
        (r"\A\s*\(([$€£¥₹])([\d,.]+)\)\s*\Z", r"-\2 \1"),
        (rf"\A\s*({_MONEY})?({_CENTS})-\s*({_MONEY})?\Z", r"-\2 \1\3"),
        # After an amount of money, a letter is a scale, as in $5m.
        (rf"({_AMOUNT})[kK]\b", r"\1 thousand"),
        (rf"({_AMOUNT})(?:[mM]|MM|mil)\b", r"\1 million"),
        (rf"({_AMOUNT})[bB]\b", r"\1 billion"),
        (rf"({_AMOUNT})T\b", r"\1 trillion"),
    )
]


def respelled(text: str) -> str:
    r"""Give the text with its numbers in the spellings that `numerals` reads.

    >>> respelled(r"2\frac{1}{2} or 1.5 × 10³")
    '2 1/2 or 1.5e3'
    """
    if not text.isascii():
        text = re.sub("[⁰¹²³⁴-⁹⁺⁻]+", _as_power, text)
        text = re.sub("[¼-¾⅐-⅞]", _as_fraction, text)
        text = text.translate(_SIGNS)
    for pattern, plain in _RESPELLINGS:
        text = pattern.sub(plain, text)
    if "/" in text:
        text = _DATE.sub(_without_slashes, text)
    return text


def _as_power(superscript: re.Match[str]) -> str:
    return "^" + superscript[0].translate(_FROM_RAISED)


def _as_fraction(sign: re.Match[str]) -> str:
    """Spell out a sign such as ½, after the NUL that marks the start of a fraction."""
    return "\0" + unicodedata.normalize("NFKC", sign[0])


def _without_slashes(date: re.Match[str]) -> str:
    """Keep a date such as 12/25/1937 from being read as a fraction."""
    return date[0].replace("/", ";")
