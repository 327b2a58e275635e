"""Users' files as bytes and as text."""

import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from workbench.core.errors import InputError, Place, suggest
from workbench.files.encodings import decoded

_MEGABYTE = 2**20
LARGEST_FILE = 500 * _MEGABYTE

_UNWRITTEN: ContextVar[Mapping[Path, bytes] | None] = ContextVar("unwritten", default=None)


@contextmanager
def previewing_writes(files: Mapping[Path, bytes]) -> Iterator[None]:
    """Make these files read as this content inside the block, to try a change before saving it."""
    token = _UNWRITTEN.set({path.resolve(): content for path, content in files.items()})
    try:
        yield
    finally:
        _UNWRITTEN.reset(token)


def read_bytes(path: Path, named_at: Place) -> bytes:
    """A file's content. `named_at` is where the user wrote its path."""
    unwritten = _UNWRITTEN.get()
    if unwritten and path.resolve() in unwritten:
        return unwritten[path.resolve()]
    try:
        size = path.stat().st_size
        if size > LARGEST_FILE:
            raise named_at.error(
                f"{path} has {size // _MEGABYTE:,} MB, and the limit is "
                f"{LARGEST_FILE // _MEGABYTE} MB. Split it."
            )
        return path.read_bytes()
    except FileNotFoundError:
        neighbours = [other.name for other in path.parent.glob("[!.]*")]
        hint = suggest(path.name, neighbours) if neighbours else "Check the path."
        raise named_at.error(f"the file {path} does not exist. {hint}") from None
    except OSError as error:
        raise named_at.error(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def fingerprint(path: Path) -> str:
    """A hash of a file's content."""
    return hashlib.sha256(read_bytes(path, Place())).hexdigest()


def read_text(path: Path, named_at: Place, encoding: str | None = None) -> str:
    """A file's text, with every line ending as a line feed."""
    is_packed = path.suffix.lower() == ".gz"
    content = _unpacked(path, named_at) if is_packed else read_bytes(path, named_at)
    text = decoded(content, path, encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def too_large_unpacked(path: Path, named_at: Place) -> InputError:
    """The error for a compressed file whose content is over the limit."""
    return named_at.error(f"{path} unpacks to over {LARGEST_FILE // _MEGABYTE} MB. Split it.")


def _unpacked(path: Path, named_at: Place) -> bytes:
    packed = io.BytesIO(read_bytes(path, named_at))
    try:
        content = gzip.GzipFile(fileobj=packed).read(LARGEST_FILE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Place(str(path)).error(
            f"this is not a whole gzip file ({error}). Pack or download it again."
        ) from None
    if len(content) > LARGEST_FILE:
        raise too_large_unpacked(path, named_at)
    return content
