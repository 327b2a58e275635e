"""Users' files as bytes and as text."""

import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from workbench.core.errors import Place, suggest
from workbench.files.encodings import decoded

LARGEST_FILE = 500 * 2**20

_UNWRITTEN: ContextVar[Mapping[Path, bytes] | None] = ContextVar("unwritten", default=None)


@contextmanager
def as_if_written(files: Mapping[Path, bytes]) -> Iterator[None]:
    """Inside, these files read as this content, so that a change can be tried before it is made."""
    token = _UNWRITTEN.set({path.resolve(): content for path, content in files.items()})
    try:
        yield
    finally:
        _UNWRITTEN.reset(token)


def read_bytes(path: Path, named_at: Place) -> bytes:
    """A file's content. `named_at` is where the user wrote its path."""
    if (unwritten := _UNWRITTEN.get()) and path.resolve() in unwritten:
        return unwritten[path.resolve()]
    try:
        if (size := path.stat().st_size) > LARGEST_FILE:
            raise named_at.error(
                f"{path} has {size // 2**20:,} MB, and the limit is {LARGEST_FILE // 2**20} MB. "
                "Split it."
            )
        return path.read_bytes()
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("[!.]*")]
        hint = suggest(path.name, beside) if beside else "Check the path."
        raise named_at.error(f"the file {path} does not exist. {hint}") from None
    except OSError as error:
        raise named_at.error(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def fingerprint(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, Place())).hexdigest()


def read_text(path: Path, named_at: Place, encoding: str | None = None) -> str:
    """A file's text, with every line ending as a line feed."""
    content = (_unpacked if path.suffix.lower() == ".gz" else read_bytes)(path, named_at)
    return decoded(content, path, encoding).replace("\r\n", "\n").replace("\r", "\n")


def _unpacked(path: Path, named_at: Place) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(read_bytes(path, named_at))).read(
            LARGEST_FILE + 1
        )
    except (OSError, EOFError, zlib.error) as error:
        raise Place(str(path)).error(
            f"this is not a whole gzip file ({error}). Pack or download it again."
        ) from None
    if len(content) > LARGEST_FILE:
        raise named_at.error(f"{path} unpacks to over {LARGEST_FILE // 2**20} MB. Split it.")
    return content
