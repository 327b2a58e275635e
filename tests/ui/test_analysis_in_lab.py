"""Analysis, Race, Judge a pair and Improve in real JupyterLab."""

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.features.improve import test_improve as improving
from tests.support.service import failure
from tests.support.sessions import on_disk
from tests.ui import test_actions as actions
from tests.ui import test_analysis as analysis

pytestmark = pytest.mark.xdist_group("lab")

OPEN = 'import workbench as wb\nbench = wb.Workbench(".", retries=0)\nbench'


def test_charts_survive_and_lead_to_the_cases(notebook, page, write_suite, service):
    service.answer = analysis.classifier
    wb.run(write_suite(cases=analysis.CASES, variants={"old": "Old.", "new": "New."}))
    lab = notebook(OPEN)
    chart = lab.app.get_by_role("img", name="Pass rate, with 95% intervals")
    label = chart.get_by_text("new", exact=True)
    lab.tab("Analysis")
    lab.button("Overview").click()
    expect(label).to_be_visible()
    lab.button("Expand").click()
    expect(chart.locator("svg").first).to_have_attribute(
        "width", str(chart.evaluate("e => e.clientWidth"))
    )

    bar = chart.locator(".point").last.bounding_box()
    page.mouse.move(bar["x"] + 20, bar["y"] + bar["height"] / 2)
    expect(chart).to_contain_text("new: 75.0%")
    page.mouse.click(bar["x"] + 20, bar["y"] + bar["height"] / 2)
    expect(lab.cell("new", "c0")).to_have_count(0)
    expect(lab.cell("new", "c6")).to_be_visible()
    lab.tab("Analysis")
    expect(label).to_be_visible()
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(label).to_have_css("fill", "rgb(255, 255, 255)")
    lab.command("apputils:change-theme", theme="JupyterLab Light")
    expect(label).to_have_css("fill", "rgb(0, 0, 0)")

    page.set_viewport_size({"width": 900, "height": 700})
    expect(chart.locator("svg").first).to_have_attribute(
        "width", str(chart.evaluate("e => e.clientWidth"))
    )

    lab.button("Slices").click()
    expect(lab.app).to_contain_text("new got worse, and the loss is on cases tagged “x”")
    assert lab.serious_violations() == []
    lab.app.get_by_role("button", name="most of the drop").press("Enter")
    expect(lab.app).to_contain_text("tags is x")
    expect(lab.app.locator('[data-variant="new"][data-case]')).to_have_count(6)


def test_a_race_and_a_judged_pair_stay_until_dismissed(notebook, write_suite, service):
    service.answer = actions.scripted
    write_suite(cases=actions.CASES, variants={"bad": "Bad.", "good": "Good."})
    lab = notebook(OPEN)
    race = lab.app.get_by_role("region", name="Race", exact=True)
    lab.button("Race").click()
    lab.box("Close enough, in points").fill("1,5")
    expect(lab.button("Start the race")).to_be_disabled()
    lab.box("Close enough, in points").fill("1.5")
    lab.button("Start the race · up to 120 calls").dblclick()
    expect(race).to_contain_text("good wins the race")
    expect(lab.app.get_by_role("alert")).to_have_count(0)
    assert len(service.calls) == 40
    lab.button("Run").click()
    expect(lab.app).to_contain_text("Up to date")
    race.get_by_role("button", name="Details").click()
    expect(race.get_by_role("row", name="bad")).to_contain_text("dropped20 of 60")
    assert lab.serious_violations() == []
    lab.button("Close").click()

    pair = lab.app.get_by_role("region", name="Judge a pair")
    expect(lab.button("Judge a pair")).to_have_accessible_description(
        "This needs a judge. Set the suite's judge in Graders."
    )
    on_disk(lambda keys: keys.update(judge=service.model(name="judge")))
    service.answer = lambda call: failure(500, "out of memory")
    lab.button("Judge a pair").click()
    lab.button("Compare").click()
    expect(pair).to_contain_text("out of memory")
    expect(race).to_contain_text("The graders changed after this race.")
    service.answer = actions.scripted
    lab.button("Judge a pair").click()
    lab.button("Compare").dblclick()
    expect(pair).to_contain_text("The judge prefers good")
    race.get_by_role("button", name="Dismiss").click()
    expect(race).to_have_count(0)
    expect(pair).to_be_visible()


def test_improve_names_a_failure_and_then_adds_its_proposal_once(notebook, write_suite, service):
    def answer(call):
        if "<prompt>" not in call.user:
            return improving.answer(call.system, call.user)
        return improving.adding(improving.RULE)(call.messages)

    service.answer = lambda call: failure(500, "out of memory")
    write_suite(cases=improving.cases(), variants={"v1": "Say it."}, judge=service.model())
    lab = notebook(OPEN)
    result = lab.app.get_by_role("region", name="Improve", exact=True)
    lab.tab("Prompts")
    lab.button("Improve…").click()
    lab.button("Search · up to 2,000 calls").click()
    expect(result).to_contain_text("out of memory")

    service.answer = answer
    lab.button("Improve…").click()
    lab.button("Search · up to 2,000 calls").dblclick()
    expect(result).to_contain_text("A better prompt for v1")
    lab.button("Run").click()
    expect(result.get_by_role("region", name="The proposal")).to_contain_text(improving.RULE)
    assert lab.serious_violations() == []
    lab.button("Add it as a variant").dblclick()
    expect(lab.button("Added as v2")).to_be_visible()
    assert lab.python("list(bench.run.summary.index)") == "['v1', 'v2']"
