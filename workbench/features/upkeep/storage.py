"""The size of a suite's store, and pruning it."""

import time
from pathlib import Path

from workbench.core.errors import InputError
from workbench.engine.settings import settings_in
from workbench.store import Database, upkeep
from workbench.store.database import FILE_NAME
from workbench.suite.keys import suite_file
from workbench.suite.suite import Suite, SuiteLike
from workbench.util.values import Json

_SECONDS_IN_A_DAY = 86_400


class Store:
    """A suite's store. Use it to see how large the store is, and to delete old runs.

    Args:
        suite: A `Suite`, or the path of a suite's folder or YAML file.
        store: The store's folder. By default, `.workbench` beside the suite.

    Attributes:
        path: The store's SQLite file.

    Raises:
        InputError: There is no store yet.

    Example:
        wb.run("my-suite")
        store = wb.Store("my-suite")
        store.prune(days=30)
        print(store)
    """

    def __init__(self, suite: SuiteLike, *, store: str | Path | None = None) -> None:
        folder = suite.folder if isinstance(suite, Suite) else suite_file(suite).parent
        self.path = settings_in(folder, {"store": store}).folder / FILE_NAME
        if not self.path.is_file():
            raise InputError(f"there is no store at {self.path}. Run the suite, or name its store.")

    def prune(self, days: float) -> None:
        """Delete old runs, and then the old replies that no remaining run uses.

        Each suite's latest run, every rating and every unfinished batch stay.

        Args:
            days: Delete what is older than this many days.
        """
        if not days >= 0:  # unlike `days < 0`, this refuses NaN too
            raise InputError(f"{days} is not an age. Give a number of days, such as 30.")
        with Database(self.path.parent) as database:
            upkeep.prune(database, time.time() - days * _SECONDS_IN_A_DAY)

    def to_dict(self) -> Json:
        """Give the store's size as plain data, as `workbench store --json` prints it.

        The keys are `path`, `bytes`, and the counts `replies`, `runs`, `ratings` and
        `open_batches`.
        """
        with Database(self.path.parent) as database:
            counts = upkeep.counts(database)
        size = sum(file.stat().st_size for file in self.path.parent.glob(f"{FILE_NAME}*"))
        return {"path": str(self.path), "bytes": size, **counts}

    def __repr__(self) -> str:
        facts = self.to_dict()
        path = facts.pop("path")
        size = facts.pop("bytes")
        counts = " · ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in facts.items())
        return f"{path}: {size / 1e6:,.1f} MB · {counts}"
