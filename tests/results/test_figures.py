"""Metrics, classes and slices, against scikit-learn, SciPy and pandas."""

import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support

import workbench as wb
from tests.support.docs import follow_recipe
from workbench.results.figures.classes import Confusion
from workbench.util.stats import mean_of, student


def recorded(cases, graders="label", variants=("v1",), **keys):
    variants = {name: {"recorded": name} for name in variants}
    return wb.Suite(cases=cases, variants=variants, graders=graders, **keys)


def agrees_with_sklearn(run, variant, expected, predicted):
    table = run.by_class().query("variant == @variant")
    labels = list(table.label)
    assert set(labels) == set(expected)
    theirs = precision_recall_fscore_support(expected, predicted, labels=labels, zero_division=0)
    assert np.allclose(table[["precision", "recall", "f1", "support"]].to_numpy().T, theirs)
    macro = f1_score(expected, predicted, labels=labels, average="macro", zero_division=0)
    assert run.summary.macro_f1[variant] == pytest.approx(macro)
    every = sorted({*expected, *predicted})
    matrix = confusion_matrix(expected, predicted, labels=every)
    counts = pd.DataFrame(matrix, index=every, columns=every).stack()
    ours = run.confusion().query("variant == @variant").set_index(["expected", "predicted"])
    assert ours["count"].to_dict() == counts[counts > 0].to_dict()


@pytest.mark.parametrize(
    ("task", "grader"), [("date_understanding", "choice"), ("formal_fallacies", "label")]
)
def test_classes_on_big_bench_hard(data, task, grader):
    file = data / "bbh" / f"{task}.jsonl"
    pattern = r"(?m)[Tt]he answer is (.*?)\.?$"
    variants = {"direct": {"recorded": "direct"}, "cot": {"recorded": "cot", "extract": pattern}}
    run = wb.run(wb.Suite(cases=file, variants=variants, graders=grader))
    rows = pd.read_json(file, lines=True)
    expected = rows.expected.str.strip("()")
    answers_by_variant = {"direct": rows.direct, "cot": rows.cot.str.findall(pattern).str[-1]}
    for name, answers in answers_by_variant.items():
        answers = answers.fillna("").str.strip().str.strip("()")
        known = answers.isin({*expected, *"ABCDEF"})
        agrees_with_sklearn(run, name, expected, predicted=answers.where(known, "no answer"))


def test_classes_on_banking77(data):
    rows = pd.read_csv(data / "banking77" / "test.csv")
    chance = random.Random(0)
    truth = rows.iloc[:, 1]
    labels = sorted(set(truth))

    def guess(label, skill):
        if chance.random() < skill:
            return label
        return chance.choice([*labels[:9], "no answer"])

    answers = {
        "v1": [guess(label, skill=0.8) for label in truth],
        "v2": [guess(label, skill=0.6) for label in truth],
    }
    cases = pd.DataFrame({"input": rows.iloc[:, 0], "expected": truth, **answers})
    run = wb.run(recorded(cases, variants=answers))
    for name in answers:
        agrees_with_sklearn(run, name, truth, predicted=answers[name])
    page = run._repr_html_()
    assert "Most confused" in page
    assert "Confused more often than by v1" in page
    assert "Confusion matrix" not in page
    assert len(run.chart("confusion").data[0].y) <= 15


def test_errors_are_counted_beside_every_figure():
    def sizes(output):
        return wb.Grade(True, metrics={"size": len(output)})

    cases = [{"input": i, "expected": "ab"[i % 2], "team": "x", "v1": "a"} for i in range(5)]
    cases[0]["v1"] = None
    run = wb.run(recorded(cases, ["label", sizes]))
    for table in run.metrics, run.by_class(), run.confusion(), run.by_grader(), run.by("team"):
        assert set(table.errors) == {1}
    assert run.by_class().support.sum() == 4
    assert set(run.metrics.cases) == {4}
    assert run.grades.status.value_counts().to_dict() == {"pass": 6, "fail": 2, "error": 2}
    assert "v1 (1 error)" in repr(run)
    assert "v1 (1 error)" in run._repr_html_()


def test_what_does_not_fit_says_what_to_add_and_is_not_shown():
    run = wb.run(recorded([{"input": "q", "expected": "a", "v1": "a"}], "exact"))
    for call, hint in (run.by_class, "type: label"), (run.by_field, "type: fields"):
        with pytest.raises(wb.InputError, match=hint):
            call()
    with pytest.raises(wb.InputError, match="Did you mean 'expected'"):
        run.by("expcted")
    assert "macro_f1" not in run.summary
    assert not {"by_class", "by_field"} & run.to_dict().keys()
    assert "By field" not in run._repr_html_()


def test_slices_and_graders_are_one_groupby_away():
    chance = random.Random(2)
    cases = [
        {
            "input": i,
            "expected": "a",
            "Team": chance.choice(["x", "y", ""]),
            "tags": chance.sample("pqr", 2),
            "v1": chance.choice(["a", "a b", "c"]),
        }
        for i in range(90)
    ]
    run = wb.run(recorded(cases, ["exact", "contains"]))
    cells = (
        run.cells[["case_id", "status"]].merge(run.cases).assign(ok=lambda t: t.status == "pass")
    )
    assert list(run.by("team").pass_rate) == pytest.approx(
        list(cells.groupby("Team").ok.mean()[["x", "y", ""]])
    )
    assert list(run.by("tags").cases) == list(cells.explode("tags").groupby("tags").size())
    scores = run.grades.groupby("grader", sort=False).score.mean()
    assert list(run.by_grader().mean_score) == pytest.approx(list(scores))


def test_usage_is_a_metric_and_repeats_count_as_one_case():
    chance = random.Random(3)

    def model(messages):
        return wb.Reply(
            "a", latency_ms=chance.expovariate(0.01), output_tokens=chance.randint(50, 90)
        )

    suite = wb.Suite(cases=[f"q{i}" for i in range(30)], variants=["Say."], model=model)
    run = wb.run(suite, repeats=3)
    metrics = run.metrics.set_index("metric")
    assert metrics["mean"]["latency_p95"] == pytest.approx(run.cells.latency_ms.quantile(0.95))
    by_case = run.cells.groupby("case_id").output_tokens.mean()
    ends = stats.t.interval(0.95, df=29, loc=by_case.mean(), scale=by_case.sem())
    assert list(metrics.loc["output_tokens", ["low", "high", "cases"]]) == pytest.approx(
        [*ends, 30]
    )
    assert "cost" not in metrics.index
    assert [student(n) for n in range(1, 40)] == pytest.approx(
        stats.t.ppf(0.975, range(1, 40)), rel=1e-3
    )


def test_intervals_cover_the_truth():
    chance = random.Random(4)
    covered = {"share": 0, "f1": 0}
    weights = {
        ("a", "a"): 50,
        ("a", "b"): 10,
        ("b", "b"): 20,
        ("b", None): 5,
        ("c", "c"): 8,
        ("c", "a"): 7,
    }

    def macro_f1(pairs):
        confusion = Confusion()
        for index, pair in enumerate(pairs):
            confusion.add(index, *pair)
        return confusion.macro_f1

    truth = macro_f1([pair for pair, count in weights.items() for _ in range(count)]).value
    for _ in range(400):
        share = mean_of([chance.betavariate(4, 1) for _ in range(20)], is_share=True)
        f1 = macro_f1(chance.choices(list(weights), weights.values(), k=100))
        covered["share"] += share.low <= 0.8 <= share.high
        covered["f1"] += f1.low <= truth <= f1.high
    assert all(370 <= count < 400 for count in covered.values()), covered


def two_variants(passes):
    """Run 200 cases in ten teams. `passes` takes a variant's name and a case's number."""
    cases = []
    for number in range(200):
        case = {"input": number, "expected": "a", "team": f"t{number % 10}"}
        for variant in ("v1", "v2"):
            case[variant] = "a" if passes(variant, number) else "b"
        cases.append(case)
    return wb.run(recorded(cases, "exact", ("v1", "v2")))


def test_a_slice_that_got_worse_is_pointed_out_everywhere():
    def passes(variant, number):
        is_in_first_team = number % 10 == 0
        if variant == "v2":
            return not is_in_first_team
        return is_in_first_team or number % 3 > 0

    run = two_variants(passes)
    gate = wb.gate(run.suite, max_regression_rate=1)
    for text in repr(run), run._repr_html_(), repr(gate), gate.to_markdown():
        assert "worse where team is “t0”: 100% to 0%" in text
    assert list(run.by("team").query("worse").team) == ["t0"]
    assert run.to_dict()["worse_slices"][0]["looked_at"] == 10


def test_noise_seldom_makes_a_slice_worse():
    chance = random.Random(5)
    runs = (two_variants(lambda v, i: chance.random() < 0.6) for _ in range(40))
    assert sum(bool(run.to_dict()["worse_slices"]) for run in runs) <= 2


def words(output):
    return wb.Grade(True, metrics={"words": len(output.split())})


@pytest.mark.parametrize(
    ("lines", "verdict", "reason"),
    [
        ({"macro_f1": {"min": 0.3}, "words": {"max": 1}}, "pass", "words of v1 is 1.000"),
        ({"macro_f1": {"min": 0.8}}, "blocked", "macro_f1 of v1 is 0.333"),
        ({"words": {"max": 0.5}}, "blocked", "over the maximum of 0.5"),
        ({"latency_p95": {"max": 2000}}, "inconclusive", "No cell of v1 gives latency_p95"),
    ],
)
def test_the_gate_holds_lines_on_metrics(lines, verdict, reason):
    cases = [{"input": label, "expected": label, "v1": "a"} for label in "ab"]
    gate = wb.gate(recorded(cases, ["label", words], gate={"metrics": lines}))
    assert gate.verdict == verdict
    assert reason in " ".join(gate.reasons)


@pytest.mark.parametrize("call", ["gate", "report"])
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ({"macro_fl": {"min": 1}}, "The metrics are: macro_f1, latency_p50"),
        ({"cost": 3}, "min, max"),
        ({"cost": {}}, "has no limit"),
    ],
)
def test_a_bad_line_is_refused_before_any_call(write_suite, command, service, call, lines, message):
    result = command(call, write_suite(graders=["label"], gate={"metrics": lines}))
    assert result.code == 2
    assert message in result.err
    assert service.calls == []


def test_a_case_has_a_history_and_can_run_alone(write_suite, command, service):
    service.answer = lambda call: "no" if (call.system, call.user) == ("Bad.", "b") else call.user
    assert command("run", write_suite(graders=["label"]), "--failed").code == 2
    wb.run(".")
    assert "No case failed" in command("run", ".", "--failed").out
    bad_run = wb.run(write_suite(graders=["label"], variants={"v1": "Bad."}))
    version = bad_run.suite.variant("v1").version
    assert list(wb.run(".", cases="a").cases.case_id) == ["a"]
    assert list(wb.run(".", failed=True).cases.case_id) == ["b"]
    assert command("run", ".", "--case", "a", "--json").json["variants"]["v1"]["cases"] == 1
    assert command("run", ".", "--case", "aa").code == 2
    past = wb.history(".")
    assert past.case("b")[["change", "edited"]].to_numpy().tolist() == [
        ["", ""],
        ["regressed", "prompt"],
        ["", ""],
    ]
    assert f"under version {version}" in command("history", ".", "--case", "b").out
    assert command("history", ".", "--case", "b", "--json").json["runs"][1]["status"] == "fail"
    assert list(past.runs.query("not partial").macro_f1) == [1, 0.5]
    assert past.versions.pass_rate.tolist() == [1, 0.5]
    assert "macro_f1: 1.000 → 0.500" in past._repr_html_()
    assert past.run(1).metrics.equals(past.run(1).regrade(["label"]).metrics)


def test_a_figure_in_the_report_filters_the_matrix(page):
    cases = [
        {"id": i, "input": i, "expected": "<b>", "v1": "<b>" if i % 3 else "x"} for i in range(9)
    ]
    page.set_content(wb.run(recorded(cases))._repr_html_())
    page.get_by_title("v1: <b> → no answer").click()
    shown = page.locator("[data-case]:visible")
    assert shown.evaluate_all("cells => cells.map(cell => cell.dataset.case)") == ["0", "3", "6"]
    page.get_by_title("Show every case again").click()
    assert shown.count() == 9


@pytest.mark.xdist_group("models")
def test_the_extraction_example_shows_its_fields(command):
    run = follow_recipe("An extractor", command)
    assert list(run.by_field().field) == ["customer", "city", "total", "due"] * 2
    assert 0.5 < run.by_field().accuracy.mean() < 1
    assert "By field" in run._repr_html_()


@pytest.mark.parametrize(
    ("name", "reason"), [("rare", "half of the 4 cases"), ("cost", "cost is a built-in metric")]
)
def test_a_line_is_not_met_on_few_cases_or_by_another_number(name, reason):
    def grader(input):
        metrics = {"cost": 5}
        if input == "0":
            metrics["rare"] = 0
        return wb.Grade(True, metrics=metrics)

    cases = [{"input": i, "v1": "a", "cost": 0.1} for i in range(4)]
    gate = wb.gate(
        recorded(cases, [lambda output, input: grader(input)]), metrics={name: {"max": 1}}
    )
    assert gate.verdict == "inconclusive"
    assert reason in " ".join(gate.reasons)
