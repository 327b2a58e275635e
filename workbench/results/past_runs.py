"""Puts runs into the store's history, and takes them out again."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from workbench.core.errors import StoreError
from workbench.core.failures import Failure
from workbench.core.variant import Swept, Variant
from workbench.engine.job import Job
from workbench.engine.notes import with_notes
from workbench.engine.settings import Settings
from workbench.files.git import commit_of
from workbench.results.identity import identity_of, runs_of
from workbench.results.judged import dimension_means
from workbench.results.run import Run, cut_short
from workbench.results.usage import Usage
from workbench.store import Database, RunRecord, Runs
from workbench.store.codecs import earlier
from workbench.suite.hashes import case_hashes, grader_workings, graders_hash
from workbench.suite.past_variants import past_variant
from workbench.suite.suite import Suite, altered
from workbench.util.values import Json, digest


def record(job: Job, run: Run, verdict: str | None = None, holdout: Json | None = None) -> Run:
    """Keep a run. If the store cannot take it, the Run says so and is otherwise whole."""
    suite = run.suite
    spending = run._usage.to_stored()
    del spending["notes"]
    about = {
        "commit": commit_of("HEAD", suite.folder),
        "cases_hash": digest(sorted(case_hashes(suite).items()))[:12],
        "graders_hash": graders_hash(suite),
        "baseline": suite.baseline,
        "baselines": dict(suite._baselines),
        "verdict": verdict,
        "holdout": holdout,  # only its totals
        "partial": _is_partial(suite),
        "suite": identity_of(suite, job.database),
        "report": job.report,
        "page": job.run_scope.page,
        "notebook": job.run_scope.notebook,
        "fresh": job.settings.fresh,
        "workings": digest(grader_workings(suite))[:12],
        "spending": spending,
        "variants": {name: _variant_facts(run, name) for name in run._matrix.totals},
    }
    try:
        Runs(job.database).add(
            run.run_id, suite.name, about, suite.cases, run._cells, job.caller.used
        )
    except StoreError as error:
        return cut_short(run, str(error).removesuffix("."))
    return run


def _variant_facts(run: Run, name: str) -> Json:
    """Give what history keeps of one variant: its prompt, and how it did."""
    variant = run.suite.variants[name]
    matrix = run._matrix
    facts: Json = {"version": variant.version, "prompt": variant.spec()}
    if variant.swept:
        facts["swept"] = asdict(variant.swept)
    facts["served"] = matrix.served(name)
    facts["judge_scores"] = dimension_means(matrix.columns[name])
    facts["metrics"] = {key: metric.mean for key, metric in run._figures.metrics[name].items()}
    return facts | matrix.totals[name]._asdict()


def _is_partial(suite: Suite) -> bool:
    """Tell whether a suite leaves out some of the cases that a plain run has."""
    included = {case.id for case in suite.cases}
    usual = (case for case in suite._all_cases.cases if case.split == "dev" and not case.retired)
    return any(case.id not in included for case in usual)


def recall(database: Database, run: RunRecord, suite: Suite, settings: Settings) -> Run:
    """Read a past run. Its cases have today's graders, and an unchanged variant today's code."""
    graders = {case.id: case.graders for case in suite.cases}
    cases, cells = Runs(database).contents(run.id, graders)
    variants = {
        name: _recall_variant(suite, name, facts) for name, facts in run.about["variants"].items()
    }
    past_suite = altered(
        suite, cases=tuple(cases), variants=variants, baseline=run.about["baseline"]
    )
    past_suite = altered(past_suite, _baselines=run.about.get("baselines", {}))
    for position, failure in run.about.get("classes", {}).items():
        index = int(position)
        cells[index] = replace(cells[index], failure=_read_failure(failure))
    noted_cells = with_notes(suite, database, cells)
    usage = Usage(**run.about["spending"])
    return Run(past_suite, noted_cells, settings, _usage=usage, run_id=run.id)


def _recall_variant(suite: Suite, name: str, facts: Json) -> Variant:
    current = suite.variants.get(name)
    if current is not None and current.version == facts["version"]:
        return current
    return replace(past_variant(name, facts["prompt"]), swept=_read_swept(facts.get("swept")))


def _read_failure(data: Json | earlier.Row) -> Failure:
    if not isinstance(data, dict):
        data = earlier.failure(data)
    return Failure(**data)


def _read_swept(data: Json | earlier.Row | None) -> Swept | None:
    if data is None:
        return None
    if not isinstance(data, dict):
        data = earlier.swept(data)
    return Swept(**data)


def past_prompt(database: Database, suite: Suite, version: str) -> Json | None:
    """Give the prompt that had this version in one of the suite's runs, or None."""
    prompts: dict[str, Json] = {}
    for run in runs_of(suite, database):
        for facts in run.about["variants"].values():
            prompts[facts["version"]] = facts["prompt"]
    return prompts.get(version)


def past_runs(
    suite: Suite, settings: Settings, versions: int | None = None, at_hand: Run | None = None
) -> Iterator[Run]:
    """Give the suite's runs, newest first.

    With `versions`, it gives only the latest graded run of so many prompt versions. A run that is
    `at_hand` is not read again.
    """
    with Database(settings.folder) as database:
        runs = runs_of(suite, database)
        wanted_ids = _latest_run_of_each_version(runs)
        if versions:
            wanted_ids = wanted_ids[-versions:]
        for run in reversed(runs):
            if at_hand and run.id == at_hand.run_id:
                yield at_hand
            elif versions is None or run.id in wanted_ids:
                yield recall(database, run, suite, settings=settings)


def _latest_run_of_each_version(runs: list[RunRecord]) -> list[str]:
    """Give a run's id for each prompt version, in the order in which the versions first ran.

    That is the latest run that graded the version or, if none did, its first.
    """
    run_ids: dict[tuple[str, str], str] = {}
    for run in runs:
        for name, facts in run.about["variants"].items():
            key = (name, facts["version"])
            if facts["pass_rate"] is not None or key not in run_ids:
                run_ids[key] = run.id
    return list(run_ids.values())
