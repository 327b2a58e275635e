"""The units and currencies that go with numbers. Physical units are converted by pint."""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pint import Unit, UnitRegistry

# Each currency, and what it is called. A name such as `$` can mean several.
_CURRENCIES = {
    "USD": "$ us$ dollar buck 美元",
    "CAD": "$ c$ ca$ dollar",
    "AUD": "$ a$ au$ dollar",
    "NZD": "$ nz$ dollar",
    "HKD": "$ hk$ dollar",
    "SGD": "$ s$ dollar",
    "MXN": "$ peso",
    "BRL": "r$ reais",
    "EUR": "€ euro 欧元",
    "GBP": "£ 英镑",
    "JPY": "¥ yen 円 日元",
    "CNY": "¥ yuan rmb 元",
    "INR": "₹ rupee rs",
    "KRW": "₩ 원",
    "RUB": "₽ ruble rouble",
    "CHF": "franc",
    "SEK": "kr",
    "NOK": "kr",
    "DKK": "kr",
    "PLN": "zł zloty",
    "ZAR": "rand",
}
# Each small coin, and the currencies of which it is a hundredth.
_HUNDREDTHS = {"cent": "$ €", "¢": "$ €", "pence": "£", "penny": "£ $", "pennies": "£ $"}
_CHINESE = {
    "毫克": "mg",
    "克": "g",
    "千克": "kg",
    "公斤": "kg",
    "吨": "tonne",
    "毫升": "ml",
    "升": "l",
    "毫米": "mm",
    "厘米": "cm",
    "米": "m",
    "千米": "km",
    "公里": "km",
    "秒": "s",
    "分钟": "min",
    "小时": "hour",
    "天": "day",
    "年": "year",
}
# Each pattern of a unit's name, and how pint spells that.
_SPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"^(?:° ?|degrees? )?(?:(?-i:C)|(?<=.)c|celsius|centigrade)$", "degC"),
        (r"^(?:° ?|degrees? )?(?:(?-i:F)|(?<=.)f|fahrenheit)$", "degF"),
        (r"^(?:square|sq\.?) (\w+)", r"\1²"),
        (r"^(?:cubic|cu\.?) (\w+)", r"\1³"),
        (r"^(?:fl\.? oz|fluid ounces?)", "floz"),
        (r"^(nautical|light|metric) ", r"\1_"),
        (r" per ", "/"),
        (r"^(?-i:([kMGT])b)$", r"\1bit"),
        (r"^(?-i:KB)$", "kB"),
        (r"^°$", "degree"),
        (r"^mos?$", "month"),
    )
]
# Words of a sentence, which would pass for a unit by their length, their plural or pint's prefixes.
_SMALL_WORDS = """
    a an the as at by if is it of on or so to up we he i and are but can did due far for had has her
    his its may nor not now off our out per she too was who yet you all any new old big does this
    plus thus less unless across besides always means gives makes equals remains seems fits times
    point points
"""
_NO_UNITS = frozenset(_SMALL_WORDS.split())

_CODES = "|".join(_CURRENCIES)
_NAME = r"(?:[^\W\d_\u2e80-\ud7ff]|[⁻°])+"  # letters, but not Chinese, Japanese or Korean ones
_CURRENCY_BEFORE = re.compile(rf"(?:(?:\b[A-Z]{{1,2}})?\$|[€£¥₹₩₽]|\b(?:{_CODES}|RMB|Rs\.?)) ?-?\Z")
# What may be a unit after a number: a currency, a Chinese unit, a temperature's scale, or any word,
# as in "mg", "square feet" or "km per hour".
_UNIT_AFTER = re.compile(
    rf"""[ -]? (
        [$€£¥₹₩₽¢] (?!\d) | [美欧日]?元 | 英镑 | 円 | 원
        | {"|".join(sorted(_CHINESE, key=len, reverse=True))}
        | (?: °[ ]? | degrees?[ ] ) (?i: celsius | centigrade | fahrenheit | [cf] ) \b
        | (?! in[ ]\w )
          (?i: (?: square | cubic | (?:sq|cu|fl)\.? | fluid | nautical | light | metric ) [ ] )?
          {_NAME} (?: (?: [/·] | [ ]per[ ] ) {_NAME} ){{0,3}}
    )""",
    re.VERBOSE,
)


_PER = re.compile(rf"(?: ?/ ?| per )({_NAME})")  # as in "/kg" or " per month"


class _Money(NamedTuple):
    currencies: frozenset[str]  # that its name can mean
    worth: Decimal = Decimal(1)  # in the currency's main unit


def unit_around(before: str, after: str) -> str:
    """Give the currency before a number, or else the word after it, which may be a unit.

    >>> unit_around("costs $", " each"), unit_around("", " km/h."), unit_around("", " in all")
    ('$', 'km/h', '')
    """
    word = _word_after(after)
    sign = _CURRENCY_BEFORE.search(before)
    if not sign or _money(word):
        return word
    currency = sign[0].strip(" -.")
    if per := _PER.match(after):
        return f"{currency}/{per[1]}"
    return currency


def _word_after(after: str) -> str:
    """Give the word after a number, unless it is a small word of the sentence."""
    match = _UNIT_AFTER.match(after)
    if not match:
        return ""
    word = match[1]
    if word.casefold().partition(" ")[0] in _NO_UNITS and word != "A":  # A is for amperes
        return ""
    return word


def is_unit(word: str) -> bool:
    """Tell whether a word after a number says what it measures or counts, and is not mere prose."""
    return _is_known(word) or _is_symbol(word) or word.endswith("s")


def converted(value: Decimal, unit: str, wanted: str) -> Decimal | None:
    """Give the value in the wanted unit, or None if it measures something else.

    >>> converted(Decimal(5000), "mg", "g"), converted(Decimal(5), "€", "$")
    (Decimal('5'), None)
    """
    if not (unit and wanted) or _is_same_name(unit, wanted):
        return value
    our_money = _money(unit)
    their_money = _money(wanted)
    if our_money or their_money:
        if {unit, wanted} in ({"£", "pounds"}, {"£", "pound"}, {"GBP", "pounds"}):
            return value
        if our_money and their_money:
            amount = value * our_money.worth / their_money.worth
            if our_money.currencies.isdisjoint(their_money.currencies):
                return None
            # A price for each pound becomes one for each kilogram as kilograms become pounds.
            return converted(amount, _denominator(wanted), _denominator(unit))
    else:
        source = _physical(unit)
        target = _physical(wanted)
        if source is not None and target is not None:
            return _by_pint(value, source, target)
    is_one_a_rate = f"{unit} {wanted}".replace(" per ", "/").count("/") == 1
    if is_one_a_rate:  # as in 5 mg per tablet, against 5 mg
        return converted(value, _numerator(unit), _numerator(wanted))
    if _are_different_units(unit, wanted):
        return None
    return value


def _are_different_units(one: str, other: str) -> bool:
    """Tell whether two words that cannot be converted are both units, so that they conflict."""
    if _is_known(one) or _is_known(other):
        return is_unit(one) and is_unit(other)
    return _is_symbol(one) and _is_symbol(other)


def _is_same_name(one: str, other: str) -> bool:
    """Tell whether two names need no conversion.

    MG is mg, though Mg is not. "20 degrees" is on whichever scale the other is.
    """
    first, second = sorted((one, other))
    if first == second or (second.islower() and first == second.upper()):
        return True
    scales = [_scale_of_degrees(one), _scale_of_degrees(other)]
    return None not in scales and "" in scales


def _scale_of_degrees(name: str) -> str | None:
    """Give the "C" of "°C", an empty text for bare degrees, and None for any other unit."""
    match = re.fullmatch("(?:°|degrees?) ?(.*)", name)
    return match[1] if match else None


def _numerator(unit: str) -> str:
    return re.split("/| per ", unit)[0]


def _denominator(unit: str) -> str:
    return unit.replace(" per ", "/").partition("/")[2]


def _is_known(word: str) -> bool:
    return bool(_money(word)) or _physical(word) is not None


def _is_symbol(word: str) -> bool:
    """Tell whether a word looks like a unit's symbol, such as IU or mg/dose."""
    return 0 < len(word) <= 3 or "/" in word


@lru_cache(maxsize=1024)
def _money(word: str) -> _Money | None:
    """Give the money that a unit names, or None if it names none."""
    name = _numerator(word).casefold()
    for spelling in (name, name.removesuffix("s")):
        if spelling in _HUNDREDTHS:
            return _Money(_currencies_called(*_HUNDREDTHS[spelling].split()), Decimal("0.01"))
        if currencies := _currencies_called(spelling):
            return _Money(currencies)
    return None


def _currencies_called(*names: str) -> frozenset[str]:
    return frozenset(
        code
        for code, known in _CURRENCIES.items()
        if {code.casefold(), *known.split()}.intersection(names)
    )


@cache
def _registry() -> UnitRegistry[Any]:
    from pint import UnitRegistry

    return UnitRegistry()


@lru_cache(maxsize=1024)
def _physical(word: str) -> Unit | None:
    """Give the physical unit that a word names, or None if pint knows none."""
    name = _CHINESE.get(word, word)
    for pattern, plain in _SPELLINGS:
        name = pattern.sub(plain, name)
    for spelling in (name, name.lower()):
        with suppress(Exception):  # pint's parser raises many kinds, for a word that is no unit
            return _registry().parse_units(spelling)
    return None


def _by_pint(value: Decimal, source: Unit, target: Unit) -> Decimal | None:
    from pint import PintError

    try:
        result = _registry().Quantity(float(value), source).to(target).magnitude
    except (PintError, ArithmeticError, ValueError):
        return None
    exact = Decimal(f"{result:.12g}")  # without the error of binary fractions
    return exact if exact.is_finite() else None
