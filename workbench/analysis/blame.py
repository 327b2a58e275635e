"""What blame found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil, log2
from typing import NamedTuple

from workbench.analysis.prompt_edits import PromptEdits
from workbench.core.case import Case, mentions
from workbench.core.variant import Variant
from workbench.core.wording import counted


class Causes(NamedTuple):
    """The sets of edits that each flip a case on their own. With none, `doubt` says why."""

    sets: list[tuple[int, ...]]
    probes: int
    doubt: str = ""
    interrupted: bool = False  # by errors or a stop, rather than by noise

    @property
    def edits(self) -> list[int]:
        return sorted({edit for edits in self.sets for edit in edits})


class Proposal(NamedTuple):
    """The candidate without the guilty edits, and the gate's view of it on the dev cases."""

    variant: Variant
    verdict: str
    regressed: list[str]
    fixed: list[str]
    lost: list[str]  # fixed by the candidate, and not by this

    def sentence(self, cases: Mapping[str, Case]) -> str:
        lost = f" It loses the fixes of {mentions(self.lost, cases, 2)}." if self.lost else ""
        return (
            f"Without the guilty edits, the prompt fixes {counted(len(self.fixed), 'case')} and "
            f"breaks {mentions(self.regressed, cases) or 'none'} (gate: {self.verdict}).{lost}"
        )


@dataclass(frozen=True)
class Explanation:
    message: str = ""  # why there was nothing to search
    edits: PromptEdits | None = None
    broken: Mapping[str, Causes] = field(default_factory=dict)
    mended: Mapping[str, Causes] = field(default_factory=dict)
    proposal: Proposal | None = None
    estimated_calls: int = 0
    unfinished: bool = False
    cases: Mapping[str, Case] = field(default_factory=dict)
    credit: bool = False  # whether `mended` was asked for, or only sought to find trades

    @property
    def guilty(self) -> set[int]:
        return {edit for causes in self.broken.values() for edit in causes.edits}

    def without_guilty(self, name: str) -> Variant:
        assert self.edits is not None
        return self.edits.apply(set(range(len(self.edits.edits))) - self.guilty, name)

    def texts(self, found: Mapping[str, Causes]) -> dict[str, list[str]]:
        edits = self.edits.edits if self.edits else []
        return {case_id: [edits[i].text for i in c.edits] for case_id, c in found.items() if c.sets}

    def trades(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Each edit that both breaks and fixes cases, with the cases on each side."""
        for edit in sorted(self.guilty):
            breaks, fixes = (
                [c for c in side if edit in side[c].edits] for side in (self.broken, self.mended)
            )
            if fixes:
                yield edit, breaks, fixes

    def lines(self) -> list[str]:
        """The findings, in plain words. An edit is quoted once, then goes by its number."""
        edits, quoted = self.edits.edits if self.edits else [], set()

        def named(index: int) -> str:
            about = "" if index in quoted else f" ({edits[index]})"
            quoted.add(index)
            return f"edit {index + 1}{about}"

        lines = [self.message] if self.message else []
        for verb, found in (("broken", self.broken), ("fixed", self.mended if self.credit else {})):
            for case_id, causes in found.items():
                case = mentions([case_id], self.cases)
                ways = [
                    " and ".join(map(named, group)) + (" together" if len(group) > 1 else "")
                    for group in causes.sets
                ]
                if ways:
                    lines.append(f"{case} is {verb} by {', and also by '.join(ways)}.")
                if causes.doubt:
                    more = " more" if ways else ""
                    lines.append(f"{case}: could not tell{more}: {causes.doubt}.")
        for edit, broken, fixed in self.trades():
            breaks, fixes = mentions(broken, self.cases), mentions(fixed, self.cases, 2)
            lines.append(f"A trade: {named(edit)} breaks {breaks} and fixes {fixes}.")
        return lines + ([self.proposal.sentence(self.cases)] if self.proposal else [])


def calls_to_search(edits: int, steady: bool) -> int:
    """About how many calls it takes to explain one case that has one cause."""
    return (ceil(log2(max(edits, 1))) + 2) * (1 if steady else 4) + 3
