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
from unittest.mock import patch

import workbench as wb
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.gate.gating import check
from workbench.features.gate.plan import make_plan
from workbench.providers import PROVIDERS
from workbench.providers.base import Provider

BREAKS = {"hard": (1, 0), "soft": (0.95, 0.2)}


def flaky_fifth(dice, size):
    """A fifth of the cases pass 10% to 90% of the time. Of the rest, 85% always pass."""
    flaky = [dice.uniform(0.1, 0.9) for _ in range(size // 5)]
    return [*(dice.random() < 0.85 for _ in range(size - len(flaky))), *flaky]


def u_shaped(dice, size):
    """No case is certain: most are near 0 or 1, a fifth lie between 10% and 90%."""
    return [dice.betavariate(0.2, 0.1) for _ in range(size)]


def trial(size, kind, seed, drift=False, noise=flaky_fifth, repeats=1):
    """`kind` is none, one of the breaks, or broad: each answer is spoilt one time in ten."""
    dice = random.Random(f"{size} {kind} {seed}")
    chances = [(p, 0.9 * p if kind == "broad" else p) for p in noise(dice, size)]
    chances[0] = BREAKS.get(kind, chances[0])

    async def model(messages):
        side, case = (int(turn["content"]) for turn in messages)
        return "yes" if dice.random() < chances[case][side] else "no"

    cases = [{"id": i, "input": str(i), "expected": "yes"} for i in range(size)]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        suite = wb.Suite(cases=cases, variants={"old": "0", "new": "1"}, model=model)
        options = {"concurrency": 1, "progress": False}
        if drift:
            wb.accept_baseline(suite, **options)
        return wb.gate(suite, baseline="old", accepted=drift, repeats=repeats, **options)


def plan_trial(size, kind, seed, drift=False, noise=flaky_fifth, repeats=1, edited=3):
    """Three variants are committed, and the first so many are edited. Only the first gets worse."""
    dice = random.Random(f"{size} {kind} {seed}")
    chances = [(p, 0.9 * p if kind == "broad" else p) for p in noise(dice, size)]
    chances[0] = BREAKS.get(kind, chances[0])
    Simulated.dice, Simulated.chances = dice, chances
    folder = _repository(size)
    with (
        tempfile.TemporaryDirectory() as store,
        patch.dict(PROVIDERS._points, simulated=None),
        patch.dict(PROVIDERS._known, simulated=Simulated),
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

    dice, chances = random.Random(), ()

    async def complete(self, request):
        system, case = (turn.content for turn in request.messages)
        chance = self.chances[int(case)][system == "v1 edited"]
        return wb.Reply("yes" if self.dice.random() < chance else "no")


@cache
def _repository(size):
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    _write_suite(folder, size, edited=0)
    who = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(["git", *who, *step], cwd=folder, check=True, capture_output=True)
    return folder


def _write_suite(folder, size, edited):
    variants = {f"v{n}": f"v{n} edited" if n <= edited else f"v{n}" for n in (1, 2, 3)}
    cases = [{"id": i, "input": str(i), "expected": "yes"} for i in range(size)]
    keys = {"model": "simulated:model", "variants": variants, "cases": cases}
    (folder / "suite.yaml").write_text(json.dumps(keys))


def simulate(size, kind, trials, drift=False, noise=flaky_fifth, repeats=1, edited=None):
    """With `edited`, so many of three variants are gated against a commit."""
    run = partial(plan_trial, edited=edited) if edited else trial
    blocked, naive, calls = [], [], []
    for seed in range(trials):
        gate = run(size, kind, seed, drift, noise, repeats)
        blocked.append(gate.verdict == "blocked")
        naive.append(bool(gate.regressed or gate.unstable or gate.unconfirmed))
        calls.append(gate.calls / (2 * size * repeats * (edited or 1)) - 1)
    return {"blocked": mean(blocked), "naive": mean(naive), "extra calls": mean(calls)}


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
        about = " ".join(f"{k}={getattr(v, '__name__', v)}" for k, v in options.items())
        shown = "   ".join(f"{name} {value:6.1%}" for name, value in figures.items())
        print(f"{size:4} cases   change: {kind:5}  {about:26} {shown}", flush=True)
