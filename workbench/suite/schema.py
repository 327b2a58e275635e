"""A JSON Schema for suite files, built from the same options that check them."""

from workbench.core.case import PRIORITIES, SPLITS
from workbench.core.options import Options
from workbench.core.prices import Price
from workbench.graders import GRADERS
from workbench.suite.app_config import HttpKeys, SimulateKeys
from workbench.suite.feature_keys import AlertRules, GateRules, LintRules, MetricLimit
from workbench.suite.keys import SuiteKeys
from workbench.suite.models import ModelKeys
from workbench.suite.review_rules import ReviewRules
from workbench.suite.sources import FileKeys
from workbench.suite.spellings import GRADER_FIELDS, GRADER_TYPES, VALUE_NAMES
from workbench.suite.variants import VariantKeys
from workbench.util.values import Json

Schema = Json

_TEXT, _MAPPING = {"type": "string"}, {"type": "object"}


def suite_schema() -> Schema:
    model, graders = {"$ref": "#/definitions/model"}, {"$ref": "#/definitions/graders"}
    prompt = _either(_TEXT, {**_MAPPING, "properties": {"file": _TEXT}, "required": ["file"]})
    others = {"app": _either(_TEXT, _keys(HttpKeys)), "simulate": _keys(SimulateKeys, model=model)}
    variant = _either(
        _TEXT, _keys(VariantKeys, system=prompt, user=prompt, model=model, name=_TEXT, **others)
    )
    described = {"priority": {"enum": [*PRIORITIES]}, "split": {"enum": [*SPLITS]}}
    fields = "id", "name", "input", "expected", "tags", "retired", "threshold", "expected_keywords"
    case = {
        "properties": dict.fromkeys(fields, True)
        | described
        | dict.fromkeys(GRADER_FIELDS, graders)
    }
    kinds = {name: name for name in GRADERS} | GRADER_TYPES
    other_names = dict.fromkeys(("value", *VALUE_NAMES), True)
    by_type = [
        {
            "if": {"properties": {"type": {"const": name}}},
            "then": _keys(GRADERS[kind], scale=True, **other_names) | {"required": []},
        }
        for name, kind in kinds.items()
    ]
    grader = _either(
        _TEXT,
        {
            **_MAPPING,
            "properties": {"type": {"enum": [*kinds]}},
            "required": ["type"],
            "allOf": by_type,
        },
    )
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **_keys(
            SuiteKeys,
            model=model,
            judge=model,
            params=_MAPPING,
            sweep=_MAPPING,
            cases=_either(_TEXT, _keys(FileKeys), {"type": "array", "items": case}),
            variants=_either(
                _TEXT,
                {**_MAPPING, "additionalProperties": variant},
                {"type": "array", "items": variant},
            ),
            graders=graders,
            gate=_keys(GateRules, metrics={**_MAPPING, "additionalProperties": _keys(MetricLimit)}),
            review=_keys(ReviewRules),
            alerts=_keys(AlertRules),
            lint=_keys(LintRules),
        ),
        "title": "A Prompt Workbench suite",
        "definitions": {
            "model": _either(
                _TEXT, _keys(ModelKeys, id=_TEXT, price=_keys(Price), params=_MAPPING)
            ),
            "grader": grader,
            "graders": _either(
                {"$ref": "#/definitions/grader"},
                {"type": "array", "items": {"$ref": "#/definitions/grader"}},
            ),
        },
    }


def _keys(options: type[Options], **parts: object) -> Schema:
    schema = options.model_json_schema()
    return schema | {"properties": schema["properties"] | parts}


def _either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}
