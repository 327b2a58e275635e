"""A JSON Schema for suite files, built from the same options that check them."""

from workbench.core.case import PRIORITIES, SPLITS
from workbench.core.options import Options
from workbench.core.prices import Price
from workbench.graders import GRADERS
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules, MetricLimit
from workbench.suite.keys import SuiteKeys
from workbench.suite.models import ModelKeys
from workbench.suite.review_rules import ReviewRules
from workbench.suite.sources import FileKeys
from workbench.suite.spellings import GRADER_FIELDS, GRADER_TYPES, VALUE_NAMES
from workbench.suite.variant_keys import HttpKeys, SimulateKeys, VariantKeys
from workbench.util.values import Json

Schema = Json

_ANYTHING = True  # the schema that every value fits
_TEXT = {"type": "string"}
_MAPPING = {"type": "object"}
_PROMPT = {"anyOf": [_TEXT, {**_MAPPING, "properties": {"file": _TEXT}, "required": ["file"]}]}
_MODEL = {"$ref": "#/definitions/model"}
_GRADER = {"$ref": "#/definitions/grader"}
_GRADERS = {"$ref": "#/definitions/graders"}
_FREE_CASE_FIELDS = (
    "id",
    "name",
    "input",
    "expected",
    "tags",
    "retired",
    "threshold",
    "expected_keywords",
)


def suite_schema() -> Schema:
    """Build the schema of a whole suite file."""
    variant = _variant_schema()
    suite = _keys(
        SuiteKeys,
        extends=_TEXT,
        description=_PROMPT,
        model=_MODEL,
        judge=_MODEL,
        params=_MAPPING,
        sweep=_MAPPING,
        cases=_either(_TEXT, _keys(FileKeys), _list_of(_case_schema())),
        variants=_either(_TEXT, _mapping_of(variant), _list_of(variant)),
        graders=_GRADERS,
        gate=_keys(GateRules, metrics=_mapping_of(_keys(MetricLimit))),
        review=_keys(ReviewRules),
        alerts=_keys(AlertRules),
        lint=_keys(LintRules),
    )
    model_keys = _keys(ModelKeys, id=_TEXT, price=_keys(Price), params=_MAPPING)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **suite,
        "title": "A Prompt Workbench suite",
        "definitions": {
            "model": _either(_TEXT, model_keys),
            "grader": _grader_schema(),
            "graders": _either(_GRADER, _list_of(_GRADER)),
        },
    }


def _variant_schema() -> Schema:
    keys = _keys(
        VariantKeys,
        system=_PROMPT,
        user=_PROMPT,
        model=_MODEL,
        name=_TEXT,
        price=_keys(Price),
        app=_either(_TEXT, _keys(HttpKeys)),
        simulate=_keys(SimulateKeys, model=_MODEL, goal=_PROMPT),
    )
    return _either(_TEXT, keys)


def _case_schema() -> Schema:
    properties = {
        **dict.fromkeys(_FREE_CASE_FIELDS, _ANYTHING),
        "priority": {"enum": list(PRIORITIES)},
        "split": {"enum": list(SPLITS)},
        **dict.fromkeys(GRADER_FIELDS, _GRADERS),
    }
    return {"properties": properties}


def _grader_schema() -> Schema:
    """Build the schema of one grader, whose keys depend on its `type`."""
    types = {name: name for name in GRADERS} | GRADER_TYPES  # each spelling, and what it means
    value_keys = dict.fromkeys(("value", *VALUE_NAMES), _ANYTHING)
    keys_by_type = []
    for spelling, grader_type in types.items():
        keys = _keys(GRADERS[grader_type], scale=_ANYTHING, **value_keys)
        keys["required"] = []
        keys_by_type.append({"if": {"properties": {"type": {"const": spelling}}}, "then": keys})
    mapping = {
        **_MAPPING,
        "properties": {"type": {"enum": list(types)}},
        "required": ["type"],
        "allOf": keys_by_type,
    }
    return _either(_TEXT, mapping)


def _keys(options: type[Options], **properties: object) -> Schema:
    """Give the schema of a class of options, with these properties added or replaced."""
    schema = options.model_json_schema()
    merged = schema["properties"] | properties
    for name, replacement in properties.items():
        if description := schema["properties"].get(name, {}).get("description"):
            rules = replacement if isinstance(replacement, dict) else {}
            merged[name] = rules | {"description": description}
    return schema | {"properties": merged}


def _either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _mapping_of(value: Schema) -> Schema:
    return {**_MAPPING, "additionalProperties": value}
