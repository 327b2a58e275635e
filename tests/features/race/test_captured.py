"""Races, estimates and drafts for apps whose model calls are captured."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.agent_service import CALL_COST, PRICE, Said, question_of, speaking
from workbench.core.errors import InputError

APP = """\
import httpx2
client = httpx2.Client()

def call(system, user):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    reply = client.post("URL/chat/completions", json={"model": "m", "messages": messages}).json()
    return reply["choices"][0]["message"]["content"]


def answer(input):
    if int(input) % 4 == 0:
        return input
    if int(input) % 4 == 1:
        call("Look it up.", input)
    said = call("Repeat.", input)
    return call("Try again.", input) if said == "again" else said
"""
CASES = [{"id": f"c{n}", "input": str(n), "expected": str(n)} for n in range(40)]


def model(call):
    """One model is wrong, and one needs two calls where another needs one."""
    if call.body["model"] == "wrong":
        return Said("?")
    if call.body["model"] == "slow" and "Repeat." in str(call.body):
        return Said("again")
    return Said(question_of(call))


@pytest.fixture
def app_suite(write_suite, service):
    service.answer = speaking(model)
    Path("app.py").write_text(APP.replace("URL", service.url))

    def write(*models, **keys):
        variant = {"app": "app.py:answer", "price": PRICE} | keys
        sweep = {"override.model": list(models)} if models else None
        return write_suite(model=None, cases=CASES, variants={"v1": variant}, sweep=sweep)

    return write


def test_the_cheapest_model_wins_by_the_cost_of_its_captured_calls(app_suite, service):
    suite = app_suite("wrong", "slow", "quick")
    race = wb.race(suite, cheapest=True)
    assert race.winner.endswith("model=quick")
    assert race.calls == len(service.calls)
    assert race.cost == pytest.approx(len(service.calls) * CALL_COST)
    assert race.full_calls == pytest.approx(40 + 70 + 40, rel=0.15)
    again = wb.race(suite, cheapest=True)
    assert (again.winner, again.calls) == (race.winner, 0)


def test_a_race_by_cost_asks_for_a_price(app_suite):
    with pytest.raises(InputError, match="Give its app's model a `price`"):
        wb.race(app_suite("slow", "quick", price=None), cheapest=True)


def test_a_round_that_never_reaches_the_replaced_text_has_no_errors(app_suite):
    suite = app_suite("slow", "quick", override={"replace": {"Look it up.": "Find it."}})
    race = wb.race(suite, within=0)
    assert race.complete
    assert set(race.rates.values()) == {1}


def test_the_winner_is_called_the_best(app_suite):
    race = wb.race(app_suite("wrong", "quick"))
    assert "it is the best, or at most 1 point behind" in race.message


def test_an_estimate_is_rough_and_goes_by_the_last_run(app_suite, service):
    suite = app_suite("slow")
    first = wb.estimate(suite)
    assert (first.calls, first.cost, first.rough) == (40, None, True)
    assert "rough" in repr(first)
    wb.run(suite)
    later = wb.estimate(suite)
    assert (later.calls, later.rough) == (70, True)
    assert later.cost == pytest.approx(70 * CALL_COST)
    assert "earlier answers" in repr(later)
    of_another_model = wb.estimate(app_suite("quick"))
    assert (of_another_model.calls, of_another_model.cost) == (70, None)
    assert len(service.calls) == 70


def test_cases_are_drafted_like_those_that_the_app_fails(app_suite):
    def writer(messages):
        assert "gets wrong" in messages[-1]["content"]
        return json.dumps({"input": "1001", "expected": "1001"})

    suite = app_suite("wrong", "quick")
    wb.run(suite)
    assert "Drafted cases: 1" in repr(wb.grow(suite, count=1, writer=writer))
