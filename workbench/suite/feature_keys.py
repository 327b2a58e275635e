"""A suite's `gate`, `alerts` and `lint` keys."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator, Field

from workbench.core.errors import InputError, Place
from workbench.core.options import Fraction, Options


class MetricLimit(Options):
    """What a metric must stay within."""

    min: float | None = None
    max: float | None = None


def _read_limits(raw: object) -> dict[str, MetricLimit]:
    if not isinstance(raw, Mapping):
        raise ValueError("write it like {macro_f1: {min: 0.8}}.")
    return {metric: _read_limit(metric, keys) for metric, keys in raw.items()}


def _read_limit(metric: str, keys: object) -> MetricLimit:
    if isinstance(keys, Mapping | MetricLimit):
        keys = dict(keys)  # without lines, since the error is given the line of `metrics`
    try:
        limit = MetricLimit.parse(keys, Place(path=str(metric)))
    except InputError as error:
        message = str(error)
        if "latency" in metric or "first_token" in metric:
            message += " It is in milliseconds."
        raise ValueError(message) from None
    if limit.min is None and limit.max is None:
        raise ValueError(f"{metric} has no line. Give it `min`, `max` or both.")
    if limit.min is not None and limit.max is not None and limit.min > limit.max:
        raise ValueError(f"the `min` of {metric} is above its `max`. Swap them.")
    return limit


class GateRules(Options):
    """A suite's `gate` key."""

    min_pass_rate: Fraction | None = Field(default=None, description="From 0 to 1.")
    max_regression_rate: Fraction = Field(default=0, description="From 0 to 1; 0 by default.")
    layers: bool = Field(default=False, description="Rules first, then judges, then people.")
    min_gain: float | None = Field(default=None, description="The rise in judge score needed.")
    metrics: Annotated[Mapping[str, MetricLimit], BeforeValidator(_read_limits)] = {}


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
