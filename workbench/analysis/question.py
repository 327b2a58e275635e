"""What a gate is asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from workbench.analysis.accepted import Accepted


class Pair(NamedTuple):
    """Two sides to compare. `before` is a variant, or None for the accepted baseline."""

    before: str | None
    after: str


@dataclass(frozen=True)
class Question:
    """With no baseline, the candidate meets only the other rules."""

    baseline: str | None
    candidate: str
    accepted: Accepted | None = None
    watched: tuple[str, ...] = ()  # the variants that are held against the accepted baseline
    strict: bool = False
    min_pass_rate: float | None = None
    max_regression_rate: float = 0
    show_holdout: bool = False
    layers: bool = False
    min_gain: float | None = None
    blame: bool = False

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.baseline, self.candidate, *self.watched))))

    @property
    def pairs(self) -> list[Pair]:
        """The comparisons to make. The first is the one that may take further rounds."""
        watched = sorted(self.watched, key=lambda name: name != self.candidate)
        variants = [Pair(self.baseline, self.candidate)] if self.baseline else []
        return variants + [Pair(None, name) for name in watched]
