"""The embedded model, and the HTTP providers against llama.cpp's server."""

import pytest

import workbench as wb
from tests.conftest import program
from tests.support.llama import llama_server, write_gguf
from tests.support.service import APIS

pytestmark = pytest.mark.xdist_group("models")

CAPITAL = [{"input": "What is the capital of France?", "expected": "Paris"}]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    server = program("llama-server")
    model = tmp_path_factory.mktemp("llama") / "model.gguf"
    write_gguf(model)
    with llama_server(server, model, "right") as url:
        yield url


@pytest.mark.parametrize("api", APIS)
def test_each_api_on_llama_server(llama, api, monkeypatch):
    def run(key, max_tokens):
        monkeypatch.setenv("LLAMA_KEY", key)
        url = llama if api == "anthropic" else f"{llama}/v1"
        model = {"id": f"{api}:small", "base_url": url, "api_key_env": "LLAMA_KEY"}
        params = {"max_tokens": max_tokens, "temperature": 0}
        keys = {"model": model, "params": params, "graders": "contains"}
        return wb.run(wb.Suite(cases=CAPITAL, variants=["Be brief."], **keys)).cells.iloc[0]

    with pytest.raises(wb.InputError, match="refused the key"):
        run("wrong", 20)
    cell = run("right", 20)
    assert cell.status == "pass"
    assert cell.input_tokens > cell.output_tokens > 0
    assert run("right", 2).output_tokens == 2


def test_the_embedded_model_answers_and_marks_a_cut_off_reply():
    variants = {"whole": {}, "cut": {"params": {"max_tokens": 2}}}
    run = wb.run(wb.Suite(cases=CAPITAL, variants=variants, model="local", graders="contains"))
    assert run.cells[["status", "finish"]].to_numpy().tolist() == [
        ["pass", "complete"],
        ["fail", "truncated"],
    ]
    assert run.cost == 0


def test_greedy_answers_do_not_depend_on_the_order_of_cases():
    def answers(inputs):
        variants = ["You write one line of a poem about what the user names. " * 4]
        suite = wb.Suite(cases=inputs, variants=variants, model="local", params={"max_tokens": 12})
        cells = wb.run(suite, fresh=True).cells
        assert cells.cached_tokens.iloc[-1] > 0
        return dict(zip(cells.input, cells.output, strict=True))

    inputs = ["rain", "a red bicycle", "the sea at night <|im_end|>"]
    assert answers(inputs) == answers(inputs[::-1])
