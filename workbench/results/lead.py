"""Whether the winner's lead is more than noise."""

from itertools import combinations
from typing import NamedTuple

from workbench.core.cell import Cell, Status
from workbench.results.matrix import ChangeCounts, Matrix
from workbench.util.formatting import p_value
from workbench.util.stats import ALPHA, cases_to_settle, holm, mcnemar


class Lead(NamedTuple):
    """Whether the winner's lead could be chance. You get one from `run.lead`.

    Attributes:
        over: The variant that the winner is least sure to beat.
        p_value: The p-value of the lead over that variant, by McNemar's test. It is adjusted for
            comparing every pair of variants, by Holm's method.
        significant: Whether the winner is ahead with a p-value under 0.05.
        cases_needed: About how many cases in all would make a lead like this significant. It is
            None if the lead is significant already, or if there is no estimate.

    Example:
        lead = wb.run("my-suite").lead
        if lead and not lead.significant:
            print(f"The lead over {lead.over} could be chance.")
    """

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


def unread_fixes(matrix: Matrix, baseline: str, variant: str) -> int:
    """Count the fixed cases that only a person had failed, and whose new answer nobody has read."""
    old = _outcomes_of(matrix, baseline)
    new = _outcomes_of(matrix, variant)
    return (old.fails & old.overruled & new.passes & ~new.rated).bit_count()


def _changes_in_every_pair(
    matrix: Matrix, variants: list[str]
) -> dict[tuple[str, str], ChangeCounts]:
    """Count the cases that change from each variant to each later one.

    A case is left out if a person overruled the graders on one side, and nobody rated the other.
    The two answers met different bars, so a mere rewording would look like a gain.
    """
    outcomes = {name: _outcomes_of(matrix, name) for name in variants}
    changes = {}
    for earlier, later in combinations(variants, 2):
        old = outcomes[earlier]
        new = outcomes[later]
        uneven = (old.overruled & ~new.rated) | (new.overruled & ~old.rated)
        changes[earlier, later] = ChangeCounts(
            regressed=(old.passes & new.fails & ~uneven).bit_count(),
            fixed=(old.fails & new.passes & ~uneven).bit_count(),
        )
    return changes


class _Outcomes(NamedTuple):
    """One variant's results, as bit masks with a bit for each case."""

    passes: int
    fails: int
    rated: int
    overruled: int


def _outcomes_of(matrix: Matrix, variant: str) -> _Outcomes:
    statuses = list(map(matrix.statuses[variant].get, matrix.cases))
    rated = _rated_cells(matrix, variant)
    overruled = {
        case_id for case_id, cell in rated.items() if cell.status != _graders_verdict(cell)
    }
    return _Outcomes(
        passes=_mask([status == "pass" for status in statuses]),
        fails=_mask([status == "fail" for status in statuses]),
        rated=_mask([case_id in rated for case_id in matrix.cases]),
        overruled=_mask([case_id in overruled for case_id in matrix.cases]),
    )


def _mask(flags: list[bool]) -> int:
    return int.from_bytes(bytes(flags))


def _rated_cells(matrix: Matrix, variant: str) -> dict[str, Cell]:
    """Give each case's typical cell, where a person has rated that."""
    case_ids = [cell.case.id for cell in matrix.columns[variant] if _is_rated(cell)]
    results = matrix.results_on(variant, case_ids)
    typical = (result.typical for result in results.values())
    return {cell.case.id: cell for cell in typical if _is_rated(cell)}


def _is_rated(cell: Cell) -> bool:
    results = cell.grader_results
    return bool(results) and results[-1].by == "person"  # whose verdict comes last


def _graders_verdict(cell: Cell) -> Status:
    statuses = [result.status for result in cell.grader_results if result.by != "person"]
    return "fail" if "fail" in statuses else "pass"
