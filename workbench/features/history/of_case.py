"""One case's own history."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from workbench.results.run import Run
from workbench.store import RunRecord
from workbench.suite.hashes import case_hashes
from workbench.suite.suite import altered
from workbench.util.values import Json

_CHANGES = {("pass", "fail"): "regressed", ("fail", "pass"): "fixed"}


def rows_of_case(runs: Iterable[tuple[RunRecord, Run]], case_id: str) -> Iterator[Json]:
    last: dict[str, tuple[str, dict[str, object]]] = {}  # each variant's latest pass or fail
    for (run_id, created, about), run in runs:
        if (case := run._matrix.cases.get(case_id)) is None:
            continue
        asked = case_hashes(altered(run.suite, cases=(case,)))[case_id]
        for name, column in run._matrix.case_results.items():
            square, facts = column[case_id], about["variants"][name]
            what = "app" if "app" in facts["prompt"] else "prompt"
            now = {what: facts["version"], "case": asked, "graders": about["graders_hash"]}
            status, then = last.get(name, ("", now))
            if square.status in ("pass", "fail"):
                last[name] = square.status, now
            cell = square.typical
            yield {
                "run_id": run_id,
                "time": datetime.fromtimestamp(int(created), UTC),
                "variant": name,
                "version": facts["version"],
                "status": square.status,
                "change": _CHANGES.get((status, square.status), ""),
                "edited": ", ".join(part for part in now if now[part] != then.get(part)),
                "score": square.score,
                "output": cell.reply and cell.reply.output,
                "reason": cell.reason,
                "commit": about["commit"],
            }


def story_of(rows: Sequence[Mapping[Any, Any]]) -> Iterator[str]:
    """For each variant, since when the case has been as it is."""
    for name in dict.fromkeys(row["variant"] for row in rows):
        own = [r for r in rows if r["variant"] == name and r["status"] in ("pass", "fail")]
        if not own:
            yield f"{name} has no result on it."
            continue
        does = "passed" if own[-1]["status"] == "pass" else "failed"
        if not (turns := [row for row in own if row["change"]]):
            yield f"{name} has {does} it in every run."
            continue
        turn = turns[-1]
        edited = f"the {turn['edited']}" if turn["edited"] else "no prompt, case or grader"
        yield (
            f"{name} has {does} it since run {turn['run_id']}, under version {turn['version']}. "
            f"Just before that, {edited} had changed."
        )
