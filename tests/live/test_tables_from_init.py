"""Cases are added, edited and removed in each layout of a suite that `init` can write."""

import json
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from tests.support.sessions import opened, problems, write
from workbench.live import cases, saving
from workbench.live.case_form import case_fields, text_of
from workbench.suite import case_files


def chat(*texts):
    roles = ["user", "assistant"] * len(texts)
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


def turns(*texts):
    return json.dumps(chat(*texts))


# The row for a question and its answer, the flags of init, and what is typed as an input.
LAYOUTS = {
    "plain": (lambda q, a: {"input": q, "expected": a}, "", {}),
    "renamed": (lambda q, a: {"Question": q, "Answer": a}, "", {}),
    "category": (lambda q, a: {"text": q, "category": a}, "", {}),
    "with ids": (lambda q, a: {"id": q[:3], "text": q, "category": a}, "", {}),
    "name": (lambda q, a: {"name": q, "label": a}, "--input name", {}),
    "in the way": (
        lambda q, a: {"q": q, "input": "x", "gold": a, "expected": "y"},
        "--input q --expected gold",
        {},
    ),
    "set aside": (lambda q, a: {"text": q, "label": a, "split": "train"}, "", {}),
    "context": (lambda q, a: {"question": q, "context": "c", "answer": a}, "", {}),
    "recorded": (lambda q, a: {"text": q, "label": a, "said": a}, "--recorded said", {"said": "x"}),
    "encoding": (lambda q, a: {"text": q, "category": a}, "--encoding utf-8", {}),
    "paths": (lambda q, a: {"inputs": {"question": q}, "outputs": {"answer": a}}, "", {}),
    "path in input": (lambda q, a: {"input": {"question": q, "n": 1}, "answer": a}, "", {}),
    "chat": (lambda q, a: {"messages": chat(q, a)}, "", {"messages": turns("Who?")}),
    "chat as input": (lambda q, a: {"input": chat(q), "ideal": a}, "", {"input": turns("Who?")}),
    "choices": (
        lambda q, a: {"question": q, "endings": ["red", "blue"], "answer": a},
        "",
        {"choices": '["blue", "red"]'},
    ),
    "answers": (lambda q, a: {"question": q, "answers": [{"text": a, "start": 0}]}, "", {}),
    "turns": (
        lambda q, a: {"turns": [q, "And?"], "reference": [a, a]},
        "",
        {"turns": '["Who?", "Why?"]', "expected_1": "blue", "expected_2": "blue"},
    ),
    "nested": (lambda q, a: {"context": "c", "qas": [{"question": q, "answer": a}]}, "", {}),
}
ASKED = [(f"{word} one, what colour?", "red") for word in ("Big", "Old", "Hot")]
ASKED += [(f"{word} one, what colour?", "blue") for word in ("Wet", "Icy", "Sad")]
KINDS = [(layout, kind) for layout in LAYOUTS for kind in ("csv", "jsonl") if layout != "nested"]
KINDS += [("category", kind) for kind in ("tsv", "json", "xlsx", "parquet")]
KINDS += [("in the way", "xlsx"), ("set aside", "xlsx"), ("name", "xlsx"), ("nested", "json")]


def initialised(command, layout, kind):
    row, flags, _ = LAYOUTS[layout]
    rows = [row(question, answer) for question, answer in ASKED]
    table = Path(f"t.{kind}")
    if kind == "json":
        table.write_text(json.dumps(rows))
    elif kind == "jsonl":
        table.write_text("".join(json.dumps(each) + "\n" for each in rows))
    else:
        frame = pd.DataFrame([{name: text_of(each, name) for name in each} for each in rows])
        writers = {"xlsx": frame.to_excel, "parquet": frame.to_parquet}
        options = {} if kind in writers else {"sep": "\t" if kind == "tsv" else ","}
        writers.get(kind, frame.to_csv)(table, index=False, **options)
    result = command("init", table.name, *flags.split())
    assert result.code == 0, result.err
    return opened()


def saved(session):
    assert problems(session) == []
    saving.save(session)
    assert str(session.state.draft) == ""
    return wb.load(".").cases


def edit(session, case, typed):
    for field, text in typed.items():
        is_a_list = isinstance(case.get(field), list) and not text.startswith("[")
        cases.set_field(session, case.id, field, json.dumps([text]) if is_a_list else text)


def assert_has(case, typed):
    for field, text in typed.items():
        assert text_of(case.fields, field) in (text, json.dumps([text]))


@pytest.mark.parametrize(("layout", "kind"), KINDS)
def test_a_case_is_added_edited_and_removed(command, layout, kind):
    session = initialised(command, layout, kind)
    before = [(case.id, case.fields) for case in session.state.saved.cases]
    inputs, _ = case_fields(session.state.saved)
    typed = {"input": "Who?"} if "input" in inputs else {}
    typed |= LAYOUTS[layout][2] | {"expected": "blue", "tags": "mine"}

    [new_id] = cases.add(session, [typed])
    *old, new = saved(session)
    assert_has(new, typed)
    assert new.id == new_id
    assert [case.id for case in old] == [case_id for case_id, _ in before]
    is_locked = kind in ("xlsx", "parquet") or layout == "nested"
    has_paths = any("." in column for column in session.state.saved.columns)
    assert Path(new.place.file).name == ("added.jsonl" if is_locked or has_paths else f"t.{kind}")
    assert ("id" in new.fields) == (layout == "with ids")

    edit(session, new, {"expected": "red"})
    cases.add(session, [{name: text.replace("Who", "How") for name, text in typed.items()}])
    *_, new, newer = saved(session)
    assert (new.expected, newer.expected) == ("red", "blue")
    cases.remove(session, [new.id, newer.id])
    assert [case.id for case in saved(session)] == [case_id for case_id, _ in before]
    if is_locked:
        return

    for field, text in typed.items():  # each by itself, since one may hide the fault of another
        edit(session, session.state.saved.cases[0], {field: text.replace("Who", "When")})
        assert_has(saved(session)[0], {field: text.replace("Who", "When")})
    cases.remove(session, [before[1][0]])
    assert [case.id for case in saved(session)[1:]] == [case_id for case_id, _ in before[2:]]


SUITE = "model: local\ncases: t.csv\nvariants: [A.]\ncolumns: {text: input, category: expected}\n"


def test_a_new_row_has_the_tables_columns_and_no_row_is_left_short():
    table = 'Title\n\ntext,category\n"a\nb",x\n\nc\ntext,category\n"d",y\n'
    write({"suite.yaml": SUITE, "t.csv": table})
    session = opened()
    first, _ = cases.add(session, [{"input": "e", "expected": "z"}, {"input": "f", "tags": "t"}])
    cases.set_field(session, first, "input", "E")
    saved(session)
    assert Path("t.csv").read_text() == (
        'Title\n\ntext,category,tags\n"a\nb",x,\n\nc,,\ntext,category,tags\n"d",y,\nE,z,\nf,,t\n'
    )
    assert Path("suite.yaml").read_text() == SUITE


@pytest.mark.parametrize("typed", [{"input": "b", "id": "123456789012"}, {"input": "a"}])
def test_an_id_is_written_if_it_was_typed_or_keeps_twins_apart(typed):
    write({"suite.yaml": SUITE, "t.csv": "text,category\na,z\n"})
    session = opened()
    [old] = session.state.saved.cases
    [new_id] = cases.add(session, [typed | {"expected": "x"}])
    assert [case.id for case in saved(session)] == [old.id, new_id]


def test_a_field_whose_column_means_something_else_is_not_written_over_it():
    table = "input,priority\na,P1\n"
    columns = "{priority: other_priority}"
    write({"suite.yaml": SUITE.replace("{text: input, category: expected}", columns)})
    write({"t.csv": table})
    session = opened()
    cases.add(session, [{"input": "b", "priority": "high", "other_priority": "P2"}])
    old, new = saved(session)
    assert (new.priority, new["other_priority"]) == ("high", "P2")
    cases.set_field(session, old.id, "priority", "low")
    with pytest.raises(wb.InputError, match="the priority of the case 'a' cannot be saved"):
        saving.save(session)
    assert Path("t.csv").read_text() == table


def test_a_file_of_added_cases_with_the_tables_names_is_still_read_through_columns():
    write({"suite.yaml": SUITE.replace("t.csv", "[added.jsonl]")})
    write({"added.jsonl": '{"text": "a", "category": "x"}\n'})
    session = opened()
    cases.add(session, [{"input": "b", "expected": "y"}])
    assert [(case.input, case.expected) for case in saved(session)] == [("a", "x"), ("b", "y")]


def test_cases_that_stand_in_the_suite_are_written_under_their_own_names():
    listed = "[{text: a, meta: {gold: x}}, {text: b, meta: {gold: y}}]"
    suite = SUITE.replace("t.csv", listed).replace("category", "meta.gold")
    write({"suite.yaml": suite})
    session = opened()
    cases.set_field(session, session.state.saved.cases[1].id, "expected", "z")
    saved(session)
    assert Path("suite.yaml").read_text() == suite.replace("gold: y", "gold: z")


def test_a_refusal_names_the_case_by_its_text(monkeypatch):
    write({"suite.yaml": SUITE, "t.csv": "id,text,category\n1,a,x\n"})
    session = opened()
    cases.add(session, [{"input": "Where is it?", "expected": "lost"}])
    edited = case_files.edit_case_file

    def damaged(*given, **options):
        return edited(*given, **options).replace("lost", "")

    monkeypatch.setattr(case_files, "edit_case_file", damaged)
    with pytest.raises(wb.InputError, match=r"the case 'Where is it\?' would not read back"):
        saving.save(session)


def test_a_file_of_added_cases_is_read_through_pairs_in_reverse_too():
    suite = SUITE.replace("{text: input, category: expected}", "{input: text, expected: category}")
    write({"suite.yaml": suite.replace("t.csv", "[added.jsonl]")})
    write({"added.jsonl": '{"text": "a", "category": "x"}\n'})
    assert [(case.input, case.expected) for case in wb.load(".").cases] == [("a", "x")]
