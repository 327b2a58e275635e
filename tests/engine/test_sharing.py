"""Several runs on one store never pay for the same call."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import workbench as wb
from tests.support.batches import BatchService
from tests.support.processes import started
from workbench.engine import batching

CASES = [{"id": str(n), "input": f"q{n}", "expected": f"q{n}"} for n in range(40)]


def asked_twice(service):
    counts = Counter(json.dumps(call.body) for call in service.calls)
    return [body for body, times in counts.items() if times > 1]


def hold_until(service, event):
    arrived = threading.Event()
    usual = service.answer
    service.answer = lambda call: (arrived.set(), event.wait(60), usual(call))[2]
    return arrived


def wait_for_line(process, text):
    assert any(text in line for line in process.stderr)


@pytest.mark.slow
def test_two_processes_and_one_that_is_killed(write_suite, service):
    suite = write_suite(cases=CASES)
    go = threading.Event()
    arrived = hold_until(service, go)
    first = started("run", suite, "--concurrency", 1, "--json")
    assert arrived.wait(60)
    second = started("run", suite, "--concurrency", 1, "--json")
    wait_for_line(second, "waiting for another run's calls")
    go.set()
    runs = [json.loads(each.communicate()[0]) for each in (first, second)]
    assert [(r["variants"]["v1"]["passed"], r["calls"] + r["cached"]) for r in runs] == [
        (40, 40)
    ] * 2
    assert (len(service.calls), sum(run["calls"] for run in runs)) == (40, 40)

    go.clear()
    arrived.clear()
    killed = started("run", suite, "--repeats", 2)
    assert arrived.wait(60)
    killed.kill()
    killed.communicate()
    go.set()
    assert wb.run(suite, repeats=2, timeout=30, retries=0).complete


def test_threads_with_judges(write_suite, service):
    verdict = json.dumps({"reason": "fine", "verdict": "pass"})
    together = threading.Barrier(3)

    def answer(call):
        service.closing.wait(0.01)
        return verdict if call.body["model"] == "judge" else call.user

    def run(_):
        together.wait()
        return wb.run(suite, concurrency=4)

    service.answer = answer
    graders = [{"type": "judge", "criteria": "Is polite."}]
    suite = wb.load(write_suite(cases=CASES, judge=service.model(name="judge"), graders=graders))
    with ThreadPoolExecutor(3) as threads:
        runs = list(threads.map(run, range(3)))
    assert (asked_twice(service), sum(run.calls for run in runs)) == ([], 80)
    assert all(run.complete for run in runs)


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_two_batch_runs_send_one_batch(api, write_suite, service, monkeypatch):
    monkeypatch.setattr(batching, "_FIRST_LOOK", 0.001)
    vendor = BatchService(service)
    suite = wb.load(write_suite(model=service.model(api), cases=CASES))
    with ThreadPoolExecutor(2) as threads:
        runs = list(threads.map(lambda _: wb.run(suite, batch=True), range(2)))
    assert ([run.complete for run in runs], list(map(len, vendor.sent))) == ([True, True], [40])
    assert wb.Store(suite).to_dict()["replies"] == 40


def test_a_batch_and_a_direct_run_divide_the_calls(write_suite, service, monkeypatch):
    monkeypatch.setattr(batching, "_FIRST_LOOK", 0.001)
    vendor = BatchService(service)
    suite = wb.load(write_suite(cases=CASES))
    service.answer = lambda call: (service.closing.wait(0.01), vendor(call))[1]
    arrived = hold_until(service, go := threading.Event())
    with ThreadPoolExecutor(2) as threads:
        direct = threads.submit(wb.run, suite, concurrency=1)
        assert arrived.wait(60)
        batched = threads.submit(wb.run, suite, batch=True)
        go.set()
    assert (batched.result().complete, direct.result().calls) == (True, len(vendor.direct))
    paid = [*vendor.direct, *(text for batch in vendor.sent for text in batch)]
    assert sorted(paid) == sorted(case["input"] for case in CASES)


def test_a_run_that_never_lets_go_costs_an_error_and_no_call(write_suite, service):
    suite = wb.load(write_suite(cases=CASES[:1]))
    go = threading.Event()
    arrived = hold_until(service, go)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(wb.run, suite)
        assert arrived.wait(60)
        [reason] = wb.run(suite, timeout=0.05, retries=0).cells.reason
        go.set()
    assert ("another run on this store" in reason, len(service.calls)) == (True, 1)
