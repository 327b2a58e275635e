"""How often a holdout has decided on a proposal."""

from workbench.store.database import Database


def note_holdout_use(database: Database, suite: str, holdout: str, proposal: str | None) -> int:
    """How many different proposals have met it, this one included."""
    if proposal is not None:
        database.write(
            "INSERT OR IGNORE INTO holdout_uses VALUES (?, ?, ?)", (suite, holdout, proposal)
        )
    query = "SELECT count(*) FROM holdout_uses WHERE suite = ? AND holdout = ?"
    return int(database.read(query, (suite, holdout))[0][0])
