"""The report command, and its pages in a browser."""

import itertools
import os
import re
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

import workbench as wb
from tests.conftest import ROOT
from tests.support.agents import picture
from tests.support.docs import follow_recipe
from tests.support.notebooks import write_notebook
from tests.support.processes import started
from tests.support.service import failure
from workbench.features.report.contents import run_for_report
from workbench.results.views.chart_style import GOLD


def open_offline(page, file):
    """Opens a page with the network off. Returns a list that collects requests and errors."""
    trouble = []

    def note_request(request):
        if not request.url.startswith(("file:", "data:")):
            trouble.append(request.url)

    def note_message(message):
        if message.type == "error":
            trouble.append(message.text)

    page.context.set_offline(True)
    page.on("request", note_request)
    page.on("pageerror", trouble.append)
    page.on("console", note_message)
    page.goto(Path(file).resolve().as_uri())
    return trouble


@pytest.mark.xdist_group("models")
def test_the_demos_winner_breaks_a_case(command, page):
    assert len(follow_recipe("A classifier", command).confusion()) > 0
    result = command("report", "triage", "--out", "triage.html", "--cached", "--blame", "--json")
    assert result.code == 0
    trouble = open_offline(page, "triage.html")
    winner = result.json["winner"]
    assert page.locator("[role=grid] [data-status]").count() == 72
    assert page.locator(f"[data-variant={winner}][data-change=regressed]").count() > 0
    assert page.locator("[data-guilty]").count() > 0
    text = page.inner_text("body")
    assert f"Do not ship {winner}" in text
    assert "best, blocked" in text
    assert "import workbench" not in page.inner_text("body")
    assert trouble == []


@pytest.mark.slow
def test_a_users_notebook_gets_the_flags_and_samples_afresh_once(write_suite, command, service):
    notebook = write_notebook("import workbench as wb", "wb.run(suite)", "wb.run(suite)")
    wb.run(write_suite(), store="kept")
    flags = ("report", write_suite(), "--notebook", notebook, "--store", "kept", "--out", "r.html")
    assert command(*flags, "--cached").code == 0
    assert len(service.calls) == 2
    assert command(*flags).code == 0
    assert len(service.calls) == 4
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
    assert result.code == 2
    assert Path("reports").exists() is False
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
        text.index(words) for words in ("Do not ship v2", nasty, "Every case", "COST", "TRENDS")
    ]
    assert order == sorted(order)
    page.get_by_role("button", name="Show").click()
    page.get_by_role("button", name="Regressions", exact=True).click()
    expect(page.locator("[data-case]:visible")).to_have_count(2)
    page.locator("[data-change=regressed]").click()
    expect(page.get_by_role("region", name="The open case")).to_contain_text(nasty)
    assert trouble == []
    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        open_offline(plain, "r.html")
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
    assert result.code == 1
    assert result.json["drifted"] == ["b"]
    assert len(service.calls) == 6 + 2 + 10
    assert "Drifted" in Path("mine.html").read_text(encoding="utf-8")
    assert "papermill" not in nbformat.read("mine.ipynb", 4).metadata


@pytest.mark.slow
def test_ten_thousand_long_answers_stay_under_15_mb():
    names = ["v1", "v2", "v3", "v4"]
    said = dict.fromkeys(names, "很长的<回答> " * 300)
    cases = [{"input": f"{i}" + "问题" * 200, "expected": "答案", **said} for i in range(2500)]
    page = wb.run(wb.Suite(cases=cases, variants={v: {"recorded": v} for v in names}))._repr_html_()
    assert page.count(' data-status="') == 10_000
    assert len(page.encode()) < 14_900_000


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_report_that_is_ended_from_outside_pays_for_nothing_twice(write_suite, service, stop):
    def answer(call):
        if next(count) == 8:
            process.send_signal(stop)
        time.sleep(0.05)
        return call.user

    count = itertools.count()
    service.answer = answer
    suite = write_suite(cases=[f"q{i}" for i in range(300)])
    with started("report", suite, "--concurrency", 4) as process:
        process.communicate()  # which waits for the kernel too
    assert len(service.calls) < 60
    lost_in_flight = 4 if stop == signal.SIGKILL else 0
    assert wb.estimate(suite).calls <= 300 - len(service.calls) + lost_in_flight


def overflowing(page):
    """What lies beyond the right edge, outside anything that says that it scrolls."""
    script = """all => all.filter(e => e.checkVisibility() && !e.closest(".grid, .wide, svg")
        && e.getBoundingClientRect().right > innerWidth + 1).map(e => e.outerHTML.slice(0, 80))"""
    return page.locator("body *").evaluate_all(script)


def test_five_nights_show_the_one_that_changed_at_both_widths(write_suite, command, service, page):
    service.answer = lambda call: "no" if "Rhyme" in call.system and call.user > "b" else call.user
    cases = [{"id": c, "input": c, "expected": c} for c in "abcdef"]
    nights = []
    for night in range(1, 6):
        variants = {"v1": "Repeat it.", "v2": "Repeat it. Be exact."}
        if night >= 3:
            variants["v2"] += " Rhyme."
        suite = write_suite(cases=cases, variants=variants, name="shop")
        wb.run(suite, fresh=True)
        wb.run(suite, limit=2)
        nights.append(command("report", suite, "--blame"))
    only_the_third = [False, False, True, False, False]
    alert = "Alert: The pass rate of v2 fell from 100% to 33.3%"
    assert [alert in night.out for night in nights] == only_the_third
    assert nights[2].out.startswith("Do not ship v2.")
    for width in 1280, 390:
        page.set_viewport_size({"width": width, "height": 800})
        open_offline(page, "reports/shop-archive/index.html")
        rows = page.locator("tbody tr").all_inner_texts()
        tell_of_it = ["“Rhyme.” was added" in row and "v2 now fails 4 cases" in row for row in rows]
        assert tell_of_it == only_the_third
        assert overflowing(page) == []
        page.locator("a").nth(2).click()
        for first in ".answer", "[data-alerts]", "[data-guilty]":
            expect(page.locator(first).first).to_be_in_viewport()
        expect(page.locator("[data-trend=v2]")).to_contain_text(
            re.compile("Latest 33.3%.*Before 100%", re.S)
        )
        links = page.locator("[data-alerts] a[data-open-case]")
        assert [link.get_attribute("href") for link in links.all()] == [
            f"#case={c}" for c in "cdef"
        ]
        expect(page.locator("[data-trend=v2] svg")).to_contain_text(
            re.compile("50%.*Pass rate", re.S)
        )
        assert page.locator("[data-trend=v2] circle").count() == 3
        candidate = page.locator("[data-variant=v2]").first
        candidate.scroll_into_view_if_needed()
        assert candidate.bounding_box()["x"] < width - 40
        assert overflowing(page) == []


@pytest.mark.parametrize(
    ("variants", "answer", "standing"),
    [
        (["Old.", "Fitted."], "Do not ship v2", "but the gate blocks it"),
        (["Old.", "Fitted.", "Old. "], "Ship v3", "but was not gated"),
    ],
)
def test_a_dev_winner_is_not_taken_for_the_one_to_ship(
    write_suite, service, variants, answer, standing
):
    def reply(call):
        wrong_on = "cd" if call.system == "Fitted." else "a"
        return "no" if call.user in wrong_on else call.user

    service.answer = reply
    cases = [{"input": c, "expected": c, "split": "dev" if c < "c" else "holdout"} for c in "abcd"]
    suite = write_suite(cases=cases, variants=variants)
    bench = wb.Workbench(suite)
    run = run_for_report(bench.suite, bench._session.settings)
    text = run._repr_html_().partition("<script>")[0]
    assert text.index(answer) < text.index(f"highest pass rate on the dev cases, 100%, {standing}")
    assert "★" not in text + repr(run)
    assert GOLD not in run.chart().to_json()
    assert "The holdout cases were left out" in repr(wb.run(suite))


def test_an_outage_is_no_yesterdays_figure(write_suite, service):
    suite = wb.load(write_suite())
    settings = wb.Workbench(suite, fresh=True, retries=0)._session.settings
    run_for_report(suite, settings)
    service.answer = lambda call: failure(500)
    run_for_report(suite, settings)
    past = wb.history(suite)
    assert "Latest <b>no result</b>" in past._repr_html_()
    assert past.alerts == ["v1 has no result on 2 cells."]


def test_a_users_notebook_has_its_files_images_formulas_and_charts(write_suite, command, page):
    Path("own").mkdir()
    Path("own/a.png").write_bytes(picture())
    Path("own/beside.txt").write_text("found beside")
    cells = [
        nbformat.v4.new_markdown_cell("![a](a.png) and $x^2$"),
        nbformat.v4.new_code_cell("print(open('beside.txt').read())"),
        nbformat.v4.new_code_cell(
            "from plotly import graph_objects as go\ngo.FigureWidget(go.Bar(y=[1, 2]))"
        ),
        nbformat.v4.new_code_cell("import ipywidgets\nipywidgets.IntSlider()"),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "own/n.ipynb")
    result = command("report", write_suite(), "--notebook", "own/n.ipynb", "--out", "r.html")
    assert result.code == 0
    assert open_offline(page, "r.html") == []
    expect(page.locator(".js-plotly-plot .point")).to_have_count(2)
    expect(page.locator("body")).to_contain_text(
        re.compile("found beside.*IntSlider widget is left out", re.S)
    )
    assert page.locator("img").evaluate("i => i.naturalWidth") == 40
    assert page.locator("math msup").count() == 1


needs_plotly_6 = pytest.mark.skipif(
    version("plotly").startswith("5."),
    reason="in nbconvert's page, plotly 5 needs require.js, which comes from the network",
)


@needs_plotly_6
def test_after_plain_papermill_nbconvert_has_the_charts(write_suite, page):
    write_suite()
    notebook = write_notebook("import workbench as wb\nwb.run('.').chart()")
    subprocess.run(
        [sys.executable, "-m", "papermill", notebook, "out.ipynb", "-k", "python3"], check=True
    )
    Path("out.html").write_text(HTMLExporter().from_filename("out.ipynb")[0], encoding="utf-8")
    open_offline(page, "out.html")
    expect(page.locator(".js-plotly-plot .point")).to_have_count(1)


@needs_plotly_6
def test_the_manuals_line_keeps_a_users_own_charts(page):
    manual = (ROOT / "docs" / "reports.md").read_text(encoding="utf-8")
    [renderer] = re.findall(r"^PLOTLY_RENDERER=(\S+) papermill", manual, re.M)
    notebook = write_notebook(
        "from plotly import graph_objects as go\ngo.Figure(go.Bar(y=[1, 2]))",
        "go.Figure(go.Bar(y=[3])).show()",
    )
    subprocess.run(
        [sys.executable, "-m", "papermill", notebook, "out.ipynb", "-k", "python3"],
        check=True,
        env=os.environ | {"PLOTLY_RENDERER": renderer},
    )
    Path("out.html").write_text(HTMLExporter().from_filename("out.ipynb")[0], encoding="utf-8")
    open_offline(page, "out.html")
    expect(page.locator(".js-plotly-plot .point")).to_have_count(3)
