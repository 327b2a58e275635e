"""Attachments as pictures that a page can hold. Nothing is fetched."""

import base64
import io
from collections.abc import Generator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from workbench.core.attachments import PDF, PDF_LOCK, Attachment
from workbench.core.errors import StoreError
from workbench.util.values import Json

if TYPE_CHECKING:
    from PIL.Image import Image

# The pixels of a picture's longer side.
_THUMBNAIL = 160
_READABLE = 2000

_MOST_PAGES = 40


@lru_cache(maxsize=2048)
def thumbnail(file: Attachment) -> str:
    """Give a data URL of an image or a PDF's first page, or an empty text."""
    return next(iter(_data_urls(file, _THUMBNAIL, most=1)), "")


@lru_cache(maxsize=16)
def file_view(file: Attachment) -> Json:
    """Describe a file, with each page as a picture that is large enough to read."""
    pages = _data_urls(file, _READABLE, most=_MOST_PAGES + 1)
    note = f"The first {_MOST_PAGES} pages" if len(pages) > _MOST_PAGES else ""
    return {"name": file.name, "pages": pages[:_MOST_PAGES], "note": note}


def small_file_view(file: Attachment) -> Json:
    """Describe a file by its thumbnail, for a page that has no room for more."""
    small = thumbnail(file)
    if not small:
        return {"name": file.name, "pages": []}
    return {"name": file.name, "pages": [small], "note": "The workbench has it at full size"}


def _data_urls(file: Attachment, size: int, most: int) -> list[str]:
    """Give the first pages of a file. One that cannot be read has none."""
    from PIL.Image import DecompressionBombError
    from pypdfium2 import PdfiumError

    if file.load is None or file.is_remote:
        return []
    try:
        if file.media_type != PDF:
            return [_data_url(_image(file.load()), size)]
        with PDF_LOCK, closing(_pdf_pages(file.load(), size)) as pages:
            return [_data_url(page, size) for page in islice(pages, most)]
    except (OSError, ValueError, SyntaxError, PdfiumError, StoreError, DecompressionBombError):
        return []


def _image(content: bytes) -> "Image":
    from PIL import Image, ImageOps

    return ImageOps.exif_transpose(Image.open(io.BytesIO(content)))


def _pdf_pages(content: bytes, size: int) -> Generator["Image", None, None]:
    from pypdfium2 import PdfDocument

    with closing(PdfDocument(content)) as document:
        for page in document:
            yield page.render(scale=size / max(page.get_size())).to_pil().copy()


def _data_url(image: "Image", size: int) -> str:
    image.thumbnail((size, size))
    webp = io.BytesIO()
    image.convert("RGBA").save(webp, "WEBP")
    return f"data:image/webp;base64,{base64.b64encode(webp.getvalue()).decode()}"
