"""The workbench among notebooks and kernels: opening it, saving it, and losing its kernel."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.support.lab import Notebook, jupyterlab
from tests.support.service import failure
from tests.ui.suites import CASES, OPEN, STYLES, two_styles
from workbench.package import bundled

pytestmark = pytest.mark.xdist_group("lab")


@pytest.fixture
def suite(write_suite, service):
    service.answer = two_styles
    return write_suite(cases=CASES, variants=STYLES, graders=["exact", "contains"])


def test_text_stays_text_failures_show_and_the_saved_notebook_has_results(
    notebook, page, service, write_suite
):
    nasty = "<script>window.hit=1</script><img src=x> ![i](/i.png) `c` $5 and $6 东京"
    answers = {"a": nasty, "b": "word " * 200_000, "c": failure(500, "<b>melted</b>")}
    service.answer = lambda call: answers[call.user]
    write_suite(cases=CASES, variants=["One.", "Two."])
    lab = notebook(OPEN)
    lab.button("Run").click()
    expect(lab.verdict).to_contain_text("HTTP 500: <b>melted</b>")
    lab.cell("v2", "a").click()
    expect(lab.answer("v2")).to_contain_text("<script>window.hit=1</script><img src=x>")
    assert lab.app.locator("img, mjx-container").count() == 0
    lab.cell("v2", "b").click()
    expect(lab.open_case).to_contain_text("1,000,000 characters")

    service.in_turn(failure(401))
    lab.button("Run").click()
    expect(lab.app.get_by_role("alert")).to_contain_text("refused the key")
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


def test_what_is_typed_outlives_the_kernel(notebook, page, suite):
    wb.run(suite)
    lab = notebook(OPEN)
    lab.cell("v2", "a").click()
    lab.box("Expected").fill("So: a")
    expect(lab.cell("v2", "a")).to_have_attribute("data-status", "pass")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(lab.app).to_contain_text("The kernel has stopped")
    lab.box("Note").fill("Typed with no kernel")
    expect(lab.box("Note")).to_have_value("Typed with no kernel")

    lab.command("notebook:run-all-cells")
    expect(lab.app).not_to_contain_text("The kernel has stopped")
    lab.cell("v2", "a").click()
    expect(lab.box("Expected")).to_have_value("So: a")
    expect(lab.box("Note")).to_have_value("Typed with no kernel")


def test_the_lab_command_opens_on_the_running_workbench(page, service, suite, tmp_path):
    program = sys.executable, "-m", "workbench", "lab", "."
    file = Path("workbench.ipynb")
    page.set_viewport_size({"width": 1280, "height": 720})
    with jupyterlab(tmp_path, tmp_path / "home", program) as address_of:
        lab = Notebook(page, address_of, file=file)
        expect(lab.button("Run")).to_contain_text("6 calls")
        expect(lab.button("Run")).to_be_in_viewport()
        expect(page.get_by_text("import workbench")).not_to_be_visible()
        assert service.calls == []

        lab.command("notebook:run-all-cells")
        lab.button("Run").click()
        page.wait_for_function("jupyterapp.shell.currentWidget.model.toString().includes('wins')")
        lab.command("docmanager:save")
    outputs = [
        output for cell in nbformat.read(file, 4).cells for output in cell.get("outputs", ())
    ]
    texts = [output["data"]["text/plain"] for output in outputs]
    assert len(texts) == 2
    assert "v1, the baseline, wins with 66.7%" in texts[1]


def test_it_shows_in_notebook_7(page, suite, tmp_path):
    with jupyterlab(tmp_path, tmp_path / "home", (sys.executable, "-m", "notebook")) as address_of:
        lab = Notebook(
            page, lambda file: address_of(file).replace("/lab/tree/", "/notebooks/"), OPEN
        )
        lab.command("notebook:run-all-cells")
        lab.button("Run").click()
        expect(lab.cell("v2", "a")).to_have_attribute("data-change", "regressed")


def test_the_shipped_notebook_runs_to_the_end_under_plain_papermill(suite):
    shutil.copy(bundled("notebooks/workbench.ipynb"), "in.ipynb")
    arguments = "in.ipynb", "out.ipynb", "-p", "suite", suite
    subprocess.run([sys.executable, "-m", "papermill", *arguments], check=True)
    outputs = str([cell.get("outputs") for cell in nbformat.read("out.ipynb", 4).cells])
    assert outputs.count('data-change="regressed"') == 2
    assert "widget-view" not in outputs


@pytest.mark.parametrize("words", [(), ("--port", "9"), (".", "--port=9")])
def test_a_bare_lab_opens_the_suite_here(suite, command, monkeypatch, words):
    opened = []
    monkeypatch.setattr("workbench.ui.lab.open_lab", lambda *given: opened.append(given))
    command("lab", *words)
    assert opened == [(Path(), "workbench", [word for word in words if word != "."])]
