"""Switching a grader gives what a run with only those graders would."""

import random

import pytest

import workbench as wb
from tests.support.sessions import opened, run
from workbench.live.annotating import annotate

GRADERS = [
    {"type": "exact", "ignore_case": True},
    {"type": "contains", "weight": 2},
    {"type": "contains", "value": "so"},
    {"type": "not_contains", "value": "b", "name": "no b"},
    {"type": "length", "max": 4, "weight": 0},
    {"type": "exact", "extract": ": (.*)", "name": "after the colon"},
]
COLUMNS = ["case_id", "status", "score", "reason", "answer", "note"]


@pytest.mark.parametrize("seed", range(8))
def test_any_switches_give_the_cells_of_a_fresh_run(write_suite, service, seed):
    dice = random.Random(seed)
    service.answer = lambda call: call.user
    inputs = ["a", "A", "so: a", "b", "a b a b", ""]
    cases = [{"id": i, "input": f"{text} ", "expected": "a"} for i, text in enumerate(inputs[:-1])]
    cases[0]["threshold"] = 0.5
    cases[1]["graders"] = [{"type": "contains", "value": "A", "ignore_case": False}]
    write_suite(cases=cases, graders=dice.sample(GRADERS, 3))
    session = opened()
    run(session)
    keys = list(session.state.resolved.graders)
    for _ in range(6):
        annotate(session, "v1", "2", note=dice.choice(["", "odd"]))
        session.pick(off=frozenset(key for key in keys if dice.random() < 0.4))
        fresh = wb.run(session.state.shown)
        assert session.run.cells[COLUMNS].equals(fresh.cells[COLUMNS])
