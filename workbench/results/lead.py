"""Whether the winner's lead is more than noise."""

from itertools import combinations
from typing import NamedTuple

from workbench.results.matrix import Matrix
from workbench.util.formatting import p_value
from workbench.util.stats import ALPHA, cases_to_settle, holm, mcnemar


class Lead(NamedTuple):
    """The winner against the rival that it is least sure to beat."""

    over: str
    p_value: float  # Holm-adjusted over every pair of variants, since the winner was not preset
    significant: bool
    cases_needed: int | None

    def __str__(self) -> str:
        lead = f"Its lead over {self.over}"
        if self.significant:
            return f"{lead} is more than noise ({p_value(self.p_value)})."
        settle = f" About {self.cases_needed:,} cases would settle it." if self.cases_needed else ""
        return f"{lead} could be noise ({p_value(self.p_value)}).{settle}"


def winners_lead(matrix: Matrix) -> Lead | None:
    winner = matrix.winner
    graded = [name for name, totals in matrix.totals.items() if totals.pass_rate is not None]
    if winner is None or len(graded) < 2:
        return None
    passes, fails = ({n: _bits(matrix, n, status) for n in graded} for status in ("pass", "fail"))
    flips = {
        (a, b): ((passes[a] & fails[b]).bit_count(), (fails[a] & passes[b]).bit_count())
        for a, b in combinations(sorted(graded, key=lambda name: name == winner), 2)
    }
    adjusted = holm({pair: mcnemar(*counts) for pair, counts in flips.items()})
    rival = max(
        (name for name in graded if name != winner),
        key=lambda name: (adjusted[name, winner], matrix.totals[name].pass_rate),
    )
    p, (lost, gained) = adjusted[rival, winner], flips[rival, winner]
    if p < ALPHA and gained > lost:
        return Lead(rival, p, True, None)
    return Lead(
        rival, p, False, cases_to_settle(lost, gained, len(matrix.cases), ALPHA / len(flips))
    )


def _bits(matrix: Matrix, variant: str, status: str) -> int:
    """A bit for each case, set where it has this status."""
    column = matrix.case_results[variant]
    return int.from_bytes(bytes([c in column and column[c].status == status for c in matrix.cases]))
