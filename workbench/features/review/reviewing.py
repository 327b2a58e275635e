"""Human review of a run, and agreement between raters and with the judge."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from workbench.core.annotation import Annotation, item_id, rater_key
from workbench.core.errors import InputError, Place, suggest
from workbench.core.options import given
from workbench.engine.notes import with_notes
from workbench.engine.ratings import keep_ratings, left_in_store, move_to_file, ratings_of
from workbench.engine.settings import Settings, settings_in
from workbench.features.review.agreement import NOT_ENOUGH, Agreement, Level
from workbench.features.review.corrected_rate import SMALLEST_SAMPLE, corrected_rate
from workbench.features.review.judge_agreement import (
    JudgeAgreement,
    JudgeEvidence,
    judge_against_people,
)
from workbench.features.review.judges import CombinedJudge
from workbench.features.review.output_lookup import OutputLookup
from workbench.features.review.queue import random_sample, review_queue
from workbench.features.review.rating_checks import changed_rating
from workbench.features.review.sheets import read_scores, read_sheet, write_sheet
from workbench.results.dataframes import cells as frames
from workbench.results.identity import runs_of
from workbench.results.past_runs import past_runs, recall
from workbench.results.run import Run
from workbench.store import Database, RunRecord
from workbench.suite.review_rules import ReviewRules
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.util.formatting import counted, interval, percent
from workbench.util.notebook import headless
from workbench.util.values import Json

if TYPE_CHECKING:
    from ipywidgets import Widget
    from pandas import DataFrame

_ScoresByUnit = dict[tuple[str, str], dict[str, float]]  # by item and dimension, and then by rater


def agreement(
    ratings: object, level: Level = "interval", *, dimension: str | None = None
) -> Agreement:
    """Measure how well raters agree, from a table of their scores.

    Args:
        ratings: A DataFrame, a list of dicts or a file, with the columns `item`, `rater` and
            `score`. It may also have a column `dimension`.
        level: The kind of scale: nominal, ordinal, interval or ratio. Use nominal if the scores
            are words.
        dimension: Use only the rows with this `dimension`. By default, each dimension of an item
            counts as an item of its own.

    Returns:
        An `Agreement`.

    Example:
        rows = [{"item": i, "rater": name, "score": i} for i in range(5) for name in "ab"]
        assert wb.agreement(rows).alpha == 1
    """
    if level not in get_args(Level):
        raise InputError(f"there is no level {level!r}. {suggest(level, get_args(Level))}")
    scores = read_scores(ratings, dimension, allow_words=level == "nominal")
    return Agreement(scores, level)


class Review:
    """A review in which people rate a run's answers. In JupyterLab it shows as a rating form.

    Each rating is saved at once. A person's verdict then replaces the judge's, in every run that
    has the same answer for that case.

    Args:
        source: A `Run`, or a suite or its path. A suite stands for its latest run.
        rater: The name to save ratings under. If you give none, the form asks for it.
        store: The store's folder. By default it is the run's store.
        queue: Which answers to offer: "sample", "failures" or "all". By default, the suite's
            `review.queue`.

    Attributes:
        rater: The name that ratings are saved under.

    Raises:
        InputError: The suite has not been run yet.

    Example:
        review = wb.Review(wb.run("my-suite"), "me", queue="all")
        first = review.queue["item"][0]
        review.rate(first, "pass", note="It is short and right.")
        print(review.ratings)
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
        self._run = source
        self._folder = Path(store) if store else source._settings.folder
        keys = dict(source.suite.review) | given({"queue": queue})
        self._rules = ReviewRules.parse(keys, Place())
        self._queue = review_queue(self._run, self._rules, self._stored())
        self._picked = {item.id: item.picked for item in self._queue}
        self._cells = {item_id(cell): cell for cell in self._run._cells if cell.reply}

    @property
    def queue(self) -> DataFrame:
        """A DataFrame of the answers to rate.

        `item` is the answer's id, `case_id` is its case, and `picked` says why it is in the queue.
        """
        rows = (
            {"item": item.id, "case_id": item.cell.case.id, "picked": list(item.picked)}
            for item in self._queue
        )
        return frames.frame(rows, ["item", "case_id", "picked"])

    @property
    def ratings(self) -> DataFrame:
        """A DataFrame of the suite's ratings, with a row for each item, rater and dimension."""
        rows = []
        for rating in self._stored():
            fields = rating._asdict()
            for dimension, score in rating.scores.items():
                rows.append(fields | {"dimension": dimension, "score": score})
            if not rating.scores:
                rows.append(fields | {"dimension": None, "score": None})
        columns = ["item", "rater", "dimension", "score", "verdict", "note", "picked", "criteria"]
        return frames.frame(rows, [*columns, "mode"])

    def rate(
        self,
        item: str,
        verdict: str | None = None,
        scores: Mapping[str, int | None] | None = None,
        note: str | None = None,
        *,
        criteria: Mapping[str, str | None] | None = None,
        mode: str | None = None,
    ) -> None:
        """Save a rating of one answer, under the name `rater`.

        A part that you leave out keeps its value. Pass "" to clear a part.

        Args:
            item: The answer's id, from the column `item` of `queue`.
            verdict: "pass" or "fail".
            scores: A score from 1 to 5 for each dimension, such as `{"overall": 4}`.
            note: What you noticed, in your own words.
            criteria: Verdicts on single judges' criteria, by the judge's name, such as
                `{"polite": "pass"}`.
            mode: The name of the answer's failure mode.
        """
        if item not in self._cells:
            raise InputError(f"there is no item {item!r} in this run. Take one from `.queue`.")
        parts = {
            "verdict": verdict,
            "scores": scores,
            "note": note,
            "criteria": criteria,
            "mode": mode,
        }
        change = {name: value for name, value in parts.items() if value is not None}
        cell = self._cells[item]
        rating = changed_rating(self._rules, cell, self.rater, stored=self._stored(), change=change)
        self._save([rating])

    def export_sheet(self, path: str | Path) -> None:
        """Write the queue as a spreadsheet, for a rater who has no Jupyter.

        Args:
            path: The file to write. It ends in .csv or .xlsx.
        """
        write_sheet(Path(path), self._queue, self._rules, suite=self._run.suite)

    def import_sheet(self, path: str | Path, rater: str | None = None) -> int:
        """Save the ratings in a table. If any row has an error, nothing is saved.

        Args:
            path: A sheet from `export_sheet`, or your own table. Each row names its answer by
                `item`, by `input` and `output`, or by `case_id` and `variant`.
            rater: The name for rows that name no rater. By default, this review's `rater`.

        Returns:
            How many ratings were saved.
        """
        settings = settings_in(Path(), {"store": self._folder})
        outputs = OutputLookup(self._runs_newest_first(settings))
        ratings = read_sheet(Path(path), self._rules, find=outputs.find, rater=rater or self.rater)
        self._save(self._merged_with_stored(ratings))
        return len(ratings)

    def _runs_newest_first(self, settings: Settings) -> Iterator[Run]:
        """Give this run and then the stored ones, since a sheet may be from an earlier run.

        As each is read, it notes why that run's outputs were picked, to save with their ratings.
        """
        yield self._run
        for run in past_runs(self._run.suite, settings):
            for item in review_queue(run, self._rules):
                self._picked.setdefault(item.id, item.picked)
            yield run

    def agreement(self, level: Level = "interval") -> Agreement:
        """Measure how well the raters agree with each other.

        It compares their scores. If most answers have no scores, it compares their verdicts.

        Args:
            level: The kind of scale: nominal, ordinal, interval or ratio.
        """
        ratings = self._stored()
        scores = _scores_by_unit(ratings)
        verdicts = _verdicts_by_unit(ratings)
        items_with_scores = _count_shared_items(scores)
        items_with_verdicts = _count_shared_items(verdicts)
        if 2 * items_with_scores >= items_with_verdicts:
            return Agreement(scores, level, items_with_scores)
        return Agreement(verdicts, level, items_with_verdicts)

    def judge_agreement(self, grader: str | None = None) -> JudgeAgreement:
        """Measure how well the judge agrees with people.

        Args:
            grader: The name of one judge. By default, all the suite's judges count as one.
        """
        return JudgeAgreement(self._judge_evidence(grader))

    def corrected(self) -> DataFrame:
        """Estimate the share of each variant's answers that people would pass.

        Returns:
            A DataFrame with a row for each variant. `pass_rate` is the estimate, with a 95%
            interval from `pass_rate_low` to `pass_rate_high`. `judge_pass_rate` is the rate before
            the correction. `rated` counts the answers with a person's verdict, and `needed` says
            how many more an estimate takes.
        """
        rows = ({"variant": name, **rate} for name, rate in self._corrected().items())
        return frames.frame(rows).set_index("variant")

    def to_dict(self) -> Json:
        """Give what `workbench review status --json` prints."""
        rated = {rating.item for rating in self._stored() if rating.is_rating}
        evidence = self._judge_evidence(grader=None)
        judge = JudgeAgreement(evidence)
        with Database(self._folder) as database:
            unmoved = len(left_in_store(self._run.suite, database))
        return {
            "queue": len(self._queue),
            "rated": sum(item.id in rated for item in self._queue),
            "raters": self.agreement().to_dict(),
            "judge": judge.to_dict() | {"trust": judge.trust},
            "by_grader": evidence.rows_by_grader(),
            "unmoved": unmoved,
            "corrected": self._corrected(),
        }

    @cached_property
    def widget(self) -> Widget:
        """The rating form, as an ipywidget."""
        from workbench.features.review.form import RatingForm

        form = RatingForm(
            self._run.suite,
            self._queue,
            self._rules,
            rater=self.rater or "",
            stored=self._stored,
            save=self._save,
        )
        return form.as_widget()

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if headless():
            display({"text/plain": repr(self)}, raw=True)  # type: ignore[no-untyped-call]
        else:
            display(self.widget)  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        facts = self.to_dict()
        lines = [
            f"Answers in the review queue: {facts['rated']} of {facts['queue']} rated",
            repr(self.agreement()),
            repr(self.judge_agreement()),
        ]
        for row in facts["by_grader"]:
            passes = f"{percent(row['true_positive_rate'])} of {row['passed']} passes"
            fails = f"{percent(row['true_negative_rate'])} of {row['failed']} fails"
            lines.append(f"The judge {row['grader']} agrees with people on {passes} and {fails}")
        if facts["unmoved"]:
            unmoved = counted(facts["unmoved"], "rating")
            lines.append(
                f"The store has {unmoved} that the ratings file lacks. Run `workbench review move`."
            )
        for name, rate in facts["corrected"].items():
            lines.append(f"Corrected pass rate of {name}: {self._corrected_in_words(name, rate)}")
        return "\n".join(lines)

    def _corrected_in_words(self, variant: str, rate: Json) -> str:
        ends = interval(rate["pass_rate_low"], rate["pass_rate_high"])
        if not rate["needed"]:
            if not ends:
                return NOT_ENOUGH
            if rate["pass_rate_low"] == rate["pass_rate_high"]:
                return f"{percent(rate['pass_rate'])} (every answer is rated)"
            return f"{percent(rate['pass_rate'])} ({ends})"
        queue = "sample"
        if len(random_sample(self._run, variant, self._rules)) < SMALLEST_SAMPLE:
            queue = "all"
        known = f"{ends}, from its {rate['rated']:,} ratings alone" if ends else NOT_ENOUGH
        more = counted(rate["needed"], "more answer")
        return f"{known}. For an estimate, rate {more} from the top of the queue `{queue}`."

    def _judge_evidence(self, grader: str | None) -> JudgeEvidence:
        judges = CombinedJudge(self._run.suite)
        return judge_against_people(judges, self._cells, self._stored(), grader=grader)

    def _corrected(self) -> dict[str, Json]:
        ratings = self._stored()
        return {
            variant: corrected_rate(self._run, variant, ratings, rules=self._rules)._asdict()
            for variant in self._run.suite.variants
        }

    def _stored(self) -> list[Annotation]:
        with Database(self._folder) as database:
            return ratings_of(self._run.suite, database)

    def _merged_with_stored(self, ratings: list[Annotation]) -> list[Annotation]:
        """Fill what each rating leaves open from its rater's stored rating of that item."""
        stored = {(rating.item, rater_key(rating.rater)): rating for rating in self._stored()}
        merged = []
        for rating in ratings:
            earlier = stored.get((rating.item, rater_key(rating.rater)), rating)
            merged.append(rating.over(earlier))
        return merged

    def _save(self, ratings: list[Annotation]) -> None:
        kept = []
        for rating in ratings:
            reasons = dict.fromkeys([*rating.picked, *self._picked.get(rating.item, ())])
            kept.append(rating._replace(picked=tuple(reasons)))
        cells = [self._cells[rating.item] for rating in kept if rating.item in self._cells]
        with Database(self._folder) as database:
            keep_ratings(self._run.suite, database, kept)
            # Matching them now lets the notes outlast an edit of their cases.
            with_notes(self._run.suite, database, cells)


def _scores_by_unit(ratings: list[Annotation]) -> _ScoresByUnit:
    units: _ScoresByUnit = {}
    for rating in ratings:
        for dimension, score in rating.scores.items():
            units.setdefault((rating.item, dimension), {})[rating.rater] = score
    return units


def _verdicts_by_unit(ratings: list[Annotation]) -> _ScoresByUnit:
    """Take verdicts as scores. Each criterion is a dimension, and so is the whole, named ""."""
    units: _ScoresByUnit = {}
    for rating in ratings:
        verdicts = {"": rating.verdict, **rating.criteria}
        for criterion, verdict in verdicts.items():
            if verdict:
                units.setdefault((rating.item, criterion), {})[rating.rater] = verdict == "pass"
    return units


def _count_shared_items(units: _ScoresByUnit) -> int:
    """Count the items that two raters or more have scored on the same dimension."""
    return len({item for (item, _), by_rater in units.items() if len(by_rater) > 1})


def _latest_run(suite: Suite, settings: Settings) -> Run:
    """The run to review. A trial on some cases or variants does not displace a whole run."""

    def wholeness(record: RunRecord) -> tuple[bool, bool]:
        has_all_cases = not record.about.get("partial")
        has_all_variants = suite.variants.keys() <= record.about["variants"].keys()
        return has_all_cases, has_all_variants

    with Database(settings.folder) as database:
        records = runs_of(suite, database)
        if not records:
            raise InputError("there is nothing to review yet. Run the suite first.")
        latest = max(reversed(records), key=wholeness)
        return recall(database, latest, suite, settings)


def move_ratings(suite: SuiteLike, store: Path | None) -> int:
    """Copy the store's ratings into the suite's file, and return how many it lacked."""
    suite = as_suite(suite)
    with Database(settings_in(suite.folder, {"store": store}).folder) as database:
        return move_to_file(suite, database)
