"""The embedded model: SmolLM2-360M-Instruct on the CPU, with no key."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import anyio

from workbench.core.errors import Place
from workbench.core.messages import Message
from workbench.core.model import Request
from workbench.core.reply import Reply
from workbench.package import missing_extra
from workbench.providers.base import Provider
from workbench.providers.local.params import DecodingParams
from workbench.providers.local.structured_output import check_shape, written_out
from workbench.providers.local.tool_use import check_tools, reply_with_tools
from workbench.util.values import Json

if TYPE_CHECKING:
    from workbench.providers.local.generate import Generator

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
# Raise this with any change to the graph or to decoding that can change an answer.
BUILD = 1

_PACKAGES = ("huggingface_hub", "ml_dtypes", "onnx", "onnxruntime", "safetensors", "tokenizers")


class EmbeddedModel(Provider):
    """The provider for `model: local`. It answers one request at a time, on another thread."""

    extra = "local"
    at_once = 1
    most_at_once = 1

    _generator: Generator

    @property
    def endpoint(self) -> str:
        return f"{REPOSITORY}@{REVISION}/{BUILD}"

    def quote(self, input_tokens: float, output_tokens: float, cached: float = 0) -> float:
        return super().quote(input_tokens, output_tokens, cached) or 0.0

    def deterministic(self, params: Mapping[str, object]) -> bool:
        return not DecodingParams.model_validate(params).temperature

    def check_params(self, params: Mapping[str, object]) -> None:
        place = Place(path="in the `params` of the embedded model")
        decoding = DecodingParams.parse(params, place)
        if "schema" in params:
            check_shape(written_out(decoding.shape or {}))
        check_tools(params.get("tools", []))

    def check_access(self) -> None:
        if not all(map(find_spec, _PACKAGES)):
            raise missing_extra("local", "the embedded model")

    async def open(self) -> None:
        from workbench.providers.local.generate import load

        work = partial(load, REPOSITORY, REVISION, BUILD)
        self._generator = await anyio.to_thread.run_sync(work, abandon_on_cancel=True)

    async def complete(self, request: Request) -> Reply:
        decoding = DecodingParams.model_validate(request.params)
        abandoned = threading.Event()  # tells the thread to stop, once nothing waits for it

        def generate(messages: Sequence[Message], shape: Json | None) -> Reply:
            return self._generator.reply(
                messages, decoding.model_copy(update={"shape": shape}), abandoned
            )

        work = partial(reply_with_tools, generate, request.messages, decoding)
        try:
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        finally:
            abandoned.set()
