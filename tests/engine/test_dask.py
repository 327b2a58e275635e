"""`--dask`, on a cluster of real processes."""

import os
import signal
import threading
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import workbench as wb
from tests.support.agents import agent, files_in, picture
from tests.support.batches import BatchService, leave_open
from tests.support.llama import free_port
from workbench.engine import cluster

pytestmark = pytest.mark.xdist_group("dask")

CASES = [{"id": f"c{i}", "input": str(i), "expected": str(i % 7)} for i in range(40)]
OWN_CODE = """
import os
from neighbour import LAST

def answer(messages):
    return messages[LAST]["content"]

def short(output):
    return {"passed": len(output) == 1, "reason": f"by {os.getpid()}"}
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    options |= {"local_directory": tmp_path_factory.mktemp("dask"), "host": "127.0.0.1"}
    with (
        LocalCluster(env={"WORKERS_KEY": "only-there"}, **options) as processes,
        Client(processes, set_as_default=False) as connected,
    ):
        yield connected


def test_a_cluster_gives_the_same_cells_as_a_local_run(write_suite, client, command):
    Path("own.py").write_text(OWN_CODE)
    Path("neighbour.py").write_text("LAST = -1")
    variants = {"hosted": "Repeat.", "own": {"model": "python:own.py:answer"}}
    graders = ["exact", {"type": "python", "function": "own.py:short"}]
    suite = write_suite(cases=CASES, variants=variants, graders=graders)
    here = wb.run(suite, store="here").cells
    there = wb.run(suite, dask=client).cells
    same = ["variant", "case_id", "status", "score", "output", "input_tokens"]
    assert here[same].equals(there[same])
    graded_by = set(there.reason.str.extract(r"by (\d+)")[0].dropna().astype(int))
    assert graded_by == set(client.run(os.getpid).values())
    again = command("run", suite, "--dask", client.scheduler.address, "--json")
    assert (again.code, again.json["cached"]) == (0, 40)


def test_keys_come_from_the_workers(write_suite, service, client, monkeypatch):
    monkeypatch.delenv("WORKERS_KEY", raising=False)
    monkeypatch.setenv("DRIVERS_KEY", "only-here")
    assert wb.run(write_suite(model=service.model(api_key_env="WORKERS_KEY")), dask=client).complete
    with pytest.raises(wb.InputError, match=r"on a Dask worker.*DRIVERS_KEY is not set"):
        wb.run(write_suite(model=service.model(name="n", api_key_env="DRIVERS_KEY")), dask=client)
    assert {call.headers["authorization"] for call in service.calls} == {"Bearer only-there"}


def test_a_function_that_raises_or_cannot_travel_is_explained(client):
    lock = threading.Lock()
    broken = wb.Suite(cases=["q"], variants={"v": lambda messages: {}["x"]})
    assert "raised KeyError" in wb.run(broken, dask=client).cells.reason[0]
    with pytest.raises(wb.InputError, match="cannot be sent to the Dask workers"):
        wb.run(wb.Suite(cases=["q"], variants={"v": lambda messages: str(lock)}), dask=client)


def test_no_cell_is_lost_when_a_worker_is_killed(write_suite, service, client):
    victim = min(client.run(os.getpid).values())
    once = threading.Lock()

    def answer(call):
        if call.user == "15" and once.acquire(blocking=False):
            os.kill(victim, signal.SIGKILL)
        return call.user

    service.answer = answer
    run = wb.run(write_suite(cases=CASES), dask=client)
    assert list(run.cells.output) == [case["input"] for case in CASES]
    assert victim not in client.run(os.getpid).values()


def test_the_calls_that_a_dead_worker_made_are_counted(write_suite, service, client):
    client.wait_for_workers(2)
    workers = list(client.run(os.getpid).values())
    once = threading.Lock()

    def answer(call):
        if call.user == "15" and once.acquire(blocking=False):
            for worker in workers:
                os.kill(worker, signal.SIGKILL)
        return call.user

    service.answer = answer
    model = service.model(price={"input": 0, "output": 100_000})
    run = wb.run(write_suite(model=model, cases=CASES, params={"max_tokens": 10}), dask=client)
    assert run.complete
    assert run.cost == run.calls >= len(service.calls) > len(CASES)


def test_an_address_with_no_scheduler_is_bad_input(write_suite, service, command, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    result = command("run", write_suite(), "--dask", f"tcp://127.0.0.1:{free_port()}")
    assert (result.code, "Dask scheduler" in result.err, service.calls) == (2, True, [])


def test_an_open_batch_is_collected_and_not_paid_for_again(write_suite, service, client):
    leave_open(suite := write_suite(), service, vendor := BatchService(service))
    vendor.held = True
    assert not wb.run(suite, dask=client).complete
    vendor.held = False
    assert (wb.run(suite, dask=client).complete, vendor.direct) == (True, [])


def test_the_time_limit_is_the_calls_own_and_frees_the_worker(write_suite, service, client):
    def answer(call):
        service.closing.wait(None if int(call.user) < 4 else 0.7)
        return call.user

    service.answer = answer
    run = wb.run(write_suite(cases=CASES[:12]), dask=client, concurrency=12, timeout=2, retries=0)
    assert [status == "error" for status in run.cells.status] == [True] * 4 + [False] * 8


def test_attachments_travel_and_apps_and_tools_stay(write_suite, service, client):
    Path("a.png").write_bytes(picture())
    Path("own.py").write_text("import os\ndef pid(): return str(os.getpid())")
    loop = agent([("pid", {})])
    service.answer = lambda call: loop(call) if "tools" in call.body else str(files_in(call))
    variants = {"sees": {"attach": "file"}, "app": {"app": "own.py:pid"}}
    variants["loop"] = {"tools": [{"name": "pid", "run": "own.py:pid"}]}
    suite = write_suite(cases=[{"input": "q", "file": "a.png"}], variants=variants)
    seen, *pids = wb.run(suite, dask=client).cells.output
    assert (seen, pids) == (str(([("image/png", picture())], "q")), [str(os.getpid())] * 2)
