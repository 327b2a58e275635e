"""Moving a prompt to another model: how that model compares with the old one on the holdout."""

from collections.abc import Collection, Sequence
from math import sqrt
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.prices import total_cost
from workbench.core.variant import Variant
from workbench.features.improve.objective_metric import CellsByCase, Objective, has_error
from workbench.features.improve.requirements import check_has_prompt
from workbench.providers import provider_for
from workbench.suite.models import build_model, params_not_taken, split_model_id
from workbench.suite.suite import Suite
from workbench.usercode.loader import REFERENCE, FunctionLoader
from workbench.util.formatting import counted, dollars, figure, listed, percent
from workbench.util.stats import mean, wilson

MARGIN = 0.05  # by which a model that is called as good may be worse


class Migration(NamedTuple):
    """The old model and the new one on the holdout. A cost is that of one answer, in dollars."""

    old_model: str
    new_model: str
    old_score: float | None
    score_before: float | None  # of the new model, with the old prompt
    score_after: float | None
    old_cost: float | None
    cost_before: float | None
    cost_after: float | None
    margin: float
    worse_by_at_most: float  # with 97.5% confidence
    high_priority_lost: int  # cases on which the new model does worse than the old
    as_good: bool


def on_same_server(model: object, old: Variant) -> object:
    """A model that is only named keeps the old one's address and key, if its provider is the same.

    Otherwise the cases of a suite on a private server would go to the vendor.
    """
    if old.model is None or not isinstance(model, str) or REFERENCE.fullmatch(model):
        return model
    provider, _ = split_model_id(model, Place(path="model"))
    keys = old.model.as_typed() | {"id": model}
    return keys if provider == old.model.provider and len(keys) > 1 else model


def on_model(old: Variant, model: object, suite: Suite) -> Variant:
    """The variant with another model. Raises InputError if it cannot have that one."""
    check_has_prompt(old)
    if old.model is None:
        raise InputError(
            f"the app of {old.name} picks its own model. Leave out `model`, and improve a variant "
            "that has `override: {model: NAME}`."
        )
    place = Place(path="model")
    new = build_model(model, place, FunctionLoader(suite.folder))
    is_named_alike = isinstance(model, str) and new.spec() == old.model.spec()
    if new == old.model or is_named_alike:
        raise place.error(f"{old.name} is on {new} already. Name another, or leave it out.")
    try:
        provider_for(new).check_params(old.params)
    except InputError as error:
        raise place.error(str(error)) from None
    if names := params_not_taken(new, old.params):
        raise place.error(f"{new} does not take {listed(names)}. Remove that from {old.name}.")
    return old.edited(model=new)


def compare_models(
    variants: Sequence[Variant],
    results: Sequence[CellsByCase],
    cases: Sequence[Case],
    *,
    objective: Objective,
    high_priority: Collection[str],
) -> Migration:
    """Compare the old variant, the new one before the search, and the new one after it.

    The figures are of `cases`, but a `high_priority` case counts wherever both have a result.
    A case on which the first or the last has an error counts as wholly lost.
    """
    old, before, after = results
    differences = objective.shift(old, after).differences
    for case in cases:
        if has_error(old[case.id]) or has_error(after[case.id]):
            differences[case.id] = -1
    worse_by_at_most = largest_shortfall(
        [differences[case.id] for case in cases if case.id in differences]
    )
    lost = sum(differences.get(case_id, 0) < 0 for case_id in high_priority)

    def score(cells: CellsByCase) -> float | None:
        return mean(objective.value(cells[case.id]) for case in cases)

    return Migration(
        old_model=str(variants[0].model),
        new_model=str(variants[-1].model),
        old_score=score(old),
        score_before=score(before),
        score_after=score(after),
        old_cost=_cost_of_an_answer(old, cases),
        cost_before=_cost_of_an_answer(before, cases),
        cost_after=_cost_of_an_answer(after, cases),
        margin=MARGIN,
        worse_by_at_most=worse_by_at_most,
        high_priority_lost=lost,
        as_good=worse_by_at_most <= MARGIN and not lost,
    )


def largest_shortfall(differences: Sequence[float]) -> float:
    """The one-sided 97.5% bound on the mean loss, for paired differences from -1 to 1.

    It joins Wilson's intervals of the losses and of the gains, by Zou and Donner's MOVER.

    >>> round(largest_shortfall([0] * 73), 3)
    0.05
    """
    cases = len(differences)
    if not cases:
        return 1.0
    lost = min(sum(-each for each in differences if each < 0) / cases, 1)
    gained = min(sum(each for each in differences if each > 0) / cases, 1)
    above = wilson(lost, cases)[1] - lost
    below = gained - wilson(gained, cases)[0]
    opposition = 0.0  # minus their correlation: a case that is lost is not gained
    if lost < 1 and gained < 1:
        opposition = sqrt(lost * gained / ((1 - lost) * (1 - gained)))
    return lost - gained + sqrt(above**2 + below**2 + 2 * opposition * above * below)


def _cost_of_an_answer(results: CellsByCase, cases: Sequence[Case]) -> float | None:
    costs = [cell.reply.cost for case in cases for cell in results[case.id] if cell.reply]
    total = total_cost(costs)
    if total is None or not costs:
        return None
    return total / len(costs)


def migration_in_words(found: Migration, *, metric: str, cases: int) -> str:
    show = percent if metric == "pass_rate" else figure
    lines = [
        _verdict(found),
        f"On {counted(cases, 'holdout case')}:",
        f"  old model: {show(found.old_score)}{_at_cost(found.old_cost)}",
        f"  new model, old prompt: {show(found.score_before)}{_at_cost(found.cost_before)}",
        f"  new model, new prompt: {show(found.score_after)}{_at_cost(found.cost_after)}",
    ]
    return "\n".join(lines)


def _at_cost(cost: float | None) -> str:
    if cost is None:
        return ", cost unknown"
    return f", at {dollars(1000 * cost)} per 1,000 answers"


def _verdict(found: Migration) -> str:
    margin = f"{100 * found.margin:g} points"
    if found.as_good:
        return (
            f"{found.new_model} is as good as {found.old_model}: "
            f"with 97.5% confidence, it is at most {margin} worse."
        )
    verdict = f"{found.new_model} is not shown to be as good as {found.old_model}:"
    if found.worse_by_at_most > found.margin:
        shortfall = f"{100 * found.worse_by_at_most:.1f} points"
        return f"{verdict} it may be up to {shortfall} worse, and the limit is {margin}."
    return f"{verdict} it loses {counted(found.high_priority_lost, 'high-priority case')}."
