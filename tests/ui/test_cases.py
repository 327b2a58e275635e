"""The views and actions of the place Cases."""

from pathlib import Path

import pytest

import workbench as wb
from tests.support.sessions import finish, opened, run
from tests.support.suites import numbered
from tests.support.workbooks import workbook
from workbench.features.lint.screen import lint
from workbench.live import saving
from workbench.ui import cases, new_cases

CASES = [
    {"id": "a", "input": "Apple pie", "expected": "Apple pie", "tags": ["food"]},
    {"id": "b", "input": "Bus\nstop", "expected": "no"},
    {"id": "c", "input": "Cider", "expected": "Cider"},
    {"id": "h", "input": "Hidden apple", "expected": "x", "split": "holdout", "tags": ["secret"]},
]


@pytest.fixture
def session(write_suite):
    return opened(write_suite(cases=CASES))


def rows(session, **query):
    return {row["key"]: row for row in cases.window(session, query, 0, 50)["rows"]}


def test_holdout_cases_are_only_counted(session):
    table = cases.table(session)
    assert (table["total"], table["holdout"], table["tags"]) == (3, 1, ["food"])
    assert list(rows(session, words="APPLE")) == ["a"]
    assert list(rows(session, ids=["h", "c"])) == ["c"]
    assert cases.one_case(session, "h") is None
    with pytest.raises(wb.InputError, match="no longer"):
        cases.type_field(session, "h", "input", "seen")


def test_a_window_has_only_its_rows(write_suite):
    window = cases.window(opened(write_suite(cases=numbered(300))), {}, 100, 103)
    assert window["count"] == 300
    assert [row["id"] for row in window["rows"]] == ["c100", "c101", "c102"]


def test_a_row_counts_passes_and_leaves_long_texts_to_the_pane(session):
    run(session)
    found = rows(session)
    assert [(row["passed"], row["failed"]) for row in found.values()] == [(1, 0), (0, 1), (1, 0)]
    assert found["b"]["long"] == ["input"]
    assert cases.one_case(session, "b")["texts"]["input"] == "Bus\nstop"
    assert list(rows(session, show="failing")) == ["b"]


def test_a_text_that_is_not_valid_stays_and_is_marked(write_suite):
    graders = [{"type": "label", "labels": ["a", "b"]}]
    session = opened(write_suite(graders=graders))
    cases.type_field(session, "a", "expected", "z")
    [row] = rows(session, show="problems").values()
    assert row["texts"]["expected"] == "z"
    assert row["problems"] == {
        "expected": "For the grader label, 'z' is not among its labels. Choose from: a, b."
    }


def test_the_row_that_is_typed_in_stays_among_those_found(session):
    [key] = new_cases.ACTIONS["cases.paste"](session, "Pear\tPear")
    cases.type_field(session, key, "input", "Plum")
    cases.type_field(session, key, "expected", "Plum")
    assert list(rows(session, words="pear")) == []
    assert list(rows(session, words="pear", pinned=key)) == [key]


def test_typing_goes_on_in_a_row_whose_id_a_save_has_changed(write_suite):
    session = opened(write_suite(cases=[{"input": "a"}, {"input": "b"}]))
    key = next(iter(rows(session)))
    cases.type_field(session, key, "input", "an")
    saving.save(session)
    new_cases.ACTIONS["cases.paste"](session, "a")  # which gets the id that the first one had
    cases.type_field(session, key, "input", "and")
    saving.save(session)
    assert [case.input for case in wb.load(".").cases] == ["and", "b", "a"]


def test_tagging_touches_only_the_rows_that_change(session):
    cases.tag(session, ["a", "b"], "food", on=True)
    assert list(rows(session, show="unsaved")) == ["b"]
    cases.tag(session, ["a", "b"], "x, y", on=True)
    cases.tag(session, ["a", "c"], "food", on=False)
    saving.save(session)
    assert [case.tags for case in wb.load(".").cases[:3]] == [("x, y",), ("food", "x, y"), ()]


def test_a_workbook_s_rows_say_why_they_cannot_be_edited(write_suite):
    workbook("cases.xlsx", Sheet=[["input", "expected"], ["a", "a"]])
    session = opened(write_suite(cases="cases.xlsx"))
    new_cases.ACTIONS["cases.paste"](session, "b\tb")
    saved, added = rows(session).values()
    assert saved["lock"].startswith("cases.xlsx is not a text file")
    assert added["lock"] == ""


def test_pasted_columns_can_be_named_and_left_out(session):
    text = "input\tLabel\tWho\nPear\tfruit\tme\n"
    guessed = new_cases.paste_preview(session, text, [], None)
    assert (guessed["columns"], guessed["count"]) == (["input", "", ""], 1)
    twice = new_cases.paste_preview(session, text, ["input", "input", ""], None)
    assert twice["problem"] == "Two columns would both be read as input. Leave one out."
    [key] = new_cases.ACTIONS["cases.paste"](session, text, ["input", "expected", ""])
    assert session.state.draft.added[key] == {"input": "Pear", "expected": "fruit"}


def test_a_tried_case_shows_answers_until_it_is_changed(session):
    new_cases.type_new(session, "input", "Hello")
    new_cases.ACTIONS["cases.try_new"](session)
    finish(session)
    assert [answer["output"] for answer in new_cases.new_case(session)["answers"]] == ["Hello"]
    new_cases.type_new(session, "input", "Hello!")
    assert new_cases.new_case(session)["answers"] == []


def test_suggestions_follow_the_edits_and_name_no_holdout_case(session):
    def ids_by_rule():
        return {finding["rule"]: finding["ids"] for finding in lint(session, is_open=False)}

    assert "duplicate" not in ids_by_rule()
    cases.type_field(session, "c", "input", "Hidden apple")
    assert ids_by_rule()["holdout-leak"] == ["c"]
    assert "Hidden" not in str(lint(session, is_open=True))
    assert str(Path.cwd()) not in str(lint(session, is_open=True))


def test_the_table_says_why_a_case_is_not_valid_wherever_the_cursor_is(write_suite):
    listed = [{"id": "a", "input": "Apple", "expected": "fruit"}]
    grader = {"type": "label", "labels": ["fruit", "drink"]}
    session = opened(write_suite(cases=listed, graders=[grader]))
    cases.type_field(session, "a", "expected", "friut")
    reason = rows(session)["a"]["problems"]["expected"]
    assert "'friut'" in reason
    assert cases.table(session)["problem"] == f"'Apple': {reason}"
    cases.type_field(session, "a", "expected", "drink")
    assert cases.table(session)["problem"] == ""
