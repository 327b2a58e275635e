import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

import workbench as wb
from tests.support.suites import recorded_suite
from workbench.core.cell import Cell
from workbench.results.matrix import Matrix
from workbench.results.views.text import headline


def test_summary_matrix_and_diff():
    run = wb.run(recorded_suite(v1="ppffpf", v2="fpppep"))
    totals = run.summary.loc["v2", ["cases", "passed", "failed", "errors", "pass_rate"]]
    assert totals.tolist() == [6, 4, 1, 1, 0.8]
    assert run.matrix.loc["c4"].tolist() == ["pass", "error"]
    diff = run.diff(baseline="v1", candidate="v2").set_index("case_id")
    assert diff.change.to_dict() == {"c0": "regressed", "c2": "fixed", "c3": "fixed", "c5": "fixed"}
    assert diff.loc["c0", ["baseline_output", "candidate_output"]].tolist() == ["yes", "no"]
    assert run.cells.cost.isna().all()
    assert "v2 wins with 80% (1 error). Against v1 it fixes 3 cases and breaks 1." in repr(run)


@pytest.mark.parametrize(
    ("v1", "v2", "winner"),
    [("pf", "pp", "v2"), ("pf", "fp", None), ("ppf", "pee", None), ("ppp", "fee", "v1")],
)
def test_winner(v1, v2, winner):
    assert wb.run(recorded_suite(v1=v1, v2=v2)).winner == winner


def test_the_mean_score_breaks_a_tie():
    cases = [{"expected": ["a", "b"], "v1": "", "v2": "a"}]
    variants = {name: {"recorded": name} for name in ("v1", "v2")}
    assert wb.run(wb.Suite(cases=cases, variants=variants, graders="contains")).winner == "v2"


@given(
    st.lists(st.lists(st.sampled_from(["pass", "fail", "error"]), min_size=1), max_size=3),
    st.randoms(),
)
def test_no_outcome_of_the_errors_could_change_a_winner(columns, random):
    def winner(settle):
        cells = []
        for variant, column in enumerate(columns):
            for case, status in enumerate(column):
                cells.append(Cell(f"v{variant}", wb.Case(f"c{case}", {}), status=settle(status)))
        return Matrix(cells).winner

    def settle_at_random(status):
        if status == "error":
            return random.choice(["pass", "fail"])
        return status

    assert winner(lambda status: status) in (None, winner(settle_at_random))


def test_regrading_makes_no_call_and_leaves_the_run_as_it_was(write_suite, service):
    service.answer = lambda call: f"It is {call.user}."
    run = wb.run(write_suite(), fresh=True)
    regraded = run.regrade([{"type": "contains"}])
    assert run.summary.pass_rate.v1 == 0
    assert regraded.summary.pass_rate.v1 == 1
    assert regraded.calls == 0
    assert len(service.calls) == 2


def test_the_heatmap_shows_text_as_text(page):
    nasty = '</td><b>3<4 "$5 and $6" <img src=x onerror=alert(1)> 東京'
    case = {"id": nasty, "input": nasty, "expected": "a", "good": "a", "bad": nasty}
    variants = {"v1": {"recorded": "good"}, nasty: {"recorded": "bad"}}
    page.set_content(wb.run(wb.Suite(cases=[case], variants=variants))._repr_html_())
    cell = page.locator("[role=grid] [data-change=regressed]")
    assert cell.get_attribute("data-case") == cell.get_attribute("data-variant") == nasty
    assert nasty in cell.inner_text()
    assert page.locator("[data-status]").count() == 2
    assert page.locator("img").count() == 0
    assert "Unconfirmed" in page.inner_text("body")


def test_exports_keep_formulas_as_text():
    outputs = ["=1+1", "+1", "-1", "@a", "晴れ\nb"]
    cases = [{"input": text, "out": text} for text in outputs]
    run = wb.run(wb.Suite(cases=cases, variants={"v": {"recorded": "out"}}))
    for name in ("c.csv", "c.jsonl", "c.xlsx"):
        run.export(name)
    with Path("c.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [row["output"] for row in csv.DictReader(file)]
    assert written == ["'=1+1", "'+1", "'-1", "'@a", "晴れ\nb"]
    lines = Path("c.jsonl").read_bytes().splitlines()
    assert [json.loads(line)["output"] for line in lines] == outputs
    header, *rows = CalamineWorkbook.from_path("c.xlsx").get_sheet_by_index(0).to_python()
    assert [row[header.index("output")] for row in rows] == outputs


def test_the_headline_of_a_stopped_run_counts_the_cells_that_did_not_run():
    first, *others = wb.run(recorded_suite(v1="pppp"))._matrix.cells
    stopped = [first, *(Cell("v1", cell.case) for cell in others)]
    assert headline(Matrix(stopped)) == "v1 passes 100% (3 not run)."
