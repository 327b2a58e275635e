"""Rate limits, and the order of calls."""

import asyncio
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import workbench as wb
from tests.support.service import Service, failure
from workbench.core.model import Limits
from workbench.engine import rate_limiter


@pytest.fixture
def clock(monkeypatch):
    """A clock that only sleeping moves."""
    now = SimpleNamespace(seconds=1000.0)

    async def sleep(seconds):
        now.seconds += max(seconds, 1e-6)

    monkeypatch.setattr(rate_limiter, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(rate_limiter.anyio, "sleep", sleep)
    return now


def simulate(clock, limits, allows, count, tokens=100):
    """The seconds that it takes for so many calls to be accepted, and how many were refused."""

    async def calls():
        own = rate_limiter.RateLimiter()
        accepted = []
        refused = 0
        own.obey(limits)
        while len(accepted) < count:
            if own.is_set:
                await own.wait(50)
                own.correct(50, tokens)
            clock.seconds += 0.001
            own.started()
            if allows(accepted, clock.seconds):
                accepted.append(clock.seconds)
            else:
                own.refused()
                refused += 1
        return clock.seconds - 1000, refused

    with ThreadPoolExecutor() as thread:
        return thread.submit(asyncio.run, calls()).result()


def sliding_window(accepted, now):
    return len(accepted) < 100 or accepted[-100] <= now - 1


def fixed_window(accepted, now):
    return len(accepted) < 100 or int(accepted[-100]) < int(now)


def bucket(accepted, now):
    return all(now - then >= (n - 9) / 100 for n, then in enumerate(accepted[:-300:-1], 1))


@pytest.mark.parametrize("allows", [sliding_window, fixed_window, bucket])
def test_the_pace_settles_near_a_limit_of_100_a_second(clock, allows):
    seconds, refused = simulate(clock, Limits(), allows, 2000)
    assert seconds < 1.15 * 20
    assert refused < 400


def test_the_pace_leaves_a_limit_that_has_gone(clock):
    def lifted(accepted, now):
        return now > 1002 or len(accepted) < 2 or accepted[-2] <= now - 1

    assert simulate(clock, Limits(), lifted, 2000)[0] < 30


@pytest.mark.parametrize("limits", [Limits(600, None), Limits(6000, 60_000)])
def test_stated_limits_set_the_pace(clock, limits):
    assert simulate(clock, limits, lambda *_: True, 101)[0] == pytest.approx(10, abs=0.1)


def test_a_model_states_its_limits_in_the_suite(write_suite, service, monkeypatch):
    obeyed = set()
    monkeypatch.setattr(rate_limiter.RateLimiter, "obey", lambda self, limits: obeyed.add(limits))
    wb.run(write_suite(model=service.model(requests_per_minute=50, tokens_per_minute=9000)))
    assert obeyed == {Limits(50, 9000)}


def test_429s_use_up_no_retries_while_other_calls_get_through(write_suite, service):
    count = itertools.count()
    busy = failure(429, headers={"retry-after-ms": 20})
    service.answer = lambda call: busy if call.user == "0" and next(count) < 6 else call.user
    suite = write_suite(cases=[str(i) for i in range(150)])
    assert wb.run(suite, retries=3, concurrency=4).complete


def test_a_slow_provider_does_not_hold_up_another(write_suite, service):
    all_answered = threading.Event()

    def quickly(call):
        if len(service.calls) == 30:
            all_answered.set()
        return "quick"

    service.answer = quickly
    with Service() as slow:
        slow.answer = lambda call: str(all_answered.wait(30))
        variants = {"slow": {"model": slow.model()}, "quick": "Go."}
        suite = write_suite(cases=[str(i) for i in range(30)], variants=variants)
        assert set(wb.run(suite, concurrency=2).cells.output) == {"True", "quick"}


def test_calls_that_share_a_passage_go_together(write_suite, service):
    cases = [f"{passage * 300} {question}?" for question in "12" for passage in "xy"]
    wb.run(write_suite(cases=cases, variants={"v1": "One.", "v2": "Two."}), concurrency=1)
    assert [call.system[0] + call.user[0] for call in service.calls] == [
        name for name in ("Ox", "Oy", "Tx", "Ty") for _ in "12"
    ]


def test_one_call_puts_a_long_prompt_in_the_cache_before_the_rest_start(write_suite, service):
    rest = threading.Barrier(5, timeout=30)

    def answer(call):
        if call.user == "a":
            service.closing.wait(0.2)
        else:
            rest.wait()
        return str(len(service.calls))

    service.answer = answer
    suite = write_suite(cases=list("abcdef"), variants={"v1": "A rule. " * 600})
    assert list(wb.run(suite).cells.output) == list("166666")
