"""The place Cases in real JupyterLab."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.support.sessions import replace_in
from tests.support.workbooks import workbook

pytestmark = pytest.mark.xdist_group("lab")

OPEN = 'import workbench as wb\nbench = wb.Workbench(".", retries=0)\nbench'


def cell(lab, text):
    return lab.app.get_by_role("cell", name=text, exact=True).first


def save(lab):
    lab.button("Save").click()
    expect(lab.button("Unsaved")).to_be_hidden()


def remove(lab, title):
    lab.app.get_by_role("checkbox", name=f"Select {title}", exact=True).click()
    lab.choose("More", "Remove 1 case")
    expect(lab.button(f"Open {title}")).to_be_hidden()


def paste(lab, text):
    lab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    lab.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    lab.app.get_by_role("group", name="Table of cases").focus()
    lab.page.keyboard.press("Control+V")


def test_edit_by_keyboard_paste_tag_and_remove(notebook, page, write_suite):
    Path("cases.csv").write_text("input,expected\nant,one\nbee,two\ncat,three\ndog,four\n")
    write_suite(cases="cases.csv")
    lab = notebook(OPEN)
    lab.button("Expand").click()
    lab.tab("Cases")

    # No keystroke is lost over a pause, in the table or in the side pane.
    cell(lab, "one").click()
    page.keyboard.type("The model ")
    expect(lab.app.get_by_text("• edited")).to_be_visible()
    page.keyboard.type("ignores it", delay=60)
    page.keyboard.press("Enter")
    page.keyboard.type("a slip")
    page.keyboard.press("Escape")
    expect(cell(lab, "two")).to_be_visible()
    page.keyboard.press("Shift+Enter")
    expect(lab.box("Expected")).to_be_focused()
    page.keyboard.press("End")
    page.keyboard.type(" and ")
    expect(lab.app.get_by_role("table").get_by_text("• edited")).to_have_count(2)
    page.keyboard.type("more", delay=300)
    expect(lab.box("Expected")).to_have_value("two and more")
    assert lab.serious_violations() == []
    page.keyboard.press("Escape")

    paste(lab, "eel\tfive\nfox\tsix\n")
    expect(lab.app.get_by_text("+ new")).to_have_count(2)
    lab.button("Undo").click()
    expect(lab.app.get_by_text("+ new")).to_have_count(0)
    paste(lab, "input\tLabel\ngnu\tseven\n")
    dialog = lab.app.get_by_role("dialog", name="Paste cases")
    dialog.get_by_role("combobox", name="Label").select_option("expected")
    assert lab.serious_violations() == []
    lab.button("Add 1 case").click()
    expect(cell(lab, "seven")).to_be_visible()
    save(lab)

    # A case that is removed both here and on disk is no conflict, and its neighbour stays.
    remove(lab, "cat")
    replace_in("cases.csv", "cat,three\n", "")
    lab.app.get_by_role("searchbox", name="Search cases").fill("dog")
    expect(lab.app).to_contain_text("1 of 4 cases")
    lab.app.get_by_role("checkbox", name="Select all").click()
    lab.button("Tag").click()
    lab.app.get_by_role("combobox", name="Tag").fill("pet")
    lab.button("Add the tag").click()
    expect(cell(lab, "pet")).to_be_visible()
    save(lab)
    assert [(case.input, case.expected, case.tags) for case in wb.load(".").cases] == [
        ("ant", "The model ignores it", ()),
        ("bee", "two and more", ()),
        ("dog", "four", ("pet",)),
        ("gnu", "seven", ()),
    ]


def test_cases_are_tried_and_come_and_go_beside_a_workbook(notebook, page, write_suite, service):
    workbook("cases.xlsx", Sheet=[["input", "expected"], ["ant", "one"]])
    write_suite(cases="cases.xlsx")
    lab = notebook(OPEN)
    lab.button("Expand").click()
    lab.tab("Cases")
    cell(lab, "one").dblclick()
    pane = lab.app.get_by_role("region", name="Edit the case")
    expect(pane).to_contain_text("cannot be edited here. cases.xlsx is not a text file")

    lab.button("New case").click()
    lab.box("Input").fill("bee")
    lab.box("Expected").fill("bee")
    lab.button("Try").click()
    expect(lab.answer("v1")).to_contain_text("✓ pass")
    assert lab.serious_violations() == []
    lab.button("Add the case").click()
    expect(lab.box("Input")).to_have_value("")
    expect(cell(lab, "✓ 1 of 1")).to_be_visible()
    assert len(service.calls) == 1
    save(lab)
    remove(lab, "bee")
    save(lab)

    lab.box("Input").fill("cat")
    lab.button("Add the case").click()
    expect(lab.app.get_by_text("+ new")).to_be_visible()
    save(lab)
    lab.button("Open cat").click()
    pane.get_by_role("textbox", name="Input").fill("cow")
    expect(pane).to_contain_text("edited")
    save(lab)
    assert [case.input for case in wb.load(".").cases] == ["ant", "cow"]
    lab.button("See it in Results").click()
    expect(lab.open_case.get_by_role("heading")).to_have_text("cow")
