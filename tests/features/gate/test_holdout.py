"""No text of a holdout case reaches anything that the product prints or writes, but its store."""

import json
from pathlib import Path

import pytest

from tests.support.service import failure

MARK = "zq7held"  # long enough that a page's minified script does not hold it by chance
CHECKS = """
def raising(output, input):
    if input != "a":
        raise ValueError(input)
    return True
def model(messages):
    if messages[-1]["content"] != "a":
        raise ValueError(messages)
    return "a"
"""
CASES = [
    {"id": "a", "input": "a", "expected": "a", "city": "x"},
    {name: f"{MARK}-{name}" for name in ("id", "name", "input", "expected", "tags", "city")}
    | {"split": "holdout"},
]
TROUBLES = {
    **{f"HTTP {status}": {"status": status} for status in (400, 401, 402, 403, 404, 429, 500)},
    "a regression": {},
    "a grader": {"graders": ["checks.py:raising"]},
    "a misfit": {"graders": [{"type": "number", "value": "{{ city }}1 2"}], "cases": [CASES[1]]},
    "a function": {"model": "checks.py:model"},
    "a judge": {"graders": [{"type": "judge", "criteria": "Good."}]},
}


@pytest.fixture
def suite_with(write_suite, service):
    def write(status=None, **keys):
        def answer(call):
            if MARK not in json.dumps(call.body):
                return '{"reason": "", "verdict": "pass"}' if "JSON" in call.system else "a"
            if status:
                return failure(status, json.dumps(call.body))
            return f"{MARK}-expected" if call.system == "One." else call.user

        service.answer = answer
        Path("checks.py").write_text(CHECKS)
        usual = {"cases": CASES, "variants": ["One.", "Two."], "judge": service.model()}
        write_suite(**usual | keys)

    return write


def leaks(*results):
    """Return the text around MARK in each written file or command's output that has it."""
    texts = {}
    for file in Path().rglob("*"):
        is_exempt = file.parts[0] in (".workbench", "suite.yaml") or file.name == "baseline.json"
        if file.is_file() and not is_exempt:
            texts[str(file)] = file.read_text(errors="replace")
    for number, result in enumerate(results):
        texts[f"output {number}"] = result.out + result.err
    return {name: around_mark(text) for name, text in texts.items() if MARK in text}


def around_mark(text):
    start = max(text.find(MARK) - 150, 0)
    return text[start : start + 200]


@pytest.mark.parametrize("trouble", TROUBLES)
def test_commands(suite_with, command, trouble):
    suite_with(**TROUBLES[trouble])
    flags = "--retries", 1, "--blame", "--junit", "j.xml", "--markdown", "m.md"
    gated = command("gate", ".", *flags)
    others = [
        ("gate", ".", "--json", *flags),
        ("baseline", "accept", ".", "--retries", 0),
        ("history", ".", "--json"),
        ("estimate", "."),
        ("gate", ".", "--accepted", "--retries", 0),
    ]
    assert gated.code != 0
    assert leaks(gated, *(command(*words) for words in others)) == {}


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["HTTP 403", "HTTP 404", "a grader", "a regression"])
def test_reports(suite_with, command, capfd, trouble):
    suite_with(**TROUBLES[trouble])
    result = command("report", ".", "--gate", "--blame", "--retries", 0)
    result.err += "".join(capfd.readouterr())
    assert result.code != 0
    assert leaks(result) == {}


def test_asking_for_the_holdout_shows_its_errors(suite_with, command):
    suite_with(403)
    assert MARK in command("gate", ".", "--show-holdout").err
    assert MARK in command("run", ".", "--split", "holdout").err
