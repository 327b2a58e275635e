"""Checks that discard a rewritten prompt if it cheats or would not work."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import DEFAULT_USER, Variant
from workbench.templating.prompts import render_prompt
from workbench.templating.template import template
from workbench.util.values import as_text

_LONG_INPUT = 16  # characters; such a text is not in a prompt by chance
_SHORTEST_TELLING_ANSWER = 4  # characters


class Discarded(Exception):
    """What a writer gave cannot be used. The message says why, in a few words."""


def check_rewrite(
    new: Variant, old: Variant, *, dev: Sequence[Case], shown: Iterable[Case]
) -> None:
    """Raise Discarded if a rewrite is unfit. `shown` are the dev cases that the writer has seen."""
    if _editable_text(new).split() == _editable_text(old).split():
        raise Discarded("changes nothing")
    try:
        _check_variables(new, old, dev[0])
        render_prompt(new, dev[0])
    except InputError:
        raise Discarded("is no valid template") from None
    check_pastes_no_case(new, old, dev=dev, shown=shown)


def check_pastes_no_case(
    new: Variant, old: Variant, *, dev: Sequence[Case], shown: Iterable[Case]
) -> None:
    if _pastes_a_case(_editable_text(new), _editable_text(old), dev=dev, shown=shown):
        raise Discarded("pastes in a case")


def _editable_text(variant: Variant) -> str:
    tools = as_text(variant.params.get("tools"))
    return " ".join([variant.system or "", variant.user or "", tools])


def _check_variables(new: Variant, old: Variant, case: Case) -> None:
    """Raise Discarded unless both read the same fields. The new one may also read `input`."""
    for part in ("system", "user"):
        old_names = _required_names(old, part)
        new_names = _required_names(new, part)
        if not old_names <= new_names:
            raise Discarded("drops a template variable")
        added = new_names - old_names
        added |= _optional_names(new, part, case) - _optional_names(old, part, case)
        if added - {"input"}:
            raise Discarded("uses another field of the case")


def _required_names(variant: Variant, part: str) -> set[str]:
    text = getattr(variant, part)
    if part == "user" and text is None:
        text = DEFAULT_USER
    return set(template(text or "", variant.syntax).required)


def _optional_names(variant: Variant, part: str, case: Case) -> set[str]:
    """The names in single braces, which are fields only where the case has them."""
    text = getattr(variant, part) or ""
    return {name for name in template(text, variant.syntax).optional if name in case}


def _pastes_a_case(new: str, old: str, *, dev: Sequence[Case], shown: Iterable[Case]) -> bool:
    """Whether `new` adds a long input, an input with its answer, or an answer of one case alone."""

    def is_added(text: str) -> bool:
        return bool(text.strip()) and _occurrences(text, new) > _occurrences(text, old)

    answer_counts = Counter(as_text(case.expected).casefold() for case in dev)
    answers_are_labels = 2 * len(answer_counts) <= answer_counts.total()
    for case in shown:
        expected = as_text(case.expected)
        if is_added(case.input):
            if len(case.input) >= _LONG_INPUT:
                return True
            if len(case.input) > 1 and is_added(expected):
                return True
        is_unique = not answers_are_labels and answer_counts[expected.casefold()] == 1
        if is_unique and len(expected) >= _SHORTEST_TELLING_ANSWER and is_added(expected):
            return True
    return False


def _occurrences(phrase: str, text: str) -> int:
    """Count a phrase in a text, as whole words, whatever the letter case and the spacing."""
    as_whole_words = rf"(?<!\w){re.escape(_normalised(phrase))}(?!\w)"
    return len(re.findall(as_whole_words, _normalised(text)))


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split())
