"""A draft: what it holds, its problems, its history and its file."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import workbench as wb
from tests.live.conftest import styles
from tests.support.sessions import finish, gate, on_disk, opened, problems, run, suite_files
from workbench.live import cases, graders, saving, variants
from workbench.live.annotating import annotate
from workbench.live.draft import Touched
from workbench.live.merging import onto
from workbench.ui import header
from workbench.util.values import digest


def field_of(session, name, field):
    return variants.page_of(session.editing, name).fields[field]


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("A b c", "a b c d", "A b c d"),
        ("A b c", "a B c", "A B c"),
        ("a c", "z a b c", "z a c"),
        ("A b c d", "A b c", "A b c d"),
        ("A b c", "X b c", None),
        ("a b c d", "a b c e", None),
        ("a c", "a B c", None),
        ("a b c d", "a b C d", None),
    ],
)
def test_lines_are_merged_unless_both_changed_the_same(mine, theirs, merged):
    def lines(text):
        return text.replace(" ", "\n")

    typed = Touched(was=lines("a b c"), now=lines(mine))
    expected = Touched(was=lines(theirs), now=lines(merged)) if merged else typed
    assert onto({"system": typed}, {"system": lines(theirs)}) == {"system": expected}


def test_a_draft_takes_up_a_new_model_and_a_new_line_from_the_disk(suite):
    session = opened()
    variants.set_field(session, "v1", "system", "Loud.")
    on_disk(lambda keys: keys["variants"]["v1"].update(system="Terse.\nKind.", model="openai:n"))
    assert saving.follow_files(session)
    # A browser that kept the field's text goes on from what it had.
    variants.set_field(session, "v1", "system", "Louder.", started_from="Terse.")
    saving.save(session)
    saved = wb.load(".").variant("v1")
    assert (saved.system, str(saved.model)) == ("Louder.\nKind.", "openai:n")


@pytest.mark.parametrize(("settle", "first"), [(saving.keep_mine, "Mine"), (saving.discard, "B")])
def test_a_change_to_the_same_line_is_a_conflict(suite, settle, first):
    on_disk(lambda keys: keys["variants"].update(v1="A\n\nC"))
    session = opened()
    variants.set_field(session, "v1", "system", "Mine\n\nC")
    on_disk(lambda keys: keys["variants"].update(v1="B\n\nD"))
    with pytest.raises(wb.InputError, match=r"v1, system: .* changed on disk"):
        saving.save(session)
    [problem] = session.state.resolved.problems
    assert problem.is_conflict
    settle(session, problem.part, problem.key)
    saving.save(session)
    assert wb.load(".").variant("v1").system == f"{first}\n\nD"


def test_a_conflict_shows_the_disk_and_keeps_an_earlier_merge(suite):
    on_disk(lambda keys: keys["variants"].update(v1="A\nB\nC"))
    session = opened()
    variants.set_field(session, "v1", "system", "Mine\nB\nC")
    for text in ("A\nMerged\nC", "Theirs\nMerged\nC"):
        on_disk(lambda keys, text=text: keys["variants"].update(v1=text))
        assert saving.follow_files(session)
        assert field_of(session, "v1", "system") == "Mine\nMerged\nC"
    session = opened()  # as after a restart
    assert field_of(session, "v1", "system") == "Mine\nMerged\nC"
    [problem] = header.header(session)["problems"]
    assert problem["on_disk"] == ["-A", "+Theirs", " Merged"]
    saving.keep_mine(session, "variants", "v1")
    saving.save(session)
    assert wb.load(".").variant("v1").system == "Mine\nMerged\nC"


def test_a_conflict_in_a_case_keeps_an_earlier_merge(suite):
    table = 'id,input,expected\na,a,"{}"\n'
    Path("cases.csv").write_text(table.format("A\nB"))
    session = opened()
    cases.set_field(session, "a", "expected", "Mine\nB")
    for text in ("A\nMerged", "Theirs\nMerged"):
        Path("cases.csv").write_text(table.format(text))
        assert saving.follow_files(session)
        assert cases.texts_of(session.state, "a")["expected"] == "Mine\nMerged"
    assert session.state.resolved.problems[0].on_disk == ("-A", "+Theirs", " Merged")


def test_every_other_kind_of_conflict_shows_the_disk(suite):
    session = opened()
    [key] = graders.forms(session.state)
    graders.set_option(session, key, "name", "Mine")
    graders.set_judge(session, "openai:mine")
    variants.remove(session, "v2")
    theirs = {"graders": [{"type": "contains", "value": "x"}], "judge": "openai:theirs"}
    on_disk(lambda keys: keys.update(theirs, variants={"v1": "Terse.", "v2": "Theirs."}))
    saving.follow_files(session)
    lines = {problem.part: problem.on_disk for problem in session.state.resolved.problems}
    assert "+value: x" in lines["graders"]
    assert lines["judge"] == ("+openai:theirs",)
    assert "+system: Theirs." in lines["removed"]


def test_a_variant_that_changed_on_disk_is_not_removed_unasked(suite):
    session = opened()
    variants.remove(session, "v2")
    on_disk(lambda keys: keys["variants"].update(v2="Theirs."))
    with pytest.raises(wb.InputError, match="on disk"):
        saving.save(session)
    saving.keep_mine(session, "removed", "v2")
    saving.save(session)
    assert list(wb.load(".").variants) == ["v1"]


def test_a_colleagues_work_is_merged_and_notes_follow_a_draft_whose_name_is_taken(suite):
    session = opened()
    [key] = graders.forms(session.state)
    variants.add_copy(session, "v2")
    variants.set_field(session, "v3", "system", "Tried.")
    variants.make_baseline(session, "v3")
    run(session)
    annotate(session, "v3", "a", note="mine")
    variants.set_field(session, "v3", "system", "Tried. More.")
    session.undo()
    graders.set_option(session, key, "name", "mine")
    on_disk(lambda keys: keys["variants"].update(v3="Theirs.", renamed=keys["variants"].pop("v2")))
    on_disk(lambda keys: keys.update(graders=[{"type": "contains", "weight": 2}, "exact"]))
    saving.follow_files(session)
    saving.keep_mine(session, "graders", key)
    session.pick(off=frozenset([next(iter(session.state.resolved.graders))]))
    saving.save(session)
    saved = wb.load(".")
    assert [(each.label, each.weight) for each in saved.graders] == [("mine", 2), ("exact", 1)]
    assert (saved.baseline, saved.variant("v4").system) == ("v4", "Tried.")
    assert saved.variant("v3").system == "Theirs."
    assert [grader.label for grader in session.run.suite.graders] == ["exact"]
    assert list(session.run.cells.query("note == 'mine'").variant) == ["v4"]


@pytest.mark.parametrize(
    ("field", "text", "reason"),
    [
        ("user", "{{ inptu }}", "Did you mean"),
        ("user", "{{ inptu }", "is not closed"),
        ("user", "Ticket: {inptu}", "Write {{ input }}"),
        ("user", "Ticket: { input }", "Write {{ input }}"),
        ("system", "About {inptu}", "Write {{ input }}"),
        ("user", "Ticket", "Add {{ input }}"),
        ("model", "opnai:m", "is not a model"),
        ("params", "stop: [a", "line"),
        ("params", "temperature: 0,7", "Write 0.7"),
        ("params", "temprature: 1", "Did you mean 'temperature'"),
        ("params", "temperature: 7", "from 0 to 2"),
        ("params", "max_tokens: 0.5", "a whole number, 1 or more"),
        ("tools", "- description: no name", "name"),
    ],
)
def test_a_bad_value_is_marked_and_blocks_only_its_own_variant_and_save(suite, field, text, reason):
    session = opened()
    before = suite_files()
    for end in range(1, len(text) + 1):
        variants.set_field(session, "v1", field, text[:end])
    [problem] = variants.page_of(session.state, "v1").problems
    assert problem.field == field
    assert reason in problem.message
    for action in saving.save, lambda session: run(session, "v1 (edited)"):
        with pytest.raises(wb.InputError, match="Fix or discard"):
            action(session)
    assert list(run(session).matrix) == ["v1", "v2"]
    assert gate(session).verdict == "pass"
    assert session.state.left_out == "Edits that are not valid are left out: v1."
    assert field_of(opened(), "v1", field) == text
    assert suite_files() == before


@pytest.mark.parametrize(
    ("syntax", "field", "text", "count"),
    [
        ("plain", "user", "Ticket: {input}", 0),
        ("jinja", "user", "Ticket: {input}", 1),
        ("plain", "system", 'Give {"label": {name}} or \\frac{a}{b}', 0),
        ("plain", "params", "top_a: 1\nmirostat: 2\nmin_tokens: 1", 0),
    ],
)
def test_only_what_would_not_work_is_marked(suite, syntax, field, text, count):
    on_disk(lambda keys: keys.update(template=syntax))
    session = opened()
    variants.set_field(session, "v1", field, text)
    assert len(problems(session)) == count


def test_a_bad_grader_is_marked_and_the_saved_one_goes_on_grading(suite):
    session = opened()
    [key] = graders.forms(session.state)
    graders.set_option(session, key, "extract", "^(billing|bug")
    assert "not a valid regex" in problems(session)[0]
    assert list(run(session).matrix.v1) == ["pass", "pass", "pass", "fail"]
    assert "the grader contains" in session.state.left_out


def test_undo_and_redo_go_one_action_or_one_burst_at_a_time(suite):
    session = opened()
    steps = [
        [[["user", ""], ["assistant", ""]]],
        [[["user", "Q"], ["assistant", ""]], [["user", "Qq"], ["assistant", ""]]],
        [[["user", "Qq"], ["assistant", "A"]], [["user", "Qq"], ["assistant", "Aa"]]],
        [[["user", "Qq"]]],
    ]
    for burst in steps:
        for turns in burst:
            variants.set_field(session, "v1", "messages", turns)
    for burst in reversed(steps):
        assert field_of(session, "v1", "messages") == burst[-1]
        session.undo()
    assert (session.can_undo, session.can_redo) == (False, True)
    session = opened()
    for burst in steps[:2]:
        session.redo()
        assert field_of(session, "v1", "messages") == burst[-1]
    variants.set_field(session, "v1", "system", "Loud.")
    assert not session.can_redo


def test_edits_notes_and_picks_are_taken_while_a_run_streams_in(suite, service):
    session = opened()
    run(session, "v1")
    allowed = threading.Semaphore(0)
    service.answer = lambda call: allowed.acquire() and styles(call)
    session.start()
    try:
        variants.set_field(session, "v1", "system", "Loud.")
        variants.set_field(session, "v2", "user", "{{ inptu }}")
        assert len(problems(session)) == 1
        session.undo()
        cases.set_field(session, "d", "expected", "d")
        session.pick(baseline="v2")
        annotate(session, "v1", "a", note="mine")
        annotate(session, "v1", "b", verdict="fail")
        assert opened() is session
        assert (session.activity, saving.follow_files(session)) == ("run", False)
        assert list(session.run.matrix) == ["v1", "v2"]
        assert list(session.run.cells.query("note == 'mine'").variant) == ["v1"]
        assert "v1 (edited)" in session.editing.suite.variants
    finally:
        allowed.release(99)
    result = finish(session)
    assert session.editing is session.state
    assert result.cells.human_status[1] == "fail"
    assert list(result.matrix.loc["d"]) == ["pass", "pass", "pending"]
    assert (result.suite.baseline, session.activity, len(service.calls)) == ("v2", "", 8)
    assert list(result.cells.query("note == 'mine'").variant) == ["v1"]
    assert session.spent.answered == pytest.approx(8 * 110 / 10**6)


def test_a_text_comes_back_as_typed_and_a_real_key_is_refused(suite, monkeypatch):
    key = "real-0123456789-secret"
    monkeypatch.setenv("MY_API_KEY", key)
    example = "sk-abcdefghijklmnopqrstuvwx"
    session = opened()
    variants.set_field(session, "v1", "system", f"Keys look like {example}")
    refused = [
        lambda: variants.set_field(session, "v1", "system", f"Use {key}"),
        lambda: variants.set_field(session, "v1", "model", f"{{headers: {{a: {example}"),
        lambda: cases.type_new(session, "input", key),
        lambda: graders.set_judge(session, key),
    ]
    for action in refused:
        with pytest.raises(wb.InputError, match="holds a key"):
            action()
    stored = [path.read_bytes() for path in Path(".workbench").rglob("*") if path.is_file()]
    assert not any(key.encode() in content for content in stored)
    saving.save(opened())
    assert wb.load(".").variant("v1").system == f"Keys look like {example}"


KERNEL = """
import sys
from tests.support.sessions import opened
from workbench.live import variants
session = opened()
print(variants.page_of(session.state, "v1").fields["system"])
variants.set_field(session, "v1", "system", sys.argv[1])
"""


def in_other_kernel(notebook, text):
    """Type a system prompt in a new process, and give the one that it opened with."""
    root = str(Path(wb.__file__).parents[1])
    environment = os.environ | {"JPY_SESSION_NAME": notebook, "PYTHONPATH": root}
    command = [sys.executable, "-c", KERNEL, text]
    return subprocess.check_output(command, env=environment, text=True).strip()


def test_each_notebook_gets_its_own_draft_back(suite):
    session = opened()
    variants.set_field(session, "v1", "system", "Here.")
    for name in "a.ipynb", "b.ipynb":
        Path(name).touch()
        assert in_other_kernel(name, f"In {name}") == "Terse."
    assert in_other_kernel("a.ipynb", "Again.") == "In a.ipynb"
    Path("b.ipynb").rename("c.ipynb")
    assert in_other_kernel("c.ipynb", "Again.") == "In b.ipynb"
    assert field_of(opened(), "v1", "system") == "Here."


def test_a_draft_in_the_first_format_opens_with_every_edit(suite):
    saved = wb.load(".")
    fields = variants.page_of(opened().state, "v2").fields | {"system": "Old draft."}
    step = {
        "variants": {
            "v3": {"source": "v2", "version": saved.variant("v2").version, "fields": fields}
        },
        "graders": {"new 0": {"base": {"type": "exact"}, "is_new": True}},
        "cases": {
            "a": {"expected": "mine", "was": "a", "title": "a", "place": "cases.csv, line 2"},
            "b": {"expected": None, "was": "b", "title": "b", "place": "cases.csv, line 3"},
        },
        "added": {"n": {"id": "n", "input": "n", "expected": "n"}},
        "baseline": "v3",
        "new_case": {"input": "half"},
    }
    moved = Path("moved")
    (moved / ".workbench/drafts").mkdir(parents=True)
    for name in "suite.yaml", "cases.csv":
        Path(name).rename(moved / name)
    file = moved / ".workbench/drafts" / f"{digest(['moved', 'suite.yaml'])[:12]}.json"
    file.write_text(json.dumps({"steps": [{}, step], "last_field": ""}))
    session = opened(moved)
    assert session.can_undo
    assert list(session.state.draft.variants["new v3"].typed) == ["system"]
    saving.save(session)
    saved = wb.load(moved)
    assert (saved.baseline, saved.variant("v3").system) == ("v3", "Old draft.")
    assert [case.expected for case in saved.cases] == ["mine", "c", "z", "n"]
    assert [grader.type for grader in saved.graders] == ["contains", "exact"]
    assert opened(moved).state.draft.new_case == {"input": "half"}
