"""Containers, forms of messages, tokens and bad input."""

import csv
import gzip
import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.traces import chat, generation, otlp, pairs, said, span, written
from workbench.traces import json_stream


def only_row(content, name="traces.json"):
    [row] = wb.read_traces(written(content, name)).itertuples()
    return row


def lang(kind, **keys):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": keys}


ARGS = {"city": "Oslo"}
ASKED = {"role": "user", "content": "Oslo?"}
SYSTEM = {"role": "system", "content": "Be brief."}
FUNCTION = {"name": "weather", "arguments": json.dumps(ARGS)}
FORMS = {
    "chat": (
        {
            "messages": [
                SYSTEM,
                ASKED,
                {
                    "role": "assistant",
                    "content": None,
                    "tool_calls": [{"id": "c", "function": FUNCTION}],
                },
                {"role": "tool", "tool_call_id": "c", "content": "sun"},
            ]
        },
        {"choices": [{"message": {"role": "assistant", "content": "Sunny."}}]},
    ),
    "responses": (
        {
            "instructions": "Be brief.",
            "input": [
                ASKED,
                {"type": "reasoning", "summary": []},
                {"type": "function_call", "call_id": "c", **FUNCTION},
                {"type": "function_call_output", "call_id": "c", "output": "sun"},
            ],
        },
        {
            "output": [
                {
                    "type": "message",
                    "role": "assistant",
                    "content": [{"type": "output_text", "text": "Sunny."}],
                }
            ]
        },
    ),
    "anthropic": (
        {
            "system": [{"type": "text", "text": "Be brief."}],
            "messages": [
                ASKED,
                {
                    "role": "assistant",
                    "content": [{"type": "tool_use", "id": "c", "name": "weather", "input": ARGS}],
                },
                {
                    "role": "user",
                    "content": [{"type": "tool_result", "tool_use_id": "c", "content": "sun"}],
                },
            ],
        },
        [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Sunny."}],
    ),
    "gemini": (
        {
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "contents": [
                {"parts": [{"text": "Oslo?"}]},
                {"role": "model", "parts": [{"functionCall": {"name": "weather", "args": ARGS}}]},
                {
                    "role": "user",
                    "parts": [
                        {"functionResponse": {"name": "weather", "response": {"text": "sun"}}}
                    ],
                },
            ],
        },
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "Sunny."}]}}]},
    ),
    "bedrock": (
        {
            "system": [{"text": "Be brief."}],
            "messages": [
                {"role": "user", "content": [{"text": "Oslo?"}]},
                {
                    "role": "assistant",
                    "content": [{"toolUse": {"toolUseId": "c", "name": "weather", "input": ARGS}}],
                },
                {
                    "role": "user",
                    "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "sun"}]}}],
                },
            ],
        },
        {"output": {"message": {"role": "assistant", "content": [{"text": "Sunny."}]}}},
    ),
    "langchain": (
        {
            "messages": [
                [
                    lang("SystemMessage", content="Be brief."),
                    {"type": "human", "data": {"content": "Oslo?"}},
                    lang(
                        "AIMessageChunk",
                        content="",
                        tool_calls=[{"id": "c", "name": "weather", "args": ARGS}],
                    ),
                    lang("ToolMessage", content="sun", tool_call_id="c"),
                ]
            ]
        },
        {"generations": [[{"text": "Sunny.", "message": lang("AIMessage", content="Sunny.")}]]},
    ),
    "vercel": (
        [
            SYSTEM,
            ASKED,
            {
                "role": "assistant",
                "content": [
                    {"type": "tool-call", "toolCallId": "c", "toolName": "weather", "input": ARGS}
                ],
            },
            {
                "role": "tool",
                "content": [
                    {
                        "type": "tool-result",
                        "toolCallId": "c",
                        "toolName": "weather",
                        "output": {"type": "text", "value": "sun"},
                    }
                ],
            },
        ],
        "Sunny.",
    ),
}


def assert_is_the_weather_talk(row):
    assert (row.input, row.output, row.tools) == ("Oslo?", "Sunny.", ["weather"])
    assert [turn["content"] for turn in row.transcript] == [
        "Be brief.",
        "Oslo?",
        "",
        "sun",
        "Sunny.",
    ]
    assert row.transcript[2]["tool_calls"][0]["function"] == FUNCTION


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_messages_in_each_container(form):
    request, response = FORMS[form]
    assert_is_the_weather_talk(only_row([generation("t", request, response)]))
    run = {"id": "r", "run_type": "llm", "inputs": request, "outputs": {"output": response}}
    assert_is_the_weather_talk(only_row(run, "runs.jsonl"))
    attributes = {
        "openinference.span.kind": "LLM",
        "input.value": request,
        "output.value": response,
    }
    assert_is_the_weather_talk(only_row(otlp(span("a", attributes))))


EVENTS = [
    ("gen_ai.system.message", {"content": "Be brief."}),
    ("gen_ai.user.message", {"content": "Oslo?"}),
    ("gen_ai.assistant.message", {"tool_calls": [{"id": "c", "function": FUNCTION}]}),
    ("gen_ai.tool.message", {"id": "c", "content": "sun"}),
    ("gen_ai.choice", {"index": 0, "message": {"content": "Sunny."}}),
    (
        "gen_ai.evaluation.result",
        {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.value": 4},
    ),
]


def test_messages_as_events_of_a_span_or_as_log_records():
    attributes = {"gen_ai.operation.name": "chat"}
    logs = [
        {
            "timeUnixNano": "1",
            "traceId": "t1",
            "spanId": "a",
            "eventName": name,
            "body": {"kvlistValue": {"values": pairs(body)}},
        }
        for name, body in EVENTS
    ]
    logged = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]})
    for text in (
        otlp(span("a", attributes, events=EVENTS)),
        f"{logged}\n{otlp(span('a', attributes))}",
    ):
        row = only_row(text)
        assert_is_the_weather_talk(row)
        assert row.scores == {"tone": 4}


def test_indexed_messages_are_in_the_order_of_their_numbers():
    attributes = {"gen_ai.request.model": "m", "gen_ai.completion.0.content": '{"a":1}'}
    for index in sorted(range(11), key=str):
        attributes[f"gen_ai.prompt.{index}.role"] = ("user", "assistant")[index % 2]
        attributes[f"gen_ai.prompt.{index}.content"] = f"turn {index}"
    row = only_row(otlp(span("a", attributes)))
    assert (row.input, row.output) == ("turn 10", '{"a":1}')


@pytest.mark.parametrize("answer", ['[{"text": "a"}]', '[{"type": "file"}]', '{"message": "a"}'])
def test_an_answer_in_json_is_not_taken_for_messages(answer):
    response = {"role": "assistant", "content": answer}
    assert only_row([generation("t", "Q", response)]).output == answer


def test_calls_that_each_send_only_what_is_new_make_one_conversation():
    call = {"type": "function_call", "call_id": "c", **FUNCTION}
    result = {"type": "function_call_output", "call_id": "c", "output": "sun"}
    first = generation("t", {"instructions": "Be brief.", "input": "Oslo?"}, {"output": [call]})
    assert_is_the_weather_talk(only_row([first, generation("t", [result], "Sunny.", second=2)]))


def test_tokens_are_counted_once_however_spans_nest():
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "ask_expert"}
    row = only_row(
        otlp(
            span(
                "agent",
                {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 111},
                end=9,
            ),
            span("wrapper", chat("Q", "Wait.", 1), parent="agent", start=2),
            span("call", chat("Q", "Wait.", 1), parent="wrapper", start=2),
            span("tool", tool, parent="call", start=3),
            span("expert", chat("Inner", "Inner answer", 10), parent="tool", start=7),
            span("last", chat("Q", "Done.", 100), parent="agent", start=5),
        )
    )
    assert (row.input, row.output, row.tools) == ("Q", "Done.", ["ask_expert"])
    assert (row.input_tokens, row.latency_ms) == (111, 8000)


def test_an_export_of_observations_as_csv_with_its_scores():
    Path("export").mkdir()
    tables = {
        "observations": {
            "id": "o",
            "trace_id": "t",
            "type": "GENERATION",
            "start_time": "2026-01-01 00:00:00.000000",
            "end_time": "2026-01-01 00:00:00.250000",
            "parent_observation_id": "",
            "session_id": "s",
            "input": json.dumps([ASKED]),
            "output": "Sunny.",
            "provided_model_name": "m",
            "usage_details": '{"input": 5, "input_cached_tokens": 20, "output": 3, "total": 28}',
            "cost_details": '{"total": 0.5}',
            "tone": '["warm"]',
        },
        "scores": {"trace_id": "t", "name": "thumbs", "value": "0", "data_type": "BOOLEAN"},
    }
    for name, keys in tables.items():
        with Path(f"export/{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([keys, keys.values()])
    [row] = wb.read_traces("export").itertuples()
    assert (row.session_id, row.input, row.output, row.model) == ("s", "Oslo?", "Sunny.", "m")
    assert (row.input_tokens, row.output_tokens, row.cost, row.latency_ms) == (25, 3, 0.5, 250)
    assert row.scores == {"tone": "warm", "thumbs": 0}


def test_a_runs_session_is_its_thread_and_not_its_project():
    root = {
        "id": "r",
        "run_type": "chain",
        "session_id": "project",
        "prompt_tokens": 7,
        "inputs": {"question": "Oslo?"},
        "outputs": {"answer": "Sunny!"},
        "extra": {"metadata": {"thread_id": "talk"}},
        "feedback_stats": {"ok": {"n": 2, "avg": 0.5}},
    }
    call = {
        "id": "c",
        "run_type": "llm",
        "parent_run_id": "r",
        "prompt_tokens": 7,
        "inputs": {"prompts": ["Context: sun. Oslo?"]},
        "outputs": {"generations": [[{"text": "Sunny.", "generation_info": None}]]},
    }
    row = only_row([call, root])
    assert (row.session_id, row.input, row.output) == ("talk", "Oslo?", "Sunny!")
    assert (row.input_tokens, row.scores) == (7, {"ok": 0.5})
    assert [turn["content"] for turn in row.transcript] == ["Context: sun. Oslo?", "Sunny!"]


def numbered(count):
    return [span("a", chat(f"Q{n} é", f"A{n}"), trace=f"t{n}", start=n + 1) for n in range(count)]


@pytest.mark.parametrize("window", [32, 700, 2**20])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_is_laid_out(window, encoding, monkeypatch):
    monkeypatch.setattr(json_stream, "_WINDOW", window)
    spans = numbered(9)
    whole = json.dumps(json.loads(otlp(*spans)), indent=2, ensure_ascii=False)
    for text in (whole, otlp(*spans), "\r\n".join(map(otlp, spans))):
        Path("t.json.gz").write_bytes(gzip.compress(text.encode(encoding)))
        table = wb.read_traces("t.json.gz")
        assert list(table.input) == [f"Q{n} é" for n in range(9)]
        assert table.attrs["warnings"] == []


def test_broken_traces_are_named_and_the_rest_is_read(caplog):
    odd = chat("Q", "A") | {
        "gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "hologram"}]}]
    }
    cut = chat("Q", "A") | {"gen_ai.input.messages": json.dumps([said("user", "Q" * 99)])[:90]}
    lines = [
        otlp(span("a", odd, trace="odd")),
        otlp(span("a", chat("Q", "A"), trace="torn")),
        otlp(span("b", chat("Q", "A"), trace="torn"))[:150],
        otlp(*numbered(2)),
        otlp(span("a", cut, trace="cut")),
        otlp(span("a", chat("Q", "A"), trace="circle", parent="a")),
        otlp(span("a", chat("Q", "A"), trace="late") | {"startTimeUnixNano": "soon"}),
        otlp(span("a", {"gen_ai.operation.name": "chat"}, trace="hidden")),
        otlp(span("a", {"http.method": "GET"}, trace="ping")),
    ]
    table = wb.read_traces(written("\n".join(lines)))
    assert list(table.trace_id) == ["t0", "t1"]
    broken, hidden, ping = table.attrs["warnings"]
    assert "5 (torn, late, odd, cut, circle)" in broken
    assert "In torn, the JSON on line 3 is not valid" in broken
    assert "1 (hidden). To record it, set OTEL_INSTRUMENTATION_GENAI_CAPTURE" in hidden
    assert "no model call, left out: 1 (ping)" in ping
    assert broken in caplog.text
    with pytest.raises(wb.InputError, match="a part of the kind 'hologram' cannot be read"):
        wb.read_traces(written(lines[0]))


@pytest.mark.parametrize("count", ["1,200", "1.200"])
def test_a_count_that_a_spreadsheet_respelled_is_not_misread(count):
    with pytest.raises(wb.InputError, match=r"not a (whole )?number"):
        wb.read_traces(written([generation("t", "Q", "A", inputUsage=count)]))


def test_text_around_a_document_is_passed_over():
    text = json.dumps([generation("t", "Q", "A")], indent=1)
    assert only_row(f"Exporting...\n{text}\nDone.").output == "A"


def test_a_download_that_broke_off_keeps_its_whole_traces():
    table = wb.read_traces(written(otlp(*numbered(3))[:-60]))
    assert list(table.trace_id) == ["t0", "t1"]
    [warning] = table.attrs["warnings"]
    assert "Broken traces, left out: 1 (t2)" in warning


def test_each_torn_line_is_reported_once():
    torn = [otlp(span("a", chat("Q", "A"), trace=name))[:150] for name in ("one", "two")]
    table = wb.read_traces(written("\n".join([*torn, '{"resourceSp', otlp(*numbered(2))])))
    broken, stray = table.attrs["warnings"]
    assert "2 (one, two)" in broken
    assert "2 (line 1, line 2)" in broken
    assert "1 (line 3)" in stray


def test_a_file_in_no_known_form_is_refused_with_what_it_holds(command, write_suite):
    path = written({"events": [1], "vendor": "x"}, "other.jsonl")
    with pytest.raises(
        wb.InputError, match=r"other\.jsonl.*keys events, vendor\. The formats that"
    ):
        wb.read_traces(path)
    for name in ("grade", "mine"):
        result = command(name, write_suite(), path)
        assert result.code == 2
        assert "'events, vendor'" in result.err
