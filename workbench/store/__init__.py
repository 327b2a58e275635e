"""The store: one SQLite file that keeps replies, runs and ratings."""

from workbench.store.database import Database, StoreError
from workbench.store.ratings import Ratings
from workbench.store.replies import Replies, Sample, Slot
from workbench.store.runs import RunRecord, Runs

__all__ = ["Database", "Ratings", "Replies", "RunRecord", "Runs", "Sample", "Slot", "StoreError"]
