"""The HTTP providers, against a loopback server."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.service import APIS, Raw, answer_with, failure
from workbench.engine.model_client import ModelClient

every_api = pytest.mark.parametrize("api", APIS)
KEY = "sk-very-secret"
SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}, "note": {"type": "string"}},
    "required": ["n"],
}
TOOL = {"name": "find", "description": "Finds it.", "parameters": SCHEMA}


def one_cell(model, params=None, graders=None, **options):
    cases = [{"input": "q", "expected": "a"}]
    suite = wb.Suite(
        cases=cases, variants=["Be brief."], model=model, params=params, graders=graders
    )
    return wb.run(suite, **options).cells.iloc[0]


@every_api
def test_text_tokens_cost_and_served_model(service, api):
    service.in_turn(answer_with(api, text="a"))
    price = {"input": 10, "cached_input": 1, "output": 20}
    cell = one_cell(service.model(api, price=price))
    assert cell.status == "pass"
    assert cell.output == "a"
    assert cell.model == "served-1"
    assert cell.input_tokens == 100
    assert cell.cached_tokens == 80
    assert cell.output_tokens == 10
    assert cell.cost == pytest.approx((20 * 10 + 80 * 1 + 10 * 20) / 1e6)
    assert cell.latency_ms > 0
    [call] = service.calls
    assert call.system == "Be brief."
    assert call.user == "q"
    assert "temperature" not in call.body


@every_api
def test_list_prices_apply_only_at_the_vendor(service, api, monkeypatch):
    if api == "anthropic":
        vendor = "ANTHROPIC"
        name = "claude-sonnet-4-6"
        cost = 20 * 3 + 80 * 0.3 + 10 * 15
    else:
        vendor = "OPENAI"
        name = "gpt-4o-mini"
        cost = 20 * 0.15 + 80 * 0.075 + 10 * 0.6
    service.served = name
    assert one_cell(service.model(api, name)).isna().cost
    monkeypatch.setenv(f"{vendor}_BASE_URL", service.model(api)["base_url"])
    monkeypatch.setenv(f"{vendor}_API_KEY", KEY)
    assert one_cell(f"{api}:{name}", fresh=True).cost == pytest.approx(cost / 1e6)
    assert service.calls[-1].headers["authorization"] == f"Bearer {KEY}"


@every_api
def test_a_suites_address_gets_nothing_from_the_environment(service, api, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        for vendor in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{vendor}_{name}", KEY)
            monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", f"X-Team: {KEY}\nAuthorization: {KEY}")
    assert one_cell(service.model(api)).output == "q"
    assert KEY not in str(service.calls[0].headers)


@every_api
def test_params_take_each_apis_form(service, api):
    one_cell(
        service.model(api), {"max_tokens": 9, "temperature": 0, "tools": [TOOL], "schema": SCHEMA}
    )
    [call] = service.calls
    body = call.body
    [tool] = body["tools"]
    assert body["temperature"] == 0
    if api == "anthropic":
        assert body["max_tokens"] == 9
        assert tool["input_schema"] == SCHEMA
        assert body["output_config"]["format"]["schema"]["additionalProperties"] is False
        assert call.headers["anthropic-version"] == "2023-06-01"
        return
    if api == "openai":
        assert body["max_output_tokens"] == 9
        assert not body["store"]
        assert tool["name"] == "find"
        form = body["text"]["format"]
    else:
        assert body["max_tokens"] == 9
        assert tool["function"] == TOOL
        form = body["response_format"]["json_schema"]
    assert form["strict"]
    assert form["schema"]["required"] == ["n", "note"]


def test_a_null_that_strict_mode_forced_is_taken_out(service):
    service.in_turn('{"n": 1, "note": null}')
    graders = [{"type": "json_schema", "value": SCHEMA}]
    assert one_cell(service.model("openai"), {"schema": SCHEMA}, graders).status == "pass"


@every_api
def test_tool_calls_refusals_and_cut_off_replies(service, api):
    def cell(graders=None, **shape):
        service.in_turn(answer_with(api, **shape))
        return one_cell(service.model(api), {"max_tokens": 7}, graders, fresh=True)

    called = cell([{"type": "tool_call", "value": "find", "arguments": {"n": 1}}], tool=True)
    assert called.status == "pass"
    assert called.finish == "tool_call"
    refused = cell(text="Not able to help", refusal=True)
    assert refused.status == "fail"
    assert refused.output == "Not able to help"
    assert "refusal" in refused.reason
    cut = cell(text="The ans", stop=True)
    assert cut.status == "fail"
    assert cut.output == "The ans"
    assert cut.finish == "truncated"
    assert "cut off" in cut.reason


@every_api
def test_a_reply_cut_off_before_any_text_is_an_uncached_error(service, api):
    service.in_turn(answer_with(api, stop=True), "a")
    first = one_cell(service.model(api), {"max_tokens": 7})
    second = one_cell(service.model(api), {"max_tokens": 7})
    assert first.status == "error"
    assert second.status == "pass"
    assert "token limit (7)" in first.reason


@every_api
@pytest.mark.parametrize(
    "trouble",
    [
        failure(500),
        failure(529),
        failure(429),
        Raw("<html>Sign in</html>"),
        Raw({}),
        Raw("{broken", headers={"content-type": "application/json"}),
        lambda connection: None,  # hangs up
    ],
)
def test_passing_trouble_is_retried_by_us_alone(service, api, trouble):
    service.in_turn(trouble)
    assert one_cell(service.model(api), retries=0).status == "error"
    assert len(service.calls) == 1
    service.in_turn(trouble, trouble, "a")
    assert one_cell(service.model(api)).status == "pass"
    assert len(service.calls) == 4


@every_api
def test_a_bad_request_is_not_retried(service, api):
    service.in_turn(failure(400, "too long"))
    assert one_cell(service.model(api)).reason == "HTTP 400: too long"
    assert len(service.calls) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": 7}, 7),
        ({"retry-after-ms": 1500}, 1.5),
        ({"retry-after": 90}, 90),
        ({"retry-after": 86400}, 120),
        ({"retry-after": 0}, pytest.approx(0.00075, abs=0.00025)),
    ],
)
def test_retry_after_is_honoured_up_to_two_minutes(service, monkeypatch, headers, seconds):
    waits = []

    async def sleep(self, seconds):
        waits.append(seconds)

    monkeypatch.setattr(ModelClient, "_sleep", sleep)
    service.in_turn(failure(503, headers=headers), "a")
    assert one_cell(service.model()).status == "pass"
    assert waits == [seconds]


@every_api
@pytest.mark.parametrize(("status", "words"), [(401, "refused the key"), (404, "was not found")])
def test_a_refusal_ends_the_run_and_hides_the_key(
    service, write_suite, command, monkeypatch, api, status, words
):
    monkeypatch.setenv("MY_KEY", KEY)
    service.in_turn(failure(status, f"Wrong key {KEY}"))
    suite = write_suite(model=service.model(api, api_key_env="MY_KEY"), cases=list("abcdef"))
    result = command("run", suite, "--concurrency", 1)
    assert result.code == 2
    assert len(service.calls) == 1
    assert words in result.err
    assert KEY not in result.err
    assert not any(KEY.encode() in file.read_bytes() for file in Path(".workbench").iterdir())


@pytest.mark.parametrize(
    ("api", "stop"),
    [
        ("openai", failure(429, type="insufficient_quota")),
        ("openai-chat", failure(429, code="project_spend_limit_exceeded")),
        ("anthropic", failure(400, "Your credit balance is too low")),
        ("anthropic", failure(429, details={"error_code": "enforced_spend_limit_reached"})),
    ],
)
def test_a_spent_quota_stops_at_once_and_keeps_the_rest(service, write_suite, command, api, stop):
    service.in_turn("a", stop)
    suite = write_suite(model=service.model(api), cases=list("abcdef"))
    result = command("run", suite, "--concurrency", 1, "--json")
    assert result.code == 3
    assert len(service.calls) == 2
    assert "billing limit" in result.err
    service.in_turn("a")
    assert command("run", suite, "--json").json["calls"] == 5


def test_anthropic_streams_only_a_request_too_long_not_to(service):
    usage = {"input_tokens": 5, "output_tokens": 1}
    events = [
        {"type": "message_start", "message": {"model": "s", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "a"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]

    def stream(events):
        text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return Raw(text, headers={"content-type": "text/event-stream"})

    service.in_turn(stream(events[:3]), stream(events), "a")
    for limit in (30_000, 20_000):
        assert one_cell(service.model("anthropic"), {"max_tokens": limit}).status == "pass"
    assert [call.body.get("stream") for call in service.calls] == [True, True, None]
