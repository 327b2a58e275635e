"""Keeps keys out of whatever is stored or shown."""

import html
import json
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")

HIDDEN = "[key]"
KEYS_NAME = re.compile(
    r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|(?<![A-Z])PASS)(?![A-Z])", re.IGNORECASE
)
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@]*:)[^\s/@]+(?=@)")
_KEY_FORMS = (
    r"sk-[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter, DeepSeek, DashScope
    r"[sr]k[-_](?:live|test|proj)[-_][\w-]{6,}",  # Stripe, and the many that copy it
    r"(?:gsk_|xai-|hf_|gh[pousr]_)[A-Za-z0-9]{30,}",  # Groq, xAI, Hugging Face, GitHub
    r"github_pat_\w{30,}",
    r"AIza[\w-]{35}",  # Google
    r"A[KS]IA[A-Z0-9]{16}\b",  # AWS
    r"xox[abprs]-[\w-]{10,}",  # Slack
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",  # a JSON Web Token
)
_LOOKS_LIKE_A_KEY = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_KEY_FORMS)})", re.ASCII)
_NO_SECRET = re.compile(r".{0,7}|[A-Za-z]{0,19}|[\d.]*|[/~].*|.*\s.*", re.DOTALL)
_READ: set[str] = set()


def is_a_key(value: str) -> None:
    """Note a value that a suite has read as a key."""
    _READ.add(value)


class Secrets:
    """The keys known now. A short value or a plain word is taken for a dummy."""

    def __init__(self) -> None:
        names = (name for name in list(os.environ) if KEYS_NAME.search(name))
        values = {os.environ.get(name, "").strip() for name in names} | _READ
        self.keys = sorted((v for v in values if not _NO_SECRET.fullmatch(v)), key=len)[::-1]

    def out_of(self, value: T) -> T:
        """For what the user's code or a service says, where whatever looks like a key goes too."""

        def cleaned(text: str) -> str:
            text = _LOOKS_LIKE_A_KEY.sub(HIDDEN, _hide(text, self.keys))
            return _PASSWORD_IN_URL.sub(rf"\1{HIDDEN}", text)

        return _with_texts(value, cleaned)

    def out_of_output(self, text: str) -> str:
        """For a whole page, file or screen, in which a key may be escaped as HTML or as JSON."""
        spellings = [(key, html.escape(key), json.dumps(key)[1:-1]) for key in self.keys]
        return _hide(text, list(dict.fromkeys(each for key in spellings for each in key)))


def without_keys(value: T, keys: list[str]) -> T:
    """Text or data, with only these keys hidden."""
    return _with_texts(value, lambda text: _hide(text, keys))


def _hide(text: str, keys: list[str]) -> str:
    for key in keys:
        text = text.replace(key, HIDDEN)
    return text


def _with_texts(value: T, change: Callable[[str], str]) -> T:
    """Text or data, with each text in it changed."""
    changed: Any = value
    if isinstance(value, str):
        changed = change(value)
    elif isinstance(value, dict):
        changed = {_with_texts(k, change): _with_texts(v, change) for k, v in value.items()}
    elif isinstance(value, list | tuple):
        changed = [_with_texts(item, change) for item in value]
    return cast(T, changed)
