"""Times a report of 10,000 cells in Chromium. Run it as `python -m benchmarks.report`."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.timing import report

NAMES = ["v1", "v2", "v3", "v4"]


def case(number):
    """Make a case with each variant's output. Each variant is wrong on one case in nine."""
    fields = {"input": f"Question {number}? " * 10, "expected": "7"}
    for position, name in enumerate(NAMES):
        answer = "8" if number % 9 == position else "7"
        fields[name] = "Step by step. " * 40 + answer
    return fields


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        cases = [case(number) for number in range(2500)]
        suite = {
            "cases": "c.json",
            "graders": "number",
            "variants": {name: {"recorded": name} for name in NAMES},
        }
        (folder / "c.json").write_text(json.dumps(cases))
        (folder / "suite.yaml").write_text(json.dumps(suite))
        command = [sys.executable, "-m", "workbench", "report", folder, "--out", folder / "r.html"]
        subprocess.run(command, check=True, capture_output=True)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto((folder / "r.html").as_uri())
        page.evaluate("new Promise(requestAnimationFrame)")
        report("report opens, 10,000 cells", time.perf_counter() - started, 3)
        print(f"{(folder / 'r.html').stat().st_size / 1e6:.1f} MB")
