"""Editing, removing, adding and pasting cases."""

from pathlib import Path

import pytest

import workbench as wb
from tests.support.sessions import finish, opened, problems, replace_in, run, write
from workbench.files.export import export_rows
from workbench.live import cases, saving
from workbench.live.annotating import annotate
from workbench.live.case_trial import tried, try_typed_case


def ids(session):
    return [case.id for case in session.state.suite.cases]


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_any_field_is_edited_in_its_file_and_its_row_can_be_followed(write_suite, service, kind):
    export_rows([{"Question": c, "Answer": c} for c in "abc"], Path(f"t.{kind}"))
    columns = {"Question": "input", "expected": "Answer"}
    session = opened(write_suite(cases=f"t.{kind}", columns=columns))
    first, second, third = ids(session)
    run(session)
    typed = {"input": "new", "expected": "new", "tags": "x, y", "priority": "high"}
    for field, text in typed.items():
        cases.set_field(session, first, field, text)
    assert cases.texts_of(session.state, first) == typed | {"name": ""}
    assert list(session.run.matrix.v1) == ["pending", "pass", "pass"]
    cases.set_fields(session, "tags", {second: "z", third: "z"})
    run(session)
    annotate(session, "v1", first, note="mine")
    saving.save(session)
    case, *others = wb.load(".").cases
    assert (case.input, case.expected, case.tags, case.priority) == (
        "new",
        "new",
        ("x", "y"),
        "high",
    )
    assert [other.tags for other in others] == [("z",), ("z",)]
    assert case.id != first
    assert [session.row_key(case_id) for case_id in ids(session)] == [first, second, third]
    assert list(session.run.cells.query("note == 'mine'").case_id) == [case.id]
    assert (list(session.run.matrix.v1), len(service.calls)) == (["pass"] * 3, 4)


def test_an_edited_number_stays_a_number():
    text = "model: local\nvariants: [A.]\ncases:\n  - {input: a, n: 5}  # why\n"
    write({"suite.yaml": text})
    session = opened()
    cases.set_field(session, ids(session)[0], "n", "6")
    saving.save(session)
    assert Path("suite.yaml").read_text() == text.replace("5", "6")


def test_a_bad_value_is_a_problem_of_its_field_alone(suite):
    session = opened()
    cases.set_field(session, "a", "priority", "hihg")
    cases.set_field(session, "a", "expected", "mine")
    assert problems(session) == [
        "The case 'a', priority: a priority cannot be 'hihg'. Did you mean 'high'?"
    ]
    assert session.state.suite.cases[0].expected == "mine"


def test_several_are_removed_in_one_step_and_one_that_is_gone_is_no_conflict(write_suite):
    write({"c.csv": "input,expected\na,a\nb,b\nc,c\nd,d\n"})
    session = opened(write_suite(cases="c.csv"))
    with pytest.raises(wb.InputError, match="needs a case"):
        cases.remove(session, ids(session))
    cases.remove(session, ids(session)[:2])
    session.undo()
    assert len(ids(session)) == 4
    session.redo()
    replace_in("c.csv", "b,b\n", "")
    saving.save(session)
    assert Path("c.csv").read_text() == "input,expected\nc,c\nd,d\n"


def test_an_edit_of_a_case_that_is_gone_never_lands_on_the_next(write_suite):
    write({"c.csv": "input,expected\na,a\nb,b\nc,c\n"})
    session = opened(write_suite(cases="c.csv"))
    cases.set_field(session, ids(session)[1], "expected", "mine")
    replace_in("c.csv", "b,b\n", "")
    saving.follow_files(session)
    [problem] = session.state.resolved.problems
    assert (problem.message, problem.is_conflict) == (
        "it was removed from its file after you edited it.",
        False,
    )


@pytest.mark.parametrize(
    ("settle", "expected"), [(saving.keep_mine, "mine"), (saving.discard, "z")]
)
def test_a_correction_of_a_row_that_changed_is_a_conflict(suite, settle, expected):
    Path("cases.csv").write_text("input,expected\na,a\nd,z\n")
    session = opened()
    case_id = ids(session)[1]
    cases.set_field(session, case_id, "expected", "mine")
    replace_in("cases.csv", "d,z", "dd,z")
    with pytest.raises(wb.InputError, match="Its row now holds the case 'dd'"):
        saving.save(session)
    settle(session, "cases", case_id)
    saving.save(session)
    assert Path("cases.csv").read_text() == f"input,expected\na,a\ndd,{expected}\n"


def test_a_workbook_is_never_rewritten_and_cases_come_and_go_beside_it(write_suite):
    export_rows([{"Question": c, "said": c} for c in "ab"], Path("t.xlsx"))
    variants = {"old": {"recorded": "said"}, "v1": "Terse."}
    session = opened(write_suite(cases="t.xlsx", columns={"Question": "input"}, variants=variants))
    with pytest.raises(wb.InputError, match=r"^t\.xlsx is not a text file"):
        cases.set_field(session, ids(session)[0], "expected", "007")
    with pytest.raises(wb.InputError, match="Save cannot rewrite it"):
        cases.remove(session, ids(session)[:1])
    with pytest.raises(wb.InputError, match="Type its answer into said"):
        cases.add(session, [{"input": "new"}])
    added = cases.add(session, [{"input": "new", "said": "x"}])
    saving.save(session)
    cases.remove(session, added)
    saving.save(session)
    [other] = cases.add(session, [{"input": "other", "said": "x"}])
    cases.set_field(session, other, "input", "another")
    saving.save(session)
    assert session.row_key(ids(session)[-1]) == other
    cases.set_field(session, ids(session)[-1], "input", "last")
    saving.save(session)
    assert [case.input for case in wb.load(".").cases] == ["a", "b", "last"]


@pytest.mark.parametrize(
    "text",
    [
        'one\t1\tx, y\r\n"two\nlines"\t2\r\n',
        'Expected\tTags\tInput\n1\tx, y\tone\n\n2\t\t"two\nlines"',
    ],
)
def test_rows_are_pasted_with_or_without_a_header_in_one_step(suite, text):
    session = opened()
    assert len(cases.paste(session, text)) == 2
    session.undo()
    assert ids(session) == list("abcd")
    session.redo()
    saving.save(session)
    added = [(case.input, case.expected, case.tags) for case in wb.load(".").cases[4:]]
    assert added == [("one", "1", ("x", "y")), ("two\nlines", "2", ())]


def test_a_pasted_quote_is_text(suite):
    session = opened()
    cases.paste(session, '"Hi" she said\tx')
    assert session.state.suite.cases[-1].input == '"Hi" she said'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("\n", "no rows"),
        ("input\texpected", "only a header"),
        ("input\texpcted\na\tb", "Did you mean 'expected'"),
        ("1\t2\t3\thigh\t5", "more columns"),
        ("one\t1\n\t2", "row 2: the new case is empty"),
        ("one\t1\tx\turgent\ntwo\t2", "row 1: priority cannot be 'urgent'"),
    ],
)
def test_a_bad_paste_adds_nothing_and_says_why(suite, text, reason):
    session = opened()
    with pytest.raises(wb.InputError, match=reason):
        cases.paste(session, text)
    assert not session.can_undo


def test_a_typed_input_is_tried_and_then_kept_for_free(suite, service):
    session = opened()
    cases.type_new(session, "input", "q")
    try_typed_case(session)
    finish(session)
    assert list(tried(session).cells.output) == ["q", "So: q"]
    cases.type_new(session, "expected", "So")
    assert tried(session) is None
    cases.add_typed(session)
    assert list(session.run.matrix.iloc[-1]) == ["fail", "pass"]
    assert len(service.calls) == 2
