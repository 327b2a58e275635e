"""One record of what a person says of an output, whichever way they say it."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from tests.support.sessions import on_disk, opened, run
from workbench.files.git import user_name
from workbench.live import cases, saving
from workbench.live.annotating import annotate, annotation_on
from workbench.ui.open_case import open_case, type_note

CASES = [
    {"id": "a", "input": "one", "expected": "yes", "said": "no"},
    {"id": "b", "input": "two", "expected": "yes", "said": "yes"},
]
PARTS = ["note", "failure_label"]


@pytest.fixture(params=[None, "ratings.jsonl", "ratings.csv"])
def suite(request, write_suite):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "config", "user.name", "Me"], check=True)
    keys = {"ratings": request.param} if request.param else {}
    variants = {"v": {"recorded": "said"}}
    path = write_suite(cases=CASES, variants=variants, review={"share": 1}, **keys)
    wb.run(path)
    return path


def rate(rater, **parts):
    review = wb.Review(".", rater)
    review.rate(review.queue.set_index("case_id").item["a"], **parts)


def first(run):
    return run.cells.loc[0, PARTS].fillna("").tolist()


def test_each_part_is_written_and_cleared_without_the_others(suite):
    def kept():
        [row] = wb.Review(".").ratings.fillna("").itertuples()
        return row.rater, row.verdict, row.score, row.note, row.mode, row.picked

    session = opened()
    annotate(session, "v", "a", note="Too curt.", mode="Rude")
    rate("me", verdict="fail", scores={"overall": 2})
    assert kept()[1:] == ("fail", 2, "Too curt.", "Rude", ("random sample",))
    annotate(session, "v", "a", note="")
    assert kept()[1:] == ("fail", 2, "", "Rude", ("random sample",))
    rate("Me", note="Again.")
    annotate(session, "v", "a", verdict="", mode="")
    assert kept() == ("Me", "", 2, "Again.", "", ("random sample",))
    assert first(session.run) == first(wb.run(".")) == ["Again.", ""]


def test_several_raters_notes_show_everywhere_and_each_edits_their_own(suite):
    rate("Ann", note="Curt.", mode="rude")
    rate("Bo", note="Wrong.", mode="RUDE")
    session = opened()
    type_note(session, "v", "a", "Mine.")
    annotate(session, "v", "a", mode="false")
    [answer] = open_case(session, "a")["answers"]
    assert (answer["note"], answer["label"]) == ("Mine.", "false")
    assert answer["others_notes"] == "Ann: rude: Curt.\nBo: RUDE: Wrong."
    result = wb.run(".")
    result.save("run.json")
    for each in session.run, result, wb.history(".").run(0), wb.load_run("run.json"):
        assert first(each) == ["Ann: Curt.\nBo: Wrong.\nMe: Mine.", "rude"]
    assert "Bo: Wrong." in result._repr_html_()


def test_a_persons_mode_is_the_class_of_a_failure_only(suite):
    session = opened()
    annotate(session, "v", "a", mode="Tone")
    annotate(session, "v", "b", mode="wordy")
    result = wb.run(".")
    assert result.to_dict()["failures"] == {"tone": {"v": 1}}
    assert result.to_dict()["failure_labels"] == {"Tone": {"v": 1}, "wordy": {"v": 1}}
    assert list(result.archive_failures("failed")) == ["tone"]


def test_a_verdict_decides_a_cell_that_nothing_grades(suite):
    on_disk(lambda keys: keys.update(cases=[{"id": "a", "input": "one", "said": "no"}]))
    session = opened()
    for verdict, status in ("fail", "fail"), ("pass", "pass"), ("", "ungraded"):
        annotate(session, "v", "a", verdict=verdict)
        assert session.run.cells.status[0] == wb.run(".").cells.status[0] == status
    assert wb.Review(".").ratings.empty
    with pytest.raises(wb.InputError, match="neither pass nor fail"):
        annotate(session, "v", "a", verdict="maybe")


def test_a_note_outlasts_an_edit_of_the_expected_value_and_a_verdict_does_not(suite):
    rate("Me", verdict="fail", note="Curt.", mode="rude")
    on_disk(lambda keys: keys["cases"][0].update(expected="no"))
    assert first(wb.run(".")) == ["Curt.", "rude"]
    assert wb.run(".").cells.status[0] == "pass"
    session = opened()
    cases.set_field(session, "a", "expected", "never")
    assert first(session.run) == ["Curt.", "rude"]
    saving.save(session)
    if wb.load(".").ratings:
        assert first(wb.run(".", store="a colleague's")) == ["Curt.", "rude"]
    annotate(session, "v", "a", note="")
    assert first(wb.run(".")) == first(wb.history(".").run(0)) == ["", "rude"]


def test_a_verdict_and_a_note_follow_a_case_to_its_new_id(write_suite):
    Path("t.csv").write_text("input\none\n")
    session = opened(write_suite(cases="t.csv", ratings="ratings.jsonl"))
    [old] = session.state.suite.cases
    cases.set_field(session, old.id, "input", "two")
    run(session)
    annotate(session, "v1", old.id, verdict="fail", note="Curt.")
    saving.save(session)
    cell = wb.run(".", store="a colleague's").cells.iloc[0]
    assert cell.case_id != old.id
    assert (cell.status, cell.note) == ("fail", "Curt.")


def test_a_failed_call_takes_a_note_and_no_verdict(write_suite):
    Path("m.py").write_text("def model(messages):\n    raise ValueError('down')\n")
    session = opened(write_suite(cases=CASES, model="m.py:model", variants={"v": "Hi."}))
    with pytest.raises(wb.InputError, match="no answer here yet"):
        annotate(session, "v", "a", note="Early.")
    run(session)
    annotate(session, "v", "a", note="It was down.")
    assert first(session.run) == first(wb.run(".")) == ["It was down.", ""]
    assert annotation_on(session, "v", "a")[0].note == "It was down."
    with pytest.raises(wb.InputError, match="no answer here yet"):
        annotate(session, "v", "a", verdict="fail")


@pytest.mark.parametrize("column", ["failure_label", "Failure Mode", "failure_class"])
def test_a_tables_modes_are_imported(suite, column):
    rate("r", verdict="fail", note="Curt.")
    Path("t.csv").write_text(f"case_id,variant,{column}\na,v, wrong\nb,v,\n")
    assert wb.Review(".", "r").import_sheet("t.csv") == 1
    assert first(wb.run(".")) == ["Curt.", "wrong"]
    assert wb.Review(".").ratings.verdict.tolist() == ["fail"]


def test_an_export_that_comes_back_adds_only_what_was_typed_into_it(suite):
    rate("Ann", note="=Curt.")
    wb.run(".").export("cells.csv")
    table = pd.read_csv("cells.csv", dtype=str)
    table.assign(verdict="fail", failure_label=[None, "wordy"]).to_csv("back.csv", index=False)
    wb.Review(".", "Bo").import_sheet("back.csv")
    added = wb.Review(".").ratings.query("rater == 'Bo'")
    assert sorted(added[["note", "mode"]].to_numpy().tolist()) == [["", ""], ["", "wordy"]]


def test_no_key_is_kept_in_a_note_or_a_mode(suite):
    key = "sk-" + "a1" * 12
    rate("r", note=f"It said {key}", mode=f"{key}\nleak")
    assert first(wb.run(".")) == ["It said [key]", "[key] leak"]


@pytest.mark.parametrize("suite", ["ratings.csv"], indirect=True)
def test_a_table_gains_its_column_of_modes_when_needed_and_still_merges(suite):
    file = Path("ratings.csv")
    rate("Ann", verdict="fail")
    base = file.read_bytes()
    assert base.decode("utf-8-sig").splitlines()[0].endswith(",note,picked,judges")
    rate("Bo", note='Curt, "very".')
    ours = file.read_bytes()
    file.write_bytes(base)
    rate("Ann", mode="rude")
    theirs = file.read_bytes()
    for union in ours + theirs, theirs + ours:
        file.write_bytes(union)
        assert first(wb.run(".")) == ['Curt, "very".', "rude"]


def test_the_rater_is_the_login_where_git_has_no_name(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "none")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LOGNAME", "login")
    assert user_name(Path()) == "login"
