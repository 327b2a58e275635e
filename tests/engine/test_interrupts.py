"""Ctrl-C is a stop, at whatever moment it comes."""

import itertools
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import anyio
import pytest

import workbench as wb
from tests.support.suites import numbered
from workbench.core.errors import Cancelled
from workbench.engine import waiting
from workbench.engine.settings import settings_in


@pytest.fixture(autouse=True)
def as_in_a_terminal():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize("moment", range(0, 60, 3))
def test_an_interrupt_at_any_line_of_the_wait_is_a_stop(tmp_path, monkeypatch, moment):
    monkeypatch.setattr(waiting, "_REFRESH", 0.001)
    lines = itertools.count()
    waits = []

    def trace(frame, event, _):
        if waits and event == "line" and next(lines) == moment:
            signal.raise_signal(signal.SIGINT)
        return trace

    async def work(job):
        with suppress(Cancelled), job.cancellation.waiting():
            await anyio.sleep(30)
        return job.cancellation.reason

    settings = settings_in(tmp_path, {"progress": False})
    tracer = sys.gettrace()
    sys.settrace(trace)
    try:
        reason = waiting.wait_for(work, settings, watch=lambda job: waits.append(job) or 0)
    except KeyboardInterrupt:
        reason = "it escaped"
    finally:
        sys.settrace(tracer)
    assert reason == "it was interrupted"


def test_an_interrupt_stops_the_workbench_that_is_waited_for(write_suite, service):
    go = threading.Event()
    service.answer = lambda call: go.wait(60) and call.user
    bench = wb.Workbench(write_suite(cases=numbered(9)), concurrency=1)

    def interrupt_once_it_waits():
        while not service.calls or signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            if go.wait(0.01):
                return
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        threading.Timer(2, go.set).start()

    threading.Thread(target=interrupt_once_it_waits, daemon=True).start()
    bench.start()
    run = bench.wait()
    go.set()
    assert (run.complete, run.summary.passed["v1"], len(service.calls)) == (False, 1, 1)


def test_a_process_forked_during_a_run_can_be_interrupted():
    program = """
import os, signal
from workbench.util.interrupts import on_interrupt
signal.signal(signal.SIGINT, signal.default_int_handler)
with on_interrupt(lambda: print("heard", flush=True)):
    if os.fork():
        os.wait()
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        print("raised", flush=True)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["raised", "heard"]
