"""The options of anything that calls models."""

from __future__ import annotations

import time
import uuid
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from workbench.core.options import Options


class Settings(Options):
    store: Path | None = None
    concurrency: Annotated[int, Field(ge=1, le=1024)] | None = None
    repeats: PositiveInt = 1
    fresh: bool = False
    max_cost: NonNegativeFloat | None = None
    retries: NonNegativeInt = 4
    timeout: PositiveFloat = 600
    batch: bool = False
    dask: Any = None  # a scheduler's address, or a client
    progress: bool = True

    @property
    def folder(self) -> Path:
        assert self.store is not None, "the API settles the store's folder first"
        return self.store


class Sitting(NamedTuple):
    """Work that counts as one run: fresh samples are those since it began, and a Python
    function's replies are reused only within it."""

    began: float
    token: str
    resumes: bool = True  # an unfinished fresh run from before it began
    goes_on: bool = False  # after this piece of work, so whoever began it must end it

    @classmethod
    def new(cls) -> Self:
        return cls(time.time(), uuid.uuid4().hex)
