"""Rewrites that each win too little to tell from luck, and their merger, which may win enough."""

from statistics import median_low
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.variant import Variant
from workbench.features.blame.edits import diff_text
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.improve.challenge import TargetCases
from workbench.features.improve.writer import Proposal
from workbench.util.values import shorten

_CASES_OF_EACH = 6


class _Shelved(NamedTuple):
    before: str  # the system prompt that it is a rewrite of
    proposal: Proposal
    target: TargetCases
    edits: int


class Shelf:
    """Holds rewrites of the system prompt until they are merged."""

    def __init__(self) -> None:
        self._shelved: list[_Shelved] = []

    def __len__(self) -> int:
        return len(self._shelved)

    def add(self, proposal: Proposal, before: Variant, target: TargetCases) -> bool:
        """Say whether it could be shelved, which takes a change of the system prompt alone."""
        if before.edited(system=proposal.variant.system).version != proposal.variant.version:
            return False
        edits = len(PromptEdits(before, proposal.variant).edits)
        self._shelved.append(_Shelved(before.system or "", proposal, target, edits))
        return True

    def clear(self) -> None:
        self._shelved.clear()

    def merged(self, best: Variant) -> tuple[Proposal, TargetCases]:
        """Give the best with their edits, and some cases of each rewrite.

        Those with more edits than most are left out, since an extra edit is more often harmful.
        """
        most_edits = median_low([each.edits for each in self._shelved] or [0])
        system = best.system or ""
        reasons = []
        removed: list[str] = []
        cases: dict[str, Case] = {}
        for before, proposal, target, edits in self._shelved:
            if edits > most_edits:
                continue
            system = with_edits(system, before=before, after=proposal.variant.system or "")
            reasons.append(proposal.reason)
            removed += proposal.removed
            cases |= {case.id: case for case in target.cases[:_CASES_OF_EACH]}
        reason = shorten(" ".join(dict.fromkeys(reasons)), 1000)
        proposal = Proposal(best.edited(system=system), "rewrite", reason, removed=tuple(removed))
        return proposal, TargetCases(list(cases.values()), picked_on_result=list(cases))


def with_edits(text: str, *, before: str, after: str) -> str:
    """Make in `text` the edits that turn `before` into `after`, where their places are still there.

    >>> with_edits("Greet. Be brief. Sum up.", before="Greet. Be brief.", after="Be brief. Ask.")
    'Be brief. Ask. Sum up.'
    """
    anchor = ""  # the piece that a new one follows
    for part in diff_text(before, after, lambda old, new: 0):
        old = part.old.body if part.old else ""
        new = part.new.body if part.new else ""
        if old and old != new and text.count(old) == 1:
            text = text.replace(old if new else part.old.lead + old, new)
        elif new and not old and new not in text:
            text = _inserted(text, new, gap=part.new.lead or "\n", anchor=anchor)
        anchor = new or anchor
    return text.strip()


def _inserted(text: str, new: str, *, gap: str, anchor: str) -> str:
    if not anchor:
        return new + gap + text
    head, found, tail = text.rpartition(anchor)
    if not found:
        return text + gap + new
    return head + anchor + gap + new + tail
