"""Pydantic classes in graders, and their instances in cases."""

from __future__ import annotations

import json
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path

import pandas as pd
import pytest
from pydantic import BaseModel, Field, RootModel, computed_field, field_validator

import workbench as wb
from tests.support.grading import cells, grade
from workbench.suite.hashes import case_hashes, grader_workings


class Kind(Enum):
    BILL = "bill"


class Line(BaseModel):
    price: Decimal = Field(validation_alias="unitPrice")
    count: int = 1


class Invoice(BaseModel):
    number: str = Field(alias="No")
    kind: Kind
    due: date
    sent: datetime
    lines: list[Line]
    marks: set[str]
    note: str | None = None

    @computed_field
    def size(self) -> int:
        return len(self.lines)


class Age(BaseModel):
    years: int

    @field_validator("years")
    @classmethod
    def is_possible(cls, years):
        if years > 150:
            raise ValueError("nobody is that old")
        return years


INVOICE = Invoice(
    No="{{ é }}",
    kind=Kind.BILL,
    due=date(2026, 3, 1),
    sent=datetime(2026, 2, 1, 9, tzinfo=UTC),
    lines=[Line(unitPrice="12.50"), Line(unitPrice="3", count=2)],
    marks={"c", "a", "b"},
)
DATA = {
    "No": "{{ é }}",
    "kind": "bill",
    "due": "2026-03-01",
    "sent": "2026-02-01T09:00:00Z",
    "lines": [{"unitPrice": "12.50", "count": 1}, {"unitPrice": "3", "count": 2}],
    "marks": ["a", "b", "c"],
    "note": None,
}
RESPELLED = {
    "marks": ["b", "c", "a"],
    "lines": [{"unitPrice": 12.5}, {"count": 2, "unitPrice": "3.00"}],
    "sent": "2026-02-01T10:00:00+01:00",
    "due": "2026-03-01",
    "kind": "bill",
    "No": "{{ é }}",
}
WRONG = [
    DATA | {"lines": [{"unitPrice": 12.51}, {"unitPrice": 3, "count": 2}]},
    DATA | {"lines": [{"unitPrice": 12.5}, {"unitPrice": 3}]},
    DATA | {"lines": DATA["lines"][::-1]},
    DATA | {"marks": ["a", "b"]},
    DATA | {"sent": "2026-02-01T09:00:00+01:00"},
]


def suite_of(cases, graders=None):
    return wb.Suite(cases=cases, variants={"v": lambda messages: "{}"}, graders=graders)


def test_an_app_may_return_an_instance_of_a_class_that_is_not_built_yet():
    """The SDKs make their responses so, and pydantic 2.12 could not write one as JSON."""

    class Late(BaseModel, defer_build=True):
        city: str

    variants = {"app": {"app": lambda input: [Late.model_construct(city=input)]}}
    run = wb.run(wb.Suite(cases=[{"input": "Oslo"}], variants=variants, graders=["json_valid"]))
    assert list(run.cells.status) == ["pass"]
    assert "Oslo" in run.cells.output[0]


def test_an_instance_is_its_json_data_however_the_case_is_given():
    class Example(BaseModel):
        input: str
        expected: Invoice

    row = {"input": "q", "expected": INVOICE}
    plain = case_hashes(suite_of([row | {"expected": DATA}]))
    for cases in ([row], pd.DataFrame([row]), [wb.Case("", row)], [Example(**row)]):
        suite = suite_of(cases)
        assert suite.cases[0].expected == DATA
        assert case_hashes(suite) == plain
    assert type(pickle.loads(pickle.dumps(suite.cases[0].expected))) is dict
    assert suite.render("v", input=Age(years=3))[-1]["content"] == '{"years": 3}'
    [case] = suite_of([{"input": Age(years=3), "expected": Kind.BILL}]).cases
    assert (case.input, case.expected) == ('{"years": 3}', "bill")


def test_the_cases_of_one_suite_make_another():
    row = {
        "input": "q",
        "tags": "a, b",
        "split": "holdout",
        "max_length": 9,
        "graders": "json_valid",
    }
    first = suite_of([row])
    second = suite_of(first.cases)
    assert case_hashes(second) == case_hashes(first)
    assert (second.cases[0].tags, second.cases[0].split) == (("a", "b"), "holdout")


@pytest.mark.parametrize(
    "graders", [None, "exact", "fields", "json_equals", {"type": "fields", "value": INVOICE}]
)
def test_an_answer_passes_if_it_means_the_expected_instance(graders):
    answers = [json.dumps(data, indent=1) for data in (DATA, RESPELLED, *WRONG)]
    cases = [{"said": said, "expected": INVOICE} for said in answers]
    assert list(cells(cases, graders).status) == ["pass"] * 2 + ["fail"] * len(WRONG)


def test_lists_of_instances():
    said = '[{"unitPrice": 3, "count": 2}, {"unitPrice": 12.5}]'
    assert grade(None, said, expected=INVOICE.lines[::-1]).status == "pass"
    assert grade("fields", said, expected=INVOICE.lines).status == "fail"
    assert grade({"type": "fields", "unordered": True}, said, expected=INVOICE.lines).score == 1
    letters = RootModel[list[str]](["a", "b"])
    cases = [{"said": said, "expected": letters} for said in ('["a","b"]', "a")]
    assert list(cells(cases, None).status) == ["pass", "fail"]


def test_a_class_checks_with_its_validators():
    answers = ['```json\n{"years": 3}\n```', '{"years": 200}', "{}"]
    graded = cells([{"said": said} for said in answers], {"type": "json_schema", "value": Age})
    assert list(graded.status) == ["pass", "fail", "fail"]
    assert "does not fit Age: years: nobody is that old" in graded.reason[1]


@pytest.mark.parametrize(
    ("grader", "message"),
    [
        (Age, "type: json_schema, value: Age"),
        ({"type": "json_schema", "value": Age(years=1)}, "Give its class, Age"),
        ({"type": "json_schema", "value": {"items": Age}}, "the value is not a schema"),
    ],
)
def test_a_class_in_the_wrong_place_is_refused(grader, message):
    with pytest.raises(wb.InputError, match=message):
        suite_of(["q"], [grader])


MODELS = """
from pydantic import BaseModel, field_validator

class Person(BaseModel):
    age: "Age"

class Age(BaseModel):
    years: int

    @field_validator("years")
    def check(cls, years):
        assert years < 150
        return years

def adult(output: "Person"):
    return output.age.years >= 18
"""


@pytest.mark.parametrize("grader", [{"type": "json_schema", "schema": "m.py:Person"}, "m.py:adult"])
def test_an_edit_to_a_nested_validator_changes_the_graders(grader):
    def state(text):
        Path("m.py").write_text(text)
        status = grade([grader], '{"age": {"years": 120}}').status
        return status, grader_workings(suite_of(["q"], [grader]))

    first = state(MODELS)
    assert first[0] == "pass"
    assert state(f"# A comment.\n{MODELS}") == first
    status, workings = state(MODELS.replace("150", "99"))
    assert status == "fail"
    assert workings != first[1]


def test_an_annotated_grader_gets_instances_and_a_misfit_fails():
    def older(output: Age, expected: Age, limit: Age):
        return expected.years < output.years < limit.years

    answers = ['```\n{"years": 9}\n```', '{"years": 1}', '{"years": "x"}', "Nine.", "null"]
    fields = {"expected": '{"years": 2}', "limit": Age(years=10)}
    cases = [{"said": said, **fields} for said in answers]
    graded = cells(cases, older)
    assert list(graded.status) == ["pass", "fail", "fail", "fail", "fail"]
    assert "output does not fit Age: years: Input should be a valid integer" in graded.reason[2]
    negated = cells(cases, {"type": "python", "value": older, "negate": True})
    assert list(negated.status) == ["fail", "pass", "fail", "fail", "fail"]


def test_a_local_class_in_a_list_under_another_name():
    class Pet(BaseModel):
        name: str

    def named(pets: list[Pet]):
        return pets[0].name == "Rex"

    assert grade(named, '[{"name": "Rex"}]').status == "pass"


def test_what_cannot_be_parsed_is_refused_before_any_call(service):
    def same(output: Age, expected: Age):
        return output == expected

    def unknown(output: Nowhere):  # noqa: F821
        return True

    keys = {"model": service.model(), "variants": ["Go."]}
    cases = [{"id": "c", "input": "q", "expected": {"years": 200}}]
    with pytest.raises(wb.InputError, match=r"case 'c'.*nobody is that old"):
        wb.run(wb.Suite(cases=cases, graders=same, **keys))
    with pytest.raises(wb.InputError, match=r"'output' cannot be read.*Nowhere"):
        wb.run(wb.Suite(cases=cases, graders=unknown, **keys))
    assert service.calls == []
