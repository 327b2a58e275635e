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
    assert (
        "secrets.ANTHROPIC_API_KEY" in yaml.safe_load(file.read_text())["env"]["ANTHROPIC_API_KEY"]
    )
    assert command("init", "--github").code == 2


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
