"""The vendors' quirks, with the bodies that they document, on a loopback server."""

import json
import socket
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price

import workbench as wb
from tests.support.service import Raw, completed
from workbench.backends.proxies import proxy_for
from workbench.core.model import Model
from workbench.providers import provider_for
from workbench.providers.vendors import VENDORS

KEY = "k3y-0f-the-t3st"
ONE = [{"id": "a", "input": "a", "expected": "a"}]
TOOL = {"name": "look", "description": "Look.", "parameters": {"type": "object"}, "returns": "ok"}
PRICE = {"input": 1, "output": 10}
LISTED = {
    "gemini": ("gemini-2.5-flash", "google"),
    "openrouter": ("openai/gpt-4o-mini", "openrouter"),
    "deepseek": ("deepseek-chat", "deepseek"),
    "groq": ("llama-3.3-70b-versatile", "groq"),
    "mistral": ("mistral-large-latest", "mistral"),
    "xai": ("grok-3", "x-ai"),
}


def chat(stop="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": "a"} | message, "finish_reason": stop}
    counts = {"prompt_tokens": 100, "completion_tokens": 10} | (usage or {})
    return Raw({"choices": [choice], "usage": counts})


def error(status, headers=None, **keys):
    return Raw({"error": keys}, status, headers or {})


@pytest.fixture
def ask(write_suite, service):
    """Runs one case on a model at the loopback server."""

    def run(api="openai-chat", name="m", price=None, options=None, **keys):
        model = service.model(api, name, **({"price": price} if price else {}))
        return wb.run(write_suite(**{"model": model, "cases": ONE} | keys), **(options or {}))

    return run


def by_name_or_address(vendor):
    return pytest.mark.parametrize("api", [vendor, "openai-chat"])


@pytest.mark.parametrize("name", VENDORS)
def test_a_vendor_gets_its_own_key_and_no_other(name, write_suite, service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-vendor-1")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    wb.run(write_suite(model=service.model(name), cases=ONE))
    monkeypatch.setenv(f"{name.upper()}_BASE_URL", f"{service.url}/gateway")
    wb.run(write_suite(model=f"{name}:m", cases=ONE, params={"max_completion_tokens": 9}))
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
    assert (run.complete, run.cost, service.calls[0].body["model"]) == (True, 0, "llama3:8b")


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
    assert (cell.output_tokens, cell.cost) == (1010, pytest.approx(0.0102))


@by_name_or_address("openrouter")
def test_a_stated_cost_is_the_cost_also_from_the_store(api, ask, service):
    own_key = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}
    service.in_turn(chat(usage=own_key))
    assert ask(api, price=PRICE).cost == 5.25
    again = ask(api, price=PRICE)
    assert (again.calls, again.cells.cost[0]) == (0, 5.25)


def test_openrouter_needs_no_price_for_a_cap(ask, service):
    service.in_turn(chat(usage={"cost": 0.4}))
    cases = [{"input": str(i), "expected": "a"} for i in range(9)]
    assert ask("openrouter", cases=cases, options={"max_cost": 1}).cost == 0.8


@pytest.mark.parametrize("stop", ["abort", "insufficient_system_resource", "error"])
def test_a_reply_that_the_server_gave_up_on_is_paid_retried_and_not_kept(stop, ask, service):
    service.in_turn(chat(stop, content="half"), chat())
    run = ask(price=PRICE)
    assert (run.cells.output[0], run.calls, run.cost) == ("a", 2, pytest.approx(0.0004))
    assert wb.Store("suite.yaml").to_dict()["replies"] == 1


@pytest.mark.parametrize(
    ("stop", "finish"),
    [("model_length", "truncated"), ("eos", "complete"), ("content_filter: OTHER", "refusal")],
)
def test_other_servers_finish_reasons(stop, finish, ask, service):
    service.in_turn(chat(stop))
    assert ask().cells.finish[0] == finish


def test_an_unknown_finish_reason_is_an_error(ask, service):
    service.in_turn(chat("repetition"))
    cell = ask().cells.iloc[0]
    assert (cell.status, "'repetition'" in cell.reason) == ("error", True)


QUOTA = {"type": "insufficient_quota", "code": "insufficient_quota"}


@pytest.mark.parametrize(
    ("api", "refusal"),
    [
        ("dashscope", error(429, message="You exceeded your current quota.", **QUOTA)),
        ("openai-chat", error(429, message="Allocated quota exceeded, please increase", **QUOTA)),
        ("openai-chat", error(402, {"retry-after": "0.01"}, code=402, message="In flight")),
        ("openrouter", error(200, code=429, message="Rate limit exceeded")),
        ("openrouter", error(200, code=502, message="Provider returned error")),
    ],
)
def test_what_passes_with_time_is_waited_out(api, refusal, ask, service):
    service.in_turn(refusal, chat())
    run = ask(api, price=PRICE)
    assert (run.complete, run.calls, run.cost) == (True, 2, pytest.approx(0.0002))


@pytest.mark.parametrize(
    ("api", "refusal"),
    [
        ("dashscope", error(429, message="Free allocated quota exceeded.", **QUOTA)),
        ("dashscope", error(400, message="Access denied.", code="Arrearage")),
        ("openrouter", error(402, code=402, message="Insufficient credits")),
        ("openrouter", error(403, code=403, message="Key limit exceeded")),
        ("deepseek", error(402, message="Insufficient Balance", type="unknown_error")),
    ],
)
def test_a_spent_account_stops_the_run(api, refusal, ask, service):
    service.in_turn(refusal)
    assert "billing limit" in repr(ask(api))
    assert len(service.calls) == 1


@by_name_or_address("openrouter")
@pytest.mark.parametrize(("status", "code"), [(403, 403), (200, 403), (200, 400)])
def test_one_blocked_prompt_is_one_error_with_its_cause(api, status, code, ask, service):
    cause = {"raw": json.dumps({"error": {"message": "Too rude."}}), "provider_name": "Acme"}
    blocked = error(status, code=code, message="Provider returned error", metadata=cause)
    service.answer = lambda call: blocked if call.user == "a" else call.user
    run = ask(api, cases=[{"input": c, "expected": c} for c in "ab"])
    assert (list(run.cells.status), run.calls) == (["error", "pass"], 2)
    assert run.cells.reason[0].endswith("Provider returned error: Acme: Too rude.")


@pytest.mark.parametrize(
    "refusal",
    [
        Raw([{"error": {"code": 400, "message": "API key not valid. Pass another."}}], 400),
        Raw({"code": "Client specified an invalid argument", "error": "Incorrect API key"}, 400),
        Raw(
            [{"error": {"code": 403, "message": "No API key", "status": "PERMISSION_DENIED"}}], 403
        ),
        Raw({"detail": "Invalid API key"}, 401),
    ],
)
def test_a_bad_key_ends_the_run_and_says_where_it_came_from(
    refusal, write_suite, service, monkeypatch
):
    service.in_turn(refusal)
    monkeypatch.setenv("GEMINI_BASE_URL", service.url)
    Path(".env").write_text(f"GEMINI_API_KEY={KEY}")
    suite = write_suite(model="gemini:m")
    with pytest.raises(wb.InputError, match=r"API key.*GEMINI_API_KEY in .*\.env"):
        wb.run(suite)
    monkeypatch.setenv("GEMINI_API_KEY", "a-stale-k3y-1")
    with pytest.raises(wb.InputError, match=r"in the shell, which was used.*unset GEMINI_API_KEY"):
        wb.run(suite)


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
        assert (run.cells.thinking[0], run.cells.output[0]) == ("Hm.", "a")


def test_a_reply_of_only_reasoning_is_an_error(ask, service):
    service.in_turn(chat(content="", reasoning_content="Hm."))
    assert "only reasoning" in ask().cells.reason[0]


def calling(**call):
    return [
        {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}} | call
    ]


@by_name_or_address("deepseek")
def test_reasoning_goes_back_on_every_turn_once_there_are_tools(api, ask, service):
    service.in_turn(
        chat("tool_calls", content="", reasoning_content="", tool_calls=calling()),
        chat(reasoning_content="Seen."),
    )
    cases = [{"talk": ["one", "two"], "expected": "a"}]
    ask(api, cases=cases, variants={"v1": {"turns": "talk", "tools": [TOOL]}})
    said = [turn for turn in service.calls[-1].body["messages"] if turn["role"] == "assistant"]
    assert [turn["reasoning_content"] for turn in said] == ["", "Seen."]
    ask(api, cases=cases, variants={"v1": {"turns": "talk"}})
    assert "reasoning_content" not in json.dumps(service.calls[-1].body)


def test_the_phase_of_a_response_goes_back(ask, service):
    body = completed("/responses", "a")
    aside = {"type": "message", "content": [{"type": "output_text", "text": "Checking."}]}
    body["output"] = [
        aside | {"phase": "commentary"},
        body["output"][0] | {"phase": "final_answer"},
    ]
    service.in_turn(Raw(body))
    cases = [{"talk": ["one", "two"], "expected": "a"}]
    cell = ask("openai", cases=cases, variants={"v1": {"turns": "talk"}}).cells.iloc[0]
    said = [turn for turn in service.calls[-1].body["input"] if turn["role"] == "assistant"]
    assert [(t["content"], t["phase"]) for t in said] == [
        ("Checking.", "commentary"),
        ("a", "final_answer"),
    ]
    assert (cell.output, cell.thinking) == ("a", "Checking.")


@pytest.mark.parametrize("function", [{"name": "look"}, {"name": "look", "arguments": None}])
def test_a_call_with_no_id_and_no_arguments_keeps_its_signature(function, ask, service):
    signature = {"google": {"thought_signature": "signed"}}
    calls = calling(id="", function=function, extra_content=signature)
    service.in_turn(chat(content=None, tool_calls=calls), chat())
    run = ask("gemini", variants={"v1": {"tools": [TOOL]}})
    *_, turn, result = service.calls[1].body["messages"]
    [sent] = turn["tool_calls"]
    assert (sent["extra_content"], sent["function"]["arguments"]) == (signature, "{}")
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


def claude(stop, *blocks):
    usage = {"input_tokens": 100, "output_tokens": 10}
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return Raw({"content": content, "stop_reason": stop, "usage": usage})


def test_a_paused_turn_goes_on_and_its_narration_is_not_the_answer(ask, service):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
    paused = claude("pause_turn", "Let me search.", search)
    service.in_turn(paused, claude("end_turn", found, "Once more.", search, found, "a"))
    run = ask("anthropic", price=PRICE)
    cell = run.cells.iloc[0]
    assert (cell.output, cell.thinking) == ("a", "Let me search.\n\nOnce more.")
    assert (run.calls, run.cost, cell.cost) == (2, pytest.approx(0.0004), pytest.approx(0.0004))
    assert service.calls[1].body["messages"][-1]["content"] == paused.body["content"]
    service.in_turn(paused)
    assert "paused this turn" in ask("anthropic", "other").cells.reason[0]


def test_an_empty_turn_is_not_sent_back_to_anthropic(ask, service):
    service.in_turn(claude("end_turn"), claude("end_turn", "a"))
    cases = [{"talk": ["one", "two"], "expected": "a"}]
    ask("anthropic", cases=cases, variants={"v1": {"turns": "talk"}})
    assert [turn["content"] for turn in service.calls[1].body["messages"]] == ["one", "two"]


def test_a_pydantic_schema_goes_as_the_sdk_would_send_it(ask, service):
    from openai.lib._pydantic import to_strict_json_schema
    from pydantic import AnyUrl, BaseModel, Field

    class Place(BaseModel):
        city: str

    class Answer(BaseModel):
        place: Place = Field(description="Where.")
        note: str | None = None

    class Link(BaseModel):
        url: AnyUrl

    ask(params={"schema": Answer.model_json_schema()})
    ask(params={"schema": Link.model_json_schema()})
    answer, link = (call.body["response_format"]["json_schema"] for call in service.calls)
    assert (answer["schema"], answer["strict"]) == (to_strict_json_schema(Answer), True)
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


@pytest.fixture
def proxies(monkeypatch):
    def set_to(**values):
        for kind in ("http", "https", "all", "no"):
            for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY"):
                monkeypatch.delenv(name, raising=False)
        for name, value in values.items():
            monkeypatch.setenv(name, value)

    return set_to


@pytest.mark.parametrize(
    ("skipped", "host"),
    [("*.corp.test", "llm.corp.test"), ("127.0.0.0/8", "127.1.2.3:8"), ("::1", "[::1]:8")],
)
def test_no_proxy_means_what_it_does_to_the_sdks(skipped, host, proxies, service):
    proxies(HTTP_PROXY=service.url, NO_PROXY=skipped)
    assert (proxy_for(f"http://{host}"), proxy_for("http://other.test")) == (None, service.url)


def test_a_socks_proxy_is_refused_before_any_call(ask, proxies, service):
    proxies(ALL_PROXY=f"socks5://me:{KEY}@127.0.0.1:{service.server_port}")
    with pytest.raises(wb.InputError, match="ALL_PROXY names a SOCKS5 proxy") as refusal:
        ask()
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize("api", ["openai-chat", "azure"])
def test_both_transports_keep_their_connections_alive(api, write_suite, service, monkeypatch):
    options, original = [], socket.socket.setsockopt
    monkeypatch.setattr(
        socket.socket, "setsockopt", lambda *given: options.append(given[1:]) or original(*given)
    )
    service.in_turn(chat())
    assert wb.run(write_suite(model=service.model(api), cases=ONE)).complete
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options
    assert (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 60) in options


def test_anthropics_token_is_read(write_suite, service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", service.url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    assert wb.run(write_suite(model="anthropic:m")).complete
    assert service.calls[0].headers["authorization"] == f"Bearer {KEY}"


def test_an_unknown_charset_is_one_error_cell(ask, service):
    service.in_turn(Raw(chat().body, headers={"content-type": "application/json; charset=nope"}))
    assert ask().cells.reason[0] == "the answer is in an unknown charset, 'nope'"


def test_azures_v1_address_is_called_as_it_is(write_suite, service, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{service.url}/openai/v1/")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    assert wb.run(write_suite(model="azure:prod")).complete
    call = service.calls[0]
    assert (call.path, call.headers["api-key"]) == ("/openai/v1/chat/completions", KEY)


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
        return wb.run(write_suite(model=model, cases=ONE), fresh=True).cost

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
