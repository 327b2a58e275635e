"""How close an answer is to the value: by its letters, its words or its meaning."""

import math
from collections import Counter
from collections.abc import Awaitable, Iterator
from dataclasses import replace
from typing import Any, Literal

import regex
from pydantic import NonNegativeFloat

from workbench.core.errors import InputError, Place
from workbench.core.grade import Grade
from workbench.core.model import Model
from workbench.core.options import Fraction
from workbench.graders.answers import UNSPACED, accepted, normal
from workbench.graders.attempt import Attempt
from workbench.graders.base import Context, ValueGrader
from workbench.util.values import as_text, is_blank, quote

_EMBEDDERS = {
    "local": "local-embeddings",
    "openai": "openai-embeddings",
    "openai-chat": "openai-embeddings",
}
_WORD = rf"[\w--[{UNSPACED}]]+"
_TOKEN = regex.compile(
    rf"{_WORD}(?=n't\b)|n't\b|'{_WORD}|{_WORD}(?:[-.]{_WORD})*|\S\p{{M}}*", regex.V1
)


class Similarity(ValueGrader):
    """The similarity to the value, or to the closest of several, reaches `threshold`."""

    method: Literal["edit", "overlap", "embedding"] = "edit"
    threshold: Fraction = 0.8
    max_distance: NonNegativeFloat | None = None  # in edits, in place of `threshold`
    ignore_case: bool = False
    trim: bool = True
    model: Any = None

    _embedder: Model | None = None

    @property
    def models(self) -> list[Model]:
        return [self._embedder] * 2 if self._embedder else []

    @property
    def waits(self) -> bool:
        return self._embedder is not None

    def unused(self) -> Iterator[str]:
        given, cause, unused = self.model_fields_set, "", set[str]()
        if self._embedder is not None:
            cause, unused = "embeddings", {"max_distance", "ignore_case", "trim"}
            unused |= {"method"} if self.method != "embedding" else set()
        elif self.max_distance is not None:
            cause, unused = "`max_distance`", {"threshold"}
            unused |= {"method"} if self.method != "edit" else set()
        return (f"`{name}` has no effect with {cause}" for name in sorted(unused & given))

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
        from rapidfuzz.distance import Levenshtein

        if self.model is not None or self.method == "embedding":
            return self._by_meaning(attempt, value)
        answer, *texts = (
            normal(text.strip() if self.trim else text, self.ignore_case)
            for text in (attempt.answer, *value)
        )
        if self.max_distance is not None:
            edits = min(Levenshtein.distance(answer, text) for text in texts)
            return Grade(
                edits <= self.max_distance, reason=f"{edits} edits, limit {self.max_distance:g}"
            )
        if self.method == "edit":
            return self._closest(
                value, [Levenshtein.normalized_similarity(answer, t) for t in texts]
            )
        said, *wanted = (Counter(_TOKEN.findall(text)) for text in (answer, *texts))
        return self._closest(value, [(said & each).total() / each.total() for each in wanted])

    async def _by_meaning(self, attempt: Attempt, value: list[str]) -> Grade:
        assert attempt.calls is not None
        assert self._embedder is not None
        if not attempt.answer.strip():
            return Grade(False, 0.0, "the answer is empty")
        if attempt.answer.strip() in map(str.strip, value):
            return self._closest([attempt.answer.strip()], [1.0])
        answer, *others = [
            await attempt.calls.embed(self._embedder, t) for t in (attempt.answer, *value)
        ]
        dots = [math.fsum(a * b for a, b in zip(answer, other, strict=True)) for other in others]
        sizes = [math.hypot(*answer) * math.hypot(*other) for other in others]
        return self._closest(
            value, [dot / (size or 1) for dot, size in zip(dots, sizes, strict=True)]
        )

    def _closest(self, values: list[str], scores: list[float]) -> Grade:
        best, value = max(zip(scores, values, strict=True))
        score = min(max(round(best, 9), 0.0), 1.0)
        reason = f"similarity {score:.2f} to {quote(value)}, needs {self.threshold:g}"
        return Grade(score >= self.threshold, score, reason)
