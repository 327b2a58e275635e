"""Tests in promptfoo's CSV form."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from workbench.core.errors import Place
from workbench.files.delimited import delimited_rows
from workbench.util.values import Json, Plain, as_data

_SPECIAL = {"description", "prefix", "suffix", "metric", "threshold", "provideroutput"}
_KEYS = {"__description": "description", "__metric": "metric", "__provideroutput": "providerOutput"}
# Such as `is-json`, `contains: text` or `similar(0.8): text`.
_ASSERTION = re.compile(
    r"(?P<type>(?:not-)?[a-z][a-z-]*)(?:\((?P<threshold>\d+(?:\.\d+)?)\))?(?::(?P<value>.*))?",
    re.DOTALL,
)
_CODE_FILE = re.compile(r"\.(py|[cm]?[jt]s)(:\w+)?$")  # maybe with a function's name
_SHORT_NAMES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_DEFAULT_THRESHOLDS = {"similar": 0.8, "levenshtein": 0.75, "latency": 0.75, "cost": 0.75}
# Every type that promptfoo knows, so that none is taken for text to compare with.
_TYPES = re.compile(
    r"equals|i?contains(-(any|all|json|sql|xml|html))?|starts-with|regex|levenshtein|similar|latency"
    r"|is-(json|sql|xml|html|refusal|valid-[a-z-]+)|rouge-[nls]|bleu|gleu|meteor|cost|python|javascript"
    r"|llm-rubric|g-eval|factuality|model-graded-[a-z-]+|context-[a-z]+|answer-relevance|classifier"
    r"|conversation-relevance|moderation|perplexity(-score)?|webhook|select-best|max-score|guardrails"
    r"|finish-reason|trace-[a-z-]+|pi|ruby"
)


def csv_tests(text: str, place: Place) -> Iterator[tuple[Json, Place]]:
    """Yield each row as a test, with the keys that it would have in YAML, and its place."""
    header_names = {"_expected", *(f"_{name}" for name in _SPECIAL)}
    for fields, row_place in delimited_rows(text, header_names, place):
        yield _test_in_row(fields), row_place


def _test_in_row(fields: Mapping[str, Any]) -> Json:
    """Make a test of a row. A column is a var, unless its name starts with two underscores."""
    test: Json = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for column, cell in fields.items():
        name, _, key = column.partition(":")
        name = name.lower()
        if not name.startswith("__"):
            test["vars"][column] = cell
        elif not cell.strip() or column.lower() == "__metadata":
            continue
        elif name.startswith("__expected"):
            test["assert"].append(_assertion(cell.strip()))
        elif name == "__metadata" and key.endswith("[]"):
            test["metadata"][key.removesuffix("[]")] = _split_at_commas(cell)
        elif name == "__metadata":
            test["metadata"][key] = cell
        elif name in ("__prefix", "__suffix"):
            test["options"][name.removeprefix("__")] = cell
        elif name == "__threshold":
            test["threshold"] = as_data(Plain(cell.strip()))
        else:
            test[_KEYS.get(name, column.removeprefix("__"))] = cell
    if metric := test.pop("metric", None):
        test["assert"] = [assertion | {"metric": metric} for assertion in test["assert"]]
    return test


def _split_at_commas(cell: str) -> list[str]:
    """Split a cell at each comma that no backslash escapes."""
    parts = re.split(r"(?<!\\),", cell)
    return [part.strip().replace("\\,", ",") for part in parts]


def _assertion(cell: str) -> Json:
    """Read an `__expected` cell. One that names no type is the text that the output must equal."""
    if cell.startswith("file://") and _CODE_FILE.search(cell):
        language = "python" if ".py" in cell else "javascript"
        return {"type": language, "value": cell}
    match = _ASSERTION.fullmatch(cell)
    if not match:
        return {"type": "equals", "value": cell}
    kind = match["type"]
    value = match["value"]
    if value is not None:
        kind = _SHORT_NAMES.get(kind, kind)
        value = value.strip()
    positive_kind = kind.removeprefix("not-")
    if not _TYPES.fullmatch(positive_kind):
        return {"type": "equals", "value": cell}
    threshold = _DEFAULT_THRESHOLDS.get(positive_kind)
    if match["threshold"]:
        threshold = float(match["threshold"])
    return {"type": kind, "value": value, "threshold": threshold}
