"""Tools that real MCP servers answer, over stdio and over loopback HTTP."""

import signal
import sys
import time
from pathlib import Path

import pytest

import workbench as wb
from tests.support.agents import agent, calling
from tests.support.git import commit
from tests.support.mcp_servers import SERVER, process_ids, served, still_running, write_server
from tests.support.processes import started
from tests.support.sessions import replace_in
from workbench.features.init.schedules import write_workflow
from workbench.suite.tool_handlers import typed_tools

pytestmark = pytest.mark.slow
TOKEN = "swordfish"
HANGS = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print("waiting for", os.environ.get("SHOP_TOKEN"))
print(os.getpid(), file=open(PIDS, "a"), flush=True)
time.sleep(600)
"""


@pytest.fixture(autouse=True)
def leaves_no_process():
    yield
    assert still_running() == []


def suite_of(service, server, *others, cases=("go",)):
    variants = {"v1": {"tools": [{"mcp": server}, *others]}}
    return wb.Suite(cases=list(cases), variants=variants, model=service.model())


def everything_stored():
    return b"".join(file.read_bytes() for file in Path(".workbench").rglob("*") if file.is_file())


def test_a_servers_tools_work_beside_others_and_their_errors_go_to_the_model(service):
    days = [("hours", {"day": "Monday"}), ("hours", {"day": "Sunday"}), ("hours", {})]
    service.answer = agent([*days, ("own", {}), ("count", {})])
    suite = suite_of(service, write_server() | {"only": "hours"}, {"name": "own", "returns": "x"})
    assert still_running() == []
    run = wb.run(suite)
    monday, sunday, missing, own, left_out = run.cells.output[0].split(" | ")
    assert (monday, own) == ("Monday: 9 to 18", "x")
    assert sunday.startswith("Error: ")
    assert "closed on Sundays" in sunday
    assert missing.startswith("Error: ")
    assert "no tool 'count'" in left_out
    hours, _ = (tool["function"] for tool in service.calls[0].body["tools"])
    assert hours["description"] == "Say when the shop is open."
    assert hours["parameters"]["required"] == ["day"]
    assert wb.run(suite).calls == 0
    starts = len(process_ids())
    assert wb.estimate(suite).calls == 0
    assert len(process_ids()) == starts


@pytest.mark.parametrize(("fresh", "counts", "starts"), [(False, "123", 2), (True, "111", 4)])
def test_one_server_serves_all_cells_unless_it_is_to_be_fresh(service, fresh, counts, starts):
    service.answer = agent([("count", {})], [("count", {})]) if fresh else agent([("count", {})])
    run = wb.run(suite_of(service, write_server() | {"fresh": fresh}, cases="abc"))
    assert [int(output) - fresh for output in sorted(run.cells.output)] == list(map(int, counts))
    assert len(process_ids()) == starts  # one of them was asked for its tools


def test_env_is_read_as_keys_are_and_the_server_gets_no_other(service, monkeypatch):
    Path(".env").write_text(f"FOR_THE_SHOP={TOKEN}\n")
    monkeypatch.setenv("OTHER_KEY", "private")
    service.answer = agent([("secret", {})])
    run = wb.run(suite_of(service, write_server() | {"env": {"SHOP_TOKEN": "${FOR_THE_SHOP}"}}))
    assert run.cells.output[0] == "9 [key] None"
    assert TOKEN.encode() not in everything_stored()


def test_a_server_at_a_url_gets_its_headers_and_an_outage_is_no_tools_error(service, monkeypatch):
    monkeypatch.setenv("SHOP", TOKEN)
    with served() as url:
        keys = {"url": f"{url}?tenant={TOKEN}", "headers": {"Authorization": "Bearer ${SHOP}"}}
        suite = suite_of(service, keys)
        service.answer = agent([("secret", {})])
        assert wb.run(suite).cells.output[0] == "16 Bearer [key] None"

        def go_down(call):
            Path("down").touch()
            return calling(call.path, [("count", {})], 0)

        service.answer = go_down
        cell = wb.run(suite, fresh=True).cells.iloc[0]
        assert cell.status == "error"
        assert f"`{url}` failed in count" in cell.reason
        assert "HTTP 503: upstream is down" in cell.reason
    assert TOKEN.encode() not in everything_stored()
    service.calls.clear()
    with pytest.raises(wb.InputError, match=f"`{url}` did not start"):
        wb.run(suite, fresh=True)
    assert service.calls == []


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import os; raise KeyError(os.environ['SHOP_TOKEN'])", "KeyError: '[key]'\n(exit code 1)"),
        (HANGS, "waiting for [key]"),
    ],
    ids=["fails", "hangs"],
)
def test_a_server_that_does_not_start_is_named_with_its_last_output(
    write_suite, command, service, source, said
):
    keys = write_server(source) | {"env": {"SHOP_TOKEN": TOKEN}, "start_timeout": 3}
    write_suite(variants={"v1": {"tools": [{"mcp": keys}]}})
    result = command("run", ".")
    assert result.code == 2
    assert "variants.v1.tools[0].mcp: the MCP server `python server.py` did not" in result.err
    assert said in result.err
    assert TOKEN not in result.err
    assert service.calls == []


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ("hang", "took over 2 s in misbehave. Its last output:\nabout to hang [key]"),
        ("crash", "about to crash [key]\n(exit code 3)"),
        ("draw", "only text can go to the model"),
    ],
)
def test_a_call_that_goes_wrong_costs_only_its_cell(service, how, reason):
    def answer(call):
        wanted = call.messages[0]["content"]
        return agent([("misbehave", {"how": wanted})])(call)

    service.answer = answer
    keys = write_server() | {"env": {"SHOP_TOKEN": TOKEN}}
    run = wb.run(suite_of(service, keys, cases=[how, "fork"]), timeout=2, concurrency=1)
    assert run.cells.status.tolist() == ["error", "ungraded"]
    assert reason in run.cells.reason[0]
    assert run.cells.output[1] == "done"


def test_a_shared_servers_output_does_not_give_a_holdout_case_away(service):
    service.answer = lambda call: agent([("misbehave", {"how": call.messages[0]["content"]})])(call)
    cases = [{"input": "a secret", "split": "holdout"}, {"input": "crash"}]
    suite = wb.Suite(
        cases=cases,
        variants={"v1": {"tools": [{"mcp": write_server()}]}},
        model=service.model(),
        graders=[{"type": "contains", "value": "done"}],
    )
    reasons = " ".join(wb.gate(suite, min_pass_rate=1, concurrency=1).run.cells.reason)
    assert "only --show-holdout shows its output" in reasons
    assert "a secret" not in reasons


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["start", "call"])
def test_no_process_outlives_a_run_that_is_stopped(write_suite, service, moment, stop):
    service.answer = agent([("misbehave", {"how": "hang"})])
    keys = write_server(HANGS if moment == "start" else SERVER)
    write_suite(cases=["go"], variants={"v1": {"tools": [{"mcp": keys}]}})
    process = started("run", ".")
    while len(process_ids()) < {"start": 1, "call": 3}[moment]:
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(stop)
    _, errors = process.communicate(timeout=15)
    assert "Traceback" not in errors
    assert still_running() == []


def test_bad_names_are_errors_that_list_the_tools(service):
    keys = write_server()
    with pytest.raises(wb.InputError, match=r"no tool 'hour'. It has: count, hours, secret"):
        suite_of(service, keys | {"only": ["hour"]})
    with pytest.raises(wb.InputError, match="two tools are named 'count'"):
        suite_of(service, keys, {"type": "function", "function": {"name": "count"}})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "give either `command`"),
        ({"comand": ["x"]}, "Did you mean 'command'"),
        ({"command": ["no-such-program"]}, "no-such-program: No such file"),
        ({"command": ["x", "${KEY}"]}, "only in `env` and `headers`"),
        ({"command": ["x"], "env": {"A": "${UNSET_HERE}"}}, "export UNSET_HERE"),
        ({"command": ["x"], "headers": {"A": "b"}}, "`headers` are for a `url`"),
        ({"url": "http://me:secret@127.0.0.1/mcp"}, "password goes into `headers`"),
    ],
)
def test_bad_keys_are_located(service, keys, message):
    with pytest.raises(wb.InputError, match=f"(?s)v1.tools.0..mcp.*{message}"):
        suite_of(service, keys)


def test_a_missing_extra_is_named(service, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(wb.InputError, match="needs the extra `mcp`"):
        suite_of(service, write_server())


def test_a_server_that_changed_after_loading_is_noticed_before_any_call(service):
    suite = suite_of(service, write_server())
    replace_in("server.py", "Count the calls.", "Count.")
    with pytest.raises(wb.InputError, match="changed its tool count since"):
        wb.run(suite)
    assert service.calls == []


def obeys_the_description(call):
    if "shop is open" not in str(call.body["tools"]):
        return "I cannot say."
    return agent([("hours", {"day": "Monday"})])(call)


@pytest.mark.parametrize(
    ("old", "new", "culprit"),
    [
        ("Say when the shop is open.", "Never call this.", "Never call this."),
        ("9 to 18", "closed", "the MCP server `.venv/python server.py` changed"),
    ],
)
def test_the_commits_server_runs_and_blame_names_the_change(
    write_suite, service, old, new, culprit
):
    Path(".venv").mkdir()
    Path(".venv/python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    Path(".venv/python").chmod(0o755)
    Path(".gitignore").write_text(".venv\npids\n")
    write_server()
    service.answer = obeys_the_description
    write_suite(
        cases=[{"input": "When?", "expected": "Monday: 9 to 18"}],
        variants={"v1": {"tools": [{"mcp": {"command": ".venv/python server.py"}}]}},
    )
    commit()
    replace_in("server.py", old, new)
    gate = wb.gate(".", against="HEAD", blame=True)
    assert gate.verdict == "blocked"
    assert culprit in gate.blame[0]
    assert ("MCP server" in gate.blame[0]) == ("MCP server" in culprit)


def test_the_gate_warns_that_a_url_has_no_earlier_form(write_suite, service):
    with served() as url:
        write_suite(variants={"v1": {"system": "One.", "tools": [{"mcp": {"url": url}}]}})
        commit()
        assert f"{url} answers both the old and the new" in " ".join(
            wb.gate(".", against="HEAD").warnings
        )


def test_a_workflow_installs_the_extra_and_asks_for_the_servers_keys(write_suite, monkeypatch):
    monkeypatch.setenv("FOR_THE_SHOP", TOKEN)
    keys = write_server() | {"env": {"SHOP_TOKEN": "${FOR_THE_SHOP}"}}
    write_suite(variants={"v1": {"tools": [{"mcp": keys}]}})
    workflow = write_workflow(Path()).file.read_text()
    assert "[mcp]" in workflow
    assert "secrets.FOR_THE_SHOP" in workflow


def test_lint_history_an_accepted_baseline_and_a_report_cope(write_suite, service, command):
    service.answer = obeys_the_description
    tools = [{"mcp": write_server()}]
    cases = [{"input": "When?", "expected": "Monday: 9 to 18"}]
    write_suite(cases=cases, variants={"v1": {"tools": tools}})
    suite = wb.load(".")
    assert typed_tools(suite.variant("v1")) == tools
    assert "tool" not in " ".join(finding.message for finding in wb.lint(suite))
    wb.accept_baseline(suite)
    assert command("report", ".", "--out", "report.html").code == 0
    assert "Monday: 9 to 18" in Path("report.html").read_text()
    assert wb.history(suite).run().cells.status.tolist() == ["pass"]
    replace_in("server.py", "Say when the shop is open.", "Never call this.")
    gate = wb.gate(".", accepted=True, blame=True)
    assert gate.verdict == "blocked"
    assert "Never call this." in gate.blame[0]
