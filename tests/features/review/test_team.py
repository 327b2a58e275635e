"""Ratings as a team's data, and the form in real JupyterLab."""

import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.support.lab import Notebook

JUDGE = """
import json
def judge(messages):
    task, asked = (turn["content"] for turn in messages)
    fails = ("Kind." in task) == ("rude" in asked) and "odd" in asked
    verdict, score = ("fail", 2) if fails else ("pass", 9)
    return json.dumps({"reason": "", "verdict": verdict, "score": score})
"""
TWO_JUDGES = [
    {"type": "judge", "name": name, "criteria": f"{name.title()}."} for name in ("kind", "true")
]
OUTPUTS = ["odd rude", "odd", "fine", "<b>well</b>", "good", "nice"]


@pytest.fixture
def suite(write_suite):
    def write(**keys):
        Path("j.py").write_text(JUDGE)
        cases = [{"id": f"c{i}", "input": f"q {i}", "said": said} for i, said in enumerate(OUTPUTS)]
        usual = {
            "cases": cases,
            "variants": {"hidden": {"recorded": "said"}},
            "graders": TWO_JUDGES,
        }
        return write_suite(
            **usual | {"judge": "j.py:judge", "review": {"share": 1}, "name": "s"} | keys
        )

    return write


def item_of(review, case_id):
    return review.queue.set_index("case_id").item[case_id]


@pytest.mark.parametrize("file", ["ratings.jsonl", "team/ratings.csv"])
def test_a_file_gives_every_store_one_verdict_and_merges_in_git(suite, command, file):
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True
        )

    def rate(rater, case_id, verdict):
        review = wb.Review(".", rater)
        review.rate(item_of(review, case_id), verdict, note="=1\nok")
        git("add", "-A")
        git("commit", "-qm", rater)

    review = wb.Review(wb.run(suite()), "first")
    review.rate(item_of(review, "c0"), "pass")
    assert "workbench review move" in repr(wb.run(suite(ratings=file)))
    assert command("review", "move", ".", "--json").json == {"ratings": 1}
    git("init", "-qb", "main")
    rate("first", "c2", "pass")
    git("checkout", "-qb", "other")
    rate("second", "c1", "pass")
    rate("FIRST", "c2", "fail")
    git("checkout", "-q", "main")
    rate("third", "c1", "pass")
    git("merge", "-q", "--no-edit", "other")
    for store in ".workbench", "fresh":
        assert list(wb.run(".", store=store).cells.status[:3]) == ["pass", "pass", "fail"]
    assert set(wb.Review(".").ratings.note) == {"", "=1\nok"}
    Path(file).write_text(Path(file).read_text() + "<<<<<<< HEAD\n")
    with pytest.raises(wb.InputError, match=r"line \d+: this is a merge conflict"):
        wb.run(".")


def test_a_ratings_table_as_a_person_retypes_it(suite):
    review = wb.Review(wb.run(suite(ratings="ratings.csv")), "first")
    Path("ratings.csv").write_text(f"Item;RATER;Verdict\n{item_of(review, 'c0')} ;first; Pass\n")
    assert wb.run(".").cells.human_status[0] == "pass"


def test_each_criterion_is_rated_and_measured_on_its_own(suite):
    review = wb.Review(wb.run(suite()), "r")
    for case_id, kind, true in (
        ("c0", "pass", "pass"),
        ("c1", "pass", "fail"),
        ("c2", "fail", "pass"),
    ):
        review.rate(item_of(review, case_id), criteria={"kind": kind, "true": true})
    assert list(wb.run(".").cells.status[:3]) == ["pass", "fail", "fail"]
    kind = review.judge_agreement(grader="kind")
    true = review.judge_agreement(grader="true")
    assert kind.true_positive_rate == 0.5
    assert kind.true_negative_rate == 0
    assert true.true_positive_rate == 1
    assert true.true_negative_rate == 1
    assert true.items == 3
    assert list(review.judge_agreement().by_grader.failed) == [1, 1]
    with pytest.raises(wb.InputError, match="Did you mean 'kind'"):
        review.judge_agreement(grader="knid")


@pytest.mark.parametrize(
    "rows",
    [
        [
            {"Input": " q  0", "Output": "odd rude", "Label": "TRUE"},
            {"Input": "q 2", "Output": "fine", "Label": "bad"},
        ],
        [
            {"case": c, "variant": "hidden", "verdict": v}
            for c, v in (("c0", "pass"), ("c2", "fail"))
        ],
        [{"case_id": c, "variant": "hidden", "kind": v} for c, v in (("c0", "yes"), ("c2", "no"))],
        [
            {"id": c, "variant": "hidden", "grader": "kind", "verdict": v}
            for c, v in (("c0", 1), ("c2", 0))
        ],
    ],
)
def test_labels_are_imported_without_an_item_column(suite, command, rows):
    wb.run(suite())
    pd.DataFrame([*rows, dict.fromkeys(rows[0], "pass")]).to_csv("bad.csv", index=False)
    pd.DataFrame(rows).to_csv("good.csv", index=False)
    assert "line 4" in command("review", "import", ".", "bad.csv", "--rater", "r").err
    assert command("review", "import", ".", "good.csv", "--rater", "r").code == 0
    assert list(wb.run(".").cells.status[:3]) == ["pass", "fail", "fail"]


def test_raters_agree_on_verdicts_and_outputs_count_once(suite):
    run = wb.run(
        suite(graders=["judge_score"], review={"share": 1, "dimensions": {"a": "?", "b": "?"}})
    )
    for rater in "Cy", "cy ", "other":
        review = wb.Review(run, rater)
        for index, item in enumerate(review.queue.item):
            review.rate(item, "pass" if index % 2 else "fail")
    assert review.agreement().items == 6
    assert review.agreement().kappa == 1
    assert review.judge_agreement().items == 6
    assert review.ratings.rater.nunique() == 2
    for rater in "Cy", "other":
        review = wb.Review(run, rater)
        for item in review.queue.item:
            review.rate(item, scores={"a": 1, "b": 2})
    assert review.agreement().items == 6


def test_the_queue_can_be_the_failures_and_does_not_shrink(suite):
    review = wb.Review(wb.run(suite()), "r", queue="failures")
    assert set(review.queue.case_id) == {"c0", "c1"}
    review.rate(item_of(review, "c0"), "pass")
    wb.run(".")
    wb.run(".", limit=1)
    assert set(wb.Review(".", queue="failures").queue.case_id) == {"c0", "c1"}
    assert len(wb.Review(".").queue) == 6


@pytest.mark.xdist_group("lab")
def test_a_rating_belongs_to_the_item_and_the_person_on_screen(suite, notebook, page, lab, browser):
    def stored():
        table = wb.Review(".").ratings.astype(object).fillna(0)
        return [
            (r.rater, items.index(r.item), r.verdict, r.score, r.note) for r in table.itertuples()
        ]

    items = list(wb.Review(wb.run(suite())).queue.item)
    first = notebook('import workbench as wb\nwb.Review(".")')
    form = page.get_by_role("region", name="Review", exact=True)
    note = form.get_by_role("textbox", name="Note")
    expect(form).to_contain_text("Enter your name to start.")
    form.get_by_label("Rater").fill("one")
    page.keyboard.press("Enter")
    expect(note).to_be_visible()
    expect(form.locator("[aria-busy=true]")).to_have_count(0)
    page.keyboard.type("212ftoo ")
    expect(form.get_by_role("status")).to_have_text("Saved")
    page.keyboard.type("rude\n")
    expect(form).to_contain_text("Answer 2 of 6 · 1 rated")
    form.get_by_role("button", name="✓ Pass").dblclick()
    expect(form).to_contain_text("Answer 3 of 6 · 2 rated")
    assert stored() == [("one", 0, "fail", 2, "too rude"), ("one", 1, "pass", 0, "")]
    assert wb.Review(".").ratings.criteria[0] == {"kind": "pass", "true": "fail"}
    assert "hidden" not in form.inner_text()
    assert first.serious_violations() == []

    first.command("docmanager:save")
    assert "widget-view" in json.dumps(json.loads(first.file.read_bytes()))
    with browser.new_context() as context:
        other = context.new_page()
        Notebook(other, lab)
        other.get_by_label("Rater").fill("two")
        other.keyboard.press("Enter")
        expect(other.get_by_role("textbox", name="Note", exact=True)).to_be_visible()
        expect(other.locator("[aria-busy=true]")).to_have_count(0)
        other.keyboard.type("p")
        expect(other.get_by_text("Answer 2 of 6 · 1 rated")).to_be_visible()
    page.reload()
    expect(form).to_contain_text("Answer 3 of 6 · 2 rated")
    expect(form.get_by_label("Rater")).to_have_value("one")
    for number in 2, 1:
        form.get_by_role("button", name="Previous answer").click()
        expect(form).to_contain_text(f"Answer {number} of 6")
    expect(note).to_have_value("too rude")
    form.get_by_role("button", name="✓ Pass").click()
    expect(form).to_contain_text("Answer 2 of 6")
    kept = [("one", 0, "pass", 2, "too rude"), ("one", 1, "pass", 0, ""), ("two", 0, "pass", 0, "")]
    assert stored() == kept

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    form.get_by_role("button", name="✗ Fail").click()
    expect(form).to_contain_text("The kernel has stopped.")
    expect(form.get_by_role("button", name="✗ Fail")).to_have_attribute("aria-pressed", "false")
    assert stored() == kept


def test_imports_add_up_and_no_column_of_verdicts_is_lost(suite, command):
    def imported(text):
        Path("t.csv").write_text(f"case_id,variant,Annotator,{text}")
        return command("review", "import", ".", "t.csv")

    wb.run(suite(graders=[TWO_JUDGES[0], TWO_JUDGES[1] | {"name": "correct"}]))
    assert "Did you mean 'correct'" in imported("kind,corect\nc2,hidden,r,pass,fail").err
    imported("correct,Comments\nc2,hidden,r,fail,made up")
    imported("kind\nc2,hidden,r,pass")
    review = wb.Review(".")
    [rating] = review.ratings.itertuples()
    assert rating.criteria == {"kind": "pass", "correct": "fail"}
    assert rating.note == "made up"
    assert review.judge_agreement().items == 1
    assert "The judge correct agrees with people on" in repr(review)
