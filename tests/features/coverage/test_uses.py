"""What the gate, the report and `grow` do with stored coverage."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.features.blame.test_captured import APP
from tests.features.coverage.test_coverage import CASES, answer
from tests.support import sessions
from tests.support.agent_service import question_of, speaking, system_of
from tests.support.git import commit
from tests.support.notebooks import write_notebook
from tests.support.sessions import replace_in
from workbench.features.coverage.lines import PromptLines
from workbench.features.gate.prompt_text import PromptText

KIND = "Be <b>kind</b>."
SYSTEM = f"Know a. {KIND} Know b. Be brief."
EDITED = SYSTEM.replace(KIND, "Be rude.")
NOTHING = "The pass tells nothing about that edit."
WORDS = ["parcel is late", "a charge twice", "login fails now", "where to return it"]


@pytest.fixture
def write(write_suite, service):
    service.answer = lambda call: answer(call.system or "", call.user)

    def with_systems(*systems, **variants):
        variants |= {f"v{n}": {"system": text} for n, text in enumerate(systems, 1)}
        held = {"id": "h", "input": "held", "expected": "?", "split": "holdout"}
        cases = [{**case, "old": "x"} for case in (*CASES, held)]
        return write_suite(cases=cases, variants=variants, judge=service.model())

    return with_systems


@pytest.fixture
def app(write_suite, service):
    service.answer = speaking(lambda call: answer(system_of(call), question_of(call)[-1]))
    Path("app.py").write_text(APP.replace("URL", service.url))
    Path("rules.txt").write_text(SYSTEM)
    return write_suite(model=None, cases=CASES, variants={"v1": {"app": "app.py:answer"}})


def removed(candidate, baseline):
    return f"{candidate} changes or removes “{KIND}”, which was untested in {baseline}. {NOTHING}"


def writer(asked):
    def draft(messages):
        asked.append(json.loads(messages[-1]["content"]))
        return json.dumps({"input": WORDS[len(asked) - 1], "expected": "x"})

    return draft


def test_a_pass_names_the_untested_edits_of_both_sides(write, command):
    suite = write(SYSTEM, EDITED, past={"recorded": "old"})
    assert wb.gate(suite, baseline="v1").untested_edits == []
    wb.coverage(suite, variant="v1")
    gate = wb.gate(suite, baseline="v1")
    assert (gate.verdict, gate.calls) == ("pass", 0)
    assert gate.untested_edits == [removed("v2", "v1")]
    assert removed("v2", "v1") in gate.to_dict()["warnings"]
    assert f"Warning: {removed('v2', 'v1')}" in repr(gate)
    assert "Be \\<b\\>kind" in gate.to_markdown()
    assert "removes “Be &lt;b&gt;kind" in gate._repr_html_()
    wb.coverage(suite)
    added = f"v2 has the new or changed line “Be rude.”, which is untested. {NOTHING}"
    assert wb.gate(suite, baseline="v1").untested_edits == [removed("v2", "v1"), added]

    assert command("gate", ".", "--recursive", "--baseline", "v1", "--markdown", "s.md").code == 0
    assert added in Path("s.md").read_text()
    blocked = wb.gate(write(SYSTEM, "Know a. Be rude.", past={"recorded": "old"}), baseline="v1")
    assert (blocked.verdict, blocked.untested_edits) == ("blocked", [])


def test_against_a_commit_and_an_accepted_baseline(write):
    suite = write(SYSTEM)
    wb.coverage(suite)
    wb.accept_baseline(suite)
    commit()
    write(EDITED)
    assert wb.gate(suite, against="main").untested_edits == [removed("v1", "v1@main")]
    assert wb.gate(suite, accepted=True).untested_edits == [removed("v1", "v1 as accepted")]
    write(SYSTEM, EDITED)
    assert sessions.gate(sessions.opened()).untested_edits == [removed("v2", "v1")]


def test_a_captured_app(app):
    wb.coverage(app)
    asked = []
    drafts = wb.grow(app, untested=True, count=3, writer=writer(asked))
    assert asked[2]["line to test"] == KIND
    assert "Know a." in str(asked[0]["prompt"])
    assert "No draft for 2 lines: 'Be brief.'" in repr(drafts)
    commit()
    replace_in("rules.txt", KIND, "Be rude.")
    assert wb.gate(app, against="main").untested_edits == [removed("v1", "v1@main")]


def example(reply):
    return [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": reply}]


def tool(description):
    return {"tools": [{"name": "find", "description": description}]}


@pytest.mark.parametrize(
    ("old", "new", "gone"),
    [
        ({"system": "Go. Stop."}, {"system": "Stop.\n\nGo."}, []),
        ({"system": "1. Go\n2. Stop"}, {"system": "1. Wait\n2. Go\n3. Stop"}, []),
        ({"system": "- Go\n- Stop"}, {"system": "- Go home\n- Stop"}, ["- Go"]),
        ({"system": "Go. Stop."}, {"system": "Never Go. Stop."}, ["Go."]),
        ({"system": "Go. Go. Stop."}, {"system": "Go. Stop."}, ["Go.", "Go."]),
        ({"system": "简短。友好。"}, {"system": "简短。不友好。"}, ["友好。"]),
        ({"system": "Q: a\nA: b\nQ: c\nA: d"}, {"system": "Q: a\nA: b"}, ["Q: c\nA: d"]),
        ({"messages": example("A.")}, {"messages": example("A. B.")}, ["user: Hi\nassistant: A."]),
        ({"params": tool("Finds.")}, {"params": tool("Finds. Deletes.")}, ["Finds."]),
    ],
)
def test_which_lines_count_as_edited(old, new, gone, service):
    variants = {"old": {"system": "Hm."} | old, "new": {"system": "Hm."} | new}
    suite = wb.Suite(cases=CASES, model=service.model(), variants=variants)
    before, after = (PromptText(variant, ()) for variant in suite.variants.values())
    lines = PromptLines(suite.variant("old")).lines
    assert all(before.count(line) for line in lines)
    assert [line.text for line in lines if after.count(line) < before.count(line)] == gone


def test_drafts_for_a_line(write, command, service):
    suite = write(SYSTEM, "Know a. Know b.")
    asked = []
    drafts = wb.grow(suite, line="BRIEF", variant="v1", count=1, writer=writer(asked))
    assert list(drafts.candidates.why) == ["for the line “Be brief.”"]
    assert asked[0]["prompt"]["messages"][0] == {"role": "system", "content": SYSTEM}
    assert asked[0]["line to test"] == "Be brief."
    assert "held" not in str(asked)
    for flags, problem in [
        (["--line", "Know"], "2 lines of v2 contain 'Know'"),
        (["--line", "brief"], "no line of v2 contains 'brief'"),
        (["--line", " "], "`line` is empty"),
        (["--line", "a", "--untested"], "Leave one out"),
        (["--variant", "v1"], "works only with `line` or `untested`"),
        (["--untested"], "no coverage is stored for v2"),
    ]:
        result = command("grow", suite, *flags)
        assert (result.code, service.calls) == (2, [])
        assert problem in result.err


def test_drafts_for_every_untested_line(write, command):
    suite = write(SYSTEM, "Know a. Know b.")
    assert "`workbench grow SUITE --untested --variant v1`" in repr(
        wb.coverage(suite, variant="v1")
    )
    drafts = wb.grow(suite, untested=True, variant="v1", count=4, writer=writer([]))
    assert list(drafts.candidates.why) == [f"for the line “{KIND}”", "for the line “Be brief.”"] * 2
    wb.coverage(suite)
    result = command("grow", suite, "--untested")
    assert (result.code, result.out) == (0, "Drafted cases: 0\nNo line of v2 is untested.\n")


def test_the_reports_section_and_a_quiet_end_of_its_kernel(write, command, page):
    suite = write(f"{SYSTEM} Spoil c.", EDITED)
    wb.coverage(suite, variant="v1")
    notebook = write_notebook(
        "import workbench as wb; wb.Workbench(suite)",
        "get_ipython().kernel.saved_sigint_handler = lambda *_: open('interrupted', 'w').close()",
    )
    result = command("report", suite, "--notebook", notebook, "--cached", "--out", "r.html")
    assert result.code == 0
    assert not Path("interrupted").exists()
    page.goto(Path("r.html").resolve().as_uri())
    expect(page.get_by_text(removed("v2", "v1")).first).to_be_visible()
    section = page.locator("[data-coverage]")
    expect(section.locator(".static-title")).to_have_text("Cases cover 2 of 5 lines (40%) of v1")
    expect(section.locator("[data-line-status=untested]").first).to_contain_text(KIND)
    expect(section.locator("[data-line-status=hurts]")).to_contain_text("✗ hurts")
    section.locator("[data-line-status=hurts] a").click()
    expect(page.get_by_role("dialog")).to_contain_text("expected 'c', got '?'")
