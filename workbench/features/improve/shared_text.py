"""Finds the text that an app's system prompts have in common, whatever the case."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.core.captured import replaced
from workbench.core.case import Case, inputs_of
from workbench.features.blame.pieces import Piece, pieces
from workbench.util.values import as_text

FEWEST_CASES = 3  # that must have sent a text, for it to count as the app's own
_TELLING = 12  # characters; two texts do not share so many by chance
# A date, a time or an id. All cases of one run may have the same, and the next run another.
_VOLATILE = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|\d{10}|(?=[a-f]*\d)[0-9a-f]{12}")
_MARK = "\0"


class Sent(NamedTuple):
    """The system prompts of the answers to one case, as the app's code wrote them."""

    case: Case
    texts: Sequence[str]


class SharedPrompt(NamedTuple):
    """One of an app's prompts: each form in which it was sent, and the passages in all of those."""

    texts: list[str]
    passages: list[str]


@dataclass
class _Forms:
    """The forms of one prompt that have been seen so far."""

    common: set[str]  # sentences
    texts: dict[str, None] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)


def shared_prompts(sent: Sequence[Sent], replacements: Mapping[str, str]) -> list[SharedPrompt]:
    """The prompts that have passages to tune. `replacements` are the variant's own."""
    prompts: list[SharedPrompt] = []
    for forms in _grouped(sent):
        if len(forms.cases) < FEWEST_CASES:
            continue
        texts = list(forms.texts)
        fixed = {sentence for sentence in forms.common if not is_volatile(sentence)}
        if len(forms.cases) < len(sent):
            fixed = {sentence for sentence in fixed if not _is_of_cases(sentence, forms.cases)}
        passages = [
            passage
            for passage in _passages(texts, fixed)
            if all(_can_be_replaced(passage, text, replacements) for text in texts)
        ]
        if passages and all(passages != known.passages for known in prompts):
            prompts.append(SharedPrompt(texts, passages))
    return prompts


def is_volatile(text: str) -> bool:
    """Whether a text has a time, an id or this year in it, and so may be another on each run."""
    return bool(_VOLATILE.search(text)) or time.strftime("%Y") in text


def _sentences(text: str) -> list[Piece]:
    return [piece for piece in pieces(text, set()) if piece.body]


def _grouped(sent: Sequence[Sent]) -> list[_Forms]:
    """Sort the texts by the prompt that they are forms of. No two of one case go together."""
    sentences = {
        text: {piece.body for piece in _sentences(text)} for each in sent for text in each.texts
    }
    usual = _sent_by_several(sent, sentences)
    groups: list[_Forms] = []
    for case, texts in sent:
        own = {text: sentences[text] & usual for text in texts}
        matches = _best_matches(own, groups)
        for text, common in own.items():
            if not common:
                continue
            if text not in matches:
                matches[text] = len(groups)
                groups.append(_Forms(common))
            forms = groups[matches[text]]
            forms.common &= common
            forms.texts[text] = None
            forms.cases.append(case)
    return groups


def _sent_by_several(sent: Sequence[Sent], sentences: Mapping[str, set[str]]) -> set[str]:
    case_ids = defaultdict(set)
    for case, texts in sent:
        for text in texts:
            for sentence in sentences[text]:
                case_ids[sentence].add(case.id)
    return {sentence for sentence, ids in case_ids.items() if len(ids) >= FEWEST_CASES}


def _best_matches(own: Mapping[str, set[str]], groups: Sequence[_Forms]) -> dict[str, int]:
    """Pair texts with the indexes of groups, those with the most in common first."""
    sizes = {}
    for text, sentences in own.items():
        for index, forms in enumerate(groups):
            size = sum(map(len, sentences & forms.common))
            if size >= _TELLING or forms.common <= sentences:
                sizes[text, index] = (size, -len(sentences ^ forms.common))
    matches: dict[str, int] = {}
    for text, index in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if text not in matches and index not in matches.values():
            matches[text] = index
    return matches


def _is_of_cases(sentence: str, cases: Iterable[Case]) -> bool:
    """Whether each of these cases has the sentence in a field, or a long field in the sentence."""

    def overlaps(value: str) -> bool:
        return sentence in value or (len(value) >= _TELLING and value in sentence)

    return all(any(map(overlaps, map(as_text, inputs_of(case.fields).values()))) for case in cases)


def _passages(texts: Sequence[str], fixed: Collection[str]) -> list[str]:
    """The longest runs of fixed sentences that every text has."""
    runs = [""]
    for piece in _sentences(texts[0]):
        longer = runs[-1] + piece.lead + piece.body
        if piece.body not in fixed:
            runs.append("")
        elif runs[-1] and all(longer in text for text in texts):
            runs[-1] = longer
        else:
            runs.append(piece.body)
    return [run for run in runs if run]


def _can_be_replaced(passage: str, text: str, replacements: Mapping[str, str]) -> bool:
    """Whether a passage stands once, and no replacement reaches over one of its ends."""
    marked = replaced(text, {**replacements, passage: _MARK})
    if marked.count(_MARK) != 1:
        return False
    return marked.replace(_MARK, replaced(passage, replacements)) == replaced(text, replacements)
