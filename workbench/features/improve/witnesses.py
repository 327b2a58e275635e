"""The cases that have shown a sentence to help or to harm, on which a rewrite is tried first."""

from collections.abc import Sequence

from workbench.core.case import Case
from workbench.core.variant import Variant
from workbench.features.blame.edits import diff_text

_MOST_KEPT = 4  # cases for a sentence


class Witnesses:
    """For sentences of the system prompt, the cases that they fixed and those that they broke."""

    def __init__(self) -> None:
        self._fixed: dict[str, Sequence[Case]] = {}
        self._broken: dict[str, Sequence[Case]] = {}

    def note(self, worse: Variant, better: Variant, cases: Sequence[Case]) -> None:
        """Remember that these cases do better with one variant than with the other."""
        if not cases:
            return
        for sentence in _only_in(better, worse):
            self._fixed[sentence] = cases[:_MOST_KEPT]
        for sentence in _only_in(worse, better):
            self._broken[sentence] = cases[:_MOST_KEPT]

    def of_dropped(self, before: Variant, after: Variant) -> list[Sequence[Case]]:
        """The cases of each helpful sentence that a change drops."""
        return [self._fixed[text] for text in _only_in(before, after) if text in self._fixed]

    def of_added(self, before: Variant, after: Variant) -> list[Sequence[Case]]:
        """The cases of each harmful sentence that a change adds."""
        return [self._broken[text] for text in _only_in(after, before) if text in self._broken]


def _only_in(variant: Variant, other: Variant) -> list[str]:
    parts = diff_text(other.system or "", variant.system or "", lambda old, new: 0)
    theirs = {part.old.key for part in parts if part.old}
    return [part.new.key for part in parts if part.new and part.new.key not in theirs]
