"""The grader of multiple-choice questions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from string import ascii_uppercase
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from workbench.core.case import AllCases, Case
from workbench.core.errors import InputError
from workbench.core.grade import Grade, no_answer
from workbench.graders.answers import accepted, bare, plain
from workbench.graders.attempt import Attempt
from workbench.graders.base import ValueGrader
from workbench.graders.conclusion import concluded
from workbench.graders.labels import (
    Phrases,
    affirmed,
    is_denied,
    unless_lone_denial,
    verdict,
    words,
)
from workbench.util.choices import Choice, choices_in, choices_of
from workbench.util.values import quote, to_json

# An option's letter as people write it: B, (b), [B] or b.
_WRITTEN_LETTER = re.compile(r"[(\[]?([A-Za-z])[)\]]?\.?")
# A letter on its own, and not in a word, in "e.g.", "it's", "°C" or "C++".
_LONE_LETTER = re.compile(
    r"(?<![0-9A-Za-zÀ-ɏ°])(?<![A-Za-z][.'-])[A-Za-z](?![0-9A-Za-zÀ-ɏ+#]|[.'-][A-Za-z])"
)
# A letter, and the text after it in group 1, as in "A) Paris".
_LETTER_AND_TEXT = re.compile(r"\W*[A-Za-z][\s.):*-]+(.+)")
_NEXT_WORD = re.compile(r" +[\"'*_$]*(\w+)")
# Before one of these words, an "A" or an "I" is a letter and not a word.
_AFTER_A_LETTER = {"is", "and", "or", "because", "since", "as", "seems", "fits", "looks", "with"}
_FEWEST_LETTERS = 5  # that an answer may name, where the options are not known


class ChoiceQuestion(NamedTuple):
    """The options of one case, and which of them are right."""

    choices: list[Choice]
    expected: list[str]  # letters


def written_letter(text: str) -> str | None:
    """Give the letter in upper case, if the text is only an option's letter.

    >>> written_letter("(b)"), written_letter("be")
    ('B', None)
    """
    match = _WRITTEN_LETTER.fullmatch(text.strip())
    return match[1].upper() if match else None


def options_of(case: Case) -> list[Choice]:
    """Give a case's options, from its fields or else from the text of its input."""
    return choices_of(case.fields) or choices_in(case.input)


def numbering(questions: Sequence[tuple[list[Choice], str]]) -> int | str | None:
    """Tell how expected values name an option: by its "text", or by a number from 0 or from 1.

    Each question is a case's options and one value that it expects. The result is None where the
    values do not settle it, as with numbers that fit both ways of counting.
    """
    if all(_is_text_of_an_option(value, choices) for choices, value in questions):
        if all(written_letter(value) for _, value in questions):
            return None
        return "text"
    numbered = [(choices, value) for choices, value in questions if _is_option_number(value)]
    if any(int(value) == 0 for _, value in numbered):
        return 0
    if any(int(value) == len(choices) for choices, value in numbered):
        return 1
    return None


def _is_text_of_an_option(value: str, choices: list[Choice]) -> bool:
    return bare(value) in (bare(choice.text) for choice in choices)


def _is_option_number(value: str) -> bool:
    return value.isdecimal() and len(value) < 3


class OfOptions(ValueGrader):
    """A grader that looks for a question's options in the answer."""

    numbered_from: Annotated[int, Field(ge=0, le=1)] | None = Field(
        default=None,
        description=(
            "The number of the first option, 0 or 1, for cases that give the right option as a "
            "number. By default it is worked out from the suite's cases, where they show it."
        ),
        examples=[1],
    )

    @property
    def reads_only_answer(self) -> bool:
        return True

    def question(self, case: Case, others: AllCases) -> ChoiceQuestion:
        """Give the case's options, and the letters of the right ones."""
        key = to_json([type(self).__name__, "options", self.value])
        choices = options_of(case)
        values = self.options_expected(case)
        if not choices:
            last = others.once(f"{key} letters", lambda: self._last_letter(others.cases))
            choices = [Choice(letter, "") for letter in ascii_uppercase if letter <= last]
        style: int | str | None = self.numbered_from
        if style is None:
            style = others.once(key, lambda: numbering(list(self._questions(others.cases))))
        try:
            return ChoiceQuestion(choices, [_letter_of(value, choices, style) for value in values])
        except InputError as error:
            raise self.misfit(case, str(error)) from None

    def options_expected(self, case: Case) -> list[str]:
        """Give the right options, as the case names them: by letter, number or text."""
        expected: list[str] = self.bind(case)
        return expected

    def _questions(self, cases: Sequence[Case]) -> Iterator[tuple[list[Choice], str]]:
        for case in cases:
            with suppress(InputError):
                choices = options_of(case)
                yield from ((choices, value) for value in self.options_expected(case))

    def _last_letter(self, cases: Sequence[Case]) -> str:
        """Give the last letter that an answer may name, where the options are not known."""
        letters = [written_letter(value) or "A" for _, value in self._questions(cases)]
        return max([*letters, ascii_uppercase[_FEWEST_LETTERS - 1]])


class MultipleChoice(OfOptions):
    """Passes when the answer picks the right option of a multiple-choice question.

    The answer may give the option's letter or its text. The value is the right option's letter,
    text or number. The options come from the case's `choices` or `options` field, from columns such
    as A, B and C, or from the lettered lines of its input.

    Example:
        {type: choice, value: "{{ answer_key }}"}
    """

    value_hint: ClassVar[str] = "the right option's letter, number or text"

    def convert(self, value: object) -> list[str]:
        if value == []:
            raise InputError(f"the list is empty. Give {self.value_hint}.")
        return [option.strip() for option in accepted(value)]

    def bind_in_suite(self, case: Case, others: AllCases) -> ChoiceQuestion:
        return self.question(case, others)

    def unanswered(self, value: ChoiceQuestion) -> Grade:
        return no_answer(expected=value.expected[0], predicted=None)

    def grade(self, attempt: Attempt, value: ChoiceQuestion) -> Grade:
        named = concluded(attempt.answer, lambda text: _named(text, value.choices))
        return verdict(named, value.expected, "option")


def _letter_of(value: str, choices: list[Choice], style: int | str | None) -> str:
    """Give the letter of the option that an expected value names. `style` is from `numbering`."""
    letters = [choice.letter for choice in choices]
    by_text = [
        choice.letter for choice in choices if choice.text and bare(choice.text) == bare(value)
    ]
    if style == "text" and by_text:
        return by_text[0]
    for choice in choices:
        if choice.key == value:
            return choice.letter
    letter = written_letter(value)
    if letter in letters:
        return str(letter)
    if _is_option_number(value):
        if not isinstance(style, int):
            raise InputError(
                f"the expected option is {value}, but the first option could be 0 or 1. "
                "Set `numbered_from` to 0 or 1 on the grader."
            )
        index = int(value) - style
        if 0 <= index < len(letters):
            return letters[index]
    else:
        named = by_text or _named(value, choices)
        if len(named) == 1:
            return named[0]
    raise InputError(
        f"{quote(value)} is not one of the case's options, {letters[0]} to {letters[-1]}. "
        "Give the letter of the right option."
    )


def _named(answer: str, choices: list[Choice]) -> list[str]:
    """List the letters that an answer gives or, with none, those of the options that it spells."""
    text = plain(answer, ignore_case=False)
    by_text = _letters_by_text(choices)
    by_bare_text = {bare(option): letter for option, letter in by_text.items()}
    if bare(text) in by_bare_text:
        return [by_bare_text[bare(text)]]
    for choice in choices:
        if _is_letter_with_its_text(text, choice):
            return [choice.letter]
    mentions = _letters_mentioned(_without_options(text, by_text), choices)
    letters = unless_lone_denial(mentions)
    if not letters:
        return [by_text[option] for option in Phrases(by_text).named(text)]
    # "A) Paris" names two options, if Paris is B.
    if beside := _LETTER_AND_TEXT.fullmatch(text.strip()):
        other = by_bare_text.get(bare(beside[1]))
        if other and other not in letters:
            letters.append(other)
    return letters


def _is_letter_with_its_text(text: str, choice: Choice) -> bool:
    """Tell whether a text is a whole option, such as "A. C", whose own text may be a letter."""
    if not choice.text:
        return False
    return words(text) in (words(f"{choice.letter}{sign} {choice.text}") for sign in ".):")


def options_affirmed(answer: str, choices: list[Choice]) -> list[str]:
    """List the letter of each option that an answer gives or spells, and does not deny."""
    text = plain(answer, ignore_case=False)
    by_text = _letters_by_text(choices)
    letters = affirmed(_letters_mentioned(_without_options(text, by_text), choices))
    if letters:
        return letters
    return [by_text[option] for option in affirmed(Phrases(by_text).mentioned(text))]


def _letters_by_text(choices: list[Choice]) -> dict[str, str]:
    """Map each option's text to its letter, unless the text is itself a letter.

    Where two options have the same text, the first one counts.
    """
    return {
        choice.text: choice.letter
        for choice in reversed(choices)
        if choice.text and not written_letter(choice.text)
    }


def _without_options(text: str, options: Iterable[str]) -> str:
    """Blank out the options' texts, so that "Vitamin C" names no letter."""
    for option in sorted(options, key=len, reverse=True):
        pattern = rf"(?<!\w){re.escape(plain(option, ignore_case=False))}(?!\w)"
        text = re.sub(pattern, "…", text, flags=re.IGNORECASE)
    return text


def _letters_mentioned(text: str, choices: list[Choice]) -> Mapping[str, bool]:
    """Map each option's letter in the text to whether it ever stands there without being denied."""
    known = {choice.letter for choice in choices}
    mentions: dict[str, bool] = {}
    for match in _LONE_LETTER.finditer(text):
        letter = match[0].upper()
        if letter in known and not _is_word(match):
            before = words(text[max(match.start() - 60, 0) : match.start()])
            after = words(text[match.end() : match.end() + 40])
            mentions[letter] = mentions.get(letter, False) or not is_denied(before, after)
    return mentions


def _is_word(match: re.Match[str]) -> bool:
    """Tell whether a lone letter is the article "a" or the pronoun "I"."""
    letter = match[0]
    if letter not in "aAiI":
        return False
    following = _NEXT_WORD.match(match.string, match.end())
    if not following or following[1].lower() in _AFTER_A_LETTER:
        return False
    if letter != "A":
        return True
    if re.fullmatch("[B-J]", following[1]):  # as in "A C"
        return False
    # The article has a capital only at the start of a sentence.
    before = match.string[: match.start()][-20:].rstrip(" *_\"'")
    return not before or before[-1] in ".:!?\n-…)"
