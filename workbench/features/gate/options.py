"""The gate's options. Its flags are made from these."""

from pydantic import Field

from workbench.suite.feature_keys import GateRules


class GateOptions(GateRules):
    """The options of one gate: the rules that a suite can set, and what to compare."""

    baseline: str | None = Field(default=None, description="By default, the suite's baseline.")
    candidate: str | None = Field(default=None, description="Gate only this variant.")
    against: str | None = Field(
        default=None, description="Compare all that changed since this git ref."
    )
    accepted: bool = Field(default=False, description="Compare with the accepted baseline.")
    strict: bool = Field(default=False, description="Block on any flip, unconfirmed.")
    blame: bool = Field(default=False, description="Name the edits that broke cases.")
    reuse: bool = Field(default=False, description="Trust a candidate app's stored answers.")
    show_holdout: bool = Field(default=False, description="Name holdout cases too.")

    @property
    def has_thresholds(self) -> bool:
        return self.min_pass_rate is not None or bool(self.metrics)
