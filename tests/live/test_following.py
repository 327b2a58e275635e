"""A session follows its files and its git ref, and knows which findings still hold."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.live.conftest import styles
from tests.support.git import commit
from tests.support.service import failure
from tests.support.sessions import (
    gate,
    on_disk,
    opened,
    problems,
    replace_in,
    run,
    write,
)
from workbench.features.gate.changes import PickedCommit
from workbench.live import cases, graders, saving, variants
from workbench.live.annotating import annotate
from workbench.live.open_session import open_session
from workbench.usercode.opened_files import listening


def test_a_changed_file_a_new_version_and_a_new_case_file_are_seen(write_suite):
    write({"p/v1.txt": "A.", "p/v2.txt": "B.", "c/1.csv": "input,expected\na,a\n"})
    session = opened(write_suite(variants="p", cases="c/*.csv"))
    session.pick(baseline="v2")
    gate(session)
    read = []
    with listening(lambda file, _: read.append(file)):
        assert not saving.follow_files(session)
    assert read == []
    for files in {"p/v2.txt": "C."}, {"p/v3.txt": "D."}, {"c/2.csv": "input,expected\nb,b\n"}:
        write(files)
        assert [saving.follow_files(session), saving.follow_files(session)] == [True, False]
        assert session.run._gate_notes is None
    assert [each.system for each in session.run.suite.variants.values()] == ["A.", "C.", "D."]
    assert (len(session.run.matrix), session.run.suite.baseline) == (2, "v2")


def test_a_suite_that_no_longer_loads_says_why_and_runs_nothing_until_it_is_mended(suite):
    session = opened()
    variants.set_field(session, "v1", "system", "Loud.")
    on_disk(lambda keys: keys["graders"].append("exakt"))
    assert [saving.follow_files(session), saving.follow_files(session)] == [True, False]
    assert session.load_error.startswith("The suite no longer loads. suite.yaml, line ")
    assert "graders[" not in session.load_error
    assert list(session.run.matrix) == ["v1", "v2", "v1 (edited)"]
    for action in run, gate, saving.save:
        with pytest.raises(wb.InputError, match="no longer loads"):
            action(session)
    on_disk(lambda keys: keys.update(graders=["exact"], variants={"v1": "Terse.", "v2": "b.txt"}))
    assert saving.follow_files(session)
    assert "b.txt does not exist" in session.load_error
    write({"b.txt": "B."})
    assert saving.follow_files(session)
    assert session.load_error == ""
    assert run(session).suite.variant("v1 (edited)").system == "Loud."


def test_the_ref_is_followed_and_an_edit_is_compared_with_its_variant_there(suite):
    write({".gitignore": ".workbench\n"})
    commit()
    session = opened()
    saving.pick_commit(session, "HEAD", PickedCommit.of)
    variants.set_field(session, "v2", "system", "Loud.")
    assert session.run._matrix.baseline_of("v2 (edited)") == "v2@HEAD"
    assert gate(session).run.suite.baseline == "v2@HEAD"
    saving.save(session)
    assert not saving.follow_files(session)
    assert session.run.suite.variant("v2@HEAD").system == "Chatty."
    commit()
    assert [saving.follow_files(session), saving.follow_files(session)] == [True, False]
    assert session.run.suite.variant("v2@HEAD").system == "Loud."


CODE = """from pathlib import Path
WORD = Path("word.txt").read_text()
def make(end):
    return lambda messages: WORD + end
f = make("")
def g(input):
    return WORD + ""
def other():
    return 1
"""


@pytest.mark.parametrize("keys", [{"model": "m.py:f"}, {"app": "m.py:g"}])
@pytest.mark.parametrize(
    ("file", "old", "new", "status"),
    [
        ("m.py", "return 1", "return 2", "pass"),
        ("suite.yaml", "expected: b", "expected: c", "pass"),
        ("m.py", '""', '"!"', "pending"),
        ("word.txt", "a", "b", "pending"),
    ],
)
def test_a_function_is_kept_just_while_nothing_that_it_uses_changes(
    write_suite, keys, file, old, new, status
):
    write({"m.py": CODE, "word.txt": "a"})
    session = opened(write_suite(variants={"v1": keys}))
    run(session)
    replace_in(file, old, new)
    assert saving.follow_files(session)
    assert session.run.matrix.v1["a"] == status


def test_a_typed_functions_replies_outlast_more_typing_and_save(suite):
    write({"m.py": CODE, "word.txt": "a"})
    session = opened()
    variants.set_field(session, "v1", "model", "m.py:f")
    run(session, "v1 (edited)")
    cases.set_field(session, "b", "expected", "a")
    saving.save(session)
    assert list(session.run.matrix.v1) == ["pass", "pass", "fail", "fail"]


def test_the_judge_is_set_changed_and_removed(suite, service):
    session = opened()
    key = graders.add(session, "judge")
    graders.set_option(session, key, "criteria", "Is kind.")
    assert "no judge" in problems(session)[0]
    graders.set_judge(session, "opnai:m")
    assert problems(session)[0].startswith("The judge, model: 'opnai:m' is not a model")
    for name in "first", "second":
        graders.set_judge(session, json.dumps(service.model(name=name)))
        assert session.state.shown.graders[1].judge.model.name == name
        saving.save(session)
        assert wb.load(".").judge.model.name == name
    graders.set_judge(session, "")
    assert "needs a judge" in problems(session)[0]
    graders.remove(session, list(graders.forms(session.state))[1])
    saving.save(session)
    assert "judge" not in suite.read_text()
    on_disk(lambda keys: keys.update(judge="openai:j"))
    saving.follow_files(session)
    assert graders.typed_judge(session.state) == str(session.run.suite.judge.model) == "openai:j"


def test_a_result_stays_until_it_is_dismissed_and_says_what_has_changed(suite):
    session = opened()
    variants.set_field(session, "v1", "system", "Loud.")
    session.keep_result("race", ["v1 (edited)", "v2"], "the winner")
    run(session)
    variants.rename(session, "v2", "chatty")
    saving.save(session)
    assert session.changed_since("race") == []
    cases.set_field(session, "a", "expected", "other")
    graders.add(session, "exact")
    variants.remove(session, "chatty")
    assert session.changed_since("race") == ["prompts", "cases", "graders"]
    assert session.results["race"].value == "the winner"
    session.dismiss("race")
    assert session.results == {}


def test_a_verdict_shows_exactly_while_it_holds(suite):
    on_disk(lambda keys: keys["variants"].update(v0="Loud."))
    on_disk(lambda keys: keys["graders"].append({"type": "length", "max": 1}))
    session = opened()
    usual = {"off": frozenset(list(graders.forms(session.state))[1:]), "candidate": "v2"}
    usual |= {"strict": False, "baseline": None}
    session.pick(**usual)
    assert gate(session).verdict == "pass"
    assert "leaves out the grader length" in session.state.left_out
    session.pick(hidden=frozenset(["v0"]))
    assert session.run._gate_notes
    session.pick(hidden=frozenset())
    for name, other in {
        "off": frozenset(),
        "candidate": "v0",
        "strict": True,
        "baseline": "v0",
    }.items():
        session.pick(**{name: other})
        assert not session.run._gate_notes
        session.pick(**usual)
        assert session.run._gate_notes
    cases.set_field(session, "a", "expected", "other")
    assert not session.run._gate_notes


def test_errors_outlast_a_pick(suite, service):
    service.answer = lambda call: failure(500, "melted") if call.user == "c" else styles(call)
    session = opened()
    run(session)
    session.pick(tags=("y",))
    cells = session.run.cells
    assert list(cells.status) == ["error", "fail"] * 2
    assert "melted" in cells.reason[0]
    cases.set_field(session, "c", "input", "mended")
    assert session.run.matrix.v1["c"] == "pending"


def test_notes_are_stored_counted_and_exported(suite):
    wb.run(suite)
    session = opened()
    annotate(session, "v1", "d", mode="Wrong key")
    annotate(session, "v2", "d", note="=look", mode="wrong KEY")
    for each in session.run, wb.run(suite), wb.history(suite).run(0):
        assert each.cells[["note", "failure_label"]].iloc[-1].tolist() == ["=look", "Wrong key"]
        assert each.to_dict()["failure_labels"] == {"Wrong key": {"v1": 1, "v2": 1}}
    on_disk(lambda keys: keys["variants"].update(v2="Loud."))
    assert wb.run(suite).to_dict()["failure_labels"] == {"Wrong key": {"v1": 1}}


def test_a_suite_made_in_python_is_edited_and_has_no_files_to_follow(service):
    suite = wb.Suite(cases=["a", "b"], variants={"v1": "A."}, model=service.model())
    session = open_session(suite, {})
    variants.set_field(session, "v1", "system", "B.")
    cases.remove(session, [suite.cases[0].id])
    assert run(session).matrix.shape == (1, 2)
    assert not saving.follow_files(session)
    with pytest.raises(wb.InputError, match="made in Python"):
        saving.save(session)
    assert not Path("suite.yaml").exists()
