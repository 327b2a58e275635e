"""Simulates a noisy model through blame. Run it as `python -m benchmarks.blame [TRIALS]`."""

import random
import sys
import tempfile
from collections import Counter

import workbench as wb

RULES = [f"Follow rule {letter}." for letter in "ABCDEFGHIJKLMNOP"]


def trial(seed, noise, repeats, store):
    """Say how blame does when one of 16 added sentences breaks a case.

    `noise` is the share of all answers that are turned over.
    """
    dice = random.Random(seed)
    guilty = RULES[seed % len(RULES)]

    async def model(messages):
        fails = guilty in messages[0]["content"]
        if dice.random() < noise:
            fails = not fails
        return "no" if fails else "yes"

    variants = ["Be brief.", " ".join(["Be brief.", *RULES])]
    suite = wb.Suite(
        cases=[{"id": "c", "input": "c", "expected": "yes"}], variants=variants, model=model
    )
    result = wb.blame(suite, repeats=repeats, store=store, progress=False)
    if "c" not in result.probes:
        return "the gate saw no regression"
    if "c" not in result.culprits:
        return "could not tell"
    return "right" if result.culprits["c"] == [guilty] else "wrong"


def simulate(trials, noise=0.1, repeats=1):
    with tempfile.TemporaryDirectory() as store:
        return Counter(trial(seed, noise, repeats, store=store) for seed in range(trials))


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    for repeats in (1, 3):
        print(f"repeats={repeats}")
        for outcome, count in simulate(trials, repeats=repeats).most_common():
            print(f"{count:6,}  {outcome}")
