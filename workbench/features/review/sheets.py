"""Ratings in spreadsheets: a sheet for raters to fill in, and tables of scores."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from workbench.core.errors import InputError, Place, suggest
from workbench.core.rating import SCALE, Rating, ReviewRules
from workbench.core.values import Json, as_number, as_text, fold, is_blank, quote
from workbench.features.review.queue import Item
from workbench.files.export import export_form
from workbench.files.tables import read_rows

_VERDICTS = {"pass": "pass", "p": "pass", "yes": "pass", "fail": "fail", "f": "fail", "no": "fail"}


def write_sheet(path: Path, items: Sequence[Item], rules: ReviewRules) -> None:
    """Like the form, it shows neither the variant nor the judge's score."""
    guide = ""
    for name, (question, levels) in rules.guide().items():
        meanings = ", ".join(f"{s} = {m}" for s, m in zip(SCALE, levels, strict=True) if m)
        guide += f"{name}: {question} {meanings}. "
    rows = [
        {
            "item": item.id,
            "input": item.cell.asked,
            "expected": as_text(item.cell.case.expected),
            "output": item.cell.reply and item.cell.reply.shown,
            **dict.fromkeys([*rules.dimensions, "verdict", "note", "rater"]),
            "guide": None if index else f"{guide}verdict: pass or fail.",
        }
        for index, item in enumerate(items)
    ]
    export_form(rows, path)


def read_sheet(
    path: Path, rules: ReviewRules, is_item: Callable[[str], bool], rater: str | None
) -> list[Rating]:
    """Every row that was filled in. One bad row is an error for the whole sheet."""
    ratings: dict[tuple[str, str], Rating] = {}
    for fields, place in _rows(path, ("item",), [*rules.dimensions, "verdict", "rater"]):
        scores = {name: fields.get(fold(name)) for name in rules.dimensions}
        if all(map(is_blank, [*scores.values(), fields.get("verdict"), fields.get("note")])):
            continue
        item, name = as_text(fields["item"]).strip(), as_text(fields.get("rater")).strip() or rater
        try:
            if not is_item(item):
                raise InputError(
                    f"no output of this suite is the item {item!r}. Restore that cell."
                )
            if (item, name) in ratings:
                raise InputError(f"{name} has rated {item} in an earlier row. Keep one of them.")
            rating = checked_rating(
                rules, item, name, fields.get("verdict"), scores, fields.get("note")
            )
        except InputError as error:
            raise place.error(f"{error} Nothing was imported.") from None
        ratings[item, rating.rater] = rating
    if not ratings:
        raise InputError(f"{path} has no ratings under {', '.join(rules.dimensions)} or verdict.")
    return list(ratings.values())


def checked_rating(
    rules: ReviewRules,
    item: str,
    rater: str | None,
    verdict: object,
    scores: Mapping[str, object],
    note: object,
) -> Rating:
    if not (rater and rater.strip()):
        raise InputError("the rating has no rater. Give a name.")
    word = fold(as_text(verdict)).rstrip(".")
    if word and word not in _VERDICTS:
        raise InputError(f"the verdict {quote(verdict)} is neither pass nor fail.")
    given = {name: score for name, score in scores.items() if not is_blank(score)}
    for name, score in given.items():
        if name not in rules.dimensions:
            raise InputError(f"there is no dimension {name!r}. {suggest(name, rules.dimensions)}")
        if as_number(score) not in SCALE:
            raise InputError(f"{name} is {quote(score)}. Give a whole number from 1 to 5.")
    numbers = {name: int(as_number(score) or 0) for name, score in given.items()}
    return Rating(item, rater.strip(), _VERDICTS.get(word), numbers, as_text(note))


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
