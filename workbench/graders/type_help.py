"""What each type of grader does, in plain words, for a screen that offers them."""

import inspect
from typing import NamedTuple

from workbench.graders import GRADERS
from workbench.graders.base import Grader


class TypeHelp(NamedTuple):
    """A type of grader as a picker shows it, and the options that its form shows first."""

    title: str
    sentence: str
    main: str = "value"  # names, with spaces between them


PLUGINS = "From plugins"
GROUPS = {
    "The right answer": {
        "exact": TypeHelp(
            "Exact match", "The answer is the expected text.", "value ignore_case loose"
        ),
        "label": TypeHelp(
            "Label", "The answer names the right label, and no other.", "labels value"
        ),
        "choice": TypeHelp(
            "Multiple choice", "The answer picks the right option, by letter or text."
        ),
        "set": TypeHelp(
            "Several labels",
            "The answer names all the right labels, and no others.",
            "labels value",
        ),
        "number": TypeHelp(
            "Number", "The answer's last number is the right one.", "value tolerance"
        ),
        "date": TypeHelp(
            "Date", "The answer's last date is right, however it is spelled.", "value day_first"
        ),
        "similarity": TypeHelp(
            "Similar text", "The answer is close to the expected text.", "value method threshold"
        ),
        "sql": TypeHelp(
            "SQL query",
            "The answer's query gives the same rows as the expected one.",
            "database value",
        ),
    },
    "Wording": {
        "contains": TypeHelp(
            "Contains", "The answer has each of some phrases.", "value any ignore_case"
        ),
        "not_contains": TypeHelp(
            "Does not contain", "The answer has none of some phrases.", "value ignore_case"
        ),
        "regex": TypeHelp(
            "Pattern", "A regular expression is found in the answer.", "value ignore_case"
        ),
        "length": TypeHelp(
            "Length", "The answer is neither too long nor too short.", "max min unit"
        ),
    },
    "Asking a judge, which takes calls": {
        "judge": TypeHelp(
            "Judge: pass or fail",
            "A model says whether the answer meets your criteria.",
            "criteria",
        ),
        "judge_score": TypeHelp(
            "Judge: score",
            "A model scores the answer by your criteria.",
            "criteria scale threshold",
        ),
        "judge_rubric": TypeHelp(
            "Judge: rubric",
            "A model scores several qualities of the answer.",
            "dimensions scale threshold",
        ),
        "faithful": TypeHelp(
            "Faithful to its sources",
            "A model finds each claim of the answer in the context.",
            "context threshold",
        ),
        "context_recall": TypeHelp(
            "Sources have the answer",
            "A model finds each claim of the expected answer in the context.",
            "context value threshold",
        ),
    },
    "JSON": {
        "json_valid": TypeHelp("Valid JSON", "The answer can be read as JSON.", "strict anywhere"),
        "json_schema": TypeHelp("Fits a schema", "The answer is JSON that fits a JSON Schema."),
        "json_equals": TypeHelp("Equal JSON", "The answer is the expected JSON, in any layout."),
        "fields": TypeHelp(
            "Fields", "Each field of the expected JSON is right in the answer.", "value threshold"
        ),
    },
    "Tools and retrieval": {
        "tool_call": TypeHelp("Calls a tool", "The model calls a certain tool.", "value arguments"),
        "trajectory": TypeHelp(
            "Sequence of tools", "The model calls the expected tools.", "value mode forbid"
        ),
        "retrieval": TypeHelp(
            "Retrieved documents",
            "The relevant documents are among the first found.",
            "value k threshold",
        ),
    },
    "Time and cost": {
        "latency": TypeHelp("Time", "The answer came quickly enough.", "max"),
        "cost": TypeHelp("Cost", "The answer was cheap enough.", "max"),
    },
    "Your own": {
        "python": TypeHelp("Python function", "A function of yours passes or scores the answer."),
        "group": TypeHelp("Group", "Several graders count as one.", "graders threshold"),
    },
}
# An imported suite may have these, and nobody would add one.
_NOT_OFFERED = {
    "promptfoo_python": TypeHelp(
        "Python function for promptfoo", "A function of the output and a context grades the answer."
    ),
    "unsupported": TypeHelp(
        "Missing check", "It stands for a check that could not be imported, and is always an error."
    ),
}
_BUILT_IN = {
    kind: about for group in GROUPS.values() for kind, about in group.items()
} | _NOT_OFFERED
_MOST_MAIN = 3


def plugin_types() -> list[str]:
    return [kind for kind in GRADERS if kind not in _BUILT_IN]


def type_help(kind: str) -> TypeHelp:
    """Describe a type: a plugin's by its docstring. Raises InputError if it cannot be loaded."""
    if kind in _BUILT_IN:
        return _BUILT_IN[kind]
    grader = GRADERS[kind]
    paragraph = inspect.cleandoc(grader.__doc__ or "").partition("\n\n")[0]
    own = {
        name: field
        for name, field in grader.model_fields.items()
        if name not in Grader.model_fields and name != "optional"
    }
    required = [name for name, field in own.items() if field.is_required()]
    return TypeHelp(
        title=kind.replace("_", " ").capitalize(),
        sentence=" ".join(paragraph.replace("`", "").split()),
        main=" ".join(dict.fromkeys([*required, *list(own)[:_MOST_MAIN]])),
    )
