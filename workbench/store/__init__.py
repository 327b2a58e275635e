"""The store: one SQLite file that keeps every reply and every run."""

from workbench.store.database import Database, StoreError
from workbench.store.replies import Replies, Sample, Slot
from workbench.store.runs import RunRecord, Runs

__all__ = ["Database", "Replies", "RunRecord", "Runs", "Sample", "Slot", "StoreError"]
