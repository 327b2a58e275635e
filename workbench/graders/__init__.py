"""Graders. A new one is a subclass of `Grader` and a line here, or an entry point."""

import re
from collections.abc import Mapping

from workbench.core.errors import InputError, Place, suggest
from workbench.graders.base import Context, Grader
from workbench.registry import Registry
from workbench.usercode.loader import REFERENCE
from workbench.util.values import fold

_BUILT_IN = {
    "exact": "text.Exact",
    "label": "labels.Label",
    "choice": "choice.MultipleChoice",
    "set": "label_set.LabelSet",
    "contains": "text.Contains",
    "not_contains": "text.NotContains",
    "regex": "text.Regex",
    "length": "text.Length",
    "similarity": "similarity.Similarity",
    "number": "numeric.NumberEquals",
    "date": "dates.DateEquals",
    "latency": "numeric.Latency",
    "cost": "numeric.Cost",
    "json_valid": "structured.JsonValid",
    "json_schema": "structured.JsonSchema",
    "json_equals": "structured.JsonEquals",
    "fields": "fields.Fields",
    "sql": "sql.SameRows",
    "retrieval": "retrieval.Retrieval",
    "tool_call": "structured.ToolCalled",
    "trajectory": "trajectory.Trajectory",
    "python": "python.PythonGrader",
    "judge": "judges.JudgeVerdict",
    "judge_score": "judges.JudgeScore",
    "judge_rubric": "judges.JudgeRubric",
    "faithful": "claims.Faithful",
    "context_recall": "claims.ContextRecall",
    "group": "group.Group",
    "promptfoo_python": "promptfoo_python.PromptfooPython",
    "unsupported": "group.Unsupported",
}
GRADERS: Registry[Grader] = Registry("workbench.graders", Grader, fold, _BUILT_IN)
_JUDGE_INSTRUCTIONS = ("criteria", "prompt")
_FILE_NAME = re.compile(r"(?:file://)?([^\s{}]+\.(?:txt|md|json|ya?ml))\s*", re.IGNORECASE)


def build_graders(raw: object, place: Place, context: Context) -> tuple[Grader, ...]:
    """Build the graders that a suite states, as a list or as a single one."""
    if not isinstance(raw, list | tuple):
        return (build_grader(raw, place, context),)
    return tuple(build_grader(item, place.at(raw, i), context) for i, item in enumerate(raw))


def build_grader(raw: object, place: Place, context: Context) -> Grader:
    """Build a grader from a mapping of options, a type's name, a function or `file.py:function`."""
    if isinstance(raw, Grader):
        return raw
    if callable(raw) or (isinstance(raw, str) and REFERENCE.fullmatch(raw)):
        raw = {"type": "python", "value": raw}
    elif isinstance(raw, str):
        raw = {"type": raw}
    if not isinstance(raw, Mapping) or "type" not in raw:
        raise place.error("a grader needs a type, as in {type: exact}. " + suggest("", GRADERS))
    kind = str(raw["type"])
    if kind not in GRADERS:
        raise place.at(raw, "type").error(f"unknown grader {kind!r}. {suggest(kind, GRADERS)}")
    if "value" in raw and kind == "json_valid":
        raise place.at(raw, "value").error(
            "json_valid takes no `value`. Remove it, or use json_schema or json_equals to compare "
            "the answer with it."
        )
    grader = GRADERS[kind].parse(raw, place)
    try:
        grader = _with_files_read(grader, context)
        grader.prepare(place, context)
    except InputError as error:
        raise place.error(str(error)) from error.__cause__
    return grader


def _with_files_read(grader: Grader, context: Context) -> Grader:
    """Replace each option that is `{file: PATH}` with what the file holds.

    Expected data is left as it is, since it may have a key named `file`.
    """
    contents = {}
    for option, holds_data in grader.from_files.items():
        value = getattr(grader, option)
        is_expected_data = getattr(grader, "takes_data", False) and not holds_data
        if isinstance(value, Mapping) and set(value) == {"file"} and not is_expected_data:
            contents[option] = context.read_file(str(value["file"]), holds_data)
        elif holds_data or option in _JUDGE_INSTRUCTIONS:
            _refuse_bare_file_name(option, value)
    if not contents:
        return grader
    return grader.model_copy(update=contents)


def _refuse_bare_file_name(option: str, value: object) -> None:
    if name := _FILE_NAME.fullmatch(str(value)):
        raise InputError(
            f"`{option}` is only the name of a file. To read it, write {{file: {name[1]}}}."
        )
