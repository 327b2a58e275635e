"""Simulates models through coverage, and checks each status against leave-one-out.

Run it as `python -m benchmarks.coverage [TRIALS]`. The cases share no telling word with the lines,
which is the dearest kind of suite to search.
"""

import random
import sys
import tempfile
from collections import Counter
from typing import NamedTuple

import workbench as wb

LINES = 20
CASES = 100


class Rule(NamedTuple):
    """When a case passes. Each field holds lines."""

    needs: tuple = ()  # all of these
    needs_one: tuple = ()  # at least one of these
    harmful: tuple = ()  # none of these
    cancelled_by: tuple = ()  # unless one of these is there

    def passes(self, present):
        is_harmed = present & set(self.harmful) and not present & set(self.cancelled_by)
        has_one = not self.needs_one or present & set(self.needs_one)
        return bool(present >= set(self.needs) and has_one and not is_harmed)


def own(cases, lines, *also):
    """Cases that take turns at needing one of the first so many lines."""
    return [Rule(needs=(index % lines, *also)) for index in range(cases)]


SHAPES = {
    "each case needs its own line": own(CASES, LINES),
    "a format rule, and their own": own(CASES, 19, 19),
    "every case needs every line": [Rule(needs=tuple(range(LINES)))] * CASES,
    "half of the lines idle": own(CASES, 10),
    "most lines idle": own(30, 3) + [Rule()] * 70,
    "lines that guard a single case": own(90, 6) + own(16, 16)[6:],
    "two redundant lines": [rule._replace(needs_one=(18, 19)) for rule in own(CASES, 10)],
    "two harmful lines": own(90, 12) + [Rule(harmful=(18,)), Rule(harmful=(19,))] * 5,
    "a harmful line hidden by a guard": own(98, 10) + [Rule(needs=(18,), harmful=(19,))] * 2,
    "a line that guards and hurts": own(95, 10) + [Rule(needs=(1,), harmful=(0,))] * 5,
    "a line that cancels another": own(95, 10) + [Rule(harmful=(18,), cancelled_by=(19,))] * 5,
    "a third of the cases never pass": own(67, 10) + [Rule(needs=(LINES,))] * 33,
    "few cases": [*own(4, 4), Rule(harmful=(18,), cancelled_by=(19,)), Rule(harmful=(17,))],
}


def leave_one_out(rules, line, lines=LINES):
    """A line's true status, and its cases."""
    whole = set(range(lines))
    flipped = {
        f"c{index}": rule.passes(whole)
        for index, rule in enumerate(rules)
        if rule.passes(whole) != rule.passes(whole - {line})
    }
    if any(flipped.values()):
        return "guards", [case for case, passes in flipped.items() if passes]
    return "hurts" if flipped else "untested", list(flipped)


def trial(rules, seed, store, *, noise=0.0, lines=LINES):
    """Count the lines that are right, undecided and wrong. `noise` of all answers are turned."""
    dice = random.Random(seed)
    rules = dice.sample(rules, len(rules))
    order = dice.sample(range(lines), lines)
    tally = Counter()

    async def model(messages):
        tally["calls"] += 1
        system = messages[0]["content"] if len(messages) > 1 else ""
        present = {int(word[1:-1]) for word in system.split()[1::2]}
        passes = rules[int(messages[-1]["content"])].passes(present)
        return "yes" if passes != (dice.random() < noise) else "no"

    suite = wb.Suite(
        cases=[{"id": f"c{n}", "input": str(n), "expected": "yes"} for n in range(len(rules))],
        variants={"v1": {"system": "\n".join(f"Follow r{line}." for line in order)}},
        model=model,
    )
    result = wb.coverage(suite, store=store, progress=False)
    assert result.calls == tally["calls"]
    for line, found in zip(order, result.lines, strict=True):
        status, cases = leave_one_out(rules, line, lines)
        if found.status == status:
            tally["right"] += 1
        else:
            tally["could not tell" if found.status == "could not tell" else "wrong"] += 1
        tally["cases"] += len(cases)
        tally["cases found"] += len(set(cases) & set(found.cases))
        tally["false cases"] += len(set(found.cases) - set(cases))
    return tally


def main(trials):
    for noise in (0.0, 0.05):
        print(f"\n{noise:.0%} noise, {trials} trials of each shape")
        for name, rules in SHAPES.items():
            with tempfile.TemporaryDirectory() as store:
                tallies = [
                    trial(rules, seed, f"{store}/{seed}", noise=noise) for seed in range(trials)
                ]
            total = sum(tallies, Counter())
            print(
                f"{name:34} most calls {max(tally['calls'] for tally in tallies):5,}"
                f"  right {total['right'] / (LINES * trials):6.1%}"
                f"  could not tell {total['could not tell']}  wrong {total['wrong']}"
                f"  cases found {total['cases found'] / total['cases']:6.1%}"
                f"  false {total['false cases']}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
