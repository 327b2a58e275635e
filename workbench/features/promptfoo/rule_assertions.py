"""promptfoo's assertions that need neither a model nor code, as graders."""

import re
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.files.yaml_tree import parse_yaml
from workbench.templating import nunjucks
from workbench.usercode.patterns import compile_pattern
from workbench.util.values import Json

_CONTAINS = re.compile(r"(?P<ignore_case>i?)contains(?:-(?P<mode>any|all))?")
# In a pattern: an escape, `[^]`, a character class, or `$`. A `$` within the others is only a sign.
_PATTERN_TOKEN = re.compile(r"\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\$")
_IN_PYTHON = {"$": r"\Z", "[^]": r"[\s\S]"}


def rule_grader(kind: str, value: object, *, threshold: object, negate: bool) -> Json | None:
    """Give the grader for an assertion of this type, or None if the type is not a plain rule.

    The caller negates the grader, unless it is a group. Keys whose value is None are to be dropped.
    """
    text = nunjucks.printed(value)
    if kind == "equals" and isinstance(value, dict | list):
        return _json_equals(value, negate)
    if kind == "equals":
        return {"type": "exact", "value": text, "trim": False}
    if match := _CONTAINS.fullmatch(kind):
        return _contains(value, mode=match["mode"], ignore_case=bool(match["ignore_case"]))
    if kind == "starts-with":
        return _regex(rf"\A{re.escape(text)}", negate)
    if kind == "regex":
        return _regex(_javascript_pattern(text), negate)
    if kind == "is-json":
        return _valid_json(value) | {"strict": True}
    if kind == "contains-json":
        return _valid_json(value) | {"anywhere": True, "lenient": True}
    if kind == "levenshtein":
        distance = 5 if threshold is None else threshold
        return {"type": "similarity", "value": text, "max_distance": distance, "trim": False}
    if kind == "rouge-n":
        overlap = 0.75 if threshold is None else threshold
        return {"type": "similarity", "value": text, "method": "overlap", "threshold": overlap}
    if kind in ("latency", "cost"):
        return {"type": kind, "max": threshold}
    return None


def _json_equals(value: object, negate: bool) -> Json:
    equals = {"type": "json_equals", "value": value, "strict": True}
    if not negate:
        return equals
    # An output that is not JSON fails `not-equals` too.
    is_json = {"type": "json_valid", "strict": True}
    differs = escaped(equals) | {"negate": True}
    return {"type": "group", "graders": [is_json, differs], "binary": True}


def _contains(value: object, mode: str | None, ignore_case: bool) -> Json:
    text = nunjucks.printed(value)
    grader: Json = {"type": "contains", "value": text, "ignore_case": ignore_case}
    if mode is None:
        return grader
    if isinstance(value, list):
        grader["value"] = [nunjucks.printed(item) for item in value]
    else:
        grader["value"] = [item.strip() for item in text.split(",")]
    if mode == "any":
        grader["any"] = True
    else:
        grader["binary"] = True
    return grader


def _regex(pattern: str, negate: bool) -> Json:
    try:
        compile_pattern(pattern)
    except InputError:
        # In promptfoo a broken pattern fails, negated or not, so allow for the caller's negation.
        return {"type": "length", "min": 0, "negate": not negate}
    return {"type": "regex", "value": pattern}


def _valid_json(schema: object) -> Json:
    if isinstance(schema, str):
        schema = parse_yaml(schema, Place())
    if schema:
        return {"type": "json_schema", "value": schema}
    return {"type": "json_valid"}


def _javascript_pattern(pattern: str) -> str:
    r"""Rewrite a JavaScript pattern for Python.

    In JavaScript, `$` is the very end, and `\w`, `\d` and `\b` know only ASCII.

    >>> _javascript_pattern(r"[$]\$\d$")
    '(?a)[$]\\$\\d\\Z'
    """
    pattern = _PATTERN_TOKEN.sub(lambda token: _IN_PYTHON.get(token[0], token[0]), pattern)
    if re.search(r"\\[wdbWDB]", pattern):
        return f"(?a){pattern}"
    return pattern


def escaped(value: object) -> Any:
    """Write a value that is filled in already so that it is not filled in again."""
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    if isinstance(value, str):
        return re.sub(r"\{[{%#]", r"{{ '\g<0>' }}", value)
    return value
