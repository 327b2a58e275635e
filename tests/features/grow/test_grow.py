"""Cases that a model drafts."""

import json
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from tests.support.service import failure

CASES = [
    {"input": "Where is my parcel?", "expected": "shipping"},
    {"input": "Is this about billing?", "expected": "Is this about billing?"},
    {"input": "Why was I charged twice?", "expected": "billing", "split": "holdout"},
]
DRAFTS = [
    "where is my PARCEL",
    "Why was I charged twice?!",
    None,
    "The box came empty.",
    "The box came empty",
    "Order 55501044 is late.",
]


@pytest.fixture
def suite(write_suite, service):
    drafts = iter(DRAFTS)

    def answer(call):
        if "test case" not in call.system:
            return call.user
        text = next(drafts, None)
        if text is None:
            return "No."
        return json.dumps({"input": text, "expected": "shipping"})

    service.answer = answer
    return write_suite(cases=CASES, judge=service.model())


def test_drafts_are_new_and_count_only_once_accepted(suite, service):
    with pytest.raises(wb.InputError, match="say what to draft"):
        wb.grow(suite)
    wb.run(suite)
    drafted = wb.grow(suite, count=3)
    assert list(drafted.candidates.input) == [DRAFTS[3], DRAFTS[5]]
    assert "3 drafts (repeats a case)" in repr(drafted)
    asked = json.dumps([call.body for call in service.calls[2:]])
    assert "my parcel" in asked
    assert "about billing" not in asked
    assert "charged" not in asked
    assert len(wb.load(".").cases) == 3
    drafted.confirm(drafted.candidates.id[1])
    new = wb.load(".").cases[3]
    assert new.input == DRAFTS[5]
    assert new.expected == "shipping"
    assert new.tags == ("model-labelled",)
    assert new.split == "dev"


@pytest.mark.parametrize(("label", "is_new"), [("Lost Card", False), ("stolen", True)])
def test_a_label_that_no_case_has_is_pointed_out(label, is_new, write_suite):
    cases = [{"input": "It is gone.", "expected": "lost_card"}]
    draft = json.dumps({"input": "Somebody took my wallet.", "expected": label})
    suite = write_suite(cases=cases, graders=["label"])
    wb.grow(suite, count=1, about="x", writer=lambda _: draft).export_sheet("d.csv")
    assert ("would add the label" in Path("d.csv").read_text(encoding="utf-8")) == is_new


def test_by_sheet_from_a_description(suite, service, command):
    assert command("grow", suite, "--about", "lost boxes", "--count", 3).code == 0
    assert "lost boxes" in service.calls[0].user
    Path("drafted.csv").write_text(
        Path("drafted.csv").read_text().replace("shipping,,", "shipping,yes,", 1)
    )
    assert "Cases added: 1" in command("grow", suite, "--confirm", "drafted.csv").out
    assert wb.load(".").cases[3].tags == ("model-labelled",)


def test_a_field_named_like_a_column_of_the_sheet_comes_back(write_suite, service, command):
    cases = [{"id": "a", "input": "Into French", "source": "Good day", "expected": "Bonjour"}]
    suite = write_suite(cases=cases, variants=["{{ source }}"], model=service.model())
    draft = {"input": "Into German", "source": "Many thanks", "expected": "Vielen Dank"}
    wb.grow(suite, count=1, about="x", writer=lambda _: json.dumps(draft)).export_sheet("d.csv")
    pd.read_csv("d.csv").assign(confirm="yes").to_csv("d.csv", index=False)
    command("grow", suite, "--confirm", "d.csv")
    added = wb.load(suite).cases[-1]
    assert added.get("source") == "Many thanks"
    assert added.tags == ("model-labelled",)


def test_failed_calls_are_no_success(suite, service, command):
    service.answer = lambda call: failure(500)
    result = command("grow", suite, "--about", "parcels", "--count", 2, "--retries", 0)
    assert result.code == 3
    assert "the writer failed" in result.out
