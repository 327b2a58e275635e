"""Guesses which lines a case depends on. A wrong guess costs calls, and changes no finding."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from workbench.features.coverage.case_search import CaseSearch

_WORD = re.compile(r"[^\W_]+")


def closest_lines(lines: Sequence[str], cases: Mapping[str, str]) -> dict[str, int]:
    """For each case's text, the line that shares the rarest words with it, if one stands out.

    >>> closest_lines(["Be kind.", "Refunds take a week."], {"a": "refunds?", "b": "hi"})
    {'a': 1}
    """
    words = [set(_WORD.findall(line.lower())) for line in lines]
    spread = Counter(word for each in words for word in each)
    closest = {}
    for case_id, text in cases.items():
        own = set(_WORD.findall(text.lower()))
        scores = [sum(1 / spread[word] for word in sorted(own & each)) for each in words]
        if scores.count(max(scores)) == 1:
            closest[case_id] = scores.index(max(scores))
    return closest


class Priors:
    """What the passing cases, or the failing ones, have taught so far.

    `common` are the lines that flip most of them, as a rule on the format does. `masked` lines have
    flipped a case alone, though a group that held them did not.
    """

    def __init__(self, cases: Sequence[CaseSearch], closest: Mapping[str, int]) -> None:
        self._closest = closest
        self._found = Counter(line for case in cases for line in case.found)
        self._cleared = Counter(line for case in cases for line in case.cleared - case.found)
        self.common = {line for line, times in self._found.items() if times > self._cleared[line]}
        self.masked = {line for case in cases for line in case.found & case.cleared}
        hits = sum(closest.get(case.id) in case.found for case in cases)
        misses = sum(closest.get(case.id) in case.cleared for case in cases if case.found)
        self._closest_odds = hits / (misses + 1)

    def weights(self, case_id: str, suspects: Collection[int]) -> dict[int, float]:
        """The chance of each suspect being the one, if one is."""
        weights = {}
        for line in sorted(suspects):
            found = self._found[line]
            weights[line] = (found + 2) / (found + self._cleared[line] + 20)
        closest = self._closest.get(case_id)
        if closest in weights:
            weights[closest] += self._closest_odds * sum(weights.values())
        total = sum(weights.values())
        return {line: weight / total for line, weight in weights.items()}
