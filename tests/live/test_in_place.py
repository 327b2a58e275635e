"""Save writes over what was edited, in every layout, and changes nothing else."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.sessions import (
    gate,
    on_disk,
    opened,
    problems,
    run,
    suite_files,
    write,
)
from workbench.live import saving, variants
from workbench.live.annotating import annotate
from workbench.ui import header, prompt_models

HEAD = "model: openai:m  # ours\ncases: [q]\n"
PROMPT = "One.\nTwo.\nThree.\n"


def edit(session, name, field, old, new):
    text = variants.page_of(session.editing, name).fields[field]
    assert old in text
    variants.set_field(session, name, field, text.replace(old, new))


@pytest.mark.parametrize(
    "listing",
    [
        "\n  v1: One. Two.  # why\n  v2: Other.",
        " {v1: {system: One. Two.}, v2: Other.}",
        "\n  - One. Two.\n  - Other.",
        "\n  - {name: v1, system: One. Two.}",
        "\n  v1: |\n    One.\n    Two.\n\n    Three.\n\n  v2: Other.",
        "\n  v1:\n    system: |-  # why\n        One.\n          Two.\n    # more\n    extract: x",
        "\n  v1:\n    system: >\n      One.\n      And Two. and\n      so on.\n\n      Three.",
        "\n  - |\n    One.\n    Two.",
        " p",
        " [p/v1.txt, p/v2.md]",
        " {v1: p/v1.txt}",
        " {v1: {file: p/v1.txt, params: {seed: 1}}}",
        " {v1: {system: {file: p/v1.txt}, user: 'Q {{ input }}'}}",
        " p\nsweep: {temperature: [0, 1]}",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_edited_line_changes(listing, line_end):
    files = {"suite.yaml": f"{HEAD}variants:{listing}\n", "p/v1.txt": PROMPT, "p/v2.md": "Other."}
    write({name: text.replace("\n", line_end) for name, text in files.items()})
    before = suite_files()
    session = opened()
    edit(session, next(iter(session.state.saved.variants)), "system", "Two.", "Deux.")
    [written] = saving.save(session)
    name = written.relative_to(Path.cwd()).as_posix()
    assert suite_files() == before | {name: before[name].replace("Two.", "Deux.")}
    assert list(session.state.suite.variants) == list(wb.load(".").variants)
    assert str(session.state.draft) == ""


@pytest.mark.parametrize(
    ("keys", "field", "value", "old", "new"),
    [
        ("variants: {v1: A.}", "model", "local", "openai:m", "local"),
        ("variants: p", "params", "seed: 1", "variants: p", "variants: p\nparams: {seed: 1}"),
        ("variants: {v1: A., v2: B.}", "model", "local", "A.", "{system: A., model: local}"),
        (
            "params: {seed: 1, top_p: 0.50}\nvariants:\n  v1: {system: A.}\n  v2: B.",
            *("params", "top_p: 0.50", "A.}", "A., params: {seed: null}}"),
        ),
        (
            "variants:\n  v1:\n    params:\n      seed: 1  # why\n      top_p: 0.50\n  v2: B.",
            *("params", "seed: 2\ntop_p: 0.50", "seed: 1", "seed: 2"),
        ),
        (
            "variants:\n  v1:\n    messages:\n      - {user: Q, assistant: A}",
            *("messages", [["user", "Q"], ["assistant", "B"]], "assistant: A", "assistant: B"),
        ),
        (
            "variants:\n  v1:\n    messages:\n      - {user: Q}\n      - {assistant: A}",
            *("messages", [["assistant", "A"]], "      - {user: Q}\n", ""),
        ),
        (
            "variants:\n  v1:\n    tools:\n      - {name: f, returns: x}",
            *("tools", "- {name: f, returns: z}", "returns: x", "returns: z"),
        ),
        ("variants:\n  v1: {app: 'a.py:f', config: {k: 2}}", "config", "k: 3", "k: 2", "k: 3"),
        (
            "variants:\n  v1:\n    system: A.  # why",
            "system",
            "A.\nB.",
            "A.  # why",
            "|-  # why\n      A.\n      B.",
        ),
        (
            "variants:\n  v1: &a {system: A.}\n  v2: *a",
            "system",
            "B.",
            "A.}\n  v2: *a",
            "B.}\n  v2: {system: A.}",
        ),
    ],
)
def test_each_field_is_written_where_it_was_and_changes_no_other_variant(
    keys, field, value, old, new
):
    text = f"{HEAD}{keys}\n"
    write({"suite.yaml": text, "p/v1.txt": "A.", "a.py": "def f(input, k):\n    return input\n"})
    session = opened()
    variants.set_field(session, "v1", field, value)
    assert saving.save(session) == [Path("suite.yaml").absolute()]
    assert Path("suite.yaml").read_text() == text.replace(old, new)


def test_a_file_that_two_variants_share_stays_as_it_is_for_the_other():
    write({"suite.yaml": HEAD + "variants: {v1: s.txt, v2: s.txt}\n", "s.txt": "A.\n"})
    session = opened()
    variants.set_field(session, "v1", "system", "B.")
    saving.save(session)
    assert [variant.system for variant in wb.load(".").variants.values()] == ["B.", "A."]


def test_a_prompt_file_keeps_its_role_when_it_starts_to_use_the_input():
    write({"suite.yaml": HEAD + "variants: p\n", "p/v1.txt": "A.\n"})
    session = opened()
    variants.set_field(session, "v1", "system", "On {{ input }}.")
    saving.save(session)
    assert Path("p/v1.txt").read_text() == "On {{ input }}.\n"
    assert wb.load(".").variant("v1").system == "On {{ input }}."


def test_an_edit_is_a_column_whose_replies_and_notes_outlast_save(suite, service):
    session = opened()
    variants.set_field(session, "v1", "system", "Loud.")
    assert list(run(session).matrix) == ["v1", "v2", "v1 (edited)"]
    assert session.state.pair == ("v1", "v1 (edited)")
    assert "v1 (edited)" in str(gate(session))
    annotate(session, "v1 (edited)", "a", note="mine")
    session.pick(candidate="v1 (edited)")
    calls = len(service.calls)
    saving.save(session)
    assert list(run(session).matrix) == ["v1", "v2"]
    assert len(service.calls) == calls
    assert list(wb.run(suite).cells.query("note == 'mine'").variant) == ["v1"]


def test_an_edit_that_is_typed_back_disappears(suite):
    session = opened()
    variants.set_field(session, "v1", "system", "Loud.")
    variants.set_field(session, "v1 (edited)", "system", "Terse.")
    assert list(session.run.matrix) == ["v1", "v2"]
    assert not session.can_undo


def test_the_only_prompt_of_a_folder_is_gated_against_its_edit(write_suite):
    write({"p/polite.txt": "A.\n"})
    session = opened(write_suite(variants="p"))
    variants.set_field(session, "polite", "system", "B.")
    assert gate(session).verdict == "pass"


def test_an_edit_is_kept_as_a_new_variant_with_its_notes(suite):
    session = opened()
    variants.set_field(session, "v1", "system", "Loud.")
    run(session)
    annotate(session, "v1 (edited)", "a", note="mine")
    for name in "V2", "../x", "a@b", "", "v1 (edited)":
        with pytest.raises(wb.InputError, match="name"):
            variants.keep_as_new(session, "v1", name)
    variants.keep_as_new(session, "v1", "loud")
    variants.rename(session, "loud", "louder")
    saving.save(session)
    systems = {name: variant.system for name, variant in wb.load(".").variants.items()}
    assert systems == {"v1": "Terse.", "v2": "Chatty.", "louder": "Loud."}
    assert list(session.run.cells.query("note == 'mine'").variant) == ["louder"]


def test_a_copy_has_its_own_file_so_that_its_source_is_still_edited_in_place():
    write({"suite.yaml": HEAD + "variants: {v1: {system: {file: s.txt}}}\n", "s.txt": "A.\n"})
    session = opened()
    assert variants.add_copy(session, "v1") == "v2"
    like = session.state.saved.variant("v1").edited(system="Like.")
    variants.add_copy(session, "v1", "better", like=like)
    variants.set_field(session, "v1", "system", "B.")
    saving.save(session)
    assert Path("s.txt").read_text() == "B.\n"
    assert [each.system for each in wb.load(".").variants.values()] == ["B.", "A.", "Like."]


LISTINGS = ["p", "[p/v1.txt, p/v2.txt, p/v3.txt]", "[A., B., C.]", "{v1: A., v2: B., v3: C.}"]


@pytest.mark.parametrize("listing", LISTINGS)
def test_variants_are_renamed_swapped_and_removed_and_the_baseline_follows(listing):
    prompts = {f"p/v{number}.txt": text for number, text in enumerate(["A.", "B.", "C."], 1)}
    write({"suite.yaml": f"{HEAD}variants: {listing}\n", **prompts})
    session = opened()
    variants.remove(session, "v2")
    variants.rename(session, "v1", "zed")
    variants.rename(session, "v3", "v2")
    variants.set_field(session, "zed", "system", "Z.")
    variants.add_copy(session, "v2", "v1")
    assert header.changes(session)["files"]
    saving.save(session)
    saved = wb.load(".")
    systems = {name: variant.system for name, variant in saved.variants.items()}
    assert systems == {"zed": "Z.", "v2": "C.", "v1": "C."}
    assert saved.baseline == "zed"
    if listing == "p":
        assert sorted(path.name for path in Path("p").iterdir()) == ["v1.txt", "v2.txt", "zed.txt"]


def test_a_renamed_key_stays_in_its_place_with_its_notes_and_picks(suite):
    suite.write_text(suite.read_text().replace("v1:", "v1:  # why") + "baseline: v1\n")
    before = suite.read_text()
    session = opened()
    run(session)
    annotate(session, "v1", "a", note="mine")
    session.pick(baseline="v1")
    variants.rename(session, "v1", "terse")
    assert session.state.view.baseline == "terse"
    assert list(session.run.cells.query("note == 'mine'").variant) == ["terse"]
    assert list(wb.run(suite).cells.query("note == 'mine'").variant) == ["v1"]
    saving.save(session)
    assert suite.read_text() == before.replace(" v1", " terse")
    assert list(wb.run(suite).cells.query("note == 'mine'").variant) == ["terse"]


def test_the_last_variant_stays(suite):
    session = opened()
    variants.remove(session, "v1")
    with pytest.raises(wb.InputError, match="needs a variant"):
        variants.remove(session, "v2")
    assert session.state.suite.baseline == "v2"


def test_an_edit_of_a_swept_prompt_has_a_column_for_each_setting(suite):
    sweep = {"temperature": [0, 1], "exclude": [{"prompt": "v2", "temperature": 1}]}
    on_disk(lambda keys: keys.update(sweep=sweep))
    session = opened()
    variants.set_field(session, "v1@temperature=0", "params", "temperature: 0\nseed: 5")
    variants.set_field(session, "v1@temperature=1", "system", "Loud.")
    variants.rename(session, "v2@temperature=0", "chatty")
    matrix = session.run._matrix
    for column in "v1@temperature=0", "v1@temperature=1":
        assert matrix.baseline_of(f"{column} (edited)") == column
    saving.save(session)
    saved = wb.load(".").variants
    assert list(saved) == ["v1@temperature=0", "v1@temperature=1", "chatty@temperature=0"]
    assert saved["v1@temperature=1"].params == {"temperature": 1, "seed": 5}
    assert saved["v1@temperature=0"].system == "Loud."


def test_another_model_in_a_sweep_is_named_and_can_only_be_saved_as_new(suite, service):
    on_disk(lambda keys: keys.update(sweep={"model": [service.model(name=n) for n in "ab"]}))
    session = opened()
    source = "v1@model=openai-chat:a"
    variants.set_field(session, source, "model", json.dumps(service.model(name="c")))
    column = variants.page_of(session.state, source).column
    assert column == "v1@model=openai-chat:c (edited)"
    assert run(session, column).summary.model[column] == "openai-chat:c"
    assert "Save it as a new variant" in problems(session)[0]
    assert session.state.left_out == ""
    variants.keep_as_new(session, column, "third")
    assert session.run.summary.model["third"] == "openai-chat:c"
    saving.save(session)
    assert wb.load(".").variant("third").model.name == "c"


def test_everything_of_a_variant_is_edited_tried_and_saved(suite, service):
    session = opened()
    turns = [["user", "Order #123 is late"], ["assistant", "Error: disk full"]]
    fields = {
        "messages": turns,
        "model": json.dumps(service.model(name="other")),
        "params": "seed: 7",
        "tools": "- {name: f, returns: x}",
        "system": "Loud.",
    }
    write({"prompts/v3.txt": "stray"})
    for name in variants.add_copy(session, "v2"), "v1":
        for field, value in fields.items():
            variants.set_field(session, name, field, value)
    session.start(["v3"], ["d"])
    session.background.wait()
    [call] = service.calls
    assert (call.user, call.body["model"], call.body["seed"]) == ("d", "other", 7)
    saving.save(session)
    saved = wb.load(".")
    assert saved.variant("v1").version == saved.variant("v3").version
    assert [[turn.role, turn.content] for turn in saved.variant("v3").messages] == turns
    assert list(saved.variant("v3").handlers) == ["f"]
    assert Path("prompts/v3.txt").read_text() == "stray"


def test_an_apps_config_is_checked_and_its_answers_outlast_save(write_suite):
    write({"a.py": "def f(input, k):\n    return input * k\n"})
    session = opened(write_suite(variants={"v1": {"app": "a.py:f", "config": {"k": 2}}}))
    variants.set_field(session, "v1", "config", "kk: 1")
    assert "kk" in problems(session)[0]
    variants.set_field(session, "v1", "config", "k: 1")
    assert run(session).winner == "v1 (edited)"
    saving.save(session)
    assert list(session.run.matrix.v1) == ["pass", "pass"]


SHARED = """model: {id: 'openai-chat:small', base_url: 'http://127.0.0.1:9/v1'}
cases: [{input: q, expected: card_arrival}]
variants: prompts
graders:
  - type: label
    labels: &labels [card_arrival, change_pin]
params:
  max_tokens: 9
  schema: {type: object, properties: {label: {type: string, enum: *labels}}, required: [label]}
"""


@pytest.mark.parametrize("is_new", [True, False])
def test_a_variant_states_only_what_differs_from_the_suite(is_new):
    write({"suite.yaml": SHARED, "prompts/v1.txt": PROMPT})
    if not is_new:
        write({"prompts/v2.txt": PROMPT})
    session = opened()
    if is_new:
        variants.add_copy(session, "v1")
    params = variants.page_of(session.state, "v2").fields["params"]
    variants.set_field(session, "v2", "params", params.replace("max_tokens: 9", "temperature: 0.3"))
    prompt_models.choose_id(session, "v2", "openai-chat:big")
    saving.save(session)
    lines = Path("suite.yaml").read_text().splitlines()
    assert [line for line in SHARED.splitlines() if line not in lines] == ["variants: prompts"]
    assert set(lines) - set(SHARED.splitlines()) == {
        "variants:",
        "  v1: {file: prompts/v1.txt}",
        "  v2:",
        "    system: {file: prompts/v2.txt}" if is_new else "    file: prompts/v2.txt",
        "    model: {id: 'openai-chat:big', base_url: 'http://127.0.0.1:9/v1'}",
        "    params: {max_tokens: null, temperature: 0.3}",
    }
