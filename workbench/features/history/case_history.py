"""The history of one case, over a suite's runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from workbench.results.run import Run
from workbench.store import RunRecord
from workbench.suite.hashes import case_hashes
from workbench.suite.suite import altered
from workbench.util.values import Json

_CHANGES = {("pass", "fail"): "regressed", ("fail", "pass"): "fixed"}


class _GradedState(NamedTuple):
    """A pass or a fail, with the hashes of the prompt, the case and the graders that gave it."""

    status: str
    hashes: dict[str, object]


def rows_of_case(runs: Iterable[tuple[RunRecord, Run]], case_id: str) -> Iterator[Json]:
    """Give a row for each variant in each run that has the case. The runs come oldest first."""
    last_graded: dict[str, _GradedState] = {}  # by variant
    for record, run in runs:
        case = run._matrix.cases.get(case_id)
        if case is None:
            continue
        case_hash = case_hashes(altered(run.suite, cases=(case,)))[case_id]
        for name, column in run._matrix.case_results.items():
            result = column[case_id]
            facts = record.about["variants"][name]
            kind = "app" if "app" in facts["prompt"] else "prompt"
            hashes = {
                kind: facts["version"],
                "case": case_hash,
                "graders": record.about["graders_hash"],
            }
            previous = last_graded.get(name, _GradedState("", hashes))
            if result.status in ("pass", "fail"):
                last_graded[name] = _GradedState(result.status, hashes)
            edited = [part for part in hashes if hashes[part] != previous.hashes.get(part)]
            cell = result.typical
            output = cell.reply.output if cell.reply else None
            yield {
                "run_id": record.id,
                "time": datetime.fromtimestamp(int(record.created), UTC),
                "variant": name,
                "version": facts["version"],
                "status": result.status,
                "change": _CHANGES.get((previous.status, result.status), ""),
                "edited": ", ".join(edited),
                "score": result.score,
                "output": output,
                "reason": cell.reason,
                "commit": record.about["commit"],
            }


def story_of(rows: Sequence[Mapping[Any, Any]]) -> Iterator[str]:
    """Say, for each variant in a case's rows, since when it has passed or failed the case."""
    for name in dict.fromkeys(row["variant"] for row in rows):
        graded = [
            row for row in rows if row["variant"] == name and row["status"] in ("pass", "fail")
        ]
        yield _story_of_variant(name, graded)


def _story_of_variant(name: str, graded: Sequence[Mapping[Any, Any]]) -> str:
    if not graded:
        return f"{name} has no result on this case."
    verb = "passed" if graded[-1]["status"] == "pass" else "failed"
    changes = [row for row in graded if row["change"]]
    if not changes:
        return f"{name} has {verb} this case in every run."
    last = changes[-1]
    edited = f"the {last['edited']}" if last["edited"] else "no prompt, case or grader"
    return (
        f"{name} has {verb} this case since run {last['run_id']}, under version {last['version']}. "
        f"Just before that, {edited} had changed."
    )
