"""Past runs, prompt versions and alerts."""

import subprocess

import pytest

import workbench as wb
from tests.support.suites import recorded_suite


@pytest.fixture
def two_runs(write_suite, service):
    """A prompt that was edited in place, and broke b."""
    service.answer = lambda call: "a" if call.system == "Worse." else call.user
    first = wb.run(
        write_suite(variants={"v1": {"system": "Good.\nTwo lines."}}, params={"seed": 1})
    )
    service.served = "served-2"
    return first, wb.run(write_suite(variants={"v1": {"system": "Worse."}}, params={"top_p": 1}))


def test_a_past_run_comes_back_whole(two_runs, write_suite):
    wb.run(write_suite(cases=["other"]), fresh=True)
    past = wb.history("suite.yaml").run(two_runs[0].run_id)
    assert past.cells.equals(two_runs[0].cells)
    assert past.suite.variant("v1").system == "Good.\nTwo lines."
    assert past.regrade([{"type": "contains", "value": "b"}]).summary.pass_rate["v1"] == 0.5


def test_recorded_outputs_and_errors_come_back():
    suite = recorded_suite(v1="pfe")
    assert wb.run(suite).cells.equals(wb.history(suite).run().cells)


def test_versions_diff_and_alerts(two_runs, command):
    history = wb.history("suite.yaml")
    assert list(history.versions.pass_rate) == [1, 0.5]
    changes = history.diff()[["case_id", "change", "before_output", "after_output"]]
    assert changes.to_numpy().tolist() == [["b", "regressed", "b", "a"]]
    assert "fell from 100% to 50%" in history.alerts[0]
    assert "to served-2" in history.alerts[1]
    assert "Alert: The pass rate" in command("history", "suite.yaml").out
    diff = command("history", "suite.yaml", "--diff", -2, -1, "--json").json
    assert diff["changes"][0]["case_id"] == "b"
    assert command("history", "suite.yaml", "--run", "nope").code == 2


def test_a_history_as_data_is_what_the_command_prints(two_runs, command):
    assert wb.history(".").to_dict() == command("history", ".", "--json").json


def test_a_change_that_no_edit_explains_is_said_to_be_one(write_suite, service):
    suite = write_suite()
    wb.run(suite)
    service.answer = lambda call: "no"
    wb.run(suite, fresh=True)
    assert "No prompt, case or grader was edited" in wb.history(suite).changes[-1]
    wb.run(write_suite(variants={"v1": "Other."}))
    assert "was edited" not in str(wb.history(suite).changes)


def test_new_hard_cases_raise_no_alert():
    wb.run(recorded_suite(v1="pp"))
    suite = recorded_suite(v1="ppf")
    wb.run(suite)
    assert wb.history(suite).alerts == []


def test_rollback_restores_the_exact_request(two_runs, command):
    version = wb.history("suite.yaml").versions.version[0]
    assert "Two lines." in command("history", "suite.yaml", "--prompt", version).out
    assert command("history", "suite.yaml", "--rollback", version, "--json").json == {
        "variant": "v2"
    }
    assert wb.load("suite.yaml").variant("v2").version == version
    run = wb.run("suite.yaml")
    assert run.calls == 0
    assert run.winner == "v2"


def test_the_git_commit_is_kept(write_suite):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "start"], check=True)
    wb.run(write_suite())
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert wb.history("suite.yaml").runs.commit[0] == commit


def test_two_things_at_once_are_refused(write_suite, command):
    result = command("history", write_suite(), "--prompt", "abc", "--rollback", "abc")
    assert result.code == 2
    assert "--prompt and --rollback" in result.err
