"""The accepted prompt as a variant again, to run on cases that its counts say too little about."""

from collections.abc import Collection
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.core.variant import AppVariant, Variant
from workbench.features.gate.accepted import MODELS_CODE, Accepted, models_code
from workbench.features.gate.changes import Change
from workbench.features.gate.pairing import prompt_of
from workbench.suite.checks import check_fields
from workbench.suite.past_variants import past_variant
from workbench.suite.suite import Suite
from workbench.suite.sweep import param_of
from workbench.util.values import Json


class AcceptedPrompt(NamedTuple):
    """The prompt of an accepted baseline, rebuilt as a variant that can be run.

    It `is_exact` if it has the accepted model and code too. An app's code is always today's.
    """

    variant: Variant
    is_exact: bool


def accepted_prompt(
    accepted: Accepted, suite: Suite, candidate: Variant, *, spec: Json | None
) -> AcceptedPrompt | None:
    """Rebuild the prompt from its `spec`, with the model and functions of one of today's variants.

    Returns None if it is recorded, or does not fit today's cases.
    """
    if spec is None:
        if candidate.version != accepted.prompt:
            return None
        return AcceptedPrompt(candidate, _is_exact(candidate, accepted))
    variant = _rebuild(accepted, spec, lenders=[candidate, *suite.variants.values()])
    if not _can_run(variant, spec, suite):
        return None
    return AcceptedPrompt(variant, _is_exact(variant, accepted))


def _rebuild(accepted: Accepted, spec: Json, lenders: list[Variant]) -> Variant:
    """Borrow from the first lender that reproduces the accepted hash, or else from the first."""
    name = f"{accepted.variant} as accepted"
    rebuilt = [past_variant(name, spec, lender).edited(model=lender.model) for lender in lenders]
    for variant in rebuilt:
        if variant.version == accepted.prompt:
            return variant
    return rebuilt[0]


def _can_run(variant: Variant, spec: Json, suite: Suite) -> bool:
    is_app = isinstance(variant, AppVariant)
    was_app = "app" in spec
    if not variant.makes_calls or is_app != was_app:
        return False
    if not (is_app or variant.model):
        return False
    try:
        check_fields(variant, suite.cases)
    except InputError:
        return False
    return True


def _is_exact(variant: Variant, accepted: Accepted) -> bool:
    code = models_code(variant)
    has_same_code = (accepted.workings or {}).get(MODELS_CODE, code) == code
    is_prompt = variant.makes_calls and not isinstance(variant, AppVariant)
    return variant.version == accepted.prompt and has_same_code and is_prompt


def changes_in_other_columns(
    accepted: Accepted, suite: Suite, gated: Collection[str]
) -> list[Change]:
    """Find the other columns of the `gated` prompts in a sweep that were edited since."""
    prompts = {prompt_of(suite.variants[name]) for name in gated}
    changes = []
    for column in suite.variants.values():
        if column.name in gated or column.swept is None or column.swept.prompt not in prompts:
            continue
        prompt = accepted_prompt(accepted, suite, column, spec=accepted.spec)
        if prompt is None or isinstance(column, AppVariant):
            continue
        swept_params = {param_of(axis) for axis in column.swept.axes}
        before = _with_settings_of(column, prompt.variant, swept_params)
        if before.version != column.version:
            changes.append(Change("edited", column, before))
    return changes


def _with_settings_of(column: Variant, prompt: Variant, swept: Collection[object]) -> Variant:
    """Return the accepted prompt with a column's model, and its values of the `swept` params."""
    params = {key: value for key, value in prompt.params.items() if key not in swept}
    params |= {key: value for key, value in column.params.items() if key in swept}
    return prompt.edited(name=f"{column.name} as accepted", model=column.model, params=params)
