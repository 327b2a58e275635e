"""The keys that a variant may have in a suite."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, PositiveFloat

from workbench.core.errors import Place
from workbench.core.options import Options
from workbench.suite.key_types import (
    AppSource,
    BadMessageEntry,
    CodeSource,
    MessageEntries,
    ModelSource,
    NameList,
    ParamPairs,
    PromptFile,
    PromptText,
    ToolData,
    VersionText,
)

_USUAL_TURNS = 10
_MOST_TURNS = 1000  # of a simulated user, and model calls in one turn


class HttpKeys(Options):
    """The keys of an `app` that is called over HTTP."""

    url: str
    method: str | None = None
    body: object = Field(default=None, alias="json")
    headers: dict[str, str] = Field(default_factory=dict)
    output: str | None = None
    data: dict[str, str] = Field(default_factory=dict)
    carry: dict[str, str] = Field(default_factory=dict)
    requests_per_minute: PositiveFloat | None = None


class SimulateKeys(Options):
    """The keys of a simulated user."""

    goal: PromptText
    model: object = None
    max_turns: Annotated[int, Field(ge=1, le=_MOST_TURNS)] = _USUAL_TURNS


def _check_simulate(raw: Any) -> Any:
    """Check only that it is a mapping. Its keys are read later, each at its own line."""
    if not isinstance(raw, Mapping):
        SimulateKeys.parse(raw, Place())  # raises the error that lists the keys
    return raw


class VariantKeys(Options):
    """The keys of one variant."""

    system: PromptText | None = None
    messages: MessageEntries | None = None
    user: PromptText | None = None
    file: PromptFile | None = None
    model: ModelSource | None = None
    params: ParamPairs | None = None
    tools: ToolData | None = None
    extract: str | None = None
    recorded: str | list[str] | None = None
    transcript: str | list[str] | None = None
    history: str | None = None
    attach: str | list[str] | None = None
    environment: CodeSource | None = None
    max_steps: Annotated[int, Field(ge=1, le=_MOST_TURNS)] | None = None
    turns: str | None = None
    simulate: Annotated[Mapping[str, object], PlainValidator(_check_simulate)] | None = None
    app: AppSource | None = None
    config: dict[str, object] | None = None
    watch: NameList | None = None
    version: VersionText | None = None
    capture: bool | None = None
    override: dict[str, object] | None = None
    price: object = None
    sweep: bool = True

    @classmethod
    def parse(cls, raw: Any, place: Place) -> Self:
        try:
            return super().parse(raw, place)
        except BadMessageEntry as error:
            raise place_of_message(raw, place, error.position).error(str(error)) from None


def place_of_message(raw: Mapping[str, object], place: Place, position: int) -> Place:
    """Give the place of an item of `messages`, in the variant whose keys are `raw`."""
    return place.at(raw, "messages").at(raw["messages"], position)
