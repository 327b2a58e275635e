"""The store's size, and pruning it."""

import sqlite3
from contextlib import closing

import workbench as wb


def age(days):
    with closing(sqlite3.connect(".workbench/store.sqlite")) as store, store:
        for table in ("runs", "replies"):
            store.execute(f"UPDATE {table} SET created = created - {days * 86_400}")


def test_pruning_frees_space_and_keeps_what_recent_runs_use(write_suite, service, command):
    service.answer = lambda call: "word " * 50_000 if call.system == "Old." else call.user
    wb.run(write_suite(variants={"old": "Old.", "kept": "Kept."}))
    age(40)
    suite = write_suite(variants={"kept": "Kept.", "new": "New."})
    wb.run(suite)
    before = command("store", suite, "--json").json
    after = command("store", suite, "--prune", 30, "--json").json
    assert [(facts["runs"], facts["replies"]) for facts in (before, after)] == [(2, 6), (1, 4)]
    assert after["bytes"] < before["bytes"] / 3
    assert wb.run(suite).calls == 0


def test_the_latest_run_stays_whatever_its_age_with_its_judges_replies(write_suite, service):
    service.in_turn('{"reason": "fine", "verdict": "pass"}')
    suite = write_suite(judge=service.model(), graders=[{"type": "judge", "criteria": "Kind?"}])
    assert wb.run(suite).complete
    age(400)
    wb.Store(suite).prune(0)
    assert (wb.run(suite).complete, len(service.calls)) == (True, 4)


def test_a_store_that_is_not_there_and_a_negative_age_are_refused(write_suite, command):
    assert "there is no store" in command("store", write_suite()).err
    wb.run(write_suite())
    assert command("store", write_suite(), "--prune", -1).code == 2
