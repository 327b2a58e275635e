"""Recorded outputs, graded here, give the results that their authors published."""

import pandas as pd
import pytest

import workbench as wb
from tests.support.public_data import bbh_suite


@pytest.mark.parametrize(
    ("task", "rates", "regressed", "fixed", "no_answer"),
    [
        ("date_understanding", [0.636, 0.872], 10, 69, 1),
        ("word_sorting", [0.504, 0.404], 44, 19, 146),
        ("formal_fallacies", [0.524, 0.504], 59, 54, 10),
    ],
)
def test_big_bench_hard(data, task, rates, regressed, fixed, no_answer):
    run = wb.run(bbh_suite(data, task))
    assert list(run.summary.pass_rate) == rates
    assert run.diff().change.value_counts().to_dict() == {"regressed": regressed, "fixed": fixed}
    assert (run.cells.reason == "no answer").sum() == no_answer
    assert run._repr_html_().count('data-change="regressed"') == regressed
    assert run.calls == 0


def test_gsm8k_matches_every_published_flag(data):
    file = data / "gsm8k" / "solutions.jsonl"
    models = ["6b_finetuning", "175b_verification"]
    variants = {model: {"recorded": model} for model in models}
    run = wb.run(wb.Suite(cases=file, variants=variants, graders="number"))
    assert list(run.summary.passed) == [286, 742]
    flags = pd.read_json(file, lines=True)
    for model in models:
        assert list(run.matrix[model] == "pass") == list(flags[f"{model}_correct"])
