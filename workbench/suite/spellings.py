"""Other names that people use for fields and graders. They are all resolved here, at loading."""

import re
import unicodedata
from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

from workbench.core.errors import Place
from workbench.files.yaml_tree import parse_yaml
from workbench.graders import build_graders
from workbench.graders.base import Context, Grader
from workbench.suite.models import grader_context
from workbench.usercode.loader import FunctionLoader
from workbench.util.lists import listed_values
from workbench.util.values import Json, LocatedDict, as_text, fold, is_blank, quote

GRADER_TYPES = {
    "exact_match": "exact",
    "matches_regex": "regex",
    "llm_judge": "judge",
    "custom": "python",
    "rubric": "contains",
    "max_length": "length",
    "min_length": "length",
}
VALUE_NAMES = (
    "pattern",
    "phrases",
    "keywords",
    "schema",
    "assertion",
    "expected",
    "fn",
    "function",
)
VALUE_IS_MAX = ("length", "latency", "cost")
GRADER_FIELDS = ("graders", "conditions", "checks")
PAIR_COLUMNS = {"input": "input", "better": "output_better", "worse": "output_worse"}

_LIST_FIELDS = {"expected_keywords": "contains", "expected_not": "not_contains"}
_LENGTH_BOUNDS = {"min_length": "min", "max_length": "max"}  # with the option of `length`
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[, ](?=\d{3}\b)")
# 1200, 1200.00 or 1.2e3. 1.200 is left out: it may mean 1200.
_WHOLE_NUMBER = re.compile(r"[0-9]{1,9}([.,]0{1,2})?|[0-9](\.[0-9]+)?[eE]\+?0?[0-9]")


def read_graders(raw: object, place: Place, context: Context) -> tuple[Grader, ...]:
    """Build one grader or a list of them, however their types and options are spelled."""
    return build_graders(_respelled(raw, place), place, context)


def take_case_graders(fields: Json, place: Place, context: Context) -> tuple[Grader, ...]:
    """Take a case's own graders out of its fields, and add those that shorthands stand for."""
    graders: tuple[Grader, ...] = ()
    for name in GRADER_FIELDS:
        raw = fields.pop(name, None)
        if is_blank(raw):
            continue
        if isinstance(raw, str):
            raw = parse_yaml(raw, place)
        graders += read_graders(raw, place.at(None, name), context)
    for name, grader_type in _LIST_FIELDS.items():
        if name in fields and listed_values(fields[name]):
            fields[name] = listed_values(fields[name])
            graders += _shorthand(type=grader_type, name=name, value="{{ " + name + " }}")
    for name, bound in _LENGTH_BOUNDS.items():
        if not is_blank(fields.get(name)):
            size = _whole_number(fields[name], name, place)
            graders += _shorthand(type="length", name=name, **{bound: size})
    return graders


def _whole_number(value: object, name: str, place: Place) -> str:
    """Give the digits of a whole number, however a spreadsheet wrote it."""
    text = unicodedata.normalize("NFKC", as_text(value)).strip()
    text = _THOUSANDS_SEPARATOR.sub("", text)
    if not _WHOLE_NUMBER.fullmatch(text):
        raise place.error(f"{name} cannot be {quote(value)}. Give a whole number, such as 1200.")
    return str(round(float(text.replace(",", "."))))


@lru_cache(maxsize=4096)
def _shorthand(**keys: str) -> tuple[Grader, ...]:
    """Build a shorthand's grader. One serves every case that has the same shorthand."""
    return build_graders(keys, Place(), grader_context(FunctionLoader(Path()), "plain", None))


def _respelled(raw: object, place: Place) -> Any:
    """Give graders' keys with the standard names of types and options, and with their lines."""
    if isinstance(raw, list | tuple):
        items = copy(raw) if isinstance(raw, list) else list(raw)  # a copy keeps the places
        items[:] = [_respelled(item, place.at(raw, index)) for index, item in enumerate(raw)]
        return items
    if isinstance(raw, str) and ":" not in raw:
        raw = {"type": raw}
    if not isinstance(raw, Mapping) or not isinstance(raw.get("type"), str):
        return raw
    grader_type = fold(raw["type"])
    keys = LocatedDict()
    keys.lines = getattr(raw, "lines", {})
    for key, value in raw.items():
        name = _option_name(key, grader_type)
        if name in keys:
            raise place.at(raw, key).error(
                f"{key!r} sets {name!r} a second time, under another name. Keep one of them."
            )
        if name == "graders":
            keys[name] = _respelled(value, place)
        else:
            keys[name] = value
    keys["type"] = GRADER_TYPES.get(grader_type, grader_type)
    return keys


def _option_name(key: str, grader_type: str) -> str:
    """Give the standard name of an option, for a grader whose type is spelled like this."""
    if key in GRADER_FIELDS:
        return "graders"
    if key == "attachments" and "judge" in grader_type:
        return "attach"
    is_value = key == "value" or key in VALUE_NAMES
    if grader_type in _LENGTH_BOUNDS and (is_value or key == grader_type):
        return _LENGTH_BOUNDS[grader_type]
    if is_value and grader_type in VALUE_IS_MAX:
        return "max"
    if is_value:
        return "value"
    return key
