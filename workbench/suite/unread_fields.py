"""The fields of a suite's cases that no variant sends, and so do not make two cases differ."""

from workbench.core.choices import LETTERED, choice_fields
from workbench.core.flaws import reading_of
from workbench.core.values import fold, to_json
from workbench.core.variant import Variant
from workbench.suite.suite import Suite, recorded_fields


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
    codes = [variant.environment, variant.app and variant.app.code]
    codes += [handler.run for handler in variant.handlers.values()]
    if any(code.takes_any or code.takes("case") for code in codes if code):
        return fields
    named = {"input", *reading.names, *(name for code in codes if code for name in code.parameters)}
    templates = to_json(
        [
            variant.app and variant.app.http,
            variant.simulate and variant.simulate.goal,
            [handler.returns for handler in variant.handlers.values()],
        ]
    )
    return set(map(fold, named)) | {name for name in fields if name in fold(templates)}
