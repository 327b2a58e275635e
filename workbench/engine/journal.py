"""Puts runs into the store's history, and takes them out again."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.analysis.judged import dimension_means
from workbench.analysis.results import Results
from workbench.core.errors import StoreError
from workbench.core.hashes import case_hashes, graders_hash
from workbench.core.model import Message, Model
from workbench.core.suite import BaseSuite
from workbench.core.values import digest
from workbench.core.variant import Variant
from workbench.engine.caller import Caller
from workbench.store import Database, RunRecord, Runs

_SPENDING = ("calls", "cached", "cost", "judge_calls", "judge_cost", "stopped")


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
        return replace(results, stopped=results.stopped or str(error).removesuffix("."))
    return results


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
    return Results(then, cells, run_id=run.id, **run.about["spending"])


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
