"""Generates text from the converted model, reusing the work done on a shared prompt prefix.

A prompt is computed in chunks whose bounds depend on that prompt alone, and only whole chunks are
reused. So the arithmetic, and with it a greedy answer, is the same whatever was asked before.
"""

from __future__ import annotations

import json
import mmap
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from workbench.backends.errors import CallError
from workbench.core.messages import Message
from workbench.core.reply import Finish, Reply
from workbench.providers.local.params import DecodingParams
from workbench.providers.local.session import open_session
from workbench.providers.local.structured_output import write_shaped, written_out
from workbench.providers.local.token_writer import TokenWriter
from workbench.providers.local.weights import model_folder
from workbench.util.values import to_json

_CHUNK = 32  # tokens
# The model's chat template supplies this when a conversation has no system turn.
_DEFAULT_SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
_LOADING = threading.Lock()


def load(repository: str, revision: str, build: int) -> Generator:
    """The process's one copy of the model."""
    with _LOADING:
        return _load(repository, revision, build)


@cache
def _load(repository: str, revision: str, build: int) -> Generator:
    return Generator(repository, model_folder(repository, revision, build))


class Generator:
    """The loaded model, with its tokenizer and its cache of attention keys and values."""

    def __init__(self, name: str, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._name = name
        self.window: int = config["max_position_embeddings"]
        self._start = config["bos_token_id"]  # the tokens that begin and end a turn
        self.end = config["eos_token_id"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._session = open_session(folder / "model.onnx")
        self._binding = self._session.io_binding()
        self._binding.bind_output("logits")
        self._caches = [
            self._bind_cache(past.name, (1, past.shape[1], self.window, past.shape[3]))
            for past in self._session.get_inputs()
            if past.name.startswith("past.")
        ]
        self._computed: list[list[int]] = []  # the chunks whose keys and values are in the caches
        self._lock = threading.Lock()

    def _bind_cache(self, name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
        # One buffer is both past and present. Mapped pages take memory only once they are used.
        size = int(np.prod(shape)) * np.dtype(np.float32).itemsize
        buffer = np.frombuffer(mmap.mmap(-1, size), np.float32)
        location = ("cpu", 0, np.float32, shape, buffer.ctypes.data)
        self._binding.bind_input(name, *location)
        self._binding.bind_output(name.replace("past", "present"), *location)
        return buffer

    def reply(
        self, messages: Sequence[Message], decoding: DecodingParams, abandoned: threading.Event
    ) -> Reply:
        chunks = self._chunks(messages)
        length = sum(map(len, chunks))
        if length >= self.window:
            raise CallError(f"the prompt has {length} tokens; this model takes {self.window}")
        stops = [decoding.stop] if isinstance(decoding.stop, str) else decoding.stop
        with self._lock:
            started = time.perf_counter()
            logits, reused = self._read_prompt(chunks, abandoned)
            writer = TokenWriter(
                self, logits, position=length, temperature=decoding.temperature, abandoned=abandoned
            )
            if decoding.shape is None:
                text = writer.write_text(stops, decoding.max_tokens)
            else:
                text = to_json(write_shaped(written_out(decoding.shape), writer))
        finish: Finish = "complete"
        if writer.cut_off and decoding.shape is None:
            finish = "truncated"
        return Reply(
            text,
            finish,
            model=self._name,
            input_tokens=length,
            cached_tokens=reused,
            output_tokens=writer.position - length,
            latency_ms=(time.perf_counter() - started) * 1000,
            cost=0.0,
        )

    def _chunks(self, messages: Sequence[Message]) -> list[list[int]]:
        """The prompt's tokens in the model's chat template. No chunk crosses the end of a turn."""
        if messages[0].role != "system":
            messages = [Message("system", _DEFAULT_SYSTEM), *messages]
        turns = [self._encode_turn(message) for message in messages]
        turns[-1] += [self._start, *self.encode("assistant\n")]
        chunks = []
        for tokens in turns:
            for start in range(0, len(tokens), _CHUNK):
                chunks.append(tokens[start : start + _CHUNK])
        return chunks

    def _encode_turn(self, message: Message) -> list[int]:
        tokens = self.encode(f"{message.role}\n{message.content}")
        return [self._start, *tokens, self.end, *self.encode("\n")]

    def encode(self, text: str) -> list[int]:
        # A turn marker typed in a message is text, not the end of that turn.
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True
        )
        return list(encoding.ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def _read_prompt(
        self, chunks: list[list[int]], abandoned: threading.Event
    ) -> tuple[NDArray[np.float32], int]:
        """The logits after the prompt, and how many of its tokens were already computed."""
        shared = 0
        # The last chunk is always computed, since that gives the logits.
        for computed, chunk in zip(self._computed, chunks[:-1], strict=False):
            if computed != chunk:
                break
            shared += 1
        del self._computed[shared:]
        reused = sum(map(len, self._computed))
        position = reused
        for chunk in chunks[shared:]:
            logits = self.step(chunk, position, abandoned)
            self._computed.append(chunk)
            position += len(chunk)
        return logits, reused

    def step(
        self, tokens: list[int], position: int, abandoned: threading.Event
    ) -> NDArray[np.float32]:
        """Compute these tokens, which start at `position`, and give the next token's logits."""
        if abandoned.is_set():
            raise CallError("stopped")
        length = position + len(tokens)
        inputs = {
            "tokens": np.array([tokens], np.int64),
            "last_position": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
        }
        for name, value in inputs.items():
            self._binding.bind_cpu_input(name, value)
        self._session.run_with_iobinding(self._binding)
        logits: NDArray[np.float32] = self._binding.get_outputs()[0].numpy()[0, 0].copy()
        return logits
