"""Code from a commit runs on that commit's files, or its answers do not count."""

import gc
import json
import os
import sys
import time
from pathlib import Path

import pytest

import workbench as wb
from tests.support.agents import calling
from tests.support.git import commit
from tests.support.suites import DOLLAR_A_CALL

CASES = [{"id": c, "input": c, "expected": c} for c in "abcd"]
APP = {"app": {"app": "app.py:answer"}}
IMPORTS = "import os, subprocess, sys\nfrom pathlib import Path\n"


@pytest.fixture
def gate_after_edit(write_suite):
    """Commits an app and rule.txt, which lists the letters that it gets wrong, and adds c there."""

    def gate(code, rule=Path("rule.txt"), variants=APP, options=None, **keys):
        rule.parent.mkdir(parents=True, exist_ok=True)
        rule.write_text("")
        Path("app.py").write_text(IMPORTS + code)
        write_suite(cases=CASES, variants=variants, **keys)
        commit()
        rule.write_text("c")
        return wb.gate(".", against="main", **options or {})

    return gate


def stripping(read):
    """The code of an app that strips from its input the letters that an expression reads."""
    return f"def answer(input):\n    print('noise')\n    return input.strip({read})\n"


def test_an_old_app_has_todays_dotenv_and_finds_its_repositorys_top(gate_after_edit):
    Path(".gitignore").write_text(".env")
    Path(".env").write_text("A=1")
    top = "subprocess.getoutput('git rev-parse --show-toplevel')"
    code = "Path(__file__).with_name('.env').read_text()\n"
    code += stripping(f"Path({top}, 'rule.txt').read_text()")
    assert gate_after_edit(code).regressed == ["c"]


def test_a_link_into_the_work_tree_leads_to_the_commits_file(gate_after_edit):
    Path("link.txt").symlink_to(Path("rule.txt").absolute())
    assert gate_after_edit(stripping("Path('link.txt').read_text()")).regressed == ["c"]


FINDER = """
import importlib.util, sys

class Finder:
    def find_spec(self, name, path, target=None):
        if name == "shop_rule":
            return importlib.util.spec_from_file_location(name, {file!r})

sys.meta_path.append(Finder())
"""


def test_a_package_that_only_an_editable_installs_finder_knows(
    gate_after_edit, tmp_path_factory, monkeypatch
):
    package = Path("libs/python/shop_rule").absolute()
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(
        "from pathlib import Path\nRULE = Path(__file__).with_name('rule.txt').read_text()\n"
    )
    finder = FINDER.format(file=str(package / "__init__.py"))
    site = tmp_path_factory.mktemp("environment")
    (site / "sitecustomize.py").write_text(finder)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])
    exec(finder, {})
    try:
        gate = gate_after_edit(stripping("__import__('shop_rule').RULE"), package / "rule.txt")
    finally:
        sys.modules.pop("shop_rule", None)
    assert gate.regressed == ["c"]


@pytest.mark.parametrize("how", ["imported", "as a program"])
def test_a_package_that_was_installed_from_the_work_tree(
    gate_after_edit, tmp_path, tmp_path_factory, monkeypatch, how
):
    code = "from pathlib import Path\nRULE = Path(__file__).with_name('rule.txt').read_text()\n"
    site = tmp_path_factory.mktemp("environment") / "site-packages"
    for package in (Path("src/shop_rule"), site / "shop_rule"):
        package.mkdir(parents=True)
        (package / "__init__.py").write_text(code)
    (site / "shop_rule/rule.txt").write_text("c")
    about = site / "shop_rule-1.dist-info"
    about.mkdir()
    (about / "direct_url.json").write_text(json.dumps({"url": tmp_path.as_uri(), "dir_info": {}}))
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    program = "[sys.executable, '-c', 'import shop_rule; print(shop_rule.RULE)']"
    read = {
        "imported": "__import__('shop_rule').RULE",
        "as a program": f"subprocess.check_output({program}, text=True)",
    }[how]
    try:
        gate = gate_after_edit(stripping(read), Path("src/shop_rule/rule.txt"))
    finally:
        sys.modules.pop("shop_rule", None)
    assert gate.regressed == ["c"]


@pytest.mark.parametrize(
    "read",
    [
        "Path('HERE/rule.txt').read_text()",
        "subprocess.check_output('cat HERE/rule.txt', shell=True, text=True)",
        "subprocess.check_output(['cat', 'rule.txt'], cwd='HERE', text=True)",
    ],
)
def test_a_whole_path_to_todays_file_is_no_pass(gate_after_edit, tmp_path, read):
    gate = gate_after_edit(stripping(read.replace("HERE", str(tmp_path))))
    assert gate.verdict == "inconclusive"
    assert "today's" in gate.reasons[0]


def test_an_old_app_that_does_without_an_ignored_file_is_no_pass(gate_after_edit):
    Path(".gitignore").write_text("index.txt")
    Path("index.txt").write_text("abcd")
    code = (
        "def answer(input):\n"
        "    try:\n        known = Path('index.txt').read_text()\n"
        "    except OSError:\n        known = 'a'\n"
        "    return input.strip(Path('rule.txt').read_text()) * (input in known)\n"
    )
    gate = gate_after_edit(code)
    assert gate.verdict == "inconclusive"
    assert "index.txt, which is not in git" in gate.reasons[0]


def test_an_old_app_that_passes_nothing_is_no_pass(gate_after_edit):
    Path(".gitignore").write_text("ready")
    Path("ready").touch()
    gate = gate_after_edit(
        stripping("Path('rule.txt').read_text() if Path('ready').exists() else input")
    )
    assert gate.verdict == "inconclusive"
    assert "app@main passes no case" in gate.reasons[0]


@pytest.mark.parametrize("fault", ["raise KeyError('k')", "sys.exit(4)", "os._exit(4)"])
def test_an_old_app_that_fails_costs_only_its_cells(gate_after_edit, fault):
    code = (
        "def answer(input):\n"
        "    if not Path('rule.txt').read_text():\n"
        f"        {fault}\n"
        "    return input\n"
    )
    gate = gate_after_edit(code)
    assert gate.verdict == "inconclusive"
    assert list(gate.run.summary.errors) == [4, 0]
    assert ("KeyError: 'k' (app.py, line 5)" in gate.reasons[0]) == ("KeyError" in fault)


@pytest.mark.parametrize("is_async", [False, True])
def test_an_old_apps_calls_count_against_the_cap(gate_after_edit, service, is_async):
    code = (
        "async def answer(input, ask):\n"
        "    return (await ask(input + Path('rule.txt').read_text())).text\n"
    )
    if not is_async:
        code = code.replace("async ", "").replace("await ", "")
    model = service.model(price=DOLLAR_A_CALL)
    gate = gate_after_edit(code, options={"max_cost": 5, "concurrency": 1}, model=model)
    assert gate.verdict == "inconclusive"
    assert gate.calls == 5
    assert gate.cost == 5
    assert len(service.calls) == 5


ENVIRONMENTS = {
    "data": (
        "def make():\n    return {'kept': []}\n"
        "def keep(env, item):\n    env['kept'].append(item)\n",
        "isinstance(env, dict) and env == {'kept': [expected]}",
    ),
    "object": (
        "class Shop:\n    def __init__(self):\n        self.kept = []\n"
        "async def make():\n    yield Shop()\n"
        "async def keep(env, item):\n    env.kept.append(item)\n",
        "env.kept == [expected]",
    ),
    "database": (
        "import sqlite3\ndef make():\n    db = sqlite3.connect(':memory:')\n"
        "    db.execute('CREATE TABLE kept (item)')\n    return db\n"
        "def keep(env, item):\n    env.execute('INSERT INTO kept VALUES (?)', [item])\n",
        "[row[0] for row in env.execute('SELECT * FROM kept')] == [expected]",
    ),
}


@pytest.mark.parametrize("kind", ENVIRONMENTS)
def test_todays_grader_sees_the_old_tools_environment(gate_after_edit, service, kind):
    def answer(call):
        is_first = call.messages[-1]["role"] == "user"
        return calling(call.path, [("keep", {"item": call.user})], 0) if is_first else "Kept."

    service.answer = answer
    code, check = ENVIRONMENTS[kind]
    code = code.replace("(item)\n", "(item.strip(RULE))\n").replace("[item]", "[item.strip(RULE)]")
    code += (
        f"RULE = Path('rule.txt').read_text()\ndef ok(output, expected, env):\n    return {check}\n"
    )
    agent = {"environment": "app.py:make", "tools": [{"name": "keep", "run": "app.py:keep"}]}
    graders = [{"type": "python", "value": "app.py:ok"}]
    gate = gate_after_edit(code, variants={"agent": agent}, graders=graders)
    assert gate.regressed == ["c"]
    assert list(gate.run.summary.passed) == [4, 3]


def test_the_old_process_ends_with_its_gate(gate_after_edit):
    gate = gate_after_edit("def answer(input):\n    return {'output': input, 'pid': os.getpid()}\n")
    pid = gate.run.cells.data[0]["pid"]
    assert pid != os.getpid()
    del gate
    for _ in range(100):
        gc.collect()
        if not Path(f"/proc/{pid}").exists():
            return
        time.sleep(0.05)
    pytest.fail("it is still running")
