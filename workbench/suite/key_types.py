"""The types of those keys of a suite or a variant that may be written in several ways.

Each has a validator, whose ValueError `Options.parse` reports at the key's line. A mapping from
YAML is handed on as it is and never copied, because it knows the lines of its own keys.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import JsonValue, PlainValidator

from workbench.core.errors import Place, suggest
from workbench.core.model import Model
from workbench.suite.models import split_model_id
from workbench.util.values import as_data, as_text, fold, is_blank, quote

PROMPT_SUFFIXES = (".txt", ".md", ".j2", ".jinja", ".prompt")
_ROLES = ("system", "user", "assistant")

Function = Callable[..., Any]


class MessageEntry(NamedTuple):
    """One message of a variant's `messages`, whose content may still be in a file."""

    role: str
    content: str | Path
    position: int  # of the list item that gave it


class BadMessageEntry(Exception):
    """An item of `messages` is wrong.

    This is no ValueError, so pydantic lets it through, to be reported at the item's own line.
    """

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


def is_file_name(text: str) -> bool:
    """Tell whether a variant that is just a text names a prompt file."""
    return text.lower().endswith(PROMPT_SUFFIXES) and len(text.split()) == 1


def check_names(raw: object) -> tuple[str, ...]:
    """Read one name, or a list of them."""
    if raw is None:
        return ()
    items = raw if isinstance(raw, list | tuple) else [raw]
    if not all(isinstance(item, str | Path) and str(item).strip() for item in items):
        raise ValueError(f"expected a name or a list of names, not {quote(raw)}.")
    return tuple(map(str, items))


def check_param_pairs(raw: object) -> Mapping[str, object]:
    if not isinstance(raw, Mapping):
        raise ValueError(f"expected pairs such as {{max_tokens: 200}}, not {quote(raw)}.")
    return raw


def _check_prompt_text(raw: object) -> str | Path:
    """Read a text, or the path in `{file: PATH}`."""
    if isinstance(raw, Path):
        return raw
    if isinstance(raw, Mapping) and set(raw) == {"file"} and isinstance(raw["file"], str | Path):
        return Path(raw["file"])
    if isinstance(raw, Mapping | list | None):
        raise ValueError(
            f"expected text or {{file: PATH}}, not {quote(raw)}. "
            "Put text in quotes if it starts with a brace or a bracket."
        )
    if isinstance(raw, str):
        return str(raw)  # without the subclass that marks unquoted YAML
    return as_text(raw)


def _check_prompt_file(raw: object) -> Path:
    return Path(_check_prompt_text({"file": raw}))


def _check_messages(raw: object) -> tuple[MessageEntry, ...]:
    if not isinstance(raw, list | tuple):
        raise ValueError("expected a list of {role, content}.")
    entries = []
    for position, item in enumerate(raw):
        try:
            for role, content in _roles_and_contents(item):
                entries.append(
                    MessageEntry(_check_role(role), _check_prompt_text(content), position)
                )
        except ValueError as error:
            raise BadMessageEntry(position, str(error)) from None
    return tuple(entries)


def _roles_and_contents(item: object) -> list[tuple[str, object]]:
    """Read `{role: ..., content: ...}`, or the short form `{user: ..., assistant: ...}`."""
    if isinstance(item, Mapping) and set(item) == {"role", "content"}:
        return [(item["role"], item["content"])]
    if isinstance(item, Mapping) and item and "role" not in item and "content" not in item:
        return list(item.items())
    raise ValueError(f"expected {{role: ..., content: ...}}, not {quote(item)}.")


def _check_role(role: object) -> str:
    folded = fold(str(role))
    if folded not in _ROLES:
        raise ValueError(f"unknown role {str(role)!r}. {suggest(role, _ROLES)}")
    return folded


def _check_model(raw: object) -> str | Model | Function | Mapping[str, object]:
    if isinstance(raw, str | Model | Mapping) or callable(raw):
        return raw
    split_model_id(raw, Place())  # Anything else must spell an id. This says how to write one.
    return str(raw)


def _check_code(raw: object) -> str | Function:
    """Read a function, or the `file.py:function` that names one."""
    if callable(raw):
        return raw
    return as_text(raw)


def _check_app(raw: object) -> str | Function | Mapping[str, object]:
    if isinstance(raw, Mapping):  # the keys of an HTTP request
        return raw
    return _check_code(raw)


def _check_version(raw: object) -> str:
    if is_blank(raw):
        return ""
    return as_text(raw)


def _check_sweep(raw: object) -> Mapping[str, object]:
    if not isinstance(raw, Mapping):
        raise ValueError(
            "give each setting a list of values to try, as in {temperature: [0, 0.7]}."
        )
    return raw


VariantListing = Mapping[str, Any] | list[Any] | tuple[Any, ...] | str | Path


def _check_variants(raw: object) -> VariantListing:
    if not isinstance(raw, Mapping | list | tuple | str | Path):
        raise ValueError(f"expected `name: variant` pairs or a folder, not {quote(raw)}.")
    return raw


# `json_schema_input_type` is what `workbench schema` says of a key, unless `schema.py` says more.
PromptText = Annotated[str | Path, PlainValidator(_check_prompt_text)]
PromptFile = Annotated[Path, PlainValidator(_check_prompt_file, json_schema_input_type=str)]
MessageEntries = Annotated[
    tuple[MessageEntry, ...],
    PlainValidator(_check_messages, json_schema_input_type=list[dict[str, Any]]),
]
ModelSource = Annotated[str | Model | Function | Mapping[str, object], PlainValidator(_check_model)]
ParamPairs = Annotated[
    Mapping[str, object], PlainValidator(check_param_pairs, json_schema_input_type=dict[str, Any])
]
# The model's provider checks the shape of `tools`, since a Python function may take any.
ToolData = Annotated[JsonValue, PlainValidator(as_data)]
CodeSource = Annotated[str | Function, PlainValidator(_check_code, json_schema_input_type=str)]
AppSource = Annotated[str | Function | Mapping[str, object], PlainValidator(_check_app)]
NameList = Annotated[
    tuple[str, ...], PlainValidator(check_names, json_schema_input_type=str | list[str])
]
VersionText = Annotated[str, PlainValidator(_check_version)]
SweepAxes = Annotated[Mapping[str, object], PlainValidator(_check_sweep)]
VariantSource = Annotated[VariantListing, PlainValidator(_check_variants)]
