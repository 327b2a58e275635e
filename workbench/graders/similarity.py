"""How close an answer is to the value: by its letters, its words or its meaning."""

import math
from collections import Counter
from collections.abc import Awaitable, Iterator
from dataclasses import replace
from typing import Any, Literal

import regex
from pydantic import Field, NonNegativeFloat

from workbench.core.errors import InputError, Place
from workbench.core.grade import Grade, no_answer
from workbench.core.model import Model
from workbench.core.options import Fraction
from workbench.graders.answers import UNSPACED, accepted, normal
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, ValueGrader
from workbench.graders.text_metrics import COUNTS, TEXT_METRICS, text_score
from workbench.util.values import as_text, is_blank, quote

_EMBEDDERS = {
    "local": "local-embeddings",
    "openai": "openai-embeddings",
    "openai-chat": "openai-embeddings",
}
_LONG_TEXT = 1000  # characters
_WORD = rf"[\w--[{UNSPACED}]]+"
# A token is a word, an ending such as n't or 's, or any other character with its accents.
_TOKEN = regex.compile(
    rf"{_WORD}(?=n't\b)|n't\b|'{_WORD}|{_WORD}(?:[-.]{_WORD})*|\S\p{{M}}*", regex.V1
)


class Similarity(ValueGrader):
    """Passes when the answer is similar enough to the value.

    The score is the similarity, from 0 to 1. If the value is a list, the closest item counts. BLEU
    uses all of the items together, as its references.

    Example:
        {type: similarity, method: overlap, threshold: 0.7}
    """

    method: Literal["edit", "overlap", "embedding", "bleu", "chrf", "rouge_l"] = Field(
        default="edit",
        description=(
            "How to measure similarity. `edit` counts the characters that must change. `overlap` "
            "is the share of the value's words that the answer has. `embedding` compares meaning. "
            "`bleu` and `chrf` suit translations, and `rouge_l` suits summaries."
        ),
        examples=["overlap"],
    )
    threshold: Fraction = Field(
        default=0.8,
        description="The lowest similarity that passes, from 0 to 1.",
        examples=[0.6],
    )
    max_distance: NonNegativeFloat | None = Field(
        default=None,
        description=(
            "Pass when at most this many characters must be inserted, deleted or replaced. It is "
            "used instead of `method` and `threshold`."
        ),
        examples=[2],
    )
    ignore_case: bool = Field(
        default=False,
        description="Treat upper and lower case as the same. It has no effect with embeddings.",
        examples=[True],
    )
    trim: bool = Field(
        default=True,
        description=(
            "Ignore spaces and line breaks at the start and the end. It has no effect with "
            "embeddings."
        ),
        examples=[False],
    )
    model: Any = Field(
        default=None,
        description=(
            "The embedding model: `local`, or `openai:NAME`. Setting it selects the method "
            "`embedding`. By default that method uses `local`, a small English model on your CPU."
        ),
        examples=["openai:text-embedding-3-small"],
    )

    _embedder: Model | None = None

    @property
    def models(self) -> list[Model]:
        if self._embedder is None:
            return []
        return [self._embedder, self._embedder]  # one call for the answer, and one for the value

    @property
    def waits(self) -> bool:
        return self._embedder is not None

    @property
    def metric_names(self) -> tuple[str, ...]:
        if self.method in TEXT_METRICS and self.model is None and self.max_distance is None:
            return (self.method,)
        return ()

    def unanswered(self, value: list[str]) -> Grade:
        if not self.metric_names:
            return no_answer()
        empty = self._by_text_metric("", value)  # whose references still count in the corpus
        return no_answer(metrics=empty.metrics, **(empty.details or {}))

    def unused(self) -> Iterator[str]:
        if self._embedder is not None:
            cause = "embeddings"
            method_used = "embedding"
            ignored = {"max_distance", "ignore_case", "trim"}
        elif self.max_distance is not None:
            cause = "`max_distance`"
            method_used = "edit"
            ignored = {"threshold"}
        else:
            return
        if self.method != method_used:
            ignored.add("method")
        for name in sorted(ignored & self.model_fields_set):
            yield f"`{name}` has no effect with {cause}"

    def prepare(self, place: Place, context: Context) -> None:
        super().prepare(place, context)
        if self.method == "embedding" or self.model is not None:
            model = context.judge(self.model or "local").model
            if model.provider not in _EMBEDDERS:
                raise InputError(f"{model} has no embeddings. Use `local`, or openai:NAME.")
            self._embedder = replace(model, provider=_EMBEDDERS[model.provider])

    def convert(self, value: object) -> list[str]:
        values = value if isinstance(value, list) else accepted(value)
        if not values or any(map(is_blank, values)):
            raise InputError("the value is empty. Give the text to compare with.")
        return [as_text(item) for item in values]

    def grade(self, attempt: Attempt, value: list[str]) -> Grade | Awaitable[Grade]:
        if self.model is not None or self.method == "embedding":
            return self._by_meaning(attempt, value)
        answer = self._normalised(attempt.answer)
        if self.metric_names:
            return self._by_text_metric(answer, value)
        texts = [self._normalised(text) for text in value]
        if self.max_distance is not None:
            edits = min(_edits(answer, text) for text in texts)
            reason = f"{edits} edits, limit {self.max_distance:g}"
            return Grade(edits <= self.max_distance, reason=reason)
        if self.method == "edit":
            scores = [1 - _edits(answer, text) / max(len(answer), len(text), 1) for text in texts]
        else:
            answer_tokens = _token_counts(answer)
            scores = [_overlap(answer_tokens, _token_counts(text)) for text in texts]
        return self._closest(value, scores)

    def _normalised(self, text: str) -> str:
        if self.trim:
            text = text.strip()
        return normal(text, self.ignore_case)

    def _by_text_metric(self, answer: str, value: list[str]) -> Grade:
        exact, counts = text_score(self.method, answer, [self._normalised(text) for text in value])
        score = round(exact, 9)
        against = quote(value[0]) if len(value) == 1 else f"{len(value)} references"
        name = TEXT_METRICS[self.method]
        return Grade(
            score >= self.threshold,
            score,
            reason=f"{name} {score:.2f} against {against}, needs {self.threshold:g}",
            details={COUNTS: {self.method: counts}} if counts else None,
            metrics={self.method: exact},
        )

    async def _by_meaning(self, attempt: Attempt, value: list[str]) -> Grade:
        assert attempt.calls is not None
        assert self._embedder is not None
        if not attempt.answer.strip():
            return Grade(False, 0.0, "the answer is empty")
        if attempt.answer.strip() in map(str.strip, value):
            return self._closest([attempt.answer.strip()], [1.0])
        answer = await attempt.calls.embed(self._embedder, attempt.answer)
        embeddings = [await attempt.calls.embed(self._embedder, text) for text in value]
        return self._closest(value, [_cosine(answer, embedding) for embedding in embeddings])

    def _closest(self, values: list[str], scores: list[float]) -> Grade:
        """Grade by the value that has the highest score."""
        best, value = max(zip(scores, values, strict=True))
        score = min(max(round(best, 9), 0.0), 1.0)
        reason = f"similarity {score:.2f} to {quote(value)}, needs {self.threshold:g}"
        return Grade(score >= self.threshold, score, reason)


def _edits(one: str, other: str) -> int:
    """Give the Levenshtein distance.

    The whole table takes time by the product of the lengths. With a hint, rapidfuzz fills only a
    band, which it widens until the distance is exact. That pays for long texts that are alike.
    """
    from rapidfuzz.distance import Levenshtein

    is_long = min(len(one), len(other)) > _LONG_TEXT
    return Levenshtein.distance(one, other, score_hint=32 if is_long else None)


def _token_counts(text: str) -> Counter[str]:
    return Counter(_TOKEN.findall(text))


def _overlap(answer: Counter[str], wanted: Counter[str]) -> float:
    """Give the share of the wanted tokens that the answer has."""
    return (answer & wanted).total() / wanted.total()


def _cosine(one: list[float], other: list[float]) -> float:
    dot_product = math.fsum(a * b for a, b in zip(one, other, strict=True))
    lengths = math.hypot(*one) * math.hypot(*other)
    return dot_product / (lengths or 1)
