"""Rough prices of a feature's work, for the button that starts it."""

from workbench.core.prices import total_cost
from workbench.graders.judging import Judge
from workbench.live.session import Session
from workbench.providers import provider_for
from workbench.util.formatting import counted, dollars
from workbench.util.stats import mean

_JUDGE_TASK = 150  # tokens, besides the texts that it is shown
_JUDGE_OUTPUT = 80


def price_text(calls: int, cost: float | None) -> str:
    """Say what work takes at most. Stored replies make it less.

    >>> price_text(96, 0.12), price_text(1, None), price_text(0, 0)
    ('up to 96 calls · about $0.12', 'up to 1 call · cost unknown', 'no new calls')
    """
    if not calls:
        return "no new calls"
    most = f"up to {counted(calls, 'call')}"
    if cost is None:
        return f"{most} · cost unknown"
    return f"{most} · about {dollars(cost)}" if cost else most


def judging_cost(judge: Judge, *, calls: int, tokens: float) -> float | None:
    """The dollars for these calls to a judge, which are shown so many tokens in all."""
    if not calls:
        return 0
    return provider_for(judge.model).quote(tokens + calls * _JUDGE_TASK, calls * _JUDGE_OUTPUT)


def answering_cost(session: Session, variant: str, answers: int) -> float | None:
    """The dollars for more answers, going by the variant's stored ones or else by Run's price."""
    if not answers:
        return 0
    cells = session.run._matrix.columns.get(variant, ())
    costs = [cell.reply.cost for cell in cells if cell.reply]
    needed = session.needed
    each = None
    if costs and total_cost(costs) is not None:
        each = mean(costs)
    elif cells and needed.calls and needed.cost is not None:
        each = needed.cost / needed.calls
    return each and each * answers
