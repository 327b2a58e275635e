"""The views and actions of the place Graders."""

from pathlib import Path

import pytest
import yaml
from pydantic import Field

from tests.support.judges import JUDGE, PASS
from tests.support.sessions import opened, problems, run
from workbench.graders import GRADERS
from workbench.graders.base import Grader
from workbench.live import saving
from workbench.live.graders import add
from workbench.ui import graders, judge
from workbench.ui.grader_preview import preview

CASES = [{"id": word, "input": word, "expected": word.lower()} for word in ("ant", "Bee", "Cat")]


def keys(session):
    return [each["key"] for each in graders.grader_list(session)["graders"]]


def rates(session):
    return [each["rate"] for each in graders.grader_list(session)["graders"]]


def options(session, key):
    return {option["name"]: option for option in graders.open_grader(session, key)["options"]}


def marked(session, key):
    return {
        name: each["problem"] for name, each in options(session, key).items() if each["problem"]
    }


def test_every_type_has_a_form_with_help_and_few_main_options(write_suite):
    session = opened(write_suite())
    offered = [each for group in graders.types(session) for each in group["types"]]
    assert {each["kind"] for each in offered} == set(GRADERS) - {"unsupported", "promptfoo_python"}
    for kind in GRADERS:
        key = add(session, kind)
        form = options(session, key)
        assert all(option["label"] and option["help"] for option in form.values())
        assert sum(option["is_main"] for option in form.values()) <= 4
        assert all(problem.field for problem in session.state.resolved.problems), kind
        session.undo()


def test_a_plugin_is_described_by_its_docstring_and_its_fields(write_suite, monkeypatch):
    class EndsWith(Grader):
        """The answer ends with
        the `ending`.

        More for programmers.
        """

        ending: str = Field(description="The last words.")

    monkeypatch.setitem(GRADERS._built_in, "ends_with", "")
    monkeypatch.setitem(GRADERS._loaded, "ends_with", EndsWith)
    session = opened(write_suite())
    [offer] = graders.types(session)[-1]["types"]
    assert (offer["title"], offer["sentence"]) == ("Ends with", "The answer ends with the ending.")
    option = options(session, add(session, "ends_with"))["ending"]
    assert (option["is_main"], option["help"]) == (True, "The last words.")


def test_the_preview_compares_an_edit_with_the_saved_grader(write_suite, service):
    session = opened(write_suite(cases=CASES, graders=["exact"]))
    [key] = keys(session)
    assert preview(session, key)["note"].startswith("No answer is stored")
    run(session)
    samples = preview(session, key)["samples"]
    assert [(each["title"], each["status"]) for each in samples] == [
        ("Bee", "fail"),
        ("Cat", "fail"),
        ("ant", "pass"),
    ]
    graders.type_option(session, key, "value", "[Bee, Cat]")
    edited = preview(session, key)
    [counts] = edited["variants"]
    assert (counts["passed"], counts["gained"], counts["lost"]) == (2, 2, 1)
    assert [each["was"] for each in edited["samples"]] == ["pass", "fail", "fail"]
    assert len(service.calls) == 3


def test_each_grader_has_its_own_rate_if_one_skips_cases_or_is_off(write_suite):
    cases = [CASES[0] | {"word": "x"}, *CASES[1:]]
    skipping = {"type": "contains", "value": "{{ word }}", "optional": True}
    session = opened(write_suite(cases=cases, graders=[skipping, "contains", "exact"]))
    run(session)
    assert rates(session) == ["0%", "100%", "33.3%"]
    session.pick(off=frozenset(keys(session)[1:2]))
    assert rates(session) == ["0%", "100%", "33.3%"]


def test_a_judge_s_preview_makes_no_call_and_hides_no_other_rate(write_suite, service):
    model = service.model(name="judge", price={"input": 1, "output": 1})
    session = opened(write_suite(cases=CASES, graders=["exact"], judge=model))
    run(session)
    key = add(session, "judge")
    graders.type_option(session, key, "criteria", "Is kind.")
    assert "Run would make up to 3 calls for judging, about $" in preview(session, key)["waiting"]
    assert rates(session) == ["33.3%", ""]
    assert len(service.calls) == 3
    service.answer = lambda call: PASS
    run(session)
    assert rates(session) == ["33.3%", "100%"]


def test_a_grader_that_is_not_valid_yet_counts_as_asking_the_judge(write_suite):
    session = opened(write_suite())
    add(session, "similarity")
    add(session, "latency")
    assert judge.judge(session)["asking"] == []
    key = add(session, "judge")
    assert judge.judge(session)["asking"] == ["judge"]
    judge.choose(session, 0)
    graders.type_option(session, key, "name", "Kind")
    assert judge.judge(session)["asking"] == ["Kind"]
    graders.type_option(session, key, "criteria", "Is kind.")
    assert judge.judge(session)["asking"] == ["Kind"]
    graders.type_option(session, key, "model", "openai:own")
    assert judge.judge(session)["asking"] == []


def test_a_mistake_is_marked_in_its_own_field_whatever_was_typed_last(write_suite):
    session = opened(write_suite())
    key = add(session, "latency")
    graders.type_option(session, key, "name", "Quick")
    assert marked(session, key) == {"max": "Fill this in."}
    graders.type_option(session, key, "max", "soon")
    graders.type_option(session, key, "weight", "2")
    assert list(marked(session, key)) == ["max"]


@pytest.mark.parametrize("lines", ["yes, please\n10.00", "[draft]", "{x", "{{ input }}"])
def test_phrases_are_typed_one_to_a_line(write_suite, lines):
    session = opened(write_suite(graders=["contains"]))
    graders.type_lines(session, keys(session)[0], "value", lines)
    saving.save(session)
    option = options(session, keys(session)[0])["value"]
    assert (option["control"], option["value"]) == ("lines", lines)


@pytest.mark.parametrize(("expected", "graded"), [({}, [""]), ({"expected": "a"}, ["100%", ""])])
def test_a_first_grader_can_be_added_where_cases_expect_nothing(write_suite, expected, graded):
    session = opened(write_suite(cases=[{"input": "a", **expected}, {"input": "b"}]))
    run(session)
    key = add(session, "length")
    assert rates(session) == graded
    graders.type_option(session, key, "max", "5")
    assert problems(session) == []
    assert list(session.run.cells.status) == ["pass", "pass"]


def test_graders_of_single_cases_are_counted(write_suite):
    cases = [CASES[0] | {"graders": ["contains", "json_valid"]}, CASES[1]]
    listed = graders.grader_list(opened(write_suite(cases=cases)))
    assert (listed["own_graders"], listed["cases_with_own"]) == (2, 1)


def test_a_judge_keeps_its_params_and_lends_no_price_or_header(write_suite, service):
    own = {"price": {"input": 1, "output": 2}, "headers": {"X-Team": "a"}}
    model = service.model(name="judge", params={"max_tokens": 9}, **own)
    session = opened(write_suite(judge=model, graders=[JUDGE]))
    judge.type_field(session, "id", "openai-chat:other")
    assert session.state.suite.judge.model.price is None
    judge.type_field(session, "id", "openai-chat:judge")
    assert str(session.state.draft) == ""
    judge.type_field(session, "base_url", "nowhere")
    assert list(judge.judge(session)["problems"]) == ["base_url"]
    judge.type_field(session, "base_url", f"{service.url}/v2")
    saving.save(session)
    assert yaml.safe_load(Path("suite.yaml").read_text())["judge"] == {
        "id": "openai-chat:judge",
        "base_url": f"{service.url}/v2",
        "params": {"max_tokens": 9},
    }
    judge.remove(session)
    assert "needs a judge" in judge.judge(session)["problems"]["id"]
