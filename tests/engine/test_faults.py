"""Whatever breaks, what was paid for is kept."""

import itertools
import json
import os
import resource
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import workbench as wb
from tests.conftest import program
from tests.support.processes import started
from tests.support.service import APIS, Raw, failure
from tests.support.suites import numbered
from workbench.backends import http_transport as wire


def cut_short(handler):
    handler.wfile.write(b'HTTP/1.1 200 OK\r\ncontent-length: 900\r\n\r\n{"choices": [')


def endless(chunk, closing, pause):
    def write(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n\r\n")
        while not closing.wait(pause):
            handler.wfile.write(chunk)

    return write


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "fault",
    [failure(503), lambda handler: None, cut_short, Raw("<html>Sign in</html>")],
    ids=["5xx", "dropped", "cut short", "html"],
)
@pytest.mark.slow
def test_a_burst_of_faults_loses_no_cell(write_suite, service, api, fault):
    tries = Counter()

    def answer(call):
        tries[call.user] += 1
        return fault if 10 <= int(call.user) < 30 and tries[call.user] <= 3 else call.user

    service.answer = answer
    run = wb.run(write_suite(model=service.model(api), cases=numbered(40)))
    assert (set(run.cells.status), len(service.calls)) == ({"pass"}, 100)


def test_a_page_with_status_200_is_an_error_and_is_not_stored(write_suite, service):
    service.in_turn(Raw("<html>Sign in</html>"))
    cells = wb.run(write_suite()).cells
    assert (set(cells.status), "Check `base_url`" in cells.reason[0]) == ({"error"}, True)
    assert wb.Store(write_suite()).to_dict()["replies"] == 0


def test_a_reply_that_never_ends_is_cut_off_by_time_or_size(write_suite, service, monkeypatch):
    monkeypatch.setattr(wire, "LARGEST_ANSWER", 2**20)
    faults = {
        "a": service.closing.wait,
        "b": lambda: endless(b" ", service.closing, 0.01),
        "c": lambda: endless(b" " * 2**16, service.closing, 0),
        "d": lambda: "d",
    }
    service.answer = lambda call: faults[call.user]()
    cells = wb.run(write_suite(cases=list("abcd")), timeout=2, retries=0).cells
    assert [reason[:20] for reason in cells.reason[:3]] == [
        *["timed out: no reply "] * 2,
        "the answer runs past",
    ]
    assert cells.output[3] == "d"


def test_a_quota_that_runs_out_midway_stops_at_once_and_keeps_the_rest(
    write_suite, service, command
):
    count = itertools.count()
    spent = failure(429, code="insufficient_quota")
    service.answer = lambda call: call.user if next(count) < 20 else spent
    suite = write_suite(cases=numbered(200))
    result = command("run", suite, "--concurrency", 4)
    assert (result.code, "billing limit" in result.err) == (3, True)
    assert len(service.calls) <= 24
    service.answer = lambda call: call.user
    assert wb.run(suite).calls == 180


@pytest.mark.parametrize("moment", [1, 70, 290])
@pytest.mark.slow
def test_after_a_kill_a_rerun_repeats_only_calls_in_flight(write_suite, service, moment):
    count = itertools.count(1)
    suite = write_suite(cases=numbered(300))

    def answer(call):
        if next(count) == moment:
            process.kill()
        return call.user

    service.answer = answer
    with started("run", suite, "--concurrency", 8) as process:
        assert process.wait() == -signal.SIGKILL
    assert set(wb.run(suite).cells.status) == {"pass"}
    assert len(service.calls) <= 300 + 8


@pytest.mark.slow
def test_an_interrupt_keeps_what_arrived(write_suite, service):
    def answer(call):
        if len(service.calls) == 3:
            process.send_signal(signal.SIGINT)
            service.closing.wait()
        return "a"

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    service.answer = answer
    suite = write_suite(cases=list("abcde"))
    with started("run", suite, "--concurrency", 1, preexec_fn=hear_interrupts) as process:
        said = process.communicate()[1]
    assert (process.returncode, "Incomplete, with 3 cells" in said) == (3, True)
    assert wb.run(suite).calls == 3


def test_a_full_disk_stops_the_calls_and_keeps_what_was_stored(write_suite, service):
    def fill_at_300_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    suite = write_suite(cases=numbered(300))
    with started("run", suite, "--concurrency", 4, "--json", preexec_fn=fill_at_300_kb) as process:
        out, said = process.communicate()
    paid = len(service.calls)
    assert (process.returncode, "free some disk space" in said) == (3, True), said
    assert 0 < json.loads(out)["variants"]["v1"]["passed"] == paid < 100
    assert wb.run(suite).cached >= paid - 4


@pytest.mark.parametrize("has_store", [False, True])
def test_a_read_only_folder_is_refused_before_any_call(write_suite, service, tmp_path, has_store):
    if has_store:
        wb.run(write_suite(cases=["earlier"]))
    suite = write_suite()
    calls = len(service.calls)
    as_anyone = [program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for path in (paths := [tmp_path, *tmp_path.rglob("*")]):
        path.chmod(0o555)
    try:
        with started("run", suite, before=as_anyone) as process:
            said = process.communicate()[1]
    finally:
        for path in paths:
            path.chmod(0o755)
    assert (process.returncode, len(service.calls), "--store" in said) == (2, calls, True)


def test_two_processes_share_one_store(write_suite, service):
    both = threading.Barrier(2, timeout=60)

    def answer(call):
        if call.user == "0":
            both.wait()
        return call.user

    service.answer = answer
    suite = write_suite(cases=numbered(150), variants={"v1": "One.", "v2": "Two."})
    with (
        started("run", suite, "--variant", "v1", "--concurrency", 1) as first,
        started("run", suite, "--variant", "v2", "--concurrency", 1) as second,
    ):
        assert (first.wait(), second.wait()) == (0, 0)
    assert (wb.Store(suite).to_dict()["runs"], wb.run(suite).cached) == (2, 300)


@pytest.mark.parametrize("trouble", ["newer", "foreign", "overwritten", "cut short"])
def test_a_store_that_cannot_be_read_is_left_alone(write_suite, command, service, trouble):
    wb.run(write_suite())
    file = Path(".workbench", "store.sqlite")
    pragma = {"newer": "user_version=99", "foreign": "application_id=99"}.get(trouble, "optimize")
    with closing(sqlite3.connect(file)) as connection:
        connection.execute(f"PRAGMA {pragma}")
    whole = file.read_bytes()
    before = {"overwritten": b"not a database" * 100, "cut short": whole[:9000]}.get(trouble, whole)
    file.write_bytes(before)
    result = command("run", write_suite(), "--fresh")
    assert (result.code, file.read_bytes(), len(service.calls)) == (2, before, 2)
    assert "store.sqlite" in result.err


def test_a_timeout_is_known_by_what_happened_and_history_keeps_it(service):
    def hang(call):
        if call.user == "slow":
            service.closing.wait(5)
        return failure(400, "timed out, says the server")

    service.answer = hang
    suite = wb.Suite(cases=["slow", "refused"], variants=["Go."], model=service.model())
    run = wb.run(suite, timeout=1, retries=0)
    for cells in (run.cells, wb.history(suite).run().cells):
        assert cells.failure_class.fillna("").tolist() == ["timeout", ""]


def test_a_watched_file_is_seen_to_change_where_ctime_is_the_time_of_creation(
    write_suite, monkeypatch
):
    """As on Windows."""
    real = Path.stat

    def stat(path, **options):
        facts = real(path, **options)
        names = (name for name in dir(facts) if name.startswith("st_"))
        return SimpleNamespace(
            **{name: getattr(facts, name) for name in names} | {"st_ctime_ns": 1}
        )

    monkeypatch.setattr(Path, "stat", stat)
    Path("own.py").write_text("def f(input):\n    return open('rule.txt').read()")
    suite = write_suite(variants={"v1": {"app": "own.py:f", "watch": ["rule.txt"]}})
    for number, text in enumerate("ab"):
        Path("rule.txt").write_text(text)
        os.utime("rule.txt", (number, number))
        assert wb.run(suite).cells.output[0] == text
