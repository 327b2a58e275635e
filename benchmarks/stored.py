"""Times `workbench run` of 40,000 stored cells, beside the same run at an earlier commit.

Run it as `python -m benchmarks.stored [COMMIT [ROUNDS [FOLDER]]]`. A loopback server fills the
stores first, which takes a minute or two. A FOLDER keeps them for the next time.
"""

import asyncio
import compileall
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import zlib
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

from benchmarks.server import HEAD, response
from benchmarks.timing import time_python

ROOT = Path(__file__).parent.parent
CELLS = 40_000
WORDS = ("order", "refund", "parcel", "late", "invoice", "account", "thanks", "today", "café")


def short_answers(folder):
    """Four prompts on cases from a CSV file, with one grader and answers of one word."""
    rows = "".join(f"{i},Question {i},yes\n" for i in range(CELLS // 4))
    (folder / "cases.csv").write_text(f"id,input,expected\n{rows}")
    return {
        "cases": "cases.csv",
        "variants": {f"v{i}": {"system": f"Say yes, take {i}."} for i in range(4)},
        "graders": ["exact"],
    }


def long_answers(folder):
    """Ten templates on cases from a JSONL file, with three graders and no two answers alike."""
    dice = random.Random(0)
    with (folder / "cases.jsonl").open("w") as file:
        for i in range(CELLS // 10):
            question = " ".join(dice.choices(WORDS, k=30))
            case = {"id": f"c{i}", "customer": f"Customer {i}", "question": question}
            print(json.dumps(case | {"expected": "yes", "tags": [f"group {i % 7}"]}), file=file)
    prompt = {"user": "{{ customer }} asks: {{ question }}", "params": {"max_tokens": 200}}
    rules = "Be polite, and explain your answer. " * 20
    return {
        "cases": "cases.jsonl",
        "variants": {f"v{i}": prompt | {"system": f"{rules}Take {i}."} for i in range(10)},
        "graders": [
            "contains",
            {"type": "regex", "pattern": "refund|invoice"},
            {"type": "length", "max": 400},
        ],
    }


def answer_to(body):
    """Say yes to seven requests in ten, and go on for a while if the prompt asks for that."""
    dice = random.Random(zlib.crc32(body))
    words = ["yes" if dice.random() < 0.7 else "no"]
    if b"explain" in body:
        words += dice.choices(WORDS, k=dice.randint(30, 60))
    message = {"role": "assistant", "content": " ".join(words)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    usage = {"prompt_tokens": len(body) // 4, "completion_tokens": len(words)}
    return response("200 OK", HEAD | {"choices": [choice], "usage": usage})


async def answer_requests(reader, writer):
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)content-length: (\d+)", head)[1]
            writer.write(answer_to(await reader.readexactly(int(length))))
    writer.close()


@contextmanager
def server():
    loop = asyncio.new_event_loop()
    listener = loop.run_until_complete(asyncio.start_server(answer_requests, "127.0.0.1"))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1"
    finally:
        loop.call_soon_threadsafe(listener.close)


def export(commit, folder):
    folder.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)


def run(source, suite, *flags):
    """Time a run with the package that is in `source`, which `-m` puts first on the path."""
    return time_python("-m", "workbench", "run", suite, *flags, folder=source)


def fill(shape, folder, earlier):
    """Make the calls at the earlier commit, and give today's code a copy of that store."""
    suite = folder / "earlier"
    suite.mkdir(parents=True)
    with server() as url:
        keys = shape(suite) | {"model": {"id": "openai-chat:m", "base_url": url}}
        (suite / "suite.yaml").write_text(json.dumps(keys))
        run(earlier, suite)
    shutil.copytree(suite, folder / "now")


def compare(folder, earlier, rounds):
    sources = {"earlier": earlier, "now": ROOT}
    passed = []
    for name, source in sources.items():
        result = json.loads(run(source, folder / name, "--json").output)
        assert result["cached"] == CELLS
        passed.append([variant["passed"] for variant in result["variants"].values()])
    assert passed[0] == passed[1]
    timings = defaultdict(list)
    for _ in range(rounds):
        for name, source in sources.items():
            timings[name].append(run(source, folder / name))
    for figure, target in (("seconds", 0.7), ("cpu_seconds", 0.7), ("peak_megabytes", 1)):
        before, now = (median(getattr(each, figure) for each in timings[name]) for name in sources)
        verdict = "reached" if now / before <= target else "NOT reached"
        figures = f"{now:7.2f} ÷{before:7.2f} ={now / before:5.2f}"
        print(f"{folder.name:<15}{figure:<16}{figures}   target {target:g}: {verdict}", flush=True)


def measure(commit, rounds, folder):
    earlier = folder / "source"
    export(commit, earlier)
    for source in (earlier, ROOT):
        compileall.compile_dir(source / "workbench", quiet=1)
    for shape in (short_answers, long_answers):
        if not (folder / shape.__name__).exists():
            fill(shape, folder / shape.__name__, earlier)
        compare(folder / shape.__name__, earlier, rounds)


if __name__ == "__main__":
    commit = sys.argv[1] if sys.argv[1:] else "bc0b646"
    rounds = int(sys.argv[2]) if sys.argv[2:] else 5
    with tempfile.TemporaryDirectory() as scratch:
        folder = sys.argv[3] if sys.argv[3:] else scratch
        measure(commit, rounds, Path(folder).resolve())
