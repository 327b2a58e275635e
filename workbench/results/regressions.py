"""The cells that went from pass to fail, and what a gate made of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from workbench.core.cell import Cell
from workbench.core.transcript import Transcript
from workbench.results.matrix import Matrix

Outcome = Literal["confirmed", "unstable", "unconfirmed"]


class FlipCheck(NamedTuple):
    """What more samples made of a flip. It is unconfirmed if they were not all taken."""

    outcome: Outcome
    evidence: str
    steady: bool = False  # every sample agreed with the first
    passed: bool = False  # the failing side passed a sample
    skipped: bool = False  # the verdict needed none, as opposed to errors or a stop


_ORDER = ("regressed", "drifted", "unconfirmed", "unstable")
_UNCHECKED = FlipCheck("unconfirmed", "A noisy model can flip by chance; the gate would check.")


class Break(NamedTuple):
    cell: Cell
    before_name: str
    before: str
    finding: FlipCheck
    kind: Literal["regressed", "drifted"]
    earlier: Transcript | None = None

    @property
    def label(self) -> str:
        return self.kind if self.finding.outcome == "confirmed" else self.finding.outcome

    @property
    def gated(self) -> bool:
        return self.finding is not _UNCHECKED

    @property
    def after(self) -> str:
        return self.cell.reply.shown if self.cell.reply else ""


class GateNotes(NamedTuple):
    """What a gate adds to the views of its run. `baseline` and `candidate` are its worst pair."""

    baseline: str | None
    flips: Mapping[tuple[str, str], FlipCheck]  # by variant and case
    drifts: Sequence[Break]  # the breaks since the accepted baseline
    accepted_rows: list[list[str]]  # for the table of totals
    verdict_html: Callable[[], str]
    blame_html: Callable[[], str]
    candidate: str
    verdict: str
    verdicts: Mapping[str, str]  # of each candidate
    lines: Sequence[str] = ()  # its reasons and its blame, as plain text


def winners_standing(matrix: Matrix, gate_notes: GateNotes | None) -> str:
    """Why the winner is not the one to ship, or an empty text."""
    winner = matrix.winner
    if winner is None or (gate_notes is None and not matrix.needs_gate):
        return ""
    if gate_notes and winner in gate_notes.verdicts:
        words = {"pass": "", "blocked": "blocked", "inconclusive": "unproven"}
        return words[gate_notes.verdicts[winner]]
    has_baseline = gate_notes is not None and gate_notes.baseline is not None
    return "" if has_baseline and matrix.is_baseline(winner) else "not gated"


def breaks(matrix: Matrix, gate_notes: GateNotes | None) -> list[Break]:
    """Most serious first."""
    squares, flips = matrix.case_results, gate_notes.flips if gate_notes else {}
    found = []
    for variant, changes in matrix.against_baseline.items():
        baseline = matrix.baseline_of(variant)
        for case_id in (c for c, change in changes.items() if change != "fixed"):
            cell, old = squares[variant][case_id].typical, squares[baseline][case_id].typical
            finding = flips.get((variant, case_id), _UNCHECKED)
            before = old.reply.shown if old.reply else ""
            found.append(Break(cell, baseline, before, finding, "regressed", old.transcript))
    found += gate_notes.drifts if gate_notes else ()
    winner = matrix.winner
    return sorted(
        found, key=lambda b: (not b.gated, _ORDER.index(b.label), b.cell.variant != winner)
    )
