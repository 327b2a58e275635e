"""The `sql` grader: the same rows, on a database that no query can change."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import workbench as wb
from tests.support import sessions
from tests.support.git import commit
from tests.support.grading import cells
from workbench.live import saving
from workbench.live.graders import add
from workbench.ui.graders import type_option

SQL = {"type": "sql", "database": "shop.db"}
NAMES = "SELECT name FROM items"
RECORDED = {"v": {"recorded": "said"}}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


def change(script, file="shop.db"):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


def make_shop(file="shop.db"):
    rows = "('pen', 1, NULL), ('ink', 2, 'a;b'), ('cap', 2, NULL), ('pad', 3, 'order by')"
    change(f"CREATE TABLE items(name, price, note); INSERT INTO items VALUES {rows}", file)


@pytest.fixture(autouse=True)
def shop(isolated):
    make_shop()


def graded(pairs, **options):
    return cells([{"expected": want, "said": said} for want, said in pairs], [SQL | options])


def with_status(status, pairs):
    return [pair for pair, got in zip(pairs, graded(pairs).status, strict=True) if got == status]


def test_the_query_is_found_in_any_wrapping():
    answers = [
        f"{NAMES};",
        f"{NAMES};; -- that's all",
        f"-- the names\n{NAMES.lower()}",
        f"Here's one:\n```sql\n{NAMES};\n```\nIt gives:\n```\npen\n```",
        f"```sql\r\nSELECT 1\r\n```\r\nOr rather:\r\n```SQLite\r\n{NAMES}\r\n```",
        "```\nSELECT\nname FROM items\n```",
        f"```sql {NAMES}```",
        f"```{NAMES}```",
        f"```sql\n{NAMES}",
        f"Use `{NAMES}` for that.",
        f"<sql>{NAMES}</sql>",
        f"With pleasure: {NAMES}; It's simple.",
        f"Select the names like this:\n\n{NAMES};",
        f"The query is\n\n{NAMES}\n\nThis lists the names.",
        "SELECT `name`\n\nFROM items WHERE name != ';'",
        "Select name\n\nFrom items -- all of them.",
        f"WITH a(n) AS ({NAMES}) SELECT n FROM a",
    ]
    pairs = [(NAMES, answer) for answer in answers]
    assert with_status("pass", pairs) == pairs


def test_rows_are_compared_as_multisets_of_values():
    same = [
        ("SELECT 1, NULL", "SELECT 1.0 AS one, NULL AS other"),
        ("SELECT 0.3, 0, 1e999", "SELECT 0.1 + 0.2, 0.1 + 0.2 - 0.3, 1e999"),
        ("VALUES (0.3, 'b'), (0.1 + 0.2, 'a')", "VALUES (0.3, 'a'), (0.1 + 0.2, 'b')"),
        (f"{NAMES} WHERE 0", f"{NAMES} WHERE price > 9"),
        (["SELECT 1", "SELECT 2"], "SELECT 2"),
        ("SELECT CAST(x'ff' AS TEXT)", "SELECT CAST(x'ff' AS TEXT) AS latin"),
        ("VALUES (1), (2)", "SELECT value FROM json_each('[2, 1]')"),
        ("SELECT 3", "SELECT count(*) FROM pragma_table_info('items')"),
    ]
    different = [
        ("SELECT price FROM items", "SELECT DISTINCT price FROM items"),
        ("SELECT NULL", "SELECT 0"),
        ("SELECT NULL", "SELECT ''"),
        ("SELECT 1", "SELECT '1'"),
        ("SELECT 1, 2", "SELECT 2, 1"),
        ("SELECT 1000000000000001", "SELECT 1000000000000002"),
        ("SELECT 12345678.91", "SELECT 12345678.92"),
        ("SELECT CAST(x'ff' AS TEXT)", "SELECT CAST(x'fe' AS TEXT)"),
        (f"{NAMES} WHERE 0", "SELECT * FROM items WHERE 0"),
        (f"{NAMES} WHERE 0", "-- nothing"),
        (f"{NAMES} WHERE 0", "BEGIN"),
        (NAMES, ""),
        (NAMES, "I cannot say."),
    ]
    assert with_status("pass", same) == same
    assert with_status("fail", different) == different
    reason = graded([("VALUES (1), (NULL)", "SELECT 1")]).reason[0]
    assert reason == "1 row, expected 2: 1 missing, such as (NULL)"


def test_order_counts_only_as_far_as_the_expected_query_sorts():
    backwards = f"{NAMES} ORDER BY name DESC"
    by_price = f"{NAMES} ORDER BY price"
    right = [
        (f"SELECT name FROM ({by_price})", backwards),
        (f"{NAMES} -- ORDER BY price", backwards),
        (f"{NAMES} /* ORDER BY price */ WHERE name != 'order by'", backwards),
        ('SELECT name AS "order" FROM items', backwards),
        ("SELECT rank() OVER (ORDER BY price) FROM items", "VALUES (4), (2), (2), (1)"),
        (by_price, f"{by_price}, name"),
        (by_price, f"{by_price}, name DESC"),
        (f"{NAMES} ORDER BY abs(price) -- cheapest\nLIMIT 3;", f"{by_price}, name LIMIT 3"),
        (f"{by_price} LIMIT 2 OFFSET 1", f"{by_price}, name LIMIT 1, 2"),
        ("SELECT 1, 'b' UNION ALL SELECT 1, 'a' ORDER BY 1", "VALUES (1, 'a'), (1, 'b')"),
    ]
    wrong = [
        (by_price, f"{by_price} DESC"),
        (f"{NAMES} order\n/**/ by price", backwards),
        (f"{by_price}, name", f"{by_price}, name DESC"),
        (f"{by_price} LIMIT 2", "VALUES ('ink'), ('pen')"),
        (f"{by_price} LIMIT 2 OFFSET 2", "VALUES ('pad'), ('cap')"),
    ]
    assert with_status("pass", right) == right
    assert with_status("fail", wrong) == wrong


def test_a_query_that_fails_writes_or_goes_on_fails_with_the_databases_message():
    messages = {
        "SELECT nam FROM items": "no such column: nam",
        "SELEC 1": "syntax error",
        "DELETE FROM items": "readonly database",
        "DROP TABLE items": "readonly database",
        "CREATE TEMP TABLE items(name)": "readonly database",
        f"{NAMES}; DROP TABLE items": "one statement at a time",
        "ATTACH 'other.db' AS other": "not authorized",
        "VACUUM INTO 'other.db'": "authoriz",
        "PRAGMA query_only = OFF": "not authorized",
        f"{ENDLESS} SELECT count(*) FROM n": "interrupted: it ran past the `timeout` of 0.2 s",
        f"{ENDLESS} SELECT i FROM n": "`max_rows` of 1,000",
        f"{ENDLESS} SELECT zeroblob(20000000) FROM n": "too big",
        NAMES: "the same 4 rows",
    }
    before = Path("shop.db").read_bytes()
    results = graded([(NAMES, query) for query in messages], timeout=0.2, max_rows=1000)
    assert list(results.status) == ["fail"] * (len(messages) - 1) + ["pass"]
    for message, reason in zip(messages.values(), results.reason, strict=True):
        assert message in reason
    assert "over 100 MB" in graded([(NAMES, f"{ENDLESS} SELECT zeroblob(9e6) FROM n")]).reason[0]
    assert Path("shop.db").read_bytes() == before
    assert not Path("other.db").exists()


def test_a_wal_database_is_read_whole_and_left_alone():
    def files():
        return {path.name: path.read_bytes() for path in Path().glob("shop.db*")}

    change("PRAGMA journal_mode = WAL; CREATE VIRTUAL TABLE notes USING fts5(text)")
    before = files()
    assert graded([("SELECT 0", "SELECT count(*) FROM notes('pen')")]).status[0] == "pass"
    assert files() == before
    with closing(sqlite3.connect("shop.db")) as writer:
        writer.executescript("DELETE FROM items WHERE price > 1")
        before = files()
        assert graded([("SELECT 'pen'", NAMES)]).status[0] == "pass"
        assert files() == before


@pytest.mark.parametrize(
    ("database", "expected", "message"),
    [
        ("shop.db", "SELECT nam FROM items", r"case 'a'.*expected query.*no such column: nam"),
        ("shop.db", "DELETE FROM items", "readonly"),
        ("none.db", NAMES, "none.db does not exist"),
        ("shop.sql", NAMES, "shop.sql is not a SQLite database"),
        ("cut.db", NAMES, "cut.db cannot be read"),
        ("{{ id }}.db", NAMES, r"case 'a'.*a\.db does not exist"),
    ],
)
def test_bad_input_is_named_before_any_call(database, expected, message):
    Path("shop.sql").write_text("CREATE TABLE items(name);")
    Path("cut.db").write_bytes(Path("shop.db").read_bytes()[:200])
    calls = []
    cases = [{"id": "a", "input": "q", "expected": expected}]
    graders = [SQL | {"database": database}]
    with pytest.raises(wb.InputError, match=message):
        wb.run(wb.Suite(cases=cases, variants={"v": lambda m: calls.append(m)}, graders=graders))
    assert calls == []
    assert not Path("none.db").exists()


def test_a_table_names_each_cases_database_but_no_hidden_one(write_suite):
    make_shop(".private.db")
    change("CREATE TABLE items(name)", "empty.db")
    rows = f"db,expected,said\nshop,{NAMES},{NAMES} LIMIT 1\nempty,{NAMES},{NAMES} LIMIT 1\n"
    Path("cases.csv").write_text(rows)
    graders = [SQL | {"database": "{{ db }}.db"}]
    suite = write_suite(cases="cases.csv", variants=RECORDED, graders=graders)
    assert list(wb.run(suite).cells.status) == ["fail", "pass"]
    Path("cases.csv").write_text(rows.replace("empty", ".private"))
    with pytest.raises(wb.InputError, match="hidden or outside the project"):
        wb.run(suite)


@pytest.mark.parametrize("database", ["shop.db", "{{ db }}.db"])
def test_the_gate_sees_a_change_to_the_database(write_suite, command, database):
    cases = [{"input": "q", "db": "shop", "expected": NAMES, "said": NAMES}]
    group = {"type": "group", "graders": [SQL | {"database": database}]}
    suite = write_suite(cases=cases, variants=RECORDED, graders=[group])
    assert command("baseline", "accept", suite).code == 0
    assert command("gate", suite, "--accepted").code == 0
    change("DELETE FROM items WHERE price = 1")
    result = command("gate", suite, "--accepted")
    assert "the database shop.db" in " ".join((result.out + result.err).split())


def test_it_works_at_a_commit_and_in_a_session(write_suite, command, service):
    cases = [{"input": NAMES, "expected": NAMES}]
    suite = write_suite(cases=cases, variants={"v": "{{ input }}"}, graders=[SQL])
    commit()
    assert Path("shop.db").resolve() in wb.load(suite)._files_read.paths
    assert list(sessions.run(sessions.opened(suite)).cells.status) == ["pass"]
    write_suite(cases=cases, variants={"v": "{{ input }} LIMIT 1"}, graders=[SQL])
    assert command("gate", suite, "--against", "HEAD").code == 1


def test_its_form_marks_a_missing_database_and_saves_a_sound_one(write_suite):
    suite = write_suite(cases=[{"expected": NAMES, "said": NAMES}], variants=RECORDED, graders=[])
    session = sessions.opened(suite)
    key = add(session, "sql")
    type_option(session, key, "database", "none.db")
    [problem] = session.state.resolved.problems
    assert problem.field == "database"
    assert "none.db does not exist" in str(problem)
    type_option(session, key, "database", "shop.db")
    assert list(sessions.run(session).cells.status) == ["pass"]
    saving.save(session)
    assert [grader.spec() for grader in wb.load(suite).graders] == [SQL]
