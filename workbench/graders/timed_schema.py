"""JSON Schema validators whose patterns run under the time limit of any user's regex."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import ValidationError, validators

from workbench.usercode.patterns import compile_pattern, matches


@cache
def timed(kind: Any) -> Any:
    def additional(validator: Any, allowed: Any, data: Any, schema: Any) -> Iterator[Any]:
        patterns = schema.get("patternProperties", ()) if isinstance(data, dict) else ()
        known = [name for pattern in patterns for name in data if _found(pattern, name)]
        listed = {"properties": dict.fromkeys([*known, *schema.get("properties", ())])}
        yield from kind.VALIDATORS["additionalProperties"](validator, allowed, data, listed)

    keywords = {"pattern": _pattern, "patternProperties": _by_pattern}
    return validators.extend(kind, keywords | {"additionalProperties": additional})  # type: ignore[no-untyped-call]


def _pattern(
    validator: object, pattern: str, data: object, schema: object
) -> Iterator[ValidationError]:
    if isinstance(data, str) and not _found(pattern, data):
        yield ValidationError(f"{data!r} does not match {pattern!r}")


def _by_pattern(validator: Any, parts: Any, data: Any, schema: Any) -> Iterator[ValidationError]:
    for name, value in data.items() if isinstance(data, dict) else ():
        for pattern, part in parts.items():
            if _found(pattern, name):
                yield from validator.descend(value, part, path=name, schema_path=pattern)


def _found(pattern: str, text: str) -> bool:
    return bool(matches(compile_pattern(pattern), text))
