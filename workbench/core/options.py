"""Checking a mapping of options against a pydantic model, with errors that point into the file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from workbench.core.errors import Place, suggest
from workbench.util.values import quote

T = TypeVar("T")
Fraction = Annotated[float, Field(ge=0, le=1)]


class Options(BaseModel):
    """A set of keys that a user may write. Any other key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, raw: object, place: Place) -> Self:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        if not isinstance(raw, Mapping):
            raise place.error(
                f"expected `key: value` pairs, not {quote(raw)}. The keys are: {', '.join(keys)}."
            )
        for key in raw:
            if key not in keys:
                raise place.at(raw, key).error(f"unknown key {key!r}. {suggest(key, keys)}")
        try:
            options = cls.model_validate(dict(raw))
        except ValidationError as invalid:
            problem = invalid.errors()[0]
            if problem["loc"]:
                place = place.at(raw, problem["loc"][0])
            raise place.error(_explain(problem)) from None
        for key, value in raw.items():
            if isinstance(value, bool) and type(getattr(options, key, None)) in (int, float):
                raise place.at(raw, key).error(f"it should be a number, not {quote(value)}.")
        return options


def _explain(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "missing":
        return f"the key {problem['loc'][-1]!r} is missing. Add it."
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    return f"{problem['msg'].replace('Input', 'it', 1)}, not {quote(problem['input'])}."


class CallOptions(TypedDict, total=False):
    """The options of everything that calls models. None means the default."""

    store: str | Path | None
    concurrency: int | None
    repeats: int | None
    fresh: bool | None
    max_cost: float | None
    retries: int | None
    timeout: float | None
    batch: bool | None
    dask: object
    progress: bool | None


def given(options: Mapping[str, T | None]) -> dict[str, T]:
    """Those that are set."""
    return {key: value for key, value in options.items() if value is not None}
