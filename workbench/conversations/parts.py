"""Reads the parts of a turn: texts, files, tool calls and their results.

What cannot be read raises TypeError with a phrase, to which the caller adds the turn.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeGuard

from workbench.conversations.roles import first_of
from workbench.core.attachments import Attachment, from_url
from workbench.core.errors import InputError
from workbench.core.messages import ToolCall
from workbench.core.tool_calls import as_tool_call
from workbench.util.values import as_text, quote

# Kinds of part, in lower case and without their dashes and underscores.
CALL = re.compile(r"(server|mcp|custom)?tool(use|call)|functioncall|mcpcall")
# Responses names a call of a built-in tool after that tool, as in `web_search_call`.
BUILT_IN_CALL = re.compile(
    r"(websearch|filesearch|toolsearch|codeinterpreter|imagegeneration|computer|(local)?shell"
    r"|applypatch)call"
)
RESULT = re.compile(r".*toolresult|functionresponse|.*calloutput|(server)?toolcallresponse")
_FILE = re.compile(
    r"(input)?(image|imageurl|file|document|audio|video)(url)?|(inline|file)data|blob|uri|binary"
)
NOT_SAID = re.compile(
    r"(redacted)?(thinking|reasoning)(content)?|thoughtsignature|stepstart|cachepoint|guardcontent"
    r"|source(url|document)?|searchresult|(tool|mcp)approval(request|response)|mcplisttools"
    r"|compaction"
)
_TEXT = re.compile(r"(input|output)?text")
CALL_ID_KEYS = ("tool_call_id", "toolcallid", "tool_use_id", "tooluseid", "call_id", "id")
_NOT_ARGUMENTS = ("type", "id", "call_id", "status", "result", "results", "outputs")


@dataclass(slots=True)
class TurnContents:
    """What the parts of one turn hold."""

    texts: list[str] = field(default_factory=list)
    files: list[Attachment] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[Mapping[str, Any]] = field(default_factory=list)
    has_files: bool = False  # even if none could be read


def read_part(part: object, contents: TurnContents) -> None:
    """Add one part of a turn to `contents`."""
    if not isinstance(part, Mapping):
        contents.texts.append(as_text(part))
        return
    kind = kind_of(part)
    part_type = as_text(part.get("type"))
    if NOT_SAID.fullmatch(kind) or part.get("thought") is True:
        return
    if _TEXT.fullmatch(kind):
        contents.texts.append(as_text(first_of(part, ("text", "content"))))
    elif CALL.fullmatch(kind):
        contents.calls.append(read_call(body_of(part)))
        if kind == "mcpcall" and part.get("output") is not None:
            contents.results.append(part)
    elif BUILT_IN_CALL.fullmatch(kind):
        arguments = {key: value for key, value in part.items() if key not in _NOT_ARGUMENTS}
        call_id = as_text(first_of(part, CALL_ID_KEYS))
        contents.calls.append(ToolCall(part_type.removesuffix("_call"), arguments, call_id))
    elif RESULT.fullmatch(kind):
        contents.results.append(body_of(part))
    elif part_type.startswith("tool-") or kind == "dynamictool":
        # In Vercel's UI, one part holds a call and its result.
        keys = {"toolName": part_type.removeprefix("tool-"), **part.get("toolInvocation", part)}
        contents.calls.append(read_call(keys))
        if "output" in keys or "result" in keys:
            contents.results.append(keys)
    elif _FILE.fullmatch(kind):
        contents.has_files = True
        if attachment := _attachment(part):
            contents.files.append(attachment)
    else:
        contents.texts.append(_text_of_part(part))


def is_part(value: object) -> bool:
    """Tell whether a value is a part of a known kind, and not just some data."""
    if not isinstance(value, Mapping) or ("type" not in value and len(value) > 1):
        return False
    patterns = (_TEXT, CALL, BUILT_IN_CALL, RESULT, _FILE, NOT_SAID)
    return any(pattern.fullmatch(kind_of(value)) for pattern in patterns)


def are_parts(value: object) -> TypeGuard[list[Any]]:
    """Tell whether a value is the parts of a turn that says something, or calls a tool."""
    if not isinstance(value, list) or not all(map(is_part, value)):
        return False
    patterns = (_TEXT, CALL, BUILT_IN_CALL, RESULT)
    return any(pattern.fullmatch(kind_of(part)) for part in value for pattern in patterns)


def _text_of_part(part: Mapping[str, Any]) -> str:
    text = first_of(part, ("text", "refusal"))
    if isinstance(text, str):
        return text
    label = as_text(part.get("type")) or next(iter(part), "")
    raise TypeError(
        f"a part of the kind {quote(label)} cannot be read, and may be a "
        "tool call. Leave it out, or write a call as {name, arguments}"
    )


def result_text(output: object) -> str:
    if isinstance(output, list):
        return "".join(map(result_text, output))
    if not isinstance(output, Mapping):
        return as_text(output)
    if _FILE.fullmatch(kind_of(output)):
        return ""
    may_be_wrapper = len(output) == 1 or "type" in output
    if may_be_wrapper:
        inner = first_of(output, ("text", "json", "value"))
        if inner is not None:
            return as_text(inner)
    return as_text(output)


def read_call(keys: Any) -> ToolCall:
    if not isinstance(keys, Mapping):
        return as_tool_call(keys)
    if "toolName" in keys:
        keys = {"name": keys["toolName"], **keys}
    call = as_tool_call(keys)
    if call.id:
        return call
    return replace(call, id=as_text(first_of(keys, CALL_ID_KEYS)))


def kind_of(part: Mapping[str, Any]) -> str:
    """Give a part's `type`, in lower case and with no separators.

    Bedrock and Gemini have no `type`, and put a part under a key that names its kind.
    """
    if part.get("type"):
        return _squeezed(as_text(part["type"]))
    kinds = [_squeezed(as_text(key)) for key, value in part.items() if value is not None]
    for kind in kinds:
        if CALL.fullmatch(kind) or kind == "text":
            return kind
    return kinds[0] if kinds else ""


@lru_cache(maxsize=256)
def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def body_of(part: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give the keys of a call or a result, which a part with no `type` holds one level down."""
    if "type" in part or "role" in part:
        return part
    for value in part.values():
        if isinstance(value, Mapping):
            return value
    return part


def as_data(value: Any) -> Any:
    """Turn an SDK's pydantic object into plain data."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    return value


def _attachment(part: Mapping[str, Any]) -> Attachment | None:
    """Read a file from a URL or its bytes. A conversation never names a file on this machine."""
    source = part.get("image_url") or part.get("file") or part.get("source") or {}
    if not isinstance(source, Mapping):
        source = {"url": source}
    url = source.get("url") or source.get("file_data") or f"data:;base64,{source.get('data', '')}"
    if not as_text(url).startswith(("data:", "http://", "https://")):
        return None
    try:
        return from_url(url)
    except InputError:
        return None
