"""Picks failing cases of one mode, for the writer to see together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.util.values import as_text

# A Chinese or Japanese character is a word of its own, and a name such as `sku12_red` is two.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+\d*|\d+")
_MOST_WORDS = 150  # of a text
_WEIGHTS = {"mode": 1000, "tag": 3, "expected": 3, "reason": 1, "input": 1}
MOST_FAILURES = 8
_GROUP_SIZE = 12
_MOST_FURTHER = 12
_SEEDS_COMPARED = 12
_LEAST_LIKENESS = 0.5  # as a share of that of the nearest cases

_Feature = tuple[str, str]  # a key of _WEIGHTS, and a text


class FailureGroup(NamedTuple):
    """Cases that are alike. The `cases` begin with the failing ones, and `further` are the rest."""

    cases: list[Case]
    further: list[Case]


class FailureGroups:
    """Groups cases by what they share: a person's failure mode, and else what few others have.

    That may be a tag, the expected value, or words of the graders' reason or of the input.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = {case.id: case for case in cases}
        self._features = {case.id: _features_of(case) for case in cases}
        self._having = _by_feature(self._features)
        self._times_picked: Counter[str] = Counter()

    def pick(
        self,
        failing: Mapping[str, Cell],
        modes: Mapping[str, str],
        *,
        noted: Collection[str],
        without: Collection[str],
        wide: bool,
    ) -> FailureGroup:
        """The group with the most failures, around a case that has been picked the least.

        Cases that people have `noted` something on come first. A `wide` group has at least a
        dozen cases, even if few are much alike.
        """
        of_failures = {
            case_id: _features_of_failure(cell, modes.get(case_id, ""))
            for case_id, cell in failing.items()
        }
        failures_having = _by_feature(of_failures)
        fewest = min(self._times_picked[case_id] for case_id in failing)
        seeds = [case_id for case_id in failing if self._times_picked[case_id] == fewest]
        seeds.sort(key=lambda case_id: case_id not in noted)
        choices = []
        for seed in seeds[:_SEEDS_COMPARED]:
            likeness = _likeness(self._features[seed], self._having, len(self._cases))
            for case_id, more in _likeness(
                of_failures[seed], failures_having, len(failing)
            ).items():
                likeness[case_id] += more
            others = [
                case_id for case_id in self._cases if case_id != seed and case_id not in without
            ]
            choices.append([seed, *_nearest(others, likeness, _GROUP_SIZE if wide else 2)])

        def promise(case_ids: list[str]) -> tuple[bool, float]:
            failures = sum(case_id in failing for case_id in case_ids)
            return case_ids[0] in noted, min(failures, MOST_FAILURES) * failures / len(case_ids)

        return self._group(max(choices, key=promise), failing, noted)

    def note_shown(self, cases: Sequence[Case]) -> None:
        self._times_picked.update(case.id for case in cases)

    def _group(
        self, alike: list[str], failing: Collection[str], noted: Collection[str]
    ) -> FailureGroup:
        failures = [case_id for case_id in alike if case_id in failing]
        failures.sort(key=lambda case_id: (self._times_picked[case_id], case_id not in noted))
        others = [case_id for case_id in alike if case_id not in failing]
        chosen = (failures[:MOST_FAILURES] + others)[:_GROUP_SIZE]
        further = [case_id for case_id in alike if case_id not in chosen][:_MOST_FURTHER]
        return FailureGroup(
            cases=[self._cases[case_id] for case_id in chosen],
            further=[self._cases[case_id] for case_id in further],
        )


def _nearest(case_ids: list[str], likeness: Mapping[str, float], fewest: int) -> list[str]:
    """The cases that are about as like the seed as its `fewest` nearest are, with those first."""
    ranked = sorted(case_ids, key=lambda case_id: -likeness[case_id])
    if len(ranked) < fewest:
        return ranked
    least = _LEAST_LIKENESS * likeness[ranked[fewest - 1]]
    if likeness[ranked[0]] >= _WEIGHTS["mode"]:
        least = _WEIGHTS["mode"]
    return [case_id for case_id in ranked if likeness[case_id] >= least]


def _likeness(
    features: Sequence[_Feature], having: Mapping[_Feature, list[str]], cases: int
) -> defaultdict[str, float]:
    """For each case, the sum of the squared inverse document frequencies of the shared features."""
    likeness: defaultdict[str, float] = defaultdict(float)
    for feature in features:
        weight = float(_WEIGHTS[feature[0]])
        if feature[0] != "mode":
            weight *= log(cases / len(having[feature])) ** 2
        for case_id in having[feature]:
            likeness[case_id] += weight
    return likeness


def _by_feature(features: Mapping[str, Sequence[_Feature]]) -> dict[_Feature, list[str]]:
    having = defaultdict(list)
    for case_id, own in features.items():
        for feature in own:
            having[feature].append(case_id)
    return having


def _features_of(case: Case) -> list[_Feature]:
    features = [("tag", tag) for tag in dict.fromkeys(case.tags)]
    if case.expected is not None:
        features.append(("expected", as_text(case.expected)))
    return features + [("input", word) for word in _words(case.input)]


def _features_of_failure(cell: Cell, mode: str) -> list[_Feature]:
    features = [("reason", word) for word in _words(cell.reason)]
    if mode:
        features.append(("mode", mode.casefold()))
    return features


def _words(text: str) -> list[str]:
    """A text's distinct words. A number goes with the word before it, as in `error 404`."""
    words = _WORD.findall(text.casefold())[:_MOST_WORDS]
    found = []
    for before, word in pairwise(["", *words]):
        found.append(f"{before} {word}" if word.isdigit() else word)
    return list(dict.fromkeys(found))
