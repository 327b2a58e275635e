"""The fields of a suite's cases that no variant sends, and so do not make two cases differ."""

from workbench.core.variant import Variant
from workbench.suite.row_checks import row_needs_of
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.choices import LETTERED, choice_fields
from workbench.util.values import Json, fold, to_json


def unread_fields(suite: Suite) -> set[str]:
    """Give the folded names of the fields that no variant sends, and of recorded outputs."""
    names: Json = {}  # as a row without values
    for case in suite.cases:
        names.update(dict.fromkeys(case.fields))
    fields = {fold(name) for name in names}
    read: set[str] = set()
    for variant in suite.variants.values():
        read |= _fields_read_by(variant, fields)
    if LETTERED in read:
        read.update(map(fold, choice_fields(names)))
    return recorded_fields(suite) | (fields - read)


def _fields_read_by(variant: Variant, fields: set[str]) -> set[str]:
    """Give the folded names that a variant reads, or all of `fields` where that cannot be told."""
    needs = row_needs_of(variant)
    if needs is None or (needs.is_recorded and "input" not in fields):
        return fields
    named = {"input", variant.tools_field or "", *needs.names}
    for function in variant.functions:
        if function.takes_any or function.takes("case"):
            return fields
        named.update(function.parameters)
    other_templates = fold(to_json(variant.other_templates))
    mentioned = {name for name in fields if name in other_templates}
    return {fold(name) for name in named} | mentioned
