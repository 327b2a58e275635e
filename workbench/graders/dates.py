"""The grader of dates, and how it reads a date in its many spellings."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import product
from typing import ClassVar, NamedTuple

from pydantic import Field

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
# A date as 2025-03-04 or 20250304 (the group `iso`), 4/3/25, 4th of March 2025 or March 4, 2025.
# A time may follow.
_DATE = re.compile(
    r"(?<![\w.])(?:(?P<iso>\d{4}([-/.])\d\d?\2\d\d?|(?:19|20)\d\d[01]\d[0-3]\d)"
    r"|\d\d?([-/.])\d\d?\3(?:\d{4}|\d\d)"
    rf"|{_DAY}[- ](?:of )?{_MONTH},?[- ](?:\d{{4}}|\d\d)|{_MONTH} {_DAY},? \d{{4}}){_TIME}(?!\w)",
    re.IGNORECASE | re.ASCII,
)
_FULL_YEAR = re.compile(r"(1[6-9]|2[01])\d\d")  # from 1600 to 2199
_WEEKDAY = re.compile(r"\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? (?:the )?", re.IGNORECASE)
_MONTH_NAME = r"(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?P<rest>[a-z]{0,6})"
_YEAR = r"(?P<year>\d{4})"
_NTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"(?: ?[-/._,] ?| )"
# A month's name between other separators, as in 2017-Jan-02, 02/JAN/2017, 02JAN17 and Jan.2.2017.
_NAMED_MONTHS = [
    re.compile(rf"(?<![\w.]){order}(?!\d)", re.IGNORECASE)
    for order in (
        rf"{_YEAR}{_GAP}?{_MONTH_NAME}\.?{_GAP}?{_NTH}(?!,? \d{{4}})",
        rf"{_NTH}{_GAP}?{_MONTH_NAME}\.?{_GAP}?{_YEAR}",
        rf"{_NTH}(?P<gap>[/._]?){_MONTH_NAME}(?P=gap)(?P<year>\d\d)",
        rf"{_MONTH_NAME}\.?{_GAP}?{_NTH}{_GAP}{_YEAR}",
    )
]
# A Chinese, Japanese or Korean date, such as 2025年3月4日.
_CJK = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日号일]?")


class Moment(NamedTuple):
    """A date as it was read from a text, with or without a time of day."""

    when: datetime
    has_time: bool

    def matches(self, other: "Moment") -> bool:
        """Tell whether the other moment is this one, as closely as this one is given."""
        if not self.has_time:
            return self.when.date() == other.when.date()
        if self.when.tzinfo and other.when.tzinfo:
            return self.when.astimezone(UTC) == other.when.astimezone(UTC)
        return other.has_time and self.when.replace(tzinfo=None) == other.when.replace(tzinfo=None)


@lru_cache(maxsize=4096)
def readings(text: str, day_first: bool | None) -> tuple[Moment, ...]:
    """Give what the last date in a text may mean: two things if the day and month could swap.

    >>> [str(each.when.date()) for each in readings("Due 03/04/2025.", None)]
    ['2025-03-04', '2025-04-03']
    """
    from dateutil import parser

    dates = list(_DATE.finditer(_respelled(text)))
    if not dates:
        return ()
    date = dates[-1]
    moments = []
    for is_day_first in _orders_to_try(date, day_first):
        with suppress(ValueError, OverflowError):
            when = parser.parse(date[0].upper(), dayfirst=is_day_first)
            moments.append(Moment(when, has_time=bool(date["time"])))
    return tuple(dict.fromkeys(moments))


def _orders_to_try(date: re.Match[str], day_first: bool | None) -> list[bool]:
    """List the ways to read a date, each as whether its day comes before its month."""
    if date["iso"]:
        return [False]
    if day_first is None:
        return [False, True]
    return [day_first]


def is_date(value: object) -> bool:
    """Tell whether a value is a date with its year in full, which no id or version resembles."""
    if not isinstance(value, str) or not 8 <= len(value) <= 40 or value.isdecimal():
        return False
    text = _respelled(value).strip()
    return bool(_DATE.fullmatch(text) and _FULL_YEAR.search(text) and readings(text, None))


def is_only_a_date(text: str) -> bool:
    """Tell whether a text is one date, with at most its weekday."""
    without_weekday = _WEEKDAY.sub("", _respelled(text).strip())
    return bool(_DATE.fullmatch(without_weekday.rstrip(".")))


def _respelled(text: str) -> str:
    """Rewrite the less usual spellings of a date into those that `_DATE` matches."""
    text = _CJK.sub(r" \1-\2-\3 ", plain(text, ignore_case=False))
    for pattern in _NAMED_MONTHS:
        text = pattern.sub(r"\g<day> \g<month>\g<rest> \g<year>", text)
    return re.sub(r"(?<= \d{4}):(?=\d\d:)", " ", text)  # before the time, in a server's log


def compare_dates(wanted: str, got: str, day_first: bool | None) -> Grade:
    """Pass if the two texts give the same date however they are read, or are ambiguous alike."""
    wanted_readings = readings(wanted, day_first)
    got_readings = readings(got, day_first)
    if not got_readings:
        return Grade(False, 0.0, f"expected {wanted}, got no date")
    fits = [one.matches(other) for one, other in product(wanted_readings, got_readings)]
    are_ambiguous_alike = len(wanted_readings) == 2 and wanted_readings == got_readings
    if all(fits) or are_ambiguous_alike:
        return Grade(True, 1.0, f"the same date as {wanted}")
    reason = f"expected {wanted}, got {quote(got, 40)}"
    if any(fits):
        ambiguous = got if len(got_readings) > 1 else wanted
        reason += (
            f"; {quote(ambiguous, 40)} may have the day or the month first, "
            "which `day_first` settles"
        )
    return Grade(False, 0.0, reason)


class DateEquals(ValueGrader):
    """Passes when the last date in the answer is the expected date.

    The two may be written differently, as in `2026-03-04` and `4 March 2026`. The names of months
    must be English. If the value has a time of day, the answer must have that time too.

    Example:
        {type: date, day_first: true}
    """

    day_first: bool | None = Field(
        default=None,
        description=(
            "How to read a date such as 03/04/2026: `true` for 3 April, `false` for 4 March. By "
            "default such a date fails as ambiguous, unless the answer and the value both write "
            "it that way."
        ),
        examples=[True],
    )

    value_hint: ClassVar[str] = "a date"

    @property
    def reads_only_answer(self) -> bool:
        return True

    def convert(self, value: object) -> str:
        text = as_text(value)
        if not readings(text, self.day_first):
            raise InputError(f"{quote(text)} is not a date. Write it like 2025-03-04.")
        return text

    def grade(self, attempt: Attempt, value: str) -> Grade:
        return compare_dates(value, attempt.answer, self.day_first)
