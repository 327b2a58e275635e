"""A rater sees what the judge sees, and nothing that tells the variant."""

import json
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import workbench as wb
from tests.support.agents import calling
from tests.support.judges import PASS, shown

TALK = [{"role": "user", "content": "Refund it."}, {"role": "assistant", "content": "Order 7?"}]
CASE = {"input": "yes please", "policy": "30 days", "talk": TALK}
FOLLOWS = {"type": "judge", "name": "follows", "criteria": "It follows {{ policy }}."}


def view(review, name="item", **args):
    views = {name: {"name": name, "args": args or {"rater": "r", "index": 0}, "digest": ""}}
    reply = review.widget.answer({"id": 1, "action": None, "views": views})
    return json.loads(reply["views"][name]["text"])


def sheet_row(review):
    review.export_sheet("sheet.csv")
    return pd.read_csv("sheet.csv", dtype=str).fillna("").iloc[0]


@pytest.fixture
def reviewed(write_suite, service):
    def run(answer=lambda call: "Done.", case=CASE, variant=(), graders=(FOLLOWS,)):
        service.answer = lambda call: PASS if call.body["model"] == "judge" else answer(call)
        variants = {"hush": {"system": "A hush prompt.", **dict(variant)}}
        judge = service.model(name="judge")
        wb.run(write_suite(cases=[case], variants=variants, graders=list(graders), judge=judge))
        return wb.Review(".", queue="all")

    return run


def test_earlier_turns_and_filled_in_criteria(reviewed, service):
    review = reviewed(variant={"history": "talk"}, case=CASE | {"expected": "A refund."})
    calls = len(service.calls)
    item = view(review)
    assert [turn["text"] for turn in item["history"]] == ["Refund it.", "Order 7?"]
    assert item["inputs"] == [["input", "yes please"]]
    assert item["criteria"] == [
        {"label": "follows", "question": "It follows 30 days.", "texts": []}
    ]
    assert "hush" not in json.dumps(item)
    row = sheet_row(review)
    assert row.earlier_turns == "user: Refund it.\nassistant: Order 7?"
    assert row.criteria == "follows: It follows 30 days."
    assert len(service.calls) == calls
    pd.DataFrame([row]).assign(verdict="fail").to_csv("filled.csv", index=False)
    assert review.import_sheet("filled.csv", "r") == 1


@pytest.mark.parametrize("of", ["output", "transcript"])
def test_tool_calls_and_their_results(reviewed, service, of):
    def answer(call):
        if call.body["messages"][-1]["role"] == "tool":
            return "Done."
        return calling(call.path, [("find", {"order": 7})], 0)

    tools = [{"name": "find", "returns": "late"}]
    review = reviewed(answer, variant={"tools": tools}, graders=[FOLLOWS | {"of": of}])
    item = view(review)
    asked, called, result = item["turns"]
    assert asked["text"] == "yes please"
    assert called["calls"][0]["title"] == 'find({"order": 7})'
    assert result == {"speaker": "Result of find", "text": "late", "calls": []}
    assert item["criteria"][0]["texts"] == []
    assert "hush" not in json.dumps(item)
    assert sheet_row(review).input in shown(
        service.calls[-1], "input" if of == "output" else "output"
    )


def test_attachments(reviewed):
    Image.new("RGB", (8, 8)).save("receipt.png")
    review = reviewed(case=CASE | {"file": "receipt.png"}, variant={"attach": "file"})
    [file] = view(review, "files", item=view(review)["id"])
    assert file["pages"][0].startswith("data:image/")
    assert sheet_row(review).attachments == "receipt.png"


@pytest.mark.parametrize(
    ("grader", "in_question", "texts"),
    [
        (FOLLOWS | {"reference": "</b>{{ policy }}"}, "30 days", [["reference", "</b>30 days"]]),
        (FOLLOWS | {"negate": True}, "only if this is not met", []),
        ({"type": "judge_rubric", "dimensions": {"tone": "It is warm."}}, "tone: It is warm.", []),
        ({"type": "faithful", "context": "policy"}, "supported", [["context", "30 days"]]),
        ({"type": "group", "graders": [FOLLOWS, "never.py:check"]}, "It follows 30 days.", []),
    ],
)
def test_each_kind_of_judge(reviewed, grader, in_question, texts):
    Path("never.py").write_text("def check(output):\n    open('ran', 'w').close()\n    return True")
    review = reviewed(graders=[grader])
    Path("ran").unlink(missing_ok=True)
    [criterion] = view(review)["criteria"]
    assert in_question in criterion["question"]
    assert criterion["texts"] == texts
    assert not Path("ran").exists()
