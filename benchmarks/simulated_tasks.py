"""Simulated tasks for a prompt search: cases, a model, a writer, and the true pass rate.

Each case has a topic, and each topic has a hidden rule that helps its cases. The writer sees only
the prompt and the inputs of the failing cases that it is shown.
"""

import json
import random
import re
import tempfile
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import workbench as wb

START = "Answer the question."
DEV_CASES = 300
HOLDOUT_CASES = 150
FRESH_CASES = 3000
FILLER = ("please", "today", "urgent", "again", "quick", "order", "thanks", "hello", "soon", "help")


@dataclass(frozen=True)
class Task:
    """One kind of simulated task."""

    rules: int
    without_rule: float = 0.35  # the chance that a case passes
    with_rule: float = 0.92
    harm: float = 0.06  # what each harmful line takes from that chance
    harm_rate: float = 0.3  # of the writer's answers
    harm_replaces_rule: bool = False
    noisy: bool = False  # any change of the prompt draws each case's luck again
    skewed: bool = False  # topics follow Zipf's law
    parts: int = 1  # lines that a topic needs together
    conflicts: bool = False  # every third topic's first rule spoils the next two topics
    drop_rate: float = 0.0  # of the writer's answers that lose an earlier line
    needs_shared: int = 1  # failures of one topic that the writer must see to find its rule
    opaque: bool = False  # no word of a case tells its topic to a search


TASKS = {
    "6 rules": Task(6),
    "30 rules": Task(30),
    "6 rules, noisy": Task(6, noisy=True),
    "30 rules, noisy": Task(30, noisy=True),
    "30 rules, noisy, harm in place of a rule": Task(30, noisy=True, harm_replaces_rule=True),
    "30 rules, skewed": Task(30, skewed=True),
    "30 rules, topics hidden": Task(30, opaque=True),
    "6 rules, topics hidden, noisy": Task(6, opaque=True, noisy=True),
    "30 rules, topics hidden, noisy": Task(30, opaque=True, noisy=True),
    "10 pairs of rules": Task(10, parts=2),
    "12 rules, some in conflict": Task(12, conflicts=True),
    "12 rules, writer drops lines": Task(12, drop_rate=0.3),
    "12 rules, writer needs 3 alike": Task(12, needs_shared=3),
}
NOTHING_HELPS = Task(6, without_rule=0.5, with_rule=0.5, harm=0, noisy=True)


@lru_cache(maxsize=4096)
def lines_of(prompt):
    return frozenset(re.findall(r"[^.\s][^.]*\.", prompt))


def rule(topic, part):
    return f"Use method {topic}-{part}."


def broad_rule(topic):
    return f"Always use method {topic}."


class World:
    """A task with one seed."""

    def __init__(self, task, seed):
        self.task = task
        self.seed = seed
        self._chance = random.Random(f"writer {seed}")
        self._topics = {}  # by input
        self.dev = self._inputs("dev", DEV_CASES)
        self.holdout = self._inputs("holdout", HOLDOUT_CASES)
        self._fresh = Counter(self._topics[text] for text in self._inputs("fresh", FRESH_CASES))

    def passes(self, prompt, text):
        drawn_for = prompt if self.task.noisy else ""
        luck = random.Random(zlib.crc32(f"{self.seed} {drawn_for} {text}".encode())).random()
        return luck < self._chance_to_pass(prompt, self._topics[text])

    def true_rate(self, prompt):
        """The expected pass rate on fresh cases."""
        passed = sum(n * self._chance_to_pass(prompt, topic) for topic, n in self._fresh.items())
        return passed / FRESH_CASES

    def rewrite(self, prompt, failing_inputs):
        """Add the missing rule of one failing case, and sometimes do harm."""
        chance = self._chance
        lines = prompt.split("\n")
        if len(lines) > 1 and chance.random() < self.task.drop_rate:
            del lines[chance.randrange(1, len(lines))]
        added = self._missing_rule(prompt, failing_inputs)
        if chance.random() < self.task.harm_rate:
            if self.task.harm_replaces_rule:
                added = []
            added.append(f"Mind quirk {chance.randrange(10**6)}.")
            chance.shuffle(added)
        return "\n".join(lines + added)

    def _missing_rule(self, prompt, failing_inputs):
        shown = Counter(self._topics[text] for text in failing_inputs)
        topics = [
            topic
            for topic in shown.elements()
            if shown[topic] >= self.task.needs_shared and self._missing_parts(prompt, topic)
        ]
        if not topics:
            return []
        topic = self._chance.choice(topics)
        if self.task.conflicts and topic % 3 == 0 and self._chance.random() < 0.7:
            return [broad_rule(topic)]
        return self._missing_parts(prompt, topic)[:1]

    def _missing_parts(self, prompt, topic):
        lines = lines_of(prompt)
        if broad_rule(topic) in lines:
            return []
        parts = [rule(topic, part) for part in range(self.task.parts)]
        return [part for part in parts if part not in lines]

    def _chance_to_pass(self, prompt, topic):
        task = self.task
        chance = task.without_rule if self._missing_parts(prompt, topic) else task.with_rule
        if topic % 3 and broad_rule(topic - topic % 3) in lines_of(prompt):
            chance = task.without_rule / 2
        return max(chance - task.harm * prompt.count("quirk"), 0)

    def _inputs(self, split, count):
        task = self.task
        chance = random.Random(f"{split} {self.seed}")
        weights = [1 / (rank + 1) if task.skewed else 1 for rank in range(task.rules)]
        inputs = []
        for number, topic in enumerate(chance.choices(range(task.rules), weights, k=count)):
            words = chance.sample(FILLER, 3)
            if not task.opaque:
                words.insert(chance.randrange(4), f"subject{topic}")
            inputs.append(f"{split}{number} {' '.join(words)}")
            self._topics[inputs[-1]] = topic
        return inputs


def search_in(world, budget):
    """Run `wb.improve` with the world's model and writer."""

    def model(messages):
        return "right" if world.passes(messages[0]["content"], messages[-1]["content"]) else "wrong"

    def writer(messages):
        prompt, facts = re.match(
            "<prompt>(.*)</prompt>(.*)", messages[-1]["content"], re.S
        ).groups()
        failing = [case["input"] for case in json.loads(facts)["cases"] if case["result"] == "fail"]
        return json.dumps(
            {"reason": "A rule is missing.", "system": world.rewrite(prompt, failing)}
        )

    cases = [{"input": text, "expected": "right"} for text in world.dev]
    cases += [{"input": text, "expected": "right", "split": "holdout"} for text in world.holdout]
    suite = wb.Suite(cases=cases, variants={"v1": {"system": START}}, model=model)
    with tempfile.TemporaryDirectory() as store:
        result = wb.improve(suite, writer=writer, max_calls=budget, store=store, progress=False)
    assert result.calls <= budget
    return result
