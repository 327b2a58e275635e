"""How well the embedded model judges pairs of answers where the better one is known.

Run it as `python -m benchmarks.judge_bias ../shared/data/llmbar/pairs.jsonl`. It takes the first
30 pairs of that file, and stores nothing.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import workbench as wb

PAIRS = 30

if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    pairs = [json.loads(line) for line in lines[:PAIRS]]
    with TemporaryDirectory() as folder:
        Path(folder, "suite.yaml").write_text("judge: local\n", encoding="utf-8")
        print(wb.calibrate(folder, pairs))
