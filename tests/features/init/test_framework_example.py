"""The example `framework`: an agent in pydantic-ai, on the embedded model."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

import workbench as wb
from tests.conftest import needs_framework

GUILTY = "Always start by thanking the customer."


def move_to_a_free_port(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for file in folder.glob("*.py"):
        file.write_text(file.read_text().replace("8642", str(port)))


@pytest.mark.xdist_group("models")
def test_blame_names_the_sentence_with_its_file_and_line(command):
    needs_framework("pydantic_ai")
    said = command("init", "shop", "--example", "framework").out
    assert said.endswith("python shop/serve.py &\nThen: workbench blame shop\n")
    move_to_a_free_port(Path("shop"))
    cases = Path("shop/cases.csv")  # to save time, only the two that v2 breaks
    rows = cases.read_text().splitlines(keepends=True)
    cases.write_text("".join(row for row in rows if not row.startswith(("where", "which"))))
    with subprocess.Popen([sys.executable, "shop/serve.py"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().startswith(b"Serving")
            blame = wb.blame("shop")
        finally:
            server.terminate()
    line = Path("shop/agent_v2.py").read_text().splitlines().index(GUILTY) + 1
    assert f"“{GUILTY}” in agent_v2.py, line {line}" in blame.message
    assert {edit for edits in blame.culprits.values() for edit in edits} == {GUILTY}
    assert blame.proposal["verdict"] == "pass"


def test_without_pydantic_ai_it_says_how_to_install_it(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    result = command("init", "shop", "--example", "framework")
    assert result.code == 2
    assert "-m pip install 'pydantic-ai-slim[openai]'" in result.err
    assert not Path("shop").exists()
