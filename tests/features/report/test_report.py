import itertools
import signal
import time
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import workbench as wb
from tests.support.processes import started


def write_notebook(*sources):
    cells = [new_markdown_cell("## My notes"), *map(new_code_cell, sources)]
    nbformat.write(new_notebook(cells=cells), "mine.ipynb")
    return "mine.ipynb"


def open_offline(page, file):
    """Opens a page with the network off. Returns a list that collects requests and errors."""
    trouble = []
    page.context.set_offline(True)
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.goto(Path(file).resolve().as_uri())
    return trouble


@pytest.mark.xdist_group("models")
def test_the_demos_winner_breaks_a_case(command, page):
    result = command(
        "report", wb.example(), "--out", "triage.html", "--store", "store", "--blame", "--json"
    )
    assert result.code == 0
    trouble = open_offline(page, "triage.html")
    winner = result.json["winner"]
    assert page.locator("[role=grid] [data-status]").count() == 72
    assert page.locator(f"[data-variant={winner}][data-change=regressed]").count() > 0
    assert page.locator("[data-guilty]").count() > 0
    assert "★ winner" in page.inner_text("body")
    assert "import workbench" not in page.inner_text("body")
    assert trouble == []


@pytest.mark.slow
def test_a_users_notebook_gets_the_flags_and_samples_afresh_once(write_suite, command, service):
    notebook = write_notebook("import workbench as wb", "wb.run(suite)", "wb.run(suite)")
    wb.run(write_suite(), store="kept")
    flags = ("report", write_suite(), "--notebook", notebook, "--store", "kept", "--out", "r.html")
    assert (command(*flags, "--cached").code, len(service.calls)) == (0, 2)
    assert (command(*flags).code, len(service.calls)) == (0, 4)
    assert "My notes</h2>" in Path("r.html").read_text(encoding="utf-8")


def test_a_notebook_that_raises_names_the_cell_and_keeps_the_last_report(write_suite, command):
    Path("r.html").write_text("last good")
    notebook = write_notebook("x = 1", "x / 0")
    result = command("report", write_suite(), "--notebook", notebook, "--out", "r.html")
    assert result.code == 2
    assert "cell 3 ('x / 0') raised ZeroDivisionError" in result.err
    assert Path("r.html").read_text() == "last good"
    assert nbformat.read("r.ipynb", 4).metadata.papermill.exception


def test_bad_input_needs_no_kernel(write_suite, command):
    result = command("report", write_suite(model="anthropic:m"))
    assert (result.code, Path("reports").exists()) == (2, False)
    assert "ANTHROPIC_API_KEY" in result.err


def test_a_blocked_report_offline_with_and_without_scripts(
    write_suite, command, service, browser, page
):
    nasty = "</script><img src=x> <!-- $5"
    service.answer = lambda call: nasty if (call.system, call.user) == ("Two.", "b") else call.user
    suite = write_suite(variants=["One.", "Two."])
    flags = "--out", "r.html", "--junit", "j.xml"
    assert command("report", suite, *flags).code == 0
    assert command("report", suite, *flags, "--gate", "--cached").code == 1
    assert 'failures="2"' in Path("j.xml").read_text()

    trouble = open_offline(page, "r.html")
    text = page.inner_text("body")
    order = [
        text.index(words) for words in ("Gate: blocked", nasty, "Every case", "Cost", "Trends")
    ]
    assert order == sorted(order)
    page.get_by_label("Filter").select_option("Regressions")
    assert page.locator("[data-case]:visible").count() == 2
    page.locator("[data-change=regressed]").click()
    assert page.locator("dialog .text:visible").all_inner_texts() == ["b", "b", "b", nasty]
    assert trouble == []
    with browser.new_context(java_script_enabled=False) as context:
        open_offline(plain := context.new_page(), "r.html")
        assert plain.locator("[data-change=regressed]").is_visible()

    open_offline(page, "r-archive/index.html")
    assert page.locator("tbody td:nth-child(2)").all_inner_texts() == ["blocked"] * 2
    page.locator("a").first.click()
    assert page.locator("[data-verdict=blocked]").is_visible()


@pytest.mark.slow
def test_drift_shows_even_in_a_users_notebook_that_does_not_gate(write_suite, command, service):
    wb.accept_baseline(write_suite())
    service.in_turn("a")
    notebook = write_notebook("import workbench as wb", "wb.run(suite)")
    result = command(
        "report", "suite.yaml", "--notebook", notebook, "--out", "mine.html", "--gate", "--json"
    )
    assert (result.code, result.json["drifted"], len(service.calls)) == (1, ["b"], 6 + 2 + 10)
    assert "Drifted" in Path("mine.html").read_text(encoding="utf-8")
    assert "papermill" not in nbformat.read("mine.ipynb", 4).metadata


@pytest.mark.slow
def test_ten_thousand_long_answers_stay_under_15_mb():
    names = ["v1", "v2", "v3", "v4"]
    said = dict.fromkeys(names, "很长的<回答> " * 300)
    cases = [{"input": f"{i}" + "问题" * 200, "expected": "答案", **said} for i in range(2500)]
    page = wb.run(wb.Suite(cases=cases, variants={v: {"recorded": v} for v in names}))._repr_html_()
    assert page.count("data-status=") == 10_000
    assert len(page.encode()) < 14_900_000


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_report_that_is_ended_from_outside_pays_for_nothing_twice(write_suite, service, stop):
    def answer(call):
        if next(count) == 8:
            process.send_signal(stop)
        time.sleep(0.05)
        return call.user

    count, service.answer = itertools.count(), answer
    suite = write_suite(cases=[f"q{i}" for i in range(300)])
    with started("report", suite, "--concurrency", 4) as process:
        process.communicate()  # which waits for the kernel too
    assert len(service.calls) < 60
    assert wb.estimate(suite).calls <= 300 - len(service.calls) + 4 * (stop == signal.SIGKILL)
