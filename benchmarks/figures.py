"""Times each frame of figures at 100,000 cells. Run it as `python -m benchmarks.figures`."""

import json
import random
import tempfile
import time
from dataclasses import replace

import workbench as wb

CASES = 25_000
LABELS = [f"intent_{number}" for number in range(77)]
VARIANTS = {f"v{number}": {"recorded": f"v{number}"} for number in range(4)}
FRAMES = {
    "cells": lambda run: run.cells,
    "grades": lambda run: run.grades,
    "cases": lambda run: run.cases,
    "metrics": lambda run: run.metrics,
    "by_class": lambda run: run.by_class(),
    "confusion": lambda run: run.confusion(),
    "by_field": lambda run: run.by_field(),
    "by_grader": lambda run: run.by_grader(),
    "by": lambda run: run.by("team"),
}


def case(number, chance):
    label = chance.choice(LABELS)
    record = {"id": number, "city": "Oslo", "total": 12}
    fields = {"input": number, "expected": label, "record": record, "team": f"t{number % 20}"}
    for name in VARIANTS:
        predicted = label if chance.random() < 0.8 else chance.choice(LABELS)
        fields[name] = json.dumps(record | {"label": predicted, "total": chance.randint(11, 12)})
    return fields


if __name__ == "__main__":
    chance = random.Random(0)
    graders = [
        "label",
        {"type": "fields", "value": "{{ record }}"},
        {"type": "retrieval", "extract": r"intent_\d+"},
    ]
    suite = wb.Suite(
        cases=[case(n, chance) for n in range(CASES)], variants=VARIANTS, graders=graders
    )
    with tempfile.TemporaryDirectory() as folder:
        whole = wb.run(suite, store=folder, progress=False)
    assert len(whole.by_class()) == len(LABELS) * len(VARIANTS)
    took = {}
    for name, frame in FRAMES.items():
        run = replace(whole)  # with nothing worked out but the matrix, as a run is given
        vars(run)["_matrix"] = whole._matrix
        started = time.perf_counter()
        frame(run)
        took[name] = time.perf_counter() - started
        print(f"{name:10} {took[name]:.2f} s, {took[name] / took['cells']:.2f} of run.cells")
