"""The store's format. Version N is the first N steps, so a released step never changes."""

STEPS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE replies (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            key TEXT NOT NULL,        -- a hash of the whole request
            series TEXT NOT NULL,     -- empty for first samples
            sample INTEGER NOT NULL,
            created REAL NOT NULL,
            text TEXT NOT NULL,
            finish TEXT NOT NULL,
            tool_calls TEXT,
            model TEXT,
            input_tokens INTEGER,
            cached_tokens INTEGER,
            output_tokens INTEGER,
            reasoning_tokens INTEGER,
            latency_ms REAL,
            cost REAL
        )""",
        "CREATE INDEX replies_by_slot ON replies (key, series, sample)",
    ),
    (
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            suite TEXT NOT NULL,      -- its name
            created REAL NOT NULL,
            about TEXT NOT NULL,
            cases TEXT NOT NULL REFERENCES blobs,
            cells TEXT NOT NULL REFERENCES blobs
        )""",
        "CREATE TABLE blobs (hash TEXT PRIMARY KEY, content BLOB NOT NULL)",
    ),
    (
        """CREATE TABLE ratings (
            id INTEGER PRIMARY KEY,
            suite TEXT NOT NULL,
            created REAL NOT NULL,
            item TEXT NOT NULL,       -- a hash of the case and the output
            rater TEXT NOT NULL,
            verdict TEXT,
            scores TEXT NOT NULL,
            note TEXT NOT NULL,
            picked TEXT NOT NULL
        )""",
    ),
)
