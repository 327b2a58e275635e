"""The search for a better prompt, with scripted writers and models."""

import json
import random
import re
from pathlib import Path

import pytest

import workbench as wb
from tests.support.service import failure
from tests.support.sessions import finish, opened, run
from workbench.features.improve import screen
from workbench.features.improve.splits import split_cases
from workbench.live import variants
from workbench.live.annotating import annotate
from workbench.live.open_session import open_session

RULE = "Shout the odd ones."
IDLE = "Be kind."


def cases(size=60, **more):
    """Odd cases expect LOUD. Every third is held out, and only those have a "!" and a secret."""
    rows = []
    for number in range(size):
        expected = "LOUD" if number % 2 else "soft"
        row = {"id": f"c{number}", "input": f"word {number}", "expected": expected}
        if number % 3 == 0:
            row["input"] += "!"
            row |= {"split": "holdout", "name": "secret"}
        rows.append(row | more)
    return rows


def answer(system, user):
    """A model that gets the odd cases right only if its prompt has the RULE."""
    if RULE in system and int(re.search(r"\d+", user)[0]) % 2:
        return "LOUD"
    return "soft"


def model(messages):
    return answer(messages[0]["content"], messages[-1]["content"])


def adding(text):
    """A writer that adds this text to the prompt that it is shown."""

    def writer(messages):
        asked = "".join(message["content"] for message in messages)
        prompt = re.search("<prompt>(.*?)</prompt>", asked, re.S)[1]
        return json.dumps({"reason": "A rule is missing.", "system": f"{prompt} {text}"})

    return writer


@pytest.fixture
def suite(write_suite, service):
    def writer_or_model(call):
        if "<prompt>" in call.user:
            return adding(f"{IDLE} {RULE}")(call.messages)
        return answer(call.system, call.user)

    service.answer = writer_or_model
    return write_suite(cases=cases(), variants={"v1": "Say soft or LOUD."}, judge=service.model())


def test_the_writer_reads_review_notes_and_modes(suite, service):
    review = wb.Review(wb.run(suite), "model", queue="all")
    for item in review.queue.item:
        review.rate(item, note="odd is loud", mode="too quiet")
    wb.improve(suite)
    assert any("too quiet: odd is loud" in call.user for call in service.calls)


def test_it_finds_the_rule_drops_the_rest_and_saves_a_new_variant(suite, service, command):
    wb.run(suite)
    annotate(opened(), "v1", "c1", note="odd is loud")
    result = command("improve", suite, "--save", "--json").json
    assert result["improved"] is True
    assert result["proposal"]["system"] == f"Say soft or LOUD. {RULE}"
    assert result["holdout_gain"] == 0.5
    assert result["regressed"] == []
    assert result["saved"] == "v2"
    assert IDLE in result["steps"][0]["removed"][0]
    assert result["calls"] == len(service.calls) - 40
    assert [v.system for v in wb.load(".").variants.values()] == [
        "Say soft or LOUD.",
        result["proposal"]["system"],
    ]
    written = json.dumps([call.body for call in service.calls if "<prompt>" in call.user])
    assert "odd is loud" in written
    assert "!" not in written
    assert "secret" not in written
    assert not any("!" in json.dumps(call.messages[:-1]) for call in service.calls)
    held = [(call.system, call.user) for call in service.calls if call.user.endswith("!")]
    assert len(held) == len(set(held)) == 40
    again = wb.improve(suite, variant="v1")
    assert again.calls == 0
    assert again.holdout["uses"] == 1
    assert RULE in again._repr_html_()
    assert again.save() == "v2"
    assert list(wb.load(".").variants) == ["v1", "v2"]


@pytest.mark.parametrize("declared", [True, False])
def test_no_writer_sees_a_held_case_or_its_twin(write_suite, service, suite, declared):
    rows = cases()
    if not declared:
        rows = [{key: row[key] for key in ("id", "input", "expected")} for row in rows]
    twins = [
        {"id": f"t{row['id']}", "input": row["input"].upper(), "expected": "LOUD"} for row in rows
    ]
    wb.run(write_suite(cases=rows + twins, variants={"v1": "Say it."}, judge=service.model()))
    seen = []

    def writer(messages):
        seen.extend(re.findall(r"word (\d+)", messages[-1]["content"].casefold()))
        return "{}"

    result = wb.improve(".", writer=writer)
    wb.grow(".", writer=writer)
    held = {case.id.lstrip("tc") for case in split_cases(wb.load(".").cases).holdout}
    assert len(held) >= 20
    assert len(set(seen)) > 10
    assert held & set(seen) == set()
    assert ("with the same input as a holdout case" in repr(result)) == declared
    assert ("holdout-leak" in {finding.rule for finding in wb.lint(".")}) == declared


def test_what_got_in_its_way_is_named(write_suite, service, suite):
    assert wb.improve(suite, max_calls=10).message.startswith("No proposal was tested in full.")
    usual = service.answer
    service.answer = lambda call: failure(500) if "<prompt>" in call.user else usual(call)
    assert not wb.improve(suite, retries=0).complete
    service.answer = lambda call: failure(400) if re.search("[06]!", call.user) else usual(call)
    message = wb.improve(suite).message
    assert message.startswith("Unproven")
    assert "(10 better and 0 worse, with 4 more counted as worse for having errors" in message
    vital = {"id": "vital", "input": "word 101", "expected": "soft", "priority": "high"}
    write_suite(cases=[*cases(), vital], variants={"v1": "Say it."}, judge=service.model())
    assert "breaks the high-priority case vital" in wb.improve(".").discarded


@pytest.mark.parametrize("budget", [1, 25, 60, 100])
def test_the_budget_is_never_passed_and_a_larger_one_pays_for_nothing_twice(suite, service, budget):
    assert wb.improve(suite, max_calls=budget).calls == len(service.calls) <= budget
    assert wb.improve(suite, max_calls=budget).calls == 0
    assert wb.improve(suite).improved
    tested = [json.dumps(call.body) for call in service.calls if "<prompt>" not in call.user]
    assert len(tested) == len(set(tested))


def test_a_stopped_search_keeps_its_best(write_suite, service, suite):
    priced = service.model() | {"price": {"input": 0, "output": 100_000}}
    write_suite(cases=cases(), variants={"v1": "Say it."}, model=priced, judge=priced)
    whole = wb.improve(".", store="other")
    result = wb.improve(".", max_cost=whole.cost * (1 - 20 / whole.calls))
    assert result.improved is False
    assert result.complete is False
    assert RULE in result.proposal["system"]
    assert wb.improve(".").calls == whole.calls - result.calls


@pytest.mark.parametrize(
    ("writer", "why"),
    [
        (lambda messages: "Sure! Try harder.", "unreadable"),
        (lambda messages: json.dumps({"reason": "", "system": RULE}), "drops a template variable"),
        (adding(f"{RULE} Say {{{{ expected }}}}."), "uses another field of the case"),
        (adding(f"{RULE} Say {{expected}}."), "uses another field of the case"),
        (adding(" ".join(f"word {i} is LOUD." for i in range(60))), "pastes in a case"),
    ],
)
def test_an_unfit_proposal_is_discarded_and_counted(writer, why):
    variants = {"v1": {"system": "Speak {{ language }}."}}
    result = wb.improve(
        wb.Suite(cases=cases(language="en"), variants=variants, model=model), writer=writer
    )
    assert result.proposal is None
    assert result.discarded == {why: 6}


def test_examples_need_no_writer_and_come_in_the_form_that_passes():
    def imitating(messages):
        shown = [turn["content"] for turn in messages if turn["role"] == "assistant"]
        learned = RULE if "Tone: LOUD" in shown else ""
        return f"Tone: {answer(learned, messages[-1]['content'])}"

    plain = [{k: v for k, v in case.items() if k != "split"} for case in cases()]
    result = wb.improve(wb.Suite(cases=plain, variants=["Tone?"], model=imitating, graders="label"))
    assert result.improved is True
    assert result.steps[0]["kind"] == "examples"
    assert result.holdout["set_aside"] is True
    assert "cases were set aside as one" in repr(result)


def test_too_few_cases_are_refused_before_spending(write_suite, service):
    with pytest.raises(wb.InputError, match="too few cases"):
        wb.improve(write_suite(cases=cases(9), judge=service.model()))
    assert service.calls == []


@pytest.mark.slow
def test_where_no_prompt_helps_it_seldom_claims_a_gain():
    def trial(seed):
        chance = random.Random(seed)
        noisy = wb.Suite(
            cases=cases(90),
            variants=["Say."],
            model=lambda m: "soft" if random.Random(f"{seed}{m}").random() < 0.5 else "LOUD",
        )
        return wb.improve(
            noisy,
            writer=lambda m: adding(f"Rule {chance.random()}.")(m),
            max_calls=500,
            progress=False,
        )

    results = [trial(seed) for seed in range(60)]
    assert sum(result.proposal is not None for result in results) > 20
    assert sum(result.improved for result in results) <= 3
    assert "This holdout has now tested" in repr(results[-1])


def test_the_user_template_tools_and_a_metric_can_be_opened():
    def tooled(messages, tools):
        return "x" * len(tools[0]["description"] + messages[-1]["content"].partition("|")[2])

    def writer(messages):
        return json.dumps(
            {"reason": "", "system": "Go.", "user": "{{ input }}|abc", "tools": {"f": "longer"}}
        )

    variants = {"v1": {"system": "Go.", "tools": [{"name": "f", "description": "d"}]}}
    suite = wb.Suite(
        cases=cases(),
        variants=variants,
        model=tooled,
        graders=lambda output: wb.Grade(True, metrics={"size": len(output)}),
    )
    assert wb.improve(suite, writer=writer, metric="size").proposal is None
    result = wb.improve(suite, writer=writer, metric="size", edit=["user", "tools"])
    assert result.improved is True
    assert result.holdout_gain == 8


def test_a_judge_is_improved_against_held_out_ratings(write_suite):
    Path("j.py").write_text(
        "import json\n"
        "def judge(messages):\n"
        f"    fails = {RULE!r} in messages[0]['content'] and 'LOUD' in messages[1]['content']\n"
        "    return json.dumps({'reason': '', 'verdict': 'fail' if fails else 'pass'})\n"
    )
    rows = [{"id": c["id"], "input": c["input"], "said": c["expected"]} for c in cases()]
    graders = [{"type": "judge", "name": "calm", "criteria": "It is calm."}]
    run = wb.run(
        write_suite(
            cases=rows, variants={"v": {"recorded": "said"}}, graders=graders, judge="j.py:judge"
        )
    )
    review = wb.Review(run, "r", queue="all")
    for row in review.queue.itertuples():
        review.rate(row.item, "fail" if int(row.case_id[1:]) % 2 else "pass")
    result = wb.improve(".", grader="calm", writer=adding(RULE), save=True)
    assert result.improved is True
    assert result.metric == "agreement"
    assert result.saved == "calm v2"
    assert [(g.criteria, g.weight) for g in wb.load(".").graders] == [
        ("It is calm.", 1),
        (f"It is calm. {RULE}", 0),
    ]
    assert wb.improve(".", grader="calm", writer=adding(RULE), save=True).saved == "calm v2"
    assert wb.Review(wb.run("."), "r").judge_agreement().true_negative_rate == 0


@pytest.mark.parametrize("has_judge", [True, False])
def test_the_workbench_offers_a_rewrite_only_with_a_judge(write_suite, service, has_judge):
    write_suite(judge=service.model() if has_judge else None)
    plan = screen.plan(opened(), "v1", max_calls=100)
    assert ("judge rewrites" in plan["about"]) == has_judge
    assert plan["obstacle"].startswith("There are too few cases")


def test_the_workbench_adds_the_proposal_as_a_variant_once(suite):
    session = opened()
    screen.start(session, "v1")
    assert screen.improvement(session, "v1")["is_under_way"]
    finish(session)
    run(session)
    found = screen.improvement(session, "v1")
    assert found["headline"] == (
        "A better prompt for v1: it fixes 10 and breaks 0 of 20 holdout cases."
    )
    assert [edit["new"].strip() for edit in found["edits"]] == [RULE]
    assert [(step["fixed"], step["gain"]) for step in found["steps"]] == [(20, 50)]
    assert [screen.add(session), screen.add(session)] == ["v2", "v2"]
    assert list(session.run.suite.variants) == ["v1", "v2"]
    assert session.run.winner == "v2"
    assert session.needed.calls == 0
    session.undo()
    assert screen.improvement(session, "v1")["added_as"] == ""


def test_the_workbench_improves_a_variant_as_it_is_typed_even_if_hidden(suite):
    session = opened()
    variants.set_field(session, "v1", "system", "Say it.")
    session.pick(hidden=frozenset({variants.page_of(session.state, "v1").column}))
    screen.start(session, "v1")
    finish(session)
    assert screen.improvement(session, "v1")["is_open"]
    added = screen.add(session)
    assert session.state.suite.variant(added).system == f"Say it. {RULE}"


@pytest.mark.parametrize(
    ("erring", "priority", "metric"),
    [
        ([0, 6], "high", None),  # on the holdout
        ([2, 58], "high", None),  # among the dev cases
        ([0, 6, 12, 18, 24, 30, 36, 42, 48, 54, 3, 9], "medium", "score"),
    ],
)
@pytest.mark.parametrize("max_calls", [300, 2000])
def test_a_prompt_is_not_saved_for_the_cases_that_it_does_answer(
    suite, write_suite, service, erring, priority, metric, max_calls
):
    usual = service.answer
    numbers = [str(number) for number in erring]

    def answer_or_fail(call):
        is_erring = RULE in call.system and re.search(r"\d+", call.user)[0] in numbers
        return failure(400) if is_erring else usual(call)

    service.answer = answer_or_fail
    rows = cases(priority="low")
    for number in erring:
        rows[number]["priority"] = priority
    write_suite(cases=rows, variants={"v1": "Say soft or LOUD."}, judge=service.model())
    result = wb.improve(suite, metric=metric, max_calls=max_calls, save=True)
    assert result.improved is False
    assert result.complete is False
    assert [*wb.load(suite).variants] == ["v1"]


@pytest.mark.parametrize("failing", ["writer", "model"])
def test_a_failing_server_is_the_headline(suite, service, command, failing):
    def reply(call):
        if ("<prompt>" in call.user) == (failing == "writer"):
            return failure(500, "out of memory")
        return "soft"

    service.answer = reply
    result = command("improve", suite, "--retries", 0)
    assert result.code == 3
    assert re.match(
        "(The writer failed|[0-9]+ answers ended in an error): .*out of memory", result.out
    )
    page = wb.improve(suite, retries=0)._repr_html_()
    assert "out of memory" in page
    assert "Nothing better" not in result.out + page
    session = open_session(wb.load(suite), {"retries": 0})
    session.load()
    screen.start(session, "v1")
    finish(session)
    assert "out of memory" in screen.improvement(session, "v1")["headline"]


def test_grow_goes_by_the_failures_that_a_search_stored(suite, service):
    with pytest.raises(wb.InputError, match="Run them all first"):
        wb.grow(suite)
    wb.improve(suite)
    calls = len(service.calls)
    service.answer = lambda call: json.dumps({"input": "something new", "expected": "LOUD"})
    wb.grow(suite, count=1)
    [call] = service.calls[calls:]
    examples = json.loads(call.user)["examples that the model gets wrong"]
    assert {example["expected"] for example in examples} == {"LOUD"}
