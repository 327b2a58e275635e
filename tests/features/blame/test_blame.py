"""Blame finds the edits between two prompts, and names those that broke a case."""

from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

import workbench as wb
from benchmarks.blame import RULES, simulate
from tests.support.suites import recorded_suite
from workbench.core.messages import Message
from workbench.core.variant import PromptVariant
from workbench.features.blame.prompt_edits import PromptEdits

OLD = "Be brief."
NEW = " ".join(["Be brief.", *RULES])

bits = st.sampled_from(
    ["One.", "Two!", "三。", "1. ", "2. ", "Q: a", "A: b", " ", "\n", "\n\n", "\r", "{{ x }}"]
)
texts = st.lists(bits | st.text(max_size=3), max_size=12).map("".join)
turns = st.builds(
    Message, st.sampled_from(["user", "assistant", "system"]), st.sampled_from(["a", "b", ""])
)
variants = st.builds(
    PromptVariant,
    st.just("v"),
    system=st.none() | texts,
    messages=st.lists(turns, max_size=5).map(tuple),
    user=st.none() | texts,
    params=st.dictionaries(st.sampled_from(["seed", "top_p"]), st.integers(0, 1)),
)


@settings(max_examples=400)
@given(variants, variants)
@example(PromptVariant("v", system="One.1. One."), PromptVariant("v", system=" One."))
def test_no_edits_give_the_baseline_and_all_give_the_candidate(old, new):
    edits = PromptEdits(old, new)
    for applied, wanted in (((), old), (range(len(edits.edits)), new)):
        assert edits.apply(applied).turns == wanted.turns
        assert edits.apply(applied).params == wanted.params
    assert PromptEdits(new, new).edits == []


@given(
    st.lists(st.sampled_from(["kept", "added", "removed"]), max_size=8),
    st.sampled_from([" ", "\n"]),
    st.randoms(),
)
def test_any_subset_changes_just_its_own_sentences(fates, gap, dice):
    sentences = [f"Word{i}." for i in range(len(fates))]
    fate_of = dict(zip(sentences, fates, strict=True))
    old = gap.join(sentence for sentence in sentences if fate_of[sentence] != "added")
    new = gap.join(sentence for sentence in sentences if fate_of[sentence] != "removed")
    edits = PromptEdits(PromptVariant("a", system=old), PromptVariant("b", system=new))
    applied = {i for i in range(len(edits.edits)) if dice.random() < 0.5}
    wanted = set(old.split())
    for edit in (edits.edits[i] for i in applied):
        wanted = (wanted - {edit.old}) | {edit.new} - {""}
    assert sorted((edits.apply(applied).system or "").split()) == sorted(wanted)


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        (
            "Be kind. Use e.g. 2.5 words. Stop.",
            "Be kind. Use e.g. 3 words. Stop. Smile.",
            ["Use e.g. 3 words.", "Smile."],
        ),
        ("你是客服。请简短。", "你是客服。不要道歉！请简短。用中文。", ["不要道歉！", "用中文。"]),
        ("1. Aa\n2. Bb\n3. Cc", "1. Aa\n2. New one\n3. Bb\n4. Cc", ["2. New one"]),
        ("Q: a\nA: b\n\nGo.", "Q: a\nA: b\n\nQ: c. d\nA: e\n\nGo.", ["Q: c. d\nA: e"]),
        ("First. Keep.", "Keep.", ["First."]),
    ],
)
def test_edits_are_what_a_person_would_name(old, new, found):
    edits = PromptEdits(PromptVariant("a", system=old), PromptVariant("b", system=new)).edits
    assert [edit.text for edit in edits] == found


def blamed(fails, cases="c", **options):
    """Run blame on a model that is wrong wherever `fails` says so.

    `fails` is given the letters of the rules in the prompt, and the case.
    """

    async def model(messages):
        rules = {rule[-2] for rule in RULES if rule in messages[0]["content"]}
        return "no" if fails(rules, messages[1]["content"]) else "yes"

    listed = [
        {"id": c, "input": c, "expected": "yes", "split": "holdout" if c == "h" else "dev"}
        for c in cases
    ]
    return wb.blame(
        wb.Suite(cases=listed, variants=[OLD, NEW], model=model), progress=False, **options
    )


def letters(result, case="c"):
    return "".join(text[-2] for text in result.culprits.get(case, ()))


@pytest.mark.parametrize("guilty", "AFHIP")
def test_one_guilty_edit_in_sixteen(guilty):
    result = blamed(lambda rules, _: guilty in rules)
    assert letters(result) == guilty
    assert result.probes["c"] <= 12
    assert result.proposal["system"] == NEW.replace(f" Follow rule {guilty}.", "")
    assert result.proposal["regressed"] == []
    assert result.proposal["verdict"] == "pass"


@pytest.mark.parametrize("pair", ["AP", "HI", "CD", "OP"])
def test_two_together_and_two_apart(pair):
    together = blamed(lambda rules, _: all(letter in rules for letter in pair))
    apart = blamed(lambda rules, _: any(letter in rules for letter in pair))
    assert letters(together) == letters(apart) == pair
    assert together.probes["c"] <= 40
    assert "together" in together.message
    assert "and also by" in apart.message


@pytest.mark.slow
def test_a_simulation_with_ten_percent_noise():
    outcomes = simulate(250)
    searched = outcomes.total() - outcomes["the gate saw no regression"]
    assert searched > 180
    assert outcomes["right"] >= 0.9 * searched
    assert outcomes["wrong"] <= 0.02 * searched


@pytest.mark.slow
def test_repeats_uncover_the_breaks_that_noise_hides():
    outcomes = simulate(200, repeats=3)
    assert outcomes["right"] >= 0.9 * outcomes.total()
    assert outcomes["wrong"] <= 0.02 * outcomes.total()


def test_trades_credit_and_the_holdout():
    seen = set()

    def fails(rules, case):
        seen.add(case)
        failing = {
            "c": "B" in rules,
            "d": "B" not in rules,
            "e": "K" not in rules,
            "h": "C" in rules,
        }
        return failing[case]

    result = blamed(fails, cases="cdeh")
    assert result.trades == [{"edit": RULES[1], "breaks": ["c"], "fixes": ["d"]}]
    assert result.proposal["fixed"] == ["e"]
    assert result.proposal["lost"] == ["d"]
    assert seen == set("cde")
    assert blamed(fails, cases="cde", credit=True).credits == {"d": [RULES[1]], "e": [RULES[10]]}


@pytest.fixture
def suite(write_suite, service):
    service.answer = lambda call: "x" if call.user == "b" and RULES[4] in call.system else call.user
    return write_suite(
        variants={"v1": OLD, "v2": NEW}, model=service.model(price={"input": 100, "output": 100})
    )


def test_probes_are_stored_and_the_cap_holds(suite, command):
    capped = command("blame", suite, "--json", "--max-cost", 0.19)
    assert capped.code == 3
    assert capped.json["culprits"] == {}
    assert capped.json["calls"] == 17
    assert "needs about 11 more calls" in capped.err
    assert "could not tell" in capped.json["undecided"]["b"]
    assert command("blame", suite, "--json").json["culprits"] == {"b": [RULES[4]]}
    assert wb.blame(suite).calls == 0
    assert command("gate", suite, "--blame", "--markdown", "s.md").code == 1
    assert f"system added: “{RULES[4]}”" in Path("s.md").read_text(encoding="utf-8")


def test_a_param_or_an_example_can_be_guilty(write_suite, service):
    def answer(call):
        broken_by_param = call.user == "a" and "seed" in call.body
        broken_by_example = call.user == "b" and len(call.messages) > 2
        return "x" if broken_by_param or broken_by_example else call.user

    service.answer = answer
    new = {"system": OLD, "params": {"seed": 1}, "messages": [{"user": "q", "assistant": "r"}]}
    result = wb.blame(write_suite(variants={"v1": OLD, "v2": new}))
    assert result.culprits == {"a": ["seed: 1"], "b": ["user: q\nassistant: r"]}


def test_nothing_to_blame_makes_no_calls(write_suite, service):
    wb.run(write_suite(variants=[OLD, NEW]))
    service.calls.clear()
    functions = wb.Suite(cases=["q"], variants={"a": lambda m: 1 / 0, "b": lambda m: 2 / 0})
    for suite, words in (
        (wb.load("."), "No dev case regressed"),
        (recorded_suite(v1="p", v2="f"), "is recorded"),
        (functions, "Python functions"),
        (write_suite(variants=[OLD, "Quite another text. Wholly new."]), "total rewrite"),
    ):
        result = wb.blame(suite)
        assert words in result.message
        assert result.calls == 0
        assert result.culprits == {}
    assert service.calls == []


@pytest.mark.xdist_group("lab")
def test_why_in_the_workbench(notebook, page, suite):
    wb.run(suite)
    lab = notebook('import workbench as wb\nbench = wb.Workbench(".")\nbench')
    lab.cell("v2", "b").click()
    lab.button("Why?").dblclick()
    why = lab.open_case.get_by_role("region", name="Why it broke")
    expect(why).to_contain_text("One edit broke this case")
    expect(why).to_contain_text(f"+ {RULES[4]}")
    expect(lab.app.get_by_role("alert")).to_have_count(0)
    lab.button("Try without it").dblclick()
    expect(lab.cell("v3", "b")).to_have_attribute("data-status", "pass")
    lab.button("Save").click()
    expect(lab.app).to_contain_text("Saved v3.txt")
    assert list(wb.load(".").variants) == ["v1", "v2", "v3"]
    assert wb.load(".").variant("v3").system == NEW.replace(f" {RULES[4]}", "")
