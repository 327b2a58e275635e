"""Times `run`, `lint` and `report --cached` as whole processes, with every cell in the store.

Run it as `python -m benchmarks.size [CASES [FOLDER]]`; the default is 20,000 cases by 50 variants.
The store is filled directly. A case passes in 70% of the variants, and the last repeats the first's
answers, so that the report's gate has no regressions to confirm.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import workbench as wb
from benchmarks.timing import time_python
from workbench.engine.settings import settings_in
from workbench.engine.waiting import open_job
from workbench.store import Replies
from workbench.templating.prompts import request_for

VARIANTS = 50


def fill(folder, cases):
    rows = "".join(f"{i},Is this question number {i}?,yes,group {i % 7}\n" for i in range(cases))
    (folder / "cases.csv").write_text(f"id,input,expected,tags\n{rows}")
    keys = {
        "model": {"id": "openai-chat:m", "base_url": "http://127.0.0.1:9/v1"},
        "cases": "cases.csv",
        "variants": {f"v{i}": {"system": f"Say yes, take {i}."} for i in range(VARIANTS)},
        "graders": ["exact"],
    }
    (folder / "suite.yaml").write_text(json.dumps(keys))
    suite = wb.load(folder)
    with open_job(settings_in(folder, {})) as job, job.database.transaction():
        replies = Replies(job.database)
        for number, variant in enumerate(suite.variants.values()):
            dice = random.Random(number % (VARIANTS - 1))
            for case in suite.cases:
                usage = {
                    "input_tokens": 20,
                    "output_tokens": 1,
                    "latency_ms": dice.uniform(99, 999),
                }
                text = "yes" if dice.random() < 0.7 else "no"
                reply = wb.Reply(text, model="m", **usage)
                replies.add(job.caller.cache_key(request_for(variant, case)), reply)


def measure(folder, cases):
    fill(folder, cases)
    report = "report", "--cached", "--out", folder / "report.html"
    seconds = []
    for name, *flags in (("run",), ("lint",), report, report):  # the second has a past to compare
        took, peak, *_ = time_python("-m", "workbench", name, folder, *flags)
        seconds.append(took)
        print(f"{name:<8}{took:7.1f} s{peak:7.0f} MB{took / seconds[0]:6.2f} of run", flush=True)


if __name__ == "__main__":
    cases = int(sys.argv[1]) if sys.argv[1:] else 20_000
    with tempfile.TemporaryDirectory() as scratch:
        folder = sys.argv[2] if sys.argv[2:] else scratch
        measure(Path(folder), cases)
