"""Picks the tokens of an answer: freely, or among given options."""

import threading
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from workbench.backends.errors import CallError


class Stepper(Protocol):
    """The model, one step at a time."""

    window: int  # the most tokens that it can hold
    end: int  # the token that ends a turn

    def encode(self, text: str) -> list[int]: ...
    def decode(self, tokens: list[int]) -> str: ...
    def step(
        self, tokens: list[int], position: int, abandoned: threading.Event
    ) -> NDArray[np.float32]: ...


class TokenWriter:
    """Adds tokens after a prompt. They are computed only when the next one has to be picked."""

    def __init__(
        self,
        model: Stepper,
        logits: NDArray[np.float32],
        position: int,
        temperature: float,
        abandoned: threading.Event,
    ) -> None:
        self.position = position  # the count of tokens so far, with the prompt's
        self.cut_off = False
        self._model = model
        self._logits = logits
        self._temperature = temperature
        self._abandoned = abandoned
        self._unread: list[int] = []  # added, but not yet computed

    def force(self, text: str) -> None:
        """Add this text, as if the model had written it."""
        self._add(self._model.encode(text))

    def choose(self, options: list[str]) -> str:
        """Have the model write one of the options, token by token among those that still fit."""
        # Each option gets a closing brace, which is never written. It only tells 1 from 10.
        brace = self._model.encode("}")
        remaining = {option: self._model.encode(option) + brace for option in options}
        depth = 0
        while len(remaining) > 1:
            token = self._pick_among(sorted({tokens[depth] for tokens in remaining.values()}))
            remaining = {
                option: tokens for option, tokens in remaining.items() if tokens[depth] == token
            }
            first_remaining = next(iter(remaining.values()))
            is_brace = depth + 1 >= len(first_remaining)
            if not is_brace:
                self._add([token])
            depth += 1
        [(option, tokens)] = remaining.items()
        self._add(tokens[depth:-1])
        return option

    def write_text(self, stops: Sequence[str], limit: int) -> str:
        """Have the model write until it ends, writes one of the stops, or reaches the limit."""
        tokens: list[int] = []
        text = ""
        while True:
            token = _pick(self._next_logits(), self._temperature)
            if token == self._model.end:
                return text
            text = self._model.decode([*tokens, token])
            stop_positions = [text.index(stop) for stop in stops if stop and stop in text]
            if stop_positions:
                return text[: min(stop_positions)]
            tokens.append(token)
            self._add([token])
            if len(tokens) >= limit or self.position >= self._model.window:
                self.cut_off = True
                return text

    def _pick_among(self, allowed: list[int]) -> int:
        if len(allowed) == 1:  # so the model need not run
            return allowed[0]
        index = _pick(self._next_logits()[allowed], self._temperature)
        return allowed[index]

    def _add(self, tokens: list[int]) -> None:
        self._unread += tokens
        self.position += len(tokens)

    def _next_logits(self) -> NDArray[np.float32]:
        if self.position > self._model.window:
            raise CallError("the answer does not fit after so long a prompt")
        if self._unread:
            start = self.position - len(self._unread)
            self._logits = self._model.step(self._unread, start, self._abandoned)
            self._unread = []
        return self._logits


def _pick(logits: NDArray[np.float32], temperature: float) -> int:
    """The index of the best logit, or with a temperature, of one sampled from their softmax."""
    if not temperature:
        return int(np.argmax(logits))
    noise = np.random.default_rng().gumbel(size=len(logits))  # the Gumbel-max trick
    return int(np.argmax(logits / temperature + noise))
