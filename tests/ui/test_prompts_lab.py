"""The place Prompts in real JupyterLab."""

import re
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.conftest import ROOT
from tests.support.agent_service import speaking, weather_model
from tests.support.git import commit, git
from tests.support.lab import Notebook
from tests.support.sessions import on_disk, replace_in, write

pytestmark = pytest.mark.xdist_group("lab")

OPEN = 'import workbench as wb\nbench = wb.Workbench(".", concurrency=1, retries=0)\nbench'
MENU = "Actions on this variant"
CASES = [{"id": c, "input": c, "expected": c} for c in "abcdefghij"]


@pytest.fixture
def suite(write_suite, service):
    """The prompt's last line lists the cases that it gets wrong."""
    service.answer = lambda call: "?" if call.user in call.system.split() else call.user
    write({"prompts/v1.txt": "Repeat.\nBe brief.\nMiss a b c\n"})
    return write_suite(cases=CASES, variants={"v1": {"system": {"file": "prompts/v1.txt"}}})


def in_prompts(lab):
    lab.tab("Prompts")
    expect(lab.box("System")).to_be_visible()
    return lab


def type_at_end(lab, text):
    lab.box("System").press("Control+End")
    lab.box("System").press_sequentially(text)


def expect_lines(box, text):
    expect(box).to_have_text(text, use_inner_text=True)


def expect_marked(box, fix):
    expect(box).to_have_attribute("aria-invalid", "true")
    expect(box).to_have_accessible_description(re.compile(re.escape(fix)))


def test_edit_try_save_and_git_shows_that_line(notebook, suite):
    """S1, S8 and S16."""
    commit()
    git("switch", "-c", "fewer-misses")
    wb.run(suite)
    lab = in_prompts(notebook(OPEN))
    results = lab.app.get_by_role("region", name="Results of the edit")
    lab.box("System").fill("Repeat.\nBe brief.\nMiss c")
    expect(lab.app).to_contain_text("prompts/v1.txt · 1 unsaved line")
    expect(lab.button("Try")).to_have_accessible_name("Try · 3 calls")
    lab.box("System").press("Control+Enter")
    expect(results).to_contain_text("Your edit fixes 2 of these 3.")
    expect(results).to_contain_text("Run the other 7")
    results.get_by_role("button", name="a", exact=True).click()
    expect(lab.answer("v1 (edited)")).to_contain_text("pass")
    expect(lab.answer("v1")).to_contain_text("fail")
    assert lab.serious_violations() == []

    type_at_end(lab, "!")
    assert "fixes" not in results.inner_text()
    lab.box("System").press("Control+z")
    expect(results).to_contain_text("Your edit fixes 2 of these 3.")
    lab.button("Save").click()
    expect(lab.app).to_contain_text("Saved v1.txt")
    diff = subprocess.check_output(["git", "diff", "-U0"], text=True)
    assert re.findall(r"^[-+]\w.*", diff, re.MULTILINE) == ["-Miss a b c", "+Miss c"]

    like_a_key = "sk-abcdefghijklmnopqrstuvwx"
    type_at_end(lab, f" {like_a_key}")
    expect(lab.app).to_contain_text("1 unsaved line")
    lab.command("notebook:run-all-cells")
    expect(lab.app.get_by_role("grid")).to_be_visible()
    in_prompts(lab).choose(MENU, "Save as a new variant")
    lab.box("Name").fill("v1")
    lab.box("Name").press("Enter")
    expect_marked(lab.box("Name"), "Choose another name")
    lab.box("Name").fill("keyed")
    lab.box("Name").press("Enter")
    expect(lab.app).to_contain_text("prompts/keyed.txt")
    assert Path("prompts/keyed.txt").read_text().endswith(f"Miss c {like_a_key}\n")
    assert Path("prompts/v1.txt").read_text().endswith("Miss c\n")


def test_no_keystroke_is_lost_to_a_run_or_to_a_change_on_disk(notebook, page, service, suite):
    """S3, and typing with pauses while a run streams in."""
    allowed = threading.Semaphore(0)
    service.answer = lambda call: allowed.acquire() and call.user
    lab = in_prompts(notebook(OPEN))
    lab.button("Run").click()
    type_at_end(lab, "\n")
    for word in ("The", " model", " keeps", " every", " key"):
        page.keyboard.type(word, delay=30)
        allowed.release()
        page.wait_for_timeout(400)
    expect(lab.button("Stop")).to_be_visible()
    allowed.release(99)
    expect(lab.button("Run")).to_be_visible()
    expect_lines(lab.box("System"), "Repeat. Be brief. Miss a b c The model keeps every key")

    replace_in("prompts/v1.txt", "Repeat.\n", "From disk.\nRepeat.\n")
    on_disk(lambda keys: keys["model"].update(id="openai-chat:newer"))
    page.keyboard.type("stroke")
    expect(lab.button("Model")).to_contain_text("newer")
    page.keyboard.type(".")
    lab.button("Save").click()
    expect(lab.app).to_contain_text("Saved v1.txt")
    merged = "From disk.\nRepeat.\nBe brief.\nMiss a b c\nThe model keeps every keystroke."
    expect_lines(lab.box("System"), merged)
    saved = wb.load(".").variants["v1"]
    assert (saved.system, saved.model.name) == (merged, "newer")


def test_two_notebooks_each_keep_their_edit(notebook, page, lab, suite):
    """S5."""
    first = in_prompts(notebook(OPEN))
    first.box("System").fill("From the first.")
    expect(first.app).to_contain_text("unsaved line")
    second = Notebook(page.context.new_page(), lab, OPEN, file=Path("second.ipynb"))
    second.command("notebook:run-all-cells")
    in_prompts(second).box("System").fill("From the second.")
    expect(second.app).to_contain_text("unsaved line")
    for each, text in ((first, "From the first."), (second, "From the second.")):
        each.command("notebook:run-all-cells")
        expect(each.app.get_by_role("grid")).to_be_visible()
        expect(in_prompts(each).box("System")).to_have_text(text)
    second.close()


def test_slips_are_marked_and_a_removal_is_one_step_back(notebook, page, service, suite):
    """S9 and S10."""
    lab = in_prompts(notebook(OPEN))
    lab.button("Expand").click()
    lab.box("Temperature").fill("0,7")
    expect_marked(lab.box("Temperature"), "Write 0.7.")
    lab.box("Temperature").fill("0.7")
    lab.button("More").click()
    lab.box("Name of another parameter").fill("temprature")
    lab.box("Its value").fill("1")
    lab.box("Its value").press("Enter")
    expect_marked(lab.box("temprature"), "Did you mean 'temperature'?")
    lab.box("User").fill("Ticket: {inptu}")
    expect_marked(lab.box("User"), "Write {{ input }}.")
    expect(lab.button("Try")).to_be_disabled()
    expect(lab.button("Save")).to_be_disabled()
    assert lab.serious_violations() == []
    lab.choose("Actions on temprature", "Remove")

    lab.box("User").fill("Ticket: ")
    lab.box("User").press_sequentially("{{ in")
    completion = lab.app.get_by_role("option", name=re.compile("^input"))
    expect(completion).to_be_visible()
    page.keyboard.press("Escape")
    expect(completion).to_be_hidden()
    expect(lab.button("Expand")).to_have_attribute("aria-pressed", "true")
    page.keyboard.type("p")
    completion.click()
    expect(lab.box("User")).to_have_text("Ticket: {{ input }}")

    lab.button("+ Add an example").click()
    lab.box("Turn 1").fill("Ticket: z")
    lab.box("Turn 2").fill("z")
    lab.choose("Actions on turn 1", "Remove this turn")
    expect(lab.box("Turn 1")).to_have_text("z")
    lab.button("Undo").click()
    expect(lab.box("Turn 1")).to_have_text("Ticket: z")
    expect(lab.box("Turn 2")).to_have_text("z")
    lab.button("Redo").click()
    expect(lab.box("Turn 2")).to_be_hidden()
    lab.button("Undo").click()
    lab.box("Temperature").press("Control+Enter")
    expect(lab.app).to_contain_text("of these 5.")
    [call] = [call for call in service.calls if call.user == "Ticket: a"]
    assert [turn["content"] for turn in call.messages[1:]] == ["Ticket: z", "z", "Ticket: a"]
    assert call.body["temperature"] == 0.7


def test_a_swept_variant_takes_another_model_and_a_tool(notebook, page, service, write_suite):
    """S11."""
    write_suite(model=None, sweep={"model": [service.model(name=name) for name in ("s", "big")]})
    lab = in_prompts(notebook(OPEN))
    lab.button("Model").click()
    search = lab.app.get_by_role("searchbox")
    search.fill("gpt-4o")
    expect(lab.app.get_by_role("dialog")).to_contain_text("openai:gpt-4o$2.50 in · $10.00 out")
    assert lab.serious_violations() == []
    search.fill("openai-chat:huge")
    search.press("Enter")
    expect(lab.app).to_contain_text("Save it as a new variant.")

    lab.button("+ Add a tool").click()
    lab.box("Tool name").fill("look_up")
    lab.button("+ Add a parameter").click()
    lab.box("Name of parameter 1").fill("size")
    lab.box("Choices of parameter 1").press_sequentially("small, large")
    lab.button("Try").click()
    expect(lab.app).to_contain_text("Your edit passes 2 of these 2.")
    assert lab.serious_violations() == []
    call = next(call for call in service.calls if call.body["model"] == "huge")
    tool = call.body["tools"][0]["function"]
    assert tool["name"] == "look_up"
    assert tool["parameters"]["properties"]["size"]["enum"] == ["small", "large"]
    assert lab.python("bench.run.summary.model.iloc[-1]") == "'openai-chat:huge'"
    lab.tab("Results")
    expect(lab.app.get_by_role("columnheader").filter(has_text="huge")).to_be_visible()


def test_edit_try_and_save_the_prompt_in_an_agents_code(notebook, write_suite, service):
    service.answer = speaking(weather_model)
    code = (ROOT / "tests/fixtures/agents/with_openai.py").read_text()
    code = code.replace("{os.environ['MODEL_URL']}", service.url).replace("Be brief.", "Rhyme.")
    write({"agent.py": code})
    cases = [{"input": "Oslo", "expected": "sunny in Oslo"}]
    suite = write_suite(model=None, cases=cases, variants={"agent": {"app": "agent.py:plain"}})
    lab = notebook(OPEN)
    lab.tab("Prompts")
    expect(lab.app).to_contain_text("A run will show them here")
    lab.button("Try").click()
    box = lab.box("System prompt")
    box.press("Control+End")
    for _ in "Rhyme.":
        box.press("Backspace")
    box.press_sequentially("Be exact.")
    box.press("Control+Enter")
    expect(lab.app).to_contain_text("Your edit fixes this case.")
    expect(lab.app.get_by_role("region", name="Override")).to_contain_text("agent.py, line 6")
    assert lab.serious_violations() == []
    lab.button("Save").click()
    expect(lab.app).to_contain_text("Saved suite.yaml")
    expect_lines(box, "You report the weather. Look the city up first. Be exact.")
    assert wb.load(suite).variant("agent").override.replace == {"Rhyme.": "Be exact."}
    assert Path("agent.py").read_text() == code
