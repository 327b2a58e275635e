"""Builds the override with which an app sends other texts than those that its code has."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

from workbench.core.captured import replaced

# A sentence or a line with the space before it, or else the space at the end.
_PIECE = re.compile(r"\s*\S[^\n]*?(?:[.!?](?=\s)|[。！？；]|(?=\n)|\Z)|\s+\Z")


def replacements_for(wanted: Mapping[str, str]) -> dict[str, str]:
    """Pairs for `replace` that turn each of these texts into the one that it maps to.

    They are as short as they can be, so they also fit a prompt that has another case's text in it.

    >>> replacements_for({"Be kind. Be brief. Case 1": "Be kind. Be exact. Case 1"})
    {'Be brief.': 'Be exact.'}
    """
    changed = {text: new for text, new in wanted.items() if text and text != new}
    pairs: dict[str, str] = {}
    for text, new in changed.items():
        if replaced(text, pairs) != new:
            pairs |= _changed_stretches(text, new)
    if all(replaced(text, pairs) == new for text, new in wanted.items() if text):
        return pairs
    # A text that must stay as it is may hold one that must change. It is then its own replacement.
    holding = {text: text for text in wanted if any(old in text for old in changed)}
    return holding | changed


def _changed_stretches(text: str, new_text: str) -> dict[str, str]:
    """Each stretch that differs, with as many pieces around it as make it unique."""
    old = _PIECE.findall(text)
    new = _PIECE.findall(new_text)
    pairs = {}
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            continue
        replacement = "".join(new[new_start:new_end])
        while not _stands_once("".join(old[start:end]), text):
            if start > 0:
                start -= 1
                replacement = old[start] + replacement
            else:
                replacement += old[end]
                end += 1
        stretch = "".join(old[start:end])
        lead = stretch.removesuffix(stretch.lstrip())
        if replacement.startswith(lead) and _stands_once(stretch.lstrip(), text):
            stretch = stretch.lstrip()
            replacement = replacement.removeprefix(lead)
        pairs[stretch] = replacement
    return pairs


def _stands_once(part: str, text: str) -> bool:
    return bool(part) and text.count(part) == 1
