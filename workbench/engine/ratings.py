"""A suite's annotations: in its `ratings` file if it names one, and otherwise in the store."""

from collections.abc import Sequence

from workbench.core.annotation import Annotation, joined_notes, rater_key
from workbench.files.git import user_name
from workbench.files.rating_file import add_ratings, read_ratings
from workbench.store import AnnotatedOutputs, Database, Ratings
from workbench.suite.suite import Suite
from workbench.util.secrets import Secrets
from workbench.util.values import encodable


def ratings_of(suite: Suite, database: Database) -> list[Annotation]:
    """Each rater's annotation of each item."""
    kept = read_ratings(suite.ratings) if suite.ratings else Ratings(database).of_suite(suite.name)
    ratings = _with_earlier_notes(kept, suite, database)
    return [rating for rating in ratings if rating.picked or not rating.is_empty]


def keep_ratings(suite: Suite, database: Database, ratings: Sequence[Annotation]) -> None:
    """Keep annotations, each in place of what `ratings_of` gave for its rater and item."""
    secrets = Secrets()
    ratings = [
        rating._replace(
            note=encodable(secrets.out_of(rating.note)),
            mode=encodable(secrets.out_of(" ".join(rating.mode.split()))),
        )
        for rating in ratings
    ]
    if suite.ratings is None:
        Ratings(database).add(suite.name, ratings)
    else:
        with database.transaction():  # so that two processes take turns
            add_ratings(suite.ratings, ratings)
    outputs = AnnotatedOutputs(database, suite.name)
    if outputs.earlier_notes():
        user = rater_key(user_name(suite.folder))
        outputs.drop_earlier_notes([each.item for each in ratings if rater_key(each.rater) == user])


def _with_earlier_notes(
    ratings: list[Annotation], suite: Suite, database: Database
) -> list[Annotation]:
    """Add the notes of an earlier format, as the annotations of the person whose store it is.

    They go into a shared file only when that person changes or moves them.
    """
    notes = AnnotatedOutputs(database, suite.name).earlier_notes()
    placed = [(note.item, note) for note in notes if note.item]
    if not placed:
        return ratings
    user = user_name(suite.folder)
    merged = {(rating.item, rater_key(rating.rater)): rating for rating in ratings}
    for item, note in placed:
        key = item, rater_key(user)
        rating = merged.get(key, Annotation(item, user, None, {}, judges=()))
        mode = rating.mode or note.label
        text = note.text
        if note.label and note.label.casefold() != mode.casefold():  # it has room for one mode
            text = ": ".join(filter(None, [note.label, text]))
        merged[key] = rating._replace(note=joined_notes([rating.note, text]), mode=mode)
    return list(merged.values())


def left_in_store(suite: Suite, database: Database) -> list[Annotation]:
    """The stored ratings that the suite's file lacks, and that therefore do not count."""
    if suite.ratings is None:
        return []
    filed = {(rating.item, rater_key(rating.rater)) for rating in read_ratings(suite.ratings)}
    stored = [rating for rating in Ratings(database).of_suite(suite.name) if not rating.is_empty]
    return [rating for rating in stored if (rating.item, rater_key(rating.rater)) not in filed]


def move_to_file(suite: Suite, database: Database) -> int:
    """Add the stored ratings that the suite's file lacks, and return how many they were."""
    if suite.ratings is None:
        raise suite._place.error("the suite names no ratings file. Add `ratings: ratings.jsonl`.")
    filed = read_ratings(suite.ratings)
    everything = _with_earlier_notes([*filed, *left_in_store(suite, database)], suite, database)
    as_filed = {(rating.item, rating.rater): rating for rating in filed}
    left = [rating for rating in everything if as_filed.get((rating.item, rating.rater)) != rating]
    if left:
        keep_ratings(suite, database, left)
    return len(left)
