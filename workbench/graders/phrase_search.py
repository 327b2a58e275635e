"""Searching a text for a phrase that starts at a word and has its numbers whole."""

import regex

from workbench.graders.answers import UNSPACED

# Arabic and Hebrew have spaces, but join articles and prepositions to the front of a word.
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Arabic}}\p{{Hebrew}}ー]\d]"
_LETTER_OR_DIGIT = regex.compile(rf"{_LETTER}|\d", regex.V1)
_ESCAPE = regex.compile(r"\\[nrt]\Z")  # a line break inside JSON
# A prefix that turns a word into its opposite, as in "non-refundable".
_NEGATING = regex.compile(r"\b(?:non[- ]|(?:un|not|anti|dis)-)\Z", regex.IGNORECASE)
_AMOUNT = regex.compile(r"\p{Sc}?\d")  # \p{Sc} is any currency sign
# A minus sign before an amount. A hyphen after a word or a number is none.
_MINUS = regex.compile(r"(?:\A|[^\w)%-])-\p{Sc}?\Z")
# What makes the number before it larger, as in 50k, 5e3 or 50 million.
_SCALE = regex.compile(
    r"(?:[kmb]|e[-+]?\d+)\b(?![/²³])|\s?(?:bn|mn|hundred|thousand|[mb]illion|trillion)\b|[万亿]",
    regex.IGNORECASE,
)
_FIGURES = regex.compile(r"(?<![\w.])\.\d+|\d+(?:[.,]\d+)*")
_GROUPED = regex.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")  # as in 1,000,000 or 1,00,000
_LIST_ITEM = regex.compile("[^,]+")
_NO_CENTS = regex.compile(r"[.,]00?")
_AROUND = 60  # characters on each side of a match that can bear on it


def stands_in(phrase: str, text: str) -> bool:
    """Tell whether the phrase is in the text from the start of a word, with its numbers whole.

    >>> stands_in("refund", "refunded"), stands_in("safe", "unsafe"), stands_in("$50", "$500")
    (True, False, False)
    """
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        before = text[max(start - _AROUND, 0) : start]
        after = text[end : end + _AROUND]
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
    """Tell whether a number at either end of the phrase is the same number in the text."""
    if _AMOUNT.match(phrase) and _MINUS.search(before):
        return False
    starts_with_digit = phrase[0].isdecimal()
    ends_with_digit = phrase[-1].isdecimal()
    if not (starts_with_digit or ends_with_digit):
        return True
    if ends_with_digit and _SCALE.match(after) and not _is_metres(before + phrase, after):
        return False
    text = before + phrase + after
    phrase_start = len(before)
    phrase_end = phrase_start + len(phrase)
    for number_start, number_end in _number_spans(text):
        if starts_with_digit and number_start < phrase_start < number_end:
            return False
        if ends_with_digit and number_start < phrase_end < number_end:
            return bool(_NO_CENTS.fullmatch(text, phrase_end, number_end))  # $50.00 is $50
    return True


def _is_metres(number: str, after: str) -> bool:
    """Tell whether an `m` follows that means metres. It is a million only after money."""
    return after[0] in "mM" and not regex.search(r"\p{Sc} ?[\d.,]+\Z", number)


def _number_spans(text: str) -> list[tuple[int, int]]:
    """List where each number starts and ends. In `[1,2]` and `1,2,3`, the commas part a list."""
    spans = []
    for figures in _FIGURES.finditer(text):
        start, end = figures.span()
        is_bracketed = text[start - 1 : start] == "["
        is_list = figures[0].count(",") > 1 and not _GROUPED.fullmatch(figures[0])
        if is_bracketed or is_list:
            spans += [item.span() for item in _LIST_ITEM.finditer(text, start, end)]
        else:
            spans.append((start, end))
    return spans
