"""The fields of a suite's cases that no variant sends, and so do not make two cases differ."""

from workbench.core.variant import Variant
from workbench.suite.row_checks import reading_of
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.choices import LETTERED, choice_fields
from workbench.util.values import fold, to_json


def unread_fields(suite: Suite) -> set[str]:
    """Their folded names. Recorded outputs are among them."""
    sample = {name: None for case in suite.cases for name in case.fields}
    read: set[str] = set()
    for variant in suite.variants.values():
        read |= _read_by(variant, set(map(fold, sample)))
    if LETTERED in read:
        read |= set(map(fold, choice_fields(sample)))
    return recorded_fields(suite) | (set(map(fold, sample)) - read)


def _read_by(variant: Variant, fields: set[str]) -> set[str]:
    """All of the fields, where that cannot be told."""
    reading = reading_of(variant)
    if reading is None or (reading.is_recorded and "input" not in fields):
        return fields
    functions = variant.functions
    if any(function.takes_any or function.takes("case") for function in functions):
        return fields
    named = {"input", *reading.names, *(name for each in functions for name in each.parameters)}
    templates = to_json(variant.other_templates)
    return set(map(fold, named)) | {name for name in fields if name in fold(templates)}
