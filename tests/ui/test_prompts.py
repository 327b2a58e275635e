"""The views and actions of the place Prompts."""

import threading
from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support.service import failure
from tests.support.sessions import finish, opened, problems, replace_in, run, write
from workbench.core.errors import InputError
from workbench.live import saving
from workbench.ui.prompts import ACTIONS, VIEWS

CASES = [{"id": c, "input": c, "expected": c} for c in "abcdefghij"]


def act(session, action, **args):
    return ACTIONS[f"prompt.{action}"](session, **{"name": "v1"} | args)


def form(session, name="v1"):
    return VIEWS["prompt"](session, name=name)


def trial(session, cases="failing", name="v1"):
    return VIEWS["prompt.trial"](session, name=name, cases=cases, most_rows=50)


def type_in(session, text, field="system", name="v1"):
    value = {"text": text, "started_from": form(session, name)["started_from"][field]}
    act(session, "text", name=name, field=field, value=value)


def tried(session, cases="failing", name="v1"):
    act(session, "try", name=name, cases=cases)
    finish(session)
    return trial(session, cases, name)


def saved_keys(session):
    saving.save(session)
    return yaml.safe_load(Path("suite.yaml").read_text())


@pytest.fixture
def misses(write_suite, service):
    """A suite whose prompt lists the cases that it gets wrong."""
    service.answer = lambda call: "?" if call.user in call.system.split() else call.user
    write({"v1.txt": "a b c\n"})
    model = service.model(price={"input": 0, "output": 1000})
    write_suite(cases=CASES, model=model, variants={"v1": {"system": {"file": "v1.txt"}}})


@pytest.fixture
def session(misses):
    wb.run(".")
    return opened()


@pytest.mark.parametrize(
    ("text", "cases", "headline", "advice"),
    [
        ("c", "failing", "fixes 2 of these 3.", "Run the other 7 to see whether it breaks any."),
        ("c d", "all", "fixes 2 and breaks 1 of these 10.", ""),
        ("a b c d", "all", "breaks 1 of these 10.", ""),
        ("c b a", ["a", "b"], "fixes none of these 2.", "Run the other 8"),
        ("c", ["d", "e"], "passes 2 of these 2.", "Run the other 8"),
        ("d", ["d"], "breaks this case.", "Run the other 9"),
        ("d", ["a"], "fixes this case.", "Run the other 9"),
    ],
)
def test_a_try_is_compared_on_its_own_cases(session, text, cases, headline, advice):
    type_in(session, text)
    view = tried(session, cases)
    assert view["headline"] == f"Your edit {headline}"
    assert view["advice"].startswith(advice)


def test_try_says_what_it_will_cost_and_makes_just_those_calls(session, service):
    assert trial(session)["price"] == "no new calls"
    type_in(session, "c")
    assert (trial(session)["calls"], trial(session)["price"]) == ("3 calls", "about $0.030")
    service.calls.clear()
    assert tried(session)["price"] == "no new calls"
    assert sorted(call.user for call in service.calls) == list("abc")
    with pytest.raises(InputError, match="no such case"):
        act(session, "try", cases=[])


def test_what_a_whole_run_breaks_joins_the_failing_cases(session):
    type_in(session, "j")
    run(session)
    assert trial(session)["headline"] == "Your edit fixes 3 and breaks 1 of these 4."
    assert trial(session, ["a"])["advice"] == "It breaks 1 other case."


def test_before_any_run_a_few_cases_are_tried_and_stay(misses):
    session = opened()
    type_in(session, "c")
    assert trial(session)["calls"] == "10 calls"
    view = tried(session)
    assert [row["id"] for row in view["rows"]] == list("acegi")
    assert view["headline"] == "Your edit fixes 1 of these 5."
    assert [item["rate"] for item in VIEWS["prompt.list"](session)["items"]] == [""]


def test_a_text_typed_during_a_try_shows_none_of_its_results(session, service):
    type_in(session, "c")
    tried(session, ["a"])
    allowed = threading.Event()
    service.answer = lambda call: allowed.wait() and call.user
    act(session, "try", cases="failing")
    type_in(session, "b")
    during = trial(session)
    allowed.set()
    finish(session)
    for view in (during, trial(session)):
        assert view["headline"] == ""
        assert [row["edit"]["status"] for row in view["rows"]] == ["pending"] * 3


def test_an_error_is_no_failure_and_shows_its_cause(session, service):
    service.answer = lambda call: failure(400, "no such thing") if call.user == "a" else call.user
    type_in(session, "c")
    view = tried(session)
    assert view["headline"] == "Your edit fixes 2 of the 2 with a result."
    assert "no such thing" in view["error"]


def test_a_hidden_or_invalid_edit_is_not_tried(session):
    type_in(session, "{inptu}", "user")
    with pytest.raises(InputError, match="Fix the marked fields"):
        act(session, "try", cases="all")
    type_in(session, "Say {{ input }}", "user")
    session.pick(hidden=frozenset({"v1"}))
    assert trial(session)["obstacle"] == "v1 is hidden in Results."
    act(session, "show")
    assert trial(session)["obstacle"] == ""


def test_the_open_variant_is_an_edited_one_or_else_the_last(session):
    ACTIONS["prompt.copy"](session, source="v1", name="other")
    saving.save(session)
    assert form(session, "")["name"] == "other"
    type_in(session, "a b\nMore.")
    view = form(session, "gone")
    assert (view["name"], view["file"], view["unsaved_lines"]) == ("v1", "v1.txt", 2)
    assert form(session, "v1 (edited)")["name"] == "v1"
    assert act(session, "rename", new_name="first") == "first"
    assert tried(session, name="first")["headline"] == "Your edit fixes 1 of these 3."
    sides = VIEWS["prompt.comparison"](session, name="first")
    assert sides["old"]["text"].startswith("system: a b c\n")
    assert sides["new"]["text"].startswith("system: a b\nMore.\n")


def test_typing_on_through_a_save_is_no_conflict_but_a_change_on_disk_is(session):
    def type_on(text):
        act(session, "text", field="system", value={"text": text, "started_from": "a b c"})

    type_on("a b c d")
    saving.save(session)
    type_on("a b c d e")
    assert problems(session) == []
    replace_in("v1.txt", "a b", "x")
    saving.follow_files(session)
    type_on("a b c d e f")
    assert "also changed on disk" in form(session)["problems"]["system"]


def test_params_are_typed_one_at_a_time_and_marked_one_at_a_time(write_suite):
    write_suite(params={"temperature": 0.3, "max_completion_tokens": 9, "user": "007"})
    session = opened()
    assert form(session)["params"]["limit"] == {"key": "max_completion_tokens", "text": "9"}
    assert form(session)["params"]["further"] == [{"key": "user", "text": "007"}]
    act(session, "param", key="temperature", value="")
    act(session, "param", key="temperature", value="0.3")
    assert form(session)["kind"] == "saved"

    act(session, "add_pair", field="params", key="temprature", value="1")
    assert form(session)["params"]["at_fault"] == "temprature"
    session.undo()
    act(session, "param", key="temperature", value="0,7")
    assert form(session)["params"]["at_fault"] == "temperature"
    act(session, "param", key="temperature", value="0")
    act(session, "param", key="stop", value="[END, 'no']")
    assert saved_keys(session)["params"] == {
        "temperature": 0,
        "max_completion_tokens": 9,
        "user": "007",
        "stop": ["END", "no"],
    }


def test_a_server_and_its_key_stay_only_with_the_same_provider(write_suite, service):
    model = service.model(api_key_env="MY_KEY")
    write_suite(model=model | {"price": {"input": 1, "output": 2}})
    session = opened()
    assert VIEWS["prompt.suite_models"](session)[0]["price"] == "$1.00 in · $2.00 out"
    act(session, "model", model_id="openai-chat:other")
    assert yaml.safe_load(form(session)["fields"]["model"]) == model | {"id": "openai-chat:other"}
    act(session, "model", model_id="local")
    assert form(session)["fields"]["model"] == "local"


def test_known_models_have_their_list_prices(session):
    prices = {each["id"]: each["price"] for each in VIEWS["prompt.known_models"](session)}
    assert prices["openai:gpt-4o"] == "$2.50 in · $10.00 out"
    assert not any("embedding" in model for model in prices)


PROPERTIES = {
    "order": {"type": "integer", "minimum": 1},
    "size": {"type": "string", "enum": ["1", "big, very"]},
    "note": {"type": ["string", "null"], "enum": ["a", None]},
}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["order"], "title": "T"}


@pytest.mark.parametrize(
    "shape",
    [
        lambda name, schema: {"name": name, "parameters": schema, "strict": True},
        lambda name, schema: {"name": name, "input_schema": schema, "cache_control": {"a": 1}},
        lambda name, schema: {"type": "function", "function": {"name": name, "parameters": schema}},
    ],
)
def test_a_tools_form_keeps_all_that_it_does_not_show(write_suite, shape):
    built_in = {"type": "web_search"}
    write_suite(variants={"v1": {"tools": [built_in, shape("find", SCHEMA) | {"returns": "ok"}]}})
    session = opened()
    rows = form(session)["tools"][1]["rows"]
    assert [row["choices"] for row in rows] == ["", '1, "big, very"', None]
    assert [row["others"] for row in rows] == [["minimum"], [], ["type", "enum"]]

    act(session, "tool", tool=1, key="name", value="look_up")
    act(session, "row", tool=1, row=0, column="name", value="number")
    act(session, "row", tool=1, row=0, column="choices", value="1, 2")
    act(session, "row", tool=1, row=1, column="choices", value='1, "big, very", true')
    with pytest.raises(InputError, match="another row is named size"):
        act(session, "row", tool=1, row=0, column="name", value="size")
    with pytest.raises(InputError, match="not of this type"):
        act(session, "row", tool=1, row=1, column="type", value="integer")
    properties = {
        "number": PROPERTIES["order"] | {"enum": [1, 2]},
        "size": {"type": "string", "enum": ["1", "big, very", "true"]},
        "note": PROPERTIES["note"],
    }
    schema = SCHEMA | {"properties": properties, "required": ["number"]}
    tools = saved_keys(session)["variants"]["v1"]["tools"]
    assert tools == [built_in, shape("look_up", schema) | {"returns": "ok"}]


def test_an_output_schema_is_made_in_its_table(session):
    act(session, "add_schema")
    act(session, "row", tool=None, row=0, column="name", value="label")
    act(session, "add_row", tool=None)
    act(session, "row", tool=None, row=1, column="type", value="array")
    act(session, "row", tool=None, row=1, column="required", value=False)
    act(session, "remove_row", tool=None, row=0)
    session.undo()
    assert saved_keys(session)["params"]["schema"] == {
        "type": "object",
        "properties": {
            "label": {"type": "string"},
            "field_1": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["label"],
    }


def test_text_that_no_form_can_show_is_left_as_it_was_typed(session):
    type_in(session, "- name: [", "tools")
    assert form(session)["tools"] is None
    with pytest.raises(InputError, match="Edit it as text"):
        act(session, "add_tool")
    assert form(session)["fields"]["tools"] == "- name: ["


def test_an_app_has_a_config_and_a_recorded_variant_has_nothing(write_suite):
    write({"app.py": "def answer(input, config):\n    return input\n"})
    app = {"app": "app.py:answer", "config": {"k": 3, "index": {"name": "a"}}}
    cases = [{"input": "a", "old": "a"}]
    write_suite(cases=cases, variants={"v1": app, "old": {"recorded": "old"}})
    session = opened()
    assert (form(session, "old")["kind"], form(session, "old")["fields"]) == ("recorded", {})
    assert form(session, "")["variables"] == [["input", "a"]]
    act(session, "pair", field="config", key="k", value="5")
    assert saved_keys(session)["variants"]["v1"]["config"] == {"k": 5, "index": {"name": "a"}}
