"""The grader of multiple-choice questions."""

import re
from collections.abc import Iterable, Iterator, Sequence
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
from workbench.graders.labels import Phrases, is_denied, verdict, words
from workbench.util.choices import Choice, choices_in, choices_of
from workbench.util.values import quote, to_json

_WRITTEN_LETTER = re.compile(r"[(\[]?([A-Za-z])[)\]]?\.?")
_LETTER = re.compile(
    r"(?<![0-9A-Za-zÀ-ɏ°])(?<![A-Za-z][.'-])[A-Za-z](?![0-9A-Za-zÀ-ɏ+#]|[.'-][A-Za-z])"
)
_NEXT_WORD = re.compile(r" +[\"'*_$]*(\w+)")
# After these, an "A" or an "I" is a letter and not a word.
_AFTER_A_LETTER = {"is", "and", "or", "because", "since", "as", "seems", "fits", "looks", "with"}
_FEWEST_LETTERS = 5  # that an answer may name, where the options are not known


class ChoiceQuestion(NamedTuple):
    choices: list[Choice]
    expected: list[str]  # letters


def written_letter(text: str) -> str | None:
    """
    >>> written_letter("(b)"), written_letter("be")
    ('B', None)
    """
    found = _WRITTEN_LETTER.fullmatch(text.strip())
    return found[1].upper() if found else None


def options_of(case: Case) -> list[Choice]:
    return choices_of(case.fields) or choices_in(case.input)


def numbering(questions: Sequence[tuple[list[Choice], str]]) -> int | str | None:
    """How a set's expected values name an option: by its "text", or by a number from 0 or 1.

    It is None where they are numbers that fit both.
    """
    if all(bare(value) in (bare(c.text) for c in choices) for choices, value in questions):
        return None if all(written_letter(value) for _, value in questions) else "text"
    numbers = [(int(v), len(choices)) for choices, v in questions if v.isdecimal() and len(v) < 3]
    if any(number == 0 for number, _ in numbers):
        return 0
    return 1 if any(number == size for number, size in numbers) else None


class OfOptions(ValueGrader):
    """A grader that looks for a question's options in the answer."""

    numbered_from: Annotated[int, Field(ge=0, le=1)] | None = None  # where a number is expected

    def question(self, case: Case, others: AllCases) -> ChoiceQuestion:
        key = to_json([type(self).__name__, "options", self.value])
        choices, values = options_of(case), self.options_expected(case)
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
        expected: list[str] = self.bind(case)
        return expected

    def _questions(self, cases: Sequence[Case]) -> Iterator[tuple[list[Choice], str]]:
        for case in cases:
            with suppress(InputError):
                choices = options_of(case)
                yield from ((choices, value) for value in self.options_expected(case))

    def _last_letter(self, cases: Sequence[Case]) -> str:
        letters = [written_letter(value) or "A" for _, value in self._questions(cases)]
        return max([*letters, ascii_uppercase[_FEWEST_LETTERS - 1]])


class MultipleChoice(OfOptions):
    """The one option that the answer names, by its letter or its text, is the expected one."""

    value_hint: ClassVar[str] = "the right option's letter, number or text"

    def convert(self, value: object) -> list[str]:
        if value == []:
            raise InputError(f"the list is empty. Give {self.value_hint}.")
        return [each.strip() for each in accepted(value)]

    def bind_among(self, case: Case, others: AllCases) -> ChoiceQuestion:
        return self.question(case, others)

    def unanswered(self, value: ChoiceQuestion) -> Grade:
        return no_answer(expected=value.expected[0], predicted=None)

    def grade(self, attempt: Attempt, value: ChoiceQuestion) -> Grade:
        named = concluded(attempt.answer, lambda text: _named(text, value.choices))
        return verdict(named, value.expected, "option")


def _letter_of(value: str, choices: list[Choice], style: int | str | None) -> str:
    letters = [choice.letter for choice in choices]
    by_text = [c.letter for c in choices if c.text and bare(c.text) == bare(value)]
    by_key = [c.letter for c in choices if c.key == value]
    if found := (style == "text" and by_text) or by_key:
        return found[0]
    if (letter := written_letter(value)) in letters:
        return str(letter)
    if value.isdecimal() and len(value) < 3:
        if not isinstance(style, int):
            raise InputError(
                f"{value} may count the options from 0 or from 1. Say which, with `numbered_from`."
            )
        if 0 <= int(value) - style < len(letters):
            return letters[int(value) - style]
    elif len(named := by_text or _named(value, choices)) == 1:
        return named[0]
    raise InputError(
        f"{quote(value)} is none of its options, {letters[0]} to {letters[-1]}. Give its letter."
    )


def _named(answer: str, choices: list[Choice]) -> list[str]:
    """The letters that an answer gives or, with none, those of the options that it spells."""
    text, spelled = plain(answer, ignore_case=False), _by_text(choices)
    whole = {bare(option): letter for option, letter in spelled.items()}
    if bare(text) in whole:
        return [whole[bare(text)]]
    for choice in choices:  # as in "A. C", where the option is itself a letter
        if choice.text and words(text) in (
            words(f"{choice.letter}{s} {choice.text}") for s in ".):"
        ):
            return [choice.letter]
    letters = _letters(_without_options(text, spelled), choices)
    given = list(letters) if len(letters) > 1 or any(letters.values()) else []
    if not given:
        return [spelled[option] for option in Phrases(spelled).named(text)]
    beside = re.fullmatch(r"\W*[A-Za-z][\s.):*-]+(.+)", text.strip())
    other = whole.get(bare(beside[1])) if beside else None  # as in "A) Paris", where Paris is B
    return [*given, other] if other and other not in given else given


def options_affirmed(answer: str, choices: list[Choice]) -> list[str]:
    """The letter of each option that an answer gives or spells, and does not deny."""
    text, spelled = plain(answer, ignore_case=False), _by_text(choices)
    letters = _letters(_without_options(text, spelled), choices)
    found = [letter for letter, is_affirmed in letters.items() if is_affirmed]
    texts = Phrases(spelled).mentioned(text)
    return found or [spelled[option] for option, is_affirmed in texts.items() if is_affirmed]


def _by_text(choices: list[Choice]) -> dict[str, str]:
    return {c.text: c.letter for c in reversed(choices) if c.text and not written_letter(c.text)}


def _without_options(text: str, options: Iterable[str]) -> str:
    """So that "Vitamin C" names no letter."""
    for option in sorted(options, key=len, reverse=True):
        pattern = rf"(?<!\w){re.escape(plain(option, ignore_case=False))}(?!\w)"
        text = re.sub(pattern, "…", text, flags=re.IGNORECASE)
    return text


def _letters(text: str, choices: list[Choice]) -> dict[str, bool]:
    """Each option's letter in the text, and whether it stands there once without being denied."""
    known = {choice.letter for choice in choices}
    found: dict[str, bool] = {}
    for match in _LETTER.finditer(text):
        if (letter := match[0].upper()) in known and not _is_word(match):
            before = words(text[max(match.start() - 60, 0) : match.start()])
            after = words(text[match.end() : match.end() + 40])
            found[letter] = found.get(letter, False) or not is_denied(before, after)
    return found


def _is_word(letter: re.Match[str]) -> bool:
    """Whether it is the article or the pronoun."""
    following = _NEXT_WORD.match(letter.string, letter.end())
    if letter[0] not in "aAiI" or not following or following[1].lower() in _AFTER_A_LETTER:
        return False
    if letter[0] == "A" and re.fullmatch("[B-J]", following[1]):  # as in "A C"
        return False
    before = letter.string[: letter.start()][-20:].rstrip(" *_\"'")
    return letter[0] != "A" or not before or before[-1] in ".:!?\n-…)"
