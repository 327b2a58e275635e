"""Every kind of variant gives a tree of spans, which adds up to its cell and is stored once."""

import sqlite3
from contextlib import closing
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pytest

import workbench as wb
from tests.support.agents import agent
from workbench.core.messages import Message, ToolCall

APPS = """
import workbench as wb

def twice(input, ask):
    ask("Plan.")
    return ask(input).output

def chat(messages, ask):
    return ask([{"role": "system", "content": "Be kind."}, *messages]).output

def with_tools(input, ask):
    tools = [{"name": "look", "parameters": {"type": "object"}}]
    turns = [{"role": "user", "content": input}]
    [call] = ask(turns, tools=tools).tool_calls
    asked = {"id": call.id, "name": call.name, "arguments": call.arguments}
    turns.append({"role": "assistant", "tool_calls": [asked]})
    turns.append({"role": "tool", "tool_call_id": call.id, "content": "seen"})
    return ask(turns, tools=tools).output

def own_cost(input):
    reply = wb.Reply(input, input_tokens=1, output_tokens=2, cost=0.5)
    return {"output": reply, "transcript": [{"name": "search", "arguments": {}}]}
"""
TOOL = {"name": "look", "parameters": {"type": "object"}, "returns": "seen"}
RECORDED_TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
# Each variant, with the depth and the kind of each of its spans.
KINDS = {
    "prompt": ({"system": "Repeat."}, "model"),
    "loop": ({"tools": [TOOL]}, "step .model .tool .model"),
    "script": ({"turns": "talk"}, "step .model .model"),
    "twice": ({"app": "apps.py:twice"}, "step .model .model"),
    "kept": ({"app": "apps.py:twice", "version": "1"}, "step .model .model"),
    "chat": ({"app": "apps.py:chat", "turns": "talk"}, "step .step ..model .step ..model"),
    "with_tools": ({"app": "apps.py:with_tools"}, "step .model .tool .model"),
    "own_cost": ({"app": "apps.py:own_cost"}, "step .model .tool"),
    "recorded": ({"transcript": "said"}, "step .model"),
}


@pytest.fixture
def suite(write_suite, service):
    loop = agent([("look", {})])
    service.answer = lambda call: loop(call) if call.body.get("tools") else call.user
    Path("apps.py").write_text(APPS)
    return write_suite(
        model=service.model(price={"input": 1, "output": 10}),
        cases=[{"id": "a", "input": "a", "talk": ["one", "two"], "said": RECORDED_TURNS}],
        variants={name: keys for name, (keys, _) in KINDS.items()},
    )


def outline(spans):
    """Give the kind of each span, after a dot for each level of its depth."""
    depth = {}
    for span in spans.itertuples():
        depth[span.span_id] = depth.get(span.parent_id, -1) + 1
    return " ".join("." * depth[span.span_id] + span.kind for span in spans.itertuples())


def test_spans_form_a_tree_that_adds_up_wherever_the_run_is_read_from(suite):
    first = wb.run(suite)
    first.save("run.json")
    past = wb.history(suite).run(0)
    assert past.spans.equals(first.spans)
    assert wb.load_run("run.json").spans.equals(first.spans)
    for run in (first, wb.run(suite)):
        assert run.spans.span_id.is_unique
        for cell in run.cells.fillna({"cost": 0, "output_tokens": 0}).itertuples():
            spans = run.spans[run.spans.variant == cell.variant]
            assert outline(spans) == KINDS[cell.variant][1], cell.variant
            assert spans.cost.sum() == pytest.approx(cell.cost)
            assert spans.output_tokens.sum() == cell.output_tokens


def test_each_of_an_apps_calls_has_its_own_time_and_cost(suite):
    spans = wb.run(suite, variants="twice").spans
    calls = spans[spans.kind == "model"]
    assert list(calls.cost) == pytest.approx([0.0002, 0.0002])
    assert list(calls.name) == ["served-1"] * 2
    assert (calls.latency_ms > 0).all()


def stored_size(write_suite, turns):
    """The characters in the replies and in a saved run, neither of which is compressed."""
    talk = [f"Question {number}. " * 20 for number in range(turns)]
    variants = {"chat": {"app": "apps.py:chat", "turns": "talk"}}
    run = wb.run(write_suite(cases=[{"talk": talk}], variants=variants), store=f"store-{turns}")
    run.save("run.json")
    with closing(sqlite3.connect(f"store-{turns}/store.sqlite")) as store:
        replies = str(store.execute("SELECT * FROM replies").fetchall())
    return len(replies) + Path("run.json").stat().st_size


@pytest.mark.parametrize("is_always_the_same", [False, True])
def test_ten_times_the_turns_take_ten_times_the_space(is_always_the_same, write_suite, service):
    Path("apps.py").write_text(APPS)
    if is_always_the_same:
        service.answer = lambda call: "I see. " * 40
    assert stored_size(write_suite, 60) < 11 * stored_size(write_suite, 6)


def test_a_message_is_a_record_with_all_that_it_carries():
    asking = Message("assistant", "", tool_calls=(ToolCall("look", {"at": 1}, "c"),))
    assert asking != Message("assistant", "")
    assert replace(asking, content="Wait.").tool_calls == asking.tool_calls
    assert len({asking, replace(asking)}) == 1
    with pytest.raises(FrozenInstanceError):
        asking.content = "Other."
