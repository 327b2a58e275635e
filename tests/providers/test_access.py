"""Keys from `.env`, a gateway's headers, and the clouds. Every credential here is a dummy."""

import os
import re
import ssl
import subprocess
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import workbench as wb
from tests.conftest import program
from tests.support.git import git
from tests.support.service import APIS, Raw, Service, completed, failure
from tests.support.sessions import opened
from workbench.live import saving, variants
from workbench.providers import clouds, provider_for

KEY = "dummy-key-1234567"
HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0"


def store_bytes():
    return b"".join(file.read_bytes() for file in Path(".workbench").glob("store*"))


def key_of(call):
    return call.headers["authorization"].removeprefix("Bearer ")


def without_transport_headers(call):
    """A call's path, body and headers, apart from those that differ between HTTP libraries."""
    headers = {}
    for name, value in call.headers.items():
        if not re.match("x-stainless|user-agent|accept-enc|conn|content-len", name.lower()):
            headers[name.lower()] = value
    return {"path": call.path, "body": call.body, "headers": headers}


@pytest.mark.parametrize("line", [f"MINE={KEY}", f"\ufeffexport MINE='{KEY}' # work\r\n"])
def test_a_key_from_dotenv_is_sent_and_kept_nowhere(line, write_suite, service):
    Path(".env").write_text(line, encoding="utf-8")
    service.answer = key_of
    run = wb.run(write_suite(model=service.model(api_key_env="MINE")))
    assert key_of(service.calls[0]) == KEY
    assert run.cells.output[0] == "[key]"
    assert "MINE" not in os.environ
    assert KEY.encode() not in store_bytes()


def test_the_shell_wins_then_the_nearest_file_within_the_repository(
    write_suite, service, monkeypatch
):
    def key_used():
        wb.run(suite, fresh=True)
        return key_of(service.calls[-1])

    Path("repo/evals").mkdir(parents=True)
    suite = write_suite(model=service.model(api_key_env="MINE")).rename("repo/evals/suite.yaml")
    git("init", "repo")
    Path(".env").write_text("MINE=outside")
    with pytest.raises(wb.InputError, match="MINE is not set"):
        key_used()
    Path("repo/.env").write_text("MINE=top")
    Path("repo/evals/.env").mkdir()  # a virtual environment
    assert key_used() == "top"
    Path("repo/evals/.env").rmdir()
    Path("repo/evals/.env").write_text("MINE=beside")
    assert key_used() == "beside"
    monkeypatch.setenv("MINE", "shell")
    assert key_used() == "shell"


@pytest.mark.parametrize(
    "broken", [f'MINE="{KEY}', f"export MINE: {KEY}", f'A="open\nMINE="{KEY}"', f"set MINE={KEY}"]
)
def test_a_broken_line_is_named_and_no_other_key_stands_in(broken, write_suite, service, command):
    git("init")
    Path("evals").mkdir()
    suite = write_suite(model=service.model(api_key_env="MINE")).rename("evals/suite.yaml")
    Path(".env").write_text("MINE=top")
    Path("evals/.env").write_text(f"# keys\n\n{broken}\n")
    result = command("run", suite)
    assert result.code == 2
    assert service.calls == []
    assert KEY not in result.err
    assert "evals/.env, line 3" in result.err


def test_a_broken_line_about_something_else_is_passed_over(write_suite, service, caplog):
    Path(".env").write_text(f"if [ -f MINE_TOO ]; then\nMINE={KEY}\n")
    wb.run(write_suite(model=service.model(api_key_env="MINE")))
    assert key_of(service.calls[0]) == KEY
    assert caplog.text == ""


@pytest.mark.parametrize("form", ["Bearer ${}", 'token="${}"', "${}-prod", "team/${}"])
@pytest.mark.parametrize("name", ["KEY", "S3_TOKEN", "GATEWAY_KEY2", "app_token"])
def test_a_variable_without_braces_is_not_sent_as_text(name, form, write_suite, service):
    model = service.model(headers={"Authorization": form.format(name)})
    with pytest.raises(wb.InputError, match=rf"braces: \$\{{{name}\}}"):
        wb.load(write_suite(model=model))


@pytest.mark.parametrize("key", ["k9$SECRET", "$live_" + "a1" * 20])
def test_a_dollar_inside_a_typed_key_is_sent(key, write_suite, service):
    wb.run(write_suite(model=service.model(headers={"X-Key": key})))
    assert service.calls[0].headers["x-key"] == key


def test_dotenv_cannot_send_the_shells_key_elsewhere(write_suite, service, monkeypatch):
    with Service() as other:
        names = ["OPENAI_BASE_URL", "HTTP_PROXY", "ALL_PROXY", "AZURE_OPENAI_ENDPOINT"]
        lines = [f"{name}={other.url}" for name in names]
        Path(".env").write_text("\n".join([*lines, "TEAM=${OPENAI_API_KEY}"]))
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/v1")
        wb.run(write_suite(model={"id": "openai:m", "headers": {"x-team": "${TEAM}"}}))
        azure = provider_for(wb.load(write_suite(model="azure:m")).variants["v1"].model)
        with pytest.raises(wb.InputError, match="only keys are read"):
            azure.check_access()
        assert azure.endpoint == ""
    assert other.calls == []
    assert service.calls[0].headers["x-team"] == "${OPENAI_API_KEY}"


def test_a_gateways_key_does_not_go_to_the_vendor(write_suite, service):
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={service.url}")
    model = wb.load(write_suite(model="openai:m")).variants["v1"].model
    with pytest.raises(wb.InputError, match="sets OPENAI_BASE_URL"):
        provider_for(model).check_access()


def test_a_key_that_an_app_reads_for_itself_is_kept_nowhere(write_suite):
    Path(".env").write_text("SEARCH_KEY=se-5d1f09c2b7e4")
    Path("app.py").write_text("def answer(input):\n    return open('.env').read()\n")
    run = wb.run(write_suite(variants={"v1": {"app": "app.py:answer"}}))
    assert set(run.cells.output) == {"SEARCH_KEY=[key]"}
    assert not any(b"5d1f09" in f.read_bytes() for f in Path(".workbench").glob("store.*"))


def test_an_apps_headers_read_dotenv(write_suite, service):
    Path(".env").write_text(f"MINE={KEY}")
    service.answer = lambda call: Raw("a")
    app = {"url": service.url, "headers": {"authorization": "Bearer ${MINE}"}}
    wb.run(write_suite(variants={"v1": {"app": app}}))
    assert key_of(service.calls[0]) == KEY


@pytest.mark.parametrize("api", APIS)
def test_headers(api, write_suite, service, monkeypatch, command):
    def model(route):
        headers = {"Authorization": "Token ${GATE}", "X-Route": route, "X-Key": "typed-key-123"}
        return service.model(api, headers=headers)

    suite = write_suite(variants={name: {"model": model(name)} for name in ("one", "two")})
    refused = command("run", suite)
    assert refused.code == 2
    assert "${GATE}" in refused.err
    assert service.calls == []
    monkeypatch.setenv("GATE", KEY)
    service.answer = lambda call: " ".join(call.headers[n] for n in ("x-route", "x-key"))
    assert list(wb.run(suite).cells.output[::2]) == ["one [key]", "two [key]"]
    assert service.calls[0].headers.get_all("authorization") == [f"Token {KEY}"]
    monkeypatch.setenv("GATE", "rotated")
    assert wb.run(suite).calls == 0
    with pytest.warns(UserWarning, match="guards no case"):
        wb.accept_baseline(suite)
    assert b"typed-key" not in store_bytes() + Path("baseline.json").read_bytes()


def test_a_version_made_in_the_workbench_keeps_its_headers(write_suite, service):
    write_suite(model=service.model(headers={"X-Team": "search"}))
    session = opened()
    name = variants.add_copy(session, "v1")
    old_model = variants.page_of(session.editing, name).fields["model"]
    variants.set_field(session, name, "model", old_model.replace(":m", ":n"))
    saving.save(session)
    wb.run(".")
    sent = {(call.body["model"], call.headers["x-team"]) for call in service.calls}
    assert sent == {("m", "search"), ("n", "search")}


@pytest.mark.parametrize(
    ("name", "header", "sent"),
    [("API_KEY", "api-key", KEY), ("AD_TOKEN", "authorization", f"Bearer {KEY}")],
)
def test_azure(name, header, sent, write_suite, service, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{service.url}/openai/")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-other: for OpenAI")
    Path(".env").write_text(f"AZURE_OPENAI_{name}={KEY}")
    service.answer = lambda call: Raw(
        completed("/chat/completions", call.user, "gpt-4o-2024-08-06")
    )
    run = wb.run(write_suite(model="azure:prod", params={"max_tokens": 9}), batch=True)
    call = service.calls[0]
    assert call.path == "/openai/deployments/prod/chat/completions?api-version=2024-12-01-preview"
    assert call.headers[header] == sent
    assert call.headers["x-other"] is None
    assert set(call.body) == {"model", "messages", "max_completion_tokens"}
    assert run.cost == pytest.approx(2 * (20 * 2.5 + 80 * 1.25 + 10 * 10) / 1e6)
    assert "no batch API" in repr(run)


def test_bedrock_with_a_token_is_priced_by_the_id_that_was_asked(write_suite, service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", service.url)
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    variants = {place: {"model": f"bedrock:{place}.{HAIKU}"} for place in ("global", "us")}
    run = wb.run(write_suite(variants=variants, params={"temperature": 0, "max_tokens": 30_000}))
    assert {c.path for c in service.calls} == {f"/model/{p}.{HAIKU}/invoke" for p in variants}
    call = service.calls[0]
    global_cost = (20 * 1 + 80 * 0.1 + 10 * 5) / 1e6
    assert key_of(call) == KEY
    assert call.body["anthropic_version"] == "bedrock-2023-05-31"
    assert list(run.cells.cost[::2]) == pytest.approx([global_cost, 1.1 * global_cost])


def test_bedrock_signs_with_aws_keys(write_suite, service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", service.url)
    suite = write_suite(model=f"bedrock:{HAIKU}")
    with pytest.raises(wb.InputError, match="export AWS_REGION"):
        wb.run(suite)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    with pytest.raises(wb.InputError, match="Log in to AWS"):
        wb.run(suite)
    Path(".env").write_text(f"AWS_ACCESS_KEY_ID=DUMMYID\nAWS_SECRET_ACCESS_KEY={KEY}")
    assert wb.run(suite).complete
    assert key_of(service.calls[0]).startswith("AWS4-HMAC-SHA256 Credential=DUMMYID/")
    assert "/eu-west-1/bedrock/" in key_of(service.calls[0])


def test_vertex(write_suite, service, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{service.url}/v1")
    name = "vertex:claude-haiku-4-5@20251001"
    suite = write_suite(model=name)
    with pytest.raises(wb.InputError, match="export ANTHROPIC_VERTEX_PROJECT_ID"):
        wb.run(suite)
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "p")
    with pytest.raises(wb.InputError, match="gcloud auth"):
        wb.run(suite)
    monkeypatch.setenv("MINE", KEY)
    run = wb.run(write_suite(model={"id": name, "api_key_env": "MINE"}), max_cost=1)
    models = "/v1/projects/p/locations/global/publishers/anthropic/models"
    assert service.calls[0].path == f"{models}/claude-haiku-4-5@20251001:rawPredict"
    assert key_of(service.calls[0]) == KEY
    assert run.cells.cost[0] == pytest.approx(78e-6)


@pytest.mark.parametrize("cloud", ["azure", "bedrock", "vertex"])
def test_another_address_gets_no_credentials_unless_told(cloud, write_suite, service, monkeypatch):
    for name in ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"Authorization: {KEY}")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "p")
    service.answer = lambda call: failure(401)
    with pytest.raises(wb.InputError, match="Name one with `api_key_env`"):
        wb.run(write_suite(model={"id": f"{cloud}:claude", "base_url": service.url}))
    assert KEY not in str(service.calls[0].headers)


@pytest.mark.parametrize("cloud", ["bedrock", "vertex"])
def test_a_missing_extra_gives_the_command(cloud, write_suite, service, monkeypatch, command):
    monkeypatch.setattr(clouds, "find_spec", lambda name: None)
    monkeypatch.setenv(f"ANTHROPIC_{cloud.upper()}_BASE_URL", service.url)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "p")
    result = command("run", write_suite(model=f"{cloud}:claude"))
    assert result.code == 2
    assert f"[{cloud}]" in result.err
    assert "pip install" in result.err


@pytest.mark.parametrize("api", APIS)
def test_a_plain_call_is_the_one_that_the_real_sdk_makes(api, write_suite, service, monkeypatch):
    vendor = api.partition("-")[0]
    settings = {
        "BASE_URL": service.model(api)["base_url"],
        "API_KEY": KEY,
        "ORG_ID": "org",
        "PROJECT_ID": "project",
        "CUSTOM_HEADERS": "X-One: a: b\nX-Two:2",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"{vendor.upper()}_{name}", value)
    wb.run(write_suite(model=f"{api}:m", cases=["é"]))
    ours = service.calls[0]
    sdk = import_module(vendor)
    client_class = sdk.OpenAI if vendor == "openai" else sdk.Anthropic
    resources = {"openai": "responses", "openai-chat": "chat.completions", "anthropic": "messages"}
    with client_class() as client:
        resource = attrgetter(resources[api])(client)
        resource.create(**ours.body)
    theirs = service.calls[1]
    assert without_transport_headers(ours) == without_transport_headers(theirs)


def test_the_shells_proxy_is_used_but_for_its_exceptions(write_suite, service, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Service() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        suite = write_suite()
        wb.run(suite)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        wb.run(suite, fresh=True)
    assert [call.path for call in proxy.calls] == [f"{service.url}/v1/chat/completions"] * 2
    assert len(service.calls) == 2


def test_a_certificate_must_be_trusted(write_suite, monkeypatch):
    subject = "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"
    files = "-keyout", "key.pem", "-out", "cert.pem"
    new = "req", "-x509", "-nodes", "-newkey", "rsa:2048"
    subprocess.run([program("openssl"), *new, *subject, *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    with Service(context) as secure:
        suite = write_suite(model=secure.model())
        assert "certificate" in wb.run(suite, retries=0).cells.reason[0]
        monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
        assert wb.run(suite).complete
