"""Turns an edit of one captured text into replacements that also fit the other cases' texts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from workbench.core.captured import replaced
from workbench.suite.overriding import replacements_for

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\s|\W")
_SENTENCE = re.compile(r".*?(?:[.!?]\s|[。！？\n])|.+", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]|(?=\n)")


class Rewording(NamedTuple):
    """An edit of a text that an app's code wrote, with the texts that it wrote elsewhere."""

    written: str
    wanted: str
    siblings: Sequence[str] = ()  # the same case's other texts, which must stay as they are sent
    other_cases: Sequence[str] = ()  # all of each one's texts, joined

    def replacements(self, *, now: Mapping[str, str], saved: Mapping[str, str]) -> dict[str, str]:
        """Give the pairs that follow those of `now`. The saved ones stay wherever they still fit.

        >>> edit = Rewording("Hi Ann. Be brief.", "Hello Ann. Be brief.", [], ["Hi Bo. Be brief."])
        >>> edit.replacements(now={}, saved={})
        {'Hi ': 'Hello '}
        """
        goal = {text: replaced(text, now) for text in self.siblings} | {self.written: self.wanted}
        elsewhere = {old: new for old, new in now.items() if old not in self.written}
        shared = {old: new for old, new in now.items() if self._is_in_a_sibling(old)}
        saved_here = {old: new for old, new in saved.items() if old in self.written}
        stretches = dict(self._stretches())
        for kept in (saved_here | shared | elsewhere, shared | elsewhere):
            if _reaches(kept, goal):
                return _in_order_of(saved, kept)
            pairs = kept | {
                old: new for old, new in stretches.items() if replaced(old, kept) != new
            }
            if _reaches(pairs, goal):
                return _in_order_of(saved, self._without_needless(pairs, goal))
        unrelated = {old: new for old, new in elsewhere.items() if old not in shared}
        return _in_order_of(saved, unrelated | replacements_for(goal))

    def _without_needless(self, pairs: dict[str, str], goal: Mapping[str, str]) -> dict[str, str]:
        """Leave out each pair that a longer one now hides in every case."""
        for old in [old for old in pairs if old in self.written]:
            fewer = {other: new for other, new in pairs.items() if other != old}
            is_same = all(replaced(t, fewer) == replaced(t, pairs) for t in self.other_cases)
            if is_same and _reaches(fewer, goal):
                pairs = fewer
        return pairs

    def _stretches(self) -> Iterator[tuple[str, str]]:
        """Yield each changed stretch with its new text. Those that overlap are joined."""
        changes = list(_changes(self.written, self.wanted))
        edges = [0, *(word.end() for word in _WORD.finditer(self.written))]
        spans: list[tuple[int, int]] = []
        for start, end in sorted(self._widened(change, edges) for change in changes):
            if spans and start < spans[-1][1]:
                earlier = spans.pop()
                spans.append((earlier[0], max(end, earlier[1])))
            else:
                spans.append((start, end))
        for start, end in spans:
            inside = [each for each in changes if start <= each.start and each.end <= end]
            changes = [each for each in changes if each not in inside]
            new = self.written[start:end]
            for change in reversed(inside):
                new = new[: change.start - start] + change.new + new[change.end - start :]
            yield self.written[start:end], new

    def _widened(self, change: "_Change", edges: list[int]) -> tuple[int, int]:
        """Widen a change to its sentence, short of any case's own text, and until it is unique."""
        text = self.written
        start = change.start
        end = change.end
        before = [edge for edge in edges if edge < start]
        after = [edge for edge in reversed(edges) if edge > end]
        reach = self._reach(text[start:end])
        stops = {match.end() for match in _SENTENCE_END.finditer(text)}
        starts = {match.start() for match in _SENTENCE.finditer(text)}
        while before and start not in starts and self._reach(text[before[-1] : end]) == reach:
            start = before.pop()
        while after and not (end in stops and end > start):
            if self._reach(text[start : after[-1]]) < reach:
                break
            end = after.pop()
        while (before or after) and not self._is_unique(text[start:end]):
            leftwards = self._reach(text[before[-1] : end]) if before else -1
            rightwards = self._reach(text[start : after[-1]]) if after else -1
            if leftwards >= rightwards:
                start = before.pop()
            else:
                end = after.pop()
        return start, end

    def _reach(self, part: str) -> int:
        return sum(part in text for text in self.other_cases)

    def _is_unique(self, part: str) -> bool:
        """Tell whether a part names one place. A short one could also be in a case's own words."""
        is_once = self.written.find(part) == self.written.rfind(part)
        is_twice_elsewhere = any(text.count(part) > 1 for text in self.other_cases)
        is_word = bool(re.search(r"\w", part))
        return is_word and is_once and not (is_twice_elsewhere or self._is_in_a_sibling(part))

    def _is_in_a_sibling(self, part: str) -> bool:
        return any(part in text for text in self.siblings)


class _Change(NamedTuple):
    """A text that takes the place of the characters from `start` to `end`."""

    start: int
    end: int
    new: str


def _changes(old: str, new: str) -> Iterator[_Change]:
    """Compare sentences first, and then only the words of those that differ, which is quick."""
    for outer in _differences(_SENTENCE.findall(old), _SENTENCE.findall(new), offset=0):
        words = _WORD.findall(old[outer.start : outer.end])
        yield from _differences(words, _WORD.findall(outer.new), offset=outer.start)


def _differences(old: list[str], new: list[str], *, offset: int) -> Iterator[_Change]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        length = sum(map(len, old[start:end]))
        if kind != "equal":
            yield _Change(offset, offset + length, "".join(new[new_start:new_end]))
        offset += length


def _reaches(pairs: Mapping[str, str], goal: Mapping[str, str]) -> bool:
    return all(replaced(text, pairs) == wanted for text, wanted in goal.items())


def _in_order_of(saved: Mapping[str, str], pairs: dict[str, str]) -> dict[str, str]:
    return {old: pairs[old] for old in saved if old in pairs} | pairs
