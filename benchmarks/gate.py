"""Simulates noisy models through the real gate. Run it as `python -m benchmarks.gate [TRIALS]`."""

import random
import sys
import tempfile
from contextlib import chdir
from statistics import mean

import workbench as wb

BREAKS = {"none": None, "hard": (1, 0), "soft": (0.95, 0.2)}


def trial(size, kind, seed, drift=False):
    """A fifth of the cases pass 10% to 90% of the time. Of the rest, 85% always pass."""
    dice = random.Random(f"{size} {kind} {seed}")
    flaky = [dice.uniform(0.1, 0.9) for _ in range(size // 5)]
    chances = [(p, p) for p in (*(dice.random() < 0.85 for _ in range(size - len(flaky))), *flaky)]
    chances[0] = BREAKS[kind] or chances[0]

    async def model(messages):
        side, case = (int(turn["content"]) for turn in messages)
        return "yes" if dice.random() < chances[case][side] else "no"

    cases = [{"id": i, "input": str(i), "expected": "yes"} for i in range(size)]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        suite = wb.Suite(cases=cases, variants={"old": "0", "new": "1"}, model=model)
        options = {"concurrency": 1, "progress": False}
        if drift:
            wb.accept_baseline(suite, **options)
        return wb.gate(suite, baseline="old", accepted=drift, **options)


def simulate(size, kind, trials, drift=False):
    blocked, naive, calls = [], [], []
    for seed in range(trials):
        gate = trial(size, kind, seed, drift)
        blocked.append(gate.verdict == "blocked")
        naive.append(bool(gate.regressed or gate.unstable))
        calls.append(gate.calls / (2 * size) - 1)
    return {"blocked": mean(blocked), "naive": mean(naive), "extra calls": mean(calls)}


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for size in (50, 200):
        for kind, drift in (("none", False), ("none", True), ("hard", False), ("soft", False)):
            figures = simulate(size, kind, trials, drift)
            shown = "   ".join(f"{name} {value:6.1%}" for name, value in figures.items())
            print(f"{size:4} cases   break: {kind}{' + accepted' * drift:11}   {shown}", flush=True)
