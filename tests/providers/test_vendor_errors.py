"""What the vendors' errors mean for a call and for the run, on a loopback server."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.providers.samples import KEY, PRICE, chat
from tests.support.service import Raw


def error(status, headers=None, **keys):
    return Raw({"error": keys}, status, headers or {})


@pytest.mark.parametrize("stop", ["abort", "insufficient_system_resource", "error"])
def test_a_reply_that_the_server_gave_up_on_is_paid_retried_and_not_kept(stop, ask, service):
    service.in_turn(chat(stop, content="half"), chat())
    run = ask(price=PRICE)
    assert run.cells.output[0] == "a"
    assert run.calls == 2
    assert run.cost == pytest.approx(0.0004)
    assert wb.Store("suite.yaml").to_dict()["replies"] == 1


def test_an_unknown_finish_reason_is_an_error(ask, service):
    service.in_turn(chat("repetition"))
    cell = ask().cells.iloc[0]
    assert cell.status == "error"
    assert "'repetition'" in cell.reason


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
    assert run.complete
    assert run.calls == 2
    assert run.cost == pytest.approx(0.0002)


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


@pytest.mark.parametrize("api", ["openrouter", "openai-chat"])
@pytest.mark.parametrize(("status", "code"), [(403, 403), (200, 403), (200, 400)])
def test_one_blocked_prompt_is_one_error_with_its_cause(api, status, code, ask, service):
    cause = {"raw": json.dumps({"error": {"message": "Too rude."}}), "provider_name": "Acme"}
    blocked = error(status, code=code, message="Provider returned error", metadata=cause)

    def answer(call):
        return blocked if call.user == "a" else call.user

    service.answer = answer
    run = ask(api, cases=[{"input": c, "expected": c} for c in "ab"])
    assert list(run.cells.status) == ["error", "pass"]
    assert run.calls == 2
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
