"""The part of a suite that a run is asked for."""

from itertools import islice

from workbench.core.errors import InputError
from workbench.engine.settings import Settings
from workbench.results.past_runs import past_runs
from workbench.suite.suite import Names, Suite
from workbench.util.formatting import counted

_MOST_RUNS = 50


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
    if failed:
        suite = suite.select(variants=variants, tags=tags, split=split, cases=cases)
        return suite.select(cases=_failed(suite, settings), limit=limit)
    return suite.select(variants=variants, tags=tags, split=split, limit=limit, cases=cases)


def _failed(suite: Suite, settings: Settings) -> list[str]:
    """The cases whose latest stored result is a failure or an error in any of the variants.

    For variants that have never run, any variant's results count.
    """
    own: dict[tuple[str, str], str] = {}
    others: dict[tuple[str, str], str] = {}
    case_ids = {case.id for case in suite.cases}
    for run in islice(past_runs(suite, settings), _MOST_RUNS) if settings.folder.is_dir() else ():
        for name, column in run._matrix.case_results.items():
            for case_id in case_ids & column.keys():
                if column[case_id].status != "pending":
                    latest = own if name in suite.variants else others
                    latest.setdefault((name, case_id), column[case_id].status)
        if len(own) == len(case_ids) * len(suite.variants):
            break
    if not (own or others):
        raise InputError("no stored run has these cases, so none has failed. Run them all first.")
    found = [
        case_id for (_, case_id), status in (own or others).items() if status in ("fail", "error")
    ]
    if not found:
        raise NothingFailed(
            f"none of these {counted(len(case_ids), 'case')} failed when it last ran."
        )
    return found
