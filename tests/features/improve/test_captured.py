"""The search for a better prompt in an app's own code."""

import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import assume, given, reject
from hypothesis import strategies as st

import workbench as wb
from tests.features.improve.test_improve import IDLE, RULE, adding, answer, cases
from tests.support.agent_service import CALL_COST, PRICE, question_of, speaking, system_of
from tests.support.service import failure
from tests.support.sessions import finish, opened
from workbench.core.captured import CapturedPrompt, Override
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.features.improve import screen
from workbench.features.improve.app_prompts import AppPrompts, CaseTraffic

APP = """\
import datetime
import httpx2
client = httpx2.Client()


def call(system, user):
    tool = {"name": "find", "description": "Finds a word."}
    body = {
        "model": "m",
        "tools": [{"type": "function", "function": tool}],
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
    }
    reply = client.post("URL/chat/completions", json=body).json()
    return reply["choices"][0]["message"]["content"]


def answer(input):
    system = (
        "You sort {{ words }} for us. "
        f"The case is {input} today. "
        "Say soft or LOUD."
    )
    return call(system, input)


def two_agents(input):
    call("You plan the work. Say soft or LOUD.", input)
    return answer(input)


def dated(input):
    return call(f"Say soft or LOUD.\\nIt is {datetime.datetime.now()}", input)


def all_varies(input):
    return call(f"Sort {input} now.", input)


def no_model(input):
    return "soft"
"""
VARIANT = {"app": "app.py:answer", "price": PRICE}


@pytest.fixture
def app_suite(write_suite, service):
    service.answer = speaking(lambda call: answer(system_of(call), question_of(call)))
    Path("app.py").write_text(APP.replace("URL", service.url))

    def write(function="answer", **keys):
        variant = VARIANT | {"app": f"app.py:{function}"} | keys
        return write_suite(model=None, cases=cases(), variants={"v1": variant})

    return write


def watched(writer, asked):
    def write(messages):
        asked.append(messages[-1]["content"])
        return writer(messages)

    return write


def test_the_edit_has_its_place_and_the_proposal_can_be_pasted(app_suite, write_suite, service):
    suite = app_suite()
    files = {file: file.read_bytes() for file in (suite, Path("app.py"))}
    asked = []
    result = wb.improve(suite, writer=watched(adding(f"{IDLE} {RULE}"), asked))
    assert result.improved
    assert result.diff == [f"system added: “{RULE}” in app.py, line 21"]
    replace = {"Say soft or LOUD.": f"Say soft or LOUD. {RULE}"}
    assert result.proposal == VARIANT | {"override": {"replace": replace}}
    assert {file: file.read_bytes() for file in files} == files
    shared = "You sort {{ words }} for us.\n{{ varying_text_1 }}\nSay soft or LOUD."
    assert asked[0].startswith(f"<prompt>{shared}</prompt>")
    assert "!" not in "".join(asked)
    assert result.calls == len(service.calls) + len(asked)
    assert "make them in the app" in result._repr_html_()

    entry = re.search(r"to `variants`:\n((?:  .*\n)+)", repr(result))[1]
    pasted = write_suite(model=None, cases=cases(), variants=yaml.safe_load(entry))
    run = wb.run(pasted)
    assert {cell.status for cell in run._cells} == {"pass"}
    assert run.calls == 0


def test_saving_adds_a_variant_and_leaves_the_code_alone(app_suite):
    suite = app_suite()
    code = Path("app.py").read_bytes()
    result = wb.improve(suite, writer=adding(RULE), save=True)
    assert yaml.safe_load(suite.read_text())["variants"][result.saved] == result.proposal
    assert Path("app.py").read_bytes() == code


def test_the_variants_own_override_stays(app_suite, service):
    own = {"Say soft": "Answer soft", "The case is": "It is"}
    suite = app_suite(override={"temperature": 0, "replace": own})
    result = wb.improve(suite, writer=adding(RULE))
    assert result.improved
    assert result.proposal["override"]["temperature"] == 0
    last = service.calls[-1]
    wanted = f"It is {question_of(last)} today. Answer soft or LOUD. {RULE}"
    assert system_of(last) == "You sort {{ words }} for us. " + wanted


def test_only_the_agent_that_was_rewritten_gets_the_edit(app_suite, service):
    result = wb.improve(app_suite("two_agents"), writer=adding(RULE))
    assert result.improved
    planning = {system_of(call) for call in service.calls if "plan" in system_of(call)}
    assert planning == {"You plan the work. Say soft or LOUD."}


@pytest.mark.parametrize("max_calls", [1, 30, 250])
def test_the_budget_counts_each_model_call(app_suite, service, max_calls):
    result = wb.improve(app_suite("two_agents"), writer=adding(RULE), max_calls=max_calls)
    assert len(service.calls) <= result.calls <= max_calls
    assert result.complete == (max_calls == 250)


def test_the_cap_counts_each_model_call(app_suite, service):
    result = wb.improve(
        app_suite("two_agents"), writer=service.model(price=PRICE), max_cost=10 * CALL_COST
    )
    assert 0 < len(service.calls) <= 11
    assert "cost cap" in result.message
    assert not result.complete


def test_a_timestamp_is_left_alone_and_pointed_out(app_suite):
    result = wb.improve(app_suite("dated"), writer=adding(RULE))
    assert result.improved
    assert result.proposal["override"]["replace"] == {
        "Say soft or LOUD.": f"Say soft or LOUD.\n{RULE}"
    }
    assert any("differs on every run" in warning for warning in result.warnings)


def test_a_tools_description_is_tuned(app_suite, service):
    def writer(messages):
        tools = {"find": f"Finds a word. {RULE}"}
        return json.dumps(json.loads(adding("")(messages)) | {"tools": tools})

    service.answer = speaking(lambda call: answer(str(call.body["tools"]), question_of(call)))
    result = wb.improve(app_suite(), writer=writer, edit="tools")
    assert result.diff == [f"tool find added: “{RULE}” in app.py, line 7"]
    assert result.improved


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (RULE, "drops or moves a placeholder"),
        ("You sort {{ words }} for us. {{ varying_text_1 }} Say soft or LOUD.", "changes nothing"),
    ],
)
def test_an_unfit_rewrite_is_discarded(app_suite, system, cause):
    result = wb.improve(app_suite(), writer=lambda messages: json.dumps({"system": system}))
    assert result.discarded == {cause: 6}


def test_a_rewrite_that_pastes_a_case_is_discarded(app_suite):
    every_answer = " ".join(f"{case['input']} is {case['expected']}." for case in cases())
    result = wb.improve(app_suite(), writer=adding(every_answer))
    assert result.discarded == {"pastes in a case": 6}


@pytest.mark.parametrize(
    ("keys", "message", "calls"),
    [
        ({"function": "no_model"}, "no model call that we could capture in 8 dev cases", 0),
        ({"capture": False, "price": None}, "only if its model calls are captured", 0),
        ({"function": "all_varies"}, "share no sentence", 12),
        ({"override": {"replace": {"Typo": "x"}}}, "`override` replaces", 40),
    ],
)
def test_an_app_with_nothing_to_tune_is_refused(app_suite, service, keys, message, calls):
    with pytest.raises(InputError, match=message):
        wb.improve(app_suite(**keys), writer=service.model())
    assert len(service.calls) == calls


def test_an_app_whose_calls_fail_gives_an_incomplete_result(app_suite, service):
    service.answer = lambda call: failure(400)
    result = wb.improve(app_suite(), writer=adding(RULE))
    assert not result.complete
    assert "model call failed" in result.message


def prompts_of(texts_for, override=None, **fields):
    traffic = []
    for number in range(12):
        own = {name: value(number) for name, value in fields.items()}
        prompts = [CapturedPrompt(system=(text,)) for text in texts_for(number)]
        traffic.append(CaseTraffic(Case(str(number), {"input": f"q{number}"} | own), prompts))
    return AppPrompts(traffic, override or Override())


def test_text_that_only_some_cases_share_is_not_tuned():
    prompts = prompts_of(
        lambda n: [f"The policy of shop {n % 2} is long.\nAnswer from the policy."]
    )
    assert prompts.draft("v1").system == "{{ varying_text_1 }}\nAnswer from the policy."


def test_a_prompt_that_is_a_field_of_several_cases_is_not_tuned():
    def persona(number):
        return f"You speak for customer {number % 2}."

    prompts = prompts_of(lambda n: [persona(n), "Check the answer."], persona=persona)
    assert prompts.draft("v1").system == "Check the answer."


def test_an_agent_that_only_some_cases_reach_is_tuned():
    prompts = prompts_of(lambda n: ["Route it."] + ["Refund it."] * (n % 3 == 0))
    draft = prompts.draft("v1")
    assert draft.system == "{{ prompt_1 }}\nRoute it.\n\n{{ prompt_2 }}\nRefund it."
    rewritten = draft.edited(system=draft.system.replace("Refund", "Repay"))
    assert prompts.override_for(rewritten).replace == {"Refund it.": "Repay it."}


def test_the_screen_shows_the_place_and_adds_the_proposal(app_suite, write_suite, service):
    def writer_or_model(call):
        if "<prompt>" in question_of(call):
            return adding(RULE)(call.messages)
        return answer(system_of(call), question_of(call))

    service.answer = speaking(writer_or_model)
    suite = write_suite(model=None, cases=cases(), variants={"v1": VARIANT}, judge=service.model())
    session = opened(suite)
    assert screen.obstacle(session, "v1") == ""
    screen.start(session, "v1")
    finish(session)
    shown = screen.improvement(session, "v1")
    assert shown["edits"] == [{"part": "system, in app.py, line 21", "old": "", "new": RULE}]
    assert shown["added_as"] == ""
    name = screen.add(session)
    assert RULE in str(session.editing.suite.variant(name).override.replace)
    assert screen.improvement(session, "v1")["added_as"] == name


def test_a_prompt_that_differs_at_each_step_is_one_prompt():
    prompts = prompts_of(lambda n: [f"Work it out. Step {step} of {n}." for step in (1, 2)])
    draft = prompts.draft("v1")
    assert draft.system == "Work it out.\n{{ varying_text_1 }}"
    rewritten = draft.edited(system=draft.system.replace("Work", "Think"))
    assert prompts.override_for(rewritten).replace == {"Work it out.": "Think it out."}


SENTENCES = ["Be brief.", "Be kind to them.", "Use the tools.", "Case {} is here.", "好。"]
TEMPLATES = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=5).map(" ".join)
OWN_PAIRS = st.dictionaries(st.sampled_from(["Be", "brief. Be", "is here. Use"]), st.just("X"))


@given(st.lists(TEMPLATES, min_size=1, max_size=3), OWN_PAIRS)
def test_an_override_changes_only_what_was_rewritten_in_a_new_case(templates, pairs):
    own = Override(replace=pairs)
    prompts = prompts_of(lambda n: [text.replace("{}", str(n)) for text in templates], own)
    draft = prompts.draft("v1")
    assume(prompts.prompts)
    assert prompts.override_for(draft) == own
    rewritten = draft.edited(system=draft.system.replace("kind", "NEW"))
    try:
        override = prompts.override_for(rewritten)
    except InputError:
        reject()
    assert "Case" not in str(override.replace)
    sent = [override.instruction(text.replace("{}", "99")) for text in templates]
    before = [own.instruction(text.replace("{}", "99")) for text in templates]
    assert [text.replace("NEW", "kind") for text in sent] == before
    assert ("NEW" in str(sent)) == ("NEW" in rewritten.system)
