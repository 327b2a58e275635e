"""About what the gate's samples cost, for the buttons that take them."""

from collections.abc import Mapping

from workbench.core.prices import total_cost
from workbench.features.gate.sequential import BREAKS_TO_CONFIRM, pairs_to_confirm
from workbench.live.quotes import answering_cost
from workbench.live.session import Session
from workbench.targets import target_for
from workbench.util.formatting import counted, dollars


def gate_price(session: Session) -> str:
    """Price the missing cells, the holdout and the checks of breaks. Close totals take more."""
    state = session.state
    matrix = session.run._matrix
    holdout = sum(case.split == "holdout" and not case.retired for case in state.suite.cases)
    candidates = state.candidates if state.view.commit and not state.candidate else state.pair[1:]
    calls: dict[str, int] = {}
    for candidate in candidates:
        breaks = 0 if state.view.strict else len(matrix.changed(candidate, "regressed"))
        for name in (matrix.baseline_of(candidate), candidate):
            if state.shown.variants[name].recorded is None:
                first = calls.get(name, matrix.totals[name].unresolved + holdout)
                calls[name] = first + samples_to_confirm(session, name, breaks)
    return price_of(session, calls)


def samples_to_confirm(session: Session, variant: str, breaks: int) -> int:
    """The further answers of one side that tell so many breaks from noise."""
    if not breaks or target_for(session.state.shown.variants[variant]).deterministic:
        return 0
    return min(breaks, BREAKS_TO_CONFIRM) * pairs_to_confirm(breaks)


def price_of(session: Session, calls: Mapping[str, int]) -> str:
    """Price so many answers of each variant in a few words, or in none if there are no calls."""
    total = sum(calls.values())
    if not total:
        return ""
    cost = total_cost(answering_cost(session, name, count) for name, count in calls.items())
    return f"· about {dollars(cost) if cost else counted(total, 'call')}"
