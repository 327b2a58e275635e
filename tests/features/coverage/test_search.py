"""The search alone, against leave-one-out on simulated cases."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.coverage import LINES, SHAPES, Rule, leave_one_out, own
from workbench.core.coverage import CoveredLine
from workbench.features.coverage.findings import find_statuses
from workbench.features.coverage.samples import WHOLE_PROMPT, CaseSamples
from workbench.features.coverage.waves import Waves


class Shuffler:
    """Stands for a job, and takes each wave's steps in an order of its own."""

    def __init__(self, seed):
        self.dice = random.Random(seed)

    async def for_each(self, items, work, step):
        for item in self.dice.sample(items, len(items)):
            await work(item)


def search(rules, seed=0, noise=0.0, timing=0):
    """Gives the findings by line, and the probes that were asked."""
    order = random.Random(seed).sample(range(LINES), LINES)
    asked = set()

    def passes(case_id, group, sample):
        asked.add((case_id, group, sample))
        present = {line for index, line in enumerate(order) if index not in group}
        is_turned = (
            noise and random.Random(f"{seed}{case_id}{sorted(group)}{sample}").random() < noise
        )
        return rules[int(case_id[1:])].passes(present) != bool(is_turned)

    async def probe(*which):
        return passes(*which)

    ids = [f"c{index}" for index in range(len(rules))]
    samples = [CaseSamples(each, probe, [passes(each, WHOLE_PROMPT, 0)]) for each in ids]
    waves = Waves(Shuffler(timing), samples, lines=LINES, is_deterministic=False)
    lines = [CoveredLine("", "system", 0, 0, 0)] * LINES
    with ThreadPoolExecutor(1) as thread:  # a browser test leaves a loop running on this one
        work = find_statuses(lines, waves, {}, has_gaps=False)
        findings = thread.submit(asyncio.run, work).result()
    return dict(zip(order, findings.lines, strict=True)), asked


def check(rules, found):
    for line, result in found.items():
        status, cases = leave_one_out(rules, line)
        assert result.status == status, line
        assert set(result.cases) <= set(cases)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_status_is_right_for_two_fifths_of_the_calls(shape):
    found, asked = search(SHAPES[shape])
    check(SHAPES[shape], found)
    assert len(asked) <= 800


def random_rules(seed):
    dice = random.Random(seed)
    common = dice.choice([(), (19,)])
    rules = []
    for _ in range(dice.randint(2, 12)):
        needs = (*dice.sample(range(14), dice.randint(0, 2)), *common)
        rule = dice.choice(
            [Rule(needs)] * 4 + [Rule(needs, needs_one=(14, 15)), Rule(needs[-1:], harmful=(16,))]
        )
        rules += [rule] * dice.choice([1, 3, 10])
    return [*rules, Rule(common)]


@pytest.mark.parametrize("seed", range(12))
def test_random_suites_against_brute_force(seed):
    rules = random_rules(seed)
    check(rules, search(rules, seed)[0])


def test_cases_are_complete_and_a_guard_says_what_it_hurts():
    rules = SHAPES["a line that guards and hurts"]
    found, _ = search(rules)
    assert [found[line].cases for line in range(LINES)] == [
        leave_one_out(rules, line)[1] for line in range(LINES)
    ]
    assert found[0].hurts == ["c95", "c96", "c97", "c98", "c99"]


def test_noise_changes_no_status():
    rules = SHAPES["lines that guard a single case"]
    check(rules, search(rules, noise=0.05)[0])


def test_much_noise_leaves_lines_undecided():
    found, _ = search(own(30, 5), noise=0.35)
    assert {found[line].status for line in range(5, LINES)} == {"could not tell"}
    assert {found[line].status for line in range(5)} <= {"could not tell", "guards"}


def test_the_probes_do_not_depend_on_timing():
    rules = SHAPES["two harmful lines"]
    assert search(rules, noise=0.05, timing=1)[1] == search(rules, noise=0.05, timing=2)[1]
