"""`--batch`, through the real SDKs."""

import threading

import pytest

import workbench as wb
from tests.support.batches import BatchService
from tests.support.processes import started
from tests.support.service import APIS, failure
from workbench.engine import batching
from workbench.providers import anthropic, openai

PRICE = {"input": 1000, "output": 1000}  # $0.11 a direct call


@pytest.fixture
def vendor(service, monkeypatch):
    monkeypatch.setattr(batching, "_FIRST_LOOK", 0.001)
    return BatchService(service)


@pytest.fixture(params=APIS)
def suite(request, write_suite, service):
    cases = [{"id": c, "input": c, "expected": c} for c in "abcde"]
    return write_suite(model=service.model(request.param, price=PRICE), cases=cases)


def drop(handler):
    """Hang up with no answer."""


def test_results_join_by_id_cost_half_and_are_stored(suite, vendor, command):
    result = command("run", suite, "--batch", "--json").json
    assert (result["variants"]["v1"]["passed"], result["calls"]) == (5, 5)
    assert result["cost"] == pytest.approx(5 * 0.055)
    again = wb.run(suite)
    assert (again.calls, vendor.sent, vendor.direct) == (0, [list("abcde")], [])
    assert list(again.cells.cost) == pytest.approx([0.055] * 5)


def test_an_expired_batch_gives_what_it_has_and_only_the_rest_is_sent_again(suite, vendor):
    vendor.ending = "expired"
    vendor.result = lambda call: {"b": ValueError("too long"), "d": None}.get(call.user, call.user)
    cells = wb.run(suite, batch=True).cells
    assert list(cells.status) == ["pass", "error", "pass", "error", "pass"]
    assert ("too long" in cells.reason[1], "expired" in cells.reason[3]) == (True, True)
    vendor.result = lambda call: call.user
    assert wb.run(suite, batch=True).complete
    assert vendor.sent[1:] == [["b", "d"]]


def test_a_failed_batch_says_why(write_suite, vendor, command):
    vendor.ending = "failed"
    result = command("run", write_suite(), "--batch")
    assert (result.code, "failed (bad file)" in result.out + result.err) == (3, True)


@pytest.mark.parametrize(("limit", "value"), [("most_requests", 2), ("most_bytes", 2500)])
def test_it_splits_at_the_limits(write_suite, service, vendor, monkeypatch, limit, value):
    for api, batches in (
        ("openai", openai._OpenAIBatches),
        ("anthropic", anthropic._AnthropicBatches),
    ):
        monkeypatch.setattr(batches, limit, value)
        suite = write_suite(model=service.model(api), cases=[c * 800 for c in "abcde"])
        assert wb.run(suite, batch=True).complete
    assert [len(items) for items in vendor.sent] == [2, 2, 1] * 2


@pytest.mark.parametrize("moment", ["creating", "waiting"])
@pytest.mark.slow
def test_a_restart_collects_instead_of_paying_twice(suite, service, vendor, moment):
    reached = threading.Event()

    def answer(call):
        reply = vendor(call)
        if vendor.batches and (moment == "creating" or not call.body):
            reached.set()
            service.closing.wait()
        return reply

    service.answer = answer
    with started("run", suite, "--batch") as process:
        assert reached.wait(60)
        process.kill()
    service.answer = vendor
    assert set(wb.run(suite, batch=True).cells.status) == {"pass"}
    assert (len(vendor.batches), wb.Store(suite).to_dict()["open_batches"]) == (1, 0)


@pytest.mark.parametrize("arrived", [True, False])
def test_a_create_that_got_no_answer_is_repeated_only_if_it_never_arrived(
    suite, service, vendor, arrived
):
    def answer(call):
        if not (call.path.endswith("/batches") and call.body):
            return vendor(call)
        if arrived:
            vendor(call)
        service.answer = vendor
        return drop

    service.answer = answer
    assert (wb.run(suite, batch=True).complete, len(vendor.batches)) == (True, 1)


def test_a_plain_run_does_not_pay_again_for_an_open_batch(suite, service, vendor, command):
    service.answer = lambda call: vendor(call) if call.body else failure(500)
    assert command("run", suite, "--batch", "--retries", 0).code == 3
    service.answer = vendor
    vendor.held = True
    waiting = command("run", suite)
    assert (waiting.code, "Pass --batch" in waiting.err) == (3, True)
    vendor.held = False
    assert (command("run", suite).code, vendor.direct, len(vendor.batches)) == (0, [], 1)


def test_a_server_without_batches_is_named(suite, service, command):
    service.answer = lambda call: failure(404)
    result = command("run", suite, "--batch")
    assert (result.code, "Run without --batch" in result.err) == (2, True)


def test_a_cap_holds_for_batches(write_suite, service, vendor):
    model = service.model(price={"input": 0, "output": 1000})  # half a cent each, in a batch
    suite = write_suite(model=model, cases=list("abcdef"), params={"max_tokens": 10})
    run = wb.run(suite, batch=True, max_cost=0.016)
    assert (run.complete, run.cost, vendor.sent) == (False, pytest.approx(0.015), [list("abc")])


def test_a_model_with_no_batch_api_is_called_directly(service, vendor):
    variants = {"hosted": {"model": service.model()}, "own": lambda messages: "q"}
    run = wb.run(wb.Suite(cases=["q"], variants=variants), batch=True)
    assert (list(run.cells.output), vendor.sent) == (["q", "q"], [["q"]])
