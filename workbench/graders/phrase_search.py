"""Whether a text holds a phrase from the start of a word, with its numbers whole."""

import regex

from workbench.graders.answers import UNSPACED

# Arabic and Hebrew have spaces, but join articles and prepositions to the front of a word.
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Arabic}}\p{{Hebrew}}ー]\d]"
_LETTER_OR_DIGIT = regex.compile(rf"{_LETTER}|\d", regex.V1)
_ESCAPE = regex.compile(r"\\[nrt]\Z")  # a line break inside JSON
_NEGATING = regex.compile(r"\b(?:non[- ]|(?:un|not|anti|dis)-)\Z", regex.IGNORECASE)
_AMOUNT = regex.compile(r"\p{Sc}?\d")
_MINUS = regex.compile(r"(?:\A|[^\w)%-])-\p{Sc}?\Z")
_SCALE = regex.compile(
    r"(?:[kmb]|e[-+]?\d+)\b(?![/²³])|\s?(?:bn|mn|hundred|thousand|[mb]illion|trillion)\b|[万亿]",
    regex.IGNORECASE,
)
_FIGURES = regex.compile(r"(?<![\w.])\.\d+|\d+(?:[.,]\d+)*")
_GROUPED = regex.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")
_NO_CENTS = regex.compile(r"[.,]00?")
_AROUND = 60  # characters on each side of a match that can bear on it


def stands_in(phrase: str, text: str) -> bool:
    """
    >>> stands_in("refund", "refunded"), stands_in("safe", "unsafe"), stands_in("$50", "$500")
    (True, False, False)
    """
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        before, after = text[max(start - _AROUND, 0) : start], text[end : end + _AROUND]
        if _starts_a_word(before, phrase) and _has_whole_numbers(before, phrase, after):
            return True
        start = text.find(phrase, start + 1)
    return False


def _starts_a_word(before: str, phrase: str) -> bool:
    if not _LETTER_OR_DIGIT.match(phrase) or _ESCAPE.search(before):
        return True
    if before[-1:].isdecimal():  # "5kg" has the word kg
        return not phrase[0].isdecimal()
    return not (_LETTER_OR_DIGIT.match(before[-1:]) or _NEGATING.search(before))


def _has_whole_numbers(before: str, phrase: str, after: str) -> bool:
    if _AMOUNT.match(phrase) and _MINUS.search(before):
        return False
    if phrase[-1].isdecimal() and _SCALE.match(after) and not _is_metres(before + phrase, after):
        return False
    text, start, end = before + phrase + after, len(before), len(before) + len(phrase)
    for first, last in _number_spans(text):
        if phrase[0].isdecimal() and first < start < last:
            return False
        if phrase[-1].isdecimal() and first < end < last:
            return bool(_NO_CENTS.fullmatch(text, end, last))
    return True


def _is_metres(number: str, after: str) -> bool:
    """An `m` is a million only after an amount of money."""
    return after[0] in "mM" and not regex.search(r"\p{Sc} ?[\d.,]+\Z", number)


def _number_spans(text: str) -> list[tuple[int, int]]:
    """Where each number starts and ends. In `[1,2]` and `1,2,3`, the commas part a list."""
    spans = []
    for found in _FIGURES.finditer(text):
        is_bracketed = text[found.start() - 1 : found.start()] == "["
        if is_bracketed or (found[0].count(",") > 1 and not _GROUPED.fullmatch(found[0])):
            spans += [part.span() for part in regex.compile("[^,]+").finditer(text, *found.span())]
        else:
            spans.append(found.span())
    return spans
