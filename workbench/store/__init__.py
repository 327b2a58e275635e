"""The store: one SQLite file that keeps every reply."""

from workbench.store.database import Database, StoreError
from workbench.store.replies import Replies, Sample, Slot

__all__ = ["Database", "Replies", "Sample", "Slot", "StoreError"]
