"""Both sides of a comparison are sampled under the same conditions."""

import json
import time
from itertools import cycle
from pathlib import Path

import pytest

import workbench as wb
from tests.support.service import Raw, completed, failure
from tests.support.suites import DOLLAR_A_CALL, TWO, echo_cases
from workbench.store import renewals


@pytest.mark.parametrize(
    ("header", "variable", "calls"),
    [
        ("X-Route", "POOL", 2),
        ("X-Portkey-Config", "CONFIG", 2),
        ("X-Routing-Key", "POOL", 2),
        ("Authorization", "GATEWAY", 0),
        ("X-Api-Key", "GATEWAY", 0),
        ("X-Gateway", "GATEWAY_TOKEN", 0),
    ],
)
@pytest.mark.parametrize("kind", ["prompt", "http app", "app that asks"])
def test_a_routing_header_makes_calls_new_and_a_key_does_not(
    write_suite, service, monkeypatch, kind, header, variable, calls
):
    headers = {header: f"${{{variable}}}"}
    Path("app.py").write_text("def answer(input, ask):\n    return ask(input).text\n")
    http = {"url": service.url, "json": {"input": [{"content": "{{ input }}"}]}, "headers": headers}
    variant = {
        "prompt": {"system": "Repeat."},
        "http app": {"app": http, "version": 1},
        "app that asks": {"app": "app.py:answer", "version": 1},
    }[kind]
    suite = write_suite(model=service.model(headers=headers), variants={"v": variant})
    monkeypatch.setenv(variable, "first")
    assert wb.run(suite).calls == 2
    assert wb.run(suite).calls == 0
    monkeypatch.setenv(variable, "second")
    assert wb.run(suite).calls == calls


def test_another_api_version_makes_calls_new(write_suite, service, monkeypatch):
    service.answer = lambda call: Raw(completed("/chat/completions", call.user))
    monkeypatch.setenv("MY_KEY", "first")
    suite = write_suite(model={"id": "azure:m", "base_url": service.url, "api_key_env": "MY_KEY"})
    assert wb.run(suite).calls == 2
    monkeypatch.setenv("MY_KEY", "second")
    assert wb.run(suite).calls == 0
    monkeypatch.setenv("OPENAI_API_VERSION", "2025-04-01-preview")
    assert wb.run(suite).calls == 2
    assert wb.run(suite).calls == 0


def test_a_vendors_custom_header_makes_calls_new(write_suite, service, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    suite = write_suite(model="openai-chat:m")
    for headers, calls in [("", 2), ("X-Api-Key: 1", 0), ("X-Pool: blue", 2)]:
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", headers)
        assert wb.run(suite).calls == calls


TWO_CALLS = {
    "conversation": {"system": "Talk.", "turns": "talk"},
    "app that asks": {"app": "app.py:answer"},
}


@pytest.fixture(params=TWO_CALLS)
def second_call_has_broken(request, write_suite, service):
    """Each cell takes two calls. Since they were stored, the model has come to fail the second."""
    Path("app.py").write_text(
        "def answer(talk, ask):\n    ask(talk[0])\n    return ask(talk[1]).text\n"
    )
    cases = [{"id": i, "talk": [f"hello {i}", f"q{i}"], "expected": f"q{i}"} for i in range(6)]
    variants = {"v": TWO_CALLS[request.param]}
    suite = write_suite(cases=cases, variants=variants, model=service.model(price=DOLLAR_A_CALL))
    assert wb.gate(suite, min_pass_rate=0.5).verdict == "pass"
    service.answer = lambda call: call.user if call.user.startswith("hello") else "no"
    return suite


@pytest.mark.parametrize("cap", [1, 3, 6])
@pytest.mark.parametrize("days_later", [0, 3])
def test_a_stopped_fresh_gate_leaves_no_old_turn_in_use(
    second_call_has_broken, monkeypatch, cap, days_later
):
    stopped = wb.gate(second_call_has_broken, min_pass_rate=0.5, fresh=True, max_cost=cap)
    assert not stopped.complete
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days_later * 24 * 3600)
    gate = wb.gate(second_call_has_broken, min_pass_rate=0.5)
    assert gate.verdict == "blocked"
    assert gate.run.summary.pass_rate["v"] == 0
    assert stopped.calls + gate.calls == 12
    assert wb.run(second_call_has_broken).calls == 0


def test_a_fresh_run_with_errors_leaves_no_old_turn_in_use(second_call_has_broken, service):
    broken = service.answer
    service.answer = lambda call: call.user if call.user.startswith("hello") else failure(500)
    wb.run(second_call_has_broken, fresh=True, retries=0)
    service.answer = broken
    assert wb.run(second_call_has_broken).summary.pass_rate["v"] == 0


def test_a_fresh_run_that_gets_nothing_keeps_older_replies_stale(write_suite, service, monkeypatch):
    suite = write_suite(cases=echo_cases(4), model=service.model(price=DOLLAR_A_CALL))
    wb.run(suite)
    assert wb.run(suite, fresh=True, max_cost=1, concurrency=1).calls == 1
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + renewals.HOURS * 3600 + 1)
    assert wb.run(suite, fresh=True, max_cost=0).calls == 0
    assert wb.run(suite).calls == 3


def as_served(service, answer):
    """Answers by `answer(call, served)`, under the name of the model that the alias now means."""
    service.served = "m-2025"
    service.answer = lambda call: answer(call, service.served)


@pytest.mark.parametrize("stored_first", [False, True])
@pytest.mark.parametrize("kind", ["prompt", "conversation", "app that asks"])
def test_once_an_alias_has_moved_the_older_side_is_sampled_again(
    write_suite, service, kind, stored_first
):
    """The new model would let v1 pass six more cases, and v2 breaks just those."""

    def answer(call, served):
        is_hard = call.user.startswith("q") and int(call.user[1:]) < 6
        return "no" if is_hard and (served == "m-2025" or call.system == "New.") else call.user

    as_served(service, answer)
    Path("app.py").write_text("def answer(messages, ask):\n    return ask(messages).text\n")
    more = {
        "conversation": {"turns": "talk"},
        "app that asks": {"app": "app.py:answer", "version": 1},
    }
    variants = {name: {"system": text} | more.get(kind, {}) for name, text in TWO.items()}
    cases = [case | {"talk": [f"Hi {case['id']}", case["input"]]} for case in echo_cases(20)]
    suite = write_suite(cases=cases, variants=variants)
    wb.run(suite, variants="v1")
    service.served = "m-2026"
    if stored_first:
        wb.run(suite)
    gate = wb.gate(suite)
    assert gate.verdict == "blocked"
    assert len(gate.regressed) == 6
    assert set(gate.run.cells.model) == {"m-2026"}
    assert "is no longer served by m-2025" in repr(gate)
    assert wb.gate(suite, reuse=True).calls == 0


def test_once_a_judges_alias_has_moved_it_grades_again(write_suite, service):
    def answer(call, served):
        if call.body["model"] != "judge":
            return f"{call.system} {call.user}"
        is_good = served == "m-2026" and "Old." in call.user
        verdict = "pass" if is_good or "q0" in call.user else "fail"
        return json.dumps({"reason": "", "verdict": verdict})

    as_served(service, answer)
    keys = {"cases": echo_cases(4), "variants": TWO, "judge": service.model(name="judge")}
    suite = write_suite(**keys, graders=[{"type": "judge", "criteria": "Good."}])
    wb.run(suite, variants="v1")
    service.served = "m-2026"
    assert wb.gate(suite).regressed == ["c1", "c2", "c3"]


def test_a_service_that_mixes_two_models_is_not_asked_again(write_suite, service):
    names = cycle(["a", "b", "b", "a", "b"])
    service.answer = lambda call: Raw(completed(call.path, call.user, next(names)))
    suite = write_suite(cases=echo_cases(20), variants=TWO)
    assert wb.gate(suite, concurrency=1).calls == 40
    assert wb.gate(suite).calls == 0


@pytest.mark.parametrize("reuse", [False, True])
def test_a_baseline_app_whose_code_changed_is_called_again(write_suite, reuse):
    code = "def old(input):\n    return {}\ndef new(input):\n    return input.replace('b', 'no')\n"
    Path("app.py").write_text(code.format("input.replace('b', 'no')"))
    variants = {name: {"app": f"app.py:{name}", "version": 1} for name in ("old", "new")}
    suite = write_suite(variants=variants)
    assert wb.gate(suite).verdict == "pass"
    assert wb.gate(suite).calls == 2
    Path("app.py").write_text(code.format("input"))
    gate = wb.gate(suite, reuse=reuse)
    assert gate.regressed == ["b"]
    assert "has changed since" not in repr(gate)


def test_a_race_and_a_comparison_meet_one_model_too_and_a_run_says_that_it_mixes(
    write_suite, service
):
    def answer(call, served):
        if call.body["model"] == "judge":
            return json.dumps({"reason": "", "winner": "tie"})
        if (served, call.system) == ("m-2026", "Old.") or call.user < "q3":
            return call.user
        return "no"

    as_served(service, answer)
    suite = write_suite(cases=echo_cases(10), variants=TWO, judge=service.model(name="judge"))
    for store in ("race", "compare"):
        wb.run(suite, variants="v1", store=store)
    service.served = "m-2026"
    assert "came from m-2025 and m-2026" in repr(wb.run(suite, store="race"))
    assert wb.race(suite, store="race").rates == {"v1": 1, "v2": 0.3}
    wb.compare(suite, store="compare")
    assert set(wb.run(suite, store="compare").cells.model) == {"m-2026"}
