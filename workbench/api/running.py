"""Running a suite."""

from __future__ import annotations

from functools import partial
from typing import Unpack

from workbench.api.calling import CallOptions, await_for, settings_for, wait_for
from workbench.api.handover import to_command
from workbench.api.results import Run
from workbench.api.suite import Suite, SuiteLike, as_suite
from workbench.core.suite import Names
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.journal import record


def run(
    suite: SuiteLike,
    *,
    variants: Names = None,
    tags: Names = None,
    split: str = "dev",
    limit: int | None = None,
    **options: Unpack[CallOptions],
) -> Run:
    """Run every variant on every case, calling models only for replies that are not stored.

    `variants`, `tags`, `split` (dev, holdout or all) and `limit` choose a part of the suite. The
    options are `store`, `concurrency`, `repeats`, `fresh`, `max_cost`, `retries`, `timeout`,
    `batch`, `dask` and `progress`. Bad input raises InputError before any call. An interrupt, or
    the cap, gives an incomplete Run.
    """
    chosen = as_suite(suite).select(variants=variants, tags=tags, split=split, limit=limit)
    return wait_for(partial(evaluate, chosen), settings_for(chosen, options))


async def arun(
    suite: SuiteLike,
    *,
    variants: Names = None,
    tags: Names = None,
    split: str = "dev",
    limit: int | None = None,
    **options: Unpack[CallOptions],
) -> Run:
    """`run` on the caller's event loop. If it is cancelled, the replies that arrived are stored."""
    chosen = as_suite(suite).select(variants=variants, tags=tags, split=split, limit=limit)
    return await await_for(partial(evaluate, chosen), settings_for(chosen, options))


async def evaluate(suite: Suite, caller: Caller, keep: bool = True) -> Run:
    """Fill the suite's matrix, and `keep` the run in its history."""
    evaluation = Evaluation(suite, caller)
    await evaluation.fill()
    results = evaluation.results()
    result = Run(record(caller, results) if keep else results, caller.settings)
    to_command("run", result._handover)
    return result
