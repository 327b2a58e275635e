"""Picks the tokens of an answer: freely, or among given options."""

import threading
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from workbench.backends.errors import CallError


class Stepper(Protocol):
    """The model, one step at a time."""

    window: int
    end: int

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
        self._model, self._logits, self._temperature = model, logits, temperature
        self._abandoned = abandoned
        self._unread: list[int] = []
        self.position, self.cut_off = position, False

    def force(self, text: str) -> None:
        self._add(self._model.encode(text))

    def choose(self, options: list[str]) -> str:
        """One of the options, picked token by token among those that still fit."""
        left = {
            option: [*self._model.encode(option), *self._model.encode("}")] for option in options
        }
        depth = 0
        while len(left) > 1:
            allowed = sorted({tokens[depth] for tokens in left.values()})
            token = allowed[_pick(self._next()[allowed], self._temperature) if allowed[1:] else 0]
            left = {option: tokens for option, tokens in left.items() if tokens[depth] == token}
            if depth + 1 < len(next(iter(left.values()))):  # the brace only tells 1 from 10
                self._add([token])
            depth += 1
        [(option, tokens)] = left.items()
        self._add(tokens[depth:-1])
        return option

    def freely(self, stops: Sequence[str], limit: int) -> str:
        tokens: list[int] = []
        text = ""
        while (token := _pick(self._next(), self._temperature)) != self._model.end:
            text = self._model.decode([*tokens, token])
            if cuts := [text.index(stop) for stop in stops if stop and stop in text]:
                return text[: min(cuts)]
            tokens.append(token)
            self._add([token])
            if len(tokens) >= limit or self.position >= self._model.window:
                self.cut_off = True
                break
        return text

    def _add(self, tokens: list[int]) -> None:
        self._unread += tokens
        self.position += len(tokens)

    def _next(self) -> NDArray[np.float32]:
        if self.position > self._model.window:
            raise CallError("the answer does not fit after so long a prompt")
        if self._unread:
            start = self.position - len(self._unread)
            self._logits, self._unread = self._model.step(self._unread, start, self._abandoned), []
        return self._logits


def _pick(logits: NDArray[np.float32], temperature: float) -> int:
    if temperature:  # adding Gumbel noise and taking the best is sampling from the softmax
        return int(
            np.argmax(logits / temperature + np.random.default_rng().gumbel(size=len(logits)))
        )
    return int(np.argmax(logits))
