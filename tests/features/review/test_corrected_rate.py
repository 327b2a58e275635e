"""The corrected pass rate, and labels that are older than the judge."""

import random
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb
from tests.support.sessions import on_disk
from workbench.features.review.corrected_rate import Verdicts, correct

# Which outputs get a label besides the sample, by the truth, the judge's verdict and a die.
PICKING = {
    "none": lambda good, judged, die: False,
    "all that the judge failed": lambda good, judged, die: not judged,
    "all failures": lambda good, judged, die: not good,
    "most of the judge's misses": lambda good, judged, die: judged and not good and die < 0.8,
    "mostly passes": lambda good, judged, die: die < (0.7 if good else 0.1),
    "any": lambda good, judged, die: die < 0.6,
}


def simulated(dice, picking, *, sample, rate=0.6, skipped=0.0, has_judge=True):
    """Give the true pass rate of 200 outputs behind a lenient judge, and the corrected one."""
    truth = [dice.random() < rate for _ in range(200)]
    outputs = []
    for index, good in enumerate(truth):
        judged = dice.random() < (0.95 if good else 0.5)
        is_sampled = index < sample and (good or dice.random() >= skipped)
        has_label = is_sampled or PICKING[picking](good, judged, dice.random())
        outputs.append(Verdicts(judged if has_judge else None, good if has_label else None))
    found = correct(dice.sample(outputs, len(outputs)), outputs[: max(sample, 20)])
    if found.pass_rate_low is not None:
        labels = [output.people for output in outputs]
        assert labels.count(True) / 200 <= found.pass_rate_low < found.pass_rate_high + 1e-9
        assert found.pass_rate_high <= (200 - labels.count(False)) / 200
    return sum(truth) / 200, found


def coverage(trials):
    shown = [(truth, found) for truth, found in trials if found.pass_rate_low is not None]
    hits = [found.pass_rate_low <= truth <= found.pass_rate_high for truth, found in shown]
    return sum(hits) / len(hits)


@pytest.mark.parametrize("picking", PICKING)
@pytest.mark.parametrize(("sample", "rate"), [(10, 0.6), (40, 0.6), (40, 0.9), (150, 0.3)])
def test_the_interval_covers_the_truth_however_other_labels_were_picked(picking, sample, rate):
    dice = random.Random(0)
    trials = [simulated(dice, picking, sample=sample, rate=rate) for _ in range(400)]
    print(f"the interval covers the truth in {coverage(trials):.1%} of trials")
    assert coverage(trials) >= 0.93
    bias = sum(found.pass_rate - truth for truth, found in trials) / len(trials)
    assert abs(bias) < (0.07 if sample == 10 else 0.035)


@pytest.mark.parametrize("picking", list(PICKING)[1:])
def test_labels_picked_for_cause_are_not_taken_for_a_sample(picking):
    dice = random.Random(0)
    assert coverage([simulated(dice, picking, sample=0) for _ in range(400)]) >= 0.95


@pytest.mark.parametrize("options", [{"skipped": 0.2}, {"has_judge": False}])
def test_the_interval_holds_where_failures_are_skipped_or_nothing_judges(options):
    dice = random.Random(0)
    assert coverage([simulated(dice, "none", sample=60, **options) for _ in range(400)]) >= 0.93


def test_rating_all_that_the_judge_failed_narrows_the_interval():
    def width(picking):
        found = [simulated(random.Random(seed), picking, sample=40)[1] for seed in range(50)]
        return sum(each.pass_rate_high - each.pass_rate_low for each in found)

    assert width("all that the judge failed") < 0.95 * width("none")


JUDGE = """
import json
def judge(messages):
    verdict = "fail" if "awful" in messages[-1]["content"] else "pass"
    return json.dumps({"reason": "", "verdict": verdict})
"""
OUTPUTS = ["awful", "poor", "poor", "fine", "fine", "fine", "fine", "fine"] * 25


@pytest.fixture
def labelled(write_suite):
    """Import labels on some of 200 outputs, and only then add a judge."""

    def review(indexes):
        cases = [{"id": f"c{i}", "input": f"q {i}", "said": said} for i, said in enumerate(OUTPUTS)]
        wb.run(write_suite(cases=cases, variants={"v": {"recorded": "said"}}, graders=[]))
        rows = [{"id": f"c{i}", "variant": "v", "verdict": OUTPUTS[i] == "fine"} for i in indexes]
        pd.DataFrame(rows).to_csv("labels.csv", index=False)
        wb.Review(".", "model").import_sheet("labels.csv")
        Path("j.py").write_text(JUDGE)
        graders = [{"type": "judge", "name": "good", "criteria": "It is good."}]
        on_disk(lambda keys: keys.update(judge="j.py:judge", graders=graders))

    return review


def corrected():
    return wb.Review(wb.run(".")).corrected().loc["v"]


def test_labels_on_every_output_are_a_census(labelled):
    labelled(range(200))
    assert corrected().tolist() == [0.875, 200, 0.625, 0.625, 0.625, 0]
    assert "(every answer is rated)" in repr(wb.Review("."))


def test_labels_on_some_outputs_bound_the_rate_until_the_sample_is_rated(labelled):
    labelled(range(120))
    rate = corrected()
    assert (rate.rated, rate.pass_rate_low, rate.pass_rate_high) == (120, 0.375, 0.775)
    assert pd.isna(rate.pass_rate)
    review = wb.Review(".", "model")
    assert f"rate {rate.needed:.0f} more answer" in repr(review)
    for row in review.queue[:10].itertuples():
        review.rate(row.item, OUTPUTS[int(row.case_id[1:])] == "fine")
    after = corrected()
    assert (after.rated, after.needed) == (120 + rate.needed, 0)
    assert 0.375 <= after.pass_rate_low <= 0.625 <= after.pass_rate_high <= 0.775


def test_too_few_labels_say_how_many_are_needed(labelled):
    labelled([0])
    rate = corrected()
    assert pd.isna(rate[["pass_rate", "pass_rate_low"]]).all()
    assert rate.needed == 10
    assert "not enough to say. For an estimate, rate 10 more answers" in repr(wb.Review("."))


def test_older_labels_measure_a_judge_and_do_not_override_it(labelled):
    labelled(range(120))
    review = wb.Review(wb.run("."), "model", queue="all")
    agreement = review.judge_agreement(grader="good")
    assert (agreement.items, agreement.true_positive_rate) == (120, 1)
    assert agreement.true_negative_rate == pytest.approx(1 / 3)
    item = review.queue.set_index("case_id").item["c0"]
    earlier = wb.Review(wb.history(".").run(0), "model")
    earlier.rate(item, "pass")
    review.rate(item, note="A note is no verdict on the new judge.")
    assert wb.run(".").cells.status[0] == "fail"
    review.rate(item, "pass")
    assert wb.run(".").cells.status[0] == "pass"


def test_older_labels_improve_a_judge_that_has_never_run(labelled, service):
    labelled(range(120))
    service.answer = lambda call: "<prompt>It is good, and not poor.</prompt>"
    result = wb.improve(".", grader="good", writer=service.model())
    assert result.calls > 0
    assert any("people said fail, and the judge pass" in call.user for call in service.calls)
