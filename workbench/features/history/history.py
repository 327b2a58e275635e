"""A suite's past runs and prompt versions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import InputError, suggest
from workbench.engine.settings import Settings, settings_in
from workbench.features.history.alerts import (
    alerts_between,
    dear_calls,
    holdout_alerts,
    shared_cases,
)
from workbench.features.history.changes import changes_since
from workbench.features.history.of_case import rows_of_case
from workbench.features.history.series import before, for_trends, of_reports
from workbench.results.dataframes import cells as frames
from workbench.results.figures.metrics import OF_USAGE
from workbench.results.identity import runs_of
from workbench.results.past_runs import recall
from workbench.results.run import Run
from workbench.store import Database, RunRecord
from workbench.suite.edits import Copy, Edits, next_version
from workbench.suite.past_variants import past_variant
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.util.formatting import counted
from workbench.util.values import Json

if TYPE_CHECKING:
    from pandas import DataFrame


def history(suite: SuiteLike, *, store: str | Path | None = None) -> History:
    """Every run of the suite that its store holds."""
    suite = as_suite(suite)
    return History(suite, settings_in(suite.folder, {"store": store}))


class History:
    """A run is named by its id, or by its position: -1 is the latest.

    A prompt version is named by its hash, which covers its text, model and params.
    """

    def __init__(self, suite: Suite, settings: Settings, at_hand: Run | None = None) -> None:
        self._suite, self._settings = suite, settings
        self._recalled = {at_hand.run_id: at_hand} if at_hand else {}
        self._shared = cache(shared_cases)
        with self._open() as database:
            self._records = runs_of(suite, database)

    @property
    def runs(self) -> DataFrame:
        """A row for each variant in each run, oldest first."""
        return frames.frame(self._rows())

    @property
    def versions(self) -> DataFrame:
        """A row for each prompt version, with its latest scores."""
        return frames.frame(self._versions())

    @cached_property
    def alerts(self) -> list[str]:
        """What got worse in the latest run. A report's is compared with earlier reports alone."""
        found: list[str] = []
        for latest in self._latest():
            if (limit := self._suite.alerts.max_call_cost) is not None:
                found += dear_calls(self._recall(latest), limit)
            for name, now in latest.about["variants"].items():
                if latest.about.get("report") and (lost := now["errors"] + now["pending"]):
                    found.append(f"{name} has no result on {counted(lost, 'cell')}.")
                for earlier in before(latest, self._records):
                    then = earlier.about["variants"].get(name)
                    if then and 2 * (then["passed"] + then["failed"]) >= min(
                        now["cases"], then["cases"]
                    ):
                        runs = self._recall(earlier), self._recall(latest)
                        found += alerts_between(*runs, name, self._shared(*runs))
                        found += holdout_alerts(
                            earlier.about.get("holdout"), latest.about.get("holdout"), name
                        )
                        break
        return found

    @cached_property
    def changes(self) -> list[str]:
        """How the latest run differs from the one that it is compared with: in its prompts, cases,
        graders and served models, and in the cases that flipped."""
        for latest in self._latest():
            earlier = before(latest, self._records)
            graded = (
                r
                for r in earlier
                if any(v["pass_rate"] is not None for v in r.about["variants"].values())
            )
            if then := next(graded, None):
                runs = self._recall(then), self._recall(latest)
                return list(changes_since(*runs, self._shared(*runs), then.about, latest.about))
        return []

    @property
    def latest_id(self) -> str | None:
        return next((record.id for record in self._latest()), None)

    def is_of_report(self, token: str) -> bool:
        return any(record.about.get("report") == token for record in self._latest())

    def _latest(self) -> list[RunRecord]:
        is_report = self._records and self._records[-1].about.get("report")
        return (of_reports(self._records) if is_report else self._records)[-1:]

    def run(self, run: str | int = -1) -> Run:
        """A past run, with the replies and grades that it had."""
        return self._recall(self._record(run))

    def diff(self, before: str | int = -2, after: str | int = -1) -> DataFrame:
        """A row for each cell that regressed or was fixed between two runs."""
        old, new = (self._recall(self._record(run)) for run in (before, after))
        names = [name for name in new.suite.variants if name in old.suite.variants]
        if not names or not (shared := shared_cases(old, new)):
            missing = "cases" if names else "variants"
            raise InputError(f"runs {old.run_id} and {new.run_id} have no {missing} in common.")
        return frames.run_diff(old._matrix, new._matrix, names, shared)

    def case(self, case_id: str) -> DataFrame:
        """One case in every run that has it, oldest first, with a row for each variant.

        `change` is `regressed` or `fixed` where its status turned since that variant's last one,
        and `edited` says which of the prompt, the case and the graders had changed by then.
        """
        return frames.frame(self._case_rows(str(case_id)))

    def _case_rows(self, case_id: str) -> list[Json]:
        with self._open() as database:
            runs = ((r, recall(database, r, self._suite, self._settings)) for r in self._records)
            rows = list(rows_of_case(runs, case_id))
        if not rows:
            hint = suggest(case_id, [case.id for case in self._suite.cases if case.split == "dev"])
            known = any(case.id == case_id for case in self._suite.cases)
            raise InputError(
                f"no stored run has the case {case_id!r}. {'Run it first.' if known else hint}"
            )
        return rows

    def prompt(self, version: str) -> Json:
        """A past version, as the keys of a variant."""
        return dict(self._version(version)[1]["prompt"])

    def rollback(self, version: str) -> str:
        """Add a past version to the suite's files as its newest variant, and return its name."""
        (old_name, past), suite = self._version(version), self._suite
        name = next_version(suite.variants)
        variant = past_variant(name, past["prompt"])
        if variant.recorded is not None:
            raise InputError(f"{old_name} is recorded, so it has no prompt to bring back.")
        if not variant.is_single_call:
            if old_name not in suite.variants:
                raise InputError(
                    f"{old_name} is gone from the suite, with its code. Add it back first."
                )
            today = suite.variants[old_name]
            variant = past_variant(name, past["prompt"], today).edited(model=today.model)
            save_edits(suite, Edits({name: Copy(variant, old_name)}))
            return name
        assert variant.model is not None
        callable_now = [v for v in suite.variants.values() if v.model is not None]
        alike = [v for v in callable_now if v.spec()["model"] == past["prompt"]["model"]]
        is_lost = variant.model.provider == "python" or "headers" in past["prompt"]["model"]
        if not alike and (is_lost or not callable_now):
            raise InputError(
                f"the model {variant.model} is gone from the suite. Add it back first."
            )
        source = (alike or callable_now)[-1]
        variant = variant.edited(model=source.model) if alike else variant
        save_edits(suite, Edits({name: Copy(variant, source.name)}))
        return name

    def to_dict(self) -> Json:
        """What `workbench history --json` prints."""
        return {
            "runs": list(self._rows()),
            "versions": self._versions(),
            "alerts": self.alerts,
            "changes": self.changes,
        }

    def __repr__(self) -> str:
        return "\n".join([self.versions.to_string(), *self.alerts])

    def _repr_html_(self) -> str:
        from workbench.results.views.html import render

        records, lines = for_trends(self._records)[-30:], dict[str, list[Json]]()
        for row in self._rows(records):
            lines.setdefault(row["variant"], []).append(row)
        current = {
            name: line
            for name, line in lines.items()
            if line[-1]["run_id"] == records[-1].id or name in self._suite.variants
        }
        alerts = [] if self._settings.report else self.alerts  # a report has them at its top
        return render("features/history/trends.html", lines=current, usage=OF_USAGE, alerts=alerts)

    def _rows(self, records: Sequence[RunRecord] | None = None) -> Iterator[Json]:
        for run_id, created, about in self._records if records is None else records:
            for name, facts in about["variants"].items():
                row = {
                    "run_id": run_id,
                    "time": datetime.fromtimestamp(int(created), UTC),
                    "variant": name,
                    **{
                        key: value
                        for key, value in facts.items()
                        if key not in ("prompt", "served", "metrics", "swept")
                    },
                    "model": ", ".join(facts["served"]),
                    **{key: about[key] for key in ("verdict", "cases_hash", "commit")},
                    "partial": about.get("partial", False),
                    "report": bool(about.get("report")),
                    "metrics": (metrics := facts.get("metrics", {})),
                }
                yield row | {key: value for key, value in metrics.items() if key not in row}

    def _versions(self) -> list[Json]:
        versions: dict[tuple[str, str], Json] = {}
        for row in self._rows():
            first = {"variant": row["variant"], "version": row["version"], "first_run": row["time"]}
            seen = versions.setdefault((row["variant"], row["version"]), first | {"runs": 0})
            seen["runs"] += 1
            is_whole = not row["partial"] or seen.get("partial", True)
            if (row["pass_rate"] is not None and is_whole) or "pass_rate" not in seen:
                kept = (
                    "run_id",
                    "cases",
                    "pass_rate",
                    "errors",
                    "mean_score",
                    "judge_scores",
                    "metrics",
                    "partial",
                    "model",
                )
                seen |= {key: row.get(key) for key in kept}
        return list(versions.values())

    def _version(self, version: str) -> tuple[str, Json]:
        known = {
            facts["version"]: (name, facts)
            for record in self._records
            for name, facts in record.about["variants"].items()
        }
        if version not in known:
            raise InputError(f"there is no prompt version {version!r}. {suggest(version, known)}")
        return known[version]

    def _record(self, run: str | int) -> RunRecord:
        count = len(self._records)
        known: dict[str, RunRecord] = {record.id: record for record in reversed(self._records)}
        if isinstance(run, int) and -count <= run < count:
            return self._records[int(run)]
        if run not in known:
            raise InputError(f"there is no run {run!r}. {suggest(run, known)}")
        return known[str(run)]

    def _recall(self, record: RunRecord) -> Run:
        if record.id not in self._recalled:
            with self._open() as database:
                self._recalled[record.id] = recall(database, record, self._suite, self._settings)
        return self._recalled[record.id]

    def _open(self) -> Database:
        return Database(self._settings.folder)
