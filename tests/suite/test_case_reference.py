"""The page of case fields is written by hand, so these tests compare it with the code."""

import re

import pytest
import yaml

import workbench as wb
from tests.support.docs import ROOT
from workbench.suite.cases import KNOWN_FIELDS
from workbench.util.choices import CHOICE_FIELDS

PAGE = (ROOT / "docs/reference/cases.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| `(\w+)` \| [A-Z`].+\. \| `(.+)` \|$", PAGE, re.M)


def test_each_field_is_there_once_with_a_meaning_and_an_example():
    assert sorted(field for field, _ in ROWS) == sorted([*KNOWN_FIELDS, *CHOICE_FIELDS])


@pytest.mark.parametrize(("field", "example"), ROWS)
def test_each_example_can_be_run(field, example):
    plain = {"input": "Hello", "expected": "Hi", "said": "Hi"}
    case = plain | {field: yaml.safe_load(example)}
    suite = wb.Suite(cases=[plain, case], variants={"live": {"recorded": "said"}})
    assert set(wb.run(suite).cells.status) <= {"pass", "fail"}
