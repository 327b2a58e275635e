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
from tests.support.service import failure
from workbench.core.package import bundled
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
    expect(page.locator(".detail .headline")).to_contain_text("v1 · b")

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


def test_edit_fill_one_column_and_save(notebook, page, service, suite):
    suite.write_text("# Keep me.\n" + suite.read_text())
    wb.run(suite, variants="v1")
    lab = notebook(OPEN)
    lab.tab("Prompts")
    page.locator(".wb-user textarea").fill("{{ inpt }}")
    expect(page.locator(".wb-user .wb-problem")).to_contain_text("Did you mean 'input'?")
    expect(page.locator("[data-variant]")).to_have_count(6)
    page.locator(".wb-user textarea").fill("")
    page.locator(".wb-system textarea").fill("Kind.")
    expect(page.locator(".wb-side ins")).to_have_text("Kind")
    lab.button("Fill this column").click()
    expect(page.locator(".wb-app")).to_contain_text(
        "3 calls needed, cost unknown · last run: 3 calls"
    )
    assert {call.system for call in service.calls[3:]} == {"Kind."}
    lab.button("Make baseline").click()

    lab.tab("Graders")
    page.locator(".wb-adder select").select_option("regex")
    expect(page.locator(".wb-graders").get_by_label("regex")).to_be_checked()
    page.locator(".wb-value textarea").fill("[A-")
    expect(page.locator(".wb-value .wb-problem")).to_contain_text("not a valid regex")
    expect(lab.cell("v1", "a")).to_have_attribute("data-status", "pass")
    page.locator(".wb-value textarea").fill("^[b?]")
    expect(lab.cell("v1", "a")).to_have_attribute("data-status", "fail")

    lab.cell("v1", "c").click()
    expect(page.locator(".detail .headline")).to_contain_text("v1 · c")
    page.locator(".wb-side textarea:visible").fill("?")
    lab.button("Correct").click()
    expect(lab.cell("v1", "c")).to_have_attribute("data-status", "pass")
    lab.tab("New case")
    page.locator(".wb-new textarea").first.fill("d")
    page.locator(".wb-new textarea").last.fill("007")
    lab.button("Add case").click()
    expect(page.locator("[data-variant]")).to_have_count(12)

    suite.write_text(suite.read_text() + "# Added meanwhile.\n")
    lab.button("Save").click()
    expect(page.locator(".wb-app")).to_contain_text("has changed on disk")
    assert not Path("prompts").exists()
    lab.button("Reload").click()
    lab.button("Save").click()
    expect(page.locator(".wb-app")).to_contain_text("Saved v3.txt, suite.yaml")
    saved = wb.load(suite)
    assert (Path("prompts/v3.txt").read_text(), saved.baseline) == ("Kind.\n", "v3")
    assert [case.expected for case in saved.cases] == ["a", "b", "?", "007"]
    assert saved.graders[2].value == "^[b?]"
    assert "# Keep me." in suite.read_text()
    assert "# Added meanwhile." in suite.read_text()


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
    expect(page.locator(".detail .pair .text").last).to_have_text(nasty)
    assert page.locator(".wb-app img, .wb-app mjx-container").count() == 0
    lab.cell("v2", "b").click()
    expect(page.locator(".detail")).to_contain_text("1,000,000 characters")

    service.in_turn(failure(401))
    lab.button("Run").click()
    expect(page.locator(".wb-warning")).to_contain_text("refused the key")
    model = "jupyterapp.shell.currentWidget.model.toString()"
    page.wait_for_function(f"{model}.includes('$5 and $6')")
    lab.command("docmanager:save")
    lab.close()
    page.reload()
    expect(lab.cell("v2", "a")).to_contain_text("$5 and $6")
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
