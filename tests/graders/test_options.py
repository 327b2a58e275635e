"""An option of the wrong shape is refused before any call, and one from a file is read."""

import json
from pathlib import Path

import pytest
from pydantic import Field

import workbench as wb
from tests.graders.test_sql import make_shop
from tests.support.grading import cells
from workbench.graders import GRADERS, option_help
from workbench.plugin import ValueGrader

# What each grader needs, for a suite that is sound without the option under test.
SOUND = {
    "choice": {"value": "A"},
    "number": {"value": "1"},
    "date": {"value": "2020-01-02"},
    **{kind: {"max": 9} for kind in ("length", "latency", "cost")},
    **{kind: {"value": {"type": "object"}} for kind in ("json_schema", "json_equals", "fields")},
    **{kind: {"value": lambda output, *_: True} for kind in ("python", "promptfoo_python")},
    "judge_rubric": {"dimensions": ["tone"]},
    "group": {"graders": ["exact"]},
    "sql": {"database": "shop.db", "value": "SELECT 1"},
}
MAPPING = {"colour": "red"}
NESTED = [{"colour": "red"}]
TAKES_A_MAPPING = {
    *((kind, "value") for kind in ("exact", "json_equals", "fields")),
    ("tool_call", "arguments"),
    ("judge_rubric", "dimensions"),
    ("promptfoo_python", "config"),
}
TAKES_MAPPINGS = TAKES_A_MAPPING - {("tool_call", "arguments"), ("judge_rubric", "dimensions")}


def is_refused(grader):
    def never(messages):
        raise AssertionError("a call was made")

    cases = [{"input": "q", "expected": "a", "context": "c"}]
    try:
        wb.lint(wb.Suite(cases=cases, variants={"v": never}, judge=never, graders=[grader]))
    except wb.InputError:
        return True
    return False


def wrong_shapes(kind, option):
    """List values that this option of this grader must refuse."""
    annotation = str(GRADERS[kind].model_fields[option].annotation)
    shapes = []
    if (kind, option) not in TAKES_A_MAPPING:
        shapes.append(MAPPING)
    if (kind, option) not in TAKES_MAPPINGS:
        shapes.append(NESTED)
    if "Any" not in annotation and "tuple" not in annotation:
        shapes.append(["a", "b"])
    if "int" in annotation or "float" in annotation:
        shapes += [True, "many"]
    if "bool" in annotation:
        shapes.append("perhaps")
    return shapes


@pytest.mark.parametrize("kind", GRADERS)
def test_every_option_of_the_wrong_shape_is_refused(kind):
    if kind == "sql":
        make_shop()
    sound = {"type": kind} | SOUND.get(kind, {})
    assert not is_refused(sound)
    accepted = []
    for option in GRADERS[kind].model_fields:
        for shape in wrong_shapes(kind, option):
            if not is_refused(sound | {option: shape}):
                accepted.append((option, shape))
    assert accepted == []


@pytest.mark.parametrize(
    "grader",
    [
        {"type": "json_schema", "value": {"name": "string", "age": "integer"}},
        {"type": "json_schema", "value": {"name": "person", "schema": {"type": "object"}}},
        {"type": "json_schema", "value": {}},
        {"type": "not_contains", "value": "x", "extract": ""},
        {"type": "trajectory", "only": []},
        {"type": "tool_call", "value": "find", "arguments": []},
    ],
)
def test_a_grader_that_cannot_fail_is_refused(grader):
    assert is_refused(grader)


@pytest.mark.parametrize("name", ["schema.json", "schema.yaml"])
def test_a_schema_is_read_from_its_file(write_suite, name):
    Path(name).write_text('{"type": "object", "required": ["n"], "maxProperties": 1}')
    schema = {"type": "json_schema", "value": {"file": name}}
    cases = [{"said": said} for said in ('{"n": 1}', "{}", '{"n": 1, "m": 2}')]
    for graders in ([schema], [{"type": "group", "graders": [schema]}]):
        suite = write_suite(cases=cases, variants={"v": {"recorded": "said"}}, graders=graders)
        assert list(wb.run(suite).cells.status) == ["pass", "fail", "fail"]


def test_a_judges_criteria_are_read_from_their_file(write_suite, service, command):
    service.answer = lambda call: json.dumps({"reason": "ok", "verdict": "pass"})
    Path("rubric.txt").write_text("It is polite about {{ input }}.\n")
    judge = {"type": "judge", "criteria": {"file": "rubric.txt"}}
    suite = write_suite(judge=service.model(), graders=[judge])
    assert command("baseline", "accept", suite).code == 0
    sent = json.dumps([call.body for call in service.calls])
    assert "It is polite about b." in sent
    assert "rubric.txt" not in sent
    Path("rubric.txt").write_text("Anything goes.")
    assert command("gate", suite, "--accepted").code == 3
    Path("rubric.txt").unlink()
    with pytest.raises(wb.InputError, match=r"suite.yaml, line \d+.*rubric.txt does not exist"):
        wb.load(suite)


def test_expected_data_with_a_key_named_file_stays_data():
    grader = {"type": "json_equals", "value": {"file": "a.txt"}}
    assert cells([{"said": '{"file": "a.txt"}'}], [grader]).status[0] == "pass"


def test_a_case_file_cannot_send_a_hidden_file_to_a_judge(write_suite, service):
    Path(".env").write_text("TOKEN=secret")
    judge = {"type": "judge", "criteria": {"file": ".env"}}
    Path("cases.jsonl").write_text(json.dumps({"input": "q", "graders": [judge]}))
    with pytest.raises(wb.InputError, match="hidden or outside the project"):
        wb.load(write_suite(cases="cases.jsonl", judge=service.model()))


@pytest.mark.parametrize("kind", ["retrieval", "contains", "label", "choice", "similarity"])
@pytest.mark.parametrize("nothing", [[], "[]"])
def test_an_optional_grader_skips_an_empty_list(kind, nothing):
    cases = [{"said": "B", "expected": ["B"]}, {"said": "B", "expected": nothing}]
    assert list(cells(cases, [{"type": kind, "optional": True}]).status) == ["pass", "ungraded"]


@pytest.mark.parametrize(
    ("grader", "advice"),
    [
        ({"type": "judge", "criteria": "rubric.txt"}, "{file: rubric.txt}"),
        ({"type": "judge", "criteria": "file://rubric.md"}, "{file: rubric.md}"),
        ({"type": "json_schema", "value": "schema.json"}, "{file: schema.json}"),
        ({"type": "json_schema", "value": {"type": "object", "requried": ["a"]}}, "'required'"),
    ],
)
def test_an_option_that_would_check_nothing_names_its_fix(grader, advice, write_suite, service):
    with pytest.raises(wb.InputError) as refusal:
        wb.run(write_suite(graders=[grader], judge=service.model()))
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"type": "judge_score", "scale": [5, 1]}, "Put the lowest score first"),
        ({"type": "judge_score", "scale": [1, 5], "threshold": 7}, "of 7 is outside the `scale`"),
        ({"type": "judge_rubric", "dimensions": ["tone", "Tone"]}, "have the same name"),
        ({"type": "judge_rubric", "dimensions": {"tone": {"weight": 0}}}, "a weight above 0"),
    ],
)
def test_a_judges_wrong_scale_or_rubric_names_the_one_problem(options, problem):
    with pytest.raises(wb.InputError, match=problem):
        wb.Suite(cases=["a"], variants={"v": str}, judge=str, graders=[options])


def test_a_plugins_value_is_described_by_its_own_words(monkeypatch):
    class Hinted(ValueGrader):
        value_hint = "the last word"

    class Described(ValueGrader):
        value: str = Field(description="The first word.")

    monkeypatch.setattr(option_help, "GRADERS", {"hinted": Hinted, "described": Described})
    assert option_help.option_help("hinted", "value").help == "Give the last word."
    assert option_help.option_help("described", "value").help == "The first word."
