"""A suite's `gate`, `alerts` and `lint` keys."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from workbench.core.options import Fraction, Options


class GateRules(Options):
    """A suite's `gate` key."""

    min_pass_rate: Fraction | None = Field(default=None, description="From 0 to 1.")
    max_regression_rate: Fraction = Field(default=0, description="From 0 to 1; 0 by default.")
    layers: bool = Field(default=False, description="Rules first, then judges, then people.")
    min_gain: float | None = Field(default=None, description="The rise in judge score needed.")


class AlertRules(Options):
    """A suite's `alerts` key."""

    max_call_cost: Annotated[float, Field(ge=0)] | None = None


class LintRules(Options):
    """A suite's `lint` key."""

    min_cases: int = 20
    tags: tuple[str, ...] = ("happy-path", "edge-case", "safety", "boundary")
    min_high_priority: Fraction = 0.3
    mix: Mapping[str, Fraction] = Field(
        default={"happy-path": 0.3, "edge-case": 0.4, "past-failure": 0.3}
    )
    mix_tolerance: Fraction = 0.2
    min_versions: Annotated[int, Field(ge=1)] = 3
    ignore: tuple[str, ...] = ()
