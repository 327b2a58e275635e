"""What form a table's expected values have: the grader for it, and a prompt that asks for it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from workbench.graders.labels import words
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


class Form(NamedTuple):
    """`doubt` says what could not be told from the values, and what the choices are."""

    grader: Json
    why: str
    prompt: str
    doubt: str = ""
    params: Mapping[str, Any] = {}


def form_of(cases: Sequence[Case], column: str, grader: str | None) -> Form:
    """From the cases that expect something. `grader` is the type that the user asked for."""
    if grader is not None:
        if grader not in _FORMS:
            raise InputError(f"init cannot set up {grader!r}. {suggest(grader, _FORMS)}")
        return _FORMS[grader](cases)._replace(why="you asked for it")
    form = _likeliest(cases, column)
    takes_any = form.grader["type"] in ("label", "choice", "number", "exact")
    if takes_any and any(len(accepted(case.expected)) > 1 for case in cases):
        return form._replace(doubt=f"{_OR_ALL} {form.doubt}".strip())
    return form


def _likeliest(cases: Sequence[Case], column: str) -> Form:
    values = [case.expected for case in cases]
    texts = [as_text(value).strip() for value in values]
    if all(isinstance(data := data_in(value), dict) and data for value in values):
        return _fields(cases)
    if (has_options := picks_options(cases)) or lists_labels(cases, column):
        form, other = _set(cases), _OR_ANY_ONE.format("choice" if has_options else "label")
        return form._replace(doubt=f"{other} {form.doubt}".strip())
    if all(_is_json(data_in(value)) for value in values):
        return _json(cases)
    if all(map(_picks_an_option, cases)) and not all(_in_input_only(case) for case in cases):
        return _choice(cases)
    letters = [written_letter(text) for text in texts]
    if all(letter and letter <= "J" for letter in letters) and not LABEL_COLUMN.search(column):
        return _choice(cases)
    if all(_number_in(each) for value in values for each in accepted(value)):
        is_code = LABEL_COLUMN.search(column) and all(re.fullmatch(r"-?\d+", t) for t in texts)
        return _label(cases) if is_code and len({*texts}) <= MOST_LABELS else _number(cases)
    if _are_labels(values, column):
        return _label(cases)
    return _exact(cases)


def _is_json(data: object) -> bool:
    """A list of texts is taken for the answers that are accepted."""
    if isinstance(data, list):
        return not data or not any(isinstance(item, str) for item in data)
    return isinstance(data, dict)


def _picks_an_option(case: Case) -> bool:
    choices, value = options_of(case), as_text(case.expected).strip()
    names = {name for c in choices for name in (bare(c.text), c.key, bare(f"{c.letter}. {c.text}"))}
    return bool(choices) and (
        written_letter(value) in [choice.letter for choice in choices]
        or bare(value) in names
        or (len(value) < 3 and value.isdecimal() and int(value) <= len(choices))
    )


def _in_input_only(case: Case) -> bool:
    """Whether a number is expected, and the options are only a guess from the input's text."""
    return "lettered_choices" not in case and as_text(case.expected).strip().isdecimal()


def _number_in(text: str) -> bool:
    return any(only_number(part) for part in (text, bare(final_answer(text) or "")))


def _are_labels(values: Sequence[object], column: str) -> bool:
    texts = [text for value in values for text in accepted(value)]
    labels = {words(text) for text in texts}
    numbers = sum(map(_number_in, texts))
    if len(labels) > MOST_LABELS or max(map(len, labels)) > LONGEST_LABEL or () in labels:
        return False
    if any({" ".join(label) for label in labels} <= usual for usual in _USUAL_LABELS):
        return len(labels) > 1
    repeated = 2 * len(labels) <= len(values) == len(texts) and 2 * numbers < len(texts)
    return len(labels) > 1 and (repeated or bool(LABEL_COLUMN.search(column)))


def _label(cases: Sequence[Case]) -> Form:
    spellings = {words(t): t.strip() for case in reversed(cases) for t in accepted(case.expected)}
    labels = sorted(spellings.values(), key=natural_order)
    listed = "".join(f"\n- {label}" for label in labels)
    prompt = f"Classify the user's message. The labels are:{listed}\n\n"
    answer = {"label": {"type": "string", "enum": labels}}
    return Form(
        {"type": "label", "labels": labels},
        f"the expected values are {len(labels)} labels, such as {_some(labels)}",
        _literal(f"{prompt}Reply with the one label that fits."),
        params={"schema": {"type": "object", "properties": answer, "required": ["label"]}},
    )


def _set(cases: Sequence[Case]) -> Form:
    if picks_options(cases):
        return _set_of_options(cases)
    spellings = {words(label): label for case in reversed(cases) for label in labels_in(case)}
    labels = sorted(spellings.values(), key=natural_order)
    listed = "".join(f"\n- {label}" for label in labels)
    prompt = f"Classify the user's message. The labels are:{listed}\n\n"
    return Form(
        {"type": "set", "labels": labels},
        f"each row lists some of {len(labels)} labels, such as {_some(labels)}",
        _literal(f"{prompt}Reply with every label that fits, separated by commas, or with `none`."),
    )


def _set_of_options(cases: Sequence[Case]) -> Form:
    single = _choice([with_fields(c, expected=value) for c in cases for value in labels_in(c)])
    prompt = "Answer the question. Reply with the letters of all the right options, and no more."
    why = "each row lists its right options"
    return Form(single.grader | {"type": "set"}, why, prompt, single.doubt)


def _choice(cases: Sequence[Case]) -> Form:
    questions = [(options_of(case), as_text(case.expected).strip()) for case in cases]
    style, grader = numbering(questions), Json(type="choice")
    what, doubt = "the texts of options" if style == "text" else "the letters of options", ""
    if style != "text" and all(value.isdecimal() for _, value in questions):
        grader["numbered_from"] = style or 0
        what = f"the numbers of options, counted from {style or 0}"
        if style is None:
            doubt = (
                "The expected numbers could count the options from 0 or from 1. They are taken "
                "from 0, so 1 means B. If 1 means A, set `numbered_from: 1` in suite.yaml."
            )
    prompt = "Answer the multiple-choice question. Reply with the letter of the right option only."
    return Form(grader, f"the expected values are {what}", prompt, doubt)


def _number(cases: Sequence[Case]) -> Form:
    texts = [as_text(case.expected).strip() for case in cases]
    what = f"numbers, such as {_some(texts)}"
    if final_answer(texts[0]) and not only_number(texts[0]):
        what = f"worked solutions that end in a number, such as {_some([final_answer(texts[0])])}"
    doubt = ""
    if any(re.search(r"\d,\d\d?$", t) for t in texts) and (
        unclear := [t for t in texts if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", t)]
    ):
        doubt = (
            f"Some numbers have a decimal comma, so {_some(unclear)} is unclear. A comma before "
            "three digits is read as thousands, and a point as decimals. Respell any that is not."
        )
    elif endless := [t for t in texts if re.search(r"\.\d{9}", t)]:
        doubt = (
            f"An answer must have every digit of {_some(endless)}. To accept a rounded one, "
            "give the grader a `tolerance`, such as 0.005."
        )
    prompt = "Work out the answer. End your reply with the result, as a number in digits."
    return Form({"type": "number"}, f"the expected values are {what}", prompt, doubt)


def _json(cases: Sequence[Case]) -> Form:
    values = [data_in(case.expected) for case in cases]
    shape = to_json(_outline(values)).replace('"<', "<").replace('>"', ">")
    prompt = _literal(f"Reply with JSON only, in this form:\n{shape}")
    return Form({"type": "json_equals"}, "the expected values are JSON", prompt)


def _fields(cases: Sequence[Case]) -> Form:
    why = "the expected values are JSON objects"
    return _json(cases)._replace(grader={"type": "fields"}, why=why)


def _outline(values: Sequence[object]) -> Any:
    """The keys and types that the values have, and none of the values."""
    if mappings := [value for value in values if isinstance(value, dict)]:
        keys = list(dict.fromkeys(key for mapping in mappings for key in mapping))[:50]
        return {key: _outline([m[key] for m in mappings if key in m]) for key in keys}
    if lists := [value for value in values if isinstance(value, list)]:
        return [_outline([item for items in lists for item in items])]
    kinds = {bool: "true or false", str: "text", type(None): "null"}
    return f"<{' or '.join(dict.fromkeys(kinds.get(type(v), 'number') for v in values)) or 'any'}>"


def _exact(cases: Sequence[Case]) -> Form:
    options = [accepted(case.expected) for case in cases]
    texts = [final_answer(each[0]) or each[0] for each in options]
    why, doubt = f"the expected values are short texts, such as {_some(texts)}", ""
    prompt = "Reply with the answer only, and nothing else."
    if any(len(each) > 1 for each in options):
        why = "the expected values are lists, of which any one answer passes"
    elif 2 * sum(map(is_prose, texts)) > len(texts):
        why, prompt = "it passes no wrong answer", "Answer briefly."
        doubt = (
            "The expected values are sentences, and no rule can tell whether other words mean the "
            f"same, so right answers will fail too. Choose a grader: {_OTHER_GRADERS}."
        )
    elif odd := _odd_one(cases):
        why = "the expected values are of mixed kinds"
        doubt = (
            f"Most expected values are numbers, JSON or options, but {quote(odd.expected, 30)} at "
            f"{odd.place} is not. Mend it, or pick a --grader: {', '.join(_FORMS)}."
        )
    return Form({"type": "exact", "loose": True}, why, prompt, doubt)


def _odd_one(cases: Sequence[Case]) -> Case | None:
    no_number = [case for case in cases if not _number_in(as_text(case.expected))]
    no_json = [case for case in cases if not _is_json(data_in(case.expected))]
    for others in (no_number, no_json, [case for case in cases if not _picks_an_option(case)]):
        if others and 2 * len(others) <= len(cases):
            return others[0]
    return None


def _plainly(**grader: object) -> Callable[[Sequence[Case]], Form]:
    return lambda cases: Form(grader, "", "Answer briefly.")


def _some(texts: Iterable[object]) -> str:
    return " and ".join(quote(text, 30) for text in list(dict.fromkeys(texts))[:2])


def _literal(text: str) -> str:
    return text.replace("{{", "{ {")


_FORMS: dict[str, Callable[[Sequence[Case]], Form]] = {
    "label": _label,
    "choice": _choice,
    "set": _set,
    "number": _number,
    "json_equals": _json,
    "fields": _fields,
    "exact": _exact,
    "contains": _plainly(type="contains"),
    "similarity": _plainly(type="similarity", method="overlap", ignore_case=True),
    "judge": _plainly(type="judge", criteria="It says the same as the reference."),
}
