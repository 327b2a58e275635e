"""Bringing a past prompt version back into a suite's files."""

from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.suite.edits import Copy, Edits, next_version
from workbench.suite.past_variants import past_variant
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite
from workbench.util.values import Json


def restore_prompt(suite: Suite, old_name: str, prompt: Json) -> str:
    """Save a stored `prompt` of the variant `old_name` as the newest variant, and give its name."""
    name = next_version(suite.variants)
    variant = past_variant(name, prompt)
    if variant.recorded is not None:
        raise InputError(
            f"{old_name} is a column of recorded answers, so it has no prompt to bring back."
        )
    if variant.is_single_call:
        copy = _copy_with_past_model(suite, variant, prompt)
    else:
        # The store keeps no code, so that comes from the variant as it is today.
        if old_name not in suite.variants:
            raise InputError(
                f"{old_name} is gone from the suite, and the store keeps no code. "
                "Add it back first."
            )
        today = suite.variants[old_name]
        copy = Copy(past_variant(name, prompt, today).edited(model=today.model), old_name)
    save_edits(suite, Edits({name: copy}))
    return name


def _copy_with_past_model(suite: Suite, variant: Variant, prompt: Json) -> Copy:
    """Choose which of today's variants to copy: if possible, one that has the same model."""
    assert variant.model is not None
    with_model = [today for today in suite.variants.values() if today.model is not None]
    same_model = [today for today in with_model if today.spec()["model"] == prompt["model"]]
    if same_model:
        source = same_model[-1]
        return Copy(variant.edited(model=source.model), source.name)
    cannot_be_rebuilt = variant.model.provider == "python" or "headers" in prompt["model"]
    if cannot_be_rebuilt or not with_model:
        raise InputError(f"the model {variant.model} is gone from the suite. Add it back first.")
    return Copy(variant, with_model[-1].name)
