"""Times loading large case files. Run it as `python -m benchmarks.loading`."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import workbench as wb
from benchmarks.timing import report
from workbench.files.export import export_rows


def load(file):
    return wb.Suite(cases=file, variants=["Answer."], model="local")


def cost(folder, kind, size):
    """Give the seconds and the peak bytes that it takes to load a file of `size` cases."""
    file = Path(folder, f"{size}.{kind}")
    row = {"expected": "billing", "tags": "edge-case, safety", "expected_keywords": "card, fee"}
    export_rows(
        [{"input": f"Why was my card charged {i} times?", **row} for i in range(size)], file
    )
    started = time.perf_counter()
    load(file)
    seconds = time.perf_counter() - started
    tracemalloc.start()
    load(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cost(folder, "xlsx", 10)
        for kind in ("csv", "jsonl", "xlsx"):
            seconds, peak = cost(folder, kind, 10_000)
            many_seconds, many_peak = cost(folder, kind, 100_000)
            report(f"100,000 cases from {kind}", many_seconds, 5)
            times = many_seconds / seconds
            memory = many_peak / peak
            print(f"  against 10,000: {times:.1f} × the time, {memory:.1f} × the memory")
