"""Embeddings, as replies whose text is the vector in JSON, stored like any other call."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import anyio

from workbench.backends.errors import Refused
from workbench.core.errors import describe
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.providers.http import count
from workbench.providers.local import EmbeddedModel
from workbench.providers.openai import OpenAIProvider
from workbench.util.values import Json, shorten

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WINDOW = 256  # tokens; the model was trained on no more


class OpenAIEmbeddings(OpenAIProvider):
    """The provider for OpenAI's embeddings API."""

    path = "/embeddings"
    chats = False

    def body(self, request: Request) -> Json:
        return {"model": self.model.name, "input": request.messages[0].content}

    def most_output(self, params: Mapping[str, Any]) -> float:
        return 0

    def read(self, data: Json, schema: Json | None) -> Reply:
        vector = data["data"][0]["embedding"]
        squared_length = sum(value * value for value in vector)
        if not squared_length > 0:  # also where it is NaN
            raise TypeError  # which `checked` reports as an answer that is not this API's
        return Reply(
            json.dumps(vector),
            model=data.get("model"),
            input_tokens=count(data.get("usage"), "prompt_tokens"),
            output_tokens=0,
        )


class LocalEmbeddings(EmbeddedModel):
    """The provider for embeddings from a small model on the CPU, with no key."""

    chats = False

    @property
    def endpoint(self) -> str:
        return f"{REPOSITORY}@{REVISION}"

    async def open(self) -> None:
        await anyio.to_thread.run_sync(_load, abandon_on_cancel=True)

    async def complete(self, request: Request) -> Reply:
        vector = await anyio.to_thread.run_sync(_embed, request.messages[0].content)
        return Reply(json.dumps(vector), model=REPOSITORY, cost=0.0)


@cache
def _load() -> tuple[Any, Any]:
    """Download the model if need be, and give its ONNX session and its tokenizer."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    from workbench.providers.local.session import open_session

    try:
        graph_file = hf_hub_download(REPOSITORY, "onnx/model.onnx", revision=REVISION)
        tokenizer_file = hf_hub_download(REPOSITORY, "tokenizer.json", revision=REVISION)
    except Exception as error:
        raise Refused(
            f"{REPOSITORY} could not be downloaded ({shorten(describe(error), 200)})."
        ) from error
    settings = json.loads(Path(tokenizer_file).read_bytes())
    settings |= {"padding": None, "truncation": None}
    return open_session(graph_file), Tokenizer.from_str(json.dumps(settings)).compile()


def _embed(text: str) -> list[float]:
    """The mean of the vectors of a text's tokens. A text is cut to the model's window."""
    import numpy as np

    session, tokenizer = _load()
    *tokens, end = tokenizer.encode(text).ids
    ids = np.array([[*tokens[: _WINDOW - 1], end]], np.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    hidden_states = session.run(None, inputs)[0]
    token_vectors = hidden_states[0]  # of the only text in the batch
    return [round(float(value), 6) for value in token_vectors.mean(axis=0)]
