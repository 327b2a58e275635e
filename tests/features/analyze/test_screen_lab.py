"""From a trace file to a saved judge and a gated suite, in real JupyterLab."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.features.analyze.support import DATE, Shop
from tests.support.sessions import on_disk
from tests.support.traces import chat, otlp, span, written

pytestmark = pytest.mark.xdist_group("lab")

OPEN = 'import workbench as wb\nbench = wb.Workbench(".", retries=0)\nbench'
NOTE = "made up a date for parcel pickup, not found"  # which has the keys P, F and N


def said(number):
    return f"Order {number} arrives on Friday." if number % 2 else f"Here is link {number}."


def test_from_traces_to_a_gated_suite(notebook, page, service, command, monkeypatch):
    shop = Shop(service)
    spans = [
        span(f"s{n}", chat(f"Where is order {n}?", said(n)), trace=f"t{n}", start=n + 1)
        for n in range(24)
    ]
    assert command("init", str(written(otlp(*spans)))).code == 0
    [file] = Path().rglob("suite.yaml")
    monkeypatch.chdir(file.parent)
    on_disk(lambda keys: keys.update(model=shop.model))
    lab = notebook(OPEN)
    reading = lab.app.get_by_role("region", name="Reading")
    expect(reading).to_contain_text("You have read 0 of 24 answers")
    lab.button("Expand").click()
    assert lab.serious_violations() == []

    page.keyboard.type("ppfhasty\npnslip\n")  # with no wait for the kernel
    expect(reading).to_contain_text("You have read 5 of 24 answers")
    for note in "slip", "", "hasty", "", "":
        expect(lab.box("Note")).to_have_value(note)
        page.keyboard.press("n")
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.press("Delete")
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("ArrowLeft")

    title = ""
    for _ in range(24):
        heading = reading.get_by_role("heading")
        expect(heading).not_to_have_text(title)
        title = heading.inner_text()
        page.keyboard.type(f"f{NOTE}\n" if "Friday" in reading.inner_text() else "p")
    expect(reading).to_contain_text("Every answer is read.")
    page.keyboard.press("ArrowLeft")
    expect(reading.get_by_role("heading")).to_have_text(title)
    assert lab.python("bench.run.cells.note.value_counts().to_dict()") == repr({NOTE: 12})

    lab.button("Failure modes").click()
    lab.button("Group · up to 1 call").click()
    expect(lab.button(DATE)).to_contain_text("12")
    lab.button("Draft a judge · up to 25 calls").click()
    judge = lab.app.get_by_role("region", name="Judge", exact=True)
    expect(judge).to_contain_text("8 of 8 failures caught")
    expect(judge).to_contain_text("0 of 8 good answers flagged")
    assert lab.serious_violations() == []
    lab.button("Rename").click()
    page.keyboard.type("Invents a date\n")
    expect(lab.button("Invents a date")).to_contain_text("Draft judge · catches 8 of 8")
    lab.button("Add to the graders").click()
    expect(judge).to_contain_text("It is among the graders. Save writes it.")
    lab.button("Save").click()
    expect(lab.app).to_contain_text("Saved suite.yaml")
    lab.button("Show in the matrix").click()
    expect(lab.app.locator('[data-variant="production"][data-status="fail"]')).to_have_count(12)

    suite = wb.load(".")
    assert [(each.name, each.criteria) for each in suite.graders] == [
        ("Invents a date", shop.criteria[DATE])
    ]
    assert suite.judge.model.name == suite.variants["v1"].model.name
    service.answer = lambda call: (
        shop.answer(call) if call.system.startswith("You check") else "It comes on Friday."
    )
    gated = command("gate", ".")
    assert gated.code == 1, gated.out + gated.err
