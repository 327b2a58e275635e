"""Dates, compared as dates."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import ClassVar, NamedTuple

from workbench.core.errors import InputError
from workbench.core.grade import Grade
from workbench.graders.answers import plain
from workbench.graders.attempt import Attempt
from workbench.graders.base import ValueGrader
from workbench.util.values import as_text, quote

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_ZONE = r"(?: ?(?:Z|UTC|[-+]\d\d:?\d\d))?"
_TIME = rf"(?P<time>(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?{_ZONE})?"
_DATE = re.compile(
    r"(?<![\w.])(?:(?P<iso>\d{4}([-/.])\d\d?\2\d\d?|(?:19|20)\d\d[01]\d[0-3]\d)"
    r"|\d\d?([-/.])\d\d?\3(?:\d{4}|\d\d)"
    rf"|{_DAY}[- ](?:of )?{_MONTH},?[- ](?:\d{{4}}|\d\d)|{_MONTH} {_DAY},? \d{{4}}){_TIME}(?!\w)",
    re.IGNORECASE | re.ASCII,
)
_WEEKDAY = re.compile(r"\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? (?:the )?", re.IGNORECASE)
# A month's name between other separators, as in 02/JAN/2017, 02JAN17, 2017-Jan-02 and Jan.2.2017.
_NAME = r"(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?P<rest>[a-z]{0,6})"
_YEAR, _NTH, _GAP = r"(?P<year>\d{4})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?: ?[-/._,] ?| )"
_NAMED_MONTHS = [
    re.compile(rf"(?<![\w.]){order}(?!\d)", re.IGNORECASE)
    for order in (
        rf"{_YEAR}{_GAP}?{_NAME}\.?{_GAP}?{_NTH}(?!,? \d{{4}})",
        rf"{_NTH}{_GAP}?{_NAME}\.?{_GAP}?{_YEAR}",
        rf"{_NTH}(?P<gap>[/._]?){_NAME}(?P=gap)(?P<year>\d\d)",
        rf"{_NAME}\.?{_GAP}?{_NTH}{_GAP}{_YEAR}",
    )
]
_CJK = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日号일]?")


class Moment(NamedTuple):
    when: datetime
    has_time: bool

    def matches(self, other: "Moment") -> bool:
        """Whether the other is this one, as closely as this one is given."""
        if not self.has_time:
            return self.when.date() == other.when.date()
        if self.when.tzinfo and other.when.tzinfo:
            return self.when.astimezone(UTC) == other.when.astimezone(UTC)
        return other.has_time and self.when.replace(tzinfo=None) == other.when.replace(tzinfo=None)


@lru_cache(maxsize=4096)
def readings(text: str, day_first: bool | None) -> tuple[Moment, ...]:
    """What the last date in a text may mean: two things if the day and the month could swap.

    >>> [str(each.when.date()) for each in readings("Due 03/04/2025.", None)]
    ['2025-03-04', '2025-04-03']
    """
    from dateutil import parser

    found = list(_DATE.finditer(_evened(text)))[-1:]
    moments = []
    for date in found:
        orders = [False] if date["iso"] else [False, True] if day_first is None else [day_first]
        for order in orders:
            with suppress(ValueError, OverflowError):
                when = parser.parse(date[0].upper(), dayfirst=order)
                moments.append(Moment(when, bool(date["time"])))
    return tuple(dict.fromkeys(moments))


def is_date(value: object) -> bool:
    """Whether a value is a date with its year in full, and could be no code or version number."""
    if not (isinstance(value, str) and 8 <= len(value) <= 40) or value.isdecimal():
        return False
    text = _evened(value).strip()
    return bool(
        _DATE.fullmatch(text) and re.search(r"(1[6-9]|2[01])\d\d", text) and readings(text, None)
    )


def is_only_a_date(text: str) -> bool:
    """Whether a text is one date, with at most its weekday."""
    return bool(_DATE.fullmatch(_WEEKDAY.sub("", _evened(text).strip()).rstrip(".")))


def _evened(text: str) -> str:
    text = _CJK.sub(r" \1-\2-\3 ", plain(text, ignore_case=False))
    for pattern in _NAMED_MONTHS:
        text = pattern.sub(r"\g<day> \g<month>\g<rest> \g<year>", text)
    return re.sub(r"(?<= \d{4}):(?=\d\d:)", " ", text)  # before the time, in a server's log


def compare_dates(wanted: str, got: str, day_first: bool | None) -> Grade:
    expected, found = readings(wanted, day_first), readings(got, day_first)
    if not found:
        return Grade(False, 0.0, f"expected {wanted}, got no date")
    fits = [one.matches(other) for one in expected for other in found]
    if all(fits) or (len(fits) == 4 and expected == found):
        return Grade(True, 1.0, f"the same date as {wanted}")
    unclear = quote(got if len(found) > 1 else wanted, 40)
    hint = f"; {unclear} may have the day or the month first, which `day_first` settles"
    return Grade(False, 0.0, f"expected {wanted}, got {quote(got, 40)}{hint * any(fits)}")


class DateEquals(ValueGrader):
    """The last date in the answer is the value's, however each is spelled."""

    day_first: bool | None = None

    value_hint: ClassVar[str] = "a date"

    def convert(self, value: object) -> str:
        if not readings(text := as_text(value), self.day_first):
            raise InputError(f"{quote(text)} is not a date. Write it like 2025-03-04.")
        return text

    def grade(self, attempt: Attempt, value: str) -> Grade:
        return compare_dates(value, attempt.answer, self.day_first)
