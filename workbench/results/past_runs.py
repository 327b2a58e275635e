"""Puts runs into the store's history, and takes them out again."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from workbench.core.errors import StoreError
from workbench.core.failures import Failure
from workbench.core.variant import Swept
from workbench.engine.job import Job
from workbench.engine.settings import Settings
from workbench.files.git import commit_of
from workbench.results.identity import identity_of, runs_of
from workbench.results.judged import dimension_means
from workbench.results.run import Run, cut_short
from workbench.results.usage import Usage
from workbench.store import Database, Notes, RunRecord, Runs
from workbench.store.codecs import earlier
from workbench.suite.hashes import case_hashes, grader_workings, graders_hash
from workbench.suite.past_variants import past_variant
from workbench.suite.suite import Suite, altered
from workbench.util.values import Json, digest


def record(job: Job, run: Run, verdict: str | None = None, holdout: Json | None = None) -> Run:
    """Keep a run. If the store cannot take it, the Run says so and is otherwise whole."""
    suite, matrix = run.suite, run._matrix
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
        "spending": {k: v for k, v in run._usage._asdict().items() if k != "notes"},
        "variants": {
            name: {
                "version": suite.variants[name].version,
                "prompt": suite.variants[name].spec(),
                **({"swept": asdict(swept)} if (swept := suite.variants[name].swept) else {}),
                "served": matrix.served(name),
                "judge_scores": dimension_means(matrix.columns[name]),
                "metrics": {key: m.mean for key, m in run._figures.metrics[name].items()},
                **totals._asdict(),
            }
            for name, totals in matrix.totals.items()
        },
    }
    try:
        Runs(job.database).add(
            run.run_id, suite.name, about, suite.cases, run._cells, job.caller.used
        )
    except StoreError as error:
        return cut_short(run, str(error).removesuffix("."))
    return run


def _is_partial(suite: Suite) -> bool:
    """Whether it leaves out some of the cases that a plain run has."""
    ran = {case.id for case in suite.cases}
    return any(
        c.split == "dev" and not c.retired and c.id not in ran for c in suite._all_cases.cases
    )


def recall(database: Database, run: RunRecord, suite: Suite, settings: Settings) -> Run:
    """A past run. Its cases have today's graders, and an unchanged variant has today's code."""
    cases, cells = Runs(database).contents(run.id, {case.id: case.graders for case in suite.cases})
    today = {(name, variant.version): variant for name, variant in suite.variants.items()}
    variants = {
        name: today.get((name, facts["version"]))
        or replace(past_variant(name, facts["prompt"]), swept=_swept(facts.get("swept")))
        for name, facts in run.about["variants"].items()
    }
    then = altered(suite, cases=tuple(cases), variants=variants, baseline=run.about["baseline"])
    then = altered(then, _baselines=run.about.get("baselines", {}))
    for index, failure in run.about.get("classes", {}).items():
        keys = failure if isinstance(failure, dict) else earlier.failure(failure)
        cells[int(index)] = replace(cells[int(index)], failure=Failure(**keys))
    return Run(
        then,
        Notes(database, suite.name).onto(cells),
        settings,
        Usage(**run.about["spending"]),
        run.id,
    )


def _swept(data: Json | earlier.Row | None) -> Swept | None:
    if data is None:
        return None
    return Swept(**data if isinstance(data, dict) else earlier.swept(data))


def past_prompt(database: Database, suite: Suite, version: str) -> Json | None:
    runs = runs_of(suite, database)
    known = {v["version"]: v["prompt"] for run in runs for v in run.about["variants"].values()}
    return known.get(version)


def past_runs(
    suite: Suite, settings: Settings, versions: int | None = None, at_hand: Run | None = None
) -> Iterator[Run]:
    """Newest first. With `versions`, only the latest graded run of so many prompt versions.

    A run that is `at_hand` is not read again.
    """
    with Database(settings.folder) as database:
        records = runs_of(suite, database)
        latest: dict[tuple[str, str], str] = {}
        for each in records:
            for name, facts in each.about["variants"].items():
                if facts["pass_rate"] is not None or (name, facts["version"]) not in latest:
                    latest[name, facts["version"]] = each.id
        wanted = list(latest.values())[-(versions or 0) :]
        for each in reversed(records):
            if at_hand and each.id == at_hand.run_id:
                yield at_hand
            elif versions is None or each.id in wanted:
                yield recall(database, each, suite, settings)
