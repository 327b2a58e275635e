"""The embedded model: SmolLM2-360M-Instruct on the CPU, with no key."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

import anyio

from workbench.core.errors import Place
from workbench.core.model import Reply, Request
from workbench.core.package import missing_extra
from workbench.providers.base import Provider
from workbench.providers.local.decoding import Decoding
from workbench.providers.local.shaped import check_shape

if TYPE_CHECKING:
    from workbench.providers.local.generate import Generator

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
# Raise this with any change to the graph or to decoding that can change an answer.
BUILD = 1

_PACKAGES = ("huggingface_hub", "ml_dtypes", "onnx", "onnxruntime", "safetensors", "tokenizers")


class EmbeddedModel(Provider):
    at_once = most_at_once = 1

    _generator: Generator

    @property
    def endpoint(self) -> str:
        return f"{REPOSITORY}@{REVISION}/{BUILD}"

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float:
        return super().quote(input_tokens, output_tokens, cached) or 0.0

    def deterministic(self, params: Mapping[str, object]) -> bool:
        return not Decoding.model_validate(params).temperature

    def check_params(self, params: Mapping[str, object]) -> None:
        Decoding.parse(params, Place(path="in the `params` of the embedded model"))
        if "schema" in params:
            check_shape(params["schema"])

    def check_access(self) -> None:
        if not all(map(find_spec, _PACKAGES)):
            raise missing_extra("local", "the embedded model")

    async def open(self) -> None:
        from workbench.providers.local.generate import load

        self._generator = await anyio.to_thread.run_sync(
            load, REPOSITORY, REVISION, BUILD, abandon_on_cancel=True
        )

    async def complete(self, request: Request) -> Reply:
        decoding = Decoding.model_validate(request.params)
        abandoned = threading.Event()
        try:
            return await anyio.to_thread.run_sync(
                self._generator.reply, request.messages, decoding, abandoned, abandon_on_cancel=True
            )
        finally:
            abandoned.set()
