"""The encodings of users' files. One that is not Unicode can only be guessed, so it is reported."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import Place

_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_LEGACY = {
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "gb18030": "GB18030",
    "cp932": "Shift-JIS",
    "cp949": "EUC-KR",
}
_CYRILLIC_WORD = re.compile(rb"(?<![A-Za-z\xc0-\xff])[\xc0-\xff]{2,}+(?![A-Za-z])")
_WORD = re.compile(r"[A-Za-z]{0,8}[^\x00-\x7f]{1,12}[A-Za-z]{0,8}")


class Decoding(NamedTuple):
    """How a file was read. Only a guess has `samples`: some words outside ASCII, as they came."""

    encoding: str
    samples: tuple[str, ...] = ()

    def doubt(self, path: Path, may_show: Callable[[str], bool] = bool) -> str:
        name = {codec_of(codec): known for codec, known in _LEGACY.items()}[self.encoding]
        shown = " and ".join(map(repr, islice(filter(may_show, self.samples), 2)))
        return (
            f"{path.name} is not in Unicode, so its encoding is a guess: {name}."
            + (f" Read so, it has {shown}." if shown else "")
            + " If that is garbled, save it as UTF-8, or give its encoding where the suite names "
            f"its cases, as in {{file: {path.name}, encoding: {name.lower()}}}."
        )


_DECODINGS: ContextVar[dict[Path, Decoding] | None] = ContextVar("decodings", default=None)


@contextmanager
def noting_encodings() -> Iterator[dict[Path, Decoding]]:
    """Gives how each file is read meanwhile. The innermost block alone hears of a file."""
    found: dict[Path, Decoding] = {}
    token = _DECODINGS.set(found)
    try:
        yield found
    finally:
        _DECODINGS.reset(token)


def doubts(decodings: dict[Path, Decoding], may_show: Callable[[str], bool] = bool) -> list[str]:
    """A message for each file whose encoding was guessed."""
    return [each.doubt(path, may_show) for path, each in decodings.items() if each.samples]


def codec_of(name: str) -> str:
    """Python's own name for an encoding. Raises ValueError for one that it does not know."""
    try:
        b"a".decode(name, errors="ignore")
    except LookupError:
        known = ", ".join(["utf-8", *map(str.lower, _LEGACY.values())])
        raise ValueError(f"{name!r} is no known encoding. Give one such as {known}.") from None
    return codecs.lookup(name).name


def encoding_of(content: bytes) -> str:
    if content.isascii():  # which spares most commands the 0.1 s that the library takes to load
        return "utf-8"
    import chardet

    known = [*_UNICODE, *_LEGACY]
    if not _CYRILLIC_WORD.search(content):  # or "déjà" would be taken for Russian
        known.remove("cp1251")
    found = chardet.detect(content, max_bytes=len(content), include_encodings=known)
    return codec_of(found["encoding"] or "utf-8")  # it names none for control characters


def decoded(content: bytes, path: Path, stated: str | None) -> str:
    encoding = codec_of(stated) if stated else encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        if not stated:
            problem = "this is not text in a known encoding. Save it as UTF-8."
            raise Place(str(path)).error(problem) from None
        raise Place(str(path), content.count(b"\n", 0, error.start) + 1).error(
            f"the byte {content[error.start]:#x} is not {stated}. "
            "Retype that character, or give another `encoding`."
        ) from None
    if (decodings := _DECODINGS.get()) is not None:
        is_guess = not stated and encoding not in _UNICODE
        words = (word[0] for word in islice(_WORD.finditer(text), 50)) if is_guess else ()
        decodings[path.absolute()] = Decoding(encoding, tuple(dict.fromkeys(words)))
    return text.removeprefix("\ufeff") if stated else text
