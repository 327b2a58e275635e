"""Other names that people use for fields and graders. They are all resolved here, at loading."""

import re
import unicodedata
from collections.abc import Mapping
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
from workbench.util.values import Json, LocatedDict, LocatedList, as_text, fold, is_blank, quote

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
_LENGTH_FIELDS = ("min_length", "max_length")


def read_graders(raw: object, place: Place, context: Context) -> tuple[Grader, ...]:
    return build_graders(_respelled(raw, place), place, context)


def case_graders(fields: Json, place: Place, context: Context) -> tuple[Grader, ...]:
    """A case's own graders, taken out of its fields, and those that shorthands stand for."""
    graders: tuple[Grader, ...] = ()
    for name in GRADER_FIELDS:
        if not is_blank(listed := fields.pop(name, None)):
            listed = parse_yaml(listed, place) if isinstance(listed, str) else listed
            graders += read_graders(listed, place.at(None, name), context)
    for name, kind in _LIST_FIELDS.items():
        if name in fields and listed_values(fields[name]):
            fields[name] = listed_values(fields[name])
            graders += _shorthand(type=kind, name=name, value=f"{{{{ {name} }}}}")
    for name in _LENGTH_FIELDS:
        if not is_blank(size := fields.get(name)):
            graders += _shorthand(type="length", name=name, **{name[:3]: _whole(size, name, place)})
    return graders


def _whole(value: object, name: str, place: Place) -> str:
    text = re.sub(
        r"(?<=\d)[, ](?=\d{3}\b)", "", unicodedata.normalize("NFKC", as_text(value)).strip()
    )
    # 1.200 is left out: it may mean 1200.
    if re.fullmatch(r"[0-9]{1,9}([.,]0{1,2})?|[0-9](\.[0-9]+)?[eE]\+?0?[0-9]", text):
        return str(round(float(text.replace(",", "."))))
    raise place.error(f"{name} cannot be {quote(value)}. Give a whole number, such as 1200.")


@lru_cache(maxsize=4096)
def _shorthand(**keys: str) -> tuple[Grader, ...]:
    """One grader serves every case that has the same shorthand."""
    return build_graders(keys, Place(), grader_context(FunctionLoader(Path()), "plain", None))


def _respelled(raw: object, place: Place) -> Any:
    if isinstance(raw, list | tuple):
        items = LocatedList(_respelled(item, place.at(raw, i)) for i, item in enumerate(raw))
        items.lines = getattr(raw, "lines", {})
        return items
    if isinstance(raw, str) and ":" not in raw:
        raw = {"type": raw}
    if not isinstance(raw, Mapping) or not isinstance(raw.get("type"), str):
        return raw
    kind, keys = fold(raw["type"]), LocatedDict()
    keys.lines = getattr(raw, "lines", {})
    for key, value in raw.items():
        name = "value" if key in VALUE_NAMES else "graders" if key in GRADER_FIELDS else key
        name = "attach" if name == "attachments" and "judge" in kind else name
        if kind in _LENGTH_FIELDS and name in ("value", kind):
            name = kind[:3]
        elif name == "value" and kind in VALUE_IS_MAX:
            name = "max"
        if name in keys:
            raise place.at(raw, key).error(
                f"{key!r} gives {name!r} a second time. Keep one of them."
            )
        keys[name] = _respelled(value, place) if name == "graders" else value
    keys["type"] = GRADER_TYPES.get(kind, kind)
    return keys
