"""What capture does, and leaves alone, in apps that post their own requests."""

import asyncio
import json
import ssl
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import httpx
import httpx2
import pytest
from openai import AsyncOpenAI, OpenAI

import workbench as wb
from tests.support.agent_service import (
    CALL_COST,
    PRICE,
    Said,
    event_stream,
    question_of,
    speaking,
    system_of,
)
from tests.support.service import Raw, failure

CASES = [{"id": text, "input": text, "expected": text} for text in "abcd"]
KEY = "only-in-the-code-123"


@pytest.fixture
def chat(service):
    """A sync call of the loopback model, which repeats the question."""
    service.answer = speaking(question_of)
    client = OpenAI(base_url=f"{service.url}/v1", api_key=KEY)

    def call(text, system="Repeat it.", **params):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        answer = client.chat.completions.create(messages=messages, **{"model": "m"} | params)
        return answer if params.get("stream") else answer.choices[0].message.content

    return call


def suite_of(app, cases=CASES, sweep=None, **keys):
    variants = {"app": {"app": app, "price": PRICE} | keys}
    return wb.Suite(cases=cases, variants=variants, **({"sweep": sweep} if sweep else {}))


def questions_by_cell(run):
    return [
        [turn.content for turn in run.transcript("app", case_id).messages if turn.role == "user"][
            1:
        ]
        for case_id in run.cells.case_id
    ]


def in_a_thread(work, text):
    results = []
    thread = threading.Thread(target=lambda: results.append(work(text)))
    thread.start()
    thread.join()
    return results[0]


def in_a_new_pool(work, text):
    with ThreadPoolExecutor(2) as pool:
        return pool.submit(work, text).result()


SHARED_POOL = ThreadPoolExecutor(2)
WAYS_TO_CALL = {
    "a thread": in_a_thread,
    "a new pool": in_a_new_pool,
    "a shared pool": lambda work, text: SHARED_POOL.submit(work, text).result(),
    "a new loop": lambda work, text: asyncio.run(asyncio.to_thread(work, text)),
}


@pytest.mark.parametrize("way", WAYS_TO_CALL)
def test_a_thread_that_the_app_starts_keeps_its_cell(chat, way):
    run = wb.run(suite_of(lambda input: WAYS_TO_CALL[way](chat, input)))
    assert questions_by_cell(run) == [["a"], ["b"], ["c"], ["d"]]
    with ThreadPoolExecutor(1) as elsewhere:  # a browser test may have left a loop running here
        assert elsewhere.submit(WAYS_TO_CALL[way], chat, "later").result() == "later"


def test_an_async_app_may_call_a_sync_client(chat, service):
    client = AsyncOpenAI(base_url=f"{service.url}/v1", api_key=KEY)

    async def app(input):
        messages = [{"role": "user", "content": input}]
        first = await client.chat.completions.create(model="m", messages=messages)
        return chat(first.choices[0].message.content)

    run = wb.run(suite_of(app))
    assert list(run.cells.status) == ["pass"] * 4
    assert run.calls == len(service.calls) == 8


def test_an_app_that_fills_its_loops_threads_still_gets_answers(service):
    service.answer = speaking(question_of)
    client = OpenAI(base_url=f"http://localhost:{service.server_port}/v1", api_key=KEY)

    async def app(input):
        messages = [{"role": "user", "content": input}]
        return await asyncio.to_thread(client.chat.completions.create, model="m", messages=messages)

    async def with_one_thread():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        return await wb.arun(suite_of(app), timeout=20, retries=0)

    with ThreadPoolExecutor(1) as elsewhere:  # a browser test may have left a loop running here
        run = elsewhere.submit(asyncio.run, with_one_thread()).result()
    assert list(run.cells.status) == ["pass"] * 4


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_a_request_keeps_its_address_headers_and_bytes_and_no_credential_is_stored(
    service, library
):
    service.answer = speaking(lambda call: f"{call.headers['x-api-key']} {call.path}")
    content = b'{"model":"m",  "messages":[{"role":"user","content":"hi"}]}'
    headers = {"x-api-key": KEY, "x-team": "blue", "content-type": "application/json"}
    url = f"{service.url}/gateway/chat/completions?api-version=1&key=in-the-query-456"

    def app(input):
        answer = library.post(url, content=content, headers=headers).json()
        print(KEY)
        return {"output": answer["choices"][0]["message"]["content"], "note": KEY}

    run = wb.run(suite_of(app, CASES[:1]))
    [call] = service.calls
    assert call.path == url.removeprefix(service.url)
    assert {name: call.headers[name] for name in headers} == headers
    assert call.headers["content-length"] == str(len(content))
    assert run.cells.output[0] == "[key] /gateway/chat/completions?api-version=1&key=[key]"
    stored = b"".join(file.read_bytes() for file in Path(".workbench").glob("*.*"))
    assert b"gateway" in stored
    assert KEY.encode() not in stored
    assert b"in-the-query" not in stored

    headers |= {"x-api-key": "another-key-789", "x-request-id": "new"}
    assert wb.run(suite_of(app, CASES[:1])).calls == 0
    headers["x-team"] = "red"
    assert wb.run(suite_of(app, CASES[:1])).calls == 1


def test_the_apps_own_proxy_is_used(service):
    service.answer = speaking(question_of)
    proxy = service.url.replace("//", "//me:p%40ss@")
    target = f"{service.url}/behind/chat/completions"
    body = {"model": "m", "messages": [{"role": "user", "content": "a"}]}
    run = wb.run(suite_of(lambda: httpx.post(target, json=body, proxy=proxy).text, CASES[:1]))
    [call] = service.calls
    assert run.cost == pytest.approx(CALL_COST)
    assert (call.path, call.headers["proxy-authorization"]) == (target, "Basic bWU6cEBzcw==")


def test_the_apps_own_certificates_are_trusted():
    from tests.support.service import Service

    subprocess.run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-keyout",
            "key.pem",
            "-out",
            "cert.pem",
            "-subj",
            "/CN=test",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    body = {"model": "m", "messages": [{"role": "user", "content": "a"}]}
    with Service(tls) as service:
        url = f"{service.url}/chat/completions"
        trusting = ssl.create_default_context(cafile="cert.pem")
        wary = wb.run(suite_of(lambda: httpx.post(url, json=body).text, CASES[:1]), retries=0)
        assert "certificate" in wary.cells.reason[0].lower()
        run = wb.run(suite_of(lambda: httpx.post(url, json=body, verify=trusting).text, CASES[:1]))
        assert run.cells.output_tokens[0] == 10


def test_other_requests_pass_through_and_the_hook_goes(service, chat):
    def hooked():
        return httpx.HTTPTransport.handle_request, threading.Thread.start

    before = hooked()
    service.answer = lambda call: Raw({"ok": True}, headers={"x-own": "kept"})

    def app(input):
        assert hooked() != before
        answers = [
            httpx.post(f"{service.url}/v1/embeddings", json={"model": "m", "input": input}),
            httpx.post(f"{service.url}/channels/1/messages", json={"text": input}),
            httpx.get(f"{service.url}/v1/responses"),
        ]
        return " ".join(answer.headers["x-own"] for answer in answers)

    for runs in (1, 2):
        assert wb.run(suite_of(app, CASES[:1])).cells.output[0] == "kept kept kept"
        assert len(service.calls) == 3 * runs
    assert hooked() == before


def test_a_graders_own_call_is_not_the_apps(service, chat):
    def grader(output):
        return chat(output, "Judge it.") == output

    suite = wb.Suite(
        cases=CASES, variants={"app": {"app": lambda input: chat(input)}}, graders=[grader]
    )
    assert wb.run(suite).calls == 4
    assert len(service.calls) == 8


def test_importing_the_package_patches_nothing():
    script = (
        "import httpx2, threading; before = httpx2.HTTPTransport.handle_request\n"
        "import workbench.targets.app.function\n"
        "assert httpx2.HTTPTransport.handle_request is before\n"
        "assert not hasattr(threading.Thread.start, '__wrapped__')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_with_capture_off_every_run_pays_and_a_cap_names_the_app(service, chat, capsys):
    suite = suite_of(lambda input: chat(input), capture=False, price=None)
    wb.run(suite)
    run = wb.run(suite, max_cost=1, progress=True)
    assert len(service.calls) == 8
    assert run.cost is None
    assert "The cost cap cannot see what <lambda> spends" in capsys.readouterr().err


def test_a_cap_names_an_app_whose_calls_go_unseen():
    run = wb.run(suite_of(lambda input: input), max_cost=1)
    assert "no model call that we could capture" in repr(run)


def test_an_answer_that_needs_no_model_is_no_call(chat):
    suite = suite_of(lambda input: input if input in "ab" else chat(input))
    run = wb.run(suite, max_cost=1)
    assert (run.calls, run.cost) == (2, pytest.approx(2 * CALL_COST))
    assert "cannot see" not in repr(run)


def test_a_tiny_cap_lets_one_call_through_at_most(service, chat):
    run = wb.run(suite_of(lambda input: chat(chat(input), "Again.")), max_cost=1e-6)
    assert len(service.calls) <= 1
    assert "cost cap" in repr(run)


def test_a_cap_needs_a_price_before_any_call(service, chat):
    with pytest.raises(wb.InputError, match=r"add `price: .*` to the variant"):
        wb.run(suite_of(lambda input: chat(input), price=None), max_cost=1)
    assert service.calls == []
    listed = wb.run(suite_of(lambda input: chat(input, model="gpt-4o"), price=None), max_cost=1)
    assert listed.cost == pytest.approx(4 * (100 * 2.5 + 10 * 10) / 1e6)


def test_retries_are_ours_alone_and_a_failure_that_the_app_catches_is_an_error(service, chat):
    def app(input):
        for _ in range(3):
            try:
                return chat(input)
            except Exception:
                continue
        return input

    service.answer = lambda call: failure(500)
    run = wb.run(suite_of(app, CASES[:1]), retries=2)
    assert len(service.calls) == 3
    assert run.cells.status[0] == "error"
    assert "the app's model call failed: HTTP 500" in run.cells.reason[0]


def test_a_refused_key_stops_the_run(service, chat):
    service.answer = lambda call: failure(401, f"Incorrect key {KEY}")
    with pytest.raises(wb.InputError, match=r"Incorrect key \[key\].*the app's own code"):
        wb.run(suite_of(lambda input: chat(input)))


def test_a_stream_is_replayed_in_its_pieces_and_one_that_breaks_off_is_retried(service, chat):
    whole = service.answer
    broken = event_stream([{"choices": [{"delta": {"content": "wrong"}}]}])
    service.answer = lambda call: whole(call) if len(service.calls) > 1 else Raw(broken)

    def app(input):
        chunks = chat("long text", stream=True)
        return json.dumps([chunk.choices[0].delta.content for chunk in chunks])

    for _ in range(2):
        run = wb.run(suite_of(app, CASES[:1]))
        assert json.loads(run.cells.output[0]) == ["long", " text", None]
        assert run.cells.cost[0] == pytest.approx(CALL_COST)
    assert len(service.calls) == 2


def test_a_server_that_refuses_stream_options_is_asked_without_them(service, chat):
    whole = service.answer
    refusal = failure(400, "unknown field stream_options")
    service.answer = lambda call: refusal if "stream_options" in call.body else whole(call)
    app = lambda input: (each.choices[0].delta.content for each in chat(input, stream=True))  # noqa: E731
    assert list(wb.run(suite_of(app)).cells.status) == ["pass"] * 4


def test_an_app_that_has_timed_out_spends_no_more(service, chat):
    timed_out = threading.Event()
    refused = threading.Event()

    def app(input):
        if input == "b":
            timed_out.set()
            refused.wait(0.9)
            return input
        timed_out.wait(30)
        try:
            return chat(input)
        finally:
            refused.set()

    run = wb.run(suite_of(app, CASES[:2]), timeout=1, concurrency=1)
    assert "timed out" in run.cells.reason[0]
    assert refused.is_set()
    assert service.calls == []


def test_an_override_changes_each_request(service, chat):
    tool = {"type": "function", "function": {"name": "f", "description": "Be brief. Find it."}}

    def app(input):
        return chat(f"{input} Be brief.", "Hi. Be brief.", tools=[tool], top_p=1, max_tokens=5)

    override = {"model": "openai:big", "top_p": None, "max_tokens": 9}
    override["replace"] = {"Be brief.": "Be exact."}
    wb.run(suite_of(app, CASES[:1], override=override))
    [call] = service.calls
    assert (system_of(call), question_of(call)) == ("Hi. Be exact.", "a Be brief.")
    assert call.body["tools"][0]["function"]["description"] == "Be exact. Find it."
    assert (call.body["model"], call.body["max_tokens"], "top_p" in call.body) == ("big", 9, False)


def test_text_that_no_case_sends_is_an_error_and_text_that_one_sends_is_not(chat):
    def app(input):
        return chat(input, "Rare." if input == "c" else "Usual.")

    found = wb.run(suite_of(app, override={"replace": {"Rare.": "Odd."}}))
    assert list(found.cells.status) == ["pass"] * 4
    missed = wb.run(suite_of(app, override={"replace": {"Never.": "Odd."}}))
    assert list(missed.cells.status) == ["error"] * 4
    assert "'Never.'" in missed.cells.reason[0]
    unseen = wb.run(suite_of(lambda input: input, override={"temperature": 0}))
    assert "changed nothing" in unseen.cells.reason[0]


def test_a_sweep_overrides_the_model(service, chat):
    service.answer = speaking(
        lambda call: question_of(call) if call.body["model"] == "big" else "?"
    )
    run = wb.run(suite_of(lambda input: chat(input), sweep={"override.model": ["small", "big"]}))
    assert run.winner == "app@model=big"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"capture": False}, "price: the model calls of .* are not captured"),
        ({"override": {"system": "Hi."}}, "write replace"),
        ({"override": {"replace": "Hi."}}, "write pairs"),
        ({"override": {"replace": {"": "Hi."}}}, "is empty"),
        ({"override": {"replaces": {}}}, "Did you mean 'replace'"),
        ({"override": {"model": {"id": "m"}}}, "must be a model's name"),
        ({"override": {"modle": "m"}}, "Did you mean 'model'"),
        ({"price": {"input": 1}}, "'output' is missing"),
        ({"model": "local"}, "override: {model: NAME}"),
    ],
)
def test_bad_keys(keys, message):
    with pytest.raises(wb.InputError, match=message):
        suite_of(lambda input: input, **keys)


CHANGING = {
    "a time": (lambda: datetime.now().isoformat(), 1),
    "seconds": (time.time, 1),
    "an id": (uuid.uuid4, 2),
}


@pytest.mark.parametrize("value", CHANGING)
def test_a_prompt_that_differs_on_every_run_is_pointed_out(chat, value):
    make, runs = CHANGING[value]
    for _ in range(runs):
        run = wb.run(suite_of(lambda input: chat(input, f"Repeat it. Note: {make()}")))
    assert "differs on every run" in repr(run)


def test_an_edited_prompt_is_not_taken_for_a_changing_one(chat):
    for text in ("Give 3 facts from 2019-04-01.", "Give 5 facts from 2019-04-01.", "Be brief."):
        Path("prompt.txt").write_text(text)
        run = wb.run(suite_of(lambda input: chat(input, Path("prompt.txt").read_text())))
        assert "differs" not in repr(run)


def test_an_agent_that_hands_over_shows_each_tool_call_once(service):
    service.answer = speaking(
        lambda call: "a" if len(service.calls) == 3 else Said(tool="step", arguments="{}")
    )
    client = OpenAI(base_url=f"{service.url}/v1", api_key=KEY)

    def app(input):
        items = [{"role": "user", "content": input}]
        for agent in ("First.", "Second.", "Third."):
            response = client.responses.create(model="m", instructions=agent, input=items)
            [item] = response.output
            if item.type == "message":
                return response
            items += [
                item,
                {"type": "function_call_output", "call_id": item.call_id, "output": "ok"},
            ]
        return None

    run = wb.run(suite_of(app, CASES[:1]))
    assert list(run.spans.kind) == ["step", "model", "tool", "model", "tool", "model"]
    assert [turn.role for turn in run.transcript("app", "a").messages].count("tool") == 2
    assert run.cells.status[0] == "pass"


def test_a_stream_of_anything_but_text_is_an_error():
    def pieces(input):
        yield from input

    async def async_pieces(input):
        yield input

    for app in (pieces, async_pieces, lambda input: {"output": pieces(input)}):
        assert list(wb.run(suite_of(app)).cells.status) == ["pass"] * 4
    assert "instead of text" in wb.run(suite_of(lambda: iter([{"a": 1}]))).cells.reason[0]


def test_a_graphs_state_is_graded_only_if_it_ends_with_an_answer():
    def app(input):
        last = {"role": "assistant" if input == "a" else "tool", "content": input}
        return {"messages": [{"role": "user", "content": input}, last], "steps": 2}

    cells = wb.run(suite_of(app, CASES[:2])).cells
    assert list(cells.status) == ["pass", "error"]
    assert cells.data[0] == {"steps": 2}


def test_a_conversation_is_captured_turn_by_turn(service):
    service.answer = speaking(lambda call: call.body["messages"][-1]["content"])
    client = OpenAI(base_url=f"{service.url}/v1", api_key=KEY)

    def app(messages):
        return client.chat.completions.create(model="m", messages=messages)

    cases = [{"id": "a", "script": ["one", "two", "three"], "expected": "three"}]
    suite = suite_of(app, cases, turns="script")
    run = wb.run(suite)
    assert (run.cells.status[0], run.calls) == ("pass", 3)
    assert run.cells.cost[0] == pytest.approx(3 * CALL_COST)
    assert wb.run(suite).calls == 0


def test_repeats_and_fresh_runs_get_new_samples(service, chat):
    suite = suite_of(lambda input: chat(input) and chat(input), CASES[:1])
    assert wb.run(suite, repeats=3).calls == 6
    again = wb.run(suite, repeats=3)
    assert (again.calls, again.cached) == (0, 6)
    assert wb.run(suite, fresh=True).calls == 2


def test_an_app_may_use_ask_beside_its_own_client(service, chat):
    def app(input, ask):
        return chat(ask(input).text)

    run = wb.run(suite_of(app, model=service.model(price=PRICE)))
    assert (run.calls, run.cost) == (8, pytest.approx(8 * CALL_COST))


def test_a_password_that_is_printed_before_its_first_use_is_not_kept(service):
    password = f"password-{uuid.uuid4().hex}"
    body = {"model": "m", "messages": [{"role": "user", "content": "a"}]}

    def app():
        print(password)
        return httpx2.post(f"{service.url}/chat/completions", json=body, auth=("me", password)).text

    assert wb.run(suite_of(app, CASES[:1])).cells.printed[0] == "[key]"


def test_a_misspelt_forbidden_tool_is_pointed_out(chat):
    tools = [{"type": "function", "function": {"name": "refund"}}]
    variants = {"app": {"app": lambda input: chat(input, tools=tools)}}
    for name, is_named in (("refnd", True), ("refund", False)):
        graders = [{"type": "trajectory", "forbid": [name]}]
        cases = [{"input": "a"}]
        run = wb.run(wb.Suite(cases=cases, variants=variants, graders=graders))
        assert ("Did you mean 'refund'?" in repr(run)) == is_named
