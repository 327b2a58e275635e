"""Times whole processes against a loopback server: the workbench, a bare loop and pydantic-evals.

Run it as `python -m benchmarks.engine [ROUNDS]`, or with `large` for one run of 200,000 cells.
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median

CELLS, AT_ONCE, LATENCY, RATE = 2000, 64, 0.2, 100
HERE = Path(__file__).parent


@contextmanager
def server(latency=0.0, rate=0):
    command = [sys.executable, HERE / "server.py", str(latency), str(rate)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
        finally:
            process.terminate()


def timed(*arguments):
    """A process's seconds, peak megabytes and output."""
    started = time.perf_counter()
    clean = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=clean,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def peer(name, url):
    return timed(HERE / "peers.py", name, url, CELLS, AT_ONCE)[:2]


def workbench(
    folder, url, cells=CELLS, grader="exact", flags=("--concurrency", AT_ONCE), calls=None
):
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
    *figures, output = timed("-m", "workbench", "run", folder, "--json", *flags)
    result = json.loads(output)
    assert sum(variant["passed"] for variant in result["variants"].values()) == cells
    assert result["calls"] >= cells if calls is None else result["calls"] == calls  # 429s count
    return figures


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
    seconds, megabytes = defaultdict(list), defaultdict(list)
    with server() as quick, server(LATENCY) as slow, server(LATENCY, RATE) as limited:
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as root:
                for name, (took, peak) in one_round(Path(root), quick, slow, limited):
                    seconds[name].append(took)
                    megabytes[name].append(peak)
    took = {name: median(values) for name, values in seconds.items()}
    for name in took:
        print(f"{name:<26}{took[name]:7.2f} s{median(megabytes[name]):6.0f} MB")
    took |= {"ideal": -(-CELLS // AT_ONCE) * LATENCY, "ideal at the limit": CELLS / RATE}
    print()
    for name, against, target in (
        ("workbench", "pydantic-evals", 1),
        ("workbench", "bare loop", 0.6),
        ("workbench, 200 ms", "ideal", 1.15),
        ("regrade", "bare loop", 0.3),
        ("instant async app", "workbench", 1),
        ("ten times the cells", "workbench", 11),
        ("rate-limited", "ideal at the limit", 1.2),
    ):
        ratio = took[name] / took[against]
        verdict = "reached" if ratio <= target else "NOT reached"
        print(f"{f'{name} ÷ {against}':<40}{ratio:6.2f}   target {target:g}: {verdict}")


if __name__ == "__main__":
    compileall.compile_dir(HERE.parent / "workbench", quiet=1)  # as pip did for the peers
    if sys.argv[1:] == ["large"]:
        with server() as url, tempfile.TemporaryDirectory() as root:
            for name, calls in (("run", None), ("rerun", 0)):
                took, peak = workbench(Path(root), url, 200_000, calls=calls)
                print(f"{name} of 200,000 cells: {took:.1f} s, {peak:.0f} MB")
    else:
        compare(int(sys.argv[1]) if sys.argv[1:] else 5)
