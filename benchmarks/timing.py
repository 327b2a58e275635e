"""What the benchmarks share: timing a process, and printing a time beside its target."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Timing(NamedTuple):
    """What a process took, and what it printed."""

    seconds: float
    peak_megabytes: float
    output: bytes
    cpu_seconds: float


def time_python(*arguments, folder=None):
    """Run Python with these arguments, in `folder` if one is given, and time the whole process."""
    started = time.perf_counter()
    clean = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=clean,
        cwd=folder,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return Timing(
        seconds=time.perf_counter() - started,
        peak_megabytes=usage.ru_maxrss / 1024,
        output=output,
        cpu_seconds=usage.ru_utime + usage.ru_stime,
    )


def report(name, seconds, target):
    print(f"{name:<52}{seconds:7.3f} s{seconds / target:7.2f} × the target of {target:g} s")
