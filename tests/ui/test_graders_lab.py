"""The place Graders in real JupyterLab."""

from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

import workbench as wb
from tests.support.judges import PASS

pytestmark = pytest.mark.xdist_group("lab")

OPEN = 'import workbench as wb\nbench = wb.Workbench(".", retries=0)\nbench'


def test_a_grader_is_previewed_as_it_is_typed_and_a_judge_is_set(notebook, write_suite, service):
    wb.run(write_suite(cases=["ant", "bee", "cat"], graders=[{"type": "regex", "value": "t"}]))
    lab = notebook(OPEN)
    lab.tab("Graders")
    preview = lab.app.get_by_role("region", name="Preview")
    expect(preview).to_contain_text("It passes 2 of 3 stored answers.")

    pattern = lab.box("Pattern")
    pattern.fill("^(a")
    expect(pattern).to_have_attribute("aria-invalid", "true")
    expect(lab.button("Save")).to_be_disabled()
    assert lab.serious_violations() == []
    pattern.press_sequentially(")")
    expect(preview).to_contain_text("Your edit no longer passes 1 answer.")
    expect(preview.get_by_role("article").first).to_contain_text("was passcat")

    lab.button("+ Add a grader").click()
    lab.button("Judge: pass or fail").click()
    expect(lab.box("Criteria")).to_be_focused()
    lab.box("Criteria").fill("Is kind.")
    lab.button("Set the judge").click()
    expect(lab.app).to_contain_text("It is needed by the grader judge.")
    lab.choose("Use one of the suite's models", "openai-chat:m")
    expect(lab.box("Server address")).to_have_value(f"{service.url}/v1")
    lab.box("Model").fill("openai-chat:wise")
    expect(lab.button("wise")).to_be_visible()
    assert lab.serious_violations() == []
    lab.button("judge").click()
    expect(preview).to_contain_text("Run would make up to 3 calls for judging")
    assert len(service.calls) == 3

    service.answer = lambda call: PASS
    lab.button("Run").click()
    expect(preview).to_contain_text("It passes 3 of 3 stored answers.")
    expect(lab.button("Save")).to_be_enabled()
    lab.button("Save").click()
    expect(lab.button("Unsaved")).to_be_hidden()
    expect(lab.box("Criteria")).to_have_value("Is kind.")
    saved = yaml.safe_load(Path("suite.yaml").read_text())
    assert saved["judge"] == service.model(name="wise")
    assert saved["graders"] == [
        {"type": "regex", "value": "^(a)"},
        {"type": "judge", "criteria": "Is kind."},
    ]
