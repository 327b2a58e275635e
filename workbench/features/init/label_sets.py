"""Whether a table's rows each expect several labels at once, which is a task for `set`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.graders.choice import options_of
from workbench.graders.label_set import expected_labels, is_option, joined_letters
from workbench.graders.labels import Words, words
from workbench.util.lists import listed_values
from workbench.util.values import as_text, data_in

MOST_LABELS = 200
LONGEST_LABEL = 10  # words
LABEL_COLUMN = re.compile("label|class|categor|intent|sentiment|topic|标签", re.IGNORECASE)
_ACCEPTED_COLUMN = re.compile("alias|accept|synonym|answers|references", re.IGNORECASE)


def picks_options(cases: Sequence[Case]) -> bool:
    """Tell whether every case expects only options, and some expect several or none."""
    counts = set()  # how many options the cases expect
    all_have_options = True
    for case in cases:
        options = options_of(case)
        picked = _picked_options(case)
        if not all(is_option(value, options) for value in picked):
            return False
        counts.add(len(picked))
        if not options:
            all_have_options = False
    if counts <= {1} or counts == {0}:
        return False
    are_apart = any(len(labels_in(case)) > 1 for case in cases)  # "AB" alone may be a blood group
    return all_have_options or are_apart or len(counts) > 2


def lists_labels(cases: Sequence[Case], column: str) -> bool:
    """Tell whether the cases list labels, and not the accepted spellings of one answer.

    A label comes again and again, in different sets. The spellings of one answer do not.
    """
    items = _expected_items(cases)
    if any(isinstance(item, list | dict) for item in items):
        return False
    label_sets = [frozenset(map(words, labels_in(case))) for case in cases]
    # For each label, how many different sets have it.
    set_counts: Counter[Words] = Counter(chain.from_iterable(set(label_sets)))
    if not 0 < len(set_counts) <= MOST_LABELS or max(map(len, set_counts)) > LONGEST_LABEL:
        return False
    if all(len(labels) == 1 for labels in label_sets):
        return False
    is_label_column = bool(LABEL_COLUMN.search(column))
    has_letters = any(map(str.isalpha, "".join(map(as_text, items))))
    if not is_label_column and not has_letters:
        return False

    listed_with_others = set(
        chain.from_iterable(labels for labels in label_sets if len(labels) > 1)
    )
    recurring = sum(set_counts[label] > 1 for label in listed_with_others)
    are_bracketed = all(as_text(case.expected).startswith(("[", "{")) for case in cases)
    if not are_bracketed:  # a comma may be only punctuation, so more evidence is needed
        if not listed_with_others or 2 * recurring < len(listed_with_others):
            return False
        return is_label_column or 2 * len(set_counts) <= len(cases)
    if is_label_column:
        return True
    if _ACCEPTED_COLUMN.search(column):
        return False
    return frozenset() in label_sets or 3 * recurring >= len(listed_with_others)


def labels_in(case: Case) -> list[str]:
    """Give the labels that a case expects."""
    try:
        return expected_labels(case.expected)
    except InputError:
        return listed_values(data_in(case.expected))


def _expected_items(cases: Sequence[Case]) -> list[object]:
    """Give all the expected values, with each list taken apart."""
    items = []
    for case in cases:
        data = data_in(case.expected)
        if isinstance(data, list):
            items += data
        elif data:
            items.append(data)
    return items


def _picked_options(case: Case) -> list[str]:
    """Give the options that a case expects. "AC" stands for A and C."""
    values = labels_in(case)
    if len(values) == 1:
        return joined_letters(values[0]) or values
    return values
