"""Users' regular expressions, run under a time limit."""

from functools import lru_cache

import regex

from workbench.core.errors import InputError
from workbench.util.values import quote

TIME_LIMIT = 1.0  # seconds for one pattern on one text


@lru_cache(maxsize=2048)
def compile_pattern(pattern: str, ignore_case: bool = False) -> regex.Pattern[str]:
    """Compile a user's pattern. Raises InputError if it is not valid."""
    flags = regex.IGNORECASE if ignore_case else 0
    try:
        return regex.compile(pattern, flags)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{quote(pattern)} is not a valid regex: {error}. "
            "Put a backslash before a bracket or another symbol that is meant literally."
        ) from None


def matches(pattern: regex.Pattern[str], text: str) -> list[regex.Match[str]]:
    """Every match in a text. Raises TimeoutError if the search takes too long."""
    try:
        return list(pattern.finditer(text, timeout=TIME_LIMIT))
    except TimeoutError:
        raise _too_slow(pattern) from None


def first_match(pattern: regex.Pattern[str], text: str) -> regex.Match[str] | None:
    """The first match in a text, if any. Raises TimeoutError if the search takes too long."""
    try:
        return pattern.search(text, timeout=TIME_LIMIT)
    except TimeoutError:
        raise _too_slow(pattern) from None


def _too_slow(pattern: regex.Pattern[str]) -> TimeoutError:
    return TimeoutError(
        f"the regex {quote(pattern.pattern)} ran for over {TIME_LIMIT:g} s; "
        "look for nested repeats such as (a+)+"
    )


def extract(pattern: str, text: str) -> str | None:
    """The first group (or else the whole) of the last match; None if nothing matches.

    >>> extract(r"Label: (\\w+)", "Label: a? No. Label: b")
    'b'
    """
    all_matches = matches(compile_pattern(pattern), text)
    if not all_matches:
        return None
    # A pattern such as (.*) also matches the empty text after its real match.
    last = next((match for match in reversed(all_matches) if match[0]), all_matches[-1])
    return next((group for group in last.groups() if group is not None), last[0])
