"""What blame found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import ceil, log2
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.variant import Variant
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.suite.case_names import mentions
from workbench.util.formatting import counted
from workbench.util.values import Json


class Causes(NamedTuple):
    """The sets of edits that each flip a case on their own. With none, `doubt` says why."""

    sets: list[tuple[int, ...]]
    probes: int
    doubt: str = ""
    interrupted: bool = False  # by errors or a stop, rather than by noise

    @property
    def edits(self) -> list[int]:
        return sorted({edit for edits in self.sets for edit in edits})


class Repair(NamedTuple):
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


@dataclass(frozen=True, eq=False, repr=False)
class Blame:
    """The edits that broke each case, and how the prompt does without them."""

    note: str = ""  # why there was nothing to search
    edits: PromptEdits | None = None
    broken: Mapping[str, Causes] = field(default_factory=dict)
    mended: Mapping[str, Causes] = field(default_factory=dict)
    tried: Repair | None = None
    by_id: Mapping[str, Case] = field(default_factory=dict)
    credit: bool = False  # whether `mended` was asked for, or only sought to find trades
    complete: bool = True
    estimated_calls: int = 0
    calls: int = 0
    cost: float | None = 0.0

    @property
    def message(self) -> str:
        """The findings, in plain words."""
        return "\n".join(self.lines())

    @property
    def culprits(self) -> dict[str, list[str]]:
        """For each regressed case, the text of each guilty edit."""
        return self._texts(self.broken)

    @property
    def credits(self) -> dict[str, list[str]]:
        """The same for fixed cases."""
        return self._texts(self.mended)

    @property
    def undecided(self) -> dict[str, str]:
        """Why a case has no such edit."""
        searched = {**self.broken, **self.mended}.items()
        return {c: f"could not tell: {causes.doubt}" for c, causes in searched if not causes.sets}

    @property
    def probes(self) -> dict[str, int]:
        """How many subsets of the edits were tried on each case."""
        return {c: causes.probes for c, causes in {**self.broken, **self.mended}.items()}

    @property
    def trades(self) -> list[Json]:
        """The edits that both break and fix."""
        edits = self.edits.edits if self.edits else []
        return [{"edit": edits[i].text, "breaks": b, "fixes": f} for i, b, f in self._trades()]

    @property
    def proposal(self) -> Json | None:
        """The candidate without the guilty edits: its `system`, `messages`, `user` and `params`,
        its gate's `verdict`, and the cases that it `regressed`, `fixed` and `lost`."""
        if self.tried is None:
            return None
        facts = self.tried._asdict()
        del facts["variant"]
        return {"system": None, "user": None} | self.tried.variant.spec() | facts

    def to_dict(self) -> Json:
        """What `workbench blame --json` prints."""
        found = "message", "complete", "culprits", "credits", "undecided", "probes", "trades"
        spent = "estimated_calls", "calls", "cost"
        return {name: getattr(self, name) for name in (*found, "proposal", *spent)}

    def __repr__(self) -> str:
        return self.message

    def html(self, template: str = "blame.html") -> str:
        from workbench.results.views.html import render

        return render(f"features/blame/{template}", blame=self)

    def _repr_html_(self) -> str:
        return self.html("blame_alone.html")

    @property
    def guilty(self) -> set[int]:
        return {edit for causes in self.broken.values() for edit in causes.edits}

    def without_guilty(self, name: str) -> Variant:
        assert self.edits is not None
        return self.edits.apply(set(range(len(self.edits.edits))) - self.guilty, name)

    def _texts(self, found: Mapping[str, Causes]) -> dict[str, list[str]]:
        edits = self.edits.edits if self.edits else []
        return {case_id: [edits[i].text for i in c.edits] for case_id, c in found.items() if c.sets}

    def _trades(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Each edit that both breaks and fixes cases, with the cases on each side."""
        for edit in sorted(self.guilty):
            breaks, fixes = (
                [c for c in side if edit in side[c].edits] for side in (self.broken, self.mended)
            )
            if fixes:
                yield edit, breaks, fixes

    def lines(self) -> list[str]:
        """An edit is quoted once, then goes by its number."""
        edits, quoted = self.edits.edits if self.edits else [], set()

        def named(index: int) -> str:
            about = "" if index in quoted else f" ({edits[index]})"
            quoted.add(index)
            return f"edit {index + 1}{about}"

        lines = [self.note] if self.note else []
        for verb, found in (("broken", self.broken), ("fixed", self.mended if self.credit else {})):
            for case_id, causes in found.items():
                case = mentions([case_id], self.by_id)
                ways = [
                    " and ".join(map(named, group)) + (" together" if len(group) > 1 else "")
                    for group in causes.sets
                ]
                if ways:
                    lines.append(f"{case} is {verb} by {', and also by '.join(ways)}.")
                if causes.doubt:
                    more = " more" if ways else ""
                    lines.append(f"{case}: could not tell{more}: {causes.doubt}.")
        for edit, broken, fixed in self._trades():
            breaks, fixes = mentions(broken, self.by_id), mentions(fixed, self.by_id, 2)
            lines.append(f"A trade: {named(edit)} breaks {breaks} and fixes {fixes}.")
        return lines + ([self.tried.sentence(self.by_id)] if self.tried else [])


def calls_to_search(edits: int, steady: bool) -> int:
    """About how many calls it takes to explain one case that has one cause."""
    return (ceil(log2(max(edits, 1))) + 2) * (1 if steady else 4) + 3
