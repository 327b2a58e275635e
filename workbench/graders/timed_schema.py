"""JSON Schema validators whose patterns run under the time limit of any user's regex."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import ValidationError, validators

from workbench.usercode.patterns import compile_pattern, matches


@cache
def timed(draft: Any) -> Any:
    """Extend a validator class so that every keyword that runs a pattern has the time limit."""

    def additional_properties(
        validator: Any, allowed: Any, data: Any, schema: Any
    ) -> Iterator[Any]:
        # The stock keyword would run the patterns itself, so it is given the names that they match.
        names = [*_names_matched(data, schema), *schema.get("properties", ())]
        without_patterns = {"properties": dict.fromkeys(names)}
        stock_keyword = draft.VALIDATORS["additionalProperties"]
        yield from stock_keyword(validator, allowed, data, without_patterns)

    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": additional_properties,
    }
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def _names_matched(data: Any, schema: Any) -> list[str]:
    """List the keys of an object that the schema's `patternProperties` match."""
    names = []
    if isinstance(data, dict):
        for pattern in schema.get("patternProperties", ()):
            names += [name for name in data if _is_match(pattern, name)]
    return names


def _pattern(
    validator: object, pattern: str, data: object, schema: object
) -> Iterator[ValidationError]:
    if isinstance(data, str) and not _is_match(pattern, data):
        yield ValidationError(f"{data!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, parts: Any, data: Any, schema: Any
) -> Iterator[ValidationError]:
    if not isinstance(data, dict):
        return
    for name, value in data.items():
        for pattern, part in parts.items():
            if _is_match(pattern, name):
                yield from validator.descend(value, part, path=name, schema_path=pattern)


def _is_match(pattern: str, text: str) -> bool:
    return bool(matches(compile_pattern(pattern), text))
