"""A suite's `gate`, `alerts` and `lint` keys."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BeforeValidator, Field

from workbench.core.errors import InputError, Place
from workbench.core.options import Fraction, Options


class MetricLimit(Options):
    """The limits on one metric, under the gate's `metrics`. Give `min`, `max` or both."""

    min: float | None = Field(
        default=None,
        description="The gate blocks a candidate whose metric is below this value.",
        examples=[0.8],
    )
    max: float | None = Field(
        default=None,
        description="The gate blocks a candidate whose metric is above this value.",
        examples=[2000],
    )


def _read_limits(raw: object) -> dict[str, MetricLimit]:
    if not isinstance(raw, Mapping):
        raise ValueError("give each metric its limits, as in {macro_f1: {min: 0.8}}.")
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
        raise ValueError(f"{metric} has no limit. Give it `min`, `max` or both.")
    if limit.min is not None and limit.max is not None and limit.min > limit.max:
        raise ValueError(f"the `min` of {metric} is above its `max`. Swap them.")
    return limit


class GateRules(Options):
    """The rules by which the gate blocks a candidate. These keys go under the suite's `gate`."""

    min_pass_rate: Fraction | None = Field(
        default=None,
        description="Block a candidate whose pass rate is below this share, from 0 to 1.",
        examples=[0.9],
    )
    max_regression_rate: Fraction = Field(
        default=0,
        description=(
            "The share of the compared cases that may regress, from 0 to 1. At 0, one regression "
            "blocks the candidate. A regression on a high-priority case always blocks it."
        ),
        examples=[0.02],
    )
    layers: bool = Field(
        default=False,
        description=(
            "Run the graders that need no judge first, and block a candidate that passes under "
            "80% there before any judge is paid. If the mean judge score then falls by over 5%, "
            "wait for people to rate the cases whose score fell."
        ),
        examples=[True],
    )
    min_gain: float | None = Field(
        default=None,
        description=(
            "Block a candidate unless its mean judge score is at least this many points above the "
            "baseline's, on the judge's own scale."
        ),
        examples=[0.5],
    )
    metrics: Annotated[Mapping[str, MetricLimit], BeforeValidator(_read_limits)] = Field(
        default={},
        description=(
            "Limits on the candidate's metrics, such as latency or cost. Give each metric a "
            "`min`, a `max` or both. The gate blocks a candidate that is outside a limit."
        ),
        examples=[{"latency_p95": {"max": 2000}, "cost": {"max": 0.01}}],
    )


class AlertRules(Options):
    """Limits that raise an alert in the history and in reports. These keys go under `alerts`."""

    max_call_cost: Annotated[float, Field(ge=0)] | None = Field(
        default=None,
        description=(
            "Show an alert when one call of the latest run cost more than this many dollars. It "
            "does not stop the run."
        ),
        examples=[0.05],
    )


class LintRules(Options):
    """What `workbench lint` expects of the cases. These keys go under the suite's `lint`."""

    min_cases: int = Field(
        default=20,
        description="Lint reports `few-cases` if the suite has fewer cases than this.",
        examples=[50],
    )
    tags: tuple[str, ...] = Field(
        default=("happy-path", "edge-case", "safety", "boundary"),
        description=(
            "The tags that should each be on at least one case. Lint reports the others as "
            "`missing-tags`. It checks this only if the cases have tags, or if you set this key."
        ),
        examples=[["refunds", "safety"]],
    )
    min_high_priority: Fraction = Field(
        default=0.3,
        description=(
            "Lint reports `few-high-priority` if a smaller share of the cases has `priority: "
            "high`. It checks this only if some case has high or low priority, or if you set this "
            "key."
        ),
        examples=[0.1],
    )
    mix: Mapping[str, Fraction] = Field(
        default={"happy-path": 0.3, "edge-case": 0.4, "past-failure": 0.3},
        description=(
            "The share of the cases that should have each tag. Lint reports `mix` if a share is "
            "too far from its target. It checks this only if the cases have tags, or if you set "
            "this key or `mix_tolerance`."
        ),
        examples=[{"happy-path": 0.5, "edge-case": 0.5}],
    )
    mix_tolerance: Fraction = Field(
        default=0.2,
        description=(
            "How far a tag's share may be from its target in `mix`. With 0.1, a target of 30% "
            "allows 20% to 40%."
        ),
        examples=[0.1],
    )
    min_versions: Annotated[int, Field(ge=1)] = Field(
        default=3,
        description=(
            "How many prompt versions must have run on a case before lint reports it as "
            "`always-passes` or `always-fails`."
        ),
        examples=[5],
    )
    ignore: tuple[str, ...] = Field(
        default=(),
        description="The names of the lint rules to turn off.",
        examples=[["few-cases", "duplicate"]],
    )
