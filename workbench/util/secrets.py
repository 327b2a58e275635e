"""Keeps keys out of whatever is stored or shown."""

import html
import json
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")

HIDDEN = "[key]"
# A word that shows a variable to hold a key. KEYBOARD and BYPASS do not match.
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
# A short value, a plain word, a number, a path, or a text with white space in it.
_NO_SECRET = re.compile(r".{0,7}|[A-Za-z]{0,19}|[\d.]*|[/~].*|.*\s.*", re.DOTALL)
_KEYS_READ: set[str] = set()


def note_key(value: str) -> None:
    """Note a value that a suite has read as a key."""
    _KEYS_READ.add(value)


class Secrets:
    """The keys that are known now: those in the environment, and those that suites have read.

    A short value or a plain word is taken for a dummy, and is not hidden.
    """

    def __init__(self) -> None:
        self._keys_noted = len(_KEYS_READ)
        names = [name for name in list(os.environ) if KEYS_NAME.search(name)]
        values = {os.environ.get(name, "").strip() for name in names} | _KEYS_READ
        self.keys = [value for value in values if not _NO_SECRET.fullmatch(value)]
        self.keys.sort(key=len)
        self.keys.reverse()  # the longest first, since one key may hold another

    def with_new_keys(self) -> "Secrets":
        """These secrets or, if a key has been noted since they were gathered, those of now."""
        return self if self._keys_noted == len(_KEYS_READ) else Secrets()

    def out_of(self, value: T) -> T:
        """Hide the known keys, and whatever looks like a key, in text or data.

        Use it on what the user's code or a service says.
        """

        def cleaned(text: str) -> str:
            text = _hide(text, self.keys)
            text = _LOOKS_LIKE_A_KEY.sub(HIDDEN, text)
            return _PASSWORD_IN_URL.sub(rf"\1{HIDDEN}", text)

        return _map_texts(value, cleaned)

    def out_of_output(self, text: str) -> str:
        """Hide the known keys in a page, file or screen, even if escaped as HTML or as JSON."""
        spellings = []
        for key in self.keys:
            spellings += [key, html.escape(key), json.dumps(key)[1:-1]]
        return _hide(text, list(dict.fromkeys(spellings)))


def without_keys(value: T, keys: list[str]) -> T:
    """Text or data, with only these keys hidden."""
    return _map_texts(value, lambda text: _hide(text, keys))


def _hide(text: str, keys: list[str]) -> str:
    for key in keys:
        text = text.replace(key, HIDDEN)
    return text


def _map_texts(value: T, change: Callable[[str], str]) -> T:
    """Text or data, with each text in it changed."""
    changed: Any = value
    if isinstance(value, str):
        changed = change(value)
    elif isinstance(value, dict):
        changed = {_map_texts(key, change): _map_texts(item, change) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        changed = [_map_texts(item, change) for item in value]
    return cast(T, changed)
