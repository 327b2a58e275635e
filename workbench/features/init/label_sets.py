"""Whether a table's rows each expect several labels at once, which is a task for `set`."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.graders.choice import options_of
from workbench.graders.label_set import expected_labels, is_option, joined_letters
from workbench.graders.labels import Words, words
from workbench.util.lists import listed_values
from workbench.util.values import as_text, data_in

MOST_LABELS, LONGEST_LABEL = 200, 10  # labels; words
LABEL_COLUMN = re.compile("label|class|categor|intent|sentiment|topic|标签", re.IGNORECASE)
_ACCEPTED_COLUMN = re.compile("alias|accept|synonym|answers|references", re.IGNORECASE)


def picks_options(cases: Sequence[Case]) -> bool:
    """Whether every case expects only options, and some expect several or none."""
    picks = [(options_of(case), _options_in(case)) for case in cases]
    fit = all(is_option(value, choices) for choices, values in picks for value in values)
    has_options = all(choices for choices, _ in picks)
    are_apart = any(len(labels_in(case)) > 1 for case in cases)  # "AB" alone may be a blood group
    sizes = {len(values) for _, values in picks}
    return (
        fit and bool(sizes - {1}) and sizes != {0} and (has_options or are_apart or len(sizes) > 2)
    )


def lists_labels(cases: Sequence[Case], column: str) -> bool:
    """Labels come again and again in other company. The spellings of one answer do not."""
    data = [data_in(case.expected) or [] for case in cases]
    items = [item for each in data for item in (each if isinstance(each, list) else [each])]
    if any(isinstance(item, list | dict) for item in items):
        return False
    rows = [frozenset(map(words, labels_in(case))) for case in cases]
    company: Counter[Words] = Counter(label for row in set(rows) for label in row)
    if not 0 < len(company) <= MOST_LABELS or max(map(len, company)) > LONGEST_LABEL:
        return False
    if all(len(row) == 1 for row in rows):
        return False
    is_named = bool(LABEL_COLUMN.search(column))
    if not is_named and not any(map(str.isalpha, "".join(map(as_text, items)))):
        return False
    listed = {label for row in rows if len(row) > 1 for label in row}
    recurring = sum(company[label] > 1 for label in listed)
    if not all(as_text(case.expected).startswith(("[", "{")) for case in cases):
        return 2 * recurring >= len(listed) > 0 and (is_named or 2 * len(company) <= len(rows))
    if _ACCEPTED_COLUMN.search(column) and not is_named:
        return False
    return is_named or frozenset() in rows or 3 * recurring >= len(listed)


def labels_in(case: Case) -> list[str]:
    with suppress(InputError):
        return expected_labels(case.expected)
    return listed_values(data_in(case.expected))


def _options_in(case: Case) -> list[str]:
    values = labels_in(case)
    return (joined_letters(values[0]) or values) if len(values) == 1 else values
