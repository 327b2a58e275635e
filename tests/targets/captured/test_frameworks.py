"""One story, for an agent in each framework and SDK: sync, async and streaming."""

import threading
from pathlib import Path

import pytest

import workbench as wb
from tests.conftest import ROOT, needs_framework
from tests.support.agent_service import CALL_COST, PRICE, speaking, weather_model
from tests.support.git import commit

pytestmark = pytest.mark.slow

AGENTS = ROOT / "tests" / "fixtures" / "agents"
FRAMEWORKS = {
    "with_agents_sdk": "agents",
    "with_langgraph": "langgraph",
    "with_pydantic_ai": "pydantic_ai",
}
CITIES = ["Oslo", "Lima", "Pune", "Kyiv", "Baku", "Apia", "Doha", "Bern"]
TELEMETRY_OFF = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
}


@pytest.fixture(params=sorted(file.stem for file in AGENTS.glob("with_*.py")))
def agent_file(request, service, monkeypatch):
    if request.param in FRAMEWORKS:
        needs_framework(FRAMEWORKS[request.param])
    for name, value in (TELEMETRY_OFF | {"MODEL_URL": service.url}).items():
        monkeypatch.setenv(name, value)
    file = Path("agent.py")
    file.write_text((AGENTS / f"{request.param}.py").read_text())
    Path(".gitignore").write_text(".workbench\nanother\n__pycache__\n")
    return file


def all_at_once(model):
    """The model, but it answers nobody until every case is waiting."""
    everyone = threading.Barrier(len(CITIES), timeout=60)

    def answer(call):
        everyone.wait()
        return model(call)

    return answer


def case_for(city):
    call = {"name": "weather", "arguments": {"city": city}}
    graders = [{"type": "trajectory", "value": [call]}]
    return {"id": city, "input": city, "expected": f"sunny in {city}", "graders": graders}


@pytest.mark.parametrize("style", ["plain", "awaited", "streamed"])
def test_an_agent_as_it_is_written(agent_file, style, service, write_suite):
    variants = {"agent": {"app": f"agent.py:{style}", "price": PRICE}}
    cases = [case_for(city) for city in CITIES]
    suite = write_suite(model=None, cases=cases, variants=variants, graders=["exact"])

    service.answer = speaking(all_at_once(weather_model))
    run = wb.run(suite)
    assert list(run.cells.status) == ["pass"] * 8, run.cells.reason[0]
    assert run.calls == len(service.calls) == 16
    assert run.cost == pytest.approx(16 * CALL_COST)
    assert list(run.cells.cost) == pytest.approx([2 * CALL_COST] * 8)
    assert list(run.spans.kind) == ["step", "model", "tool", "model"] * 8
    for city in CITIES:
        transcript = run.transcript("agent", city)
        results = [turn.content for turn in transcript.messages if turn.role == "tool"]
        assert results == [f"sunny in {city}"]

    service.answer = speaking(weather_model)
    again = wb.run(suite)
    assert (again.calls, again.cost, len(service.calls)) == (0, 0, 16)
    assert list(again.cells.status) == ["pass"] * 8

    capped = wb.run(suite, store="another", max_cost=3.5 * CALL_COST)
    assert "cost cap" in repr(capped)
    assert 1 <= len(service.calls) - 16 == capped.calls <= 4

    commit()
    agent_file.write_text(agent_file.read_text().replace("Be brief.", "Rhyme always. Be brief."))
    line = agent_file.read_text().partition("Rhyme")[0].count("\n") + 1
    assert wb.gate(suite, against="HEAD").verdict == "blocked"
    blame = wb.blame(suite, against="HEAD")
    assert blame.culprits == {city: ["Rhyme always."] for city in CITIES}
    assert f"agent.py, line {line}" in blame.message
    assert "logic" not in blame.message
    paid = len(service.calls)
    assert wb.gate(suite, against="HEAD").verdict == "blocked"
    assert len(service.calls) == paid
    stored = b"".join(file.read_bytes() for file in Path(".workbench").rglob("*") if file.is_file())
    assert b"sk-in-the-code" not in stored
