"""The workbench in real JupyterLab, driven through Chromium."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.conftest import program
from tests.support.git import commit
from tests.support.service import failure
from workbench.package import bundled
from workbench.ui.lab import notebook_for

pytestmark = pytest.mark.xdist_group("lab")

OPEN = 'import workbench as wb\nbench = wb.Workbench(".", concurrency=1, retries=0)\nbench'
CASES = [
    {"id": c, "input": c, "expected": c, "tags": tag} for c, tag in zip("abc", "xxy", strict=True)
]


def two_styles(call):
    """Terse is exact but gets c wrong. Chatty always has the answer, but is exact only on c."""
    if call.system == "Terse.":
        return "?" if call.user == "c" else call.user
    return call.user if call.user == "c" else f"So: {call.user}"


@pytest.fixture
def suite(write_suite, service):
    service.answer = two_styles
    variants = {"v1": {"system": "Terse."}, "v2": {"system": "Chatty."}}
    return write_suite(cases=CASES, variants=variants, graders=["exact", "contains"])


def test_run_stop_resume_regrade_and_open_a_cell(notebook, page, service, suite):
    allowed = threading.Semaphore(2)
    service.answer = lambda call: allowed.acquire() and two_styles(call)
    lab = notebook(OPEN)
    app = page.locator(".wb-app")
    expect(app).to_contain_text("6 calls needed")
    assert service.calls == []

    lab.button("Run").click()
    expect(lab.cell("v1", "b")).to_have_attribute("data-status", "pass")
    expect(lab.cell("v1", "c")).to_have_attribute("data-status", "pending")
    expect(app).to_contain_text("no answer for")
    assert lab.python("len(bench.run.cells.query('status == \"pass\"'))") == "2"
    lab.button("Stop").click()
    expect(app).to_contain_text("Stopping: waiting for 1 call")
    lab.button("Stop now").click()
    expect(app).to_contain_text("4 calls needed")
    allowed.release(99)
    lab.button("Run").click()
    expect(app).to_contain_text("Up to date · last run: 4 calls · 2 cached")
    expect(app).to_contain_text("v1, the baseline, wins")

    lab.cell("v2", "a").click()
    expect(lab.cell("v2", "a")).to_have_attribute("data-change", "regressed")
    expect(page.locator(".detail")).to_contain_text("expected 'a', got 'So: a'")
    expect(page.locator(".detail ins")).to_have_text("So: ")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".detail .headline")).to_have_text("b")
    expect(page.locator(".answer.picked")).to_have_attribute("data-answer-of", "v1")

    lab.tab("Gate")
    lab.button("Check the gate").click()
    expect(page.locator(".verdict")).to_contain_text("2 cases regressed from v1 to v2")
    expect(lab.button("Run")).to_be_enabled()

    calls = len(service.calls)
    page.locator(".wb-graders").get_by_label("exact").uncheck()
    expect(app).to_contain_text("v2 wins with 100%")
    assert (lab.python("bench.run.winner"), len(service.calls)) == ("'v2'", calls)
    page.locator(".wb-baseline select").select_option("v2")
    expect(lab.cell("v1", "c")).to_have_attribute("data-change", "regressed")

    page.get_by_label("Filter", exact=True).select_option("Regressions")
    expect(page.locator("[data-variant]")).to_have_count(2)
    page.get_by_label("Filter", exact=True).select_option("All cases")
    page.get_by_label("Group by tag").check()
    expect(page.locator(".wb-matrix .group")).to_have_text(["x2 of 22 of 2", "y0 of 11 of 1"])
    app.get_by_label("Search").fill("so: b")
    expect(page.locator("[data-variant]")).to_have_count(2)
    lab.tab("Charts")
    expect(page.locator(".js-plotly-plot")).to_have_count(4)


def test_find_a_failure_edit_try_compare_run_all_and_save(notebook, page, service, suite):
    suite.write_text("# Keep me.\n" + suite.read_text())
    wb.run(suite)
    service.answer = lambda call: call.user if call.system == "Kind." else two_styles(call)
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook(OPEN)
    app = page.locator(".wb-app")
    lab.cell("v2", "c").click()
    expect(page.locator(".detail")).to_be_in_viewport()
    page.keyboard.press("Shift+ArrowUp")
    expect(page.locator(".detail .headline")).to_have_text("b")
    page.get_by_label("Failure label on v2").fill("chatty")
    lab.cell("v2", "a").click()
    page.get_by_label("Filter", exact=True).select_option("Label: chatty")
    expect(app.locator("[data-variant=v2]")).to_have_attribute("data-case", "b")
    page.get_by_label("Filter", exact=True).select_option("All cases")

    lab.tab("Prompts")
    page.locator(".wb-user textarea").press_sequentially("{{ inpt }}")
    expect(page.locator(".wb-user .wb-problem")).to_contain_text("Did you mean 'input'?")
    expect(lab.button("Run")).to_be_disabled()
    page.locator(".wb-user textarea").fill("")
    page.locator(".wb-system textarea").fill("Kind.")
    expect(page.locator(".wb-side ins:visible")).to_have_text("Kind")
    lab.button("Try").click()
    expect(app).to_contain_text("1 call needed, cost unknown · last run: 2 calls")
    assert [(call.system, call.user) for call in service.calls[6:]] == [("Kind.", c) for c in "ab"]
    lab.cell("v3", "a").click()
    expect(page.locator(".detail .answer > .text")).to_have_text(["a", "So: a", "a"])

    lab.command("notebook:run-all-cells")
    expect(app).not_to_contain_text("last run")
    expect(app).to_contain_text("Unsaved: v3")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    lab.command("notebook:run-all-cells")
    expect(app).to_contain_text("Unsaved: v3")
    lab.button("Run").click()
    expect(app).to_contain_text("v3 wins with 100%")
    lab.cell("v1", "c").click()
    page.locator("[data-answer-of=v1]").get_by_text("Use this answer as expected").click()
    expect(lab.cell("v1", "c")).to_have_attribute("data-status", "pass")
    lab.button("Undo").click()
    expect(lab.cell("v1", "c")).to_have_attribute("data-status", "fail")
    page.get_by_label("Expected value").fill("C")
    lab.cell("v1", "a").click()
    expect(app).to_contain_text("Unsaved: v3, 1 case")

    suite.write_text(suite.read_text() + "# Added meanwhile.\n")
    lab.button("Save").click()
    expect(page.locator(".wb-preview")).to_contain_text("+Kind.")
    assert not Path("prompts").exists()
    lab.button("Confirm save").click()
    expect(app).to_contain_text("Saved v3.txt, suite.yaml")
    assert (Path("prompts/v3.txt").read_text(), len(service.calls)) == ("Kind.\n", 9)
    assert [case.expected for case in wb.load(suite).cases] == ["a", "b", "C"]
    assert "# Keep me." in suite.read_text()
    assert "# Added meanwhile." in suite.read_text()


def test_many_variants_and_tags_by_keyboard_in_the_other_theme(notebook, page, write_suite):
    cases = [
        {"id": i, "input": "long " * 90 + f"end{i}.", "expected": "x", "tags": f"t{i}"}
        for i in range(40)
    ]
    wb.run(write_suite(cases=cases, variants={f"support-prompt-v{i}": f"{i}." for i in range(8)}))
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook(OPEN)
    app = page.locator(".wb-app")
    expect(app.locator(".title b")).to_have_text([f"…v{i}" for i in range(8)])
    app.get_by_label("Search").fill("END31.")
    expect(app.locator("[data-variant]")).to_have_count(8)
    app.get_by_label("Search").fill("")
    for tag in "t7", "T12":
        page.get_by_placeholder("Type a tag").fill(tag)
        page.keyboard.press("Enter")
        expect(page.locator(".wb-tags").get_by_label(tag.lower())).to_be_checked()
    expect(app.locator("[data-variant]")).to_have_count(16)
    app.get_by_role("grid").press("Enter")
    expect(page.locator(".detail .answer")).to_have_count(8)
    page.locator(".detail").press("ArrowDown")
    expect(page.locator(".detail .headline")).to_have_text("12")
    page.locator(".wb-side .lm-mod-current").focus()
    for key in "ArrowLeft", "Enter":
        page.keyboard.press(key)
    bars = page.locator(".js-plotly-plot:visible").first.locator(".point")
    expect(bars).to_have_count(8)
    lab.tab("Lint")
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    page.set_viewport_size({"width": 1100, "height": 720})
    lab.tab("Charts")
    expect(bars).to_have_count(8)


def test_text_stays_text_failures_show_and_the_saved_notebook_has_results(
    notebook, page, service, write_suite
):
    nasty = "<script>window.hit=1</script><img src=x> **b** $5 and $6 东京"
    answers = {"a": nasty, "b": "word " * 200_000, "c": failure(500, "<b>melted</b>")}
    service.answer = lambda call: answers[call.user]
    write_suite(cases=CASES, variants=["One.", "Two."])
    lab = notebook(OPEN)
    lab.button("Run").click()
    expect(page.locator(".wb-app")).to_contain_text("last run: 6 calls")
    expect(page.locator(".wb-warning")).to_contain_text("HTTP 500: <b>melted</b>")
    lab.cell("v2", "a").click()
    expect(page.locator(".detail .answer > .text").last).to_have_text(nasty)
    assert page.locator(".wb-app img, .wb-app mjx-container").count() == 0
    lab.cell("v2", "b").click()
    expect(page.locator(".detail")).to_contain_text("1,000,000 characters")

    service.in_turn(failure(401))
    lab.button("Run").click()
    expect(page.locator(".wb-warning")).to_contain_text("refused the key")
    model = "jupyterapp.shell.currentWidget.model.toString()"
    page.wait_for_function(f"{model}.includes('$5 and $6')")
    lab.command("docmanager:save")
    page.reload()
    service.answer = lambda call: "mended"
    lab.button("Run").click()
    page.wait_for_function(f"{model}.includes('mended')")
    lab.command("docmanager:save")
    lab.close()
    page.reload()
    expect(lab.cell("v2", "a")).to_contain_text("$5 and $6")
    expect(lab.cell("v2", "c")).to_contain_text("mended")
    expect(page.locator(".jp-OutputArea-child:visible")).to_have_count(1)
    assert page.locator("mjx-container").count() == 0
    assert page.evaluate("window.hit") is None


def test_the_shipped_notebook_is_live_in_the_lab(notebook, page, suite):
    notebook(file=notebook_for(suite))
    expect(page.locator(".wb-app")).to_contain_text("6 calls needed")


def test_the_shipped_notebook_runs_to_the_end_under_plain_papermill(suite):
    shutil.copy(bundled("notebooks/workbench.ipynb"), "in.ipynb")
    arguments = "in.ipynb", "out.ipynb", "-p", "suite", suite
    subprocess.run([sys.executable, "-m", "papermill", *arguments], check=True)
    outputs = str([cell.get("outputs") for cell in nbformat.read("out.ipynb", 4).cells])
    assert outputs.count('data-change="regressed"') == 2
    assert "widget-view" not in outputs


def test_the_renderer_passes_its_type_check():
    checked = subprocess.run(
        [program("tsc"), "-p", Path(__file__).parent], capture_output=True, text=True
    )
    assert (checked.stdout, checked.returncode) == ("", 0)


@pytest.mark.parametrize("words", [(), ("--port", "9"), (".", "--port=9")])
def test_a_bare_lab_opens_the_suite_here(suite, command, monkeypatch, words):
    opened = []
    monkeypatch.setattr("workbench.ui.lab.open_lab", lambda *given: opened.append(given))
    command("lab", *words)
    assert opened == [(Path(), "workbench", [word for word in words if word != "."])]


def test_a_git_ref_gates_each_edited_variant(notebook, page, service, write_suite):
    service.answer = lambda call: "no" if (call.system, call.user) == ("Rude.", "b") else call.user
    write_suite(cases=CASES, variants={"v1": "A.", "v2": "B.", "v3": "C."})
    commit()
    write_suite(cases=CASES, variants={"v1": "Rude.", "v2": "B!", "v3": "C."})
    lab = notebook(OPEN)
    page.get_by_placeholder("or a git ref").fill("HEAD")
    page.keyboard.press("Enter")
    expect(lab.cell("v2@HEAD", "a")).to_be_visible()
    lab.tab("Gate")
    lab.button("Check the gate").click()
    expect(page.locator(".wb-app [data-verdict]")).to_contain_text("Do not ship v1")
    expect(lab.cell("v1", "b")).to_have_attribute("data-change", "regressed")
    lab.cell("v1", "b").click()
    expect(page.locator(".wb-side .answers > *").first).to_contain_text("v1@HEAD")
    page.get_by_placeholder("or a git ref").fill("")
    page.keyboard.press("Enter")
    expect(lab.cell("v2@HEAD", "a")).to_have_count(0)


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
    expect(page.locator(".wb-app")).to_contain_text("3 calls ·")
    lab.cell("v1", "c").click()
    page.get_by_text("Printed by your code").click()
    expect(page.locator(".wb-app")).to_contain_text("asked c MY_KEY=[key]")
    assert "k3y-0f" not in page.content()
