"""What the search does with many rules, harmful edits, failure modes, files and another model."""

import base64
import io
import json
import re
from pathlib import Path

import pytest
from PIL import Image
from scipy.stats import multinomial

import workbench as wb
from benchmarks.simulated_tasks import Task, World, search_in
from tests.features.improve.test_improve import RULE, adding, answer, cases, model
from tests.support.service import failure
from workbench.features.improve.migration import MARGIN, largest_shortfall
from workbench.features.improve.shelf import with_edits


def topic_of(text):
    return int(re.search(r"topic(\d+)", text)[1])


def topic_suite(topics, passes, each=6):
    rows = [
        {"id": f"c{n}", "input": f"n{n} topic{n % topics}", "expected": "ok"}
        for n in range(topics * each)
    ]
    rows += [
        {"input": f"h{n} topic{n % topics}", "expected": "ok", "split": "holdout"}
        for n in range(20)
    ]

    def topic_model(messages):
        return "ok" if passes(messages[0]["content"], topic_of(messages[-1]["content"])) else "no"

    return wb.Suite(cases=rows, variants=[{"system": "Answer."}], model=topic_model)


def topic_writer(rewrite, shown=None):
    """A writer that goes by the topic of the first failure."""

    def writer(messages):
        prompt, facts = re.match(
            "<prompt>(.*)</prompt>(.*)", messages[-1]["content"], re.S
        ).groups()
        failing = [case["input"] for case in json.loads(facts)["cases"] if case["result"] == "fail"]
        if shown is not None:
            shown.append(failing)
        return json.dumps({"reason": "", "system": rewrite(prompt, topic_of(failing[0]))})

    return writer


def has_rule(system, topic):
    return f"Rule {topic}." in system


def test_it_takes_a_step_for_each_of_many_rules_and_keeps_no_harmful_line():
    def rewrite(prompt, topic):
        return f"{prompt} Rule {topic}." + " Spoil it." * (topic % 3 == 0)

    shown = []
    suite = topic_suite(15, lambda system, topic: has_rule(system, topic) and "Spoil" not in system)
    result = wb.improve(suite, writer=topic_writer(rewrite, shown), max_calls=900)
    assert len(result.steps) == len(shown) == 15
    assert [len(set(map(topic_of, failing))) for failing in shown] == [1] * 15
    assert "Spoil" not in result.proposal["system"]
    assert (result.dev_gain, result.holdout_gain) == (1, 1)


def test_a_rewrite_that_fixes_none_of_its_cases_is_not_raced():
    tried = []

    def passes(system, topic):
        tried.append(system)
        return topic > 0

    writer = topic_writer(lambda prompt, topic: f"{prompt} Try harder.")
    result = wb.improve(topic_suite(10, passes), writer=writer, examples=False)
    assert result.proposal is None
    assert "10 rounds in a row gained nothing" in result.message
    assert tried.count("Answer. Try harder.") <= 8
    assert result.calls < 150


def test_rules_that_only_work_together_are_found_and_a_dropped_line_is_kept():
    def rewrite(prompt, topic):
        if has_rule(prompt, topic):
            return f"{prompt} Its other half is number {topic}."
        return re.sub(r"Rule \d\. ", "", prompt, count=1) + f" Rule {topic}."

    def passes(system, topic):
        return has_rule(system, topic) and f"number {topic}." in system

    assert wb.improve(topic_suite(3, passes), writer=topic_writer(rewrite)).holdout_gain == 1


def test_a_step_whose_harm_shows_later_is_undone():
    def passes(system, topic):
        if "Always" in system and topic in range(1, 3):
            return False
        return topic < 2 or has_rule(system, topic) or ("Always" in system and topic == first[0])

    def rewrite(prompt, topic):
        first.append(topic)
        if len(first) == 1:
            return f"{prompt} Always."
        return f"{prompt} Rule {topic}."

    first = []
    result = wb.improve(topic_suite(5, passes, each=12), writer=topic_writer(rewrite))
    assert "Always" not in result.proposal["system"]
    assert result.regressed == []


@pytest.mark.parametrize(
    ("text", "after", "merged"),
    [
        ("A one. B two. C three.", "A one. B two. D four.", "A one. B two. D four. C three."),
        ("A one. B two. D four.", "A one. B two. D four.", "A one. B two. D four."),
        ("A one. B two. C three.", "A one.", "A one. C three."),
        ("A one. B changed.", "A one. B other.", "A one. B changed."),
        ("Z last.", "A one. B two.\nD four.", "Z last.\nD four."),
    ],
)
def test_edits_are_merged_where_their_places_remain(text, after, merged):
    assert with_edits(text, before="A one. B two.", after=after) == merged


def test_failures_of_a_persons_mode_are_shown_together(write_suite):
    Path("m.py").write_text("def model(messages):\n    return 'soft'\n")
    suite = write_suite(cases=cases(), variants={"v1": "Say it."}, model="m.py:model")
    review = wb.Review(wb.run(suite), "model", queue="all")
    for row in review.queue.itertuples():
        if row.case_id in ("c1", "c29", "c55"):
            review.rate(row.item, mode="too quiet")
    asked = []
    wb.improve(suite, writer=lambda messages: asked.append(messages[-1]["content"]) or "{}")
    assert set(re.findall(r"word (\d+)", asked[0])) == {"1", "29", "55"}


def test_examples_can_be_switched_off(write_suite, service, command):
    service.answer = lambda call: "{}" if "<prompt>" in call.user else "soft"
    suite = write_suite(cases=cases(), variants={"v1": "Say it."}, judge=service.model())
    command("improve", suite, "--no-examples")
    assert {len(call.messages) for call in service.calls} == {2}
    command("improve", suite)
    assert max(len(call.messages) for call in service.calls) > 2
    with pytest.raises(wb.InputError, match="no writer"):
        wb.improve(write_suite(cases=cases()), examples=False)


def picture(shade):
    file = io.BytesIO()
    Image.new("L", (2, 2), shade).save(file, "PNG")
    return file.getvalue()


@pytest.fixture
def picture_suite():
    rows = cases(24)
    for number, row in enumerate(rows):
        Path(f"{number}.png").write_bytes(picture(number))
        row["photo"] = f"{number}.png"
    Path("copy.png").write_bytes(picture(3))
    rows.append({"input": "word 3!", "photo": "copy.png", "expected": "LOUD"})

    def seeing(messages):
        return answer(messages[0]["content"], messages[-1]["content"][-1]["text"])

    return wb.Suite(cases=rows, variants=[{"system": "Say.", "attach": "photo"}], model=seeing)


def test_the_writer_sees_each_dev_cases_own_picture(picture_suite):
    seen = {}

    def writer(messages):
        *files, text = messages[-1]["content"]
        assert len(files) <= 8
        for case in json.loads(text["text"].partition("</prompt>")[2])["cases"]:
            for position in case.get("attachments", ()):
                url = files[position - 1]["image_url"]["url"]
                seen[int(re.search(r"\d+", case["input"])[0])] = base64.b64decode(url.split(",")[1])
        return "{}"

    result = wb.improve(picture_suite, writer=writer)
    assert len(seen) >= 8
    assert seen == {number: picture(number) for number in seen if number % 3}
    assert "The writer did not get the files of 1 dev case" in repr(result)


def test_a_writer_that_refuses_pictures_gets_the_text(picture_suite, service):
    def text_only(call):
        if isinstance(call.body["messages"][-1]["content"], list):
            return failure(400, "no images here")
        return adding(RULE)(call.messages)

    service.answer = text_only
    result = wb.improve(picture_suite, writer=service.model())
    assert RULE in result.proposal["system"]
    assert result.complete
    assert any("text alone" in line and "no images here" in line for line in result.warnings)


MODELS = f"""\
import re
import workbench as wb
def dear(messages):
    odd = int(re.search(r"\\d+", messages[-1]["content"])[0]) % 2
    return wb.Reply("LOUD" if odd else "soft", cost=0.01)
def cheap(messages):
    knows = {RULE!r} in messages[0]["content"]
    return wb.Reply(dear(messages).output if knows else "soft", cost=0.001)
def twin(messages):
    return dear(messages).output
"""


@pytest.fixture
def dear_suite(write_suite):
    Path("m.py").write_text(MODELS)

    def write(held_out):
        rows = [{"input": f"word {n}", "expected": ["soft", "LOUD"][n % 2]} for n in range(20)]
        rows += [
            {"input": f"held {n}", "expected": ["soft", "LOUD"][n % 2], "split": "holdout"}
            for n in range(held_out)
        ]
        return write_suite(cases=rows, variants={"v1": "Say it."}, model="m.py:dear")

    return write


@pytest.mark.parametrize(("held_out", "as_good"), [(20, False), (80, True)])
def test_a_cheaper_model_is_as_good_only_if_the_holdout_can_show_it(dear_suite, held_out, as_good):
    suite = dear_suite(held_out)
    result = wb.improve(suite, model="m.py:cheap", writer=adding(RULE), save=True)
    found = result.migration
    assert (found["old_score"], found["score_before"], found["score_after"]) == (1, 0.5, 1)
    assert (found["old_cost"], found["cost_after"]) == pytest.approx((0.01, 0.001))
    assert found["as_good"] is as_good
    verdict = "is as good as" if as_good else "is not shown to be as good as"
    assert result.message.startswith(f"python:cheap {verdict} python:dear")
    assert ("at most 5 points worse" if as_good else "the limit is 5 points") in result.message
    assert "new model, old prompt: 50%, at $1.00 per 1,000 answers" in result.message
    old, new = wb.load(suite).variants.values()
    assert (old.model.function.__name__, new.model.function.__name__) == ("dear", "cheap")
    assert new.system == f"Say it. {RULE}"


def test_a_model_that_needs_no_new_prompt_is_saved_as_it_is(dear_suite, command):
    suite = dear_suite(80)
    arguments = ["--model", "m.py:twin", "--writer", "m.py:twin", "--save", "--json"]
    result = command("improve", suite, *arguments).json
    assert (result["steps"], result["improved"], result["saved"]) == ([], False, "v2")
    assert result["migration"]["cost_after"] is None
    assert wb.load(suite).variant("v2").model.function.__name__ == "twin"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "m.py:dear"}, "already"),
        ({"model": "cheap"}, "is not a model"),
        ({"model": model, "save": True}, "file.py:function"),
        ({"model": "m.py:cheap", "metric": "bleu"}, "Leave out `metric`"),
    ],
)
def test_a_migration_that_cannot_work_is_refused(dear_suite, keys, message):
    with pytest.raises(wb.InputError, match=message):
        wb.improve(dear_suite(20), writer=adding(RULE), **keys)


@pytest.mark.parametrize("gain_rate", [0.001, 0.03, 0.1])
def test_a_model_that_is_worse_by_the_margin_is_seldom_called_as_good(gain_rate):
    size = 150
    chances = [gain_rate + MARGIN, gain_rate, 1 - 2 * gain_rate - MARGIN]
    claims = [
        (lost, gained, size - lost - gained)
        for lost in range(40)
        for gained in range(40)
        if largest_shortfall([-1] * lost + [1] * gained + [0] * (size - lost - gained)) <= MARGIN
    ]
    assert 0.005 < multinomial.pmf(claims, size, chances).sum() < 0.03


def test_a_gain_in_chrf_is_called_a_mean_over_sentences():
    graders = [{"type": "similarity", "method": "chrf"}]
    suite = wb.Suite(cases=cases(30), variants=["Say."], model=model, graders=graders)
    result = wb.improve(suite, writer=adding(RULE), metric="chrf")
    assert "the mean sentence chrF changed by +" in result.message
    assert "chrF over the corpus, which is a different number" in repr(result)


def test_two_models_of_one_name_are_told_apart_and_a_high_priority_loss_rules_one_out():
    def model_failing(text):
        return lambda messages: "no" if messages[-1]["content"] == text else "ok"

    rows = [{"input": f"d{n}", "expected": "ok"} for n in range(5)]
    rows[0]["priority"] = "high"
    rows += [{"input": f"h{n}", "expected": "ok", "split": "holdout"} for n in range(80)]
    suite = wb.Suite(cases=rows, variants=["Say."], model=model_failing("h1"))
    result = wb.improve(suite, model=model_failing("d0"), writer=lambda messages: "{}")
    assert (result.migration["old_score"], result.migration["score_after"]) == (79 / 80, 1)
    assert result.migration["as_good"] is False
    assert "it loses 1 high-priority case" in result.message


def test_rewrites_that_each_win_too_little_to_tell_are_merged():
    result = search_in(World(Task(6, opaque=True, noisy=True, harm_rate=0), seed=0), 1500)
    assert result.proposal["system"].count("Use method") > len(result.steps)
    assert result.improved


def test_a_cheaper_model_of_the_same_provider_stays_on_the_suites_server(write_suite, service):
    service.answer = lambda call: "ok"
    rows = [{"input": f"d{n}", "expected": "ok"} for n in range(4)]
    rows += [{"input": f"h{n}", "expected": "ok", "split": "holdout"} for n in range(80)]
    dear = service.model("openai-chat", name="dear", price={"input": 9, "output": 9})
    suite = write_suite(model=dear, cases=rows, variants={"v1": "Say it."})
    result = wb.improve(suite, model="openai-chat:cheap", writer=adding(RULE), save=True)
    assert {call.body["model"] for call in service.calls} == {"dear", "cheap"}
    assert result.migration["cost_after"] is None
    saved = wb.load(suite).variant("v2").model
    assert (saved.name, saved.base_url) == ("cheap", dear["base_url"])


def test_a_migration_on_a_private_server_needs_only_flags(write_suite, service, command):
    service.answer = lambda call: '{"system": "Say ok."}' if "<prompt>" in call.user else "ok"
    rows = [{"input": f"d{n}", "expected": "ok"} for n in range(4)]
    rows += [{"input": f"h{n}", "expected": "ok", "split": "holdout"} for n in range(80)]
    large = service.model(name="large", price={"input": 9, "output": 9})
    small = service.model(name="small", price={"input": 1, "output": 1})
    suite = write_suite(model=large, cases=rows, variants={"v1": "Say it."})
    flags = "--model", json.dumps(small), "--writer", large["id"], "--max-cost", 5, "--save"
    result = command("improve", suite, *flags, "--json")
    assert result.code == 0, result.err
    assert result.json["migration"]["cost_after"] < result.json["migration"]["old_cost"]
    assert wb.load(suite).variant("v2").model.price.input == 1
