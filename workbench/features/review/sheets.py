"""Ratings in spreadsheets: a sheet for raters to fill in, and tables of scores."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.annotation import SCALE, Annotation, rater_key
from workbench.core.cell import Cell, failure_of
from workbench.core.errors import InputError, Place, suggest
from workbench.core.failures import UNCLASSIFIED
from workbench.core.transcript import spelled
from workbench.features.review.judges import judge_results
from workbench.features.review.queue import Item
from workbench.features.review.rater_view import Criterion, rater_view
from workbench.features.review.rating_checks import VERDICT_WORDS, checked_rating
from workbench.files.export import export_form, unguarded
from workbench.files.tables import read_rows
from workbench.suite.review_rules import ReviewRules
from workbench.suite.suite import Suite
from workbench.util.values import Json, as_number, as_text, fold, is_blank, quote

_VERDICT_COLUMNS = ("verdict", "label", "pass", "passed", "human", "rating", "correct", "pass/fail")
_RATER_COLUMNS = ("rater", "annotator", "reviewer", "labeller", "labeler")
_NOTE_COLUMNS = ("note", "notes", "comment", "comments")
_MODE_COLUMNS = ("failure_label", "failure_mode", "failure_class")
_OUTPUT_COLUMNS = ("item", "input", "output", "expected", "case", "case_id", "id", "variant")
# These are for the rater to read, and a sheet has each only if some row needs it.
_READING_COLUMNS = ("earlier_turns", "attachments", "criteria")
_KEY_COLUMNS = (*_OUTPUT_COLUMNS, *_READING_COLUMNS, *_RATER_COLUMNS)
# A table from `run --out` has these. They may look like verdicts, but are no rater's.
_EXPORT_COLUMNS = ("status", "judge_status", "human_status", "cached", "answer")
_FIRST_WORD_CODE = -1e9  # scores that are words get numbers from here down, far from real scores


def write_sheet(path: Path, items: Sequence[Item], rules: ReviewRules, *, suite: Suite) -> None:
    """Write a sheet to fill in. Like the form, it shows no variant and no judge's score."""
    criteria = _criteria_columns(items)
    blanks = dict.fromkeys(
        [*rules.dimensions, *criteria, "verdict", "note", "failure_label", "rater"]
    )
    rows: list[Json] = []
    for item in items:
        view = rater_view(item.cell, suite)
        row = {
            "item": item.id,
            "earlier_turns": spelled(view.history),
            "input": item.cell.asked,
            "attachments": "\n".join(file.name for file in view.files),
            "expected": view.expected,
            "output": view.output,
            "criteria": " | ".join(map(_spelled_criterion, view.criteria)),
            **blanks,
            "guide": None,
        }
        rows.append(row)
    for column in _READING_COLUMNS:
        if not any(row[column] for row in rows):
            for row in rows:
                del row[column]
    if rows:
        rows[0]["guide"] = _guide(rules, criteria)
    export_form(rows, path)


def _spelled_criterion(criterion: Criterion) -> str:
    """Put it on one line, so that the line that an error names is still the sheet's row."""
    texts = [(criterion.label, criterion.question), *criterion.texts]
    return " · ".join(f"{name}: {' '.join(text.split())}" for name, text in texts)


def _criteria_columns(items: Sequence[Item]) -> list[str]:
    """The labels of the judges that share an output. For a lone judge, `verdict` is enough."""
    labels: list[str] = []
    for item in items:
        results = judge_results(item.cell)
        if len(results) > 1:
            labels.extend(results)
    return list(dict.fromkeys(labels))


def _guide(rules: ReviewRules, criteria: list[str]) -> str:
    """The text that tells a rater what to put in each column."""
    guide = ""
    for name, (question, levels) in rules.guide().items():
        scale = zip(SCALE, levels, strict=True)
        meanings = ", ".join(f"{score} = {meaning}" for score, meaning in scale if meaning)
        guide += f"{name}: {question} {meanings}. "
    verdict_columns = ", ".join([*criteria, "verdict"])
    return f"{guide}{verdict_columns}: pass or fail."


def read_sheet(
    path: Path, rules: ReviewRules, *, find: Callable[[Json], list[Cell]], rater: str | None
) -> list[Annotation]:
    """Read the ratings in every row that was filled in. One bad row fails the whole sheet.

    `find` gives the outputs that a row is about, and `rater` is for rows that name none.
    """
    ratings: dict[tuple[str, str], Annotation] = {}
    known_columns = [*rules.dimensions, *_KEY_COLUMNS, *_VERDICT_COLUMNS]
    for fields, place in _rows(path, optional=known_columns):
        row = _SheetRow(fields, rules)
        if not row.is_filled_in():
            continue
        try:
            for cell in find(fields):
                _add_rating(ratings, row.rating_of(cell, rater))
        except InputError as error:
            raise place.error(f"{error} Nothing was imported.") from None
    if not ratings:
        raise InputError(
            f"{path} has no ratings. Write pass or fail in the column `verdict`, "
            f"or a score from 1 to 5 under {', '.join(rules.dimensions)}."
        )
    return list(ratings.values())


class _SheetRow:
    """One row of a rater's sheet, with its columns sorted by what they hold."""

    def __init__(self, fields: Json, rules: ReviewRules) -> None:
        self._fields = fields
        self._rules = rules
        self._scores = {name: fields.get(fold(name)) for name in rules.dimensions}
        self._note = next((fields[name] for name in _NOTE_COLUMNS if name in fields), None)
        taken = {*_KEY_COLUMNS, *_NOTE_COLUMNS, *_MODE_COLUMNS, *map(fold, rules.dimensions)}
        # Any of the other columns may hold a verdict: on the whole output, or for one judge.
        self._others = {name: value for name, value in fields.items() if name not in taken}
        self._with_verdict_words = {
            name for name, value in self._others.items() if _is_verdict_word(value)
        }

    def is_filled_in(self) -> bool:
        if self._with_verdict_words:
            return True
        if any(as_text(value) in ("0", "1") for value in self._others.values()):
            return True
        verdicts = [self._others.get(name) for name in _VERDICT_COLUMNS]
        modes = [self._fields.get(name) for name in _MODE_COLUMNS]
        return not all(map(is_blank, [*self._scores.values(), self._note, *verdicts, *modes]))

    def rating_of(self, cell: Cell, default_rater: str | None) -> Annotation:
        """Read the row as a rating of this cell's output."""
        judges = {fold(label): label for label in judge_results(cell)}  # by column
        judges.pop("verdict", None)
        verdict_column = self._verdict_column(judges)
        stray = self._with_verdict_words - {verdict_column, *judges, *_EXPORT_COLUMNS}
        if stray:
            column = min(stray)
            hint = suggest(column, [*judges.values(), "verdict"])
            raise InputError(
                f"the column {column!r} holds verdicts, but no judge has that name. {hint}"
            )

        verdict = self._others.get(verdict_column)
        criteria = {label: self._others.get(column) for column, label in judges.items()}
        if judge := self._named_judge():  # the verdict is then on that judge's criterion alone
            criteria[judge] = verdict
            verdict = None
        return checked_rating(
            self._rules,
            cell,
            self._named_rater() or default_rater,
            verdict=verdict,
            scores=self._scores,
            note=self._written_note(cell),
            criteria=criteria,
            mode=self._written_mode(cell),
        )

    @property
    def _is_export(self) -> bool:
        """Whether it is from `run --out`, which fills in notes and classes that are not new."""
        return "failure_confidence" in self._fields

    def _written_note(self, cell: Cell) -> str:
        note = unguarded(as_text(self._note))
        if self._is_export and cell.note and note.split() == cell.note.text.split():
            return ""
        return note

    def _written_mode(self, cell: Cell) -> str:
        for column in _MODE_COLUMNS:
            mode = unguarded(as_text(self._fields.get(column))).strip()
            is_ours = self._is_export and column != "failure_mode" and _is_shown_on(cell, mode)
            if mode and not is_ours:
                return mode
        return ""

    def _verdict_column(self, judges: dict[str, str]) -> str:
        """The column with the verdict on the whole output, or "" if there is none."""
        for name in _VERDICT_COLUMNS:
            if name in self._others and name not in judges:
                return name
        return ""

    def _named_judge(self) -> str:
        return as_text(self._fields.get("grader", self._fields.get("criterion"))).strip()

    def _named_rater(self) -> str:
        for column in _RATER_COLUMNS:
            if name := as_text(self._fields.get(column)).strip():
                return name
        return ""


def _is_shown_on(cell: Cell, mode: str) -> bool:
    """Whether a cell has this mode already, or has it as its class from a rule or a judge."""
    names = [UNCLASSIFIED, cell.note.label if cell.note else ""]
    if failure := failure_of(replace(cell, note=None), [mode]):
        names.append(failure.name)
    return fold(mode) in map(fold, names)


def _is_verdict_word(value: object) -> bool:
    """Whether a value is a word such as "yes". A 0 or a 1 is none, as it may be any number."""
    text = as_text(value)
    return fold(text) in VERDICT_WORDS and not text.isdecimal()


def _add_rating(ratings: dict[tuple[str, str], Annotation], rating: Annotation) -> None:
    """Add a rating, unless it is empty, to those that are kept by item and rater."""
    if rating.is_empty:
        return
    key = (rating.item, rater_key(rating.rater))
    if key in ratings:
        rating = _joined(ratings[key], rating)
    ratings[key] = rating


def _joined(first: Annotation, second: Annotation) -> Annotation:
    """Join two rows about one output, such as two variants' same answer, if they agree."""
    second_answers = _answers_in(second)
    for question, answer in _answers_in(first).items():
        if answer and second_answers.get(question) not in (None, answer):
            raise InputError(
                f"{first.rater} rated the same answer differently in an earlier row. "
                "Remove one of the two rows."
            )
    distinct_notes = dict.fromkeys(note for note in (first.note, second.note) if note)
    return second.over(first)._replace(note=" ".join(distinct_notes))


def _answers_in(rating: Annotation) -> dict[str, object]:
    """A rating's criteria and scores by their names, and its verdict under "", and its mode."""
    mode = fold(rating.mode) or None
    return {"": rating.verdict, " mode": mode, **rating.criteria, **rating.scores}


def read_scores(
    source: object, dimension: str | None, allow_words: bool
) -> dict[Hashable, dict[str, float]]:
    """Read a table of scores, by item and dimension, and then by rater."""
    units: dict[Hashable, dict[str, float]] = {}
    word_codes: dict[str, float] = {}
    dimensions_seen = set()
    for fields, place in _rows(source, required=("item", "rater", "score")):
        row_dimension = as_text(fields.get("dimension")).strip()
        dimensions_seen.add(row_dimension)
        score = fields["score"]
        if is_blank(score):
            continue
        if dimension is not None and fold(row_dimension) != fold(dimension):
            continue
        number = as_number(score)
        if number is None:
            if not allow_words:
                raise place.error(
                    f"{quote(score)} is not a number. Leave a missing score empty, "
                    'or use level="nominal" if the scores are words.'
                )
            number = word_codes.setdefault(fold(as_text(score)), _FIRST_WORD_CODE - len(word_codes))
        item = as_text(fields["item"]).strip()
        rater = as_text(fields["rater"]).strip()
        by_rater = units.setdefault((item, row_dimension), {})
        if by_rater.setdefault(rater, number) != number:
            raise place.error(f"{rater} has another score for {item} in an earlier row. Keep one.")
    if dimension is not None and fold(dimension) not in map(fold, dimensions_seen):
        hint = suggest(dimension, dimensions_seen)
        raise InputError(f"there is no dimension {dimension!r}. {hint}")
    return units


def _rows(
    source: object, *, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Iterator[tuple[Json, Place]]:
    """Give each row of a table, with its column names folded, and its place for errors."""
    columns = {*required, *map(fold, optional)}
    for row in read_rows(source, Path(), columns, Place()):
        fields = {fold(name): value for name, value in row.fields.items()}
        for name in required:
            if name not in fields:
                raise row.place.error(
                    f"there is no column {name!r}. It needs {', '.join(required)}."
                )
        yield fields, row.place
