"""Figures as people read them, the same in the terminal, the notebook and the report."""

import math
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """A count with its noun, in the singular or the plural.

    >>> counted(1, "case"), counted(1200, "case")
    ('1 case', '1,200 cases')
    """
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def percent(rate: float | None) -> str:
    """A rate as a percentage, which is never rounded to 0% or 100%.

    >>> percent(0.636), percent(0.5), percent(0.99999), percent(None)
    ('63.6%', '50%', '99.9%', '–')
    """
    if rate is None:
        return "–"
    if 0 < rate < 1:
        rate = min(max(rate, 0.001), 0.999)
    return f"{rate * 100:.1f}".removesuffix(".0") + "%"


def decimal(value: float | None) -> str:
    """A number with two decimals, or a dash if it is unknown."""
    if value is None:
        return "–"
    return f"{value:.2f}"


def dollars(cost: float | None) -> str:
    """A cost to the cent, or finer if it takes that to show two significant digits.

    >>> dollars(1234.5), dollars(0.000123), dollars(0), dollars(None)
    ('$1,234.50', '$0.00012', '$0', 'unknown')
    """
    if cost is None:
        return "unknown"
    if not cost:
        return "$0"
    magnitude = math.floor(math.log10(abs(cost)))
    decimals = max(2, 1 - magnitude)
    return f"${cost:,.{decimals}f}"


def p_value(p: float) -> str:
    """A p-value to two significant digits, or a bound if it is very small.

    >>> p_value(0.70688), p_value(0.0022), p_value(5e-12)
    ('p = 0.71', 'p = 0.0022', 'p < 0.001')
    """
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def interval(low: float | None, high: float | None) -> str:
    """An interval of rates in whole percent, or an empty text if either end is unknown."""
    if low is None or high is None:
        return ""
    return f"{100 * low:.0f}–{100 * high:.0f}%"


def ago(seconds: float) -> str:
    """An age in its largest whole unit.

    >>> ago(5), ago(7300), ago(90_000)
    ('under a minute ago', '2 hours ago', '1 day ago')
    """
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "under a minute ago"


def figure(value: float | None) -> str:
    """A number of any size, to about three digits.

    >>> figure(0.8), figure(12.345), figure(1234.5), figure(0.000123)
    ('0.800', '12.3', '1,234', '0.000123')
    """
    if value is None:
        return "–"
    size = abs(value)
    if size >= 1e12 or 0 < size < 0.01:
        return f"{value:.3g}"
    if size >= 100:
        return f"{value:,.0f}"
    if size >= 10:
        return f"{value:.1f}"
    if size > 1:
        return f"{value:.2f}"
    return f"{value:.3f}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """Join names as a sentence does. Those past `most` are only counted.

    >>> listed(["a"]), listed(["a", "b", "c"]), listed(["a", "b", "c", "d"], most=2)
    ('a', 'a, b and c', 'a, b and 2 more')
    """
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    all_but_last = ", ".join(names[:-1])
    return " and ".join(part for part in (all_but_last, *names[-1:]) if part)


def duration(milliseconds: float) -> str:
    """A short time, in the unit that suits it.

    >>> duration(12.4), duration(2440)
    ('12 ms', '2.4 s')
    """
    if milliseconds < 100:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:,.1f} s"
