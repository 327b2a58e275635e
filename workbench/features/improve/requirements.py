"""What a suite and a variant must have, for a search to start."""

from collections.abc import Mapping

from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.engine.app_usage import is_captured
from workbench.features.improve.splits import Splits
from workbench.suite.warnings import ignores_prompt

FEWEST_HOLDOUT_CASES = 6
_FEWEST_DEV_CASES = 3


def check_enough_cases(splits: Splits) -> None:
    if len(splits.holdout) < FEWEST_HOLDOUT_CASES or len(splits.dev) < _FEWEST_DEV_CASES:
        raise InputError(
            f"there are too few cases to tell a gain from chance: {len(splits.dev)} dev and "
            f"{len(splits.holdout)} holdout. The search needs at least {_FEWEST_DEV_CASES} dev and "
            f"{FEWEST_HOLDOUT_CASES} holdout cases, and works better with 50 or more of each. "
            "Add cases."
        )


def has_prompt_in_code(variant: Variant) -> bool:
    """Whether the prompt to improve is the one that an app's own code sends."""
    return is_captured(variant) and ignores_prompt(variant)


def check_has_prompt(variant: Variant) -> None:
    if variant.recorded is not None:
        raise InputError(f"{variant.name} is recorded, so it has no prompt to improve.")
    if ignores_prompt(variant) and not is_captured(variant):
        raise InputError(
            f"the app of {variant.name} takes no `messages`, so a prompt cannot help it. The "
            "prompt in its own code can be improved only if its model calls are captured."
        )


def check_model_can_be_saved(typed: object) -> None:
    model_id = typed.get("id") if isinstance(typed, Mapping) else typed
    if not isinstance(model_id, str):
        raise InputError("a suite's file cannot hold this `model`. Name it as file.py:function.")
