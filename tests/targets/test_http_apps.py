"""Apps that are HTTP services, on a loopback server."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.service import Raw, Service, failure
from tests.targets.app_suites import app_suite

TOKEN = "swordfish"


def everything_written():
    return b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())


def test_an_http_app_is_filled_value_by_value_and_retried(service, monkeypatch):
    monkeypatch.setenv("APP_PASS", TOKEN)
    nasty = 'a "b" {{ k }} ${APP_PASS}/?'
    answer = Raw({"answer": {"text": "Oslo"}, "sources": [{"id": 7}]})
    service.in_turn(failure(503), failure(429), answer)
    app = {
        "url": service.url + "/ask/{{ input }}",
        "json": {"q": "{{ input }}", "k": "{{ k }}", "n": 2, "ids": ["{{ ids }}"]},
        "headers": {"Authorization": "Bearer ${APP_PASS}", "X-Q": "{{ input }}"},
        "output": "answer.text",
        "data": {"ids": "sources[].id"},
    }
    run = wb.run(app_suite(app, [{"input": nasty, "ids": [1]}], config={"k": 3}))
    sent = service.calls[-1]
    assert sent.body == {"q": nasty, "k": 3, "n": 2, "ids": [[1]]}
    assert sent.headers["authorization"] == f"Bearer {TOKEN}"
    assert sent.headers["x-q"] == nasty
    assert sent.path.count("/") == 2
    assert run.calls == 3
    assert run.cells.output[0] == "Oslo"
    assert run.cells.data[0] == {"ids": [7]}


@pytest.mark.parametrize("typed", ["Bearer ${APP_PASS}", f"Bearer {TOKEN}"])
def test_a_header_secret_is_never_kept_shown_or_sent_elsewhere(service, monkeypatch, typed):
    def answer(call):
        echo = call.headers["authorization"]
        kind = call.body["q"]
        if call.path == "/moved":
            return Raw({"text": "moved"})
        return {
            "echo": Raw({"text": echo, "more": {echo: echo}}),
            "refuse": Raw("x" * 390 + echo, 401),
            "junk": Raw(echo),
            "away": Raw({}, 307, {"location": other.url}),
            "near": Raw({}, 307, {"location": "/moved"}),
        }[kind]

    monkeypatch.setenv("APP_PASS", TOKEN)
    service.answer = answer
    app = {"url": service.url, "json": {"q": "{{ input }}"}, "headers": {"Authorization": typed}}
    app |= {"output": "text", "data": {"more": "more"}}
    with Service() as other:
        suite = app_suite(app, ["echo", "refuse", "junk", "away", "near"])
        run = wb.run(suite)
    assert other.calls == []
    assert run.cells.output[4] == "moved"
    assert run.cells.status.tolist() == ["ungraded", "error", "error", "error", "ungraded"]
    run.export("cells.csv")
    shown = run._repr_html_() + json.dumps(wb.history(suite).prompt(suite.variant("v1").version))
    assert TOKEN[:4].encode() not in everything_written()
    assert TOKEN not in shown


def test_an_unquoted_yaml_number_reaches_an_http_app_as_a_number(service):
    service.answer = lambda call: Raw({"text": "ok"})
    body = {name: f"{{{{ {name} }}}}" for name in ("n", "on", "code", "quoted")}
    app = json.dumps({"url": service.url, "json": body, "output": "text"})
    case = '{input: q, n: 3, on: true, code: 007, quoted: "3"}'
    Path("suite.yaml").write_text(f"cases: [{case}]\nvariants: {{v: {{app: {app}}}}}")
    wb.run(".")
    assert service.calls[0].body == {"n": 3, "on": True, "code": "007", "quoted": "3"}
