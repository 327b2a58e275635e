"""Traces that real frameworks and real instrumentation made."""

import os
import subprocess
import sys

import pytest

import workbench as wb
from tests.conftest import ROOT, needs_framework
from tests.support.agent_service import speaking, weather_model

PUBLIC = {
    "openai-agents": (
        "What's the weather in Tokyo?",
        ["get_weather"],
        "The weather in Tokyo is currently sunny.",
        140,
        44,
    ),
    "langgraph": (
        "Search the web for 'example' and summarize.",
        ["Web-Search"],
        'The search for "example"',
        168,
        66,
    ),
    "claude-agent": (
        "What's the weather like in Berlin and New York?",
        ["mcp__weather__get_weather"] * 2,
        "Great! Here's the current weather",
        34,
        232,
    ),
    "google-adk": ("hi", ["say_hello"], "Hello Langfuse", 67, 9),
    "pydantic-ai": (
        "Now write a funny joke",
        [
            "get_pun_suggestion",
            "get_dad_joke_suggestion",
            "get_one_liner_suggestion",
            "final_result",
        ],
        "Why do programmers hate nature?",
        1315,
        209,
    ),
    "jaeger": ("list all Helm releases", ["helm_list_releases"], "There are two Helm", 3776, 130),
    "tempo": ("list all helm releases", ["helm_list_releases"], "There are two Helm", 4648, 129),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_trace_gives_its_right_values(name, data, command, service):
    asked, tools, answer, *tokens = PUBLIC[name]
    [path] = (data / "traces").glob(f"*/{name}*.json")
    [row] = wb.read_traces(path).itertuples()
    assert row.input.startswith(asked)
    assert row.output.startswith(answer)
    assert row.tools == tools
    assert [row.input_tokens, row.output_tokens] == tokens

    assert command("init", path, "--out", "new").code == 0
    suite = wb.load("new")
    [cell] = wb.run(suite.select(variants=["production"])).cells.itertuples()
    assert cell.output == row.output
    sent = suite.render("v1", **suite.cases[0].fields)
    assert [(turn["role"], turn["content"].strip()) for turn in sent][-1] == (
        row.transcript[-2]["role"],
        row.transcript[-2]["content"].strip(),
    )


def record(way, service, folder):
    needs_framework("openinference")
    service.answer = speaking(weather_model)
    script = ROOT / "tests/fixtures/agents/record_traces.py"
    exporting = ("OTEL_", "LANGSMITH_", "LANGCHAIN_", "LOGFIRE_")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(exporting)}
    environment["MODEL_URL"] = service.url
    subprocess.run([sys.executable, script, way, folder], env=environment, check=True)
    return sorted(folder.glob("*.json*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "way",
    [
        *("pydantic-ai", "twice-over", "langsmith", "openllmetry-chat", "openllmetry-responses"),
        *("openinference-chat", "openinference-responses", "openinference-langgraph"),
    ],
)
def test_spans_of_real_instrumentation(way, service, tmp_path):
    files = record(way, service, tmp_path)
    assert files
    for file in files:
        table = wb.read_traces(file)
        assert table.attrs["warnings"] == []
        assert list(table.input) == ["Oslo", "Lima"]
        assert list(table.output) == ["sunny in Oslo", "sunny in Lima"]
        for row in table.itertuples():
            assert row.tools == ["weather"]
            assert (row.model, row.input_tokens, row.output_tokens) == ("m", 200, 20)
            roles = [turn["role"] for turn in row.transcript]
            assert roles == ["system", "user", "assistant", "tool", "assistant"]
            assert row.transcript[0]["content"].startswith("You report the weather.")
            assert row.transcript[3]["content"] == row.output


@pytest.mark.slow
def test_spans_without_content_name_the_setting(service, tmp_path):
    [file, *_] = record("pydantic-ai-hidden", service, tmp_path)
    with pytest.raises(wb.InputError, match=r"content, left out: 2 .*CAPTURE_MESSAGE_CONTENT"):
        wb.read_traces(file)
