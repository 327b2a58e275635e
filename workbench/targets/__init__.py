"""Targets. Each kind of variant has one, and nothing else knows how that kind answers a case."""

from workbench.core.variant import AppVariant, RecordedVariant, Variant
from workbench.targets.base import Target
from workbench.targets.prompt import FunctionTarget, PromptTarget
from workbench.targets.recorded import RecordedTarget


def target_for(variant: Variant) -> Target:
    """Make the target that answers cases for this variant.

    Apps and conversations take long to import, so only a suite that has them does so.
    """
    if isinstance(variant, RecordedVariant):
        return RecordedTarget(variant)
    if isinstance(variant, AppVariant):
        from workbench.targets.app.http_target import HttpAppTarget
        from workbench.targets.app.target import AppTarget

        return HttpAppTarget(variant) if variant.app.http else AppTarget(variant)
    if not variant.is_single_call:
        from workbench.targets.conversation import ConversationTarget

        return ConversationTarget(variant)
    if variant.model and variant.model.function:
        return FunctionTarget(variant)
    return PromptTarget(variant)
