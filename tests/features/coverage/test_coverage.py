"""Coverage from Python and the command line, with its lines, its limits and its store."""

import sqlite3
from pathlib import Path

import pytest

import workbench as wb
from benchmarks.coverage import SHAPES, trial
from tests.features.blame.test_captured import APP
from tests.support.agent_service import question_of, speaking, system_of
from workbench.engine.evaluator import Evaluator
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.coverage.lines import PromptLines
from workbench.results.stored_coverage import stored_coverage
from workbench.store import Database

SYSTEM = "Know a. Be <b>kind</b>.\nKnow b.\nSpoil c."
STATUSES = ["guards", "untested", "guards", "hurts"]
CASES = [{"id": c, "input": c, "expected": c} for c in "abc"]


def answer(system, case):
    passes = "Spoil c." not in system if case == "c" else f"Know {case}." in system
    return case if passes else "?"


@pytest.fixture
def suite(write_suite, service):
    service.answer = lambda call: answer(call.system or "", call.user)
    held = {"id": "h", "input": "held", "expected": "held", "split": "holdout"}
    return write_suite(cases=[*CASES, held], variants={"v1": {"system": SYSTEM}})


def statuses(result):
    return [line.status for line in result.lines]


def stored(file, **options):
    with Database(Path(".workbench")) as database:
        return stored_coverage(database, wb.load(file), "v1", **options)


def test_statuses_the_proposal_and_a_free_rerun(suite, service):
    result = wb.coverage(suite)
    assert statuses(result) == STATUSES
    assert [line.cases for line in result.lines] == [["a"], [], ["b"], ["c"]]
    assert [SYSTEM[line.start : line.end] for line in result.lines] == [
        line.text for line in result.lines
    ]
    assert result.covered == 0.5
    assert result.calls == len(service.calls)
    assert "held" not in {call.user for call in service.calls}
    assert result.proposal["system"] == "Know a. Be <b>kind</b>.\nKnow b."
    assert (result.proposal["verdict"], result.proposal["fixed"]) == ("pass", ["c"])
    assert repr(result).startswith("Cases cover 2 of 4 lines (50%) of v1")
    assert "Be &lt;b&gt;kind" in result._repr_html_()
    assert wb.coverage(suite).calls == 0


def test_a_function_model_with_the_proposals_calls_counted():
    tally = trial(SHAPES["two harmful lines"], 0, "store")
    assert (tally["right"], tally["false cases"]) == (20, 0)
    assert tally["calls"] <= 800


def test_the_command(suite, command):
    first = command("coverage", suite, "--min-coverage", 0.5, "--json")
    assert first.code == 0
    assert [line["status"] for line in first.json["lines"]] == STATUSES
    assert first.err.startswith("Coverage of 4 lines on 3 cases needs up to about 31 calls")
    assert command("coverage", suite, "--min-coverage", 0.6).code == 1
    assert command("coverage", suite, "--min-coverage", 60).code == 2
    assert command("coverage", suite, "--variant", "v9").code == 2


def test_the_cap_leaves_lines_undecided_and_a_rerun_goes_on(write_suite, suite, service, command):
    model = service.model() | {"price": {"input": 1000, "output": 1000}}
    write_suite(cases=CASES, variants={"v1": SYSTEM}, model=model, params={"max_tokens": 5})
    whole = wb.coverage(suite, store="other")
    stopped = command("coverage", suite, "--max-cost", whole.cost / 3, "--json")
    assert stopped.code == 3
    assert 3 < stopped.json["calls"] < whole.calls
    assert {line["status"] for line in stopped.json["lines"]} <= {"guards", "could not tell"}
    assert stored(suite) is None
    resumed = wb.coverage(suite)
    assert statuses(resumed) == STATUSES
    assert stopped.json["calls"] + resumed.calls == whole.calls


def test_an_error_is_no_evidence():
    def model(messages):
        if "kind" not in messages[0]["content"]:
            raise ValueError("unkind")
        return answer(messages[0]["content"], messages[-1]["content"])

    result = wb.coverage(wb.Suite(cases=CASES, variants=[SYSTEM], model=model))
    assert statuses(result) == ["guards", "could not tell", "guards", "hurts"]
    assert not result.complete
    assert "unkind" in result.message


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"system": "Know a.", "user": "Case: {{ input }}"}, "only one line"),
        ({"recorded": "expected"}, "is recorded"),
        ({"system": "Spoil c. Be kind."}, "passes no dev case"),
    ],
)
def test_nothing_to_search(suite, write_suite, variant, message):
    write_suite(cases=CASES, variants={"v1": variant})
    wb.run(suite)
    result = wb.coverage(suite)
    assert message in result.message
    assert (result.calls, result.lines, result.covered) == (0, [], None)


def test_it_is_stored_while_the_cases_and_graders_last(suite, write_suite):
    wb.run(suite)
    with sqlite3.connect(".workbench/store.sqlite") as connection:
        connection.execute("DROP TABLE coverages")
    connection.close()
    assert stored(suite) is None
    wb.Store(suite).prune(30)
    lines = wb.coverage(suite).lines
    wb.Store(suite).prune(0)
    keys = {"cases": CASES, "variants": {"v1": {"system": SYSTEM}}}
    assert stored(write_suite(**keys)).lines == lines
    for change in ({"cases": CASES[:2]}, {"graders": ["contains"]}, {"variants": {"v1": "A. B."}}):
        assert stored(write_suite(**keys | change)) is None


def test_lines_of_every_kind(write_suite):
    Path("tone.md").write_text("Be kind.\nBe brief.")
    variant = {
        "system": '{% include "tone.md" %}\n{% if input %}Use {{ expected }}. Go on.{% endif %}',
        "messages": [{"user": "q", "assistant": "a"}],
        "user": "Read it. Case: {{ input }}",
        "params": {"tools": [{"name": "find", "description": "Finds. Fast."}]},
    }
    original = wb.load(write_suite(template="jinja", variants={"v1": variant})).variants["v1"]
    prompt = PromptLines(original)
    assert [(line.role, line.text) for line in prompt.lines] == [
        ("system", "Be kind."),
        ("system", "Be brief."),
        ("system", "{% if input %}Use {{ expected }}."),
        ("system", "Go on.{% endif %}"),
        ("example", "user: q\nassistant: a"),
        ("user", "Read it."),
        ("tool find", "Finds. Fast."),
    ]
    assert prompt.lines[1].place == "tone.md, line 2"
    assert prompt.without(()).version == original.version
    fewer = prompt.without({0, 2, 4, 5, 6})
    assert fewer.system == "Be brief.\n{% if input %} Go on.{% endif %}"
    assert (fewer.messages, fewer.user) == ((), "Case: {{ input }}")
    assert fewer.params["tools"][0]["description"] == ""


def test_a_captured_prompt(write_suite, service):
    service.answer = speaking(lambda call: answer(system_of(call), question_of(call)[-1]))
    Path("app.py").write_text(APP.replace("URL", service.url))
    Path("rules.txt").write_text(SYSTEM)
    file = write_suite(model=None, cases=CASES, variants={"v1": {"app": "app.py:answer"}})
    result = wb.coverage(file)
    assert statuses(result) == ["untested", "untested", *STATUSES, "untested"]
    assert result.lines[4].place == "rules.txt, line 2"
    assert result.proposal["fixed"] == ["c"]
    assert "Spoil c." in str(result.proposal["override"]["replace"])

    async def answers(job):
        evaluator = Evaluator(wb.load(file), job)
        await evaluator.fill()
        return evaluator.cells

    assert stored(file, cells=wait_for(answers, settings_in(Path(), {}))).lines == result.lines
    Path("rules.txt").write_text("Know a.")
    assert stored(file, cells=wait_for(answers, settings_in(Path(), {}))) is None


def test_a_case_that_failed_by_chance_is_no_fix_of_the_proposal(suite, write_suite, service):
    asked = []

    def fails_once(call):
        asked.append(call.user)
        if call.user == "d":
            return "?" if asked.count("d") == 1 else "d"
        return answer(call.system or "", call.user)

    service.answer = fails_once
    cases = [*CASES, {"id": "d", "input": "d", "expected": "d"}]
    result = wb.coverage(write_suite(cases=cases, variants={"v1": {"system": SYSTEM}}))
    assert result.proposal["fixed"] == ["c"]
