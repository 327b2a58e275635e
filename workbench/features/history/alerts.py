"""What got worse in a variant from one run to the next."""

from collections.abc import Iterator

from workbench.results.judged import dimension_means
from workbench.results.matrix import CaseResult, Totals
from workbench.results.run import Run
from workbench.suite.hashes import case_hashes
from workbench.suite.suite import altered
from workbench.util.formatting import counted, dollars, percent
from workbench.util.stats import mean
from workbench.util.values import Json

PASS_RATE_DROP = 0.05
JUDGE_SCORE_DROP = 0.3
COST_RISE = 0.3
CACHE_HIT_DROP = 0.1


def alerts_between(before: Run, after: Run, variant: str, shared: set[str]) -> Iterator[str]:
    """Compares on the cases that both runs share unchanged, so that new cases raise no alarm.

    Nor do new ratings: they are news of the raters, and not of the variant.
    """
    cases = shared - rated_anew(before, after, variant, shared)
    cells = [
        [c for c in run._matrix.columns[variant] if c.case.id in cases] for run in (before, after)
    ]
    earlier, later = map(dimension_means, cells)
    for name, score in later.items():
        if round((was_score := earlier.get(name, score)) - score, 9) > JUDGE_SCORE_DROP:
            yield f"The judge's {name} score of {variant} fell from {was_score:.2f} to {score:.2f}."
    old, new = map(Totals.of, cells)
    if (
        round((old.pass_rate or 0) - (new.pass_rate or 0), 9) > PASS_RATE_DROP
        and new.pass_rate is not None
    ):
        yield (
            f"The pass rate of {variant} fell from {percent(old.pass_rate)} to "
            f"{percent(new.pass_rate)} on {counted(new.cases, 'case')}, since run {before.run_id}."
        )
    then, cost = (mean(cell.reply.cost for cell in side if cell.reply) for side in cells)
    if then and cost and round(cost / then, 9) > 1 + COST_RISE:
        yield f"The cost of a call of {variant} rose from {dollars(then)} to {dollars(cost)}."
    then, hits = (run._matrix.cache_hit_rate(variant) for run in (before, after))
    if then is not None and hits is not None and round(then - hits, 9) > CACHE_HIT_DROP:
        yield f"The cache hit rate of {variant} fell from {percent(then)} to {percent(hits)}."
    was, now = before._matrix.served(variant), after._matrix.served(variant)
    if was and now and was != now:
        yield f"The model served for {variant} changed from {', '.join(was)} to {', '.join(now)}."


def rated_anew(before: Run, after: Run, variant: str, shared: set[str]) -> set[str]:
    """The shared cases whose result turned only because of people's ratings."""

    def by_graders(square: CaseResult) -> list[str]:
        return [
            mark.status
            for cell in square.cells
            for mark in cell.grader_results
            if mark.by != "person"
        ]

    def is_rated(square: CaseResult) -> bool:
        return any(mark.by == "person" for cell in square.cells for mark in cell.grader_results)

    old, new = before._matrix.case_results[variant], after._matrix.case_results[variant]
    return {
        case_id
        for case_id in shared
        if (old[case_id].passed, old[case_id].status) != (new[case_id].passed, new[case_id].status)
        and (is_rated(old[case_id]) or is_rated(new[case_id]))
        and by_graders(old[case_id]) == by_graders(new[case_id])
    }


def dear_calls(run: Run, limit: float) -> Iterator[str]:
    for variant, cells in run._matrix.columns.items():
        cost, case_id = max(((cell.reply and cell.reply.cost) or 0, cell.case.id) for cell in cells)
        if cost > limit:
            over = f"over the limit of {dollars(limit)}"
            yield f"{variant} cost {dollars(cost)} on {case_id}, {over}."


def shared_cases(before: Run, after: Run) -> set[str]:
    both = before.suite.variants | after.suite.variants  # so that the same columns are left out
    old, new = (case_hashes(altered(run.suite, variants=both)) for run in (before, after))
    return {case_id for case_id, _ in old.items() & new.items()}


def holdout_alerts(then: Json | None, now: Json | None, variant: str) -> Iterator[str]:
    """From two gates' totals on the holdout."""
    if then and now and then["cases"] == now["cases"]:
        old, new = (side["variants"].get(variant) for side in (then, now))
        is_whole = old and new and not any(t["errors"] or t["pending"] for t in (old, new))
        if (
            is_whole
            and round((old["pass_rate"] or 0) - (new["pass_rate"] or 0), 9) > PASS_RATE_DROP
        ):
            fall = f"{percent(old['pass_rate'])} to {percent(new['pass_rate'])}"
            yield f"On the holdout, the pass rate of {variant} fell from {fall}."
