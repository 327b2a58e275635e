"""The steps that finished before a call failed."""

import pytest

import workbench as wb
from tests.support.agents import agent
from tests.support.service import failure
from workbench.core.trace import steps_of

KEY = "sk-abcdefghijklmnopqrstuvwx"
HOURS = {"name": "hours", "description": "Hours.", "parameters": {"type": "object"}, "returns": "9"}


def failing_on(word):
    return lambda call: failure(500) if word in call.user else f"re {call.user}"


def said(run):
    [cell] = run._cells
    return [step.message.content for step in steps_of(cell.transcript.spans)]


def run_of(service, variant, case="go", **options):
    suite = wb.Suite(cases=[case], variants={"v1": variant}, model=service.model())
    return wb.run(suite, retries=0, **options)


def test_a_tool_loop_keeps_its_steps_and_they_are_no_answer(service):
    calling = agent([("hours", {})])
    service.answer = lambda call: calling(call) if len(service.calls) == 1 else failure(500)
    run = run_of(service, {"tools": [HOURS]})
    assert [span.kind for span in run._cells[0].transcript.spans] == ["model", "tool"]
    assert said(run) == ["go", "", "9"]
    [row] = run.cells.to_dict("records")
    assert (row["status"], row["tool_calls"]) == ("error", [])
    assert run._matrix.totals["v1"].cost is None
    assert run.spans.empty
    with pytest.raises(wb.InputError, match="no answer"):
        run.transcript("v1", row["case_id"])
    assert run.regrade([{"type": "tool_call", "value": "hours"}])._cells[0].status == "error"
    run.save("run.json")
    for again in wb.load_run("run.json"), wb.history(run.suite).run():
        [cell] = again._cells
        assert (cell.status, cell.reply, cell.transcript) == ("error", None, None)


def test_a_conversation_keeps_its_earlier_turns(service):
    service.answer = failing_on("two")
    run = run_of(service, {"turns": "turns"}, {"turns": ["one", "two"]})
    assert said(run) == ["one", "re one"]


def asks_twice(input, ask):
    ask(f"{input} first")
    return ask(f"{input} second").output


def test_an_app_keeps_its_calls_in_any_turn(service):
    service.answer = failing_on("two second")
    assert said(run_of(service, {"app": asks_twice}, "two")) == ["two", "two first", "re two first"]
    run = run_of(service, {"app": asks_twice, "turns": "turns"}, {"turns": ["one", "two"]})
    assert said(run)[0] == "one"
    assert said(run)[-4:] == ["re one second", "two", "two first", "re two first"]


def test_an_app_that_times_out_keeps_its_calls_without_keys(service, monkeypatch):
    def stalls(input, ask):
        ask(f"use {KEY}")
        service.closing.wait()

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    service.answer = lambda call: "fine"
    run = run_of(service, {"app": stalls}, timeout=1)
    assert said(run) == ["go", "use [key]", "fine"]


def test_a_holdout_case_shows_them_only_if_asked(service):
    service.answer = failing_on("second")
    cases = [{"input": "a", "expected": "x"}, {"input": "b", "expected": "x", "split": "holdout"}]
    suite = wb.Suite(cases=cases, variants={"v1": {"app": asks_twice}}, model=service.model())
    options = {"retries": 0, "min_pass_rate": 0.5}
    assert all(cell.transcript for cell in wb.gate(suite, show_holdout=True, **options).run._cells)
    assert "b first" not in wb.gate(suite, **options)._repr_html_()
