"""The gate's options."""

from workbench.suite.feature_keys import GateRules


class GateOptions(GateRules):
    """The options of one gate: the rules that a suite can set, and what to compare."""

    baseline: str | None = None
    candidate: str | None = None
    against: str | None = None
    accepted: bool = False
    strict: bool = False
    blame: bool = False
    reuse: bool = False
    show_holdout: bool = False

    @property
    def has_thresholds(self) -> bool:
        return self.min_pass_rate is not None or bool(self.metrics)
