"""Calls, the store, and stopping."""

import asyncio
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import workbench as wb
from tests.support.llama import free_port
from tests.support.service import Service, failure


def test_a_rerun_calls_nothing_and_an_edit_calls_one_column(write_suite):
    assert wb.run(write_suite(variants={"v1": "One.", "v2": "Two."})).calls == 4
    again = wb.run(write_suite(variants={"v1": "One.", "renamed": "Two."}, graders=["contains"]))
    assert (again.calls, again.cached, again.cost) == (0, 4, 0)
    edited = wb.run(write_suite(variants={"v1": "One.", "v2": "Two!"}))
    assert list(edited.cells.cached) == [True, True, False, False]


def test_whatever_changes_the_request_makes_a_new_call(write_suite, service):
    Path("p.txt").write_text("Be brief.")
    base = {"cases": ["q"], "variants": {"v": {"system": {"file": "p.txt"}}}}
    assert wb.run(write_suite(**base)).calls == 1
    with Service() as other:
        for change in (
            {"model": service.model(name="other")},
            {"model": service.model("openai")},
            {"model": other.model()},
            {"params": {"temperature": 0.5}},
        ):
            assert wb.run(write_suite(**base | change)).calls == 1
    priced = wb.run(write_suite(**base, model=service.model(price={"input": 1, "output": 1})))
    assert (priced.calls, priced.cells.cost[0]) == (0, 110 / 1e6)
    Path("p.txt").write_text("Be kind.")
    assert wb.run(write_suite(**base)).calls == 1


def test_repeats_are_separate_samples_and_fresh_ones_win(write_suite, service):
    service.in_turn(*"abcdef")
    suite = write_suite(cases=["q"])
    first, again = (wb.run(suite, repeats=3, concurrency=1) for _ in range(2))
    assert list(first.cells.output) == list(again.cells.output) == ["a", "b", "c"]
    assert list(wb.run(suite, fresh=True).cells.output) == ["d"]
    assert list(wb.run(suite, repeats=4).cells.output) == ["d", "b", "c", "e"]


def test_identical_requests_are_sent_once(write_suite, service):
    run = wb.run(write_suite(cases=["q", "q"], variants={"v1": "Same.", "v2": "Same."}))
    assert (len(run.cells), len(service.calls)) == (4, 1)


def test_only_the_failed_call_is_made_again(write_suite, service, command):
    service.answer = lambda call: failure(500) if call.user == "b" else "a"
    first = command("run", write_suite(), "--json")
    totals = first.json["variants"]["v1"]
    assert (first.code, totals["passed"], totals["failed"], totals["errors"]) == (3, 1, 0, 1)
    service.in_turn("b")
    second = command("run", write_suite(), "--json")
    assert (second.code, second.json["calls"], second.json["cached"]) == (0, 1, 1)


def test_calls_overlap_up_to_the_limit(write_suite, service):
    together = threading.Barrier(3, timeout=20)
    active = set()
    peak = []

    def answer(call):
        active.add(call.user)
        peak.append(len(active))
        together.wait()
        active.remove(call.user)
        return "a"

    service.answer = answer
    assert wb.run(write_suite(cases=list("abcdefghi")), concurrency=3).complete
    assert max(peak) == 3


def test_nothing_listening_fails_every_cell_without_waiting_on_each(write_suite):
    model = {"id": "openai:m", "base_url": f"http://127.0.0.1:{free_port()}/v1"}
    run = wb.run(write_suite(model=model, cases=list("abcdef")), concurrency=1)
    assert (set(run.cells.status), run.calls) == ({"error"}, 5)


def test_functions_sync_or_async_are_never_cached():
    counter = itertools.count()

    async def later(messages):
        return str(next(counter))

    def broken(messages):
        raise KeyError("x")

    suite = wb.Suite(
        cases=["q"], variants={"a": later, "b": lambda m: m[-1]["content"], "c": broken}
    )
    first = wb.run(suite).cells
    second = wb.run(suite).cells
    assert (list(first.output[:2]), second.output[0]) == (["0", "q"], "1")
    assert first.status[2] == "error"
    assert first.reason[2].startswith("broken raised KeyError: 'x' (test_engine.py, line ")


def test_run_and_arun_work_inside_a_running_loop(write_suite):
    async def notebook_cell():
        with pytest.raises(wb.InputError, match="OPENAI_API_KEY"):
            await wb.arun(write_suite(model="openai:m"))
        return wb.run(write_suite()).calls, (await wb.arun(write_suite(), fresh=True)).calls

    with ThreadPoolExecutor() as thread:
        assert thread.submit(asyncio.run, notebook_cell()).result() == (2, 2)
