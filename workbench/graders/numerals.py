"""Numbers as people and LaTeX write them."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from typing import Any, NamedTuple

from workbench.graders.units import converted, is_unit, unit_around

# As powers of ten.
_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9}
_SCALES |= {"trillion": 12, "quadrillion": 15, "mn": 6, "mln": 6, "bn": 9, "bln": 9, "tn": 12}
_SCALES |= {"百": 2, "千": 3, "万": 4, "亿": 8}
_SCALE_LETTERS = {"k": 3, "K": 3, "M": 6, "B": 9}
_SCALE = rf"(?:{'|'.join(_SCALES)})s?(?![a-z])(?!(?<=千)[克米瓦])"
_PI = Decimal("3.141592653589793238462643383")
_ROOTS = {"√": 2, "∛": 3, "∜": 4}
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_TO_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_SIGNS = str.maketrans("−–‒‑‐－⁄／．％", "------//.%")
_SPACE = "[ \u00a0\u2009\u202f]"
_MONEY, _CENTS = r"(?:[$€£¥₹]|[A-Z]{3}) ?", r"\d[\d,.]*[.,]\d\d"
_AMOUNT = r"(?:[$€£¥₹]|USD|EUR|GBP) ?-?[\d,.]*\d ?"


def _ungrouped(found: re.Match[str]) -> str:
    """As in 1 234,50."""
    return f"{found[1]}{''.join(found[2].split())}.{found[3]}"


def _raised(found: re.Match[str]) -> str:
    """As in cm², whose power is no number of its own."""
    return found[1].strip("{}").translate(_TO_RAISED)


# Each pattern, and the plain spelling that it stands for.
_RESPELLINGS: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"(?<![\\\d])\$+((?:\\\$|[^$\n]){1,80}?)(?<![\\ ])\$+(?!\d)", r"\1"),  # around LaTeX
        (r"\{([,.])\}", r"\1"),
        (r"\\!|\\(?=[$%])|\*\*(?!\d)|(?<!\d)\*\*", ""),
        (rf"(?<![\d.,])(?<!\d )([1-9]\d?\d?)((?:{_SPACE}\d{{3}})+),(\d\d?)(?![,.]?\d)", _ungrouped),
        (r"(?<=\d)(?:\\[,; ]|[\u00a0\u2009\u202f'’])(?=\d{3}(?!\d))", ","),
        (r"\\[,; ]|[\u00a0\u2009\u202f~]", " "),
        (r"\\(?:text|textrm|mbox|operatorname|mathrm|mathbf|textbf)\{([^{}]*)\}", r"\1"),
        (r"\\(?:mu|micro) ?(?=[a-zA-Z]{1,3}\b)", "µ"),
        (r"(?<=\d) {2,}(?=[^\W\d]|[%°])", " "),
        (r"\^\{?\\circ\}?", "°"),
        (r"(?:\\sqrt|\bsqrt|\bsquare root of|√) ?(?:[{(]([\d.]+)[})]|(?=\d))", r"√\1"),
        (r"(?:\\sqrt\[3\]|\bcube root of|∛) ?(?:[{(]([\d.]+)[})]|(?=\d))", r"∛\1"),
        (r"(?<=\d) ?(?:[*·×]|\\cdot|\\times)? ?(?:\\pi\b|pi\b|π)", "π"),
        (r"(?<=\d) ?(?:[*·×]|\\cdot|\\times)? ?(?=[√∛∜])", ""),
        (r"\\[dt]?frac\s*\{\s*(-?)([\d,.]+)\s*\}\s*\{\s*([\d,.]+)\s*\}", r"\0\1\2/\3"),
        (r"\\[dt]?frac\s*(\d)(\d)", r"\0\1/\2"),
        (r"(?<=\d) ?\0", " "),
        (r"\0", ""),
        (r"\s*(?:×|x|\*|·|\\times|\\cdot)\s*10\^[{(]?([-+]?\d{1,3})\b[})]?", r"e\1"),
        (r"(?<=[^\W\d])\}?_(?:\{-?\d+\}|-?\d+)", ""),  # as in x_1
        (r"(?<=[^\W\d])\}?\^(\{-?\d+\}|-?\d+)", _raised),
        (r"(\d ?(?:[ckdm]?m|ft|in)|/s|/[ck]?m)2\b", r"\1²"),
        (r"(\d ?(?:[ckdm]?m|ft|in)|/s|/[ck]?m)3\b", r"\1³"),
        (r"\b(?:[CHNOS]|Cl|Na)+\d(?:[CHNOS]\d?)*\b", "…"),  # as in CO2
        (r"(?i)\b(?:negative|(?<!\d )minus) (?=[$€£]?\d)", "-"),
        (r"(?<![\w)])-([A-Z]{3}|[A-Z]{0,2}[$€£¥₹]) ?(?=\d)", r"\1 -"),
        # As in accounts.
        (rf"\A\s*({_MONEY})?\(({_MONEY})?({_CENTS}) ?({_MONEY})?\)\s*\Z", r"-\3 \1\2\4"),
        (r"\A\s*\(([$€£¥₹])([\d,.]+)\)\s*\Z", r"-\2 \1"),
        (rf"\A\s*({_MONEY})?({_CENTS})-\s*({_MONEY})?\Z", r"-\2 \1\3"),
        (rf"({_AMOUNT})[kK]\b", r"\1 thousand"),
        (rf"({_AMOUNT})(?:[mM]|MM|mil)\b", r"\1 million"),
        (rf"({_AMOUNT})[bB]\b", r"\1 billion"),
        (rf"({_AMOUNT})T\b", r"\1 trillion"),
    )
]
_NUMBER = re.compile(
    rf"""
    # A hyphen after a word or a number is no sign.
    (?P<minus> (?<![0-9A-Za-z)%]) - [$€£¥₹]? )?
    (?: (?P<times> (?<![\d.]) \d{{1,9}} (?:\.\d{{1,9}})? )? (?P<root> [√∛∜] ) )?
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
    (?P<pi> π )?
    (?: [ ]? (?P<percent> % | per[ ]?cent\b )
        | (?P<scales> (?: [ -]? {_SCALE} ){{1,3}} )
        | (?P<letter> (?-i: [ ]?k | [KMB] ) ) (?![\w/]) )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DATE = re.compile(r"\d+/\d+/\d+")

# What makes a number a part of something larger, which is not read.
_OPERAND = r"(?:[\d)}%π²³]|\b[b-z])"
_PART_AFTER = re.compile(
    rf"""(?:
        {_OPERAND} [ ]? [-+*×·÷] | \w [ ] [+*×÷] [ ] | \d [ ]? x | [\w)}}] [ ]? / | \d [:.] (?=\Z)
        | [\^±≤≥≠√∛∜] | \w [ ] [<>]=? | \}}\{{ | \d [ ]? {_SCALE}
        | \\ (?!boxed|fbox) [a-z]+ (?:\[\d\])? \{{ | \\ (?:times|cdot|div|pm|[lg]eq?|neq?)
        | (?<![A-Za-z]) (?: (?:arc)?(?:sin|cos|tan)h? | log | ln | exp | sqrt )
    ) [ ]? [({{]? [$€£¥₹]? \Z""",
    re.VERBOSE,
)
_PART_BEFORE = re.compile(
    r"\^|\)\^|\)?[ ]?[+×÷] ?\w|[ijyz]\b|x(?![\w ])|[a-z][²³](?<![mns].)|/0| (?:squared|cubed)\b|e\^"
)
# The start of a range. In "from 3 to 5" and "rounds 4.6 to 5", the last number is a result.
_RANGE_START = re.compile(
    r"(?:(?:\A|:|\b(?:is|are|be|about|around|takes?)) ?# to|\bbetween # and) [$€£¥₹]?\Z".replace(
        "#", r"[$€£¥₹]?\d[\d,.]*(?: ?[a-zµ%]{1,4})?"
    ),
    re.IGNORECASE,
)
# As in "2 hours 30 minutes", where the last number is only the smaller part.
_MIXED_UNITS = re.compile(
    r"(?:\d ?(?:h|hrs?|hours?),? (?:and )?#m|\d ?min\w*,? (?:and )?#s|\d ?(?:ft|feet|foot),? #in"
    r"|\d ?(?:lbs?|pounds?),? (?:and )?#o[uz]|\d years?,? (?:and )?#mo|\d dollars? (?:and )?#cent"
    r"|\d' ?#\")",
    re.IGNORECASE,
)


class Numeral(NamedTuple):
    """A number in a text, with what stands around it."""

    value: Decimal
    percent: bool = False
    unit: str = ""  # its currency, or the word after it
    letter: str = ""  # a scale that can also be a unit, as in 300K
    is_whole: bool = True  # and not a part of a formula, a range or a time

    def within(self, wanted: Numeral, tolerance: Decimal = Decimal(0)) -> bool:
        """The tolerance is in the wanted unit. 25% is both 25 and 0.25, against a bare number."""
        with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
            ours, theirs = self._against(wanted), wanted._against(self)
            value = converted(ours.value, ours.unit, theirs.unit)
            if value is None or not (self.is_whole and wanted.is_whole):
                return False
            gaps = [value - theirs.value]
            if ours.percent != theirs.percent:
                number = theirs if ours.percent else ours
                if number.unit and is_unit(number.unit):
                    return False
                gaps.append(ours.value.scaleb(-2 if ours.percent else 2) - theirs.value)
            return any(abs(gap) <= tolerance for gap in gaps)

    def _against(self, other: Numeral) -> Numeral:
        """300K is kelvins against a temperature, and else 300,000."""
        if self.letter and not self.unit and other.unit and is_unit(other.unit):
            unscaled = self.value.scaleb(-_SCALE_LETTERS[self.letter])
            if converted(unscaled, self.letter, other.unit) is not None and not other.letter:
                return Numeral(unscaled, unit=self.letter)
        return self

    def with_unit(self) -> str:
        return f"{self} {self.unit}".strip()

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


def last_number(text: str) -> Numeral | None:
    found = deque(_NUMBER.finditer(_plainly(text)), maxlen=1)
    with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
        return _read(found[0]) if found else None


def only_number(text: str) -> Numeral | None:
    """The number, if the text is one and nothing else. A code such as 007 is not."""
    figure = _plainly(text).strip().removeprefix("+").strip("$€£¥₹ ")
    is_one = _NUMBER.fullmatch(figure) and not re.match(r"0\d", figure)
    return last_number(text) if is_one else None


def is_same_number(one: str, other: str) -> bool:
    """Whether two short texts are each one number and nothing else, and the same one."""
    if max(len(one), len(other)) >= 40:
        return False
    first, second = only_number(one), only_number(other)
    return bool(first and second and first.percent == second.percent and first.within(second))


def _plainly(text: str) -> str:
    if not text.isascii():
        text = re.sub("[⁰¹²³⁴-⁹⁺⁻]+", lambda m: f"^{m[0].translate(_RAISED)}", text)
        text = re.sub("[¼-¾⅐-⅞]", lambda m: "\0" + unicodedata.normalize("NFKC", m[0]), text)
        text = text.translate(_SIGNS)
    for pattern, plain in _RESPELLINGS:
        text = pattern.sub(plain, text)
    return _DATE.sub(lambda date: date[0].replace("/", ";"), text) if "/" in text else text


def _read(found: re.Match[str]) -> Numeral:
    before = found.string[max(found.start() - 30, 0) : found.start()]
    after = found.string[found.end() : found.end() + 60]
    divides_by_zero = found["under"] and not Decimal(found["under"].replace(",", ""))
    is_part = (
        divides_by_zero
        or _PART_AFTER.search(before)
        or _RANGE_START.search(before)
        or _PART_BEFORE.match(after)
        or _MIXED_UNITS.search(f"{before}#{after[:8].lstrip()}")
    )
    unit = "" if found["percent"] else unit_around(before + (found["minus"] or "")[1:], after)
    letter = (found["letter"] or "").strip()
    return Numeral(_value(found), bool(found["percent"]), unit, letter, not is_part)


def _value(found: re.Match[str]) -> Decimal:
    digits = found["digits"]
    if found["european"]:
        digits = digits.replace(".", "").replace(",", ".")
    value = Decimal(re.sub("[, ]", "", digits))
    if found["exponent"]:
        value = value.scaleb(int(found["exponent"]))
    if found["power"] and value:
        value **= int(found["power"])
    if found["root"]:
        value = (+value) ** (1 / Decimal(_ROOTS[found["root"]])) * Decimal(found["times"] or 1)
    if found["under"] and (under := Decimal(found["under"].replace(",", ""))):
        value = value / under + Decimal(found["whole"] or 0)
    if found["pi"]:
        value *= _PI
    if found["root"] or found["pi"]:
        value = Context(prec=20, Emax=MAX_EMAX).normalize(value)  # so that √8 is 2√2
    scales = re.findall(_SCALE, (found["scales"] or "").lower())
    shift = sum(_SCALES[scale.removesuffix("s")] for scale in scales)
    if shift := shift + _SCALE_LETTERS.get((found["letter"] or "").strip(), 0):
        value = value.scaleb(shift)
    return value.copy_negate() if found["minus"] else value
