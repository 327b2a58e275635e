"""The store's format. Version N is the first N steps, so a released step never changes."""

COVERAGES_TABLE = """CREATE TABLE IF NOT EXISTS coverages (
    suite TEXT NOT NULL,
    version TEXT NOT NULL,    -- the prompt's
    basis TEXT NOT NULL,      -- a hash of the cases, the graders and the code that it rests on
    created REAL NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (suite, version, basis)
)"""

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
            cost REAL,
            batched INTEGER NOT NULL
        )""",
        "CREATE INDEX replies_by_slot ON replies (key, series, sample)",
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            suite TEXT NOT NULL,      -- its name
            created REAL NOT NULL,
            about TEXT NOT NULL,
            cases TEXT NOT NULL REFERENCES blobs,
            cells TEXT NOT NULL REFERENCES blobs,
            replies TEXT NOT NULL REFERENCES blobs  -- the ids of all that it used, judges' too
        )""",
        "CREATE TABLE blobs (hash TEXT PRIMARY KEY, content BLOB NOT NULL)",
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
        """CREATE TABLE batches (
            mark TEXT PRIMARY KEY,
            model TEXT NOT NULL,      -- a hash of the provider, the name and the address
            created REAL NOT NULL,
            id TEXT,                  -- the service's; missing until it has answered
            items TEXT                -- missing once it is collected
        )""",
    ),
    (
        "ALTER TABLE ratings ADD COLUMN judges TEXT",
        """CREATE TABLE renewals (
            key TEXT NOT NULL,
            sample INTEGER NOT NULL,
            since REAL NOT NULL,      -- when the fresh run began
            owner TEXT,               -- missing once it has finished
            PRIMARY KEY (key, sample)
        ) WITHOUT ROWID""",
    ),
    (
        "ALTER TABLE replies ADD COLUMN raw TEXT",
        "CREATE TABLE files (hash TEXT PRIMARY KEY, content BLOB NOT NULL)",
        "CREATE TABLE run_files (run TEXT, hash TEXT, PRIMARY KEY (run, hash)) WITHOUT ROWID",
    ),
    (
        """CREATE TABLE notes (
            suite TEXT NOT NULL,
            variant TEXT NOT NULL,
            case_id TEXT NOT NULL,
            answer TEXT NOT NULL,     -- a hash of the output that it is about
            created REAL NOT NULL,
            text TEXT NOT NULL,
            label TEXT NOT NULL,
            PRIMARY KEY (suite, variant, case_id, answer)
        )""",
        "ALTER TABLE ratings ADD COLUMN criteria TEXT",
        """CREATE TABLE holdout_uses (
            suite TEXT NOT NULL,
            holdout TEXT NOT NULL,    -- a hash of its cases
            proposal TEXT NOT NULL,   -- the version that met it
            PRIMARY KEY (suite, holdout, proposal)
        )""",
    ),
    (
        "ALTER TABLE replies ADD COLUMN reasoning TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE replies ADD COLUMN cost_is_billed INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE replies ADD COLUMN app_details TEXT",
        """UPDATE replies SET app_details = raw, raw = NULL
            WHERE raw LIKE '{"data": %'""",
    ),
    (
        "ALTER TABLE ratings ADD COLUMN mode TEXT NOT NULL DEFAULT ''",
        """CREATE TABLE annotated_outputs (
            suite TEXT NOT NULL,
            item TEXT NOT NULL,
            case_id TEXT NOT NULL,
            answer TEXT NOT NULL,     -- a hash of the output, and of any conversation before it
            PRIMARY KEY (suite, item)
        ) WITHOUT ROWID""",
        # A note's item takes its whole answer, which may be in no run. It is set once that is seen.
        "ALTER TABLE notes RENAME TO earlier_notes",
        "ALTER TABLE earlier_notes ADD COLUMN item TEXT",
        COVERAGES_TABLE,
    ),
)
