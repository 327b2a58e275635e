"""Simulates noisy models through the real gate. Run it as `python -m benchmarks.gate [TRIALS]`."""

import random
import sys
import tempfile
from contextlib import chdir
from statistics import mean

import workbench as wb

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


def simulate(size, kind, trials, drift=False, noise=flaky_fifth, repeats=1):
    blocked, naive, calls = [], [], []
    for seed in range(trials):
        gate = trial(size, kind, seed, drift, noise, repeats)
        blocked.append(gate.verdict == "blocked")
        naive.append(bool(gate.regressed or gate.unstable or gate.unconfirmed))
        calls.append(gate.calls / (2 * size * repeats) - 1)
    return {"blocked": mean(blocked), "naive": mean(naive), "extra calls": mean(calls)}


def scenarios():
    for kind in ("none", "broad"):
        for repeats in (1, 2, 3):
            yield 100, kind, {"noise": u_shaped, "repeats": repeats}
    yield 100, "broad", {}
    for size in (50, 200):
        for kind, drift in (("none", False), ("none", True), ("hard", False), ("soft", False)):
            yield size, kind, {"drift": drift}


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for size, kind, options in scenarios():
        figures = simulate(size, kind, trials, **options)
        about = " ".join(f"{k}={getattr(v, '__name__', v)}" for k, v in options.items())
        shown = "   ".join(f"{name} {value:6.1%}" for name, value in figures.items())
        print(f"{size:4} cases   change: {kind:5}  {about:26} {shown}", flush=True)
