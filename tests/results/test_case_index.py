"""A DataFrame's index comes back in the results."""

import pandas as pd
import pytest

import workbench as wb
from workbench.suite.hashes import case_hashes

ROWS = {"input": ["c", "a", "b"], "expected": ["c", "A", "b"]}
VARIANTS = {
    "same": lambda messages: messages[-1]["content"],
    "upper": lambda messages: messages[-1]["content"].upper(),
}
INDEXES = [
    pd.RangeIndex(3),
    pd.Index([9, 0, 4]),
    pd.Index(["x", "z", "y"], name="ticket"),
    pd.Index([3, 1, 2], name="id"),
    pd.Index(["x", "z", "y"], name="status"),
    pd.date_range("2026-01-01", periods=3, tz="Europe/Oslo"),
    pd.CategoricalIndex(["x", "z", "y"]),
    pd.MultiIndex.from_tuples([("a", 2), ("a", 1), ("b", 1)]),
    pd.MultiIndex.from_tuples([("a", 2), ("a", 1), ("b", 1)], names=["shop", "day"]),
]


def run_of(frame, **options):
    return wb.run(wb.Suite(cases=frame, variants=VARIANTS), **options)


@pytest.mark.parametrize("index", INDEXES)
def test_results_line_up_with_the_frame(index):
    frame = pd.DataFrame(ROWS, index=index)
    run = run_of(frame)
    for table in (run.cells, run.grades, run.spans):
        assert list(table[table.variant == "same"].index) == list(index)
        assert table.index.dtype == index.dtype
    same = run.cells[run.cells.variant == "same"]
    assert list(frame.assign(said=same.output).said) == ROWS["input"]
    assert list(run.cases.index) == list(index)
    assert frame.loc[run.diff().index].input.tolist() == run.diff().input.tolist()
    assert run.cells.groupby("status").size().to_dict() == {"fail": 3, "pass": 3}


def test_rows_that_do_not_run_shift_no_label():
    rows = {"input": [None, "a", "b", "c"], "split": [None, "holdout", None, None]}
    frame = pd.DataFrame(rows, index=[7, 5, 3, 3])
    cells = run_of(frame, repeats=2, variants="same").cells
    assert list(cells.output.items()) == [(3, "b"), (3, "b"), (3, "c"), (3, "c")]


def test_the_index_changes_no_hash_and_no_column():
    run = run_of(pd.DataFrame(ROWS, index=[9, 0, 4]))
    listed = run_of(pd.DataFrame(ROWS).to_dict("records"))
    assert case_hashes(run.suite) == case_hashes(listed.suite)
    assert list(run.cells.columns) == list(listed.cells.columns)
    assert list(run.regrade("contains").cells.index) == list(run.cells.index)
    run.save("run.json")
    assert list(wb.load_run("run.json").cells.case_id) == list(run.cells.case_id)
