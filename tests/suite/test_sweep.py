"""A sweep crosses variants with models, params and config."""

import pytest

import workbench as wb
from tests.support.sessions import opened
from workbench.live import saving, variants


@pytest.fixture
def swept(write_suite, service):
    def answer(call):
        """The big model is always right, and the small one only about "a"."""
        if call.body["model"] == "big" or call.user == "a":
            return call.user
        return "no"

    service.answer = answer
    models = [
        service.model() | {"id": f"openai:{name}", "price": {"input": price, "output": price}}
        for name, price in (("small", 1), ("big", 9))
    ]
    sweep = {
        "model": models,
        "temperature": [0, 0.7],
        "exclude": [{"model": "openai:small", "temperature": 0.7}],
    }
    return write_suite(
        model=None,
        variants={"v1": "One.", "v2": {"system": "Two.", "params": {"seed": 1}}},
        sweep=sweep,
        baseline="v2",
    )


def test_every_prompt_meets_every_combination(swept, service):
    run = wb.run(swept)
    assert run.summary[["prompt", "model", "temperature"]].to_numpy().tolist() == [
        ["v1", "openai:small", 0],
        ["v1", "openai:big", 0],
        ["v1", "openai:big", 0.7],
        ["v2", "openai:small", 0],
        ["v2", "openai:big", 0],
        ["v2", "openai:big", 0.7],
    ]
    sent = {
        (call.system, call.body["model"], call.body["temperature"], call.body.get("seed"))
        for call in service.calls
    }
    assert len(sent) == 6
    assert ("Two.", "big", 0.7, 1) in sent
    assert run.suite.baseline == "v2@model=openai:small,temperature=0"
    assert wb.history(swept).run().summary.equals(run.summary)
    assert set(run.chart("frontier").data[0].y) == {0.5, 1}


def test_the_matrix_groups_its_columns(swept, page):
    page.set_content(wb.run(swept)._repr_html_())
    headings = page.locator(".wb-band").all_inner_texts()
    assert headings == ["v1", "v2", "small", "big", "small", "big"]


def test_an_axis_applies_where_it_can():
    variants = {
        "app": {"app": lambda input, k: input * k},
        "old": {"recorded": "said"},
        "p": lambda messages, seed: "a",
    }
    sweep = {"config.k": [1, 2], "params.seed": [7]}
    suite = wb.Suite(
        cases=[{"input": "a", "expected": "a", "said": "a"}], variants=variants, sweep=sweep
    )
    assert wb.run(suite).summary.pass_rate.to_dict() == {
        "app@k=1": 1,
        "app@k=2": 0,
        "old": 1,
        "p@seed=7": 1,
    }


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"temprature": [0]}, "Did you mean 'temperature'"),
        ({"seed": []}, "no values"),
        ({"seed": [1, 1]}, "twice"),
        ({"config.k": [1]}, "would change no variant"),
        ({"seed": [1], "exclude": [{"seed": 2}]}, "do not include '2'"),
        ({"seed": list(range(40)), "top_k": list(range(40))}, "the limit is 1,000"),
    ],
)
def test_a_bad_sweep(write_suite, sweep, message):
    with pytest.raises(wb.InputError, match=message):
        wb.load(write_suite(sweep=sweep))


def test_a_version_made_from_one_combination_is_saved_as_only_that(swept):
    session = opened()
    last = list(session.state.suite.variants)[-1]
    variants.set_field(session, last, "system", "Three.")
    variants.keep_as_new(session, last, "v3")
    saving.save(session)
    *others, new = wb.load(".").variants.values()
    assert len(others) == 6
    assert new.system == "Three."
    assert new.model.name == "big"
    assert new.params == {"seed": 1, "temperature": 0.7}


def test_the_name_of_the_suites_model_keeps_its_server_and_price(write_suite, service):
    own = service.model(name="big", price={"input": 9, "output": 9})
    suite = write_suite(model=own, sweep={"model": [own["id"], service.model(name="small")]})
    run = wb.run(suite)
    assert {call.body["model"] for call in service.calls} == {"big", "small"}
    assert run.summary.cost.iloc[0] > 0

    session = opened()
    first = next(iter(session.state.suite.variants))
    variants.set_field(session, first, "system", "Two.")
    variants.keep_as_new(session, first, "v2")
    saving.save(session)
    assert wb.load(suite).variant("v2").model.base_url == own["base_url"]


def test_a_name_that_could_mean_either_server_is_refused(write_suite, service):
    with pytest.raises(wb.InputError, match=r"sweep.*unclear which server has openai-chat:small"):
        wb.load(write_suite(sweep={"model": ["openai-chat:m", "openai-chat:small"]}))

    for keys in (
        {"sweep": {"model": [{"id": "openai-chat:small"}]}},
        {"sweep": {"model": [service.model(), "openai-chat:small"]}, "model": None},
    ):
        *_, last = wb.load(write_suite(**keys)).variants.values()
        assert (last.model.name, last.model.base_url) == ("small", None)
