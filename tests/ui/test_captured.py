"""Showing, editing and saving the prompts that an app's own code sends."""

from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support import sessions
from tests.support.agent_service import PRICE, question_of, speaking, system_of
from workbench.features.blame import screen as blame
from workbench.live import saving, variant_trial, variants
from workbench.ui import header, prompt_captured, prompt_changes

APP = """\
import httpx2


def answer(input):
    system = (
        f"The case is {input}. Keep every "
        "letter as it is. Be brief."
    )
    tool = {"name": "find", "description": "Finds a word."}
    body = {
        "model": "m",
        "temperature": 0,
        "tools": [{"type": "function", "function": tool}],
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": input}],
    }
    reply = httpx2.post("URL/chat/completions", json=body).json()
    return reply["choices"][0]["message"]["content"]
"""
CASES = [{"id": word, "input": word, "expected": word} for word in ("one", "two")]
ENTRY = {"app": "app.py:answer", "capture": True, "price": PRICE}


@pytest.fixture
def open_app(write_suite, service):
    service.answer = speaking(lambda call: "?" if "Rhyme" in system_of(call) else question_of(call))
    Path("app.py").write_text(APP.replace("URL", service.url))

    def opened(override=None, **keys):
        entry = ENTRY | ({"override": override} if override else {})
        write_suite(**{"model": None, "cases": CASES, "variants": {"app": entry}} | keys)
        session = sessions.opened()
        sessions.run(session)
        return session

    return opened


def sent(session, name="app", cases="all"):
    return prompt_captured.captured(session, name, cases, "")


def typed(session, old, new, *, name="app", index=0):
    """The arguments that the browser sends once `old` has been typed over."""
    view = sent(session, name)
    text = view["texts"][index]
    assert old in text["text"]
    value = {
        "text": text["text"].replace(old, new),
        "written": text["written"],
        "case_id": view["case_id"],
        "started_from": variants.page_of(session.editing, name).started_from[text["field"]],
    }
    return {"name": name, "field": text["field"], "label": text["label"], "value": value}


def reword(session, old, new, **where):
    prompt_captured.type_captured(session, **typed(session, old, new, **where))


def entries():
    return yaml.safe_load(Path("suite.yaml").read_text())["variants"]


def set_on_disk(**keys):
    sessions.on_disk(lambda root: root["variants"]["app"].update(keys))


def test_it_shows_the_tried_cases_texts_with_their_places_and_no_holdout(open_app):
    session = open_app(cases=[{"id": "h", "input": "hidden", "split": "holdout"}, *CASES])
    wb.run(".", split="holdout")
    view = sent(session, cases=["h", "two"])
    assert [(text["label"], text["text"], text["place"]) for text in view["texts"]] == [
        (
            "System prompt",
            f"The case is {CASES[1]['id']}. Keep every letter as it is. Be brief.",
            "app.py, line 6",
        ),
        ("Description of find", "Finds a word.", "app.py, line 9"),
    ]
    assert [param["text"] for param in view["params"]["usual"]] == ["m", "0", ""]
    assert "hidden" not in str([view, prompt_captured.captured(session, "app", "all", "h")])
    sessions.on_disk(lambda root: root["cases"][2].update(split="holdout"))
    saving.follow_files(session)
    assert "two" not in str(sent(session))


def test_an_edit_reaches_every_case_and_is_saved_as_an_override(open_app, service):
    session = open_app()
    code = Path("app.py").read_text()
    reword(session, "The case", "The word")
    reword(session, "Keep every letter", "Keep each letter")
    reword(session, "a word", "a term", index=1)
    prompt_captured.type_param(session, "app", "model", "n")
    prompt_captured.type_param(session, "app", "temperature", "")
    service.calls.clear()
    variant_trial.start(session, "app", "all")
    sessions.finish(session)
    assert sorted(map(system_of, service.calls)) == [
        f"The word is {word}. Keep each letter as it is. Be brief." for word in ("one", "two")
    ]
    assert "it sends: Finds a term." in prompt_changes.comparison(session, "app")["new"]["text"]
    assert "The word is" in str(header.changes(session)["files"])
    saving.save(session)
    pairs = {
        "The case is ": "The word is ",
        "Keep every letter as it is.": "Keep each letter as it is.",
        "Finds a word.": "Finds a term.",
    }
    assert entries()["app"] == ENTRY | {
        "override": {"model": "n", "temperature": None, "replace": pairs}
    }
    assert Path("app.py").read_text() == code
    assert [change["place"] for change in sent(session)["changes"]] == [
        f"app.py, line {line}" for line in (6, 6, 9)
    ]


def test_a_place_is_in_the_variants_own_file(open_app):
    Path("twin.py").write_text(Path("app.py").read_text())
    session = open_app(variants={"app": ENTRY, "twin": {"app": "twin.py:answer"}})
    places = [sent(session, name)["texts"][1]["place"] for name in ("app", "twin")]
    assert places == ["app.py, line 9", "twin.py, line 9"]


def test_typing_back_and_undo_leave_no_edit(open_app):
    session = open_app({"replace": {"brief": "exact"}})
    reword(session, "Keep", "Hold")
    reword(session, "Hold", "Keep")
    prompt_captured.type_param(session, "app", "temperature", "1")
    prompt_captured.type_param(session, "app", "temperature", "0")
    assert str(session.editing.draft) == ""
    reword(session, "exact", "terse")
    session.undo()
    assert sent(session)["texts"][0]["text"].endswith("Be exact.")


def test_a_change_to_one_cases_own_words_says_so(open_app):
    session = open_app()
    reword(session, "one", "three")
    [change] = sent(session)["changes"]
    assert (change["found"], change["seen"]) == (1, 2)


def test_an_edit_and_unsent_typing_outlive_the_kernel(open_app):
    session = open_app()
    reword(session, "a word", "a term", index=1)
    unsent = typed(session, "brief", "exact")
    session.memory.prompts.clear()
    session = sessions.opened()
    prompt_captured.type_captured(session, **unsent)
    assert [change["new"] for change in sent(session)["changes"]] == ["Finds a term.", "Be exact."]


def test_typing_goes_on_through_a_save(open_app):
    session = open_app()
    reword(session, "brief", "exa")
    later = typed(session, "exa", "exact")
    saving.save(session)
    assert sent(session)["texts"][0]["text"].endswith("Be exa.")
    assert not sent(session)["has_run"]
    prompt_captured.type_captured(session, **later)
    saving.save(session)
    assert entries()["app"]["override"] == {"replace": {"Be brief.": "Be exact."}}


def test_a_change_on_disk_is_merged_unless_it_is_to_the_same_text(open_app):
    session = open_app()
    unsent = typed(session, "brief", "exact")
    set_on_disk(override={"seed": 1, "replace": {"Keep": "Hold"}}, price={"input": 1, "output": 2})
    saving.follow_files(session)
    assert session.state.saved.variant("app").app.price.input == 1
    prompt_captured.type_captured(session, **unsent)
    assert sent(session)["texts"][0]["text"].endswith("Hold every letter as it is. Be exact.")
    set_on_disk(override={"seed": 1, "replace": {"Keep": "Hold", "brief": "long"}})
    saving.follow_files(session)
    [conflict] = session.state.resolved.problems
    assert "long" in str(conflict.on_disk)
    saving.keep_mine(session, conflict.part, conflict.key)
    saving.save(session)
    assert entries()["app"]["override"] == {
        "seed": 1,
        "replace": {"Keep": "Hold", "Be brief.": "Be exact."},
    }


def test_copies_renames_and_rollbacks_keep_the_keys_of_capture(open_app):
    override = {"seed": 1, "replace": {"brief": "exact\nand 7"}, "replace_in_user": {"one": "1"}}
    session = open_app(override)
    version = wb.run(".").suite.variant("app").version
    variants.add_copy(session, "app", "copy")
    variants.rename(session, "app", "main")
    saving.save(session)
    assert entries() == dict.fromkeys(["main", "copy"], ENTRY | {"override": override})
    sessions.on_disk(lambda root: root.update(variants={"app": ENTRY}))
    name = wb.history(".").rollback(version)
    assert entries()[name] == ENTRY | {"override": override}


def test_in_a_sweep_an_edit_goes_to_each_column_and_leaves_the_axis(open_app):
    session = open_app(sweep={"override.model": ["x", "y"]})
    reword(session, "brief", "exact", name="app@model=x")
    assert sent(session, "app@model=y")["texts"][0]["text"].endswith("Be exact.")
    saving.save(session)
    pairs = {"replace": {"Be brief.": "Be exact."}}
    assert entries()["app"]["override"] == pairs
    prompt_captured.type_param(session, "app@model=y", "model", "z")
    assert "the suite's sweep sets model" in sessions.problems(session)[0]
    variants.keep_as_new(session, "app@model=y", "other")
    saving.save(session)
    assert entries()["other"] == ENTRY | {"sweep": False, "override": {"model": "z"} | pairs}


def test_why_names_the_line_and_trying_without_it_keeps_the_other_edits(open_app):
    session = open_app()
    name = variants.add_copy(session, "app")
    reword(session, "Be brief.", "Be brief. Rhyme.", name=name)
    reword(session, "a word", "a term", name=name, index=1)
    sessions.run(session)
    blame.start(session, name, "one")
    sessions.finish(session)
    assert [edit["new"] for edit in blame.blame(session, name, "one")["edits"]] == ["Rhyme."]
    mended = blame.try_without(session, name, "one")
    assert sessions.finish(session)._matrix.case_results[mended]["one"].status == "pass"
    saving.save(session)
    assert entries()[mended] == ENTRY | {
        "override": {"replace": {"Finds a word.": "Finds a term."}}
    }


@pytest.mark.parametrize(
    ("key", "value", "fix"),
    [("model", "", "give the model's name"), ("temperature", "9", "from 0 to 2")],
)
def test_a_bad_param_is_marked(open_app, key, value, fix):
    session = open_app()
    prompt_captured.type_param(session, "app", key, value)
    assert fix in sessions.problems(session)[0]
