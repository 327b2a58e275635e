"""Users' own files, and the shapes that they write cases in."""

import datetime
import json
from pathlib import Path

import jsonschema
import pytest
import yaml

import workbench as wb
from tests.support.grading import grade
from tests.support.service import Raw
from tests.support.suites import suite_of
from tests.support.workbooks import workbook
from workbench.package import bundled


def inputs_and_expected(cases, **keys):
    return [(case.input, case.expected) for case in suite_of(cases, **keys).cases]


def test_a_workbook_with_a_title_gaps_and_styled_empty_rows():
    rows = [
        [],
        ["My cases"],
        ["Input", "Expected "],
        ["007", 7],
        [],
        [0.1 + 0.2, datetime.date(2024, 1, 2)],
    ]
    file = workbook("c.xlsx", Notes=[["Read me"]], Cases=rows)
    assert inputs_and_expected(file) == [("007", "7"), ("0.3", "2024-01-02")]
    assert suite_of(file).cases[1].place.line == 6


def test_a_choice_of_sheet():
    file = workbook("c.xlsx", March=[["input"], ["a"]], April=[["input"], ["b"]])
    assert inputs_and_expected({"file": file, "sheet": "april"}) == [("b", None)]
    with pytest.raises(wb.InputError, match="sheets March, April"):
        inputs_and_expected(file)
    with pytest.raises(wb.InputError, match="Did you mean 'April'"):
        inputs_and_expected({"file": file, "sheet": "Aprl"})
    Path(file).write_text("not a workbook")
    with pytest.raises(wb.InputError, match="not a workbook"):
        inputs_and_expected(file)


def test_globs_lists_of_files_and_chinese_encodings():
    Path("a.csv").write_bytes("input,expected\n我想申请退款，怎么操作？,退款\n".encode("gb18030"))
    Path("b.jsonl").write_text('{"input": "b"}')
    both = [("我想申请退款，怎么操作？", "退款"), ("b", None)]
    assert (
        inputs_and_expected("[ab].*") == inputs_and_expected(["a.csv", {"file": "b.jsonl"}]) == both
    )
    with pytest.raises(wb.InputError, match="no file matches"):
        inputs_and_expected("*.tsv")


def test_columns():
    Path("c.csv").write_text("Export\nCustomer Text;Category\nhi, there;greeting\n")
    for columns in (
        {"customer_text": "input", "category": "expected"},
        {"input": "Customer Text", "expected": "category"},
    ):
        [case] = suite_of("c.csv", columns=columns).cases
        assert (case.input, case.expected, case.tags) == ("hi, there", "greeting", ())
    with pytest.raises(wb.InputError, match="Did you mean 'Customer Text'"):
        inputs_and_expected("c.csv", columns={"custmer text": "input", "category": "expected"})
    with pytest.raises(wb.InputError, match="two columns are named 'input'"):
        inputs_and_expected([{"q": "a", "input": "b"}], columns={"q": "input"})


def test_banking77_loads_whole(data, command):
    file = data / "banking77" / "test.csv"
    cases = suite_of(file, columns={"text": "input", "category": "expected"}).cases
    assert len({case.id for case in cases}) == 3080
    assert len({case.expected for case in cases}) == 77
    assert sum(case.input.startswith("\n") for case in cases) == 3
    assert sum(not case.input.isascii() for case in cases) == 9
    assert command("init", file, "--out", "bank").code == 0
    assert [case.fields for case in wb.load("bank").cases] == [case.fields for case in cases]


def test_shorthand_fields_in_a_spreadsheet():
    Path("c.csv").write_text(
        "out,Expected Keywords,expected_not,Max Length,min_length,category\n"
        '"pay $2,500 now","pay, $2,500",sorry,20.0,,billing\n'
        '"pay 2 or 500","pay, 2,500",,,,\n'
        "Sorry,,sorry；抱歉,,,\n"
        "abc,,,2,,\n"
        "abc,,,,4,\n"
        "abc,,,,,\n",
        encoding="utf-8",
    )
    cells = wb.run(wb.Suite(cases="c.csv", variants={"v": {"recorded": "out"}})).cells
    assert list(cells.status) == ["pass", "fail", "fail", "fail", "fail", "ungraded"]
    assert cells.tags[0] == ["billing"]
    assert cells.score[1] == 0.5


@pytest.mark.parametrize(
    ("grader", "passes", "fails"),
    [
        ({"type": "exact_match", "expected": "a"}, "a", "b"),
        ({"type": "Matches-Regex", "pattern": "^a"}, "ab", "ba"),
        ({"type": "not_contains", "phrases": ["x"]}, "a", "x"),
        ({"type": "json_schema", "schema": {"type": "array"}}, "[]", "{}"),
        ({"type": "custom", "fn": lambda output: output == "a"}, "a", "b"),
        ({"type": "rubric", "keywords": ["a", "b"], "threshold": 0.5}, "a", "c"),
        ({"type": "max_length", "value": 1}, "a", "ab"),
        ({"type": "min_length", "value": 2}, "ab", "a"),
        (
            {
                "type": "group",
                "checks": [
                    {"type": "exact_match", "value": "a"},
                    {"type": "exact_match", "value": "b"},
                ],
                "threshold": 0.5,
            },
            "b",
            "c",
        ),
    ],
)
@pytest.mark.parametrize("field", ["checks", "conditions"])
def test_other_spellings(grader, passes, fails, field):
    assert [grade([grader], output).status for output in (passes, fails)] == ["pass", "fail"]
    suite = wb.Suite(cases=[{"o": fails, field: [grader]}], variants={"v": {"recorded": "o"}})
    assert wb.run(suite).cells.status[0] == "fail"


def test_llm_judge_takes_an_assertion(service):
    service.in_turn('{"verdict": "pass"}')
    graders = [{"type": "llm_judge", "assertion": "Is polite."}]
    suite = wb.Suite(
        cases=[{"o": "a"}],
        variants={"v": {"recorded": "o"}},
        graders=graders,
        judge=service.model(),
    )
    assert wb.run(suite).cells.status[0] == "pass"
    assert "Is polite." in service.calls[0].system


def test_an_error_in_a_group_is_an_error():
    group = {"type": "group", "threshold": 0, "graders": [lambda output: 1 / 0]}
    assert grade([group], "a").status == "error"


def test_init_around_a_workbook(command):
    rows = [["Question", "Answer", "Response"], ["2+2?", 4, "It is 4"], ["3+3?", 6, "7"]]
    file = workbook("my cases.xlsx", S=rows)
    assert "'Question' is read as the input" in command("init", file).out
    assert list(wb.run(".", variants="recorded").cells.status) == ["pass", "fail"]
    assert command("init", "my cases.xlsx").code == 2
    assert command("init", "gone.csv", "--out", "x").code == 2
    assert not Path("x").exists()


def test_a_providers_embeddings_are_stored(service):
    vectors = {"a": [1, 0], "near": [3, 1], "far": [0, 1]}
    service.answer = lambda call: Raw({"data": [{"embedding": vectors[call.body["input"]]}]})
    grader = {
        "type": "similarity",
        "method": "embedding",
        "value": "a",
        "model": service.model("openai"),
    }
    near = grade([grader], "near")
    far = grade([grader], "far")
    grade([grader], "near")  # which needs no further call
    assert (near.status, round(near.score, 3)) == ("pass", 0.949)
    assert (far.status, round(far.score, 3)) == ("fail", 0)
    assert [call.path for call in service.calls] == ["/v1/embeddings"] * 3


@pytest.mark.slow
def test_local_embeddings_know_a_paraphrase():
    grader = {
        "type": "similarity",
        "method": "embedding",
        "threshold": 0.4,
        "value": "My parcel is late.",
    }
    outputs = "The package has not arrived on time.", "My pencil is blue.", "word " * 5000
    assert [grade([grader], output).status for output in outputs] == ["pass", "fail", "fail"]


def test_the_schema_takes_the_examples_and_catches_typos(command):
    schema = json.loads(command("schema").out)
    valid = jsonschema.Draft7Validator(schema).is_valid
    suites = [yaml.safe_load(file.read_bytes()) for file in bundled("suites").glob("*/suite.yaml")]
    assert [valid(suite) for suite in suites] == [True] * 9
    typos = (
        {"gradres": []},
        {"graders": [{"type": "exakt"}]},
        {"graders": [{"type": "exact", "max": 1}]},
    )
    assert [valid(typo) for typo in typos] == [False] * 3


def test_the_chinese_example_in_the_terminal_and_the_report(command, service, page):
    folder = wb.example("chinese")
    suite = yaml.safe_load((folder / "suite.yaml").read_text(encoding="utf-8"))
    suite["cases"] = str(folder / suite["cases"])
    suite["variants"] = str(folder / suite["variants"])
    suite["model"] = service.model()
    Path("suite.yaml").write_text(json.dumps(suite))

    def answer(call):
        if "复述" in call.system:
            return "不知道"
        return call.user

    service.answer = answer
    assert "missing '退款'" in command("run", ".").out
    page.set_content(wb.run(".")._repr_html_())
    assert "不知道" in page.locator("[data-case=退款][data-change=regressed]").inner_text()


@pytest.mark.parametrize("typed", ["1200", "1,200", "1\xa0200", "1.200E+03", "１２００", 1200.0])
def test_a_length_however_it_is_spelled(typed):
    assert suite_of([{"input": "a", "max_length": typed}]).cases[0].graders[0].max == 1200
