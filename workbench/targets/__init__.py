"""Targets. Each kind of variant has one, and nothing else knows how that kind answers a case."""

from workbench.core.variant import AppVariant, RecordedVariant, Variant
from workbench.targets.app.http_target import HttpAppTarget
from workbench.targets.app.target import AppTarget
from workbench.targets.base import Target
from workbench.targets.conversation import ConversationTarget
from workbench.targets.prompt import FunctionTarget, PromptTarget
from workbench.targets.recorded import RecordedTarget


def target_for(variant: Variant) -> Target:
    """Make the target that answers cases for this variant."""
    if isinstance(variant, RecordedVariant):
        return RecordedTarget(variant)
    if isinstance(variant, AppVariant):
        return HttpAppTarget(variant) if variant.app.http else AppTarget(variant)
    if not variant.is_single_call:
        return ConversationTarget(variant)
    if variant.model and variant.model.function:
        return FunctionTarget(variant)
    return PromptTarget(variant)
