"""Editing and saving a variant whose tools come from an MCP server, or with each case."""

from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support import sessions
from tests.support.agents import agent
from tests.support.mcp_servers import still_running, write_server
from workbench.live import saving, variants
from workbench.live.variant_form import fields_of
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
