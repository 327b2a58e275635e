"""The cells that went from pass to fail, and what a gate made of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from workbench.core.cell import Cell
from workbench.core.transcript import Transcript
from workbench.results.matrix import Matrix
from workbench.util.formatting import listed

Outcome = Literal["confirmed", "unstable", "unconfirmed"]


class ChangeCheck(NamedTuple):
    """What more samples showed of a changed case. It is unconfirmed if they were not all taken."""

    outcome: Outcome
    evidence: str
    steady: bool = False  # every sample agreed with the first
    passed: bool = False  # the failing side passed a sample
    skipped: bool = False  # the verdict needed none, as opposed to errors or a stop


_ANSWERS = {"pass": "Ship", "blocked": "Do not ship", "inconclusive": "Cannot tell whether to ship"}
_MOST_SERIOUS_FIRST = ("regressed", "drifted", "unconfirmed", "unstable")
_UNCHECKED = ChangeCheck("unconfirmed", "This could be chance. The gate samples it again to check.")


class Break(NamedTuple):
    """A cell that fails on a case that passed before, with the output that passed."""

    cell: Cell
    before_name: str  # of what it is compared with
    before: str  # the output that passed
    finding: ChangeCheck
    kind: Literal["regressed", "drifted"]
    earlier: Transcript | None = None  # of the output that passed

    @property
    def label(self) -> str:
        if self.finding.outcome == "confirmed":
            return self.kind
        return self.finding.outcome

    @property
    def gated(self) -> bool:
        return self.finding is not _UNCHECKED

    @property
    def after(self) -> str:
        return _output_of(self.cell)


class GateNotes(NamedTuple):
    """What a gate adds to the views of its run. `baseline` and `candidate` are its worst pair."""

    baseline: str | None
    flips: Mapping[tuple[str, str], ChangeCheck]  # by variant and case
    drifts: Sequence[Break]  # the breaks since the accepted baseline
    accepted_rows: list[list[str]]  # for the table of totals
    verdict_html: Callable[[], str]
    blame_html: Callable[[], str]
    candidate: str
    verdict: str
    verdicts: Mapping[str, str]  # of each candidate
    lines: Sequence[str] = ()  # its reasons and its blame, as plain text
    answer: str = ""  # the verdict's title, such as "Do not ship v2"
    summary: str = ""  # why, in a sentence with the pass rate; then the cause of any failed calls


def answer_of(verdict: str, verdicts: Mapping[str, str]) -> str:
    """Say what a gate's verdict means for the candidates that have it.

    >>> answer_of("blocked", {"v2": "blocked", "v3": "pass"})
    'Do not ship v2'
    """
    names = [name for name, own in verdicts.items() if own == verdict]
    return f"{_ANSWERS[verdict]} {listed(names)}"


def winners_standing(matrix: Matrix, gate_notes: GateNotes | None) -> str:
    """Say why the winner is not the one to ship, or give an empty text."""
    winner = matrix.winner
    if winner is None:
        return ""
    if gate_notes is None:
        return "not gated" if matrix.needs_gate else ""
    if winner in gate_notes.verdicts:
        words = {"pass": "", "blocked": "blocked", "inconclusive": "unproven"}
        return words[gate_notes.verdicts[winner]]
    if gate_notes.baseline is not None and matrix.is_baseline(winner):
        return ""
    return "not gated"


def breaks(matrix: Matrix, gate_notes: GateNotes | None) -> list[Break]:
    """Give every regression and drift, the most serious first."""
    if gate_notes is None:
        items = _regressions(matrix, checks={})
    else:
        items = [*_regressions(matrix, gate_notes.flips), *gate_notes.drifts]
    winner = matrix.winner

    def rank(item: Break) -> tuple[bool, int, bool]:
        return not item.gated, _MOST_SERIOUS_FIRST.index(item.label), item.cell.variant != winner

    return sorted(items, key=rank)


def _regressions(matrix: Matrix, checks: Mapping[tuple[str, str], ChangeCheck]) -> list[Break]:
    regressions = []
    for variant, changes in matrix.against_baseline.items():
        baseline = matrix.baseline_of(variant)
        for case_id, change in changes.items():
            if change == "fixed":
                continue
            passing = matrix.case_results[baseline][case_id].typical
            regression = Break(
                cell=matrix.case_results[variant][case_id].typical,
                before_name=baseline,
                before=_output_of(passing),
                finding=checks.get((variant, case_id), _UNCHECKED),
                kind="regressed",
                earlier=passing.transcript,
            )
            regressions.append(regression)
    return regressions


def _output_of(cell: Cell) -> str:
    return cell.reply.shown if cell.reply else ""
