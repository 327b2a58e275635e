"""promptfoo's HTTP and Python providers as apps."""

import re

from workbench.core.errors import Place
from workbench.features.promptfoo.config import Config, Lost, mapping
from workbench.util.values import Json, to_json

_ENV = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}")  # {{ env.NAME }}
# JavaScript that only picks a part of the response, such as json.choices[0]?.text
_RESPONSE_PATH = re.compile(r"json((?:\??\.[A-Za-z_]\w*|\[\d+\])*);?")
_PYTHON = re.compile(r"(?:file://|python:)(.+\.py)(?::(\w+))?")  # a file, and maybe a function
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


def app_keys(name: str, options: Json, *, place: Place, config: Config) -> Json | None:
    """Give a variant's keys for a Python or an HTTP provider, or None for any other.

    Raises Lost if the provider is of such a kind but does not fit.
    """
    if python := _PYTHON.fullmatch(name):
        if any(_is_secret(key) for key in options):
            raise Lost("keys are never copied; have the provider read its own from the environment")
        provider = {
            "file": config.path_from_suite(config.folder / python[1]),
            "function": python[2] or "call_api",
            "config": options,
        }
        return {"app": f"{WRAPPER_FILE}:call", "config": {"promptfoo_provider": provider}}
    if name in ("http", "https") or name.startswith(("http://", "https://")):
        url = str(options.pop("url", name))
        return {"app": _http_app(url, options, place=place, config=config)}
    return None


def _http_app(url: str, options: Json, *, place: Place, config: Config) -> Json:
    body = options.pop("body", None)
    method = options.pop("method", None)
    parser = options.pop("responseParser", None)  # the older name of transformResponse
    transform = options.pop("transformResponse", parser)
    headers = mapping(options.pop("headers", None), place)
    if "?" in url or "@" in url or "{" in url:
        raise Lost("its address has a query, a password or a template, which could hold a key")
    if not isinstance(body, dict | list):
        raise Lost("only a JSON `body` is carried over; a Python function can stand in for it")
    if options:
        raise Lost(f"its `{next(iter(options))}` has no counterpart")
    if _may_hold_a_key(body):
        raise Lost("its `body` may hold a key, and keys are sent only in headers")
    output = _output_path(transform)
    app: Json = {"url": url, "method": str(method or "POST"), "json": body}
    if headers:
        app["headers"] = {
            name: _header_value(name, str(value), place=place, config=config)
            for name, value in headers.items()
        }
    if output:
        app["output"] = output
    return app


def _may_hold_a_key(body: object) -> bool:
    text = to_json(body)
    reads_environment = re.search(r"\benv\.|\$\{", text)
    names = re.findall(r'"(\w+)":', text)
    return bool(reads_environment) or any(map(_is_secret, names))


def _output_path(transform: object) -> str:
    """Give the path that `transformResponse` picks. It is empty for the whole response."""
    if transform is None:
        return ""
    path = _RESPONSE_PATH.fullmatch(str(transform).strip())
    if not path:
        raise Lost("its `transformResponse` is code, and not a path such as json.choices[0].text")
    return path[1].replace("?", "").lstrip(".")


def _header_value(name: str, value: str, *, place: Place, config: Config) -> str:
    """Give a header's value for the suite, with a variable in place of what could be a key."""
    if _ENV.search(value):
        return _ENV.sub(r"${\1}", value)
    if name.lower() in _PLAIN_HEADERS or "{{" in value:
        return value
    variable = "APP_" + re.sub(r"\W", "_", name).upper()
    config.warn(name, place, f"a header's value is never copied; put it in the variable {variable}")
    return f"${{{variable}}}"


def _is_secret(name: str) -> bool:
    return bool(re.search(r"(api_?key|token|secret|password)$", name, re.IGNORECASE))
