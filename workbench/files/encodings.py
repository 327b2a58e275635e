"""The encodings of users' files. One that is not Unicode can only be guessed, so it is reported."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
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
# Two or more letters of Windows-1251, with no Latin letter next to them.
_CYRILLIC_WORD = re.compile(rb"(?<![A-Za-z\xc0-\xff])[\xc0-\xff]{2,}+(?![A-Za-z])")
# Characters outside ASCII, with some of the letters around them.
_SAMPLE_WORD = re.compile(r"[A-Za-z]{0,8}[^\x00-\x7f]{1,12}[A-Za-z]{0,8}")
_MOST_SAMPLES = 50


class Decoding(NamedTuple):
    """How a file was read. Only a guess has `samples`: some words outside ASCII, as they came."""

    encoding: str
    samples: tuple[str, ...] = ()
    omissions: tuple[str, ...] = ()  # a warning for each kind of item that had to be left out

    def warning(self, path: Path, may_show: Callable[[str], bool] = bool) -> str:
        """Say that the encoding is a guess, and quote up to two samples that `may_show` allows."""
        usual_names = {codec_of(codec): name for codec, name in _LEGACY.items()}
        name = usual_names[self.encoding]
        message = f"{path.name} is not in Unicode, so its encoding is a guess: {name}."
        if shown := list(islice(filter(may_show, self.samples), 2)):
            quoted = " and ".join(map(repr, shown))
            message += f" In that encoding, it contains {quoted}."
        return (
            f"{message} If that is garbled, save it as UTF-8, or give its encoding where the suite "
            f"names its cases, as in {{file: {path.name}, encoding: {name.lower()}}}."
        )


_DECODINGS: ContextVar[dict[Path, Decoding] | None] = ContextVar("decodings", default=None)


@contextmanager
def noting_encodings() -> Iterator[dict[Path, Decoding]]:
    """Record how each file is decoded inside the block. Only the innermost such block does."""
    decodings: dict[Path, Decoding] = {}
    token = _DECODINGS.set(decodings)
    try:
        yield decodings
    finally:
        _DECODINGS.reset(token)


def doubts(decodings: dict[Path, Decoding], may_show: Callable[[str], bool] = bool) -> list[str]:
    """A warning for each file whose encoding was guessed, or that was not read in full."""
    warnings = []
    for path, decoding in decodings.items():
        if decoding.samples:
            warnings.append(decoding.warning(path, may_show))
        warnings += decoding.omissions
    return warnings


def note_omissions(path: Path, warnings: Sequence[str]) -> None:
    """Record what was left out of a file, for `doubts` to report."""
    decodings = _DECODINGS.get()
    if decodings is not None:
        known = decodings.get(path.absolute(), Decoding("utf-8"))
        decodings[path.absolute()] = known._replace(omissions=tuple(warnings))


def codec_of(name: str) -> str:
    """Python's own name for an encoding. Raises ValueError for one that it does not know."""
    try:
        b"a".decode(name, errors="ignore")
    except LookupError:
        known = ", ".join(["utf-8", *map(str.lower, _LEGACY.values())])
        raise ValueError(f"{name!r} is not a known encoding. Give one such as {known}.") from None
    return codecs.lookup(name).name


def encoding_of(content: bytes) -> str:
    """Guess the encoding of some bytes, among Unicode and the common older ones."""
    if content.isascii():  # which spares most commands the 0.1 s that the library takes to load
        return "utf-8"
    import chardet

    known = [*_UNICODE, *_LEGACY]
    if not _CYRILLIC_WORD.search(content):  # or "déjà" would be taken for Russian
        known.remove("cp1251")
    guess = chardet.detect(content, max_bytes=len(content), include_encodings=known)
    return codec_of(guess["encoding"] or "utf-8")  # it names none for control characters


def decoded(content: bytes, path: Path, stated: str | None) -> str:
    """A file's bytes as text, in the encoding that the user has stated, or else in a guess."""
    encoding = codec_of(stated) if stated else encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        if not stated:
            problem = "this is not text in a known encoding. Save it as UTF-8."
            raise Place(str(path)).error(problem) from None
        line = content.count(b"\n", 0, error.start) + 1
        raise Place(str(path), line).error(
            f"the byte {content[error.start]:#x} is not {stated}. "
            "Retype that character, or give another `encoding`."
        ) from None
    decodings = _DECODINGS.get()
    if decodings is not None:
        is_guess = not stated and encoding not in _UNICODE
        samples = _sample_words(text) if is_guess else ()
        decodings[path.absolute()] = Decoding(encoding, samples)
    if stated:
        return text.removeprefix("\ufeff")  # the byte-order mark
    return text


def _sample_words(text: str) -> tuple[str, ...]:
    matches = islice(_SAMPLE_WORD.finditer(text), _MOST_SAMPLES)
    return tuple(dict.fromkeys(match[0] for match in matches))
