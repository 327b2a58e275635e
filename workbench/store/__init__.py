"""The store: one SQLite file that keeps replies, runs, annotations and open batches."""

from workbench.store.annotated_outputs import AnnotatedOutputs, Output
from workbench.store.batches import Batches, OpenBatch
from workbench.store.claims import Claim
from workbench.store.coverages import Coverages
from workbench.store.database import Database
from workbench.store.holdout_uses import note_holdout_use
from workbench.store.ratings import Ratings
from workbench.store.renewals import Renewals
from workbench.store.replies import CacheKey, Replies
from workbench.store.runs import RunRecord, Runs

__all__ = [
    "AnnotatedOutputs",
    "Batches",
    "CacheKey",
    "Claim",
    "Coverages",
    "Database",
    "OpenBatch",
    "Output",
    "Ratings",
    "Renewals",
    "Replies",
    "RunRecord",
    "Runs",
    "note_holdout_use",
]
