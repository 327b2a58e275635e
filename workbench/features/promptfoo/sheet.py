"""Tests in promptfoo's CSV form."""

import re
from collections.abc import Iterator

from workbench.core.errors import Place
from workbench.files.delimited import delimited_rows
from workbench.util.values import Json, Plain, as_data

_SPECIAL = {"description", "prefix", "suffix", "metric", "threshold", "provideroutput"}
_KEYS = {"__description": "description", "__metric": "metric", "__provideroutput": "providerOutput"}
_CELL = re.compile(r"((?:not-)?[a-z][a-z-]*)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_SHORT = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_THRESHOLDS = {"similar": 0.8, "levenshtein": 0.75, "latency": 0.75, "cost": 0.75}
# Every type that promptfoo knows, so that none is taken for text to compare with.
_TYPES = re.compile(
    r"equals|i?contains(-(any|all|json|sql|xml|html))?|starts-with|regex|levenshtein|similar|latency"
    r"|is-(json|sql|xml|html|refusal|valid-[a-z-]+)|rouge-[nls]|bleu|gleu|meteor|cost|python|javascript"
    r"|llm-rubric|g-eval|factuality|model-graded-[a-z-]+|context-[a-z]+|answer-relevance|classifier"
    r"|conversation-relevance|moderation|perplexity(-score)?|webhook|select-best|max-score|guardrails"
    r"|finish-reason|trace-[a-z-]+|pi|ruby"
)


def sheet_tests(text: str, place: Place) -> Iterator[tuple[Json, Place]]:
    for fields, where in delimited_rows(
        text, {"_expected", *(f"_{name}" for name in _SPECIAL)}, place
    ):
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
            elif name == "__metadata":
                parts = re.split(r"(?<!\\),", cell)
                listed = [part.strip().replace("\\,", ",") for part in parts]
                test["metadata"][key.removesuffix("[]")] = listed if key.endswith("[]") else cell
            elif name in ("__prefix", "__suffix"):
                test["options"][name[2:]] = cell
            elif name == "__threshold":
                test["threshold"] = as_data(Plain(cell.strip()))
            else:
                test[_KEYS.get(name, column[2:])] = cell
        if metric := test.pop("metric", None):
            test["assert"] = [assertion | {"metric": metric} for assertion in test["assert"]]
        yield test, where


def _assertion(cell: str) -> Json:
    match = _CELL.fullmatch(cell)
    if cell.startswith("file://") and re.search(r"\.(py|[cm]?[jt]s)(:\w+)?$", cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    kind = match[1] if match else ""
    if match and match[3] is not None:
        kind = _SHORT.get(kind, kind)
    if not match or not _TYPES.fullmatch(bare := kind.removeprefix("not-")):
        return {"type": "equals", "value": cell}
    threshold = float(match[2]) if match[2] else _THRESHOLDS.get(bare)
    return {"type": kind, "value": match[3] and match[3].strip(), "threshold": threshold}
