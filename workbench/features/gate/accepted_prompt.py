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
    """It `is_exact` if it has the accepted model and code too. An app's code is always today's."""

    variant: Variant
    is_exact: bool


def accepted_prompt(
    accepted: Accepted, suite: Suite, candidate: Variant, spec: Json | None
) -> AcceptedPrompt | None:
    """From its `spec`, with the model and the functions of one of today's variants.

    None if it is recorded, or does not fit today's cases.
    """
    if spec is None:
        is_same = candidate.version == accepted.prompt
        return AcceptedPrompt(candidate, _is_exact(candidate, accepted)) if is_same else None
    lenders = [candidate, *suite.variants.values()]
    name = f"{accepted.variant} as accepted"
    rebuilt = [past_variant(name, spec, each).edited(model=each.model) for each in lenders]
    then = next((each for each in rebuilt if each.version == accepted.prompt), rebuilt[0])
    is_app = isinstance(then, AppVariant)
    if not then.makes_calls or ("app" in spec) != is_app:
        return None
    if not (is_app or then.model):
        return None
    try:
        check_fields(then, suite.cases)
    except InputError:
        return None
    return AcceptedPrompt(then, _is_exact(then, accepted))


def _is_exact(then: Variant, accepted: Accepted) -> bool:
    code = models_code(then)
    same_code = (accepted.workings or {}).get(MODELS_CODE, code) == code
    is_prompt = then.makes_calls and not isinstance(then, AppVariant)
    return then.version == accepted.prompt and same_code and is_prompt


def in_other_columns(accepted: Accepted, suite: Suite, gated: Collection[str]) -> list[Change]:
    """For the other columns of the `gated` prompts in a sweep, where those have been edited."""
    prompts = {prompt_of(suite.variants[name]) for name in gated}
    changes = []
    for now in suite.variants.values():
        if now.name in gated or now.swept is None or now.swept.prompt not in prompts:
            continue
        found = accepted_prompt(accepted, suite, now, accepted.spec)
        if found is None or isinstance(now, AppVariant):
            continue
        swept = set(map(param_of, now.swept.axes))
        params = {key: value for key, value in found.variant.params.items() if key not in swept}
        params |= {key: value for key, value in now.params.items() if key in swept}
        then = found.variant.edited(name=f"{now.name} as accepted", model=now.model, params=params)
        if then.version != now.version:
            changes.append(Change("edited", now, then))
    return changes
