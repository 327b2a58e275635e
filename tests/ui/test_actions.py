"""The views and actions of Race and Judge a pair."""

import json
import re

import pytest

import workbench as wb
from tests.support.service import failure
from tests.support.sessions import finish, on_disk, opened, run
from workbench.features.pairwise import screen as pair
from workbench.features.race import screen as race
from workbench.live import saving, variants
from workbench.live.open_session import open_session

CASES = [{"id": f"c{n}", "input": f"{n}", "expected": "right"} for n in range(60)]
PRICE = {"input": 1, "output": 1}


def scripted(call):
    """`Good.` is always right, `Fair.` mostly and any other never. The judge knows which."""
    if call.body["model"] == "judge":
        is_first = re.search("right|wrong", call.user.partition("output_A")[2])[0] == "right"
        return json.dumps({"reason": "It is correct.", "winner": "A" if is_first else "B"})
    is_right = call.system == "Good." or (call.system == "Fair." and int(call.user) % 8)
    return "right" if is_right else "wrong"


@pytest.fixture
def suite(write_suite, service):
    service.answer = scripted
    return write_suite(
        cases=CASES,
        variants={"bad": "Bad.", "fair": "Fair.", "good": "Good."},
        model=service.model(price=PRICE),
        judge=service.model(name="judge", price=PRICE),
    )


def without_retries():
    session = open_session(wb.load("."), {"retries": 0})
    session.load()
    return session


def test_a_race_stays_after_run_and_says_what_has_changed_since(suite):
    session = opened()
    assert race.raced(session) is None
    assert race.plan(session)["price"].startswith("up to 180 calls · about $")
    race.start(session)
    race.start(session)
    assert race.race(session)["is_under_way"]
    finish(session)
    run(session)
    result = session.results["race"].value
    assert result.winner == "good"
    claim = "these cases it is the best, or at most 1 point behind"
    assert result.headline == f"good wins the race: on {claim}."
    assert claim in result.details[0]
    assert race.raced(session) == {"good": "race winner", "fair": "dropped", "bad": "dropped"}
    assert race.race(session)["lanes"][-1]["seen"] == 20

    variants.rename(session, "good", "best")
    assert race.raced(session)["best"] == "race winner"
    assert race.race(session)["outdated"] == ""
    variants.set_field(session, "best", "system", "Worse.")
    saving.save(session)
    assert race.raced(session) == {"fair": "dropped", "bad": "dropped"}
    assert race.race(session)["outdated"] == "The prompt changed after this race. Run it again."
    session.dismiss("race")
    assert race.race(session) is None
    assert race.raced(session) is None


def test_the_dropped_are_marked_while_the_race_goes_on(suite, service):
    session = opened()
    marks = []

    def answer(call):
        marks.append(race.raced(session))
        return scripted(call)

    service.answer = answer
    race.start(session)
    finish(session)
    assert marks[0] == {}
    assert marks[-1] == {"bad": "dropped"}


@pytest.mark.parametrize("failing", ["Good.", ""])
def test_a_race_with_errors_gives_their_cause(suite, service, failing):
    service.answer = lambda call: (
        failure(500, "out of memory") if failing in call.system else scripted(call)
    )
    session = without_retries()
    race.start(session)
    finish(session)
    assert "out of memory" in race.race(session)["headline"]
    assert race.race(session)["tone"] == "warning"


def test_a_pair_can_be_judged_once_a_judge_is_on_disk(suite, service):
    on_disk(lambda keys: keys.pop("judge"))
    session = opened()
    assert "needs a judge" in pair.plan(session)["obstacle"]
    with pytest.raises(wb.InputError, match="needs a judge"):
        pair.start(session, "fair", "good")
    on_disk(lambda keys: keys.update(judge=service.model(name="judge", price=PRICE)))
    saving.reload(session)
    assert pair.plan(session)["obstacle"] == ""
    assert pair.price(session, "fair", "good").startswith("up to 240 calls · about $")
    run(session)
    assert pair.price(session, "fair", "good").startswith("up to 16 calls · about $")
    calls = len(service.calls)
    pair.start(session, "fair", "good")
    pair.start(session, "fair", "good")
    finish(session)
    assert len(service.calls) - calls == 16
    run(session)
    found = pair.pair(session)
    assert found["headline"] == "The judge prefers good over fair, 8 to 0, with 52 ties."
    assert found["outcomes"][0]["examples"][0]["answers"] == ["wrong", "right"]
    assert pair.cases_with(session, "win") == [f"c{n}" for n in range(0, 60, 8)]
    pair.start(session, "good", "fair")
    finish(session)
    assert pair.pair(session)["headline"] == found["headline"]


@pytest.mark.parametrize("judge_fails", [True, False])
def test_a_pair_with_errors_gives_their_cause(suite, service, judge_fails):
    def answer(call):
        if (call.body["model"] == "judge") == judge_fails:
            return failure(500, "out of memory")
        return scripted(call)

    service.answer = answer
    session = without_retries()
    pair.start(session, "bad", "good")
    finish(session)
    assert re.match("60 cases could not be judged: .*out of memory", pair.pair(session)["headline"])
