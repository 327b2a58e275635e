"""Simulates noisy models through the real gate. Run it as `python -m benchmarks.gate [TRIALS]`."""

import atexit
import json
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import workbench as wb
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.gate.gating import check
from workbench.features.gate.plan import make_plan
from workbench.providers import PROVIDERS
from workbench.providers.base import Provider


class PassChance(NamedTuple):
    """How often a case passes, before and after the change."""

    old: float
    new: float


BREAKS = {"hard": PassChance(1, 0), "soft": PassChance(0.95, 0.2)}


def flaky_fifth(dice, size):
    """A fifth of the cases pass 10% to 90% of the time. Of the rest, 85% always pass."""
    flaky = [dice.uniform(0.1, 0.9) for _ in range(size // 5)]
    steady = [dice.random() < 0.85 for _ in range(size - len(flaky))]
    return steady + flaky


def u_shaped(dice, size):
    """No case is certain: most are near 0 or 1, a fifth lie between 10% and 90%."""
    return [dice.betavariate(0.2, 0.1) for _ in range(size)]


def pass_chances(baseline_chances, kind):
    """Give each case's chances under a kind of change.

    `kind` is none, one of the breaks, which hit the first case, or broad: each answer is spoilt
    one time in ten.
    """
    factor = 0.9 if kind == "broad" else 1
    chances = [PassChance(chance, factor * chance) for chance in baseline_chances]
    if kind in BREAKS:
        chances[0] = BREAKS[kind]
    return chances


def _answer(dice, chances, is_new):
    chance = chances.new if is_new else chances.old
    return "yes" if dice.random() < chance else "no"


def _cases(size):
    return [{"id": i, "input": str(i), "expected": "yes"} for i in range(size)]


def trial(size, kind, seed, drift=False, noise=flaky_fifth, repeats=1):
    """Gate a new variant against an old one, on `size` cases."""
    dice = random.Random(f"{size} {kind} {seed}")
    chances = pass_chances(noise(dice, size), kind)

    async def model(messages):
        system, case = (turn["content"] for turn in messages)
        return _answer(dice, chances[int(case)], is_new=system == "1")

    cases = _cases(size)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        suite = wb.Suite(cases=cases, variants={"old": "0", "new": "1"}, model=model)
        options = {"concurrency": 1, "progress": False}
        if drift:
            wb.accept_baseline(suite, **options)
        return wb.gate(suite, baseline="old", accepted=drift, repeats=repeats, **options)


def plan_trial(size, kind, seed, drift=False, noise=flaky_fifth, repeats=1, edited=3):
    """Gate three variants against a commit, with `edited` of them changed. Only v1 gets worse."""
    dice = random.Random(f"{size} {kind} {seed}")
    Simulated.dice = dice
    Simulated.chances = pass_chances(noise(dice, size), kind)
    folder = _repository(size)
    with (
        tempfile.TemporaryDirectory() as store,
        patch.dict(PROVIDERS._entry_points, simulated=None),
        patch.dict(PROVIDERS._loaded, simulated=Simulated),
    ):
        options = {"concurrency": 1, "progress": False, "store": store}
        if drift:
            _write_suite(folder, size, edited=0)
            wb.accept_baseline(folder, "v1", **options)
        _write_suite(folder, size, edited)
        suite = wb.load(folder)
        plan = make_plan(suite, {"against": "HEAD"}, watch_drift=drift)  # as the workflow's
        settings = settings_in(folder, options | {"repeats": repeats})
        return wait_for(partial(check, plan.only_its_variants()), settings)


class Simulated(Provider):
    """A model whose code does not count as changed. Its prompt says which chances it has."""

    dice = random.Random()
    chances = ()

    async def complete(self, request):
        system, case = (turn.content for turn in request.messages)
        return wb.Reply(_answer(self.dice, self.chances[int(case)], is_new=system == "v1 edited"))


@cache
def _repository(size):
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    _write_suite(folder, size, edited=0)
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(["git", *identity, *step], cwd=folder, check=True, capture_output=True)
    return folder


def _write_suite(folder, size, edited):
    variants = {name: name for name in ("v1", "v2", "v3")}
    for name in list(variants)[:edited]:
        variants[name] = f"{name} edited"
    keys = {"model": "simulated:model", "variants": variants, "cases": _cases(size)}
    (folder / "suite.yaml").write_text(json.dumps(keys))


def simulate(size, kind, trials, drift=False, noise=flaky_fifth, repeats=1, edited=None):
    """Give how often the gate blocks, how often a naive one would, and the share of extra calls.

    With `edited`, so many of three variants are gated against a commit.
    """
    run = partial(plan_trial, edited=edited) if edited else trial
    calls_to_run_once = 2 * size * repeats * (edited or 1)
    blocked = []
    naive = []
    extra_calls = []
    for seed in range(trials):
        gate = run(size, kind, seed, drift=drift, noise=noise, repeats=repeats)
        blocked.append(gate.verdict == "blocked")
        naive.append(bool(gate.regressed or gate.unstable or gate.unconfirmed))
        extra_calls.append(gate.calls / calls_to_run_once - 1)
    return {"blocked": mean(blocked), "naive": mean(naive), "extra calls": mean(extra_calls)}


def scenarios():
    for kind in ("none", "broad"):
        for repeats in (1, 2, 3):
            yield 100, kind, {"noise": u_shaped, "repeats": repeats}
    yield 100, "broad", {}
    for size in (50, 200):
        for kind, drift in (("none", False), ("none", True), ("hard", False), ("soft", False)):
            yield size, kind, {"drift": drift}
    for kind, edited in (("none", 3), ("broad", 3), ("broad", 1)):
        yield 100, kind, {"noise": u_shaped, "edited": edited}
    for kind in ("none", "hard", "soft"):
        yield 50, kind, {"edited": 3}
    yield 200, "none", {"drift": True, "edited": 3}


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for size, kind, options in scenarios():
        figures = simulate(size, kind, trials, **options)
        about = " ".join(
            f"{name}={getattr(value, '__name__', value)}" for name, value in options.items()
        )
        shown = "   ".join(f"{name} {value:6.1%}" for name, value in figures.items())
        print(f"{size:4} cases   change: {kind:5}  {about:26} {shown}", flush=True)
