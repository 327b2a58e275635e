"""Races, against the whole matrix."""

import random

import pytest

import workbench as wb
from tests.support.service import failure
from tests.support.sessions import finish, opened
from workbench.features.race import screen

CASES = [{"id": i, "input": i, "expected": "yes"} for i in range(300)]


def passes(skill, case):
    return random.Random(f"{skill}{case}").random() < float(skill)


@pytest.fixture
def suite(write_suite, service):
    service.answer = lambda call: "yes" if passes(call.system, call.user) else "no"
    return write_suite(
        cases=CASES[:120], variants={f"v{s}": s for s in ("0.2", "0.5", "0.9", "0.3")}
    )


def priced(**skills_and_costs):
    """A suite with a variant for each name, given its pass rate and the cost of a reply."""

    def model(skill, cost):
        def reply(messages):
            return wb.Reply("yes" if passes(skill, messages[-1]["content"]) else "no", cost=cost)

        return {"id": reply, "price": {"input": 1, "output": 1}}

    variants = {
        name: {"system": name, "model": model(skill, cost)}
        for name, (skill, cost) in skills_and_costs.items()
    }
    return wb.Suite(cases=CASES, variants=variants)


def test_it_finds_the_best_with_ordinary_stored_calls(suite, service, command):
    race = command("race", suite, "--json").json
    assert race["winner"] == "v0.9"
    assert race["contenders"] == ["v0.9"]
    assert race["full_calls"] == 480
    assert race["calls"] == len(service.calls) == sum(race["seen"].values()) < 200
    seen_by_worst = {call.user for call in service.calls if call.system == "0.2"}
    seen_by_best = {call.user for call in service.calls if call.system == "0.9"}
    assert seen_by_worst <= seen_by_best
    assert len(seen_by_worst) == race["dropped"]["v0.2"]
    assert wb.race(suite).calls == 0
    run = wb.run(suite)
    assert run.winner == "v0.9"
    assert run.calls == 480 - race["calls"]


@pytest.mark.parametrize(
    ("rules", "winner"),
    [
        ({}, "dear"),
        ({"cheapest": True}, "dear"),
        ({"cheapest": True, "within": 0.2}, "middle"),
        ({"at_least": 0.3}, "cheap"),
        ({"cheapest": True, "at_least": 0.7}, "middle"),
        ({"at_least": 0.99}, None),
    ],
)
def test_the_cheapest_that_will_do(rules, winner):
    race = wb.race(
        priced(dear=(0.9, 9), cheap=(0.4, 1), middle=(0.8, 2), wasteful=(0.5, 20)), **rules
    )
    assert race.winner == winner
    assert race.complete is True
    assert race.calls < race.full_calls


def test_an_unknown_price_is_refused_before_any_call(suite, service):
    with pytest.raises(wb.InputError, match="Give its model a `price`"):
        wb.race(suite, cheapest=True)
    assert service.calls == []


def test_errors_and_the_cap_are_no_clean_win(suite, service, command):
    usual = service.answer
    service.answer = lambda call: failure(400) if call.system == "0.9" else usual(call)
    result = command("race", suite)
    assert result.code == 3
    assert "v0.9 dropped out because most of its cells had errors" in result.out
    race = wb.race(priced(a=(0.5, 1), b=(0.51, 1)), max_cost=50)
    assert race.winner is None
    assert race.complete is False
    assert race.contenders == ["a", "b"]
    assert race.saved == 0
    assert "skipped" not in repr(race)
    assert "$1,000" in repr(race)


def test_dropped_columns_stop_filling_in_the_workbench(suite):
    session = opened()
    screen.start(session)
    pending = finish(session).summary.pending
    assert screen.race(session)["headline"].startswith("v0.9 wins the race")
    assert pending["v0.2"] == 100


@pytest.mark.parametrize("rules", [{"at_least": 0.95}, {"cheapest": True}, {}])
def test_no_variant_wins_through_the_cases_that_it_fails_to_answer(rules):
    def erring(messages):
        if int(messages[-1]["content"]) % 3 == 0:
            raise TimeoutError
        return wb.Reply("yes", cost=0.001)

    def sound(messages):
        return wb.Reply("no" if messages[-1]["content"] == "3" else "yes", cost=0.01)

    race = wb.race(wb.Suite(cases=CASES[:90], variants={"erring": erring, "sound": sound}), **rules)
    assert race.winner == "sound"
    assert race.complete is False
    assert race.confidence is None
    assert "erring dropped out with errors" in repr(race)


def test_a_race_to_a_floor_has_no_winner_if_the_last_one_is_out_for_errors():
    calls = []

    def reply(messages):
        calls.append(messages)
        if len(calls) > 60:
            raise ValueError("the server is down")
        return wb.Reply("yes" if int(messages[-1]["content"]) % 2 else "no", cost=1)

    model = {"id": reply, "price": {"input": 1, "output": 1}}
    suite = wb.Suite(cases=CASES, variants={"a": "A", "b": "B"}, model=model)
    race = wb.race(suite, at_least=0.5)
    assert race.winner is None
    assert "most of its cells had errors" in repr(race)
