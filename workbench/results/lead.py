"""Whether the winner's lead is more than noise."""

from itertools import combinations
from typing import NamedTuple

from workbench.results.matrix import ChangeCounts, Matrix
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
        text = f"{lead} could be noise ({p_value(self.p_value)})."
        if self.cases_needed:
            text += f" About {self.cases_needed:,} cases would settle it."
        return text


def winners_lead(matrix: Matrix) -> Lead | None:
    """Test the winner's lead with McNemar's test. Gives None without a winner and a rival."""
    winner = matrix.winner
    graded = [name for name, totals in matrix.totals.items() if totals.pass_rate is not None]
    if winner is None or len(graded) < 2:
        return None
    rivals = [name for name in graded if name != winner]
    changes = _changes_in_every_pair(matrix, [*rivals, winner])
    p_values = holm({pair: mcnemar(*counts) for pair, counts in changes.items()})
    rival = max(rivals, key=lambda name: (p_values[name, winner], matrix.totals[name].pass_rate))

    p = p_values[rival, winner]
    lost, gained = changes[rival, winner]
    if p < ALPHA and gained > lost:
        return Lead(rival, p, significant=True, cases_needed=None)
    needed = cases_to_settle(lost, gained, len(matrix.cases), alpha=ALPHA / len(changes))
    return Lead(rival, p, significant=False, cases_needed=needed)


def _changes_in_every_pair(
    matrix: Matrix, variants: list[str]
) -> dict[tuple[str, str], ChangeCounts]:
    """Count the cases that change from each variant to each later one."""
    passes = {name: _bits(matrix, name, "pass") for name in variants}
    fails = {name: _bits(matrix, name, "fail") for name in variants}
    changes = {}
    for earlier, later in combinations(variants, 2):
        changes[earlier, later] = ChangeCounts(
            regressed=(passes[earlier] & fails[later]).bit_count(),
            fixed=(fails[earlier] & passes[later]).bit_count(),
        )
    return changes


def _bits(matrix: Matrix, variant: str, status: str) -> int:
    """Give a bit mask with a bit for each case, which is set where the case has this status."""
    column = matrix.case_results[variant]
    flags = [case_id in column and column[case_id].status == status for case_id in matrix.cases]
    return int.from_bytes(bytes(flags))
