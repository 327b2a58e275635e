"""Times `workbench rollout` on a million lines. Run it as `python -m benchmarks.log`."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time

from benchmarks.timing import report
from workbench.runtime.log_lines import new_entry

if __name__ == "__main__":
    dice = random.Random(0)
    prompt = [{"role": "system", "content": "Be kind. " * 40}]
    entry = new_entry(
        {"input": "Where is my order? " * 4, "prompt": prompt, "output": "Soon. " * 30}
    )
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as log:
        for line in range(1_000_000):
            user = dice.randrange(300_000)
            facts = {
                "user": f"user-{user}",
                "variant": f"v{1 + user % 2}",
                "cost": dice.random() / 100,
                "judge_score": dice.randrange(11),
                "metrics": {"solved": dice.random() < 0.7},
                "time": f"2026-03-{1 + line // 100_000:02}T12:00:00Z",
                "input_tokens": 150,
            }
            log.write(json.dumps(entry | facts) + "\n")
        log.flush()
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "workbench", "rollout", log.name], check=True)
        report(f"a million lines, {log.tell() // 10**6} MB", time.perf_counter() - started, 30)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"peak memory {peak:.0f} MB, {peak / 1024:.2f} × the target of 1 GB")
