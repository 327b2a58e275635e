"""What form a table's expected values have: the grader for it, and a prompt that asks for it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from workbench.core.case import Case, with_fields
from workbench.core.errors import InputError, suggest
from workbench.features.init.label_sets import (
    LABEL_COLUMN,
    LONGEST_LABEL,
    MOST_LABELS,
    labels_in,
    lists_labels,
    picks_options,
)
from workbench.graders.answers import accepted, bare, final_answer
from workbench.graders.choice import numbering, options_of, written_letter
from workbench.graders.labels import Words, words
from workbench.graders.numerals import only_number
from workbench.suite.weak_graders import is_prose
from workbench.util.values import Json, as_text, data_in, natural_order, quote, to_json

_USUAL_LABELS = (
    {"yes", "no", "maybe"},
    {"true", "false"},
    {"valid", "invalid"},
    {"positive", "negative", "neutral"},
)
_OTHER_GRADERS = "judge (a model decides), similarity (close wording) or contains (a phrase in it)"
_OR_ANY_ONE = (
    "A row lists several answers, and a reply must name all of them and no others. "
    "If any one of them is enough, use --grader {}."
)
_OR_ALL = (
    "A row lists several answers, and any one of them passes. "
    "If a reply must name all of them and no others, use --grader set."
)
_MOST_KEYS = 50  # of an object, in the outline that a prompt shows
_TYPE_NAMES = {bool: "true or false", str: "text", type(None): "null"}


class AnswerForm(NamedTuple):
    """A form of answer: the grader that checks it, and the prompt that asks for it."""

    grader: Json
    why: str  # why this grader was chosen
    prompt: str
    doubt: str = ""  # what could not be told from the values, and what the choices are
    params: Mapping[str, Any] = {}


def form_of(cases: Sequence[Case], column: str, grader: str | None) -> AnswerForm:
    """Tell the form of the answers from the cases that expect something.

    `column` is the name of the answers' column, and `grader` is the type that the user asked for.
    """
    if grader is not None:
        if grader not in _FORMS:
            raise InputError(f"init cannot set up the grader {grader!r}. {suggest(grader, _FORMS)}")
        return _FORMS[grader](cases)._replace(why="you asked for it")
    form = _likeliest_form(cases, column)
    takes_any_one = form.grader["type"] in ("label", "choice", "number", "exact")
    if takes_any_one and any(len(accepted(case.expected)) > 1 for case in cases):
        return _with_doubt(form, _OR_ALL)
    return form


def _with_doubt(form: AnswerForm, doubt: str) -> AnswerForm:
    return form._replace(doubt=f"{doubt} {form.doubt}".strip())


def _likeliest_form(cases: Sequence[Case], column: str) -> AnswerForm:
    if all(map(_expects_fields, cases)):
        return _fields_form(cases)
    if picks_options(cases):
        return _with_doubt(_set_form(cases), _OR_ANY_ONE.format("choice"))
    if lists_labels(cases, column):
        return _with_doubt(_set_form(cases), _OR_ANY_ONE.format("label"))
    if all(map(_expects_json, cases)):
        return _json_form(cases)
    if all(map(_expects_an_option, cases)) and not all(map(_may_expect_a_plain_number, cases)):
        return _choice_form(cases)
    if all(map(_expects_a_letter, cases)) and not LABEL_COLUMN.search(column):
        return _choice_form(cases)
    if all(map(_has_number, _accepted_answers(cases))):
        if _are_numbered_labels(cases, column):
            return _label_form(cases)
        return _number_form(cases)
    if _are_labels(cases, column):
        return _label_form(cases)
    return _exact_form(cases)


def _expected_text(case: Case) -> str:
    return as_text(case.expected).strip()


def _accepted_answers(cases: Iterable[Case]) -> Iterator[str]:
    for case in cases:
        yield from accepted(case.expected)


def _expects_fields(case: Case) -> bool:
    data = data_in(case.expected)
    return isinstance(data, dict) and bool(data)


def _expects_json(case: Case) -> bool:
    """Tell whether JSON is expected. A list of texts is taken for the answers that are accepted."""
    data = data_in(case.expected)
    if isinstance(data, list):
        return not any(isinstance(item, str) for item in data)
    return isinstance(data, dict)


def _expects_an_option(case: Case) -> bool:
    """Tell whether one of the case's options is expected, by its letter, its text or its number."""
    options = options_of(case)
    if not options:
        return False
    expected = _expected_text(case)
    if written_letter(expected) in [option.letter for option in options]:
        return True
    for option in options:
        spellings = (bare(option.text), option.key, bare(f"{option.letter}. {option.text}"))
        if bare(expected) in spellings:
            return True
    return len(expected) < 3 and expected.isdecimal() and int(expected) <= len(options)


def _may_expect_a_plain_number(case: Case) -> bool:
    """Tell whether a number is expected, and the options are only a guess from the input's text."""
    return "lettered_choices" not in case and _expected_text(case).isdecimal()


def _expects_a_letter(case: Case) -> bool:
    letter = written_letter(_expected_text(case))
    return bool(letter and letter <= "J")


def _expects_a_number(case: Case) -> bool:
    return _has_number(as_text(case.expected))


def _has_number(text: str) -> bool:
    """Tell whether a text is a number, or has one as its final answer."""
    return any(only_number(part) for part in (text, bare(final_answer(text) or "")))


def _are_numbered_labels(cases: Sequence[Case], column: str) -> bool:
    texts = {_expected_text(case) for case in cases}
    if not LABEL_COLUMN.search(column) or len(texts) > MOST_LABELS:
        return False
    return all(re.fullmatch(r"-?\d+", text) for text in texts)


def _are_labels(cases: Sequence[Case], column: str) -> bool:
    texts = list(_accepted_answers(cases))
    labels = {words(text) for text in texts}
    if len(labels) > MOST_LABELS or max(map(len, labels)) > LONGEST_LABEL:
        return False
    if () in labels or len(labels) < 2:
        return False
    names = {" ".join(label) for label in labels}
    if any(names <= usual for usual in _USUAL_LABELS) or LABEL_COLUMN.search(column):
        return True
    has_one_a_case = len(texts) == len(cases)
    are_repeated = 2 * len(labels) <= len(cases)
    are_mostly_words = 2 * sum(map(_has_number, texts)) < len(texts)
    return has_one_a_case and are_repeated and are_mostly_words


def _label_form(cases: Sequence[Case]) -> AnswerForm:
    # Backwards, so that the earliest case decides how a label is spelled.
    spellings = {words(text): text.strip() for text in _accepted_answers(reversed(cases))}
    labels = sorted(spellings.values(), key=natural_order)
    properties = {"label": {"type": "string", "enum": labels}}
    return AnswerForm(
        grader={"type": "label", "labels": labels},
        why=f"the expected values are {len(labels)} labels, such as {_examples(labels)}",
        prompt=_prompt_to_classify(labels, "Reply with the one label that fits."),
        params={"schema": {"type": "object", "properties": properties, "required": ["label"]}},
    )


def _set_form(cases: Sequence[Case]) -> AnswerForm:
    if picks_options(cases):
        return _set_of_options_form(cases)
    spellings: dict[Words, str] = {}
    for case in reversed(cases):  # so that the earliest case decides how a label is spelled
        spellings |= {words(label): label for label in labels_in(case)}
    labels = sorted(spellings.values(), key=natural_order)
    instruction = "Reply with every label that fits, separated by commas, or with `none`."
    return AnswerForm(
        grader={"type": "set", "labels": labels},
        why=f"each row lists some of {len(labels)} labels, such as {_examples(labels)}",
        prompt=_prompt_to_classify(labels, instruction),
    )


def _prompt_to_classify(labels: Sequence[str], instruction: str) -> str:
    listed = "".join(f"\n- {label}" for label in labels)
    return _escaped(f"Classify the user's message. The labels are:{listed}\n\n{instruction}")


def _set_of_options_form(cases: Sequence[Case]) -> AnswerForm:
    with_one_option = []
    for case in cases:
        with_one_option += [with_fields(case, expected=option) for option in labels_in(case)]
    choice = _choice_form(with_one_option)
    prompt = "Answer the question. Reply with the letters of all the right options, and no more."
    return AnswerForm(
        grader=choice.grader | {"type": "set"},
        why="each row lists its right options",
        prompt=prompt,
        doubt=choice.doubt,
    )


def _choice_form(cases: Sequence[Case]) -> AnswerForm:
    style = numbering([(options_of(case), _expected_text(case)) for case in cases])
    grader: Json = {"type": "choice"}
    doubt = ""
    if style == "text":
        kind = "the texts of options"
    elif all(_expected_text(case).isdecimal() for case in cases):
        grader["numbered_from"] = style or 0
        kind = f"the numbers of options, counted from {style or 0}"
        if style is None:
            doubt = (
                "The expected numbers could count the options from 0 or from 1. They are taken "
                "from 0, so 1 means B. If 1 means A, set `numbered_from: 1` in suite.yaml."
            )
    else:
        kind = "the letters of options"
    prompt = "Answer the multiple-choice question. Reply with the letter of the right option only."
    return AnswerForm(grader, why=f"the expected values are {kind}", prompt=prompt, doubt=doubt)


def _number_form(cases: Sequence[Case]) -> AnswerForm:
    texts = [_expected_text(case) for case in cases]
    first_result = final_answer(texts[0])
    if first_result and not only_number(texts[0]):
        kind = f"worked solutions that end in a number, such as {_examples([first_result])}"
    else:
        kind = f"numbers, such as {_examples(texts)}"
    return AnswerForm(
        grader={"type": "number"},
        why=f"the expected values are {kind}",
        prompt="Work out the answer. End your reply with the result, as a number in digits.",
        doubt=_doubt_about_numbers(texts),
    )


def _doubt_about_numbers(texts: Sequence[str]) -> str:
    has_decimal_comma = any(re.search(r"\d,\d\d?$", text) for text in texts)
    # Such as 1,234 or 1.234, where the separator could mark thousands or decimals.
    unclear = [text for text in texts if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text)]
    if has_decimal_comma and unclear:
        return (
            f"Some numbers have a decimal comma, so {_examples(unclear)} is unclear. A comma "
            "before three digits is read as thousands, and a point as decimals. "
            "Rewrite any number that means something else."
        )
    unrounded = [text for text in texts if re.search(r"\.\d{9}", text)]
    if unrounded:
        return (
            f"An answer must have every digit of {_examples(unrounded)}. To accept a rounded one, "
            "give the grader a `tolerance`, such as 0.005."
        )
    return ""


def _json_form(cases: Sequence[Case]) -> AnswerForm:
    outline = to_json(_outline([data_in(case.expected) for case in cases]))
    outline = outline.replace('"<', "<").replace('>"', ">")  # no quotes around <text>
    prompt = _escaped(f"Reply with JSON only, in this form:\n{outline}")
    return AnswerForm({"type": "json_equals"}, "the expected values are JSON", prompt)


def _fields_form(cases: Sequence[Case]) -> AnswerForm:
    why = "the expected values are JSON objects"
    return _json_form(cases)._replace(grader={"type": "fields"}, why=why)


def _outline(values: Sequence[object]) -> Any:
    """Give the keys and types that the values have, and none of the values."""
    objects = [value for value in values if isinstance(value, dict)]
    if objects:
        keys = list(dict.fromkeys(chain.from_iterable(objects)))
        outline = {}
        for key in keys[:_MOST_KEYS]:
            outline[key] = _outline([value[key] for value in objects if key in value])
        return outline
    lists = [value for value in values if isinstance(value, list)]
    if lists:
        return [_outline(list(chain.from_iterable(lists)))]
    type_names = dict.fromkeys(_TYPE_NAMES.get(type(value), "number") for value in values)
    return f"<{' or '.join(type_names) or 'any'}>"


def _exact_form(cases: Sequence[Case]) -> AnswerForm:
    answers_by_case = [accepted(case.expected) for case in cases]
    texts = [final_answer(answers[0]) or answers[0] for answers in answers_by_case]
    form = AnswerForm(
        grader={"type": "exact", "loose": True},
        why=f"the expected values are short texts, such as {_examples(texts)}",
        prompt="Reply with the answer only, and nothing else.",
    )
    if any(len(answers) > 1 for answers in answers_by_case):
        return form._replace(why="the expected values are lists, of which any one answer passes")
    if 2 * sum(map(is_prose, texts)) > len(texts):
        doubt = (
            "The expected values are sentences, and no rule can tell whether other words mean the "
            f"same, so right answers will fail too. Choose a grader: {_OTHER_GRADERS}."
        )
        return form._replace(
            why=("it never passes a wrong answer"), prompt="Answer briefly.", doubt=doubt
        )
    if odd := _odd_one_out(cases):
        doubt = (
            f"Most expected values are numbers, JSON or options, but {quote(odd.expected, 30)} at "
            f"{odd.place} is not. Fix it, or pick a --grader: {', '.join(_FORMS)}."
        )
        return form._replace(why="the expected values are of mixed kinds", doubt=doubt)
    return form


def _odd_one_out(cases: Sequence[Case]) -> Case | None:
    """Give the first case that lacks a form which at least half of the cases have."""
    for has_form in (_expects_a_number, _expects_json, _expects_an_option):
        exceptions = [case for case in cases if not has_form(case)]
        if exceptions and 2 * len(exceptions) <= len(cases):
            return exceptions[0]
    return None


def _fixed_form(**grader: object) -> Callable[[Sequence[Case]], AnswerForm]:
    """Make a function that gives this grader, whatever the cases are."""
    return lambda cases: AnswerForm(grader, why="", prompt="Answer briefly.")


def _examples(texts: Iterable[object]) -> str:
    """Quote the first two different texts."""
    distinct = list(dict.fromkeys(texts))
    return " and ".join(quote(text, 30) for text in distinct[:2])


def _escaped(text: str) -> str:
    """Keep a text from being read as a template."""
    return text.replace("{{", "{ {")


_FORMS: dict[str, Callable[[Sequence[Case]], AnswerForm]] = {
    "label": _label_form,
    "choice": _choice_form,
    "set": _set_form,
    "number": _number_form,
    "json_equals": _json_form,
    "fields": _fields_form,
    "exact": _exact_form,
    "contains": _fixed_form(type="contains"),
    "similarity": _fixed_form(type="similarity", method="overlap", ignore_case=True),
    "judge": _fixed_form(type="judge", criteria="It says the same as the reference."),
}
