"""Puts runs into the store's history, and takes them out again."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.analysis.judged import dimension_means
from workbench.analysis.results import Results
from workbench.core.cell import Cell
from workbench.core.errors import StoreError
from workbench.core.failures import Failure
from workbench.core.hashes import case_hashes, graders_hash
from workbench.core.model import Message, Model
from workbench.core.prices import total_cost
from workbench.core.suite import BaseSuite
from workbench.core.values import digest
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.store import Database, RunRecord, Runs

_SPENDING: tuple[str, ...] = ("calls", "cached", "cost", "judge_calls", "judge_cost", "stopped")
_SPENDING += ("unanswered", "possibly_billed")


def record(caller: Caller, results: Results) -> Results:
    """Keep a run. If the store cannot take it, the results say so and are otherwise whole."""
    suite, matrix = results.suite, results.matrix
    about = {
        "commit": _git_commit(suite.folder),
        "cases_hash": digest(sorted(case_hashes(suite).items()))[:12],
        "graders_hash": graders_hash(suite),
        "baseline": suite.baseline,
        "verdict": results.decision and results.decision.verdict,
        "spending": {name: getattr(results, name) for name in _SPENDING},
        "variants": {
            name: {
                "version": suite.variants[name].version,
                "prompt": suite.variants[name].spec(),
                "served": matrix.served(name),
                "judge_scores": dimension_means(matrix.columns[name]),
                **totals._asdict(),
            }
            for name, totals in matrix.totals.items()
        },
    }
    try:
        Runs(caller.database).add(
            results.run_id, suite.name, about, suite.cases, results.cells, caller.asked
        )
    except StoreError as error:
        return results.cut_short(str(error).removesuffix("."))
    return results


def record_classes(caller: Caller, results: Results) -> None:
    """Add the failure classes that a judge has just named to the run that has these failures.

    That is the run with the results' id or, for regraded or live results, the suite's latest.
    """
    runs, spent = Runs(caller.database), caller.progress
    past = runs.of_suite(results.suite.name)
    named = {_failure_key(cell): cell.failure for cell in results.cells if cell.failure}
    for run in ([run for run in past if run.id == results.run_id] or past)[-1:]:
        cells = enumerate(runs.contents(run.id)[1])
        classes = {str(i): named[key] for i, c in cells if (key := _failure_key(c)) in named}
        spending = dict(run.about["spending"])
        for calls, cost in (("calls", "cost"), ("judge_calls", "judge_cost")):
            spending[calls] += spent.calls
            spending[cost] = total_cost([spending[cost], spent.cost])
        if classes:
            news = {"classes": run.about.get("classes", {}) | classes, "spending": spending}
            runs.amend(run.id, run.about | news, caller.asked)


def _failure_key(cell: Cell) -> tuple[object, ...]:
    return cell.variant, cell.case.id, cell.repeat, cell.reply and cell.reply.text, cell.reason


def recall(database: Database, run: RunRecord, suite: BaseSuite) -> Results:
    """A past run. Its cases have the graders that they have in today's `suite`."""
    cases, cells = Runs(database).contents(run.id)
    graders = {case.id: case.graders for case in suite.cases}
    by_id = {case.id: replace(case, graders=graders.get(case.id, ())) for case in cases}
    variants = {name: past_variant(name, v["prompt"]) for name, v in run.about["variants"].items()}
    then = suite._with(
        cases=tuple(by_id.values()), variants=variants, baseline=run.about["baseline"]
    )
    cells = [cell._replace(case=by_id[cell.case.id]) for cell in cells]
    for index, failure in run.about.get("classes", {}).items():
        cells[int(index)] = cells[int(index)]._replace(failure=Failure(*failure))
    return Results(then, cells, run_id=run.id, **run.about["spending"])


def past_prompt(database: Database, suite: str, version: str) -> dict[str, Any] | None:
    runs = Runs(database).of_suite(suite)
    known = {v["version"]: v["prompt"] for run in runs for v in run.about["variants"].values()}
    return known.get(version)


def past_variant(name: str, spec: Mapping[str, Any]) -> Variant:
    model = None
    if named := spec.get("model"):
        provider, _, model_name = named["id"].partition(":")
        model = Model(provider, model_name, named.get("base_url"), named.get("api_key_env"))
    messages = tuple(Message(**turn) for turn in spec.get("messages", ()))
    keys = {**spec, "model": model, "messages": messages}
    return Variant(name, syntax=keys.pop("template", "plain"), **keys)


def _git_commit(folder: Path) -> str | None:
    try:
        answer = subprocess.run(
            ["git", "rev-parse", "--verify", "HEAD"], cwd=folder, capture_output=True, text=True
        )
    except OSError:
        return None
    return answer.stdout.strip() or None
