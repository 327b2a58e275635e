"""Reads and checks the JSON file that `workbench export` writes."""

import json
from pathlib import Path

from workbench.core.errors import InputError
from workbench.util.values import TOO_DEEP, Json, too_deep

PROMPT_FORMAT = 1

_REQUIRED = {
    "variant": str,
    "version": str,
    "model": str,
    "params": dict,
    "tools": list,
    "messages": list,
}
_OPTIONAL = {"history": dict, "tools_field": str, "extract": str, "max_steps": int}
_MESSAGE = {"role": str, "content": str}
_HISTORY = {"field": str, "user_turn_after_tool_result": bool}
_EXPORT_AGAIN = "Write it with `workbench export`."


def read_json_object(path: Path) -> Json:
    """Read a file's JSON object, in UTF-8 or UTF-16. Raises InputError for anything else."""
    try:
        data = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. {_EXPORT_AGAIN}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not valid JSON. {_EXPORT_AGAIN}"
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not JSON in UTF-8. {_EXPORT_AGAIN}") from None
    if too_deep(data):
        raise InputError(f"{path}: {TOO_DEEP}")
    if not isinstance(data, dict):
        raise InputError(f"{path} is not an exported prompt. {_EXPORT_AGAIN}")
    return data


def read_prompt_file(path: Path) -> Json:
    """Read an exported prompt's keys. Raises InputError unless this release can render it."""
    data = read_json_object(path)
    number = data.get("format")
    if isinstance(number, int) and number > PROMPT_FORMAT:
        raise InputError(
            f"{path} has format {number}, and this release reads format {PROMPT_FORMAT}. "
            "Install the release that exported it."
        )
    if key := _wrong_key(data):
        raise InputError(
            f"{path} is not an exported prompt: `{key}` is missing or wrong. {_EXPORT_AGAIN}"
        )
    return data


def _wrong_key(data: Json) -> str | None:
    if data.get("format") != PROMPT_FORMAT:
        return "format"
    present = {key: kind for key, kind in _OPTIONAL.items() if key in data}
    for key, kind in (_REQUIRED | present).items():
        if not isinstance(data.get(key), kind):
            return key
    if not (data["messages"] and all(_has_keys(turn, _MESSAGE) for turn in data["messages"])):
        return "messages"
    if "history" in data and not _has_keys(data["history"], _HISTORY):
        return "history"
    return None


def _has_keys(value: object, kinds: Json) -> bool:
    if not isinstance(value, dict):
        return False
    return all(isinstance(value.get(key), kind) for key, kind in kinds.items())
