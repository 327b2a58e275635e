"""Edits reach the suite's files, and nothing else in those files changes."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.files.edits import Copy, Edits
from workbench.files.saving import save_edits


def load(cases, variants="{v1: {system: One.}}"):
    Path("suite.yaml").write_text(f"model: local\ncases: {cases}\nvariants: {variants}\n")
    return wb.load(".")


def state(suite):
    cases = [(case.id, case.input, case.expected, case.tags) for case in suite.cases]
    return cases, {name: (v.turns, v.params) for name, v in suite.variants.items()}


def saved(suite, edits):
    save_edits(suite, edits)
    assert state(wb.load(".")) == state(edits.applied_to(suite))


NEW = {"id": "n", "input": 'new, "quoted"\n東京', "expected": "007", "tags": ["x", "y"]}


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        ("c.csv", 'Title\r\n\r\nID;Input;Expected\r\na;"1\r\n2";x\r\nb;"é";y', 'b;"é";y\r\n'),
        ("c.csv", "id,input\na,1\n\nb,2\n", "\n\nb,2\n"),
        ("c.jsonl", '# note\n{"id": "a", "input": 1.50}\n{"id":"b","input":"2"}', '{"id":"b",'),
        ("c.json", '{"cases": [{"id": "a", "input": 1.50, "Expected": 1}]}', "1.50"),
        ("c.yaml", "# note\n- id: a\n  input: True # why\n- {id: b, input: 1_0}\n", "True # why"),
    ],
)
def test_cases_go_back_into_their_own_file(name, text, kept):
    Path(name).write_bytes(text.encode())
    saved(load(name), Edits(expected={"a": "null"}, cases=(NEW,)))
    assert kept.encode() in Path(name).read_bytes()


def test_a_lone_column_gains_others():
    Path("c.csv").write_text("input\nHello, world\n")
    saved(load("c.csv"), Edits(cases=(NEW,)))


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.just("\n"), min_size=1))
def test_any_text_survives_saving(text):
    Path("prompts/v2.txt").unlink(missing_ok=True)
    suite = load("[{id: a, input: q}]")
    text = text.replace("{", "(").replace("\ufeff", " ")
    turn = suite.variant("v1").turns[0]._replace(role="assistant", content=text)
    variant = replace(suite.variant("v1"), name="v2", system=text, messages=(turn,))
    saved(suite, Edits({"v2": Copy(variant, "v1")}, {"a": text}))


@pytest.mark.parametrize(
    "variants", ["prompts", "[prompts/v1.txt]", "{v1: {file: prompts/v1.txt}}"]
)
@pytest.mark.parametrize("change", [{"system": "Two."}, {"user": "Q: {{ input }}"}])
def test_a_new_version_leaves_the_old_file_alone(variants, change):
    Path("prompts").mkdir()
    Path("prompts/v1.txt").write_text("One.")
    suite = load("[q]", variants)
    saved(suite, Edits({"v2": Copy(replace(suite.variant("v1"), name="v2", **change), "v1")}))
    assert Path("prompts/v1.txt").read_text() == "One."


def test_a_copy_keeps_its_sources_params():
    suite = load("[q]", "{v1: {system: One., params: {max_tokens: 5, stop: ['7']}}}")
    saved(suite, Edits({"v2": Copy(replace(suite.variant("v1"), name="v2", system="Two."), "v1")}))


def test_a_case_file_that_changed_is_not_overwritten():
    Path("c.csv").write_text("id,input\na,1\n")
    suite = load("c.csv")
    Path("c.csv").write_text("id,input\na,2\n")
    with pytest.raises(wb.InputError, match="changed on disk"):
        save_edits(suite, Edits(expected={"a": "x"}))
    assert Path("c.csv").read_text() == "id,input\na,2\n"


def test_from_python_the_workbench_spends_nothing_until_started(write_suite, service):
    bench = wb.Workbench(write_suite())
    assert (set(bench.run.cells.status), service.calls) == ({"pending"}, [])
    bench.start()
    assert bench.wait().summary.pass_rate["v1"] == 1
    assert wb.Workbench(write_suite()).run.cached == 2
