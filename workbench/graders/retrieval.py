"""The grader of a search: does its ranked list hold the relevant documents?"""

import re
from collections.abc import Iterable
from math import log2
from typing import ClassVar

from pydantic import PositiveInt

from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Grade, no_answer
from workbench.core.options import Fraction
from workbench.graders.attempt import Attempt
from workbench.graders.base import ValueGrader
from workbench.util.values import as_number, as_text, data_in, fold, quote, shorten

_ID_KEYS = ("id", "doc_id", "document_id", "source")
_BETWEEN = re.compile(r"[;|\n；]")


class Retrieval(ValueGrader):
    """The first `k` of the ranked ids hold the relevant ones, or `threshold` of them."""

    k: PositiveInt | None = None
    threshold: Fraction = 1

    value_hint: ClassVar[str] = "the relevant ids, or a mapping of each to its relevance"
    takes_data: ClassVar[bool] = True

    @property
    def metric_names(self) -> tuple[str, ...]:
        return "recall", "precision", "mrr", "ndcg"

    def convert(self, value: object) -> dict[str, float]:
        data = data_in(value)
        if isinstance(data, dict):
            gains = {str(key).strip(): as_number(gain) for key, gain in data.items()}
        else:
            gains = dict.fromkeys(filter(None, _ids(data)), 1)
        relevant = {key: gain for key, gain in gains.items() if gain and gain > 0}
        if not relevant or None in gains.values():
            raise InputError(f"{quote(value)} names no relevant id. Give {self.value_hint}.")
        return relevant

    def is_nothing(self, value: object) -> bool:
        gains = map(as_number, value.values()) if isinstance(value, dict) else [None]
        return value == [] or all(gain == 0 for gain in gains)

    def unanswered(self, value: dict[str, float]) -> Grade:
        return no_answer(metrics=dict.fromkeys(self.metric_names, 0))

    def grade(self, attempt: Attempt, value: dict[str, float]) -> Grade:
        ranked = _ids(data_in(attempt.answer))
        if None in ranked:
            raise CannotGrade(f"an item of {quote(attempt.answer)} has no `id`; give a list of ids")
        top = ranked[: self.k]
        ranks = {key: top.index(key) + 1 for key in value if key in top}
        best = enumerate(sorted(value.values(), reverse=True)[: self.k], 1)
        metrics = {
            "recall": len(ranks) / len(value),
            "precision": len(ranks) / (self.k or len(top) or 1),
            "mrr": 1 / min(ranks.values()) if ranks else 0,
            "ndcg": _gain((rank, value[key]) for key, rank in ranks.items()) / _gain(best),
        }
        missed = [
            f"{key} (at {ranked.index(key) + 1})" if key in ranked else key
            for key in value
            if key not in ranks
        ]
        reason = f"{len(ranks)} of {len(value)} relevant in the first {self.k or len(top)}"
        reason += f"; missed {shorten(', '.join(missed), 200)}" if missed else ""
        is_prose = not (ranks or self.of) and attempt.transcript and attempt.transcript.data
        reason += "; it read the output, and `of` names a key of the app's data" * bool(is_prose)
        passed = round(metrics["recall"], 12) >= self.threshold
        return Grade(passed, metrics["recall"], reason, metrics=metrics)


def _gain(hits: Iterable[tuple[int, float]]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in hits)


def _ids(data: object) -> list[str | None]:
    """From a list of ids or of records, or from one text.

    >>> _ids("a, b"), _ids([{"id": 7}]), _ids("101,102")
    (['a', 'b'], ['7'], ['101', '102'])
    """
    if isinstance(data, dict):
        return [None]
    if not isinstance(data, list):
        text = as_text(data).strip().removeprefix("[").removesuffix("]")
        parts = _BETWEEN.split(text) if _BETWEEN.search(text) else re.split("[,，]", text)
        return [name for part in parts if (name := part.strip(" \r\t'\""))]
    return [_id(item) for item in data]


def _id(item: object) -> str | None:
    if isinstance(item, dict):
        keys = {fold(str(key)): value for key, value in item.items()}
        item = next((keys[key] for key in _ID_KEYS if key in keys), None)
    item = int(item) if isinstance(item, float) and item.is_integer() else item
    return None if isinstance(item, list | dict | None) else as_text(item).strip()
