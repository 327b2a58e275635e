"""Times whole processes against a loopback server: the workbench, a bare loop and pydantic-evals.

Run it as `python -m benchmarks.engine [ROUNDS]`, or with `large` for one run of 200,000 cells.
"""

import compileall
import json
import math
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.timing import time_python

CELLS = 2000
AT_ONCE = 64
LATENCY = 0.2  # seconds
RATE = 100  # requests a second
HERE = Path(__file__).parent


@contextmanager
def server(latency=0.0, rate=0):
    command = [sys.executable, HERE / "server.py", str(latency), str(rate)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
        finally:
            process.terminate()


def peer(name, url):
    return time_python(HERE / "peers.py", name, url, CELLS, AT_ONCE)


def workbench(
    folder, url, cells=CELLS, grader="exact", flags=("--concurrency", AT_ONCE), calls=None
):
    """Time a run against `url`, or of an app if that is None. It must make `calls`, if given."""
    folder.mkdir(exist_ok=True)
    rows = "".join(f"{i},Question {i},yes\n" for i in range(cells // 4))
    (folder / "cases.csv").write_text(f"id,input,expected\n{rows}")
    suite = {
        "model": {"id": "openai-chat:m", "base_url": url},
        "cases": "cases.csv",
        "variants": {f"v{i}": {"system": f"Say yes, take {i}."} for i in range(4)},
        "graders": [grader],
    }
    if url is None:
        (folder / "app.py").write_text("async def answer(input, take):\n    return 'yes'\n")
        suite["variants"] = {
            f"v{i}": {"app": "app.py:answer", "config": {"take": i}} for i in range(4)
        }
        del suite["model"]
    (folder / "suite.yaml").write_text(json.dumps(suite))
    timing = time_python("-m", "workbench", "run", folder, "--json", *flags)
    result = json.loads(timing.output)
    assert sum(variant["passed"] for variant in result["variants"].values()) == cells
    if calls is None:
        assert result["calls"] >= cells  # 429s count
    else:
        assert result["calls"] == calls
    return timing


def one_round(root, quick, slow, limited):
    yield "bare loop", peer("bare", quick)
    yield "pydantic-evals", peer("pydantic-evals", quick)
    yield "workbench", workbench(root / "quick", quick)
    yield "regrade", workbench(root / "quick", quick, grader="contains", calls=0)
    yield "instant async app", workbench(root / "app", None)
    yield "ten times the cells", workbench(root / "large", quick, 10 * CELLS)
    yield "pydantic-evals, 200 ms", peer("pydantic-evals", slow)
    yield "workbench, 200 ms", workbench(root / "slow", slow)
    yield "rate-limited", workbench(root / "limited", limited, flags=())


def compare(rounds):
    seconds = defaultdict(list)
    megabytes = defaultdict(list)
    with server() as quick, server(LATENCY) as slow, server(LATENCY, RATE) as limited:
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as root:
                for name, timing in one_round(Path(root), quick, slow, limited):
                    seconds[name].append(timing.seconds)
                    megabytes[name].append(timing.peak_megabytes)
    took = {name: median(values) for name, values in seconds.items()}
    for name in took:
        print(f"{name:<26}{took[name]:7.2f} s{median(megabytes[name]):6.0f} MB")
    took |= {"ideal": math.ceil(CELLS / AT_ONCE) * LATENCY, "ideal at the limit": CELLS / RATE}
    print()
    for name, against, target in (
        ("workbench", "pydantic-evals", 1),
        ("workbench", "bare loop", 0.6),
        ("workbench, 200 ms", "ideal", 1.12),
        ("regrade", "bare loop", 0.3),
        ("instant async app", "workbench", 1),
        ("ten times the cells", "workbench", 11),
        ("rate-limited", "ideal at the limit", 1.2),
    ):
        ratio = took[name] / took[against]
        verdict = "reached" if ratio <= target else "NOT reached"
        label = f"{name} ÷ {against}"
        print(f"{label:<40}{ratio:6.2f}   target {target:g}: {verdict}")


if __name__ == "__main__":
    compileall.compile_dir(HERE.parent / "workbench", quiet=1)  # as pip did for the peers
    if sys.argv[1:] == ["large"]:
        with server() as url, tempfile.TemporaryDirectory() as root:
            for name, calls in (("run", None), ("rerun", 0)):
                timing = workbench(Path(root), url, 200_000, calls=calls)
                figures = f"{timing.seconds:.1f} s, {timing.peak_megabytes:.0f} MB"
                print(f"{name} of 200,000 cells: {figures}")
    else:
        rounds = int(sys.argv[1]) if sys.argv[1:] else 5
        compare(rounds)
