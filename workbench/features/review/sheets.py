"""Ratings in spreadsheets: a sheet for raters to fill in, and tables of scores."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from workbench.core.cell import Cell, GraderResult, labels_of
from workbench.core.errors import InputError, Place, suggest
from workbench.core.rating import SCALE, Rating, item_id, judges_on, rater_key
from workbench.features.review.queue import Item
from workbench.files.export import export_form
from workbench.files.tables import read_rows
from workbench.suite.review_rules import ReviewRules
from workbench.util.values import Json, as_number, as_text, fold, is_blank, quote

_VERDICTS = dict.fromkeys(
    ("pass", "p", "passed", "yes", "y", "true", "1", "good", "correct"), "pass"
)
_VERDICTS |= dict.fromkeys(
    ("fail", "f", "failed", "no", "n", "false", "0", "bad", "wrong", "incorrect"), "fail"
)
_VERDICT_COLUMNS = ("verdict", "label", "pass", "passed", "human", "rating", "correct", "pass/fail")
_RATER_COLUMNS = ("rater", "annotator", "reviewer", "labeller", "labeler")
_NOTE_COLUMNS = ("note", "notes", "comment", "comments")
_KEYS = ("item", "input", "output", "expected", "case", "case_id", "id", "variant", *_RATER_COLUMNS)
_OF_EXPORTS = ("status", "judge_status", "human_status", "cached", "answer")  # of `run --out`


def write_sheet(path: Path, items: Sequence[Item], rules: ReviewRules) -> None:
    """Like the form, it shows neither the variant nor the judge's score."""
    guide = ""
    for name, (question, levels) in rules.guide().items():
        meanings = ", ".join(f"{s} = {m}" for s, m in zip(SCALE, levels, strict=True) if m)
        guide += f"{name}: {question} {meanings}. "
    criteria = dict.fromkeys(
        label
        for item in items
        for label in criteria_of(item.cell)
        if len(criteria_of(item.cell)) > 1
    )
    rows = [
        {
            "item": item.id,
            "input": item.cell.asked,
            "expected": as_text(item.cell.case.expected),
            "output": item.cell.reply and item.cell.reply.shown,
            **dict.fromkeys([*rules.dimensions, *criteria, "verdict", "note", "rater"]),
            "guide": None
            if index
            else f"{guide}{', '.join([*criteria, 'verdict'])}: pass or fail.",
        }
        for index, item in enumerate(items)
    ]
    export_form(rows, path)


def read_sheet(
    path: Path, rules: ReviewRules, find: Callable[[Json], list[Cell]], rater: str | None
) -> list[Rating]:
    """Every row that was filled in. One bad row is an error for the whole sheet."""
    ratings: dict[tuple[str, str], Rating] = {}
    for fields, place in _rows(path, (), [*rules.dimensions, *_KEYS, *_VERDICT_COLUMNS]):
        name = next(filter(None, (as_text(fields.get(c)).strip() for c in _RATER_COLUMNS)), rater)
        try:
            for rating in _ratings_in(fields, rules, find, name):
                key = rating.item, rater_key(rating.rater)
                ratings[key] = _joined(ratings[key], rating) if key in ratings else rating
        except InputError as error:
            raise place.error(f"{error} Nothing was imported.") from None
    if not ratings:
        raise InputError(
            f"{path} has no ratings under {', '.join(rules.dimensions)}, verdict or a judge."
        )
    return list(ratings.values())


def _ratings_in(
    fields: Json, rules: ReviewRules, find: Callable[[Json], list[Cell]], rater: str | None
) -> Iterator[Rating]:
    scores = {name: fields.get(fold(name)) for name in rules.dimensions}
    about = as_text(fields.get("grader", fields.get("criterion"))).strip()
    note = next((fields[name] for name in _NOTE_COLUMNS if name in fields), None)
    free = {
        k: v for k, v in fields.items() if k not in (*_KEYS, *_NOTE_COLUMNS, *map(fold, scores))
    }
    said = {
        k for k, v in free.items() if fold(as_text(v)) in _VERDICTS and not as_text(v).isdecimal()
    }
    flags = [value for value in free.values() if as_text(value) in ("0", "1")]
    if not said and all(
        map(is_blank, [*scores.values(), note, *flags, *map(free.get, _VERDICT_COLUMNS)])
    ):
        return
    for cell in find(fields):
        judges = {fold(label): label for label in criteria_of(cell) if fold(label) != "verdict"}
        whole = next((name for name in _VERDICT_COLUMNS if name in free and name not in judges), "")
        for name in sorted(said - {whole, *judges, *_OF_EXPORTS}):
            hint = suggest(name, [*judges.values(), "verdict"])
            raise InputError(f"the column {name!r} holds verdicts, and is no judge's. {hint}")
        verdict, criteria = (
            free.get(whole),
            {label: free.get(name) for name, label in judges.items()},
        )
        criteria |= {about: verdict} if about else {}
        rating = checked_rating(
            rules, cell, rater, None if about else verdict, scores, note, criteria
        )
        if rating.verdict or rating.scores or rating.note or rating.criteria:
            yield rating


def _joined(first: Rating, second: Rating) -> Rating:
    """Two rows may be about one output, such as two variants' same answer, if they agree."""
    said = [{"": r.verdict, **r.criteria, **r.scores} for r in (first, second)]
    if any(value and said[1].get(key) not in (None, value) for key, value in said[0].items()):
        raise InputError(
            f"{first.rater} has rated this output otherwise in an earlier row. Keep one."
        )
    return second.over(first)._replace(
        note=" ".join(dict.fromkeys(filter(None, [first.note, second.note])))
    )


def criteria_of(cell: Cell) -> dict[str, GraderResult]:
    """Its judges' marks, by their labels."""
    labelled = zip(labels_of(cell.grader_results), cell.grader_results, strict=True)
    return {label: mark for label, mark in labelled if mark.by == "judge"}


def checked_rating(
    rules: ReviewRules,
    cell: Cell,
    rater: str | None,
    verdict: object,
    scores: Mapping[str, object],
    note: object,
    criteria: Mapping[str, object],
) -> Rating:
    if not (rater and rater.strip()):
        raise InputError("the rating has no rater. Give a name.")
    given = {name: score for name, score in scores.items() if not is_blank(score)}
    for name, score in given.items():
        if name not in rules.dimensions:
            raise InputError(f"there is no dimension {name!r}. {suggest(name, rules.dimensions)}")
        if as_number(score) not in SCALE:
            raise InputError(f"{name} is {quote(score)}. Give a whole number from 1 to 5.")
    numbers = {name: int(as_number(score) or 0) for name, score in given.items()}
    marks, own = {fold(label): mark for label, mark in criteria_of(cell).items()}, {}
    for label, said in criteria.items():
        if fold(label) not in marks:
            raise InputError(f"no judge {label!r} graded it. {suggest(label, criteria_of(cell))}")
        if word := _verdict(said):
            own[marks[fold(label)].subject or marks[fold(label)].grader] = word
    rating = Rating(item_id(cell), rater.strip(), _verdict(verdict), numbers, as_text(note))
    return rating._replace(judges=judges_on(cell), criteria=own)


def _verdict(said: object) -> str | None:
    if (word := fold(as_text(said)).rstrip(".")) and word not in _VERDICTS:
        raise InputError(f"the verdict {quote(said)} is neither pass nor fail.")
    return _VERDICTS.get(word)


def read_scores(
    source: object, dimension: str | None, named: bool
) -> dict[Hashable, dict[str, float]]:
    """Each rater's score of each item. With `named`, a score may be a word."""
    units: dict[Hashable, dict[str, float]] = {}
    codes: dict[str, float] = {}
    seen = set()
    for fields, place in _rows(source, ("item", "rater", "score"), ()):
        aspect, score = as_text(fields.get("dimension")).strip(), fields["score"]
        seen.add(aspect)
        if is_blank(score) or (dimension is not None and fold(aspect) != fold(dimension)):
            continue
        if (value := as_number(score)) is None:
            if not named:
                raise place.error(
                    f"{quote(score)} is not a number. Leave a missing score empty, "
                    'or use level="nominal" if the scores are words.'
                )
            value = codes.setdefault(fold(as_text(score)), -1e9 - len(codes))
        item, rater = (as_text(fields[key]).strip() for key in ("item", "rater"))
        if units.setdefault((item, aspect), {}).setdefault(rater, value) != value:
            raise place.error(f"{rater} has another score for {item} in an earlier row. Keep one.")
    if dimension is not None and fold(dimension) not in map(fold, seen):
        raise InputError(f"there is no dimension {dimension!r}. {suggest(dimension, seen)}")
    return units


def _rows(
    source: object, needed: Sequence[str], others: Sequence[str]
) -> Iterator[tuple[Json, Place]]:
    for row in read_rows(source, Path(), {*needed, *map(fold, others)}, Place()):
        fields = {fold(name): value for name, value in row.fields.items()}
        if missing := [name for name in needed if name not in fields]:
            raise row.place.error(
                f"there is no column {missing[0]!r}. It needs {', '.join(needed)}."
            )
        yield fields, row.place
