"""The workbench's forms, driven as a browser would, against fresh computations."""

import json
import random
import threading
from pathlib import Path

import pytest
import yaml

import workbench as wb
from tests.support.service import failure
from tests.support.widget_user import User
from workbench.files.export import export_rows
from workbench.live.grader_form import texts_of
from workbench.live.variant_form import fields_of
from workbench.suite.suite import altered

CASES = "id,input,expected,tags\na,a,a,x\nb,b,b,x\nc,c,c,y\nd,d,z,y\n"


def styles(call):
    return {"Terse.": call.user, "Chatty.": f"So: {call.user}"}.get(call.system, call.user.upper())


@pytest.fixture
def suite(write_suite, service):
    service.answer = styles
    Path("cases.csv").write_text(CASES)
    variants = {"v1": {"system": "Terse."}, "v2": {"system": "Chatty."}}
    return write_suite(cases="cases.csv", variants=variants, graders=["contains"])


def on_disk(change):
    keys = yaml.safe_load(Path("suite.yaml").read_text())
    change(keys)
    Path("suite.yaml").write_text(yaml.safe_dump(keys, sort_keys=False))


def edit_row(old, new):
    Path("cases.csv").write_text(Path("cases.csv").read_text().replace(old, new))


def steps(user, chance):
    """Give the things that a user, or a colleague with the files, might do next."""
    pick = chance.choice
    case_ids = list(user.bench.run._matrix.cases)
    variant = pick(list(user.bench.run._matrix.case_results))
    number = chance.randrange(10**6)

    def tick(line):
        boxes = user.pickers.lines[line].children
        if boxes:
            [box] = chance.sample(boxes, 1)
            box.value = not box.value

    def add_grader():
        user.tab("Graders").kinds.value = pick(["regex", "exact", "length"])
        user.press(user.tab("Graders").adder)

    def add_case():
        user.type("New case", "input", f"n{number}")
        user.type("New case", "expected", pick(["n", ""]))
        user.press(user.tab("New case").buttons[1])

    def resolve():
        if problems := user.bar.problems.children:
            user.press(pick(problems[0].children[1:]))

    def rename(keys):
        if "v2" in keys["variants"] and keys.get("baseline") != "v2":
            keys["variants"][f"r{number}"] = keys["variants"].pop("v2")

    return [
        lambda: tick(pick(["variants", "graders", "tags"])),
        lambda: setattr(user.pickers.baseline, "value", variant),
        lambda: user.type(
            "Prompts", "system", pick(["Terse.", "Loud.", "Error: #1", "{{ inptu }"])
        ),
        lambda: user.type("Prompts", "params", pick(["temperature: 0.5", "", "temperature:"])),
        lambda: user.type("Prompts", "messages", [["user", "Order #1: late"], ["assistant", "no"]]),
        lambda: user.press(user.tab("Prompts").buttons[pick(["try", "promote", "discard"])]),
        add_grader,
        lambda: user.type("Graders", "value", pick(["^(a|b", "^(a|b)", "no", ""])),
        lambda: user.type("Graders", "max", "9"),
        lambda: user.press(user.tab("Graders").remove),
        lambda: user.act(do="expected", case=pick(case_ids), text=pick(["007", "a, b", "So"])),
        lambda: user.act(do=pick(["adopt", "remove"]), case=pick(case_ids), variant=variant),
        add_case,
        resolve,
        *(lambda name=name: user.press(name) for name in ("Run", "Undo", "Undo", "Reload")),
        lambda: on_disk(lambda keys: keys["graders"].append({"type": "length", "max": number})),
        lambda: on_disk(lambda keys: keys["variants"].setdefault(pick(["v3", "v4"]), "Theirs.")),
        lambda: on_disk(rename),
        lambda: edit_row("d,d,z", f"d,d,z{number}"),
    ]


def ticked(user, line, items):
    """Give the items whose boxes are ticked in one line of the pickers."""
    boxes = user.pickers.lines[line].children
    return [item for item, box in zip(items, boxes, strict=True) if box.value]


def check_shown(user):
    """Compare the screen with a separate run of what is picked, which may make no call."""
    suite = user.bench.suite
    graders = ticked(user, "graders", suite.graders)
    names = ticked(user, "variants", suite.variants)
    tags = [box.description for box in user.pickers.lines["tags"].children if box.value]
    suite = altered(suite, graders=tuple(graders), baseline=user.pickers.baseline.value)
    fresh = wb.run(suite, variants=names, tags=tags, max_cost=0, progress=False)

    drawn = json.loads(user.screen.grid.columns)
    codes = {"pass": "0", "fail": "1", "error": "2", "ungraded": "3", "pending": "4"}
    statuses = {name: "".join(fresh.matrix[name].map(codes)) for name in names}
    winners = [fresh.winner] if fresh.winner else []
    assert {column["name"]: column["statuses"] for column in drawn} == statuses
    assert json.loads(user.screen.grid.rows)["ids"] == list(fresh.matrix.index)
    assert [column["name"] for column in drawn if column["baseline"]] == [fresh.suite.baseline]
    assert [column["name"] for column in drawn if column["winner"]] == winners
    assert user.bar.buttons["Run"].disabled == bool(user.trouble)


def forms_of(user):
    """Give what the forms show of the variants, the graders, the cases and the baseline."""
    prompts = user.tab("Prompts")
    variants = {}
    for name in prompts.picker.options:
        prompts.picker.value = name
        variants[name] = {
            key: field.control.value for key, field in prompts.fields.items() if key != "config"
        }
    panel = user.tab("Graders")
    graders = []
    for _, key in panel.picker.options:
        panel.picker.value = key
        graders.append({name: field.control.value for name, field in panel.fields.items()})
    return {
        "variants": variants,
        "graders": graders,
        "expected": {case.id: case.expected for case in user.bench.suite.cases},
        "baseline": user.bench.suite.baseline,
    }


def forms_on_disk():
    """Give what `forms_of` should give for the suite as it is saved."""
    saved = wb.load(".")
    graders = []
    for grader in saved.graders:
        texts = texts_of(grader.spec())
        graders.append({name: text for name, text in texts.items() if name != "type"})
    return {
        "variants": {name: fields_of(variant) for name, variant in saved.variants.items()},
        "graders": graders,
        "expected": {case.id: case.expected for case in saved.cases},
        "baseline": saved.baseline,
    }


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_done_the_screen_and_the_files_agree_with_the_forms(seed, suite, service):
    on_disk(lambda keys: keys["model"].update(price={"input": 1, "output": 1}))
    chance = random.Random(seed)
    user = User()
    saves = 0
    for step in range(1, 49):
        act = chance.choice(steps(user, chance))
        act()
        if chance.random() < 0.1:
            user.press("Reload")
            before = forms_of(user)
            user = User()
            assert forms_of(user) == before
        check_shown(user)
        if step % 8 == 0:
            user.press("Reload")
            before = forms_of(user)
            files = (suite.read_bytes(), Path("cases.csv").read_bytes())
            if not user.save():
                assert files == (suite.read_bytes(), Path("cases.csv").read_bytes())
                assert user.trouble or not str(user.session.state.draft)
                user.press("Discard all")
                continue
            saves += 1
            assert forms_on_disk() == before
            check_shown(user)
    assert saves
    assert len(service.calls) == len({json.dumps(call.body) for call in service.calls})


@pytest.mark.parametrize(
    ("tab", "field", "text", "reason"),
    [
        ("Graders", "extract", "^(billing|bug", "not a valid regex"),
        ("Prompts", "user", "{{ inptu }}", "Did you mean"),
        ("Prompts", "user", "{{ inptu }", "is not closed"),
        ("Prompts", "model", "opnai:m", "is not a model"),
        ("Prompts", "params", "stop: [a", "line"),
        ("Prompts", "tools", "- description: no name", "name"),
    ],
)
def test_a_half_typed_value_is_marked_and_blocks_run_and_save(suite, tab, field, text, reason):
    user = User()
    before = suite.read_text()
    for end in range(1, len(text) + 1):
        user.type(tab, field, text[:end])
    assert reason in user.tab(tab).fields[field].notice.widget.value
    assert user.press("Run") is False
    assert user.press("Save") is False
    for call in user.bench.save, user.bench.start:
        with pytest.raises(wb.InputError, match=reason):
            call()
    assert User().tab(tab).fields[field].control.value == text
    assert suite.read_text() == before


def test_everything_of_a_variant_is_edited_tried_and_saved(suite, service):
    wb.run(suite)
    user = User()
    turns = [["user", "Order #123 is late"], ["assistant", "Error: disk full"]]
    model = service.model() | {"id": "openai:other"}
    for field, value in {
        "messages": turns,
        "model": json.dumps(model),
        "params": "seed: 7",
        "tools": "- {name: f, returns: x}",
    }.items():
        user.type("Prompts", field, value)
    Path("prompts").mkdir()
    Path("prompts/v3.txt").write_text("stray")
    user.type("Prompts", "system", "Loud.")
    user.press(user.tab("Prompts").buttons["try"])
    [call] = service.calls[8:]
    assert call.user == "d"
    assert call.body["model"] == "other"
    assert call.body["seed"] == 7
    assert user.save()
    saved = wb.load(".").variant("v3")
    assert [[message.role, message.content] for message in saved.messages] == turns
    assert saved.system == "Loud."
    assert list(saved.handlers) == ["f"]
    assert Path("prompts/v3.txt").read_text() == "stray"


def test_an_apps_config_is_edited_and_checked(write_suite):
    Path("a.py").write_text("def f(input, k):\n    return input * k\n")
    user = User(write_suite(variants={"v1": {"app": "a.py:f", "config": {"k": 2}}}))
    user.type("Prompts", "config", "kk: 1")
    assert "kk" in user.trouble
    user.type("Prompts", "config", "k: 1")
    user.press("Run")
    assert user.save() is True
    assert user.bench.run.winner == "v2"
    assert wb.load(".").variant("v2").config == {"k": 1}


def test_an_unticked_grader_is_saved_and_a_colleagues_work_is_merged(suite):
    user = User()
    user.pickers.lines["graders"].children[0].value = False
    user.type("Graders", "name", "mine")
    user.type("Prompts", "system", "Loud.")
    user.press(user.tab("Prompts").buttons["promote"])
    on_disk(lambda keys: keys["graders"].append("exact"))
    on_disk(lambda keys: keys["variants"].update(v3="Theirs.", renamed=keys["variants"].pop("v2")))
    assert user.save()
    saved = wb.load(".")
    assert [grader.label for grader in saved.graders] == ["mine", "exact"]
    assert saved.variant(saved.baseline).system == "Loud."
    assert saved.variant("v3").system == "Theirs."
    assert [grader.label for grader in user.bench.run.suite.graders] == ["exact"]


@pytest.mark.parametrize(
    ("choice", "expected"), [("Keep mine", "mine"), ("Discard this edit", "z")]
)
def test_a_correction_of_a_row_that_changed_is_a_conflict(suite, choice, expected):
    Path("cases.csv").write_text("input,expected\na,a\nd,z\n")
    user = User()
    user.act(do="expected", case=user.bench.suite.cases[1].id, text="mine")
    edit_row("d,z", "dd,z")
    assert not user.save()
    assert "its row now has 'dd'" in user.trouble
    user.press(user.way_out(choice))
    user.save()
    assert Path("cases.csv").read_text() == f"input,expected\na,a\ndd,{expected}\n"


@pytest.mark.parametrize("kind", ["csv", "jsonl", "xlsx"])
def test_cases_are_changed_in_any_file_or_refused_at_once(write_suite, kind):
    export_rows([{"Question": c, "Answer": c, "said": c} for c in "abc"], Path(f"t.{kind}"))
    columns = {"Question": "input", "Answer": "expected"}
    variants = {"old": {"recorded": "said"}, "v1": "Terse."}
    user = User(write_suite(cases=f"t.{kind}", columns=columns, variants=variants))
    first, second, _ = (case.id for case in user.bench.suite.cases)
    refusals = user.act(do="expected", case=first, text="007"), user.act(do="remove", case=second)
    assert ["never rewritten" in text for text in refusals] == [kind == "xlsx"] * 2
    user.type("New case", "input", "new")
    panel = user.tab("New case")
    user.press(panel.buttons[1])
    assert "Give its answer in said" in panel.problem.widget.value
    user.type("New case", "said", "x")
    user.press(panel.buttons[1])
    assert user.save()
    kept = ["a", "b"] if kind == "xlsx" else ["007"]
    assert [case.expected for case in wb.load(".").cases] == [*kept, "c", None]


def test_a_typed_input_is_tried_and_then_kept_for_free(suite, service):
    user = User()
    user.type("New case", "input", "q")
    panel = user.tab("New case")
    user.press(panel.buttons[0])
    assert [answer["output"] for answer in json.loads(panel.card.data)["answers"]] == ["q", "So: q"]
    user.type("New case", "expected", "So")
    assert panel.card.data == "null"
    user.press(panel.buttons[1])
    assert list(user.bench.run.matrix.iloc[-1]) == ["fail", "pass"]
    assert len(service.calls) == 2


def test_notes_are_stored_counted_and_exported(suite):
    wb.run(suite)
    user = User()
    for variant, label in ("v1", "Wrong key"), ("v2", "wrong KEY"):
        user.act(do="note", case="d", variant=variant, part="label", value=label)
    user.act(do="note", case="d", variant="v2", part="text", value="=look")
    assert json.loads(user.screen.grid.columns)[1]["groups"]["Label: Wrong key"] == [3]
    for run in user.bench.run, wb.run(suite), wb.history(suite).run(0):
        assert run.cells[["note", "failure_label"]].iloc[-1].tolist() == ["=look", "Wrong key"]
        assert run.to_dict()["failure_labels"] == {"Wrong key": {"v1": 1, "v2": 1}}
    on_disk(lambda keys: keys["variants"].update(v2="Loud."))
    assert wb.run(suite).to_dict()["failure_labels"] == {"Wrong key": {"v1": 1}}


def test_a_new_view_joins_the_run_under_way(suite, service):
    allowed = threading.Semaphore(0)
    service.answer = lambda call: allowed.acquire() and styles(call)
    User().bench.start()
    second = User()
    assert second.bar.buttons["Run"].disabled
    allowed.release(99)
    assert second.bench.wait().complete is True
    assert second.press("Run") is True
    assert len(service.calls) == 8


def test_a_verdict_shows_exactly_while_it_holds(suite):
    on_disk(lambda keys: keys["variants"].update(v0="Loud."))
    on_disk(lambda keys: keys["graders"].append({"type": "length", "max": 1}))
    user = User()
    user.pickers.lines["graders"].children[1].value = False
    user.tab("Gate").candidate.value = "v2"
    assert "Gate: pass" in user.gate()
    assert "leaves out the grader length" in user.verdict
    user.pickers.lines["variants"].children[2].value = False
    assert "Gate: pass" in user.verdict
    user.pickers.lines["variants"].children[2].value = True
    for control, other in (
        (user.tab("Gate").candidate, "v0"),
        (user.tab("Gate")._strict, True),
        (user.pickers.baseline, "v0"),
        (user.pickers.lines["graders"].children[1], True),
    ):
        usual = control.value
        control.value = other
        assert "Gate:" not in user.verdict + user.bench.run._repr_html_()
        control.value = usual
        assert "Gate: pass" in user.verdict
    user.act(do="expected", case="a", text="other")
    assert "Gate:" not in user.verdict


def test_errors_and_classes_outlast_a_pick_and_a_failing_judge_says_so(suite, service):
    def answer(call):
        if "Name the class" in call.system and works:
            return json.dumps({"reason": "", "class": "tone", "confidence": 1})
        if call.user == "c" or "JSON" in call.system:
            return failure(500, "melted")
        return styles(call)

    service.answer = answer
    works = False
    on_disk(lambda keys: keys.update(judge=keys["model"]))
    user = User()
    user.press("Run")
    panel = user.tab("Judge")
    user.press(panel._classify)
    assert "2 errors" in user.bar.status.widget.value
    assert "could not be classed" in user.bar.trouble.widget.value
    user.press(panel._compare)
    assert "Cannot tell" in panel._shown.value
    works = True
    user.press(panel._classify)
    user.pickers.lines["tags"].children[1].value = True
    cells = user.bench.run.cells
    assert list(cells.failure_class.fillna(cells.status)) == ["error", "tone"] * 2
    assert "melted" in cells.reason[0]


def test_undo_goes_back_to_what_was_tried_and_notes_follow_a_renamed_draft(suite):
    user = User()
    user.type("Prompts", "system", "Tried.")
    user.press("Run")
    user.act(do="note", case="a", variant="v3", part="text", value="mine")
    user.type("Prompts", "system", "Tried. More.")
    user.press("Undo")
    user.type("Graders", "name", "mine")
    on_disk(lambda keys: keys["variants"].update(v3="Tried. Theirs."))
    on_disk(lambda keys: keys.update(graders=[{"type": "contains", "weight": 2}]))
    user.press("Reload")
    user.press(user.way_out("Keep mine"))
    user.press("Run")
    assert list(user.bench.run.cells.query("note == 'mine'").variant) == ["v4"]
    assert [(grader.name, grader.weight) for grader in user.bench.suite.graders] == [("mine", 2)]
