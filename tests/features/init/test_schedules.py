"""The workflow and the crontab line that `init` writes."""

import subprocess
from pathlib import Path

import pytest
import yaml

from tests.conftest import program


def test_the_workflow_passes_actionlint(write_suite, command):
    write_suite(model="anthropic:m")
    assert command("init", "--github").code == 0
    [file] = Path(".github/workflows").iterdir()
    subprocess.run([program("actionlint"), file], check=True)
    variables = yaml.safe_load(file.read_text())["env"]
    assert "secrets.ANTHROPIC_API_KEY" in variables["ANTHROPIC_API_KEY"]


def test_a_gateways_key_goes_to_ci_with_its_address(write_suite, service, command, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    write_suite(model="openai:m")
    assert "Add OPENAI_API_KEY and OPENAI_BASE_URL" in command("init", "--github").out


@pytest.mark.slow
def test_the_crontab_line_works_in_a_bare_environment(write_suite, service, command, tmp_path):
    folder = tmp_path / "it's 100% mine"
    folder.mkdir()
    model = service.model(api_key_env="MY_KEY")
    write_suite(model=model, variants=["One.", "Two."], name="n").rename(folder / "suite.yaml")
    keys = tmp_path / ".config/prompt-workbench/keys"
    keys.parent.mkdir(parents=True)
    keys.write_text("MY_KEY=from-file\n")
    line = command("init", folder, "--cron", "--json").json["crontab"].split(maxsplit=5)[5]
    assert "%" not in line.replace("\\%", "")
    bare = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    subprocess.run(["/bin/sh", "-c", line.replace("\\%", "%")], env=bare, cwd="/", check=True)
    assert (folder / "reports/n.html").is_file()
    assert service.calls[0].headers["authorization"] == "Bearer from-file"


def workflow_step(name):
    [file] = Path(".github/workflows").iterdir()
    steps = yaml.safe_load(file.read_text())["jobs"]["gate"]["steps"]
    return next(step["run"] for step in steps if step.get("name", "").startswith(name))


def test_the_workflow_signs_in_to_the_clouds(write_suite, command):
    write_suite(variants={c: {"model": f"{c}:claude-x"} for c in ("bedrock", "vertex")})
    printed = command("init", "--github").out
    [file] = Path(".github/workflows").iterdir()
    subprocess.run([program("actionlint"), file], check=True)
    for secret in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GOOGLE_CREDENTIALS"):
        assert secret in printed
        assert f"secrets.{secret}" in file.read_text()


def test_the_workflow_installs_an_apps_dependencies(write_suite, command):
    Path("evals").mkdir()
    Path("evals/own.py").write_text("def f(input):\n    return input")
    write_suite(variants={"v1": {"app": "own.py:f"}}).rename("evals/suite.yaml")
    Path("pyproject.toml").touch()
    Path("pip").write_text('#!/bin/sh\necho "$@"')
    Path("pip").chmod(0o755)
    assert command("init", "evals", "--github").code == 0
    subprocess.run([program("actionlint"), *Path(".github/workflows").iterdir()], check=True)
    variables = {"SUITE": "evals/suite.yaml", "PATH": f"{Path.cwd()}:/usr/bin:/bin"}
    step = ["bash", "-ec", workflow_step("Install what")]
    assert subprocess.check_output(step, env=variables, text=True) == "install --editable ./.\n"


@pytest.mark.parametrize("got_as_far_as_the_gate", [True, False])
def test_a_forks_pull_request_gets_a_summary_that_says_why(
    got_as_far_as_the_gate, write_suite, service, command
):
    write_suite(model=service.model(api_key_env="UNSET_KEY"), variants=["One.", "Two."])
    command("init", "--github")
    if got_as_far_as_the_gate:
        assert command("report", ".", "--gate", "--markdown", "reports/summary.md").code == 2
    variables = {
        "GITHUB_STEP_SUMMARY": "shown.md",
        "LACKS_SECRETS": "true",
        "PATH": "/usr/bin:/bin",
    }
    subprocess.run(["bash", "-ec", workflow_step("Show the summary")], env=variables, check=True)
    shown = Path("shown.md").read_text()
    assert "Cannot tell" in shown
    assert "from a fork" in shown
    assert ("is not set" in shown) == got_as_far_as_the_gate
