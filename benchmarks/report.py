"""Times a report of 10,000 cells in Chromium. Run it as `python -m benchmarks.report`."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.widget import report

NAMES = ["v1", "v2", "v3", "v4"]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        cases = [
            {"input": f"Question {i}? " * 10, "expected": "7"}
            | {v: "Step by step. " * 40 + str(7 + (i % 9 == n)) for n, v in enumerate(NAMES)}
            for i in range(2500)
        ]
        suite = {
            "cases": "c.json",
            "graders": "number",
            "variants": {v: {"recorded": v} for v in NAMES},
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
