"""Images and PDFs that are sent with a case. A file counts by its bytes, not its name."""

import base64
import hashlib
import io
import math
import re
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import urlsplit

from workbench.core.errors import InputError
from workbench.util.values import shorten

LARGEST_ATTACHMENT = 20 * 2**20
PDF = "application/pdf"
PDF_NAME = "document.pdf"  # as it is sent: its own name could give the answer away
ATTACHMENT_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
PDF_LOCK = threading.Lock()  # the PDF library is not thread-safe
_PAGE_TOKENS = 2500
_MOST_IMAGE_TOKENS = 4784
_IMAGES = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8", "webp": rb"RIFF....WEBP"}
_DATA_URL = re.compile(r"data:[^,]*;base64,(.*)", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Attachment:
    """An image or a PDF.

    `key` is a hash of its bytes or, if only the model's service fetches it, its URL.
    """

    name: str = field(compare=False)
    media_type: str
    key: str
    tokens: float = field(default=_PAGE_TOKENS, compare=False, repr=False)  # a guess
    size: int = field(default=0, compare=False, repr=False)
    load: Callable[[], bytes] | None = field(default=None, compare=False, repr=False)

    @property
    def is_remote(self) -> bool:
        return "://" in self.key

    @property
    def has_unknown_size(self) -> bool:
        """A PDF that only the service fetches may have any number of pages."""
        return self.is_remote and self.media_type == PDF

    @property
    def base64(self) -> str:
        return base64.b64encode(self.load() if self.load else b"").decode()

    @property
    def url(self) -> str:
        return self.key if self.is_remote else f"data:{self.media_type};base64,{self.base64}"

    def in_memory(self) -> "Attachment":
        """For another machine, which does not have the file."""
        return replace(self, load=partial(bytes, self.load())) if self.load else self


def from_url(url: str) -> Attachment:
    if url[:5].lower() != "data:":
        name = urlsplit(url).path.rpartition("/")[2] or "image"
        return Attachment(name, PDF if name.lower().endswith(".pdf") else "image/*", url)
    try:
        content = base64.b64decode(match[1]) if (match := _DATA_URL.fullmatch(url)) else b""
    except ValueError:
        raise InputError("the data URL is not valid base64. Encode the file again.") from None
    _check_size("the data URL", len(content))
    found = _examined("the data URL", content)
    return replace(found, name=found.media_type.replace("/", "."), load=partial(bytes, content))


def from_file(path: Path) -> Attachment:
    try:
        facts = path.stat()
        _check_size(str(path), facts.st_size)
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name an image or a PDF.")
        return _read(path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Paths are relative to the case file.") from None
    except OSError as error:
        raise InputError(f"{shorten(str(path), 200)} cannot be read: {error.strerror}.") from None


@lru_cache(maxsize=200_000)
def _read(path: Path, *state: int) -> Attachment:
    found = _examined(str(path), path.read_bytes())
    return replace(found, name=path.name, load=partial(_unchanged, path, found.key))


def _unchanged(path: Path, key: str) -> bytes:
    if hashlib.sha256(content := path.read_bytes()).hexdigest() != key:
        raise OSError(f"{path} has changed since the run began")
    return content


def _check_size(name: str, size: int) -> None:
    if size > LARGEST_ATTACHMENT:
        limit = LARGEST_ATTACHMENT // 2**20
        raise InputError(
            f"{name} is {size / 2**20:,.1f} MB, and the limit is {limit} MB. Shrink it."
        )


def _examined(name: str, content: bytes) -> Attachment:
    """Its type comes from its first bytes. Whether the rest is sound is the service's to say."""
    key = hashlib.sha256(content).hexdigest()
    if b"%PDF-" in content[:1024]:
        return Attachment(name, PDF, key, tokens=_PAGE_TOKENS * _pages(content), size=len(content))
    kind = next((kind for kind, start in _IMAGES.items() if re.match(start, content, re.S)), None)
    if kind is None:
        raise InputError(
            f"{name} is not a PNG, JPEG, GIF, WebP or PDF. Convert it to one of those."
        )
    return Attachment(name, f"image/{kind}", key, tokens=_image_tokens(content), size=len(content))


def _pages(content: bytes) -> int:
    from pypdfium2 import PdfDocument, PdfiumError

    with PDF_LOCK, suppress(PdfiumError), closing(PdfDocument(content)) as document:
        return len(document)
    return 1


def _image_tokens(content: bytes) -> float:
    from PIL import Image

    with suppress(OSError, ValueError, Image.DecompressionBombError):
        width, height = Image.open(io.BytesIO(content)).size
        return min(max(math.ceil(width / 28) * math.ceil(height / 28), 85), _MOST_IMAGE_TOKENS)
    return _MOST_IMAGE_TOKENS
