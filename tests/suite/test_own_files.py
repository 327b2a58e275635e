"""No command writes over a file that the suite reads."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.agents import picture

CHECKS = """
from pathlib import Path
def known(output):
    return output in Path("words.csv").read_text()
"""
FILES = {
    "cases.csv": "input,expected,photo\na,a,a.png\nb,b,a.png\n",
    "more.jsonl": '{"input": "c", "expected": "c", "photo": "a.png"}\n',
    "prompt.md": "Repeat.\n",
    "phrase.html": "never said\n",
    "checks.py": CHECKS,
    "words.csv": "a\nb\nc\n",
    "ratings.jsonl": "",
    ".env": "OTHER=1\n",
}
QUICK = [
    ["run", ".", "--out"],
    ["run", ".", "--log"],
    ["gate", ".", "--junit"],
    ["gate", ".", "--markdown"],
    ["mine", ".", "calls.jsonl", "--out"],
    ["review", "export", "."],
]
SLOW = [
    pytest.param(["report", ".", flag], marks=pytest.mark.slow)
    for flag in ("--out", "--junit", "--markdown")
]


@pytest.fixture
def own_files(write_suite, service, command):
    """Writes a suite that reads every kind of file, and gives a function that reads them all."""
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("a.png").write_bytes(picture())
    service.answer = lambda call: "a"
    prompt = {"system": {"file": "prompt.md"}, "attach": "photo"}
    write_suite(
        cases=["cases.csv", "more.jsonl"],
        variants={"v1": prompt, "v2": prompt | {"params": {"temperature": 0}}},
        graders=["checks.py:known", {"type": "not_contains", "value": {"file": "phrase.html"}}],
        ratings="ratings.jsonl",
        judge=service.model(name="judge"),
    )
    wb.Log("calls.jsonl").write(input="z", output="z", feedback="down")
    assert command("baseline", "accept", ".").code == 0
    Path("link.csv").symlink_to("cases.csv")
    names = [*FILES, "a.png", "suite.yaml", "baseline.json", "link.csv"]
    return lambda: {name: Path(name).read_bytes() for name in names}


@pytest.mark.parametrize(
    "arguments",
    [*QUICK, ["grow", ".", "--out"], *SLOW],
    ids=" ".join,
)
def test_every_output_option_leaves_every_file_of_the_suite(own_files, command, arguments):
    before = own_files()
    exit_codes = (2, 3) if arguments[0] == "grow" else (2,)
    for name in before:
        result = command(*arguments, name)
        assert own_files() == before, name
        assert result.code in exit_codes, (name, result.err)


def test_a_run_in_python_leaves_them_too(own_files):
    before = own_files()
    run = wb.run(".")
    for name in before:
        for write in (run.export, run.save, run.export_log):
            with pytest.raises(wb.InputError):
                write(name)
    assert own_files() == before


def test_the_refusal_comes_before_any_call_and_other_files_are_replaced(
    write_suite, command, service
):
    Path("cases.csv").write_text("input,expected\na,a\n")
    refused = command("run", write_suite(cases="cases.csv"), "--out", "cases.csv")
    assert (refused.code, service.calls) == (2, [])
    assert "cases.csv is a file that the suite reads" in refused.err
    Path("out.jsonl").write_text("old")
    assert command("run", ".", "--out", "out.jsonl").code == 0
    assert json.loads(Path("out.jsonl").read_text())["status"] == "pass"


def test_no_output_becomes_an_input_or_replaces_a_log(write_suite, service, command):
    for name, text in {"cases/a.csv": "input,expected\na,a\n", "prompts/v1.txt": "Repeat."}.items():
        Path(name).parent.mkdir()
        Path(name).write_text(text)
    write_suite(cases="cases/*.csv", variants="prompts", ratings="ratings.jsonl")
    wb.Log("calls.jsonl").write(input="a", output="b")
    Path("other.yaml").write_text("name: other\n")
    Path("other.csv").write_text("a,b\n")
    before = {file: file.read_bytes() for file in Path().rglob("*.*")}
    for arguments in (
        ["run", ".", "--out", "cases/results.csv"],
        ["run", ".", "--out", "ratings.jsonl"],
        ["run", ".", "--out", "calls.jsonl"],
        ["run", ".", "--log", "other.csv"],
        ["gate", ".", "--markdown", "prompts/summary.md"],
        ["gate", ".", "--junit", "other.yaml"],
    ):
        refused = command(*arguments)
        assert refused.code == 2, arguments
        assert "Name another file" in refused.err, arguments
    assert {file: file.read_bytes() for file in Path().rglob("*.*")} == before
    assert command("run", ".", "--out", "cases/old/results.csv", "--log", "calls.jsonl").code == 0
