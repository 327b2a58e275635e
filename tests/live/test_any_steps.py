"""Random steps by a user and by a colleague, checked against fresh computations."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

import workbench as wb
from tests.support.sessions import on_disk, opened, problems, run, suite_files, write
from workbench.live import cases, graders, saving, variants
from workbench.live.grader_form import texts_of
from workbench.live.variant_form import fields_of, judge_text
from workbench.suite.suite import altered

PROMPTS = {"p/v1.txt": "Terse.\n", "p/v2.txt": "Chatty.\n"}
LAYOUTS = [{"v1": {"system": "Terse."}, "v2": "Chatty."}, "p", list(PROMPTS)]


def users_steps(session, chance):
    pick = chance.choice
    state = session.editing
    case_id = pick(state.suite.cases).id
    name = pick(list(variants.pages(state)))
    column = pick(list(state.suite.variants))
    grader = pick(list(graders.forms(state)) or ["gone"])
    new_name = pick(["v1", "v2", "no", "a b", f"n{chance.randrange(99)}"])

    def type_in(field, *values):
        return lambda: variants.set_field(session, name, field, pick(values))

    def settle():
        for problem in state.resolved.problems[:1]:
            pick([saving.keep_mine, saving.discard])(session, problem.part, problem.key)

    return [
        lambda: session.pick(hidden=state.view.hidden ^ {column}),
        lambda: session.pick(off=state.view.off ^ {grader}),
        lambda: session.pick(tags=pick([(), ("x",), ("y",)]), baseline=pick([column, None])),
        *[type_in("system", "Terse.", "Loud.", "Error: #1\nTwo.", "", "{{ inptu }")] * 3,
        type_in("user", "Q: {{ input }}", ""),
        type_in("params", "temperature: 0.5", "", "temperature:"),
        type_in("messages", [["user", "Order #1: late"], ["assistant", "no"]], []),
        lambda: variants.add_copy(session, name, pick(["", new_name])),
        lambda: variants.keep_as_new(session, name, new_name),
        lambda: variants.rename(session, name, new_name),
        lambda: pick([variants.remove, variants.discard_edit])(session, name),
        lambda: variants.make_baseline(session, name),
        lambda: graders.add(session, pick(["regex", "exact", "length"])),
        lambda: graders.set_option(session, grader, "value", pick(["^(a|b", "^(a|b)", "no", ""])),
        lambda: graders.remove(session, grader),
        lambda: graders.set_judge(session, pick(["openai:j", "opnai", ""])),
        lambda: cases.set_field(session, case_id, "expected", pick(["007", "a, b", "So"])),
        lambda: cases.set_field(session, case_id, pick(["input", "tags"]), pick(["x", "y", "1,5"])),
        lambda: cases.remove(session, [case_id]),
        lambda: cases.paste(session, f"n{chance.randrange(99)}\tn\nm\tm\tx"),
        settle,
        lambda: run(session),
        lambda: run(session, column),
        session.undo,
        session.undo,
        session.redo,
    ]


def colleagues_steps(chance):
    number = chance.randrange(10**6)

    def change_variants(keys):
        listing = keys["variants"]
        if isinstance(listing, dict):
            listing.setdefault(chance.choice(["v3", "v4"]), "Theirs.")
            if "v2" in listing and keys.get("baseline") != "v2":
                listing[f"r{number}"] = listing.pop("v2")

    def append_to(path):
        path.write_text(f"{path.read_text().rstrip()}\nLine {number}.\n")

    rows = Path("cases.csv")
    return [
        lambda: on_disk(lambda keys: keys["graders"].append({"type": "length", "max": number})),
        lambda: on_disk(change_variants),
        lambda: append_to(chance.choice(sorted(Path("p").iterdir()))),
        lambda: rows.write_text(rows.read_text().replace("d,d,z", f"d,d,z{number}")),
    ]


def check_shown(session):
    """Compare the matrix with a separate run of what is picked, which may make no call."""
    state = session.state
    on = [each for key, each in state.resolved.graders.items() if key not in state.view.off]
    names = [name for name in state.suite.variants if name not in state.view.hidden]
    suite = altered(state.suite, graders=tuple(on))
    fresh = wb.run(suite, variants=names, tags=state.tags, max_cost=0, progress=False)
    assert session.run.matrix.to_dict() == fresh.matrix.to_dict()


def forms_of(session):
    """Give what the forms show of the variants, the graders, the cases and the baseline."""
    state = session.state
    return {
        "variants": {name: page.fields for name, page in variants.pages(state).items()},
        "graders": [graders.option_texts(state, key) for key in graders.forms(state)],
        "cases": [cases.texts_of(state, case.id) for case in state.suite.cases],
        "baseline": state.suite.baseline,
        "judge": graders.typed_judge(state),
    }


def check_saved(forms):
    saved = wb.load(".")
    assert {name: fields_of(each) for name, each in saved.variants.items()} == forms["variants"]
    for grader, texts in zip(saved.graders, forms["graders"], strict=True):
        assert texts_of(grader.spec()) == texts
    for case, texts in zip(saved.cases, forms["cases"], strict=True):
        assert (case.input, case.expected) == (texts["input"], texts["expected"])
    assert (saved.baseline, judge_text(saved.judge)) == (forms["baseline"], forms["judge"])


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_done_the_matrix_and_the_files_agree_with_the_forms(seed, suite, service):
    write(PROMPTS)
    on_disk(lambda keys: keys.update(variants=LAYOUTS[seed % len(LAYOUTS)]))
    chance = random.Random(seed)
    session = opened()
    saves = 0
    for step in range(1, 65):
        with suppress(wb.InputError):  # a refusal, which must leave all in order too
            chance.choice([*users_steps(session, chance), *colleagues_steps(chance)])()
        saving.follow_files(session)
        assert session.load_error == ""
        forms = forms_of(session)
        if chance.random() < 0.1:
            session = opened()
            assert forms_of(session) == forms
        check_shown(session)
        if step % 8:
            continue
        if problems(session):
            files = suite_files()
            with pytest.raises(wb.InputError, match="Fix or discard"):
                saving.save(session)
            assert suite_files() == files
            saving.discard(session)
        else:
            saving.save(session)
            saves += 1
            check_saved(forms)
            check_shown(session)
    assert saves
    assert len(service.calls) == len({json.dumps(call.body) for call in service.calls})
