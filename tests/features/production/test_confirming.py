"""Which failures are candidates, and the check of one that is confirmed."""

import json

import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench as wb

LABELLED = [
    {"input": f"q{i}", "expected": label} for i, label in enumerate(["billing", "shipping"] * 2)
]


def talk(topic):
    return [{"role": "user", "content": topic}, {"role": "assistant", "content": "Shall I?"}]


@pytest.mark.parametrize("key", ["fields", "talk", "prompt", "transcript"])
def test_failures_that_differ_only_earlier_are_two_candidates(write_suite, key):
    cases = [{"input": "yes please", "talk": talk("Upgrade me."), "by": "me", "expected": "ok"}]
    suite = write_suite(cases=cases, variants={"v1": {"history": "talk"}})
    for topic in "Refund it.", "Cancel it.", "cancel  it.", "Upgrade me.":
        whole = [*talk(topic), {"role": "user", "content": "yes please"}]
        forms = {
            "fields": {"input": "yes please", "talk": talk(topic)},
            "talk": json.dumps(talk(topic)),
        }
        wb.Log("calls.jsonl").write(input="yes please", feedback=-1, **{key: forms.get(key, whole)})
    mined = wb.mine(suite, "calls.jsonl")
    assert list(mined.candidates.talk) == [talk("Refund it."), talk("Cancel it.")]
    mined.confirm(mined.candidates.id[0], "ok")
    assert wb.load(suite).cases[-1]["talk"] == talk("Refund it.")
    assert len(wb.mine(suite, "calls.jsonl").candidates) == 1


def test_a_prompts_own_examples_are_no_earlier_turns(write_suite):
    suite = wb.load(write_suite(variants={"v1": {"messages": talk("An example.")}}))
    log = wb.Log("calls.jsonl")
    with log.call(suite, "v1", "Why?", feedback=-1) as call:
        log.write(input="Why?", prompt=call.messages, feedback=-1)
    assert list(wb.mine(suite, log).candidates.columns) == ["id", "why", "input", "output"]


@pytest.fixture(params=["python", "sheet"])
def confirm(request, write_suite, command):
    """Confirms one failure, and gives what was said of it."""

    def run(graders, **filled):
        suite = write_suite(cases=LABELLED, graders=graders)
        fields = {"input": "My bill", "plan": "gold"}
        wb.Log("calls.jsonl").write(input="My bill", fields=fields, feedback=-1)
        mined = wb.mine(suite, "calls.jsonl")
        if request.param == "sheet":
            mined.export_sheet("m.csv")
            pd.read_csv("m.csv").assign(confirm="yes", **filled).to_csv("m.csv", index=False)
            result = command("mine", suite, "--confirm", "m.csv")
            return result.out + result.err
        try:
            mined.confirm(mined.candidates.id[0], **filled)
        except wb.InputError as error:
            return str(error)
        return " ".join(mined.warnings)

    return run


def test_an_emptied_input_is_refused(confirm):
    assert "input is empty" in confirm(None, input=" ", expected="billing")
    assert len(wb.load(".").cases) == 4


@pytest.mark.parametrize(
    ("graders", "cases"),
    [
        (None, 5),
        (["label"], 5),
        (["set"], 5),
        ([{"type": "label", "labels": ["billing", "shipping"]}], 4),
    ],
)
def test_a_mistyped_label_is_pointed_out(confirm, graders, cases):
    assert "Did you mean 'billing'?" in confirm(graders, expected="biling")
    assert len(wb.load(".").cases) == cases


def test_a_known_label_draws_no_warning(confirm):
    assert "label" not in confirm(["label"], expected="Billing")
    assert len(wb.load(".").cases) == 5


@pytest.mark.xdist_group("lab")
def test_confirming_in_the_form(notebook, page, write_suite):
    cases = [case | {"talk": []} for case in LABELLED]
    write_suite(cases=cases, graders=["label"], variants={"v1": {"history": "talk"}})
    for topic in "I am Pat. Refund it.", "Cancel it.":
        fields = {"input": "yes please", "talk": talk(topic)}
        wb.Log("calls.jsonl").write(fields=fields, output="<b>wrong</b>", judge_score=1)
    lab = notebook('import workbench as wb\nwb.mine(".", "calls.jsonl")')
    form = page.get_by_role("region", name="New cases")
    confirm = form.get_by_role("button", name="Confirm")
    expected = form.get_by_label("Expected")
    expect(form).to_contain_text("1 of 2 from calls.jsonl")
    expect(form).to_contain_text("<b>wrong</b>")
    confirm.click()
    expect(form).to_contain_text("needs an expected answer")
    form.get_by_label("Input").fill("")
    expect(form).to_contain_text("The input is empty.")
    expect(confirm).to_be_disabled()
    form.get_by_label("Input").fill("yes please")
    form.get_by_label("Turn 1, user").fill("Refund it.")
    expected.fill("biling")
    expected.press("Enter")
    expect(form).to_contain_text("Did you mean 'billing'?")
    assert len(wb.load(".").cases) == 4
    assert lab.serious_violations() == []

    form.get_by_role("button", name="Confirm with a new label").click()
    expect(form).to_contain_text("Added “yes please” to the suite.")
    expect(expected).to_have_value("")
    form.get_by_role("button", name="Undo").click()
    expect(expected).to_have_value("biling")
    form.get_by_role("button", name="Skip").dblclick()
    expect(form).to_contain_text("2 of 2")
    form.get_by_role("button", name="Undo").click()
    expect(form).to_contain_text("1 of 2")
    form.get_by_role("button", name="billing").click()
    confirm.click()
    expect(form).to_contain_text("2 of 2")
    form.get_by_role("button", name="Skip").click()
    expect(form).to_contain_text("You added 1 case and skipped 1.")
    [added] = wb.load(".").cases[4:]
    assert added.expected == "billing"
    assert added["talk"] == talk("Refund it.")
