"""promptfoo's HTTP and Python providers as apps."""

import os
import re
from pathlib import Path

from workbench.core.errors import Place
from workbench.features.promptfoo.config import Config, Lost, mapping
from workbench.util.values import Json, to_json

_ENV = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}")
_PATH = re.compile(r"json((?:\??\.[A-Za-z_]\w*|\[\d+\])*);?")
_PYTHON = re.compile(r"(?:file://|python:)(.+\.py)(?::(\w+))?")
_PLAIN_HEADERS = ("content-type", "accept", "user-agent", "accept-language")
WRAPPER_FILE = "provider.py"
WRAPPER = '''"""Calls a Python provider that was written for promptfoo."""

import asyncio
import functools
import inspect
import json
import runpy
import sys
from pathlib import Path


@functools.cache
def _load(file):
    path = Path(__file__).parent / file
    sys.path.append(str(path.parent))
    return runpy.run_path(str(path))


def call(messages, promptfoo_provider, **fields):
    file, name, config = (promptfoo_provider[key] for key in ("file", "function", "config"))
    prompt = messages[0]["content"] if len(messages) == 1 else json.dumps(messages)
    nested = fields.pop("vars", {})
    result = _load(file)[name](prompt, {"config": config}, {"vars": fields | nested})
    result = asyncio.run(result) if inspect.iscoroutine(result) else result
    if result.get("error"):
        raise RuntimeError(result["error"])
    return result
'''


def app_keys(name: str, options: Json, place: Place, config: Config) -> Json | None:
    """A variant's keys, or None if the provider is neither kind. Raises Lost if it does not fit."""
    if python := _PYTHON.fullmatch(name):
        file = Path(os.path.relpath(config.folder / python[1], config.out)).as_posix()
        if any(_is_secret(key) for key in options):
            raise Lost("keys are never copied; have the provider read its own from the environment")
        own = {"file": file, "function": python[2] or "call_api", "config": options}
        return {"app": f"{WRAPPER_FILE}:call", "config": {"promptfoo_provider": own}}
    if name in ("http", "https") or name.startswith(("http://", "https://")):
        return {"app": _http(str(options.pop("url", name)), options, place, config)}
    return None


def _http(url: str, options: Json, place: Place, config: Config) -> Json:
    body, method = options.pop("body", None), options.pop("method", None)
    transform = options.pop("transformResponse", options.pop("responseParser", None))
    headers = mapping(options.pop("headers", None), place)
    if "?" in url or "@" in url or "{" in url:
        raise Lost("its address has a query, a password or a template, which could hold a key")
    if not isinstance(body, dict | list):
        raise Lost("only a JSON `body` is carried over; a Python function can stand in for it")
    if options:
        raise Lost(f"its `{next(iter(options))}` has no counterpart")
    if re.search(r"\benv\.|\$\{", text := to_json(body)) or any(
        map(_is_secret, re.findall(r'"(\w+)":', text))
    ):
        raise Lost("its `body` may hold a key, and keys are sent only in headers")
    path = _PATH.fullmatch(str(transform).strip())
    if transform is not None and not path:
        raise Lost("its `transformResponse` is code, and not a path such as json.choices[0].text")
    keys: Json = {"url": url, "method": str(method or "POST"), "json": body}
    if headers:
        keys["headers"] = {
            name: _header(name, str(v), place, config) for name, v in headers.items()
        }
    return keys | ({"output": path[1].replace("?", "").lstrip(".")} if path and path[1] else {})


def _header(name: str, value: str, place: Place, config: Config) -> str:
    if _ENV.search(value):
        return _ENV.sub(r"${\1}", value)
    if name.lower() in _PLAIN_HEADERS or "{{" in value:
        return value
    variable = "APP_" + re.sub(r"\W", "_", name).upper()
    config.warn(name, place, f"a header's value is never copied; put it in the variable {variable}")
    return f"${{{variable}}}"


def _is_secret(name: str) -> bool:
    return bool(re.search(r"(api_?key|token|secret|password)$", name, re.IGNORECASE))
