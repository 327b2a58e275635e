"""A judge for one failure mode, and how it did on people's annotations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.util.formatting import interval, percent
from workbench.util.stats import wilson
from workbench.util.values import Json

FEWEST_CASES = 5  # for a rate


class TriedOutput(NamedTuple):
    """An output with people's verdict and a judge's. `judge_passed` is None if it gave none."""

    output: AnnotatedOutput
    case_key: str  # which cases with the same inputs share
    person_passed: bool
    seen: bool  # it is of the writer's share, so no figure counts it
    judge_passed: bool | None = None
    reason: str = ""

    @property
    def disagrees(self) -> bool:
        return self.judge_passed is not None and self.judge_passed != self.person_passed

    def to_dict(self) -> Json:
        words = {True: "pass", False: "fail", None: None}
        return {
            "item": self.output.item,
            "case_id": self.output.cell.case.id,
            "variant": self.output.cell.variant,
            "person": words[self.person_passed],
            "judge": words[self.judge_passed],
            "reason": self.reason,
            "note": self.output.note,
            "seen": self.seen,
        }


class FlagRate(NamedTuple):
    """How many of some outputs a judge failed. `needed` is how many more cases a rate takes."""

    flagged: int
    total: int
    rate: float | None
    low: float | None
    high: float | None
    needed: int

    def __str__(self) -> str:
        counts = f"{self.flagged} of {self.total}"
        if self.rate is None:
            return counts
        return f"{counts} ({percent(self.rate)}, {interval(self.low, self.high)})"


def _flag_rate(tried: Sequence[TriedOutput]) -> FlagRate:
    counted = [each for each in tried if not each.seen and each.judge_passed is not None]
    flagged = sum(not each.judge_passed for each in counted)
    total = len(counted)
    by_case = Counter(each.case_key for each in counted)
    if len(by_case) < FEWEST_CASES:
        return FlagRate(flagged, total, None, None, None, needed=FEWEST_CASES - len(by_case))
    # Outputs of one case are not independent, so the interval takes Kish's effective size.
    cases = total**2 / sum(count**2 for count in by_case.values())
    low, high = wilson(flagged / total, cases)
    return FlagRate(flagged, total, flagged / total, low, high, needed=0)


@dataclass(frozen=True, repr=False)
class ModeJudge:
    """A judge for one failure mode, with the results of testing it on people's ratings.

    Attributes:
        name: The name that its grader has in the suite.
        criteria: What it judges by. None if there were too few ratings to draft from.
        tried: The answers that it was tested on, with the disagreements first. Each has
            `person_passed`, `judge_passed`, `reason`, and `seen` if the writer was shown it.
        seen: Hashes of the cases that the writer may be shown. No rate counts those cases.
        is_saved: Whether the suite has this judge, with these criteria.
        trouble: What went wrong in drafting or testing it, or "".
        has_lost_calls: Whether a call to the writer or the judge gave nothing usable.

    Example:
        for mode in wb.analyze("my-suite").modes:  # pass judges=True to draft judges
            if mode.judge:
                print(mode.judge.criteria, mode.judge.caught)
    """

    name: str
    criteria: str | None
    tried: tuple[TriedOutput, ...] = ()
    seen: frozenset[str] = frozenset()
    is_saved: bool = False
    trouble: str = ""
    has_lost_calls: bool = False

    @property
    def caught(self) -> FlagRate:
        """How many of the mode's failures the judge failed too.

        It has the counts `flagged` and `total`, and a `rate` with a 95% interval from `low` to
        `high`. With fewer than five cases the rate is None, and `needed` says how many are lacking.
        """
        return _flag_rate([each for each in self.tried if not each.person_passed])

    @property
    def false_alarms(self) -> FlagRate:
        """How many of people's passes the judge failed. It has the same fields as `caught`."""
        return _flag_rate([each for each in self.tried if each.person_passed])

    @property
    def true_positive_rate(self) -> float | None:
        """The share of people's passes that the judge passed. None if there are too few."""
        alarms = self.false_alarms
        return None if alarms.rate is None else (alarms.total - alarms.flagged) / alarms.total

    @property
    def true_negative_rate(self) -> float | None:
        """The share of the mode's failures that the judge failed. None if there are too few."""
        return self.caught.rate

    @property
    def message(self) -> str:
        """A text that gives the test's results, and says if they need more ratings."""
        if self.criteria is None:
            return f"No judge was drafted: {self.trouble}."
        if self.trouble and not self.tried:
            return f"The judge has no test results: {self.trouble}."
        text = f"Failures caught: {self.caught}. False alarms: {self.false_alarms}."
        if self.trouble:
            return f"{text} But {self.trouble}."
        for rate, kind in ((self.caught, "failures of this mode"), (self.false_alarms, "passes")):
            if rate.needed:
                text += (
                    f" There are too few {kind} to give a percentage:"
                    f" rate at least {rate.needed} more."
                )
        return text

    def untried(self, why: str) -> ModeJudge:
        """Give a copy of the judge without its test results.

        Args:
            why: Why the results no longer hold.
        """
        if self.criteria is None:
            return self
        return replace(self, tried=(), trouble=why)

    def to_dict(self) -> Json:
        """Give the judge as JSON data."""
        return {
            "name": self.name,
            "criteria": self.criteria,
            "true_positive_rate": self.true_positive_rate,
            "true_negative_rate": self.true_negative_rate,
            "caught": self.caught._asdict(),
            "false_alarms": self.false_alarms._asdict(),
            "message": self.message,
            "is_saved": self.is_saved,
            "tried": [each.to_dict() for each in self.tried],
        }

    def __repr__(self) -> str:
        return self.message
