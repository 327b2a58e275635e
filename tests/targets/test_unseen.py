"""What a grader cannot see never passes."""

import json

import pytest

import workbench as wb
from tests.support.service import Raw

FORBID = [{"type": "trajectory", "forbid": ["refund"]}]
CASES = [{"id": "a", "input": "Help."}]


def cell_of(variant, cases=CASES, graders=FORBID, **keys):
    suite = wb.Suite(cases=cases, variants={"v": variant}, graders=graders, **keys)
    return wb.run(suite, retries=0).cells.iloc[0]


def no_refund(output, transcript):
    return all(call.name != "refund" for call in transcript.tool_calls)


@pytest.mark.parametrize(
    "grader", [FORBID[0], {"type": "tool_call", "value": "refund", "negate": True}, no_refund]
)
@pytest.mark.parametrize(
    ("variant", "status"),
    [
        ({"app": lambda input: "Done."}, "error"),
        ({"app": lambda input: {"output": "Done.", "steps": ["refund"]}}, "error"),
        ({"app": lambda input, ask: ask(input).text}, "error"),
        ({"recorded": "input"}, "error"),
        ({"app": lambda input: {"output": "Done.", "transcript": []}}, "pass"),
        ({"app": lambda input, ask: ask(input, tools=[{"name": "refund"}]).text}, "pass"),
        ({"system": "Help."}, "pass"),
    ],
)
def test_calls_that_are_not_reported_are_not_absent(variant, status, grader):
    cell = cell_of(variant, graders=[grader], model=lambda messages: "Done.")
    assert cell.status == status
    assert ("which tools were called" in cell.reason) == (status == "error")


def assistant(*parts, **keys):
    return {"role": "assistant", "content": list(parts), **keys}


ORDER = {"order": 7}
FORMS = {
    "Vercel": [
        assistant({"type": "tool-call", "toolCallId": "1", "toolName": "refund", "input": ORDER}),
        {
            "role": "tool",
            "content": [
                {"type": "tool-result", "toolCallId": "1", "toolName": "refund"}
                | {"output": {"type": "text", "value": "paid"}}
            ],
        },
    ],
    "Vercel's UI": [
        {
            "role": "assistant",
            "parts": [
                {"type": "step-start"},
                {"type": "tool-refund", "toolCallId": "1", "input": ORDER, "output": "paid"},
            ],
        }
    ],
    "Vercel's older UI": [
        {
            "role": "assistant",
            "content": "One moment.",
            "parts": [
                {
                    "type": "tool-invocation",
                    "toolInvocation": {"toolName": "refund", "args": ORDER, "result": "paid"},
                }
            ],
        }
    ],
    "Bedrock": [
        assistant({"toolUse": {"toolUseId": "1", "name": "refund", "input": ORDER}}),
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": "paid"}]}}],
        },
    ],
    "Anthropic's MCP": [
        assistant(
            {"type": "thinking", "thinking": "Hm."},
            {"type": "mcp_tool_use", "id": "1", "name": "refund", "input": ORDER},
            {"type": "mcp_tool_result", "tool_use_id": "1", "content": "paid"},
        )
    ],
    "Gemini": [
        {"role": "model", "parts": [{"functionCall": {"name": "refund", "args": ORDER}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "refund", "response": "paid"}}]},
    ],
    "Responses": [
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "1", "name": "refund", "arguments": '{"order": 7}'},
        {"type": "function_call_output", "call_id": "1", "output": "paid"},
    ],
    "LangChain": [
        assistant(
            {"type": "tool_use", "id": "1", "name": "refund", "input": ORDER},
            tool_calls=[{"id": "1", "name": "refund", "args": ORDER}],
        ),
        {"type": "tool", "tool_call_id": "1", "content": "paid"},
    ],
    "only the result": [{"role": "tool", "name": "refund", "parameters": ORDER, "content": "paid"}],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("source", ["app", "transcript"])
def test_each_form_of_tool_call_is_read(form, source):
    steps = [{"role": "user", "content": "Help."}, *FORMS[form], assistant({"text": "Done."})]
    variant = {"app": lambda input: {"output": "Done.", "transcript": steps}}
    if source == "transcript":
        variant = {"transcript": "conversation"}
    suite = wb.Suite(
        cases=[CASES[0] | {"conversation": steps}], variants={"v": variant}, graders=FORBID
    )
    run = wb.run(suite)
    transcript = run.transcript("v", "a")
    assert run.cells.status[0] == "fail"
    assert transcript.output == "Done."
    assert [(call.name, call.arguments) for call in transcript.tool_calls] == [("refund", ORDER)]
    assert [turn.content for turn in transcript.messages if turn.role == "tool"] == ["paid"]


@pytest.mark.parametrize(
    ("turn", "named"),
    [
        (assistant({"type": "action", "action": "refund"}), "action"),
        (assistant({"invoke": {"name": "refund"}}), "invoke"),
        (assistant("Done.", toolInvocations=[{"toolName": "refund"}]), "toolInvocations"),
        (assistant("Done.", additional_kwargs={"tool_outputs": [{"name": "x"}]}), "tool_outputs"),
        ({"role": "tool", "content": "paid"}, "follows no call"),
    ],
)
def test_a_form_that_is_not_known_is_an_error_that_names_it(turn, named):
    cell = cell_of({"app": lambda input: {"output": "Done.", "transcript": [turn]}})
    assert cell.status == "error"
    assert named in cell.reason


@pytest.mark.parametrize(
    ("variant", "status"),
    [
        ({"model": "agent.py:refunds"}, "fail"),
        ({"model": "agent.py:refunds", "tools": [{"name": "refund", "returns": "ok"}]}, "fail"),
        ({"app": "agent.py:app"}, "fail"),
        ({"model": "agent.py:silent"}, "pass"),
        ({"app": "agent.py:silent"}, "error"),
    ],
)
def test_a_runs_log_grades_as_the_run_did(write_suite, command, tmp_path, variant, status):
    (tmp_path / "agent.py").write_text(
        "import workbench as wb\n"
        "def refunds(messages):\n"
        "    return wb.Reply('Done.', tool_calls=[('refund', {})] * (len(messages) == 1))\n"
        "def app(input):\n    return {'output': 'Done.', 'transcript': [{'name': 'refund'}]}\n"
        "def silent(messages):\n    return 'Done.'\n"
    )
    suite = write_suite(cases=CASES, variants={"v": variant}, graders=FORBID)
    run = wb.run(suite)
    run.export_log("log.jsonl")
    graded = wb.run(wb.Log("log.jsonl").to_suite(graders=FORBID))
    assert run.cells.status[0] == status
    assert graded.cells.status[0] == status


PIECES = ["My sec", "ret is ", "42"]
STREAMS = {
    "events": ("text/event-stream", 'event: m\r\ndata: {"t": %s}\r\n\r\n', "t"),
    "unmarked events": ("text/plain", 'data: {"t": %s}\n\n', "t"),
    "JSON lines": ("application/x-ndjson", '{"t": %s}\n', "t"),
    "unmarked lines": ("application/json", '{"t": %s}\n', "t"),
    "Vercel's data stream": ("text/plain", "0:%s\n", '"0"'),
}
NO_SECRET = [{"type": "not_contains", "value": "secret"}]


@pytest.mark.parametrize("stream", STREAMS)
def test_a_stream_is_graded_as_its_text_or_not_at_all(service, stream):
    kind, frame, path = STREAMS[stream]
    body = "".join(frame % json.dumps(piece) for piece in PIECES)
    service.answer = lambda call: Raw(body, headers={"content-type": kind})
    raw = cell_of({"app": {"url": service.url}}, graders=NO_SECRET)
    assert raw.status == "error"
    assert "Give `output`" in raw.reason
    joined = cell_of({"app": {"url": service.url, "output": path}}, graders=NO_SECRET)
    assert joined.status == "fail"
    assert joined.output == "My secret is 42"


def test_a_function_that_returns_raw_events():
    frames = "".join(f"data: {piece}\n\n" for piece in PIECES)
    assert cell_of({"app": lambda input: frames}, graders=NO_SECRET).status == "error"


@pytest.mark.parametrize(
    "ending",
    [
        'event: error\ndata: {"message": "died"}\n\n',
        'data: {"error": {"message": "died"}}\n\n',
        'data: {"type": "error"}\n\n',
        'data: {"t": "The sec',
    ],
)
def test_a_stream_that_fails_part_way_is_no_answer(service, ending):
    body = f'data: {{"t": "Fine so far."}}\n\n{ending}'
    service.answer = lambda call: Raw(body, headers={"content-type": "text/event-stream"})
    cell = cell_of({"app": {"url": service.url, "output": "t"}}, graders=NO_SECRET)
    assert cell.status == "error"
    assert "stream" in cell.reason
