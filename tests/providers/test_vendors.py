"""The vendors' quirks, with the bodies that they document, on a loopback server."""

import json
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price

import workbench as wb
from tests.providers.samples import KEY, ONE_CASE, PRICE, chat, claude
from tests.support.service import Raw, completed
from workbench.core.model import Model
from workbench.providers import provider_for
from workbench.providers.vendors import VENDORS

TOOL = {"name": "look", "description": "Look.", "parameters": {"type": "object"}, "returns": "ok"}
LISTED = {
    "gemini": ("gemini-2.5-flash", "google"),
    "openrouter": ("openai/gpt-4o-mini", "openrouter"),
    "deepseek": ("deepseek-chat", "deepseek"),
    "groq": ("llama-3.3-70b-versatile", "groq"),
    "mistral": ("mistral-large-latest", "mistral"),
    "xai": ("grok-3", "x-ai"),
}


def by_name_or_address(vendor):
    return pytest.mark.parametrize("api", [vendor, "openai-chat"])


@pytest.mark.parametrize("name", VENDORS)
def test_a_vendor_gets_its_own_key_and_no_other(name, write_suite, service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-vendor-1")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    wb.run(write_suite(model=service.model(name), cases=ONE_CASE))
    monkeypatch.setenv(f"{name.upper()}_BASE_URL", f"{service.url}/gateway")
    wb.run(write_suite(model=f"{name}:m", cases=ONE_CASE, params={"max_completion_tokens": 9}))
    elsewhere, gateway = service.calls
    assert KEY not in str(elsewhere.headers)
    assert gateway.path == "/gateway/chat/completions"
    assert gateway.headers["authorization"] == f"Bearer {KEY}"
    assert gateway.headers["openai-organization"] is None
    assert set(gateway.body) == {"model", "messages", "max_tokens"}


@pytest.mark.parametrize("name", sorted(VENDORS.keys() - {"ollama"}))
def test_a_missing_key_is_named(name, write_suite, service, monkeypatch):
    monkeypatch.setenv(f"{name.upper()}_BASE_URL", service.url)
    with pytest.raises(wb.InputError, match=f"{name.upper()}_API_KEY is not set"):
        wb.run(write_suite(model=f"{name}:m"))


def test_ollama_needs_no_key_and_costs_nothing(write_suite, service, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", service.url.removeprefix("http://"))
    run = wb.run(write_suite(model="ollama:llama3:8b"), max_cost=0)
    assert run.complete
    assert run.cost == 0
    assert service.calls[0].body["model"] == "llama3:8b"


@pytest.mark.parametrize("name", LISTED)
def test_a_vendor_has_its_list_prices_by_name_and_by_address(name, ask, service):
    model, seller = LISTED[name]
    service.in_turn(chat())
    listed = calc_price(Usage(input_tokens=100, output_tokens=10), model, provider_id=seller)
    assert ask(name, model).cost == pytest.approx(float(listed.total_price))
    never_called = provider_for(Model("openai-chat", model, VENDORS[name].url))
    assert never_called.quote(100, 10) == pytest.approx(float(listed.total_price))


@by_name_or_address("gemini")
def test_thinking_that_only_the_total_counts_is_billed(api, ask, service):
    service.in_turn(chat(usage={"total_tokens": 1110}))
    cell = ask(api, price=PRICE).cells.iloc[0]
    assert cell.output_tokens == 1010
    assert cell.cost == pytest.approx(0.0102)


@by_name_or_address("openrouter")
def test_a_stated_cost_is_the_cost_also_from_the_store(api, ask, service):
    own_key = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}
    service.in_turn(chat(usage=own_key))
    assert ask(api, price=PRICE).cost == 5.25
    again = ask(api, price=PRICE)
    assert again.calls == 0
    assert again.cells.cost[0] == 5.25


def test_openrouter_needs_no_price_for_a_cap(ask, service):
    service.in_turn(chat(usage={"cost": 0.4}))
    cases = [{"input": str(i), "expected": "a"} for i in range(9)]
    assert ask("openrouter", cases=cases, options={"max_cost": 1}).cost == 0.8


@pytest.mark.parametrize(
    ("stop", "finish"),
    [("model_length", "truncated"), ("eos", "complete"), ("content_filter: OTHER", "refusal")],
)
def test_other_servers_finish_reasons(stop, finish, ask, service):
    service.in_turn(chat(stop))
    assert ask().cells.finish[0] == finish


@pytest.mark.parametrize(
    "message",
    [
        {"reasoning_content": "Hm."},
        {"reasoning": "Hm."},
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
                {"type": "text", "text": "a"},
            ]
        },
    ],
)
def test_reasoning_is_the_thinking_wherever_the_run_is_read_from(message, ask, service):
    service.in_turn(chat(**message))
    ask().save("run.json")
    for run in ask(), wb.history("suite.yaml").run(0), wb.load_run("run.json"):
        assert run.cells.thinking[0] == "Hm."
        assert run.cells.output[0] == "a"


def test_a_reply_of_only_reasoning_is_an_error(ask, service):
    service.in_turn(chat(content="", reasoning_content="Hm."))
    assert "only reasoning" in ask().cells.reason[0]


def look_calls(**call):
    return [
        {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}} | call
    ]


@by_name_or_address("deepseek")
def test_reasoning_goes_back_on_every_turn_once_there_are_tools(api, ask, service):
    service.in_turn(
        chat("tool_calls", content="", reasoning_content="", tool_calls=look_calls()),
        chat(reasoning_content="Seen."),
    )
    cases = [{"script": ["one", "two"], "expected": "a"}]
    ask(api, cases=cases, variants={"v1": {"turns": "script", "tools": [TOOL]}})
    assistant_turns = [
        turn for turn in service.calls[-1].body["messages"] if turn["role"] == "assistant"
    ]
    assert [turn["reasoning_content"] for turn in assistant_turns] == ["", "Seen."]
    ask(api, cases=cases, variants={"v1": {"turns": "script"}})
    assert "reasoning_content" not in json.dumps(service.calls[-1].body)


def test_the_phase_of_a_response_goes_back(ask, service):
    body = completed("/responses", "a")
    aside = {"type": "message", "content": [{"type": "output_text", "text": "Checking."}]}
    body["output"] = [
        aside | {"phase": "commentary"},
        body["output"][0] | {"phase": "final_answer"},
    ]
    service.in_turn(Raw(body))
    cases = [{"script": ["one", "two"], "expected": "a"}]
    cell = ask("openai", cases=cases, variants={"v1": {"turns": "script"}}).cells.iloc[0]
    assistant_turns = [
        turn for turn in service.calls[-1].body["input"] if turn["role"] == "assistant"
    ]
    assert [(t["content"], t["phase"]) for t in assistant_turns] == [
        ("Checking.", "commentary"),
        ("a", "final_answer"),
    ]
    assert cell.output == "a"
    assert cell.thinking == "Checking."


@pytest.mark.parametrize("function", [{"name": "look"}, {"name": "look", "arguments": None}])
def test_a_call_with_no_id_and_no_arguments_keeps_its_signature(function, ask, service):
    signature = {"google": {"thought_signature": "signed"}}
    calls = look_calls(id="", function=function, extra_content=signature)
    service.in_turn(chat(content=None, tool_calls=calls), chat())
    run = ask("gemini", variants={"v1": {"tools": [TOOL]}})
    *_, turn, result = service.calls[1].body["messages"]
    [sent] = turn["tool_calls"]
    assert sent["extra_content"] == signature
    assert sent["function"]["arguments"] == "{}"
    assert sent["id"] == result["tool_call_id"] != ""
    assert run.cells.tool_calls[0] == [{"name": "look", "arguments": {}}]


@pytest.mark.parametrize("api", ["openai", "openai-chat", "anthropic"])
def test_extra_body_is_sent_beside_the_other_params(api, ask, service):
    ask(api, params={"extra_body": {"enable_thinking": False}})
    assert service.calls[0].body["enable_thinking"] is False
    assert "extra_body" not in service.calls[0].body
    assert ask(api, params={"enable_thinking": False}).calls == 0


@pytest.mark.parametrize("name", ["betas", "extra_query", "extra_headers", "timeout"])
def test_an_option_of_the_sdk_is_refused(name, ask, service):
    with pytest.raises(wb.InputError, match=f"`{name}` is an option of the SDK"):
        ask("anthropic", params={name: 1})
    Path("own.py").write_text(f"def f(input, ask):\n    return ask(input, {name}=1).output")
    assert "option of the SDK" in ask(variants={"v1": {"app": "own.py:f"}}).cells.reason[0]
    assert not service.calls


def test_a_paused_turn_goes_on_and_its_narration_is_not_the_answer(ask, service):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    results = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
    paused = claude("pause_turn", "Let me search.", search)
    rest_of_turn = [results, "Once more.", search, results, "a"]
    service.in_turn(paused, claude("end_turn", *rest_of_turn))
    run = ask("anthropic", price=PRICE)
    cell = run.cells.iloc[0]
    assert cell.output == "a"
    assert cell.thinking == "Let me search.\n\nOnce more."
    assert run.calls == 2
    assert run.cost == pytest.approx(0.0004)
    assert cell.cost == pytest.approx(0.0004)
    assert service.calls[1].body["messages"][-1]["content"] == paused.body["content"]
    service.in_turn(paused)
    assert "paused this turn" in ask("anthropic", "other").cells.reason[0]


def test_an_empty_turn_is_not_sent_back_to_anthropic(ask, service):
    service.in_turn(claude("end_turn"), claude("end_turn", "a"))
    cases = [{"script": ["one", "two"], "expected": "a"}]
    ask("anthropic", cases=cases, variants={"v1": {"turns": "script"}})
    assert [turn["content"] for turn in service.calls[1].body["messages"]] == ["one", "two"]


def test_a_pydantic_schema_goes_as_the_sdk_would_send_it(ask, service):
    from openai.lib._pydantic import to_strict_json_schema
    from pydantic import AnyUrl, BaseModel, Field

    class Place(BaseModel):
        """A model inside another."""

        city: str

    class Answer(BaseModel):
        """A model with a described reference, and an optional field."""

        place: Place = Field(description="Where.")
        note: str | None = None

    class Link(BaseModel):
        """A model with a format that strict mode does not take."""

        url: AnyUrl

    ask(params={"schema": Answer.model_json_schema()})
    ask(params={"schema": Link.model_json_schema()})
    answer, link = (call.body["response_format"]["json_schema"] for call in service.calls)
    assert answer["schema"] == to_strict_json_schema(Answer)
    assert answer["strict"]
    assert "format" not in link["schema"]["properties"]["url"]


@pytest.mark.parametrize(
    ("name", "limit"), [("llama3", "max_tokens"), ("gpt-5", "max_completion_tokens")]
)
def test_the_limit_holds_at_whatever_the_shell_points_to(
    name, limit, write_suite, service, monkeypatch
):
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    wb.run(write_suite(model=f"openai-chat:{name}", params={"max_tokens": 9}))
    assert [key for key in service.calls[0].body if key.startswith("max_")] == [limit]


def test_anthropics_token_is_read(write_suite, service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", service.url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    assert wb.run(write_suite(model="anthropic:m")).complete
    assert service.calls[0].headers["authorization"] == f"Bearer {KEY}"


def test_azures_v1_address_is_called_as_it_is(write_suite, service, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{service.url}/openai/v1/")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    assert wb.run(write_suite(model="azure:prod")).complete
    call = service.calls[0]
    assert call.path == "/openai/v1/chat/completions"
    assert call.headers["api-key"] == KEY


def test_one_region_costs_a_tenth_more(write_suite, service, monkeypatch):
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"):
        monkeypatch.setenv(name, service.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "p")
    vertex = {"id": "vertex:claude-sonnet-4-6", "api_key_env": "ANTHROPIC_API_KEY"}

    def cost(model, geo="global", region="global"):
        monkeypatch.setenv("CLOUD_ML_REGION", region)
        answer = claude("end_turn", "a")
        answer.body["usage"]["inference_geo"] = geo
        service.in_turn(answer)
        return wb.run(write_suite(model=model, cases=ONE_CASE), fresh=True).cost

    direct = "anthropic:claude-sonnet-4-6"
    assert cost(direct, geo="us") == pytest.approx(1.1 * cost(direct))
    assert cost(vertex, region="us-east5") == pytest.approx(1.1 * cost(vertex))


def test_bedrock_refuses_an_image_that_anthropic_would_take(ask, service):
    Path("big.png").write_bytes(b"\x89PNG" + bytes(4 * 2**20))
    keys = {"cases": [{"input": "a", "photo": "big.png"}], "variants": {"v1": {"attach": "photo"}}}
    with pytest.raises(wb.InputError, match=r"images of up to 3\.75 MB"):
        ask("bedrock", "anthropic.claude-x", **keys)
    service.in_turn("a")
    assert ask("anthropic", **keys).calls == 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("grok:grok-4", "xai:grok-4"),
        ("google:m", "gemini:m"),
        ("gemini/gemini-3", "gemini:gemini-3"),
    ],
)
def test_a_vendor_by_another_name_is_suggested(typed, meant, write_suite):
    with pytest.raises(wb.InputError, match=f"Did you mean {meant}"):
        wb.load(write_suite(model=typed))
