"""Slips in a variant's form that a suite's file would let through, and that would cost money."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError
from workbench.core.variant import AppVariant, Variant
from workbench.suite.changed_variants import changed_keys
from workbench.suite.models import params_not_taken
from workbench.templating.template import template
from workbench.util.values import as_number, fold, quote

# A `{{` that no `}}` closes, with the name after it. A quote or a colon next would make it JSON.
_LEFT_OPEN = re.compile(r"\{\{(?![^{}]*\}\})[ \w.]*\}?(?=[^\"':]|$)")
_IN_SINGLE_BRACES = re.compile(r"(?<![{$\\\w])\{ ?(\w+) ?\}(?!\})")


class _Range(NamedTuple):
    low: float
    high: float = float("inf")
    is_whole: bool = False

    def __str__(self) -> str:
        kind = "a whole number" if self.is_whole else "a number"
        if self.high != float("inf"):
            return f"{kind} from {self.low:g} to {self.high:g}"
        return f"{kind}, {self.low:g} or more"


_COUNT = _Range(1, is_whole=True)
_RANGES = {
    "temperature": _Range(0, 2),
    "top_p": _Range(0, 1),
    "min_p": _Range(0, 1),
    "top_k": _Range(-1, is_whole=True),
    "seed": _Range(-1, is_whole=True),
    "max_tokens": _COUNT,
    "max_completion_tokens": _COUNT,
    "max_output_tokens": _COUNT,
    "frequency_penalty": _Range(-2, 2),
    "presence_penalty": _Range(-2, 2),
}
# A name that is not here is sent as it is, unless it is nearly one of these.
_KNOWN_PARAMS = (
    *_RANGES,
    *("stop", "stop_sequences", "schema", "response_format", "tool_choice", "parallel_tool_calls"),
    *("reasoning", "reasoning_effort", "reasoning_format", "thinking", "verbosity"),
    *("cache_control", "logit_bias", "logprobs", "top_logprobs", "service_tier", "tools"),
    *("max_new_tokens", "max_input_tokens", "min_tokens", "repeat_penalty", "repetition_penalty"),
)


def check_params(variant: Variant, source: Variant) -> None:
    """Raise InputError for a mistyped name or number, among the params that were changed."""
    for name in changed_keys(source.params, variant.params):
        if name in variant.params:
            check_param(name, variant.params[name], variant)


def check_param(name: str, value: object, variant: Variant) -> None:
    """Raise InputError if a param's name or number is mistyped."""
    if name in _RANGES:
        _check_number(name, value, _range_of(name, variant))
    elif name not in _KNOWN_PARAMS and not _is_its_functions_own(name, variant):
        spelled = "temperature" if name == "temp" else name.lower()
        for meant in get_close_matches(spelled, _KNOWN_PARAMS, n=1, cutoff=0.82):
            raise InputError(f"there is no parameter {name!r}. Did you mean {meant!r}?")


def _is_its_functions_own(name: str, variant: Variant) -> bool:
    model = variant.model
    return bool(model and model.function and not params_not_taken(model, {name: True}))


def _range_of(name: str, variant: Variant) -> _Range:
    if name == "temperature" and variant.model and variant.model.provider == "anthropic":
        return _Range(0, 1)
    return _RANGES[name]


def _check_number(name: str, value: object, allowed: _Range) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        fix = f"Give {allowed}."
        if isinstance(value, str) and "," in value and as_number(value) is not None:
            fix = f"Write {value.replace(',', '' if allowed.is_whole else '.')}."
        raise InputError(f"{name} cannot be {quote(value)}. {fix}")
    is_fraction = allowed.is_whole and not isinstance(value, int)
    if is_fraction or not allowed.low <= value <= allowed.high:
        raise InputError(f"{name} cannot be {value}. Give {allowed}.")


def check_braces(variant: Variant, source: Variant, sample: Case) -> None:
    """Raise InputError for a field that would be sent as it was typed, unless the source has it."""
    intended = _left_open(source)
    for text in _left_open(variant):
        if text not in intended:
            raise InputError(f"{quote(text)} is not closed. End it with }}}}.")
    unfilled = _unfilled(source, sample)
    for text, name in _unfilled(variant, sample):
        if (text, name) not in unfilled:
            raise InputError(f"{text} would be sent as it is. Write {{{{ {name} }}}}.")


def _left_open(variant: Variant) -> list[str]:
    return [text for turn in variant.turns for text in _LEFT_OPEN.findall(turn.content)]


def _unfilled(variant: Variant, sample: Case) -> list[tuple[str, str]]:
    """List what stands in single braces and is not filled in, with the field that it may mean."""
    names = {fold(name): name for name in inputs_of(sample.fields)}
    found = []
    for turn in variant.turns:
        for match in _IN_SINGLE_BRACES.finditer(turn.content):
            if variant.syntax == "plain" and match[0][1:-1] in sample and " " not in match[0]:
                continue
            nearest = get_close_matches(fold(match[1]), names, n=1, cutoff=0.75)
            found += [(match[0], names[name]) for name in nearest]
    return found


def check_reads_the_case(variant: Variant, source: Variant, sample: Case) -> None:
    """Raise InputError if an edit has left a prompt the same for every case."""
    if _reads_the_case(source, sample) and not _reads_the_case(variant, sample):
        name = "input" if "input" in sample else next(iter(inputs_of(sample.fields)), "input")
        raise InputError(
            "this prompt uses no field of the case, so every case would get the same answer. "
            f"Add {{{{ {name} }}}}."
        )


def _reads_the_case(variant: Variant, sample: Case) -> bool:
    if isinstance(variant, AppVariant) or variant.history or not variant.needs_input:
        return True
    templates = [template(turn.content, variant.syntax) for turn in variant.turns]
    if variant.syntax != "plain":  # where other cases may have other fields
        return any(parsed.required or parsed.optional for parsed in templates)
    return any(name in sample for parsed in templates for name in parsed.required | parsed.optional)
