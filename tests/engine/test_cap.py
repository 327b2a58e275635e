"""The cap where a call's worst case is unknown, and what an app that uses `ask` pays."""

import itertools
import threading
from pathlib import Path

import pytest

import workbench as wb
from tests.support.batches import BatchService
from tests.support.service import Raw, completed
from tests.support.suites import numbered
from workbench.engine import batching

PRICE = {"input": 10, "output": 10}
LONG = 0.3  # dollars, for 30,000 tokens
ASKING = "def f(input, ask, system):\n    return ask(system + input).output"


class Meter:
    """One short reply, then long ones. `grows` is the count in the usage that does."""

    def __init__(self, service, grows):
        self.service = service
        self.grows = grows
        self.sizes = itertools.chain([0], itertools.repeat(30_000))
        self.bill = self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        service.answer = self

    def __call__(self, call):
        body = completed(call.path, "a")
        with self.lock:
            size = next(self.sizes)
            body["usage"] = dict.fromkeys(
                ("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens"), 0
            ) | {self.grows: size}
            self.bill += size * 1e-5
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        self.service.closing.wait(0.05)
        with self.lock:
            self.at_once -= 1
        return Raw(body)


PDF_BY_URL = {
    "cases": [{"input": str(i), "file": f"https://files.test/{i}.pdf"} for i in range(40)],
    "variants": {"v1": {"attach": "file"}},
}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}
UNKNOWN = {
    "no limit": ("openai-chat", "completion_tokens", {}),
    "an app that asks": (
        "openai-chat",
        "completion_tokens",
        {"variants": {"v1": {"app": "own.py:f", "config": {"system": ""}}}},
    ),
    "a PDF by its URL": ("anthropic", "input_tokens", PDF_BY_URL | {"params": {"max_tokens": 9}}),
    "a server's tool": ("anthropic", "input_tokens", {"params": {"tools": [SEARCH]}}),
    "hidden thinking": ("xai", "total_tokens", {"params": {"max_tokens": 9}}),
}


@pytest.mark.parametrize("kind", UNKNOWN)
def test_the_bill_passes_the_cap_by_one_call_at_most(kind, write_suite, service):
    api, grows, keys = UNKNOWN[kind]
    meter = Meter(service, grows)
    Path("own.py").write_text(ASKING)
    suite = write_suite(**{"model": service.model(api, price=PRICE), "cases": numbered(40)} | keys)
    run = wb.run(suite, max_cost=1)
    assert 0.5 < meter.bill <= 1 + LONG
    assert run.cost == pytest.approx(meter.bill)
    assert "one at a time" in repr(run)


def test_calls_with_a_limit_still_run_together_under_a_cap(write_suite, service):
    meter = Meter(service, "completion_tokens")
    model = service.model(price=PRICE)
    params = {"max_tokens": 30_000}
    run = wb.run(write_suite(model=model, cases=numbered(20), params=params), max_cost=100)
    assert (run.complete, meter.most_at_once > 4) == (True, True)


def test_a_server_that_ignores_the_limit_is_not_trusted_again(write_suite, service):
    meter = Meter(service, "completion_tokens")
    meter.sizes = itertools.chain([10], itertools.repeat(30_000))
    model = service.model(price=PRICE)
    wb.run(write_suite(model=model, cases=numbered(40), params={"max_tokens": 9}), max_cost=1)
    assert meter.bill <= 1 + LONG


def test_an_app_that_states_its_cost_keeps_to_the_cap(write_suite):
    Path("own.py").write_text(
        "import time, workbench as wb\n"
        "def f(input):\n"
        "    time.sleep(0.02)\n"
        "    return wb.Reply(input, cost=0.001 if input == '0' else 0.3)"
    )
    suite = write_suite(model=None, cases=numbered(40), variants={"v1": {"app": "own.py:f"}})
    assert wb.run(suite, max_cost=1).cost <= 1 + LONG


def test_a_lost_call_with_no_limit_stops_a_capped_run(write_suite, service):
    service.answer = lambda call: service.closing.wait(5) and "late"
    suite = write_suite(model=service.model(price=PRICE), cases=numbered(5))
    run = wb.run(suite, max_cost=1, timeout=0.1)
    assert (len(service.calls), "got no answer" in repr(run)) == (1, True)


def test_batches_with_no_limit_keep_to_the_cap(write_suite, service, monkeypatch):
    monkeypatch.setattr(batching, "_FIRST_LOOK", 0.001)
    meter = Meter(service, "completion_tokens")
    answers = {}  # a batch's results are read once for each of its two files
    BatchService(service).result = lambda call: (
        answers.get(call.user) or answers.setdefault(call.user, meter(call))
    )
    suite = write_suite(model=service.model(price=PRICE), cases=numbered(40))
    run = wb.run(suite, batch=True, max_cost=0.5)
    assert 0.3 < run.cost == pytest.approx(meter.bill / 2)
    assert run.cost <= 0.5 + LONG / 2


@pytest.mark.parametrize("is_in_the_suite", [True, False])
def test_the_estimate_learns_from_other_variants(is_in_the_suite, write_suite, service):
    keys = {"model": service.model(price={"input": 0.01, "output": 100}), "cases": numbered(30)}
    assert "if a reply takes 200 tokens" in repr(wb.estimate(write_suite(**keys)))
    wb.run(write_suite(**keys, variants={"v1": "One."}))
    suite = write_suite(**keys, variants={"v1": "One." if is_in_the_suite else "1", "v2": "Two."})
    assert wb.estimate(suite).cost == pytest.approx(wb.run(suite).cost, rel=0.01)


def test_the_estimate_learns_the_input_tokens_and_their_cached_share(write_suite, service):
    price = {"input": 100, "cached_input": 1, "output": 1}
    keys = {"model": service.model(price=price), "cases": numbered(30)}
    wb.run(write_suite(**keys, variants={"v1": "One."}))
    suite = write_suite(**keys, variants={"v1": "One.", "v2": "Two."})
    assert wb.estimate(suite).cost == pytest.approx(wb.run(suite).cost, rel=0.01)


@pytest.fixture
def asking_suite(write_suite, service):
    """Two apps that use `ask`, of which the second breaks three cases."""
    Path("own.py").write_text(ASKING)
    service.answer = lambda call: "no" if call.user in ("B0", "B1", "B2") else call.user[1:]
    return write_suite(
        model=service.model(price={"input": 0, "output": 100_000}),  # $1 a call
        params={"max_tokens": 10},
        cases=numbered(10),
        variants={name: {"app": "own.py:f", "config": {"system": name}} for name in "AB"},
    )


def test_the_same_gate_of_an_app_that_asks_is_paid_once(asking_suite):
    first = wb.gate(asking_suite)
    second = wb.gate(asking_suite)
    assert (first.verdict, second.verdict, second.calls) == ("blocked", "blocked", 0)
    assert first.calls > 20


def test_such_a_gate_finishes_under_a_cap(asking_suite, service):
    needed = wb.gate(asking_suite, store="apart").calls
    gates = [wb.gate(asking_suite, max_cost=15) for _ in range(needed // 15 + 1)]
    assert (gates[-1].verdict, sum(gate.calls for gate in gates)) == ("blocked", needed)


@pytest.mark.parametrize("work", [wb.run, wb.gate])
def test_a_fresh_run_of_an_app_that_asks_resumes(work, asking_suite):
    needed = work(asking_suite).calls
    calls = [work(asking_suite, fresh=True, max_cost=9).calls for _ in range(needed // 9 + 1)]
    assert (sum(calls), calls[-1]) == (needed, needed % 9)
    assert work(asking_suite, fresh=True).calls == needed


def test_an_apps_time_limit_leaves_out_our_pacing(write_suite, service):
    Path("own.py").write_text(ASKING + "\nimport time\ndef slow(input, ask):\n    time.sleep(9)")
    keys = {"model": service.model(requests_per_minute=180), "cases": numbered(8)}
    paced = write_suite(**keys, variants={"v1": {"app": "own.py:f", "config": {"system": ""}}})
    assert set(wb.run(paced, timeout=1).cells.status) == {"pass"}
    slow = write_suite(**keys, variants={"v1": {"app": "own.py:slow"}})
    assert "timed out" in wb.run(slow, timeout=0.2).cells.reason[0]
