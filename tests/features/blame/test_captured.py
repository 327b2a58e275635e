"""Blame on the prompts that an app's own code sends."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.support.agent_service import question_of, speaking, system_of
from tests.support.git import commit
from workbench.core.captured import replaced
from workbench.suite.overriding import replacements_for

APP = """\
from pathlib import Path
import httpx2

RULES = Path(__file__).with_name("rules.txt").read_text()


def answer(input):
    system = (
        "You repeat things. "
        f"The case is {input}. Keep every "
        "letter as it is. "
    ) + RULES
    tool = {"name": "find", "description": "Finds a word."}
    body = {
        "model": "m",
        "temperature": 0,
        "tools": [{"type": "function", "function": tool}],
        "messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": f"Here it comes. {input}"},
        ],
    }
    reply = httpx2.post("URL/chat/completions", json=body).json()
    return reply["choices"][0]["message"]["content"]
"""


def model(call):
    is_misled = "rhyme" in str(call.body).lower() or call.body["temperature"] > 1
    return "?" if is_misled or "every letter" not in system_of(call) else question_of(call)[-1]


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@pytest.fixture
def suite(write_suite, service):
    service.answer = speaking(model)
    Path("app.py").write_text(APP.replace("URL", service.url))
    Path("rules.txt").write_text("Be kind.\nBe brief.\n")
    file = write_suite(model=None, variants={"app": {"app": "app.py:answer"}})
    commit()
    edit("rules.txt", "Be kind.", "Be polite.")
    return file


BREAKING = {
    "a prompt's file": (
        "rules.txt",
        "Be brief.",
        "Be brief.\nRhyme.",
        "Rhyme.",
        "rules.txt, line 3",
    ),
    "split lines": (
        "app.py",
        "letter as",
        "rhyme as",
        "Keep every rhyme as it is.",
        "app.py, line 10",
    ),
    "a tool": ("app.py", "Finds a word.", "Finds a rhyme.", "Finds a rhyme.", "app.py, line 13"),
    "the user's turn": (
        "app.py",
        "it comes.",
        "is a rhyme.",
        "Here is a rhyme.",
        "app.py, line 20",
    ),
    "a param": ("app.py", 'ture": 0', 'ture": 2', "temperature: 2", "temperature: 0"),
}


@pytest.mark.parametrize("change", BREAKING)
def test_the_edit_is_named_with_its_place(suite, change):
    file, old, new, culprit, place = BREAKING[change]
    edit(file, old, new)
    blame = wb.blame(suite, against="HEAD")
    assert blame.culprits == {"a": [culprit], "b": [culprit]}
    assert place in blame.message
    assert "logic" not in blame.message
    assert blame.proposal["verdict"] == "pass"
    assert "polite" not in str(blame.proposal["override"])


def test_a_removed_sentence_is_named(suite):
    edit("app.py", 'Keep every "\n        "letter as it is. "', '"')
    blame = wb.blame(suite, against="HEAD")
    assert blame.culprits["a"] == ["Keep every letter as it is."]
    assert "removed" in blame.message


def test_logic_that_breaks_a_case_is_not_blamed_on_the_prompt(suite):
    edit("app.py", '["content"]', '["content"] + "!?x"')
    blame = wb.blame(suite, against="HEAD")
    assert blame.culprits["a"] == ["the app's code changed in its logic"]


def test_harmless_logic_is_mentioned_beside_the_guilty_sentence(suite):
    edit("app.py", '["content"]', '["content"] + " "')
    edit("rules.txt", "Be brief.", "Rhyme.")
    blame = wb.blame(suite, against="HEAD")
    assert blame.culprits["a"] == ["Rhyme."]
    assert "logic changed too" in blame.message


def test_two_overrides_are_compared_sentence_by_sentence(suite, write_suite):
    app = {"app": "app.py:answer"}
    override = {"replace": {"Be brief.": "Be short. Rhyme. Thanks."}}
    suite = write_suite(model=None, variants={"v1": app, "v2": app | {"override": override}})
    assert wb.blame(suite).culprits["a"] == ["Rhyme."]


TEXTS = st.lists(st.sampled_from(["A.", " A.", " B.", "\nC", " ", "\n", "好。", "d"])).map("".join)


@given(st.dictionaries(TEXTS.filter(bool), TEXTS, max_size=3))
def test_replacements_give_each_text_as_it_is_wanted(wanted):
    pairs = replacements_for(wanted)
    assert {text: replaced(text, pairs) for text in wanted} == wanted
    assert "" not in pairs


def test_code_that_cuts_the_input_is_one_edit_and_no_case_enters_the_proposal(suite):
    edit("app.py", "comes. {input}", "comes. {input[:-1]}")
    cases = [{"id": c, "input": f"Order {c}{c}{c.upper()}", "expected": c.upper()} for c in "ab"]
    keys = yaml.safe_load(suite.read_text()) | {"cases": cases}
    suite.write_text(yaml.safe_dump(keys))
    blame = wb.blame(suite, against="HEAD")
    assert blame.culprits == {key: ["the app's code changed in its logic"] for key in "ab"}
    assert "Order" not in str(blame.proposal)


ROUTER = """\
import httpx2

def ask(system, input):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": input}]
    reply = httpx2.post("URL/chat/completions", json={"model": "m", "messages": messages}).json()
    return reply["choices"][0]["message"]["content"]

def answer(input):
    if ask("You route questions. Hand them on.", input) != input:
        return "I cannot help."
    return ask("You answer questions about bills. Be exact.", input)
"""


def test_an_edit_is_found_in_a_prompt_that_another_edit_keeps_from_being_sent(write_suite, service):
    service.answer = speaking(lambda call: "?" if "Never" in system_of(call) else question_of(call))
    Path("app.py").write_text(ROUTER.replace("URL", service.url))
    suite = write_suite(model=None, variants={"app": {"app": "app.py:answer"}})
    commit()
    edit("app.py", "Hand them on.", "Hand them on. Never transfer.")
    edit("app.py", "Be exact.", "Be exact. Never refund.")
    blame = wb.blame(suite, against="HEAD")
    assert blame.culprits["a"] == ["Never transfer.", "Never refund."]
    assert "logic" not in blame.message
