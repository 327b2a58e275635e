"""A report says what happened, whatever else was run before it."""

import json
from pathlib import Path

import pytest

import workbench as wb
from tests.support.notebooks import write_notebook
from tests.support.service import failure
from tests.support.suites import TWO, echo_cases

RUN = "import workbench as wb\nwb.run(suite{})"


@pytest.mark.slow
@pytest.mark.parametrize(
    "trial",
    [
        ["--cached", "--out", "try.html"],
        ["--cached"],
        ["--out", "try.html"],
        ["--notebook", "mine.ipynb"],
    ],
)
def test_a_trial_by_day_does_not_hide_the_nights_fall(write_suite, service, command, trial):
    def answer(call):
        is_wrong = call.system == "Worse." and int(call.user[1:]) < 8
        return "no" if is_wrong else call.user

    service.answer = answer
    cases = echo_cases(25)
    cases[20:] = [case | {"tags": ["few"]} for case in cases[20:]]
    write_notebook(RUN.format(", tags='few'"))
    assert command("report", write_suite(cases=cases, name="n")).code == 0
    suite = write_suite(cases=cases, name="n", variants=["Worse."])
    assert command("report", suite, *trial).code == 0
    [alert] = command("report", suite, "--json").json["alerts"]
    assert "fell from 100% to 68% on 25 cases" in alert


@pytest.mark.slow
def test_a_users_notebook_stars_no_variant_that_the_gate_blocks(write_suite, service, command):
    wrong = {"Old.": ("q0", "q1"), "New.": ("q2",)}
    service.answer = lambda call: "no" if call.user in wrong[call.system] else call.user
    suite = write_suite(cases=echo_cases(5), variants=TWO)
    flags = "--notebook", write_notebook(RUN.format("")), "--gate", "--out", "r.html"
    result = command("report", suite, *flags)
    page = Path("r.html").read_text(encoding="utf-8")
    assert result.code == 1
    assert "Do not ship v2" in page
    assert "v2 wins" not in page + result.out
    assert "★" not in result.out
    assert '"standing": "not gated"' in page


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["refused key", "missing key", "broken suite"])
def test_a_night_that_fails_leaves_no_green_page(
    write_suite, service, command, monkeypatch, trouble
):
    monkeypatch.setenv("MY_KEY", "a-key-0123456789")
    suite = write_suite(name="n", variants=TWO, model=service.model(api_key_env="MY_KEY"))
    flags = "--markdown", "s.md", "--junit", "j.xml"
    assert command("report", suite, *flags).code == 0
    service.answer = lambda call: failure(401, "a-key-0123456789 is not valid")
    if trouble == "missing key":
        monkeypatch.delenv("MY_KEY")
    if trouble == "broken suite":
        write_suite(name="n", cases="gone.csv")
    assert command("report", suite, *flags).code == 2
    for file in ("reports/n.html", "s.md", "j.xml"):
        text = Path(file).read_text(encoding="utf-8")
        assert "could not be made" in text
        assert "Ship" not in text
        assert "0123456789" not in text
    notes = sorted(Path("reports/n-archive").glob("*.json"))
    assert [json.loads(note.read_text())["verdict"] for note in notes] == ["pass", "inconclusive"]


@pytest.mark.slow
def test_a_lone_variant_gets_an_answer_and_its_holdout(write_suite, service, command):
    cases = echo_cases(4)
    cases[0]["split"] = "holdout"
    good = command("report", write_suite(cases=cases), "--json")
    assert good.code == 0
    assert good.json["verdict"] == "pass"
    assert good.json["holdout"]["cases"] == 1
    service.answer = lambda call: "no" if call.user == "q0" else call.user
    worse = command("report", "suite.yaml", "--out", "r.html")
    assert worse.code == 0
    assert "v1 passes 75%" in worse.out
    assert "On the holdout, the pass rate of v1 fell" in worse.out
    assert "Cannot tell whether to ship v1" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_two_suites_of_one_name_have_a_page_each(write_suite, command):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        write_suite(name="n").rename(f"{folder}/suite.yaml")
    pages = [command("report", folder, "--json").json["report"] for folder in ("a", "b", "a")]
    assert pages == ["reports/n.html", "reports/n-b.html", "reports/n.html"]


def test_two_suites_of_one_name_have_a_history_each(write_suite):
    for name, prompt in (("a", "One."), ("b", "Two.")):
        wb.run(write_suite(name="n", variants=[prompt]).rename(f"{name}.yaml"))
    Path("b.yaml").rename("moved.yaml")
    assert [len(wb.history(file).runs) for file in ("a.yaml", "moved.yaml")] == [1, 1]
    wb.run("moved.yaml")
    assert [len(wb.history(file).runs) for file in ("a.yaml", "moved.yaml")] == [1, 2]


def test_two_suites_without_a_name_have_a_history_each():
    def suite(*inputs):
        cases = [{"input": text, "expected": "yes"} for text in inputs]
        return wb.Suite(cases=cases, variants={"v1": lambda messages: "yes"})

    for each in (suite("a", "b"), suite("x", "y"), suite("a", "b", "c")):
        wb.run(each)
    assert len(wb.history(suite("a", "b", "c")).runs) == 2
    assert len(wb.history(suite("x", "y")).runs) == 1


def test_new_ratings_are_no_fall_of_the_model(write_suite):
    suite = write_suite(cases=echo_cases(4))
    review = wb.Review(wb.run(suite), rater="first", queue="all")
    for item in review.queue.item[:2]:
        review.rate(item, "fail", note="Curt.")
    assert wb.run(suite, fresh=True).summary.pass_rate["v1"] == 0.5
    past = wb.history(suite)
    assert past.alerts == []
    assert past.changes == ["People's ratings changed the result of v1 on 2 cases."]


def test_a_pass_beside_another_variants_regression(write_suite, command):
    cases = [{"input": "q", "expected": "yes", "v1": "yes", "v2": "no", "v3": "yes"}]
    variants = {name: {"recorded": name} for name in ("v1", "v2", "v3")}
    suite = write_suite(cases=cases, variants=variants)
    result = command("report", suite, "--gate", "--out", "report.html")
    assert result.code == 0, result.err
    assert "regressions are in other variants than v3" in Path("report.html").read_text("utf-8")
