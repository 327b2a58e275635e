"""Editing and saving a variant whose tools come from an MCP server, or with each case."""

from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support import sessions
from tests.support.agents import agent
from tests.support.mcp_servers import process_ids, still_running, write_server
from workbench.core.errors import InputError
from workbench.live import mcp_consent, saving, variant_trial, variants
from workbench.live.variant_form import fields_of
from workbench.ui import header, prompt_trial, prompts
from workbench.ui.prompt_tools import tools_form


@pytest.mark.slow
def test_tools_from_elsewhere_run_and_are_saved_as_they_were_typed(write_suite, service):
    service.answer = agent([("count", {})])
    tools = [{"mcp": write_server()}, {"field": "more"}]
    cases = [{"input": "q", "more": [{"name": "f"}]}]
    session = sessions.opened(write_suite(cases=cases, variants={"v1": {"tools": tools}}))
    text = fields_of(session.state.shown.variants["v1"])["tools"]
    assert yaml.safe_load(text) == tools
    assert tools_form(text) is None
    assert sessions.run(session).cells.output[0] == "1"
    assert still_running() == []

    variants.set_field(session, variants.add_copy(session, "v1"), "params", "seed: 7")
    fewer = [{"mcp": tools[0]["mcp"] | {"only": ["hours"], "descriptions": {"hours": "New."}}}]
    variants.set_field(session, "v1", "tools", yaml.safe_dump(fewer))
    assert sessions.problems(session) == []
    saving.save(session)
    saved = yaml.safe_load(Path("suite.yaml").read_text())["variants"]
    assert saved["v1"]["tools"] == fewer
    assert saved["v2"]["tools"] == tools
    assert wb.load(".").variant("v1").params["tools"][0]["description"] == "New."
    assert still_running() == []


@pytest.mark.slow
def test_a_rollback_brings_back_a_servers_old_description(write_suite):
    write_suite(variants={"v1": {"tools": [{"mcp": write_server() | {"only": "count"}}]}})
    version = wb.run(".").suite.variant("v1").version
    sessions.replace_in("server.py", "Count the calls.", "Count.")
    wb.history(".").rollback(version)
    assert wb.load(".").variant("v2").params["tools"][0]["description"] == "Count the calls."


def type_server(session, **keys):
    variants.set_field(session, "v1", "tools", yaml.safe_dump([{"mcp": keys}]))


def starts():
    return Path("starts").read_text().count("\n")


ASKING = {
    "Connect": lambda session: variants.connect(session, "v1"),
    "Try": lambda session: variant_trial.start(session, "v1", "all"),
    "Run": lambda session: session.start(),
    "Save": saving.save,
}


@pytest.mark.slow
@pytest.mark.parametrize("button", ASKING)
def test_a_typed_server_starts_only_when_the_user_asks(write_suite, button):
    write_suite()
    type_server(sessions.opened(), **write_server())
    session = sessions.opened()  # which restores the draft
    form = prompts.prompt(session, "v1")
    assert (form["unconnected"], form["problems"]) == (["python server.py"], {})
    assert header.header(session)["cannot_save"] == ""
    assert header.changes(session)["files"] == []
    assert prompt_trial.trial_view(session, "v1", "all", 5)["obstacle"] == ""
    assert process_ids() == []

    ASKING[button](session)
    sessions.finish(session)
    assert sessions.problems(session) == []
    assert "hours" in list(session.state.suite.variants.values())[-1].handlers


@pytest.mark.slow
def test_consent_is_for_one_command_and_ends_with_the_kernel(write_suite, monkeypatch):
    session = sessions.opened(write_suite())
    keys = write_server()
    type_server(session, **keys)
    variants.connect(session, "v1")
    type_server(session, **keys, only=["hours"])
    assert sessions.problems(session) == []
    type_server(session, **keys, env={"A": "b"})
    assert "not connected" in sessions.problems(session)[0]
    session.undo()
    type_server(session, **keys)
    monkeypatch.setattr(mcp_consent, "_ALLOWED", set())
    assert "not connected" in sessions.problems(sessions.opened())[0]
    assert len(process_ids()) == 1


@pytest.mark.slow
def test_a_server_that_fails_is_not_started_again_by_typing(write_suite):
    session = sessions.opened(write_suite())
    Path("broken.py").write_text("print(file=open('starts', 'a'))")
    type_server(session, command=["python", "broken.py"])
    variants.connect(session, "v1")
    variants.set_field(session, "v1", "system", "Echo.")
    assert "broken.py" in prompts.prompt(session, "v1")["problems"]["tools"]
    assert starts() == 1
    with pytest.raises(InputError, match=r"broken\.py"):
        variant_trial.start(session, "v1", "all")
    assert starts() == 2


def test_a_typed_address_is_not_contacted(write_suite, service):
    session = sessions.opened(write_suite())
    type_server(session, url=f"{service.url}/mcp")
    assert "not connected" in sessions.problems(session)[0]
    assert service.calls == []
