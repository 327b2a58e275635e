"""The place Results, in real JupyterLab."""

import threading
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

import workbench as wb
from tests.support.agents import calling
from tests.support.git import commit
from tests.support.service import failure
from tests.ui.suites import CASES, OPEN, STYLES, two_styles

pytestmark = pytest.mark.xdist_group("lab")


@pytest.fixture
def suite(write_suite, service):
    service.answer = two_styles
    return write_suite(cases=CASES, variants=STYLES, graders=["exact", "contains"])


def test_run_stop_resume_gate_regrade_and_filter(notebook, page, service, suite):
    allowed = threading.Semaphore(2)
    service.answer = lambda call: allowed.acquire() and two_styles(call)
    lab = notebook(OPEN)
    expect(lab.button("Run")).to_have_text("Run 6 calls · cost unknown")
    expect(lab.button("Save")).to_be_disabled()
    assert service.calls == []

    lab.button("Run").dblclick()
    expect(lab.cell("v1", "b")).to_have_attribute("data-status", "pass")
    expect(lab.cell("v1", "c")).to_have_attribute("data-status", "pending")
    expect(lab.app).to_contain_text("no answer for")
    assert lab.python("len(bench.run.cells.query('status == \"pass\"'))") == "2"
    lab.button("Stop").click()
    expect(lab.app).to_contain_text("Stopping: waiting for 1 call")
    lab.button("Stop now").click()
    expect(lab.button("Run")).to_contain_text("4 calls")
    allowed.release(99)
    lab.button("Run").click()
    expect(lab.verdict).to_contain_text("v1, the baseline, wins")

    lab.cell("v2", "a").click()
    expect(lab.cell("v2", "a")).to_have_attribute("data-change", "regressed")
    expect(lab.answer("v2")).to_contain_text("expected 'a', got 'So: a'")
    page.keyboard.type("madd")  # each of which is a command of JupyterLab's
    assert page.evaluate("jupyterapp.shell.currentWidget.model.cells.length") == 1
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowLeft")
    expect(lab.open_case.get_by_role("heading")).to_have_text("b")
    expect(lab.cell("v1", "b")).to_have_attribute("aria-selected", "true")
    lab.button("Raw").click()
    expect(lab.answer("v2").get_by_role("mark")).to_have_text("So: ")

    lab.button("Check the gate").click()
    expect(lab.verdict).to_contain_text("Do not ship v2")
    assert lab.serious_violations() == []
    lab.button("Details").click()
    expect(lab.app.get_by_role("dialog", name="Details")).to_contain_text("2 cases regressed")
    page.keyboard.press("Escape")

    calls = len(service.calls)
    lab.tick("Graders", "exact", on=False)
    expect(lab.verdict).to_contain_text("v2 wins with 100%")
    expect(lab.verdict).to_contain_text("This leaves out the grader exact")
    assert (lab.python("bench.run.winner"), len(service.calls)) == ("'v2'", calls)
    lab.choose("Baseline", "v2")
    expect(lab.cell("v1", "c")).to_have_attribute("data-change", "regressed")

    cells = lab.app.locator("[data-variant]")
    lab.choose("Show", "Regressions")
    expect(cells).to_have_count(2)
    lab.choose("Show", "All cases")
    lab.tick("Show", "Group by tag")
    groups = lab.app.get_by_role("row").filter(has_text="of").filter(has_not_text="Suite order")
    expect(groups).to_have_text(["x2 of 22 of 2", "y0 of 11 of 1"])
    lab.app.get_by_role("searchbox").fill("so: b")
    expect(cells).to_have_count(2)
    with page.expect_download() as download:
        lab.choose("Export", "CSV")
    assert "So: b" in download.value.path().read_text(encoding="utf-8")


def test_no_keystroke_is_lost_while_a_run_streams_in(notebook, page, service, write_suite):
    allowed = threading.Semaphore(1)
    service.answer = lambda call: allowed.acquire() and "no"
    write_suite(cases=[{"id": i, "input": f"q{i}", "expected": "yes"} for i in range(12)])
    lab = notebook(OPEN)
    lab.button("Run").click()
    expect(lab.cell("v1", "0")).to_have_attribute("data-status", "fail")
    lab.cell("v1", "0").click()
    typed = {"Note": "The model ignores it", "Failure mode": "too curt", "Expected": "no thanks"}
    for name, text in typed.items():
        box = lab.open_case.get_by_label(name, exact=True)
        box.fill("")
        for word in text.replace(" ", " |").split("|"):
            page.keyboard.type(word, delay=30)
            allowed.release()
            page.wait_for_timeout(900)
        expect(box).to_have_value(text)
    allowed.release(99)
    expect(lab.button("Run")).to_be_visible()
    row = "bench.run.cells.loc[0, ['note', 'failure_label', 'expected']].tolist()"
    assert lab.python(row) == repr(list(typed.values()))
    lab.choose("Show", "Mode: too curt")
    expect(lab.app.locator("[data-variant]")).to_have_count(1)

    lab.choose("More for this case", "Use the answer of v1 as expected")
    expect(lab.cell("v1", "0")).to_have_attribute("data-status", "pass")
    lab.button("Undo").click()
    expect(lab.box("Expected")).to_have_value("no thanks")
    lab.button("Redo").click()
    lab.button("Unsaved").click()
    changes = lab.app.get_by_role("dialog", name="Unsaved: 1 case")
    expect(changes).to_contain_text("suite.yaml")
    changes.get_by_role("button", name="Save").click()
    expect(lab.app).to_contain_text("Saved suite.yaml")
    assert wb.load(".").cases[0].expected == "no"


def test_eight_variants_with_long_answers_on_a_small_screen(notebook, page, service, write_suite):
    service.answer = lambda call: "x" if call.system.endswith("0.") else "A long answer. " * 60
    cases = [{"id": i, "input": f"case {i}", "expected": "x", "tags": f"t{i}"} for i in range(200)]
    names = [f"{word}-support-prompt_with_examples" for word in "abcdefgh"]
    wb.run(
        write_suite(
            cases=cases,
            variants={name: f"Help. Be kind. Take {i}." for i, name in enumerate(names)},
        )
    )
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook(OPEN)
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    lab.button("Expand").click()
    assert lab.app.bounding_box() == {"x": 0, "y": 0, "width": 1280, "height": 720}
    grid = lab.app.get_by_role("grid")
    assert grid.bounding_box()["width"] == 1280
    assert grid.get_by_role("row").count() < 100
    grid.press("End")
    grid.press("End")
    expect(lab.cell(names[0], "199")).to_be_in_viewport()

    lab.cell(names[7], "199").click()
    expect(lab.button("Why?")).to_be_in_viewport()
    answers = lab.open_case.get_by_role("region", name="Answer of")
    expect(answers).to_have_count(2)
    assert answers.last.bounding_box()["width"] > 300
    assert answers.last.evaluate("card => card.scrollHeight <= card.clientHeight")
    lab.choose("More for this case", "Show a third answer")
    expect(answers).to_have_count(3)
    width = grid.bounding_box()["width"]
    lab.app.get_by_role("separator", name="Resize the matrix").press("ArrowRight")
    assert grid.bounding_box()["width"] > width
    assert lab.serious_violations() == []

    lab.tick("Tags", "t7")
    expect(grid.get_by_role("rowheader")).to_have_text(["case 7"])
    assert lab.app.bounding_box()["height"] == 720
    page.keyboard.press("Escape")
    expect(lab.button("Expand")).to_have_attribute("aria-pressed", "false")
    assert lab.app.bounding_box()["height"] < 720


def test_the_screen_follows_the_files_and_the_ref(notebook, page, service, write_suite):
    service.answer = lambda call: "no" if (call.system, call.user) == ("Rude.", "b") else call.user
    write_suite(cases=CASES, variants={"v1": "A.", "v2": "B."})
    commit()
    write_suite(cases=CASES, variants={"v1": "A!", "v2": "B."})
    lab = notebook(OPEN)
    expect(lab.app).to_contain_text("branch: main")
    lab.button("Baseline").click()
    expect(lab.box("Git branch or commit")).to_be_focused()
    page.keyboard.type("nowhere")
    page.keyboard.press("Enter")
    expect(lab.app.get_by_role("alert")).to_contain_text("no commit")
    lab.box("Git branch or commit").fill("HEAD")
    page.keyboard.press("Enter")
    lab.button("Check the gate").click()
    expect(lab.verdict).to_contain_text("Ship v1")

    write_suite(cases=CASES, variants={"v1": "Rude.", "v2": "B."})
    expect(lab.verdict).to_contain_text("Check it again")
    expect(lab.app).not_to_contain_text("Up to date")
    lab.button("Check the gate").click()
    expect(lab.verdict).to_contain_text("Do not ship v1")
    lab.cell("v1", "b").click()
    expect(lab.answer("v1@HEAD")).to_be_visible()
    commit()
    expect(lab.cell("v1", "b")).not_to_have_attribute("data-change", "regressed")
    expect(lab.verdict).not_to_contain_text("Do not ship")

    service.answer = lambda call: failure(500, "it melted")
    write_suite(cases=CASES, variants={"v1": "Other.", "v2": "B."})
    lab.button("Check the gate").click()
    expect(lab.verdict).to_contain_text("Cannot tell")
    expect(lab.verdict).to_contain_text("it melted")
    Path("suite.yaml").write_text("cases: [")
    expect(lab.app.get_by_role("alert")).to_contain_text("no longer loads")
    expect(lab.button("Run")).to_be_disabled()


def test_a_receipt_is_readable_and_the_differing_tool_call_is_marked(
    notebook, page, service, write_suite
):
    first, second = (Image.new("RGB", (600, 1200), colour) for colour in ("white", "grey"))
    first.save("receipt.pdf", save_all=True, append_images=[second])

    def answer(call):
        if call.body["messages"][-1]["role"] != "tool":
            raw = calling(call.path, [(call.system, {"order": 1})], 0)
            raw.body["choices"][0]["message"]["content"] = f"Hello from {call.system}"
            return raw
        return "It is **paid**." if call.system == "track" else failure(500, "it melted")

    service.answer = answer
    tools = [{"name": name, "returns": "done"} for name in ("track", "refund")]
    variants = {
        name: {"system": name, "tools": tools, "attach": "file"} for name in ("track", "refund")
    }
    write_suite(cases=[{"id": "a", "input": "Paid?", "file": "receipt.pdf"}], variants=variants)
    lab = notebook(OPEN)
    lab.button("Show the matrix").click()
    lab.button("Run").click()
    expect(lab.cell("refund", "a")).to_have_attribute("data-status", "error")
    lab.cell("refund", "a").click()
    for name in ("track", "refund"):
        marked = lab.answer(name).get_by_role("listitem").filter(has_text="differs")
        expect(marked).to_contain_text(f"{name}(1)")
    expect(lab.answer("refund")).to_contain_text("it melted")
    expect(lab.answer("track").get_by_role("strong").first).to_have_text("paid")

    lab.open_case.get_by_role("img", name="receipt.pdf, page 2").click()
    pages = lab.app.get_by_role("dialog", name="receipt.pdf").get_by_role("img")
    expect(pages).to_have_count(2)
    assert pages.last.bounding_box()["height"] >= 1200


def test_what_an_app_prints_is_in_the_open_case_with_no_key(notebook, page, write_suite):
    Path(".env").write_text("MY_KEY=k3y-0f-the-t3st")
    Path("own.py").write_text(
        "import time\n"
        "def f(input):\n"
        "    time.sleep(0.5)\n"
        "    print('asked', input, open('.env').read())\n"
        "    return input"
    )
    write_suite(cases=CASES, variants={"v1": {"app": "own.py:f"}})
    lab = notebook(OPEN + ".start()\nbench", "'a later cell'")
    expect(lab.cell("v1", "c")).to_have_attribute("data-status", "pass")
    lab.cell("v1", "c").click()
    page.get_by_text("Printed by your code").click()
    expect(lab.open_case).to_contain_text("asked c MY_KEY=[key]")
    assert "k3y-0f" not in page.content()
