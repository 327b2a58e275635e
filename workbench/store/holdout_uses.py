"""How often a holdout has decided on a proposal."""

from workbench.store.database import Database


def note_holdout_use(database: Database, suite: str, holdout: str, proposal: str | None) -> int:
    """Note that a proposal has met the holdout, and return how many different ones have."""
    if proposal is not None:
        database.write(
            "INSERT OR IGNORE INTO holdout_uses VALUES (?, ?, ?)", (suite, holdout, proposal)
        )
    query = "SELECT count(*) FROM holdout_uses WHERE suite = ? AND holdout = ?"
    return int(database.read(query, (suite, holdout))[0][0])
