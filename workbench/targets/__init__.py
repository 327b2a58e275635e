"""Targets. Each kind of variant has one, and nothing else knows how that kind answers a case."""

from workbench.core.variant import Variant
from workbench.targets.base import Target
from workbench.targets.prompt import Function, Prompt
from workbench.targets.recorded import Recorded


def target_for(variant: Variant) -> Target:
    if variant.model is None:
        return Recorded(variant)
    return Function(variant) if variant.model.function else Prompt(variant)
