"""Numbers as people and LaTeX write them."""

from __future__ import annotations

import re
from collections import deque
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from functools import lru_cache
from typing import NamedTuple

from workbench.graders.number_spellings import respelled
from workbench.graders.units import converted, is_unit, unit_around

# The words and letters that scale a number, as powers of ten.
_SCALES = {
    "hundred": 2,
    "thousand": 3,
    "lakh": 5,
    "million": 6,
    "crore": 7,
    "billion": 9,
    "trillion": 12,
    "quadrillion": 15,
    "mn": 6,
    "mln": 6,
    "bn": 9,
    "bln": 9,
    "tn": 12,
    "百": 2,
    "千": 3,
    "万": 4,
    "亿": 8,
}
_SCALE_LETTERS = {"k": 3, "K": 3, "M": 6, "B": 9}
# A word of scale. In 千克, 千米 and 千瓦, the 千 is the "kilo" of a unit.
_SCALE = rf"(?:{'|'.join(_SCALES)})s?(?![a-z])(?!(?<=千)[克米瓦])"
_PI = Decimal("3.141592653589793238462643383")
_ROOTS = {"√": 2, "∛": 3, "∜": 4}
# One number in a respelled text, with its sign, root, fraction, exponent, percent sign or scale.
# `whole` and `under` are the 2 and the 4 of "2 1/4". `european` has a decimal comma or dots
# between its thousands.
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

# The patterns below tell that a number is only a part of something larger, which is not read.
_OPERAND = r"(?:[\d)}%π²³]|\b[b-z])"
# The text before a number ends in an operator, a comparison, a function or a LaTeX command.
_FORMULA_BEFORE = re.compile(
    rf"""(?:
        {_OPERAND} [ ]? [-+*×·÷] | \w [ ] [+*×÷] [ ] | \d [ ]? x | [\w)}}] [ ]? / | \d [:.] (?=\Z)
        | [\^±≤≥≠√∛∜] | \w [ ] [<>]=? | \}}\{{ | \d [ ]? {_SCALE}
        | \\ (?!boxed|fbox) [a-z]+ (?:\[\d\])? \{{ | \\ (?:times|cdot|div|pm|[lg]eq?|neq?)
        | (?<![A-Za-z]) (?: (?:arc)?(?:sin|cos|tan)h? | log | ln | exp | sqrt )
    ) [ ]? [({{]? [$€£¥₹]? \Z""",
    re.VERBOSE,
)
# The text after a number starts with a power, an operator or a variable.
_FORMULA_AFTER = re.compile(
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
# The # stands for that number.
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
        """Tell whether this number is the wanted one, within a tolerance in the wanted unit.

        Against a bare number, 25% is both 25 and 0.25.
        """
        with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
            ours = self._read_against(wanted)
            theirs = wanted._read_against(self)
            value = converted(ours.value, ours.unit, theirs.unit)
            if value is None or not (self.is_whole and wanted.is_whole):
                return False
            gaps = [value - theirs.value]
            if ours.percent != theirs.percent:
                without_percent = theirs if ours.percent else ours
                if without_percent.unit and is_unit(without_percent.unit):
                    return False
                shift = -2 if ours.percent else 2
                gaps.append(ours.value.scaleb(shift) - theirs.value)
            return any(abs(gap) <= tolerance for gap in gaps)

    def _read_against(self, other: Numeral) -> Numeral:
        """Read 300K as kelvins if the other number is a temperature, and else as 300,000."""
        if self.letter and not self.unit and other.unit and is_unit(other.unit):
            unscaled = self.value.scaleb(-_SCALE_LETTERS[self.letter])
            if converted(unscaled, self.letter, other.unit) is not None and not other.letter:
                return Numeral(unscaled, unit=self.letter)
        return self

    def with_unit(self) -> str:
        return f"{self} {self.unit}".strip()

    def __str__(self) -> str:
        is_short = abs(self.value.adjusted()) < 20
        text = f"{self.value:f}" if is_short else f"{self.value}"
        if self.percent:
            text += "%"
        return text


def numbers(text: str) -> list[Numeral]:
    r"""List the numbers in a text. A comma groups thousands only before exactly three digits.

    >>> [str(n) for n in numbers(r"-\$4{,}200.50 in 3-5 days, 1 1/4, 2,5 or 1.5 million")]
    ['-4200.50', '3', '5', '1.25', '2.5', '1500000']
    """
    with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
        return [_read(match) for match in _NUMBER.finditer(respelled(text))]


def last_number(text: str) -> Numeral | None:
    last = deque(_NUMBER.finditer(respelled(text)), maxlen=1)
    if not last:
        return None
    with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
        return _read(last[0])


@lru_cache(maxsize=4096)
def only_number(text: str) -> Numeral | None:
    """Give the number, if the text is one and nothing else. A code such as 007 is not."""
    figure = respelled(text).strip().removeprefix("+").strip("$€£¥₹ ")
    if not _NUMBER.fullmatch(figure) or re.match(r"0\d", figure):
        return None
    return last_number(text)


def is_same_number(one: str, other: str) -> bool:
    """Tell whether two short texts are each one number and nothing else, and the same one."""
    if max(len(one), len(other)) >= 40:
        return False
    second = only_number(other)
    first = only_number(one) if second is not None else None
    if first is None or second is None:
        return False
    return first.percent == second.percent and first.within(second)


def _read(match: re.Match[str]) -> Numeral:
    """Read a match of `_NUMBER`, together with the text around it."""
    before = match.string[max(match.start() - 30, 0) : match.start()]
    after = match.string[match.end() : match.end() + 60]
    is_part = (
        _denominator(match) == 0
        or _FORMULA_BEFORE.search(before)
        or _RANGE_START.search(before)
        or _FORMULA_AFTER.match(after)
        or _MIXED_UNITS.search(f"{before}#{after[:8].lstrip()}")
    )
    unit = ""
    if not match["percent"]:
        currency_after_minus = (match["minus"] or "").removeprefix("-")
        unit = unit_around(before + currency_after_minus, after)
    return Numeral(
        _value(match),
        percent=bool(match["percent"]),
        unit=unit,
        letter=_scale_letter(match),
        is_whole=not is_part,
    )


def _value(match: re.Match[str]) -> Decimal:
    digits = match["digits"]
    if match["european"]:
        digits = digits.replace(".", "").replace(",", ".")
    value = Decimal(re.sub("[, ]", "", digits))
    if match["exponent"]:
        value = value.scaleb(int(match["exponent"]))
    if match["power"] and value:
        value **= int(match["power"])
    if match["root"]:
        rounded = +value  # to the context's precision
        root = rounded ** (1 / Decimal(_ROOTS[match["root"]]))
        value = root * Decimal(match["times"] or 1)
    if denominator := _denominator(match):
        value = value / denominator + Decimal(match["whole"] or 0)
    if match["pi"]:
        value *= _PI
    if match["root"] or match["pi"]:
        value = Context(prec=20, Emax=MAX_EMAX).normalize(value)  # so that √8 is 2√2
    if shift := _powers_of_ten(match):
        value = value.scaleb(shift)
    if match["minus"]:
        value = value.copy_negate()
    return value


def _denominator(match: re.Match[str]) -> Decimal | None:
    if not match["under"]:
        return None
    return Decimal(match["under"].replace(",", ""))


def _scale_letter(match: re.Match[str]) -> str:
    return (match["letter"] or "").strip()


def _powers_of_ten(match: re.Match[str]) -> int:
    """Add up the scales after a number, such as "hundred thousand" or "k"."""
    scale_words = re.findall(_SCALE, (match["scales"] or "").lower())
    from_words = sum(_SCALES[word.removesuffix("s")] for word in scale_words)
    return from_words + _SCALE_LETTERS.get(_scale_letter(match), 0)
