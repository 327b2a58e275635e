"""Human review of a run, and agreement between raters and with the judge."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from workbench.core.errors import InputError, Place, suggest
from workbench.core.options import given
from workbench.core.rating import Rating, item_id, rater_key
from workbench.engine.ratings import keep_ratings, left_in_store, move_to_file, ratings_of
from workbench.engine.settings import Settings, settings_in
from workbench.features.review.agreement import NOT_ENOUGH, Agreement, Level
from workbench.features.review.finding import Outputs
from workbench.features.review.judge_agreement import JudgeAgreement, judge_against_people
from workbench.features.review.queue import TheJudge, corrected_rate, review_queue
from workbench.features.review.sheets import checked_rating, read_scores, read_sheet, write_sheet
from workbench.results.dataframes import cells as frames
from workbench.results.identity import runs_of
from workbench.results.past_runs import past_runs, recall
from workbench.results.run import Run
from workbench.store import Database
from workbench.suite.graders import all_graders
from workbench.suite.review_rules import ReviewRules
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.util.formatting import interval, percent
from workbench.util.notebook import headless
from workbench.util.values import Json

if TYPE_CHECKING:
    from ipywidgets import Widget
    from pandas import DataFrame


def agreement(
    ratings: object, level: Level = "interval", *, dimension: str | None = None
) -> Agreement:
    """Agreement in a DataFrame or file with the columns `item`, `rater` and `score`.

    `level` is nominal, ordinal, interval or ratio. If there is a `dimension` column, name one of
    its values, or else each counts as an item of its own.

    >>> rows = [{"item": i, "rater": r, "score": i} for i in range(5) for r in "ab"]
    >>> agreement(rows).alpha
    1.0
    """
    if level not in get_args(Level):
        raise InputError(f"there is no level {level!r}. {suggest(level, get_args(Level))}")
    return Agreement(read_scores(ratings, dimension, named=level == "nominal"), level)


class Review:
    """Human review of a Run, or of a suite's latest run. In JupyterLab it shows as a rating form.

    Each rating is saved at once under `rater`. From then on, a person's verdict on an output
    overrides the judge's in every run that has that output.
    """

    def __init__(
        self,
        source: Run | SuiteLike,
        rater: str | None = None,
        *,
        store: str | Path | None = None,
        queue: str | None = None,
    ) -> None:
        if not isinstance(source, Run):
            suite = as_suite(source)
            source = _latest_run(suite, settings_in(suite.folder, {"store": store}))
        self.rater = rater
        self._run, self._folder = source, Path(store) if store else source._settings.folder
        self._rules = ReviewRules.parse(
            dict(source.suite.review) | given({"queue": queue}), Place()
        )
        self._queue = review_queue(self._run, self._rules, self._stored())
        self._picked = {item.id: item.picked for item in self._queue}
        self._cells = {item_id(cell): cell for cell in self._run._cells if cell.reply}

    @property
    def queue(self) -> DataFrame:
        """The outputs to rate, and how each was picked."""
        rows = (
            {"item": i.id, "case_id": i.cell.case.id, "picked": list(i.picked)} for i in self._queue
        )
        return frames.frame(rows, ["item", "case_id", "picked"])

    @property
    def ratings(self) -> DataFrame:
        """Every rating of this suite, with a row for each item, rater and dimension."""
        rows = (
            rating._asdict() | {"dimension": dimension, "score": score}
            for rating in self._stored()
            for dimension, score in rating.scores.items() or [(None, None)]
        )
        return frames.frame(
            rows, ["item", "rater", "dimension", "score", "verdict", "note", "picked", "criteria"]
        )

    def rate(
        self,
        item: str,
        verdict: str | None = None,
        scores: Mapping[str, int] | None = None,
        note: str = "",
        *,
        criteria: Mapping[str, str] | None = None,
    ) -> None:
        """Save a rating under `rater`, in place of their earlier one.

        `criteria` has verdicts on what single judges check, by those judges' labels. Those add to
        the earlier rating.
        """
        if item not in self._cells:
            raise InputError(f"there is no item {item!r} in this run. See .queue.")
        said = verdict, scores or {}, note, criteria or {}
        ratings = [checked_rating(self._rules, self._cells[item], self.rater, *said)]
        self._save(self._over_stored(ratings) if criteria else ratings)

    def export_sheet(self, path: str | Path) -> None:
        """Write the queue as CSV or XLSX, for a rater with no Jupyter."""
        write_sheet(Path(path), self._queue, self._rules)

    def import_sheet(self, path: str | Path, rater: str | None = None) -> int:
        """Save all of a table's ratings or none, and return how many there were.

        A row names its output by `item`, by `input` and `output`, or by `case_id` and `variant`.
        """
        earlier = past_runs(self._run.suite, settings_in(Path(), {"store": self._folder}))

        def runs() -> Iterator[Run]:  # the sheet may be from before the latest run
            yield self._run
            for run in earlier:
                self._picked = {
                    i.id: i.picked for i in review_queue(run, self._rules)
                } | self._picked
                yield run

        ratings = read_sheet(Path(path), self._rules, Outputs(runs()).find, rater or self.rater)
        self._save(self._over_stored(ratings))
        return len(ratings)

    def agreement(self, level: Level = "interval") -> Agreement:
        """How far the raters agree: in their scores or, where most gave none, their verdicts."""
        scores: dict[tuple[str, str], dict[str, float]] = {}
        verdicts: dict[tuple[str, str], dict[str, float]] = {}
        for rating in self._stored():
            for dimension, score in rating.scores.items():
                scores.setdefault((rating.item, dimension), {})[rating.rater] = score
            for about, verdict in {"": rating.verdict, **rating.criteria}.items():
                if verdict:
                    verdicts.setdefault((rating.item, about), {})[rating.rater] = verdict == "pass"
        scored, voted = (
            len({key[0] for key, unit in units.items() if len(unit) > 1})
            for units in (scores, verdicts)
        )
        units, items = (scores, scored) if 2 * scored >= voted else (verdicts, voted)
        return Agreement(units, level, items)

    def judge_agreement(self, grader: str | None = None) -> JudgeAgreement:
        """The judges, or the one with this label, against people."""
        return judge_against_people(TheJudge(self._run.suite), self._cells, self._stored(), grader)

    def corrected(self) -> DataFrame:
        """Each variant's judged pass rate, corrected by the ratings of the random sample."""
        rows = ({"variant": name, **rate} for name, rate in self._corrected().items())
        return frames.frame(rows).set_index("variant")

    def to_dict(self) -> Json:
        """What `workbench review status --json` prints."""
        rated, judge = {rating.item for rating in self._stored()}, self.judge_agreement()
        with Database(self._folder) as database:
            unmoved = len(left_in_store(self._run.suite, database))
        return {
            "queue": len(self._queue),
            "rated": sum(item.id in rated for item in self._queue),
            "raters": self.agreement().to_dict(),
            "judge": judge.to_dict() | {"trust": judge.trust},
            "by_grader": judge.rows_by_grader(),
            "unmoved": unmoved,
            "corrected": self._corrected(),
        }

    @cached_property
    def widget(self) -> Widget:
        """The ipywidget."""
        from workbench.features.review.form import RatingForm

        judges = {g.rating_subject: g for g in all_graders(self._run.suite) if g.judge}
        return RatingForm(
            self._queue, self._rules, judges, self.rater or "", self._stored, self._save
        )

    def _ipython_display_(self) -> None:
        from IPython.display import display

        shown = {"text/plain": repr(self)} if headless() else self.widget
        display(shown, raw=headless())  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        facts = self.to_dict()
        lines = [
            f"{facts['rated']} of {facts['queue']} rated",
            self.agreement(),
            self.judge_agreement(),
        ]
        for row in facts["by_grader"]:
            rates = (percent(row[f"true_{side}_rate"]) for side in ("positive", "negative"))
            lines.append(
                "{grader} agrees on {} of {passed} passes and {} of {failed} fails".format(
                    *rates, **row
                )
            )
        lines += [f"The store has {facts['unmoved']} more. Run `workbench review move`."] * bool(
            facts["unmoved"]
        )
        for name, rate in facts["corrected"].items():
            ends = interval(rate["pass_rate_low"], rate["pass_rate_high"])
            figure = f"{percent(rate['pass_rate'])} ({ends})" if ends else NOT_ENOUGH
            lines.append(f"Corrected pass rate of {name}: {figure}")
        return "\n".join(map(str, lines))

    def _corrected(self) -> dict[str, Json]:
        stored, run = self._stored(), self._run
        return {
            v: corrected_rate(run, v, stored, self._rules)._asdict() for v in run.suite.variants
        }

    def _stored(self) -> list[Rating]:
        with Database(self._folder) as database:
            return ratings_of(self._run.suite, database)

    def _over_stored(self, ratings: list[Rating]) -> list[Rating]:
        earlier = {(rating.item, rater_key(rating.rater)): rating for rating in self._stored()}
        return [r.over(earlier.get((r.item, rater_key(r.rater)), r)) for r in ratings]

    def _save(self, ratings: list[Rating]) -> None:
        with Database(self._folder) as database:
            kept = [r._replace(picked=self._picked.get(r.item, ())) for r in ratings]
            keep_ratings(self._run.suite, database, kept)


def _latest_run(suite: Suite, settings: Settings) -> Run:
    """A trial on some cases or variants does not take the place of a whole run."""
    with Database(settings.folder) as database:
        records = runs_of(suite, database)
        if not records:
            raise InputError("there is nothing to review yet. Run the suite first.")
        latest = max(
            reversed(records),
            key=lambda r: (
                not r.about.get("partial"),
                suite.variants.keys() <= r.about["variants"].keys(),
            ),
        )
        return recall(database, latest, suite, settings)


def move_ratings(suite: SuiteLike, store: Path | None) -> int:
    """Copy the store's ratings into the suite's file, and return how many it lacked."""
    suite = as_suite(suite)
    with Database(settings_in(suite.folder, {"store": store}).folder) as database:
        return move_to_file(suite, database)
