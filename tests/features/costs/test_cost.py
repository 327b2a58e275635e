"""Estimates, monthly costs, the cap on spending, and alerts on cost."""

import json
import random
import threading

import pytest

import workbench as wb
from tests.support.judges import JUDGE, PASS
from tests.support.service import Raw, completed

PRICE = {"input": 2.5, "cached_input": 0.625, "output": 15}
FLAT = {"input": 100, "output": 100}  # the server's 110 tokens then cost $0.011


def test_monthly_cost(write_suite, service):
    traffic = {"calls": 100_000, "input_tokens": 800, "output_tokens": 200}
    assert wb.monthly_cost(**traffic, cache_hit_rate=0.4, price=PRICE) == 440.0
    assert wb.monthly_cost(**traffic, model="anthropic:claude-sonnet-4-6") == 540.0
    for bad in ({"model": "openai:no-such"}, {"price": PRICE, "cache_hit_rate": 40}, {"pirce": 1}):
        with pytest.raises(wb.InputError):
            wb.monthly_cost(**traffic, **bad)
    run = wb.run(write_suite(variants={"a": {"model": service.model(price=PRICE)}, "b": "Go."}))
    assert wb.monthly_cost(run, calls=10**6) == {"a": 20 * 2.5 + 80 * 0.625 + 150, "b": None}
    assert wb.monthly_cost(run, calls=10**6, cache_hit_rate=0)["a"] == 400


def test_an_estimate_counts_judges_and_what_is_stored_and_calls_nothing(
    write_suite, service, command
):
    service.answer = lambda call: PASS if "<output>" in call.user else call.user
    cases = [{"input": f"{i} " + "word " * 80} for i in range(4)]
    keys = {
        "model": service.model(price=FLAT),
        "judge": service.model(name="j", price=FLAT),
        "graders": [JUDGE],
    }
    suite = write_suite(cases=cases, params={"max_tokens": 10}, **keys)
    first = command("estimate", suite, "--json").json
    assert first["calls"] == 8
    assert first["judge_calls"] == 4
    assert service.calls == []
    assert first["cost"] - first["judge_cost"] == pytest.approx(4 * 0.011, rel=0.2)
    assert wb.run("suite.yaml").calls == 8
    assert set(wb.estimate("suite.yaml").to_dict().values()) == {0}
    assert wb.estimate(write_suite(), fresh=True).cost is None


@pytest.mark.parametrize("cap", [0, 0.005, 0.3, 5])
@pytest.mark.slow
def test_with_64_at_once_spending_stays_within_the_cap_plus_one_call(
    write_suite, service, command, cap
):
    dice = random.Random(0)
    spent = []

    def answer(call):
        body = completed(call.path, "a")
        tokens = dice.choice([1, 1, 1, 200])
        body["usage"]["completion_tokens"] = tokens
        spent.append((100 + tokens) * 1e-4)
        threading.Event().wait(0.01)
        return Raw(body)

    service.answer = answer
    suite = write_suite(
        model=service.model(price=FLAT),
        cases=[str(i) for i in range(500)],
        params={"max_tokens": 200},
    )
    capped = command("run", suite, "--concurrency", 64, "--max-cost", cap, "--json")
    assert capped.code == 3
    assert capped.json["cost"] == pytest.approx(sum(spent))
    assert cap - 0.03 <= sum(spent) <= cap + 0.03
    assert "cost cap" in capped.err
    assert capped.json["calls"] + wb.run(suite, concurrency=64).calls == len(spent) == 500


def test_the_cap_covers_judges_and_the_gates_samples(write_suite, service):
    def answer(call):
        if "<output>" in call.user:
            return PASS
        return call.user if call.system == "One." else ""

    service.answer = answer
    priced = service.model(price=FLAT)
    run = wb.run(
        write_suite(model=priced, judge=priced, graders=[JUDGE], variants=["One."]), max_cost=0.035
    )
    assert run.calls == 3
    assert run.complete is False
    gate = wb.gate(write_suite(model=priced, variants=["One.", "Two."]), max_cost=0.05)
    assert gate.verdict == "inconclusive"
    assert gate.calls == 4


def test_a_cap_needs_a_price(write_suite, service, command):
    result = command("run", write_suite(), "--max-cost", 1)
    assert result.code == 2
    assert service.calls == []
    assert "price: {input:" in result.err


def test_cost_alerts(write_suite, service):
    suite = write_suite(model=service.model(price=PRICE), alerts={"max_call_cost": 0.0003})
    wb.run(suite)
    assert wb.history(suite).alerts == []
    body = completed("/chat/completions", "a") | {
        "usage": {"prompt_tokens": 100, "completion_tokens": 10}
    }
    service.answer = lambda call: Raw(json.loads(json.dumps(body).replace('"a"', f'"{call.user}"')))
    wb.run(suite, fresh=True)
    shown = wb.history(suite)._repr_html_()
    for words in (
        "rose from $0.00025 to $0.00040",
        "cache hit rate of v1 fell from 80% to 0%",
        "over the limit",
    ):
        assert words in shown
