"""A suite's ratings: in its `ratings` file if it names one, and otherwise in the store."""

from collections.abc import Sequence

from workbench.core.annotation import Annotation, rater_key
from workbench.files.rating_file import add_ratings, read_ratings
from workbench.store import Database, Ratings
from workbench.suite.suite import Suite
from workbench.util.secrets import Secrets


def ratings_of(suite: Suite, database: Database) -> list[Annotation]:
    if suite.ratings:
        return read_ratings(suite.ratings)
    return Ratings(database).of_suite(suite.name)


def keep_ratings(suite: Suite, database: Database, ratings: Sequence[Annotation]) -> None:
    ratings = [rating._replace(note=Secrets().out_of(rating.note)) for rating in ratings]
    if suite.ratings is None:
        Ratings(database).add(suite.name, ratings)
        return
    with database.transaction():  # so that two processes take turns
        add_ratings(suite.ratings, ratings)


def left_in_store(suite: Suite, database: Database) -> list[Annotation]:
    """The stored ratings that the suite's file lacks, and that therefore do not count."""
    if suite.ratings is None:
        return []
    filed = {(rating.item, rater_key(rating.rater)) for rating in read_ratings(suite.ratings)}
    stored = Ratings(database).of_suite(suite.name)
    return [rating for rating in stored if (rating.item, rater_key(rating.rater)) not in filed]


def move_to_file(suite: Suite, database: Database) -> int:
    """Add the stored ratings that the suite's file lacks, and return how many they were."""
    if suite.ratings is None:
        raise suite._place.error("it names no file for them. Add `ratings: ratings.jsonl`.")
    if left := left_in_store(suite, database):
        keep_ratings(suite, database, left)
    return len(left)
