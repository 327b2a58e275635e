"""`run.save` and `wb.load_run`."""

import json
import shutil
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import workbench as wb
from tests.conftest import ROOT
from tests.support.service import failure

FRAMES = ("cells", "summary", "matrix", "grades", "cases", "metrics")


def handed_over(run):
    """Save a run and load it again, checking that it has the same results."""
    run.save("elsewhere/run.json")
    loaded = wb.load_run("elsewhere/run.json")
    for name in FRAMES:
        assert_frame_equal(getattr(loaded, name), getattr(run, name))
    assert loaded.to_dict() == run.to_dict()
    assert 'data-status="' in loaded._repr_html_()
    assert [file.name for file in Path("elsewhere").iterdir()] == ["run.json"]
    return loaded


def test_a_run_arrives_whole_and_can_be_regraded(write_suite, service):
    service.answer = lambda call: failure(400) if call.user == "b" else f"{call.user} 好"
    variants = {"v1": {"system": "One."}, "v2": {"system": "Two."}}
    cases = [{"id": c, "input": c, "expected": c, "tags": [c]} for c in "abc"]
    suite = write_suite(cases=cases, variants=variants, sweep={"seed": [1, 2]}, graders=["label"])
    run = wb.run(suite, repeats=2)
    loaded = handed_over(run)
    service.calls.clear()
    assert repr(loaded) == repr(run)
    assert_frame_equal(loaded.confusion(), run.confusion())
    assert_frame_equal(loaded.regrade(["exact"]).cells, run.regrade(["exact"]).cells)
    with pytest.raises(wb.InputError, match="cannot call"):
        wb.run(loaded.suite)
    assert service.calls == []


def test_transcripts_and_attachments_come_without_their_code():
    shutil.copytree(ROOT / "tests/fixtures/format-3", "mine")
    run = wb.run("mine", store="mine", max_cost=0)
    loaded = handed_over(run)
    shutil.rmtree("mine")
    transcript = loaded.transcript("agent", "a")
    assert repr(transcript) == repr(run.transcript("agent", "a"))
    assert transcript.messages[0].attachments[0].load()[1:4] == b"PNG"


def test_a_gates_run_keeps_its_verdict_as_text_and_the_holdout_hidden(write_suite, service):
    cases = [{"id": c, "input": c, "expected": c} for c in ("<i>a", "b")]
    cases += [{"id": "h", "input": "sealed", "expected": "sealed", "split": "holdout"}]
    service.answer = lambda call: "no" if call.system == "Two." else call.user
    loaded = handed_over(wb.gate(write_suite(cases=cases, variants=["One.", "Two."])).run)
    page = loaded._repr_html_()
    assert "Do not ship v2" in page
    assert "<i>a" not in page
    assert "sealed" not in Path("elsewhere/run.json").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: [1], "not a whole saved run"),
        (lambda data: data | {"format": 3}, "Upgrade"),
        (lambda data: data | {"cells": data["cells"][:1]}, "cells are missing"),
        (lambda data: data | {"baseline": "other"}, "damaged"),
        (lambda data: data | {"cells": [[1]]}, "damaged"),
    ],
)
def test_a_file_that_is_not_one(change, message, write_suite):
    file = Path("run.json")
    wb.run(write_suite()).save(file)
    file.write_text(json.dumps(change(json.loads(file.read_text()))))
    with pytest.raises(wb.InputError, match=message):
        wb.load_run(file)
