"""Proxies, keep-alive and charsets, on a loopback server."""

import socket

import pytest

import workbench as wb
from tests.providers.samples import KEY, ONE_CASE, chat
from tests.support.service import Raw
from workbench.backends.proxies import proxy_for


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
    assert proxy_for(f"http://{host}") is None
    assert proxy_for("http://other.test") == service.url


def test_a_socks_proxy_is_refused_before_any_call(ask, proxies, service):
    proxies(ALL_PROXY=f"socks5://me:{KEY}@127.0.0.1:{service.server_port}")
    with pytest.raises(wb.InputError, match="ALL_PROXY names a SOCKS5 proxy") as refusal:
        ask()
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize("api", ["openai-chat", "azure"])
def test_both_transports_keep_their_connections_alive(api, write_suite, service, monkeypatch):
    options = []
    setsockopt = socket.socket.setsockopt

    def record_option(connection, *option):
        options.append(option)
        return setsockopt(connection, *option)

    monkeypatch.setattr(socket.socket, "setsockopt", record_option)
    service.in_turn(chat())
    assert wb.run(write_suite(model=service.model(api), cases=ONE_CASE)).complete
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options
    assert (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 60) in options


def test_an_unknown_charset_is_one_error_cell(ask, service):
    service.in_turn(Raw(chat().body, headers={"content-type": "application/json; charset=nope"}))
    assert ask().cells.reason[0] == "the answer is in an unknown charset, 'nope'"
