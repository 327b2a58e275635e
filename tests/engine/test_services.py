"""What the vendors document: errors, prices, schemas and batches."""

import itertools
import json
import signal
import threading
import time
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price

import workbench as wb
from tests.support.batches import BatchService, leave_open
from tests.support.processes import started
from tests.support.service import APIS, Raw, Service, completed, failure
from tests.support.suites import numbered
from workbench.engine import batching, rate_limiter

KEY = "k3y-0f-the-t3st"


@pytest.fixture
def vendor(service, monkeypatch):
    monkeypatch.setattr(batching, "_FIRST_LOOK", 0.001)
    return BatchService(service)


@pytest.fixture
def at_vendor(service, monkeypatch):
    """The loopback service stands in for the vendors' own addresses, and so has their prices."""
    for name, url in (("OPENAI", f"{service.url}/v1"), ("ANTHROPIC", service.url)):
        monkeypatch.setenv(f"{name}_BASE_URL", url)
        monkeypatch.setenv(f"{name}_API_KEY", KEY)


def hear_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("stops", [1, 2])
def test_one_stop_waits_for_calls_under_way_and_two_abandon_them(write_suite, service, stops):
    arrived = threading.Barrier(3, timeout=60)
    go = threading.Event()

    def answer(call):
        arrived.wait()
        go.wait()
        return call.user

    service.answer = answer
    bench = wb.Workbench(write_suite(cases=numbered(9)), concurrency=2)
    bench.start()
    arrived.wait()
    for _ in range(stops):
        bench.stop()
    if stops == 1:
        threading.Timer(1, go.set).start()
    passed = bench.wait().summary.passed["v1"]
    go.set()
    assert (passed, len(service.calls)) == (2 if stops == 1 else 0, 2)


@pytest.mark.parametrize(
    "params",
    [
        {"max_completion_tokens": 30_000},
        {"max_output_tokens": 30_000},
        {"max_tokens": 300, "n": 100},
    ],
)
def test_the_cap_reads_every_limit(write_suite, service, params):
    sizes = itertools.chain([1], itertools.repeat(30_000))

    def answer(call):
        body = completed(call.path, "a")
        body["usage"]["completion_tokens"] = next(sizes)
        service.closing.wait(0.05)
        return Raw(body)

    service.answer = answer
    model = service.model(price={"input": 0, "output": 15})
    run = wb.run(write_suite(model=model, cases=numbered(40), params=params), max_cost=1)
    assert run.cost == pytest.approx(0.9, abs=0.001)


def test_unanswered_calls_count_as_possibly_billed(write_suite, service):
    service.answer = lambda call: service.closing.wait()
    model = service.model(price={"input": 0, "output": 1000})
    suite = write_suite(model=model, cases=numbered(20), params={"max_tokens": 10})
    run = wb.run(suite, max_cost=0.03, timeout=0.2)
    assert (run.calls, run.cost, run.possibly_billed) == (3, pytest.approx(0.03), run.cost)
    assert "up to $0.030, with $0.030 possibly billed for 3 unanswered" in run._repr_html_()


def listed(model, context, **usage):
    return float(calc_price(Usage(**usage), model, price_context=context).total_price)


def test_speed_searches_and_tiers_are_priced(write_suite, service, at_vendor):
    body = completed("", "a", "claude-opus-5")
    body["usage"] |= {"speed": "fast", "server_tool_use": {"web_search_requests": 3}}
    service.in_turn(Raw(body))
    tokens = {"input_tokens": 100, "cache_read_tokens": 80, "output_tokens": 10}
    fast = listed("claude-opus-5", {"speed": "fast"}, **tokens)
    assert fast > listed("claude-opus-5", {}, **tokens)
    run = wb.run(write_suite(model="anthropic:claude-opus-5", cases=["q"]))
    assert run.cost == pytest.approx(fast + 0.03)
    usual, first = (
        wb.estimate(write_suite(model="openai:gpt-5", params={"service_tier": tier})).cost
        for tier in ("default", "priority")
    )
    assert first == pytest.approx(2 * usual)


def test_cached_input_in_a_batch_has_its_own_price(write_suite, vendor, at_vendor):
    vendor.served = "gpt-4o"  # whose cached input gets no batch discount
    run = wb.run(write_suite(model="openai-chat:gpt-4o", cases=["q"]), batch=True)
    assert run.cost == pytest.approx((20 * 1.25 + 80 * 1.25 + 10 * 5) / 1e6)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "answer",
    [
        failure(403, type="invalid_request_error", code="misalignment_policy_violation"),
        failure(429, "Request too large for m on tokens per min", code="rate_limit_exceeded"),
    ],
)
def test_a_fault_of_one_request_is_that_cells_alone(write_suite, service, api, answer):
    service.answer = lambda call: answer if call.user == "a" else call.user
    run = wb.run(write_suite(model=service.model(api)), concurrency=1)
    assert (list(run.cells.status), len(service.calls)) == (["error", "pass"], 2)


@pytest.mark.parametrize("api", APIS)
def test_an_account_on_hold_ends_the_run(write_suite, service, command, api):
    service.in_turn(failure(400, details={"error_code": "organization_on_hold"}))
    result = command("run", write_suite(model=service.model(api)), "--concurrency", 1)
    assert (result.code, len(service.calls), "cannot be used" in result.err) == (3, 1, True)


def test_a_request_that_always_gets_429_ends_and_leaves_the_pace(write_suite, service, monkeypatch):
    slowed = []
    refused = rate_limiter.RateLimiter.refused
    monkeypatch.setattr(
        rate_limiter.RateLimiter,
        "refused",
        lambda self, for_all: slowed.append(for_all) or refused(self, False),
    )
    busy = failure(429, headers={"retry-after-ms": 30})
    service.answer = lambda call: busy if call.user == "0" else call.user
    run = wb.run(write_suite(cases=numbered(1500)), concurrency=2)
    assert (run.summary.errors["v1"], len(slowed) <= 17, sum(slowed) <= 5) == (1, True, True)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "object"},
        {"type": "object", "additionalProperties": {"type": "integer"}},
        {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["b"]},
    ],
)
def test_anthropic_is_sent_no_schema_that_it_would_change(write_suite, service, part):
    schema = {"type": "object", "properties": {"list": {"type": "array", "items": part}}}
    with pytest.raises(wb.InputError, match=r"schema\.properties\.list\.items is an object"):
        wb.run(write_suite(model=service.model("anthropic"), params={"schema": schema}))


def test_anthropic_gets_definitions_and_a_later_system_turn_in_place(write_suite, service):
    schema = {
        "type": "object",
        "properties": {"definitions": {"$ref": "#/definitions/word"}},
        "definitions": {"word": {"type": "string"}},
    }
    turns = [{"role": role, "content": role} for role in ("system", "user", "system", "assistant")]
    variant = {"messages": turns, "params": {"schema": schema}}
    wb.run(write_suite(model=service.model("anthropic"), variants={"v": variant}))
    body = service.calls[0].body
    sent = body["output_config"]["format"]["schema"]
    assert (sent["properties"], sent["$defs"]) == (
        {"definitions": {"$ref": "#/$defs/word"}},
        schema["definitions"],
    )
    assert (body["system"], body["messages"][:3]) == ("system", turns[1:])


@pytest.mark.parametrize(
    ("variant", "marked"),
    [
        ({"system": "Rules."}, "Rules."),
        ({"system": "Rules.", "messages": [{"user": "Q", "assistant": "A"}]}, "A"),
        ({"system": "Rules.", "history": "talk", "user": "Go."}, "Rules."),
        ({"system": "Rules for {{ input }}."}, None),
    ],
)
def test_cache_control_marks_what_the_cases_share(write_suite, service, variant, marked):
    service.in_turn("a")
    talk = [{"role": role, "content": "Mine."} for role in ("system", "user", "assistant")]
    params = {"cache_control": {"type": "ephemeral"}}
    keys = {"cases": [{"input": "q", "talk": talk}], "variants": {"v": variant}, "params": params}
    run = wb.run(write_suite(model=service.model("anthropic"), **keys))
    [call] = service.calls
    blocks = [b for t in call.messages if isinstance(t["content"], list) for b in t["content"]]
    assert [b["text"] for b in blocks if "cache_control" in b] == [marked] * bool(marked)
    assert ("cache_control" in call.body, "has no effect" in repr(run)) == (False, not marked)


@pytest.mark.parametrize("api", APIS[:2])
def test_custom_tool_calls(write_suite, service, api):
    call = {"name": "sql", "input": "select 1"}
    message = {"content": None, "tool_calls": [{"type": "custom", "custom": call}]}
    output = [{"type": "custom_tool_call", **call}]
    service.in_turn(Raw({"choices": [{"message": message}], "output": output}))
    cells = wb.run(write_suite(model=service.model(api))).cells
    assert cells.tool_calls[0] == [{"name": "sql", "arguments": "select 1"}]


@pytest.mark.parametrize(("kind", "tries"), [("invalid_request_error", 1), ("overloaded_error", 5)])
def test_an_error_inside_a_stream(write_suite, service, kind, tries):
    event = json.dumps({"type": "error", "error": {"type": kind, "message": "no"}})
    service.in_turn(
        Raw(f"event: error\ndata: {event}\n\n", headers={"content-type": "text/event-stream"})
    )
    suite = write_suite(
        model=service.model("anthropic"), cases=["q"], params={"max_tokens": 30_000}
    )
    assert wb.run(suite).calls == len(service.calls) == tries


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("days", [1, 40])
def test_a_batch_that_is_not_found_stays_open_while_it_may_exist(
    write_suite, service, vendor, command, monkeypatch, api, days
):
    leave_open(suite := write_suite(model=service.model(api)), service, vendor)
    hidden = vendor.batches
    vendor.batches = {}
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * 86400)
    result = command("run", suite, "--batch")
    assert (result.code, len(vendor.batches)) == ((3, 0) if days == 1 else (0, 1))
    vendor.batches |= hidden
    assert (wb.run(suite, batch=True).complete, len(vendor.batches)) == (True, 1 + (days > 1))


def test_lost_anthropic_batches_of_one_size_are_told_apart(write_suite, service, vendor):
    def lose_the_answer(call):
        answer = vendor(call) if call.body else failure(500)
        return (lambda handler: None) if call.body else answer

    service.answer = lose_the_answer
    variants = {name: {"model": service.model("anthropic", name)} for name in ("one", "two")}
    suite = write_suite(variants=variants)
    for name in variants:
        assert not wb.run(suite, variants=name, batch=True, retries=0).complete
    service.answer = vendor
    assert (wb.run(suite, batch=True).complete, len(vendor.batches)) == (True, 2)


def test_results_are_fetched_from_our_own_address_only(write_suite, service, vendor):
    with Service() as elsewhere:
        vendor.url = elsewhere.url
        assert wb.run(write_suite(model=service.model("anthropic")), batch=True).complete
        assert elsewhere.calls == []


@pytest.mark.parametrize(("room", "sizes"), [(3, [10, 5, 2, 2, 2, 2, 2]), (0, [10, 5, 2, 1, 1, 1])])
def test_a_batch_over_the_queues_limit_is_split(write_suite, vendor, room, sizes):
    vendor.room = room
    run = wb.run(write_suite(cases=numbered(10)), batch=True)
    assert [len(items) for items in vendor.sent] == sizes
    assert (run.complete, run.calls) == (bool(room), 10 * bool(room))


def test_a_wait_outlasts_an_outage_and_leaves_no_files(write_suite, service, vendor):
    looks = itertools.count()
    service.answer = lambda call: (
        failure(503) if not call.body and next(looks) < 25 else vendor(call)
    )
    assert wb.run(write_suite(), batch=True).complete
    [name] = vendor.batches
    assert vendor.deleted == ["0", f"{name}-output", f"{name}-error"]


SLOW = "word " * 15 + "end!"


@pytest.mark.parametrize("where", ["pattern", "patternProperties", "$ref"])
def test_a_schemas_pattern_cannot_hang(where):
    pattern = r"^(\w+\s?)*$"
    said, schema = {
        "pattern": (SLOW, {"pattern": pattern}),
        "patternProperties": (
            {SLOW: 1},
            {"patternProperties": {pattern: {}}, "additionalProperties": False},
        ),
        "$ref": (
            [SLOW],
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "items": {"$ref": "#"},
                "pattern": pattern,
            },
        ),
    }[where]
    graders = [{"type": "json_schema", "value": schema}]
    suite = wb.Suite(
        cases=[{"said": json.dumps(said)}], variants={"v": {"recorded": "said"}}, graders=graders
    )
    assert wb.run(suite).cells.status[0] in ("fail", "error")


@pytest.mark.slow
def test_an_interrupt_is_heard_among_slow_regexes(write_suite):
    cases = [{"id": i, "said": "a" * 60 + "!"} for i in range(500)]
    graders = [{"type": "regex", "value": "^(a|aa)+$"}]
    suite = write_suite(cases=cases, variants={"v": {"recorded": "said"}}, graders=graders)
    with started("run", suite, preexec_fn=hear_interrupts) as process:
        assert "Running" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 3


@pytest.mark.parametrize("way", ["function", "grader", "reply", "batch"])
def test_a_key_reaches_no_file_and_no_screen(
    write_suite, service, vendor, command, monkeypatch, way
):
    monkeypatch.setenv("GATEWAY", KEY)
    Path("own.py").write_text("import os\ndef f(x):\n    raise OSError(os.environ['GATEWAY'])\n")
    model = service.model(api_key_env="GATEWAY")
    vendor.result = lambda call: f"You sent {KEY}."
    if way != "batch":
        service.answer = vendor.result
    suite = write_suite(
        model=model,
        variants={"v1": "One.", "v2": {"model": "own.py:f"} if way == "function" else "Two."},
        graders=[{"type": "python", "value": "own.py:f"}] if way == "grader" else None,
    )
    result = command("gate", suite, "--junit", "j.xml", *["--batch"] * (way == "batch"))
    assert "[key]" in Path("j.xml").read_text()
    written = [file.read_bytes() for file in Path().rglob("*") if file.is_file()]
    assert KEY not in str([result, written, wb.history(suite).run().cells.to_csv()])


def test_a_secret_from_the_prompt_stays_for_the_graders(write_suite, monkeypatch):
    monkeypatch.setenv("CANARY_TOKEN", KEY)
    suite = write_suite(cases=[{"input": KEY, "expected_not": KEY}])
    assert wb.run(suite).cells.status[0] == "fail"


def test_no_escape_code_reaches_a_terminal_or_a_summary(write_suite, service, command):
    nasty = "\x1b]0;title\x07\x9b2J"
    busy = [failure(500, nasty, {"retry-after-ms": 400})]
    service.answer = lambda call: (
        busy.pop() if busy else call.user if call.system == "One." else nasty
    )
    result = command(
        "gate", write_suite(variants=["One.", "Two."]), "--markdown", "s.md", "--strict"
    )
    assert "retrying" in result.err
    assert not {"\x1b", "\x07", "\x9b"} & {
        *result.out,
        *result.err,
        *Path("s.md").read_text("utf-8"),
    }


def test_a_line_break_in_a_folders_name_makes_no_crontab_line(write_suite, command):
    (folder := Path("two\nlines")).mkdir()
    write_suite(variants=["One.", "Two."]).rename(folder / "suite.yaml")
    result = command("init", folder, "--cron")
    assert (result.code, result.out) == (2, "")


@pytest.mark.parametrize("depth", [150, 900, 5000])
@pytest.mark.parametrize("name", ["cases.jsonl", "cases.json", "cases.yaml"])
def test_deep_nesting_is_refused(write_suite, name, depth):
    row = '{"input": ' + "[" * depth + "]" * depth + "}"
    chain = "".join(f"  a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(depth))
    texts = {"cases.jsonl": row, "cases.json": f"[{row}]", "cases.yaml": f"- a0: &a0 x\n{chain}"}
    Path(name).write_text(texts[name])
    with pytest.raises(wb.InputError, match=rf"{name}.*nested over 100 levels"):
        wb.run(write_suite(cases=name))
