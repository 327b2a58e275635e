"""The part of a suite that a run is asked for."""

from itertools import islice

from workbench.core.errors import InputError
from workbench.engine.settings import Settings
from workbench.results.past_runs import past_runs
from workbench.suite.suite import Names, Suite
from workbench.util.formatting import counted

_MOST_RUNS = 50  # that are searched for a case's latest result


class NothingFailed(InputError):
    """The failed cases were asked for, and there are none."""


def part_of(
    suite: Suite,
    settings: Settings,
    variants: Names,
    tags: Names,
    split: str,
    limit: int | None,
    cases: Names,
    failed: bool,
) -> Suite:
    """Give the suite with only the variants and cases that these arguments of `run` choose."""
    if failed:
        suite = suite.select(variants=variants, tags=tags, split=split, cases=cases)
        return suite.select(cases=failed_cases(suite, settings), limit=limit)
    return suite.select(variants=variants, tags=tags, split=split, limit=limit, cases=cases)


def failed_cases(suite: Suite, settings: Settings) -> list[str]:
    """Give the cases whose latest stored result is a failure or an error in any variant."""
    statuses = _latest_statuses(suite, settings)
    if not statuses:
        raise InputError("no stored run has these cases, so none has failed. Run them all first.")
    failed = [case_id for (_, case_id), status in statuses.items() if status in ("fail", "error")]
    if not failed:
        cases = counted(len({case.id for case in suite.cases}), "case")
        raise NothingFailed(f"none of these {cases} failed when it last ran.")
    return failed


def _latest_statuses(suite: Suite, settings: Settings) -> dict[tuple[str, str], str]:
    """Give the latest stored status of the suite's cases, by variant and case.

    If none of the suite's variants has ever run, any variant's results count.
    """
    if not settings.folder.is_dir():
        return {}
    of_these_variants: dict[tuple[str, str], str] = {}
    of_other_variants: dict[tuple[str, str], str] = {}
    case_ids = {case.id for case in suite.cases}
    for run in islice(past_runs(suite, settings), _MOST_RUNS):
        for name, column in run._matrix.case_results.items():
            statuses = of_these_variants if name in suite.variants else of_other_variants
            for case_id in case_ids & column.keys():
                if column[case_id].status != "pending":
                    statuses.setdefault((name, case_id), column[case_id].status)
        if len(of_these_variants) == len(case_ids) * len(suite.variants):
            break
    return of_these_variants or of_other_variants
