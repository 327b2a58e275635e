"""Each built-in grader passes and fails, and graders' results add up to a cell's."""

import pytest

import workbench as wb
from tests.support.grading import grade
from workbench.core.messages import ToolCall

OBJECT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
FENCED = '```json\n{"n": 1}\n```'


@pytest.mark.parametrize(
    ("grader", "passes", "fails"),
    [
        ({"type": "exact", "value": "Yes"}, " Yes\n", "yes"),
        ({"type": "exact", "value": "Straße", "ignore_case": True}, "STRASSE", "strase"),
        ({"type": "exact", "value": "a b", "collapse_space": True}, "a \n b", "ab"),
        ({"type": "exact", "value": '{"n": 1}'}, '{"n": 1}', FENCED),
        ({"type": "exact", "value": "b", "extract": r"Label: (\w+)"}, "Label: a Label: b", "b"),
        ({"type": "exact", "value": "a", "negate": True}, "b", "a"),
        ({"type": "contains", "value": 0}, "0 left", "none left"),
        ({"type": "contains", "value": "2,500"}, "about 2,500", "2 or 500"),
        ({"type": "contains", "value": ["a", "B"]}, "A b", "a"),
        ({"type": "contains", "value": ["x", "y"], "any": True}, "y", "z"),
        ({"type": "contains", "value": ["x", "y"], "threshold": 0.5}, "y", "z"),
        ({"type": "contains", "value": "A", "ignore_case": False}, "A", "a"),
        ({"type": "not_contains", "value": ["sorry", "AI"]}, "Yes", "Sorry"),
        ({"type": "regex", "value": r"[A-Z]{2}\d+"}, "Seat AB12 is free", "Seat 12"),
        ({"type": "json_valid"}, FENCED, '{"n": NaN}'),
        ({"type": "json_valid", "strict": True}, "[]", FENCED),
        ({"type": "json_schema", "value": OBJECT}, FENCED, '{"n": "1"}'),
        ({"type": "json_equals", "value": {"n": [1]}}, '{"n": [1.0]}', '{"n": [true]}'),
        ({"type": "length", "min": 2, "max": 3}, "abc", "abcd"),
        ({"type": "length", "max": 2, "unit": "words"}, "two words", "東京の"),
        ({"type": "number", "value": "1000.0"}, "5 boxes hold 1,000.", "1,000 in 5 boxes"),
        ({"type": "number", "value": -5}, "so -5", "3-5"),
        ({"type": "number", "value": 0.3, "tolerance": 0.1}, "0.4", "0.41"),
        ({"type": "similarity", "value": "kitten", "threshold": 0.8}, "sitten", "sitting"),
        ({"type": "latency", "max": 50}, wb.Reply("", latency_ms=50), wb.Reply("", latency_ms=51)),
        ({"type": "cost", "max": 0}, wb.Reply("", cost=0), wb.Reply("", cost=0.01)),
        (
            {"type": "tool_call", "value": "find", "arguments": {"id": 1}},
            wb.Reply("", tool_calls=(ToolCall("log", {}), ToolCall("find", {"id": 1, "n": 2}))),
            wb.Reply("", tool_calls=(ToolCall("find", {"id": 2}),)),
        ),
    ],
)
def test_each_grader_passes_and_fails(grader, passes, fails):
    passed = grade([grader], passes)
    failed = grade([grader], fails)
    assert (passed.status, failed.status) == ("pass", "fail")
    assert passed.score > failed.score
    assert failed.reason


@pytest.mark.parametrize(
    ("function", "status", "score"),
    [
        (lambda output: output == "a", "pass", 1),
        (lambda output, expected: output != expected, "fail", 0),
        (lambda text, want: text == want, "pass", 1),
        (lambda output, city: city == "Oslo", "pass", 1),
        (lambda output, case: case["city"] == "Oslo", "pass", 1),
        (lambda output: 0.2, "fail", 0.2),
        (lambda output: wb.Grade(True, 0.3, "fine"), "pass", 0.3),
        (lambda output: {"passed": False, "score": 0.9}, "fail", 0.9),
    ],
)
def test_python_graders(function, status, score):
    cell = grade([function], "a", expected="a", city="Oslo")
    assert (cell.status, cell.score) == (status, score)


@pytest.mark.parametrize("result", [None, "no", 7, float("nan"), ZeroDivisionError])
@pytest.mark.parametrize("negate", [False, True])
def test_a_broken_python_grader_is_an_error_even_when_negated(result, negate):
    def check(output):
        if result is ZeroDivisionError:
            return 1 / 0
        return result

    assert grade([{"type": "python", "value": check, "negate": negate}], "a").status == "error"


def test_a_grader_from_a_file_is_read_afresh(tmp_path):
    for answer, status in ((True, "pass"), (False, "fail")):
        (tmp_path / "checks.py").write_text(f"async def ok(output):\n    return {answer}")
        assert grade(["checks.py:ok"], "a").status == status


def test_a_threshold_of_zero_is_a_threshold():
    assert grade([{"type": "python", "value": lambda o: 0.2, "threshold": 0}], "a").status == "pass"
    assert grade([{"type": "exact"}], "a", expected="b", threshold=0).status == "pass"


def test_weights_and_a_cases_threshold():
    graders = [{"type": "contains", "value": "a", "weight": 3}, {"type": "contains", "value": "z"}]
    assert grade(graders, "a")[["status", "score"]].tolist() == ["fail", 0.75]
    assert grade(graders, "a", threshold=0.75).status == "pass"
    assert grade([graders[0], graders[1] | {"weight": 0}], "a").status == "pass"


def test_expected_means_exact_only_without_graders_that_read_it():
    assert grade(None, "a").status == "ungraded"
    assert grade(None, "ab", expected="a").status == "fail"
    assert grade([], "ab", expected="a").status == "ungraded"


def test_a_cases_own_graders_add_to_the_implied_one():
    def status(case_grader):
        case = {"out": "ab", "expected": "a", "graders": [case_grader]}
        return wb.run(wb.Suite(cases=[case], variants={"v": {"recorded": "out"}})).cells.status[0]

    assert status({"type": "contains"}) == "pass"
    assert status({"type": "length", "max": 5}) == "fail"


def test_no_answer_fails_even_when_negated():
    cell = grade([{"type": "exact", "value": "a", "extract": "x(.)", "negate": True}], "b")
    assert (cell.status, cell.reason) == ("fail", "no answer")


def test_a_value_may_be_a_template():
    assert (
        grade([{"type": "contains", "value": "in {{ city }}"}], "in Oslo", city="Oslo").score == 1
    )
    assert grade([{"type": "regex", "value": "^{{ price }}$"}], "1x5", price="1.5").score == 0


def test_a_regex_that_backtracks_for_ever_is_an_error():
    cell = grade([{"type": "regex", "value": r"^(a|aa)+$"}], "a" * 80 + "!")
    assert cell.status == "error"
    assert "ran for over" in cell.reason


def test_an_unknown_cost_is_an_error_and_a_schema_fetches_nothing(service):
    assert grade([{"type": "cost", "max": 1}], "a").status == "error"
    remote = {"type": "json_schema", "value": {"$ref": f"{service.url}/schema"}}
    assert grade([remote], "{}").status == "error"
    assert not service.calls
