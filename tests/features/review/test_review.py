"""Agreement against published figures, the review queue, and sheets of ratings."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import yaml

import workbench as wb
from tests.support.judges import FAIL, JUDGE, PASS, recorded, score, shown
from workbench.files.export import export_rows
from workbench.package import bundled

EVERYTHING = {"review": {"share": 1}}


@pytest.mark.parametrize(
    ("level", "alpha"),
    [("nominal", 0.7434), ("ordinal", 0.8154), ("interval", 0.8491), ("ratio", 0.7974)],
)
def test_krippendorffs_example(data, level, alpha):
    file = data / "ratings" / "krippendorff.csv"
    for source in (file, pd.read_csv(file)):
        assert wb.agreement(source, level=level).alpha == pytest.approx(alpha, abs=5e-5)


@pytest.mark.parametrize(
    ("dimension", "alphas", "chatgpt", "tau"),
    [
        ("relevance", [0.0590, 0.1651, 0.1375], [0.4345, 0.3655, 1.2161], 0.1525),
        ("coherence", [-0.0403, -0.0539, -0.0547], [0.5595, 0.4475, 1.7113], 0.2170),
        ("empathy", [0.0424, 0.1171, 0.1159], [0.4290, 0.3787, 1.0211], 0.2009),
        ("surprise", [-0.0342, 0.0149, 0.0512], [0.2981, 0.2364, 0.9552], 0.0475),
        ("engagement", [0.0467, 0.1666, 0.1801], [0.5037, 0.4090, 1.3340], 0.1886),
        ("complexity", [0.0995, 0.2658, 0.2779], [0.5084, 0.4653, 1.0391], 0.2685),
    ],
)
def test_hanna(data, dimension, alphas, chatgpt, tau):
    people = pd.read_csv(data / "ratings" / "hanna_human.csv").query("dimension == @dimension")
    found = [wb.agreement(people, level).alpha for level in ("nominal", "ordinal", "interval")]
    assert found == pytest.approx(alphas, abs=5e-5)
    judges = pd.read_csv(data / "ratings" / "hanna_judges.csv").query("dimension == @dimension")
    scores = judges.melt(["item", "system"], ["human_mean", "chatgpt"], "rater", "score")
    judge = wb.agreement(scores)
    assert [judge.correlation, judge.spearman, judge.mae] == pytest.approx(chatgpt, abs=5e-5)
    assert judge.trust == "rewrite the judge"
    assert judge.acceptable is False
    assert wb.agreement(scores[scores.system != "Human"]).kendall == pytest.approx(tau, abs=5e-5)


@pytest.mark.parametrize(
    ("dimension", "figures"),
    [
        ("guidelines", [0.9023, 0.2317, 0.2342]),
        ("syntax", [0.9655, -0.0169, -0.0136]),
        ("superfluous", [0.6627, 0.0823, 0.0854]),
        ("unsubstantiated", [0.6019, 0.2505, 0.2530]),
        ("incoherence", [0.8111, -0.0473, -0.0438]),
        ("incorrectness", [None] * 3),
    ],
)
def test_hannas_user_study(data, dimension, figures):
    found = wb.agreement(data / "ratings" / "hanna_user_study.csv", "nominal", dimension=dimension)
    assert [found.ac1, found.fleiss_kappa, found.alpha] == pytest.approx(figures, abs=5e-5)


def two_raters(first, second, level="interval"):
    rows = []
    for rater, scores in enumerate((first, second)):
        for item, value in enumerate(scores):
            rows.append({"item": item, "rater": rater, "score": value})
    return wb.agreement(rows, level)


def test_cohens_kappa():
    first = ["yes"] * 25 + ["no"] * 25
    second = ["yes"] * 20 + ["no"] * 5 + ["Yes"] * 10 + ["no"] * 15
    found = two_raters(first, second, "nominal")
    assert (found.exact, found.kappa) == pytest.approx((0.7, 0.4))


@pytest.mark.parametrize("scores", [[], [3], [3] * 20])
def test_too_few_or_constant_ratings(scores):
    found = two_raters(scores, scores)
    assert (found.alpha, found.correlation, found.kappa, found.acceptable) == (None,) * 4
    assert "not enough to say" in repr(found)


def test_the_queue_keeps_how_each_was_picked(service):
    votes = iter([PASS, FAIL, PASS])

    def judge(call):
        output = shown(call, "output")
        if output == "split":
            return next(votes)
        return FAIL if output == "bad" else PASS

    service.answer = judge
    suite = recorded(
        service, [JUDGE | {"votes": 3}], old=["fine"] * 30, new=["bad", "split"] + ["ok"] * 28
    )
    run = wb.run(suite)
    queue = wb.Review(run).queue
    counts = queue.picked.explode().value_counts().to_dict()
    assert counts == {"random sample": 6, "regression": 1, "split vote": 1}
    assert queue.equals(wb.Review(suite).queue)
    unsampled = wb.Suite(
        cases=[{"o": "x", "tags": "Safety"}], variants={"v": {"recorded": "o"}}, review={"share": 0}
    )
    assert set(wb.Review(wb.run(unsampled)).queue.picked.explode()) == {"safety"}


def test_a_person_overrides_the_judge_but_not_a_rule(service):
    service.in_turn(FAIL)
    suite = recorded(
        service, [JUDGE, {"type": "length", "max": 3}], keys=EVERYTHING, v=["ok", "too long"]
    )
    review = wb.Review(wb.run(suite), "rater-1")
    for item in review.queue.item:
        review.rate(item, "pass")
    cells = wb.run(suite).cells[["status", "judge_status", "human_status"]]
    assert cells.to_numpy().tolist() == [["pass", "fail", "pass"], ["fail", "fail", "pass"]]


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_a_spreadsheet_goes_out_blind_and_comes_back_whole_or_not_at_all(service, name):
    service.answer = lambda call: score(int(shown(call, "output")))
    grader = {"type": "judge_score", "scale": 5}
    review = wb.Review(
        wb.run(recorded(service, [grader], keys=EVERYTHING, secret=list("12345") * 2))
    )
    review.export_sheet("blank.csv")
    assert "secret" not in Path("blank.csv").read_text(encoding="utf-8")
    rows = pd.read_csv("blank.csv", dtype=str).fillna("").to_dict("records")
    rows = [row | {"overall": int(row["output"]), "verdict": "Pass"} for row in rows]
    export_rows([*rows[:6], rows[6] | {"overall": 7}], Path(name))
    with pytest.raises(wb.InputError, match=r"line 8.*overall is '7'"):
        review.import_sheet(name, "rater-1")
    assert review.ratings.empty
    rows[0]["overall"] += 1 if rows[0]["overall"] < 5 else -1
    export_rows(rows, Path(name))
    assert review.import_sheet(name, "rater-1") == review.import_sheet(name, "rater-2") == 10
    judge = review.judge_agreement()
    assert judge.trust == "trusted"
    assert len(judge.worst) == 1
    assert review.agreement().acceptable is True
    assert review.corrected().loc["secret", ["judge_pass_rate", "pass_rate"]].tolist() == [0.4, 1]
    assert review.ratings.picked[0] == ("random sample",)


def test_the_review_commands(write_suite, command):
    assert "Run the suite first" in command("review", "status", write_suite()).err
    wb.run("suite.yaml")
    assert command("review", "export", ".", "s.csv").code == 0
    assert command("review", "export", ".", "s.csv").code == 2
    pd.read_csv("s.csv").assign(verdict="fail").to_csv("s.csv", sep=";")
    assert "no rater" in command("review", "import", ".", "s.csv").err
    assert command("review", "import", ".", "s.csv", "--rater", "rater-1").code == 0
    assert command("review", "status", ".", "--json").json["rated"] == 1


@pytest.mark.xdist_group("models")
def test_the_review_notebook_and_its_example_on_the_embedded_model(tmp_path):
    example = yaml.safe_load((wb.example("replies") / "suite.yaml").read_bytes())
    suite = tmp_path / "suite.yaml"
    suite.write_text(yaml.safe_dump(example | {"cases": example["cases"][3:5]}))  # judging is slow
    arguments = bundled("notebooks/review.ipynb"), "out.ipynb", "-p", "suite", suite
    subprocess.run([sys.executable, "-m", "papermill", *arguments], check=True)
    assert "not enough to say" in str(nbformat.read("out.ipynb", 4).cells)
    run = wb.run(suite)
    assert run.calls == 0
    assert run.complete is True
    assert run.cells.judge_status.count() == 4
