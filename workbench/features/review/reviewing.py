"""Human review of a run, and agreement between raters and with the judge."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from workbench.core.errors import InputError, suggest
from workbench.core.formatting import interval, percent
from workbench.core.notebook import headless
from workbench.core.rating import Rating, item_id, judges_on, majority, verdicts_by_item
from workbench.core.stats import mean
from workbench.core.values import Json
from workbench.engine.waiting import settings_in
from workbench.features.review.agreement import NOT_ENOUGH, Agreement, Level
from workbench.features.review.judge_agreement import JudgeAgreement
from workbench.features.review.queue import corrected_rate, judge_passed, judge_rating, review_queue
from workbench.features.review.sheets import checked_rating, read_scores, read_sheet, write_sheet
from workbench.results.recording import past_runs
from workbench.results.run import Run
from workbench.results.views import frames
from workbench.store import Database, Ratings
from workbench.suite.suite import SuiteLike, as_suite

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
        self, source: Run | SuiteLike, rater: str | None = None, *, store: str | Path | None = None
    ) -> None:
        if not isinstance(source, Run):
            suite = as_suite(source)
            latest = next(past_runs(suite, settings_in(suite.folder, {"store": store})), None)
            if latest is None:
                raise InputError("there is nothing to review yet. Run the suite first.")
            source = latest
        self.rater = rater
        self._run, self._rules = source, source.suite.review
        self._folder = Path(store) if store else source.settings.folder
        self._queue = review_queue(self._run, self._rules)
        self._picked = {item.id: item.picked for item in self._queue}
        self._cells = {item_id(cell): cell for cell in self._run.graded if cell.reply}
        self._judges = {item: judges_on(cell) for item, cell in self._cells.items()}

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
            rows, ["item", "rater", "dimension", "score", "verdict", "note", "picked"]
        )

    def rate(
        self,
        item: str,
        verdict: str | None = None,
        scores: Mapping[str, int] | None = None,
        note: str = "",
    ) -> None:
        """Save a rating under `rater`, in place of their earlier one."""
        if item not in self._cells:
            raise InputError(f"there is no item {item!r} in this run. See .queue.")
        self._save([checked_rating(self._rules, item, self.rater, verdict, scores or {}, note)])

    def export_sheet(self, path: str | Path) -> None:
        """Write the queue as CSV or XLSX, for a rater with no Jupyter."""
        write_sheet(Path(path), self._queue, self._rules)

    def import_sheet(self, path: str | Path, rater: str | None = None) -> int:
        """Save all of a filled sheet's ratings or none, and return how many there were."""
        earlier = past_runs(self._run.suite, settings_in(Path(), {"store": self._folder}))

        def is_item(item: str) -> bool:  # the sheet may be from before the latest run
            while item not in self._judges and (run := next(earlier, None)):
                self._judges = {item_id(c): judges_on(c) for c in run.graded} | self._judges
                self._picked = {
                    i.id: i.picked for i in review_queue(run, self._rules)
                } | self._picked
            return item in self._judges

        ratings = read_sheet(Path(path), self._rules, is_item, rater or self.rater)
        self._save(ratings)
        return len(ratings)

    def agreement(self, level: Level = "interval") -> Agreement:
        """How far the raters agree with each other."""
        scores: dict[Hashable, dict[str, float]] = {}
        for rating in self._stored():
            for dimension, score in rating.scores.items():
                scores.setdefault((rating.item, dimension), {})[rating.rater] = score
        return Agreement(scores, level)

    def judge_agreement(self) -> JudgeAgreement:
        """Scores against scores, on the raters' scale. For a judge that only votes, verdicts."""
        stored = self._stored()
        verdicts, rows = verdicts_by_item(stored), []
        scored = any(judge_rating(cell) is not None for cell in self._cells.values())
        for item in dict.fromkeys(rating.item for rating in stored if rating.item in self._cells):
            cell = self._cells[item]
            judge, people = (
                judge_rating(cell),
                mean(mean(r.scores.values()) for r in stored if r.item == item),
            )
            if not scored:
                judge, people = judge_passed(cell), majority(verdicts.get(item, []))
            if judge is not None and people is not None:
                said = "; ".join(mark.reason for mark in cell.marks if mark.by == "judge")
                facts = {"item": item, "case_id": cell.case.id, "output": cell.row()["output"]}
                rows.append(
                    facts | {"judge": float(judge), "people": float(people), "reason": said}
                )
        return JudgeAgreement(rows)

    def corrected(self) -> DataFrame:
        """Each variant's judged pass rate, corrected by the ratings of the random sample."""
        rows = ({"variant": name, **rate} for name, rate in self._corrected().items())
        return frames.frame(rows).set_index("variant")

    def to_dict(self) -> Json:
        """What `workbench review status --json` prints."""
        rated, judge = {rating.item for rating in self._stored()}, self.judge_agreement()
        return {
            "queue": len(self._queue),
            "rated": sum(item.id in rated for item in self._queue),
            "raters": self.agreement().to_dict(),
            "judge": judge.to_dict() | {"trust": judge.trust},
            "corrected": self._corrected(),
        }

    @cached_property
    def widget(self) -> Widget:
        """The ipywidget."""
        from workbench.features.review.form import RatingForm

        return RatingForm(self._queue, self._rules, self.rater or "", self._open_as, self.rate)

    def _open_as(self, rater: str) -> list[Rating]:
        self.rater = rater
        return [rating for rating in self._stored() if rating.rater == rater]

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
            return Ratings(database).of_suite(self._run.suite.name)

    def _save(self, ratings: list[Rating]) -> None:
        with Database(self._folder) as database:
            kept = (
                r._replace(picked=self._picked.get(r.item, ()), judges=self._judges[r.item])
                for r in ratings
            )
            Ratings(database).add(self._run.suite.name, kept)
