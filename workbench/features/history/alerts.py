"""What got worse in a variant from one run to the next."""

from collections.abc import Iterator

from workbench.core.case import Case
from workbench.core.cell import Cell, GraderResult
from workbench.features.history.news import NewsItem
from workbench.results.judged import dimension_means
from workbench.results.matrix import CaseResult, Totals, changes_between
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


def alerts_between(
    before: Run, after: Run, variant: str, *, shared: set[str]
) -> Iterator[NewsItem]:
    """Say what got worse on the `shared` cases, which both runs have unchanged.

    So new cases raise no alarm. Nor do new ratings: they are news of the raters, and not of the
    variant.
    """
    case_ids = shared - changed_by_ratings(before, after, variant, shared=shared)
    old_cells = [cell for cell in before._matrix.columns[variant] if cell.case.id in case_ids]
    new_cells = [cell for cell in after._matrix.columns[variant] if cell.case.id in case_ids]

    old_scores = dimension_means(old_cells)
    for name, score in dimension_means(new_cells).items():
        old_score = old_scores.get(name, score)
        if _fell(old_score, score, by_over=JUDGE_SCORE_DROP):
            fall = f"fell from {old_score:.2f} to {score:.2f}"
            yield NewsItem(f"The judge's {name} score of {variant} {fall}.", "Judge's scores")

    old = Totals.of(old_cells)
    new = Totals.of(new_cells)
    if _fell(old.pass_rate, new.pass_rate, by_over=PASS_RATE_DROP):
        fall = (
            f"The pass rate of {variant} fell from {percent(old.pass_rate)} to "
            f"{percent(new.pass_rate)} on {counted(new.cases, 'case')}"
        )
        yield NewsItem(
            f"{fall}, since run {before.run_id}.",
            topic="Pass rate",
            cases=_newly_failing(before, after, variant, among=case_ids),
            on_page=f"{fall}.",
        )

    old_cost = _mean_cost(old_cells)
    cost = _mean_cost(new_cells)
    if old_cost and cost and round(cost / old_cost, 9) > 1 + COST_RISE:
        rise = f"rose from {dollars(old_cost)} to {dollars(cost)}"
        yield NewsItem(f"The cost per call of {variant} {rise}.", "Cost")

    old_hits = before._matrix.cache_hit_rate(variant)
    hits = after._matrix.cache_hit_rate(variant)
    if _fell(old_hits, hits, by_over=CACHE_HIT_DROP):
        fall = f"fell from {percent(old_hits)} to {percent(hits)}"
        yield NewsItem(f"The cache hit rate of {variant} {fall}.", "Cost")

    old_models = before._matrix.served(variant)
    models = after._matrix.served(variant)
    if old_models and models and old_models != models:
        change = f"from {', '.join(old_models)} to {', '.join(models)}"
        yield NewsItem(f"The model served for {variant} changed {change}.", "Served model")


def _newly_failing(before: Run, after: Run, variant: str, *, among: set[str]) -> list[Case]:
    matrix = after._matrix
    changes = changes_between(before._matrix.case_results[variant], matrix.case_results[variant])
    regressed = (case_id for case_id, change in changes.items() if change == "regressed")
    return [matrix.cases[case_id] for case_id in regressed if case_id in among]


def missing_results(run: Run, variant: str) -> NewsItem:
    """The alert on a variant's cells that errors or a stop left without a result."""
    cells = [cell for cell in run._matrix.columns[variant] if cell.status in ("error", "pending")]
    cases = {cell.case.id: cell.case for cell in cells}
    text = f"{variant} has no result on {counted(len(cells), 'cell')}."
    return NewsItem(text, "No result", list(cases.values()))


def _fell(old: float | None, new: float | None, *, by_over: float) -> bool:
    """Whether a figure is known both times, and fell by more than a limit."""
    if old is None or new is None:
        return False
    return round(old - new, 9) > by_over


def _mean_cost(cells: list[Cell]) -> float | None:
    return mean(cell.reply.cost for cell in cells if cell.reply)


def changed_by_ratings(before: Run, after: Run, variant: str, *, shared: set[str]) -> set[str]:
    """The shared cases whose result changed only because of people's ratings."""
    old_column = before._matrix.case_results[variant]
    new_column = after._matrix.case_results[variant]
    changed = set()
    for case_id in shared:
        old = old_column[case_id]
        new = new_column[case_id]
        if old.passed == new.passed and old.status == new.status:
            continue
        is_rated = _is_rated(old) or _is_rated(new)
        if is_rated and _graders_statuses(old) == _graders_statuses(new):
            changed.add(case_id)
    return changed


def _grader_results(case_result: CaseResult) -> Iterator[GraderResult]:
    for cell in case_result.cells:
        yield from cell.grader_results


def _is_rated(case_result: CaseResult) -> bool:
    return any(result.by == "person" for result in _grader_results(case_result))


def _graders_statuses(case_result: CaseResult) -> list[str]:
    return [result.status for result in _grader_results(case_result) if result.by != "person"]


def cost_alerts(run: Run, limit: float) -> Iterator[NewsItem]:
    """Name each variant's most costly call, if that is over the limit."""
    for variant, cells in run._matrix.columns.items():
        cost, case_id = max((_cost(cell), cell.case.id) for cell in cells)
        if cost > limit:
            over = f"over the limit of {dollars(limit)}"
            yield NewsItem(
                f"{variant} cost {dollars(cost)} on {case_id}, {over}.",
                topic="Cost",
                cases=[run._matrix.cases[case_id]],
                on_page=f"{variant} cost {dollars(cost)} on one case, {over}.",
            )


def _cost(cell: Cell) -> float:
    if cell.reply is None:
        return 0
    return cell.reply.cost or 0


def shared_cases(before: Run, after: Run) -> set[str]:
    """The ids of the cases that are the same in both runs."""
    both = before.suite.variants | after.suite.variants  # so that the same columns are left out
    old_hashes = case_hashes(altered(before.suite, variants=both))
    new_hashes = case_hashes(altered(after.suite, variants=both))
    return {case_id for case_id, _ in old_hashes.items() & new_hashes.items()}


def holdout_alerts(before: Json | None, after: Json | None, variant: str) -> Iterator[NewsItem]:
    """Compare two gates' totals on the holdout, if both are whole and are of the same cases."""
    if not before or not after or before["cases"] != after["cases"]:
        return
    old = before["variants"].get(variant)
    new = after["variants"].get(variant)
    if not old or not new:
        return
    if any(totals["errors"] or totals["pending"] for totals in (old, new)):
        return
    if _fell(old["pass_rate"] or 0, new["pass_rate"] or 0, by_over=PASS_RATE_DROP):
        fall = f"{percent(old['pass_rate'])} to {percent(new['pass_rate'])}"
        yield NewsItem(f"On the holdout, the pass rate of {variant} fell from {fall}.", "Pass rate")
