"""A suite's past runs and prompt versions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.errors import InputError, suggest
from workbench.engine.settings import Settings, settings_in
from workbench.features.history.alerts import (
    alerts_between,
    cost_alerts,
    holdout_alerts,
    missing_results,
    shared_cases,
)
from workbench.features.history.case_history import rows_of_case
from workbench.features.history.changes import changes_since
from workbench.features.history.comparable_runs import (
    comparable_before,
    latest_record,
    records_for_trends,
)
from workbench.features.history.news import NewsItem, news_html
from workbench.features.history.rollback import restore_prompt
from workbench.features.history.tables import run_rows, version_rows
from workbench.results.dataframes import cells as frames
from workbench.results.figures.metrics import USAGE_METRICS
from workbench.results.identity import runs_of
from workbench.results.past_runs import recall
from workbench.results.run import Run
from workbench.store import Database, RunRecord
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_RUNS_IN_TRENDS = 30


def history(suite: SuiteLike, *, store: str | Path | None = None) -> History:
    """Read a suite's past runs from its store. This makes no calls.

    Args:
        suite: A `Suite`, or the path of a suite's folder or YAML file.
        store: The store's folder. By default, `.workbench` beside the suite.

    Returns:
        A `History`.

    Example:
        wb.run("my-suite")
        print(wb.history("my-suite").runs[["run_id", "variant", "pass_rate"]])
    """
    suite = as_suite(suite)
    return History(suite, settings_in(suite.folder, {"store": store}))


def run_records(suite: Suite, settings: Settings) -> list[RunRecord]:
    """Read the records of a suite's runs from its store, oldest first."""
    with Database(settings.folder) as database:
        return runs_of(suite, database)


def latest_id(records: Sequence[RunRecord]) -> str | None:
    """The id of the run that a History of these records gives its `alerts` and `changes` for."""
    latest = latest_record(records)
    if latest is None:
        return None
    return latest.id


def is_of_report(records: Sequence[RunRecord], token: str) -> bool:
    """Whether the latest of these runs was made by the report that has this token."""
    latest = latest_record(records)
    return latest is not None and latest.about.get("report") == token


def news_of(past: History) -> Json:
    """The latest `alerts` and `changes` as lists of sentences, and both as `html`."""
    html = news_html(past._alerts, past._changes)  # noqa: SLF001
    return {"alerts": past.alerts, "changes": past.changes, "html": html}


def news_items(past: History) -> dict[str, list[NewsItem]]:
    """The latest `alerts` and `changes`, each with its cases."""
    return {"alerts": past._alerts, "changes": past._changes}  # noqa: SLF001


class _PastPrompt(NamedTuple):
    variant: str  # the name that it last had
    keys: Json


class History:
    """A suite's past runs and prompt versions.

    You get one from `wb.history`. In a notebook it shows the alerts and a chart of the pass rates.

    You name a run by its id, or by its position: -1 is the latest. You name a prompt version by its
    hash, which changes whenever the variant's text, model or params change.

    Example:
        wb.run("my-suite")
        wb.run("my-suite", fresh=True)
        past = wb.history("my-suite")
        print(past.alerts)
        print(past.diff(-2, -1))
    """

    def __init__(
        self,
        suite: Suite,
        settings: Settings,
        at_hand: Run | None = None,
        *,
        records: list[RunRecord] | None = None,
    ) -> None:
        """A run that is `at_hand`, and `records` from `run_records`, are not read again."""
        self._suite = suite
        self._settings = settings
        self._records = run_records(suite, settings) if records is None else records
        self._recalled: dict[str, Run] = {}  # by id
        if at_hand:
            self._recalled[at_hand.run_id] = at_hand
        self._shared_cases = cache(shared_cases)

    @property
    def runs(self) -> DataFrame:
        """A DataFrame with a row for each variant in each run, oldest first.

        It has the counts, rates, cost and latency of `Run.summary`, and these columns:

        - `run_id`, `time`: the run's id, and when it was stored (UTC).
        - `variant`, `version`: the variant's name, and its prompt version in that run.
        - `judge_scores`: the mean score on each dimension that a judge rated.
        - `model`: the models that answered, as the service named them.
        - `verdict`: the gate's verdict, if the gate made the run.
        - `cases_hash`: a hash that is the same for runs of the same cases.
        - `commit`: the git commit that was checked out.
        - `partial`: whether the run left out any of the everyday cases.
        - `report`: whether a report made the run.
        - `metrics`: the variant's metrics by name. Each also has a column of its own.
        """
        return frames.frame(run_rows(self._records))

    @property
    def versions(self) -> DataFrame:
        """A DataFrame with a row for each prompt version of each variant.

        `first_run` is when the version first ran, and `runs` counts its runs. The other columns are
        as in `History.runs`. They come from the version's latest graded run, and a run of all the
        cases comes before a partial one.
        """
        return frames.frame(version_rows(self._records))

    @property
    def alerts(self) -> list[str]:
        """A sentence for each thing that got worse in the latest run, such as a pass rate.

        If a report made that run, it is compared only with earlier reports.
        """
        return [alert.text for alert in self._alerts]

    @cached_property
    def _alerts(self) -> list[NewsItem]:
        latest = latest_record(self._records)
        if latest is None:
            return []
        alerts: list[NewsItem] = []
        cost_limit = self._suite.alerts.max_call_cost
        if cost_limit is not None:
            alerts += cost_alerts(self._recall(latest), cost_limit)
        for variant in latest.about["variants"]:
            alerts += self._alerts_of_variant(latest, variant)
        return alerts

    def _alerts_of_variant(self, latest: RunRecord, variant: str) -> Iterator[NewsItem]:
        facts = latest.about["variants"][variant]
        if latest.about.get("report") and facts["errors"] + facts["pending"]:
            yield missing_results(self._recall(latest), variant)
        earlier = self._last_with_enough_results(latest, variant)
        if earlier is None:
            return
        before = self._recall(earlier)
        after = self._recall(latest)
        yield from alerts_between(before, after, variant, shared=self._shared_cases(before, after))
        yield from holdout_alerts(
            earlier.about.get("holdout"), latest.about.get("holdout"), variant
        )

    def _last_with_enough_results(self, latest: RunRecord, variant: str) -> RunRecord | None:
        """The best earlier run in which the variant has results on half the cases or more."""
        cases_now = latest.about["variants"][variant]["cases"]
        for earlier in comparable_before(latest, self._records):
            facts = earlier.about["variants"].get(variant)
            if not facts:
                continue
            graded = facts["passed"] + facts["failed"]
            if 2 * graded >= min(cases_now, facts["cases"]):
                return earlier
        return None

    @property
    def changes(self) -> list[str]:
        """A sentence for each way in which the latest run differs from the run before.

        That covers the prompts, the cases, the graders, the models that answered and the results.
        If a report made the latest run, it is compared only with earlier reports.
        """
        return [change.text for change in self._changes]

    @cached_property
    def _changes(self) -> list[NewsItem]:
        latest = latest_record(self._records)
        if latest is None:
            return []
        earlier = self._last_with_any_result(latest)
        if earlier is None:
            return []
        before = self._recall(earlier)
        after = self._recall(latest)
        shared = self._shared_cases(before, after)
        return list(
            changes_since(
                before, after, shared, about_before=earlier.about, about_after=latest.about
            )
        )

    def _last_with_any_result(self, latest: RunRecord) -> RunRecord | None:
        for earlier in comparable_before(latest, self._records):
            if any(facts["pass_rate"] is not None for facts in earlier.about["variants"].values()):
                return earlier
        return None

    def run(self, run: str | int = -1) -> Run:
        """Give a past `Run`, with the answers and grades that it had.

        Args:
            run: The run's id or position.
        """
        return self._recall(self._record(run))

    def diff(self, before: str | int = -2, after: str | int = -1) -> DataFrame:
        """Give a DataFrame of the cells that regressed or were fixed between two runs.

        It has `variant` and the columns of `Run.diff`, with `before_` and `after_` in place of
        `baseline_` and `candidate_`. A case that was edited between the runs is left out.

        Args:
            before: The id or position of the earlier run.
            after: The id or position of the later run.
        """
        old = self.run(before)
        new = self.run(after)
        names = [name for name in new.suite.variants if name in old.suite.variants]
        if not names:
            raise InputError(f"runs {old.run_id} and {new.run_id} have no variants in common.")
        shared = shared_cases(old, new)
        if not shared:
            raise InputError(f"runs {old.run_id} and {new.run_id} have no cases in common.")
        return frames.run_diff(old._matrix, new._matrix, variants=names, cases=shared)

    def case(self, case_id: str) -> DataFrame:
        """Give a DataFrame of one case's results, with a row for each variant in each run.

        The oldest run comes first. `run_id`, `time`, `variant`, `version` and `commit` are as in
        `History.runs`. `status`, `score`, `output` and `reason` are as in `Run.cells`. Two columns
        compare the row with the variant's previous pass or fail:

        - `change`: `regressed`, `fixed` or empty.
        - `edited`: what was edited in between, out of `prompt`, `app`, `case` and `graders`.

        Args:
            case_id: The case's id.
        """
        return frames.frame(self._case_rows(str(case_id)))

    def _case_rows(self, case_id: str) -> list[Json]:
        rows = list(rows_of_case(self._read_each_run(), case_id))
        if rows:
            return rows
        if any(case.id == case_id for case in self._suite.cases):
            hint = "Run it first."
        else:
            hint = suggest(case_id, [case.id for case in self._suite.cases if case.split == "dev"])
        raise InputError(f"no stored run has the case {case_id!r}. {hint}")

    def _read_each_run(self) -> Iterator[tuple[RunRecord, Run]]:
        """Read the runs one at a time, oldest first, without keeping them in memory."""
        with Database(self._settings.folder) as database:
            for record in self._records:
                yield record, recall(database, record, self._suite, self._settings)

    def prompt(self, version: str) -> Json:
        """Give a past prompt, as a mapping of a variant's keys.

        Args:
            version: The prompt version, as `versions` lists it.
        """
        return dict(self._past_prompt(version).keys)

    def rollback(self, version: str) -> str:
        """Add a past prompt to the suite's files as a new variant, and give that variant's name.

        Args:
            version: The prompt version, as `versions` lists it.
        """
        past = self._past_prompt(version)
        return restore_prompt(self._suite, past.variant, past.keys)

    def to_dict(self) -> Json:
        """Give the history as plain data, as `workbench history --json` prints it."""
        return {
            "runs": [row | {"time": str(row["time"])} for row in run_rows(self._records)],
            "versions": [
                row | {"first_run": str(row["first_run"])} for row in version_rows(self._records)
            ],
            "alerts": self.alerts,
            "changes": self.changes,
        }

    def __repr__(self) -> str:
        return "\n".join([self.versions.to_string(), *self.alerts])

    def _repr_html_(self) -> str:
        from workbench.results.views.html import render

        records = records_for_trends(self._records)[-_MOST_RUNS_IN_TRENDS:]
        rows_by_variant: dict[str, list[Json]] = {}
        for row in run_rows(records):
            rows_by_variant.setdefault(row["variant"], []).append(row)
        lines = {}
        for name, rows in rows_by_variant.items():
            is_in_last_run = rows[-1]["run_id"] == records[-1].id
            if is_in_last_run or name in self._suite.variants:
                lines[name] = rows
        alerts = [] if self._settings.report else self._alerts  # a report has them at its top
        return render(
            "features/history/trends.html",
            lines=lines,
            usage=USAGE_METRICS,
            alerts=news_html(alerts, []),
        )

    def _past_prompt(self, version: str) -> _PastPrompt:
        known = {}
        for record in self._records:
            for name, facts in record.about["variants"].items():
                known[facts["version"]] = _PastPrompt(name, facts["prompt"])
        if version not in known:
            raise InputError(f"there is no prompt version {version!r}. {suggest(version, known)}")
        return known[version]

    def _record(self, run: str | int) -> RunRecord:
        count = len(self._records)
        if isinstance(run, int) and -count <= run < count:
            return self._records[int(run)]
        by_id = {record.id: record for record in reversed(self._records)}
        if run not in by_id:
            raise InputError(f"there is no run {run!r}. {suggest(run, by_id)}")
        return by_id[str(run)]

    def _recall(self, record: RunRecord) -> Run:
        if record.id not in self._recalled:
            with Database(self._settings.folder) as database:
                self._recalled[record.id] = recall(database, record, self._suite, self._settings)
        return self._recalled[record.id]
