"""The cells that went from pass to fail, each with what it was before, most serious first."""

from __future__ import annotations

from typing import NamedTuple

from workbench.analysis.results import Results
from workbench.analysis.sequential import Finding
from workbench.core.cell import Cell

_ORDER = ("regressed", "drifted", "unconfirmed", "unstable")
_UNCHECKED = Finding("unconfirmed", "A noisy model can flip by chance; the gate would check.")


class Break(NamedTuple):
    label: str
    cell: Cell
    before_name: str
    before: str
    evidence: str
    gated: bool
    skipped: bool

    @property
    def after(self) -> str:
        return self.cell.reply.shown if self.cell.reply else ""


def breaks(results: Results) -> list[Break]:
    squares, baseline, decision = results.matrix.squares, results.suite.baseline, results.decision
    found = []
    for variant, changes in results.changes.items():
        findings = results.findings(variant)
        for case_id in (c for c, change in changes.items() if change != "fixed"):
            finding, reply = (
                findings.get(case_id, _UNCHECKED),
                squares[baseline][case_id].typical.reply,
            )
            label: str = "regressed" if finding.outcome == "confirmed" else finding.outcome
            cell, before = squares[variant][case_id].typical, reply.shown if reply else ""
            found.append(
                Break(
                    label,
                    cell,
                    baseline,
                    before,
                    finding.evidence,
                    case_id in findings,
                    finding.skipped,
                )
            )
    if decision is not None and (accepted := decision.question.accepted):
        for (variant, case_id), finding in decision.drifts.items():
            if case_id in results.matrix.cases:
                label = "drifted" if finding.outcome == "confirmed" else finding.outcome
                then = f"accepted on {accepted.date}", accepted.cases[case_id].output
                found.append(
                    Break(
                        label,
                        squares[variant][case_id].typical,
                        *then,
                        finding.evidence,
                        True,
                        finding.skipped,
                    )
                )
    winner = results.matrix.winner
    return sorted(
        found, key=lambda b: (not b.gated, _ORDER.index(b.label), b.cell.variant != winner)
    )
