"""Texts as unit vectors: by their meaning with the embedded sentence model, or by their words."""

import json
import re
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.backends.errors import Refused
from workbench.core.errors import Cancelled, CannotGrade, InputError
from workbench.core.messages import Message
from workbench.core.model import Model, Request
from workbench.engine.grader_calls import StoredCalls
from workbench.engine.job import Job
from workbench.providers import provider_for

Vectors = NDArray[Any]  # a row for each text

_DIMENSIONS = 512
# One character of a script that has no spaces, a word, or a mark.
_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\d\u0e00-\u0e7f\u3040-\u9fff]+|[^\w\s]")


class NoSentenceModel(Exception):
    """The embedded sentence model cannot be used. The message says why."""


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9))


def word_vectors(texts: Sequence[str]) -> Vectors:
    """Give hashed vectors of the words that each text has, with rare words weighing more."""
    numbers: dict[str, int] = {}
    rows: list[int] = []
    words: list[int] = []
    for row, text in enumerate(texts):
        tokens = dict.fromkeys(_TOKEN.findall(text.casefold())) or {"": None}
        words += [numbers.setdefault(token, len(numbers)) for token in tokens]
        rows += [row] * len(tokens)
    hashes = np.array([zlib.crc32(word.encode(errors="replace")) for word in numbers], np.int64)
    signs = np.where(hashes // _DIMENSIONS % 2, 1, -1)  # so that collisions cancel out
    weights = signs * np.log(1 + len(texts) / np.bincount(words))
    places = np.array(rows) * _DIMENSIONS + hashes[words] % _DIMENSIONS
    sums = np.bincount(places, weights[words], minlength=len(texts) * _DIMENSIONS)
    return unit(sums.astype(np.float32).reshape(len(texts), _DIMENSIONS))


async def sentence_vectors(job: Job, texts: Sequence[str]) -> Vectors:
    """Embed texts, through the store. Raises NoSentenceModel."""
    model = Model("local-embeddings", "")
    provider = provider_for(model)
    try:
        provider.check_access()
        await provider.open()
    except (InputError, Refused) as error:
        raise NoSentenceModel(str(error)) from None
    calls = StoredCalls(job)

    async def embed(text: str) -> list[float] | None:
        try:
            return await calls.embed(model, text)
        except (Cancelled, CannotGrade):
            if job.cancellation.by_user:
                return None
        # The cap has ended the job's calls, but this model costs nothing.
        reply = await provider.complete(Request(model, (Message("user", text),), {}))
        return list(json.loads(reply.text))

    distinct = list(dict.fromkeys(texts))
    found = dict(zip(distinct, await job.for_each(distinct, embed, "Grouping"), strict=True))
    if None in found.values():
        raise NoSentenceModel("it was stopped.")
    return unit(np.array([found[text] for text in texts], np.float32))
