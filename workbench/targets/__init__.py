"""Targets. Each kind of variant has one, and nothing else knows how that kind answers a case."""

from workbench.core.variant import Variant
from workbench.targets.app import AppTarget
from workbench.targets.base import Target
from workbench.targets.conversation import Conversation
from workbench.targets.prompt import Function, Prompt
from workbench.targets.recorded import Recorded


def target_for(variant: Variant) -> Target:
    if variant.recorded is not None:
        return Recorded(variant)
    if variant.app is not None:
        return AppTarget(variant)
    if variant.handlers or variant.environment or not variant.needs_input:
        return Conversation(variant)
    return Function(variant) if variant.model and variant.model.function else Prompt(variant)
