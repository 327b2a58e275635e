"""The grader of a search: does its ranked list hold the relevant documents?"""

import re
from collections.abc import Iterable
from math import log2
from typing import ClassVar

from pydantic import Field, PositiveInt

from workbench.core.errors import CannotGrade, InputError
from workbench.core.grade import Grade, no_answer
from workbench.core.options import Fraction
from workbench.graders.attempt import Attempt
from workbench.graders.base import Typed, ValueGrader
from workbench.util.values import as_number, as_text, data_in, fold, quote, shorten

_ID_KEYS = ("id", "doc_id", "document_id", "source")
_BETWEEN_IDS = re.compile(r"[;|\n；]")


class Retrieval(ValueGrader):
    """Passes when a search's ranked results include the relevant documents.

    It grades a list of ids, or of records that have an `id`. Use `of` to name the key under which
    your app returns that list. The score is the recall. The grader reports the metrics `recall`,
    `precision`, `mrr` and `ndcg`.

    Example:
        {type: retrieval, value: [doc-1, doc-7], k: 5}
    """

    value: Typed = Field(
        default=None,
        description=(
            "The ids of the relevant documents, or a mapping from each id to its relevance. By "
            "default it is the case's `expected`."
        ),
        examples=[["doc-1", "doc-7"]],
    )
    k: PositiveInt | None = Field(
        default=None,
        description="How many results to look at, from the top. By default all of them count.",
        examples=[5],
    )
    threshold: Fraction = Field(
        default=1,
        description="The share of the relevant documents that must be found, from 0 to 1.",
        examples=[0.5],
    )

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
        if isinstance(value, dict):
            return all(as_number(gain) == 0 for gain in value.values())
        return value == []

    def unanswered(self, value: dict[str, float]) -> Grade:
        return no_answer(metrics=dict.fromkeys(self.metric_names, 0))

    def grade(self, attempt: Attempt, value: dict[str, float]) -> Grade:
        ranked = _ids(data_in(attempt.answer))
        if None in ranked:
            raise CannotGrade(f"an item of {quote(attempt.answer)} has no `id`; give a list of ids")
        top = ranked[: self.k]
        cutoff = self.k or len(top)
        ranks = {key: top.index(key) + 1 for key in value if key in top}  # of the relevant ids
        hits = [(rank, value[key]) for key, rank in ranks.items()]
        ideal_hits = enumerate(sorted(value.values(), reverse=True)[: self.k], 1)
        recall = len(ranks) / len(value)
        metrics = {
            "recall": recall,
            "precision": len(ranks) / (cutoff or 1),
            "mrr": _reciprocal_rank(ranks.values()),
            "ndcg": _discounted_gain(hits) / _discounted_gain(ideal_hits),
        }
        reason = f"{len(ranks)} of {len(value)} relevant in the first {cutoff}"
        if missed := [_with_rank(key, ranked) for key in value if key not in ranks]:
            reason += f"; missed {shorten(', '.join(missed), 200)}"
        has_app_data = attempt.transcript and attempt.transcript.data
        if has_app_data and not ranks and not self.of:
            reason += "; it searched the answer, so set `of` to the key of the app's sources"
        passed = round(recall, 12) >= self.threshold
        return Grade(passed, recall, reason, metrics=metrics)


def _reciprocal_rank(ranks: Iterable[int]) -> float:
    best = min(ranks, default=None)
    if best is None:
        return 0
    return 1 / best


def _discounted_gain(hits: Iterable[tuple[int, float]]) -> float:
    """Give the discounted cumulative gain (DCG) of some pairs of a rank and a relevance."""
    return sum(gain / log2(rank + 1) for rank, gain in hits)


def _with_rank(key: str, ranked: list[str | None]) -> str:
    if key in ranked:
        return f"{key} (at {ranked.index(key) + 1})"
    return key


def _ids(data: object) -> list[str | None]:
    """Read the ids in a list of ids or of records, or in one text. An item with no id gives None.

    >>> _ids("a, b"), _ids([{"id": 7}]), _ids("101,102")
    (['a', 'b'], ['7'], ['101', '102'])
    """
    if isinstance(data, dict):
        return [None]
    if isinstance(data, list):
        return [_id(item) for item in data]
    text = as_text(data).strip().removeprefix("[").removesuffix("]")
    parts = _BETWEEN_IDS.split(text)
    if len(parts) == 1:  # a comma parts ids only where nothing else does
        parts = re.split("[,，]", text)
    names = [part.strip(" \r\t'\"") for part in parts]
    return [name for name in names if name]


def _id(item: object) -> str | None:
    if isinstance(item, dict):
        record = {fold(str(key)): value for key, value in item.items()}
        item = next((record[key] for key in _ID_KEYS if key in record), None)
    if isinstance(item, list | dict | None):
        return None
    if isinstance(item, float) and item.is_integer():
        item = int(item)
    return as_text(item).strip()
