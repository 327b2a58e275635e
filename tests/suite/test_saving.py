"""Edits reach the suite's files, and nothing else in those files changes."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.support import layouts
from workbench.core.errors import Place
from workbench.core.messages import Message
from workbench.suite import suite_edits
from workbench.suite.edits import Copy, Edits
from workbench.suite.graders import context_of
from workbench.suite.saving import save_edits
from workbench.suite.spellings import read_graders
from workbench.util.values import Number


def load(cases, variants="{v1: {system: One.}}"):
    Path("suite.yaml").write_text(f"model: local\ncases: {cases}\nvariants: {variants}\n")
    return wb.load(".")


def state(suite):
    """Give what saving must keep of a suite, in a form that can be compared."""
    cases = [(case.id, case.input, case.expected, case.tags) for case in suite.cases]
    options = suite.graders and [spelled_options(grader) for grader in suite.graders]
    variants = {name: (variant.turns, variant.params) for name, variant in suite.variants.items()}
    return cases, variants, options, suite.baseline


def spelled_options(grader):
    return sorted(spelled(option) for option in grader.spec().items())


def spelled(value):
    """Give a value with each decimal as it was typed."""
    if isinstance(value, list | tuple):
        return [spelled(item) for item in value]
    return getattr(value, "text", value)


def check_saves(suite, edits):
    save_edits(suite, edits)
    assert state(wb.load(".")) == state(edits.applied_to(suite))


NEW = {"id": "n", "input": 'new, "quoted"\n東京', "expected": "007", "tags": ["x", "y"]}


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        ("c.csv", 'Title\r\n\r\nID;Input;Expected\r\na;"1\r\n2";x\r\nb;"é";y', 'b;"é";y;\r\n'),
        ("c.csv", "id,input\na,1\n\nb,2\n", "\n\nb,2,,\n"),
        ("c.jsonl", '# note\n{"id": "a", "input": 1.50}\n{"id":"b","input":"2"}', '{"id":"b",'),
        ("c.json", '{"cases": [{"id": "a", "input": 1.50, "Expected": 1}]}', "1.50"),
        ("c.yaml", "# note\n- id: a\n  input: True # why\n- {id: b, input: 1_0}\n", "True # why"),
    ],
)
def test_cases_go_back_into_their_own_file(name, text, kept):
    Path(name).write_bytes(text.encode())
    check_saves(load(name), Edits(corrected={"a": {"expected": "null"}}, cases=(NEW,)))
    assert kept.encode() in Path(name).read_bytes()


def test_a_lone_column_gains_others():
    Path("c.csv").write_text("input\nHello, world\n")
    check_saves(load("c.csv"), Edits(cases=(NEW,)))


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.just("\n"), min_size=1))
def test_any_text_survives_saving(text):
    Path("prompts/v2.txt").unlink(missing_ok=True)
    suite = load("[{id: a, input: q}]")
    text = text.replace("{", "(").replace("\ufeff", " ")
    turn = Message("assistant", text)
    variant = replace(suite.variant("v1"), name="v2", system=text, messages=(turn,))
    check_saves(suite, Edits({"v2": Copy(variant, "v1")}, {"a": {"expected": text}}))


@pytest.mark.parametrize(
    "variants", ["prompts", "[prompts/v1.txt]", "{v1: {file: prompts/v1.txt}}"]
)
@pytest.mark.parametrize("change", [{"system": "Two."}, {"user": "Q: {{ input }}"}])
def test_a_new_version_leaves_the_old_file_alone(variants, change):
    Path("prompts").mkdir()
    Path("prompts/v1.txt").write_text("One.")
    suite = load("[q]", variants)
    check_saves(suite, Edits({"v2": Copy(replace(suite.variant("v1"), name="v2", **change), "v1")}))
    assert Path("prompts/v1.txt").read_text() == "One."


def test_a_copy_keeps_its_sources_params():
    suite = load("[q]", "{v1: {system: One., params: {max_tokens: 5, stop: ['7']}}}")
    check_saves(
        suite, Edits({"v2": Copy(replace(suite.variant("v1"), name="v2", system="Two."), "v1")})
    )


def test_a_case_file_that_changed_is_not_overwritten():
    Path("c.csv").write_text("id,input\na,1\n")
    suite = load("c.csv")
    Path("c.csv").write_text("id,input\na,2\n")
    with pytest.raises(wb.InputError, match="changed on disk"):
        save_edits(suite, Edits(corrected={"a": {"expected": "x"}}))
    assert Path("c.csv").read_text() == "id,input\na,2\n"


def test_from_python_the_workbench_spends_nothing_until_started(write_suite, service):
    bench = wb.Workbench(write_suite())
    assert (set(bench.run.cells.status), service.calls) == ({"pending"}, [])
    bench.start()
    assert bench.wait().summary.pass_rate["v1"] == 1
    assert wb.Workbench(write_suite()).run.cached == 2


def graders(suite, *specs):
    return read_graders(list(specs), Place(), context_of(suite))


def second_version(suite, system="Two."):
    return {"v9": Copy(replace(suite.variant("v1"), name="v9", system=system), "v1")}


def random_edits(suite, rng):
    changes = {}
    if rng.random() < 0.5:
        turn = Message("user", rng.choice(layouts.TEXTS))
        variant = replace(suite.variant("v1"), name="v9", system="Nine.", messages=(turn,))
        changes["variants"] = {"v9": Copy(variant, "v1")}
        changes["baseline"] = rng.choice([None, "v9"])
    if rng.random() < 0.5:
        field = rng.choice(["expected", "input"])
        changes["corrected"] = {rng.choice(suite.cases).id: {field: rng.choice(layouts.TEXTS)}}
    if rng.random() < 0.5:
        text = rng.choice([*layouts.TEXTS, "a\n\nb\n", "a\n\n", " a\nb", "a\n# b"])
        variant = suite.variant("v1").edited(system=text, params={"max_tokens": rng.choice([5, 6])})
        changes["changed"] = {"v1": Copy(variant, "v1")}
    if rng.random() < 0.3:
        changes["renamed"] = {"v1": rng.choice(["no", "007", "first one"])}
    if rng.random() < 0.4:
        changes["cases"] = ({"id": "new", "input": rng.choice(layouts.TEXTS), "expected": "no"},)
    edited_graders = list(suite.graders or ())
    for _ in range(rng.randint(0, 2)):
        change_one_grader(edited_graders, suite, rng)
        changes["graders"] = tuple(edited_graders)
    return Edits(**changes)


def change_one_grader(edited, suite, rng):
    """Add, edit or remove a grader in the list `edited`."""
    index = rng.randrange(len(edited) or 1)
    action = rng.choice(["remove", "edit", "add"])
    if action == "add" or not edited:
        value = [rng.choice(layouts.TEXTS), Number("10.00")]
        [grader] = graders(suite, {"type": "contains", "value": value})
        edited.insert(rng.choice([index, len(edited)]), grader)
    elif action == "edit":
        spec = {key: value for key, value in edited[index].spec().items() if key != "any"}
        [grader] = graders(suite, spec | {"name": rng.choice(layouts.TEXTS)})
        edited[index] = grader
    else:
        del edited[index]


@pytest.mark.parametrize("first", range(0, 600, 100))
@pytest.mark.slow
def test_any_layout_takes_any_edit_and_keeps_its_comments_in_order(first):
    for seed in range(first, first + 100):
        Path("prompts/v9.txt").unlink(missing_ok=True)
        rng = random.Random(seed)
        writer = layouts.Writer(rng)
        before = writer.suite()
        Path("suite.yaml").write_text(before, encoding="utf-8")
        suite = wb.load(".")
        check_saves(suite, random_edits(suite, rng))
        after = Path("suite.yaml").read_text(encoding="utf-8")
        order_before = sorted(writer.comments, key=before.index)
        order_after = sorted(writer.comments, key=after.index)
        assert order_before == order_after, seed
        assert False not in [case.get("expected") for case in yaml.safe_load(after)["cases"]], seed


LISTED = """model: local
cases: [q]  # the cases
variants:
  v1: {system: One.}
graders:
  # above
  - {type: contains, value: [10.00, no]}  # beside
  - type: length
    max: 99
"""


def test_a_new_prompt_adds_its_lines_and_touches_no_other():
    Path("suite.yaml").write_text(LISTED)
    suite = wb.load(".")
    check_saves(suite, Edits(second_version(suite)))
    added = "  v9:\n    system: {file: prompts/v9.txt}\n"
    assert Path("suite.yaml").read_text() == LISTED.replace("graders:", f"{added}graders:")


def test_an_edited_grader_keeps_the_spelling_of_its_other_options():
    Path("suite.yaml").write_text(LISTED)
    suite = wb.load(".")
    first, second = suite.graders
    check_saves(suite, Edits(graders=(*graders(suite, first.spec() | {"name": "no"}), second)))
    assert Path("suite.yaml").read_text() == LISTED.replace("no]}", "no], name: 'no'}")


def test_removing_every_grader_keeps_the_comments():
    Path("suite.yaml").write_text(LISTED)
    check_saves(wb.load("."), Edits(graders=()))
    assert Path("suite.yaml").read_text().endswith("graders: []\n  # above\n  # beside\n")


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text + "[", "would not load"),
        (lambda text: text.replace("10.00", "10"), "the graders"),
    ],
)
def test_text_that_would_not_read_back_is_never_written(monkeypatch, damage, reason):
    Path("suite.yaml").write_text(LISTED.replace("[q]", "c.csv"))
    Path("c.csv").write_text("id,input\na,1\n")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    rewritten = suite_edits.rewritten
    monkeypatch.setattr(suite_edits, "rewritten", lambda *given: damage(rewritten(*given)))
    suite = wb.load(".")
    with pytest.raises(wb.InputError, match=f"nothing was saved.*{reason}.*edits are kept"):
        save_edits(suite, Edits(second_version(suite), {"a": {"expected": "x"}}))
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_suite_in_json_stays_json():
    keys = {"model": "local", "cases": ["q"], "variants": {"v1": "One."}, "params": {"stop": "7"}}
    Path("s.json").write_text(json.dumps(keys))
    suite = wb.load("s.json")
    save_edits(suite, Edits(second_version(suite)))
    assert json.loads(Path("s.json").read_text())["params"] == {"stop": "7"}


def test_a_last_block_with_no_line_break_gains_none():
    Path("suite.yaml").write_text(
        "model: local\ncases: [q]\nvariants:\n  v1:\n    user: |\n      Hi"
    )
    suite = wb.load(".")
    check_saves(suite, Edits(second_version(suite, "a\r\nb")))


def test_saving_keeps_a_functions_replies(write_suite):
    Path("m.py").write_text("def f(messages):\n    return 'a'\n")
    bench = wb.Workbench(write_suite(model="m.py:f"))
    bench.start()
    bench.wait()
    bench.save()
    assert list(bench.run.cells.status) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"id": "a", "input": "x"}\n{"id": "b", "input": "y"}\n'),
        ("a.jsonl", '[{"id": "a", "input": "x"}, {"id": "b", "input": "y"}]'),
    ],
)
def test_json_under_the_other_name_is_saved_in_its_own_form(name, text):
    Path(name).write_text(text)
    check_saves(
        load(name), Edits(corrected={"b": {"expected": "z"}}, cases=({"id": "c", "input": "w"},))
    )
    assert Path(name).read_text()[0] == text[0]
