import pytest

from tests.features.analyze.support import Shop
from workbench.features.analyze import by_similarity
from workbench.features.analyze.vectors import word_vectors


@pytest.fixture
def shop(service, monkeypatch):
    """An annotated suite. Shared words stand in for the sentence model."""

    async def by_words(job, texts):
        return word_vectors(texts)

    monkeypatch.setattr(by_similarity, "sentence_vectors", by_words)
    return Shop(service)
