"""Coverage in the editor: its views and actions, and one story in real JupyterLab."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.features.blame.test_captured import APP
from tests.features.coverage.test_coverage import CASES, SYSTEM, answer
from tests.support.agent_service import question_of, speaking, system_of
from tests.support.sessions import finish, opened, run
from workbench.core.coverage import CoverageRecord, CoveredLine
from workbench.core.errors import InputError
from workbench.features.coverage import screen
from workbench.features.grow import screen as screen_drafts
from workbench.live import cases, saving, variants
from workbench.live.open_session import open_session

BADGES = ["guards 1 case", "untested", "guards 1 case", "hurts 1 case"]


@pytest.fixture
def suite(write_suite, service):
    drafts = iter(["You are useless", "Where is my parcel?", "I lost my job today"])

    def reply(call):
        if call.body["model"] == "writer":
            return json.dumps({"input": next(drafts), "expected": "sorry"})
        return answer(call.system or "", call.user)

    service.answer = reply
    judge = service.model(name="writer")
    return write_suite(cases=CASES, variants={"v1": {"system": SYSTEM}}, judge=judge)


def check(session):
    screen.start(session, "v1")
    finish(session)
    assert session.problem == ""
    return screen.coverage(session, "v1")


def marks(session):
    return screen.coverage(session, "v1")["marks"]


def badges(session):
    return [line["badge"] for line in marks(session)["lines"]]


def test_a_check_is_priced_stored_and_offers_the_prompt_without_harm(suite, service):
    session = opened()
    assert screen.plan(session, "v1")["price"].startswith("up to 31 calls")
    assert not service.calls
    assert check(session)["marks"]["gate"] == {"verdict": "pass", "fixed": 1, "broken": 0}
    assert screen.cases_of(session, "v1", 3) == ["c"]
    name = screen.add_without(session, "v1")
    assert session.state.suite.variant(name).system == "Know a. Be <b>kind</b>.\nKnow b."
    assert screen.add_without(session, "v1") == name
    service.calls.clear()
    session.dismiss("coverage")
    later = opened()
    later.pick(tags=("none",), off=frozenset(later.state.resolved.graders))
    assert badges(later) == BADGES
    assert marks(later)["gate"] is None
    assert not service.calls


def test_marks_outlast_an_edit_of_words_and_nothing_else(suite):
    wb.coverage(suite)
    session = opened()
    variants.set_field(session, "v1", "system", SYSTEM + "\nNew.")
    assert marks(session)["texts"]["system"] == {"text": SYSTEM, "lines": [0, 1, 2, 3]}
    assert not marks(session)["is_current"]
    variants.set_field(session, "v1", "params", "temperature: 1")
    assert marks(session) is None
    variants.discard_edit(session, "v1")
    assert marks(session)["is_current"]
    cases.set_field(session, "a", "expected", "other")
    assert marks(session) is None
    assert "have changed" in screen.coverage(session, "v1")["message"]


def test_examples_tools_and_the_users_turn(write_suite, service):
    turns = [["user", "x"], ["assistant", "1"], ["user", "y"], ["assistant", "2"]]
    variant = {
        "messages": [{"role": role, "content": text} for role, text in turns],
        "user": "Echo.\n{{ input }}",
        "tools": [{"name": "look", "description": "Looks."}],
    }
    service.answer = lambda call: call.user[-1]
    write_suite(variants={"v1": variant})
    session = opened()
    texts = check(session)["marks"]["texts"]
    assert [text["lines"] for text in texts.values()] == [[], [2], [0], [0], [1], [1], [3]]
    variants.set_field(session, "v1", "messages", [*turns[2:], turns[0], ["assistant", "3"]])
    texts = marks(session)["texts"]
    assert [texts[f"turn {at}"]["lines"] for at in range(4)] == [[1], [1], [], []]


def test_a_count_that_may_be_short_says_so():
    line = CoveredLine("A.", "system", 0, 0, 2, status="guards", cases=["a", "b"], hurts=["c"])
    badge = screen._line(line, CoverageRecord([line], has_every_case=False))["badge"]
    assert badge == "guards at least 2 cases, hurts at least 1"


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"system": "Know a."}, "has only one line"),
        ({"recorded": "expected"}, "is recorded"),
        ({"system": "Spoil c. Be kind."}, "passes no dev case"),
    ],
)
def test_plain_messages(suite, write_suite, service, variant, message):
    write_suite(cases=CASES, variants={"v1": variant})
    session = opened()
    run(session)
    service.calls.clear()
    assert screen.plan(session, "v1") is None
    assert message in screen.coverage(session, "v1")["message"]
    assert not service.calls


def test_the_cap_leaves_lines_open(suite, write_suite, service):
    model = service.model(price={"input": 1000, "output": 1000})
    write_suite(model=model, cases=CASES, variants={"v1": {"system": SYSTEM}})
    session = open_session(wb.load(suite), {"max_cost": 0.6, "concurrency": 1})
    session.load()
    assert "The calls stopped" in check(session)["message"]
    assert "could not tell" in badges(session)
    assert "untested" not in badges(session)


def test_a_captured_prompt(write_suite, service):
    service.answer = speaking(lambda call: answer(system_of(call), question_of(call)[-1]))
    Path("app.py").write_text(APP.replace("URL", service.url))
    Path("rules.txt").write_text(SYSTEM)
    write_suite(model=None, cases=CASES, variants={"v1": {"app": "app.py:answer"}})
    session = opened()
    with pytest.raises(InputError, match="run this app"):
        screen.plan(session, "v1")
    run(session)
    assert "7 lines" in screen.plan(session, "v1")["about"]
    assert check(session)["marks"]["is_captured"]
    assert badges(session)[2:6] == BADGES
    name = screen.add_without(session, "v1")
    assert run(session)._matrix.totals[name].pass_rate == 1


def test_drafts_wait_to_be_confirmed(suite, service):
    session = opened()
    screen_drafts.start(session, "v1", ["Be <b>kind</b>."])
    finish(session)
    assert "Be <b>kind</b>." in service.calls[0].user
    assert len(session.state.suite.cases) == 3
    draft = screen_drafts.drafts(session)["next"]
    fields = draft["fields"] | {"expected": "a"}
    assert screen_drafts.confirm(session, draft["id"], fields, seen=[]) == []
    screen_drafts.skip(session, screen_drafts.drafts(session)["next"]["id"])
    assert screen_drafts.drafts(session)["waiting"] == 1
    saving.save(session)
    added = wb.load(suite).cases[-1]
    assert (added.input, added.expected) == ("You are useless", "a")
    assert list(added.tags) == ["model-labelled"]
    assert screen_drafts.drafts(session)["added"] == 1


@pytest.mark.xdist_group("lab")
def test_stored_coverage_shows_follows_typing_and_leads_to_cases(notebook, suite):
    wb.coverage(suite)
    lab = notebook('import workbench as wb\nwb.Workbench(".")')
    lab.tab("Prompts")
    shown = lab.box("System").get_by_text(re.compile("^(guards|hurts|untested|edited)"))
    expect(shown).to_have_text(BADGES)
    expect(lab.app).to_contain_text("No case would notice if “Be <b>kind</b>.” in line 1 were")
    assert lab.serious_violations() == []
    lab.box("System").press("Control+End")
    lab.box("System").press_sequentially("..")
    expect(shown).to_have_text([*BADGES[:3], "edited"])
    shown.first.click()
    expect(lab.cell("v1", "a")).to_be_visible()
    expect(lab.cell("v1", "b")).to_have_count(0)
