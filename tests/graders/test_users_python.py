"""Users' Python is run as it was written."""

import asyncio
import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from tests.support.grading import grade
from workbench.usercode.source import named_source_hash

IMPORTS = {
    "at the top": "import rules\ndef ok(output):\n    return rules.OK",
    "in the function": "def ok(output):\n    from rules import OK\n    return OK",
    "through a package": "import pack.inner\ndef ok(output):\n    return pack.inner.OK",
    "by importlib": "import importlib\nr = importlib.import_module('rules')\nok = lambda o: r.OK",
    "from a folder put on the path": (
        "import sys, os\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\n"
        "import deep\nok = lambda output: deep.OK"
    ),
}


def write(folder, checks, verdict):
    keys = {"cases": [{"said": "a"}], "variants": {"v": {"recorded": "said"}}}
    files = {"suite.yaml": json.dumps(keys | {"graders": ["checks.py:ok"]}), "checks.py": checks}
    files |= dict.fromkeys(("rules.py", "lib/deep.py"), f"OK = bool({verdict})")
    files |= {"pack/__init__.py": "", "pack/inner.py": "from rules import OK"}
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
    return wb.load(folder)


@pytest.mark.parametrize("checks", IMPORTS.values(), ids=IMPORTS)
def test_each_suite_imports_its_own_neighbours_as_they_are_now(checks, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", "importlib" in checks)
    suites = [write("one", checks, 1), write("two", checks, 0)]
    assert [wb.run(suite).cells.status[0] for suite in suites] == ["pass", "fail"]
    assert wb.run(write("two", checks, 1)).cells.status[0] == "pass"


def test_a_model_and_a_grader_share_a_module_and_installed_names_stay(write_suite):
    Path("yaml.py").write_text("raise ImportError")
    Path("app.py").write_text("import yaml\nSEEN = []\nreply = lambda m: SEEN.append(1) or 'a'")
    Path("checks.py").write_text("import app\nok = lambda output: bool(app.SEEN)")
    run = wb.run(write_suite(model="app.py:reply", graders=["checks.py:ok"]))
    assert set(run.cells.status) == {"pass"}


def test_a_function_gets_the_params_that_it_takes():
    def outputs(function):
        variants = {f"k{k}": {"model": function, "params": {"k": k}} for k in (3, 8)}
        return list(wb.run(wb.Suite(cases=["q"], variants=variants)).cells.output)

    assert outputs(lambda messages, k=1: str(k)) == ["3", "8"]
    assert outputs(lambda messages, **params: str(params["k"])) == ["3", "8"]
    with pytest.raises(wb.InputError, match="no parameter 'k'"):
        outputs(lambda messages: "")


@pytest.mark.parametrize(
    "call",
    [
        {"name": "x", "arguments": {"n": 1}},
        {"id": "c", "function": {"name": "x", "arguments": '{"n": 1}'}},
        {"type": "tool_use", "name": "x", "input": {"n": 1}},
        ["x", {"n": 1}],
    ],
)
def test_tool_calls_in_any_form(call):
    wanted = {"type": "tool_call", "value": "x", "arguments": {"n": 1}}
    reply = wb.Reply("done", tool_calls=[call], input_tokens=np.int64(3))
    assert grade([wanted], reply)[["status", "input_tokens"]].tolist() == ["pass", 3]


@pytest.mark.parametrize("keys", [{"tool_calls": ["x"]}, {"cost": "free"}, {"finish": None}])
def test_a_malformed_reply_costs_only_its_cell(keys):
    variants = {"bad": lambda messages: wb.Reply("a", **keys), "good": lambda messages: "a"}
    run = wb.run(wb.Suite(cases=[{"input": "q", "expected": "a"}], variants=variants))
    assert list(run.cells.status) == ["error", "pass"]


async def leaves(_):
    sys.exit(1)


async def leaves_in_a_task(text):
    await asyncio.gather(leaves(text))


@pytest.mark.parametrize("function", [leaves, leaves_in_a_task, lambda _: sys.exit(1)])
def test_an_exit_is_an_error_that_names_its_line(function):
    as_model = wb.run(wb.Suite(cases=["q"], variants={"v": function})).cells.iloc[0]
    for cell in (as_model, grade([function], "a")):
        assert cell.status == "error"
        assert "exit(1) (test_users_python.py, line " in cell.reason


def test_an_exception_names_the_users_file_and_line(write_suite):
    Path("helper.py").write_text("import json\ndef parse(text):\n    return json.loads(text)")
    Path("checks.py").write_text("from helper import parse\nok = lambda output: parse(output)")
    assert "(helper.py, line 3)" in wb.run(write_suite(graders=["checks.py:ok"])).cells.reason[0]
    Path("helper.py").write_text("\n1 / 0")
    with pytest.raises(wb.InputError, match=r"\(helper.py, line 2\)"):
        wb.load(".")


def test_a_fault_of_our_own_never_exits_as_a_blocked_gate(command, write_suite, monkeypatch):
    monkeypatch.setattr("workbench.features.gate.gating.make_plan", lambda *_: 1 / 0)
    assert command("gate", write_suite()).code == 3


def test_details_are_kept_whatever_their_names():
    details = {"dimensions": [1], "class": [], "points": "many", "n": np.int64(2)}

    def check(output):
        return wb.Grade(False, details=details)

    suite = wb.Suite(cases=["q"], variants={"v": lambda messages: "a"}, graders=[check])
    for run in (wb.run(suite), wb.history(suite).run()):
        assert run.cells.details[0] == {"check": details}
    assert grade([lambda output: wb.Grade(True, details=7)], "a").status == "error"


@pytest.mark.parametrize("logged", [True, {"by": "me", "cost": "low"}])
def test_metadata_is_the_users_own(logged):
    case = {"said": "a", "expected": "a", "metadata": {"logged": logged}}
    run = wb.run(wb.Suite(cases=[case], variants={"v": {"recorded": "said"}}))
    assert run.cells.status[0] == "pass"


def test_history_has_a_logs_usage_and_its_classes():
    def judge(messages):
        return '{"reason": "", "class": "tone", "confidence": 0.5}'

    log = wb.Log("calls.jsonl")
    log.write(input="q", output="a", expected="b", model="m", input_tokens=7, cost=0.5)
    suite = log.to_suite(judge=judge)
    wb.run(suite).classify()
    past = wb.history(suite)
    row = past.run().cells.loc[0, ["model", "input_tokens", "cost", "failure_class"]]
    assert (row.tolist(), len(past.runs), past.run().judge_calls) == (["m", 7, 0.5, "tone"], 1, 1)


def test_a_parameter_of_an_unknown_name_never_gets_a_wrong_value():
    def status(grader):
        case = {"expected": "Paris", "said": "Rome", "city": "Rome", "banned_word": "Rome"}
        suite = wb.Suite(cases=[case], variants={"v": {"recorded": "said"}}, graders=[grader])
        return wb.run(suite).cells.status[0]

    assert status(lambda expected, actual: (expected, actual) == ("Paris", "Rome")) == "pass"
    assert status(lambda got, want: (want, got) == ("Paris", "Rome")) == "pass"
    for misspelt in (lambda output, cty: True, lambda output, banned: True):
        with pytest.raises(wb.InputError, match="Did you mean"):
            status(misspelt)


def three_answers(grader, **options):
    cases = [{"said": said} for said in ("ok", "bad", "ok")]
    suite = wb.Suite(cases=cases, variants={"v": {"recorded": "said"}}, graders=[grader])
    return wb.run(suite, **options)


def test_a_failed_assertion_fails_the_answer():
    def returns(output):
        assert output == "ok", "it is not ok"
        return True

    async def only_asserts(output):
        assert output == "ok", "it is not ok"

    for grader in (returns, only_asserts):
        run = three_answers(grader)
        assert list(run.cells.status) == ["pass", "fail", "pass"]
        assert "it is not ok" in run.cells.reason[1]
        assert run.summary.pass_rate["v"] == pytest.approx(2 / 3)


def test_a_forgotten_return_is_no_pass():
    def forgets(output):
        assert output
        if output == "ok":
            return True
        return None

    assert list(three_answers(forgets).cells.status) == ["pass", "error", "pass"]


def test_a_grader_that_never_returns_times_out():
    released = threading.Event()

    def hangs(output):
        return output == "ok" or released.wait()

    async def waits(output):
        return output == "ok" or await asyncio.Event().wait()

    try:
        for grader in (hangs, waits):
            cells = three_answers(grader, timeout=0.5).cells
            assert list(cells.status) == ["pass", "error", "pass"]
            assert "timed out" in cells.reason[1]
    finally:
        released.set()


@pytest.mark.slow
def test_the_command_ends_though_a_grader_spins(write_suite):
    Path("checks.py").write_text("def spins(output):\n    while True:\n        pass\n")
    variants = {"v": {"recorded": "said"}}
    write_suite(cases=[{"said": "a"}], variants=variants, graders="checks.py:spins")
    arguments = [sys.executable, "-m", "workbench", "run", ".", "--timeout", "1"]
    assert subprocess.run(arguments, capture_output=True, timeout=120).returncode == 3


def test_the_hash_of_modules_that_all_import_each_other_sees_an_edit(tmp_path):
    names = [f"part{number}" for number in range(25)]
    for index, name in enumerate(names):
        later = names[index + 1 :]
        imports = "".join(f"import {other}\n" for other in later)
        (tmp_path / f"{name}.py").write_text(f"{imports}USED = [{', '.join(later)}]\n")
    before = named_source_hash(tmp_path / "part0.py", "USED")
    (tmp_path / "part24.py").write_text("USED = 1\n")
    assert named_source_hash(tmp_path / "part0.py", "USED") != before
