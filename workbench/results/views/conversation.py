"""What the views show of a transcript: thumbnails, and where two transcripts part."""

import base64
import io
from contextlib import closing
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from workbench.core.attachments import PDF, PDF_LOCK, Attachment
from workbench.core.errors import StoreError
from workbench.core.transcript import Transcript

_THUMBNAIL = 160  # pixels


def parting(first: Transcript | None, second: Transcript | None) -> tuple[int | None, int | None]:
    """In each one's steps, the first that differs. The opening turn is the variant's own."""
    if not (first and second):
        return None, None
    with_inner = all(any(step.is_inner for step in each.steps) for each in (first, second))
    pairs = zip_longest(_comparable(first, with_inner), _comparable(second, with_inner))
    for one, other in pairs:
        if one is None or other is None or one.said != other.said:
            return one and one.position, other and other.position
    return None, None


class _Compared(NamedTuple):
    """A step of a transcript, without what differs between any two, such as the ids of calls."""

    position: int
    said: object


def _comparable(transcript: Transcript, with_inner: bool) -> list[_Compared]:
    found = []
    for position, step in enumerate(transcript.steps):
        if position and (with_inner or not step.is_inner):
            message = step.message
            calls = [(call.name, call.arguments) for call in message.tool_calls]
            found.append(_Compared(position, (message.role, message.content, calls)))
    return found


@lru_cache(maxsize=2048)
def thumbnail(file: Attachment) -> str:
    """A data URL of an image or a PDF's first page. Empty if there is none: nothing is fetched."""
    from PIL import Image, ImageOps
    from pypdfium2 import PdfDocument, PdfiumError

    if file.load is None or file.is_remote:
        return ""
    try:
        if file.media_type == PDF:
            with PDF_LOCK, closing(PdfDocument(file.load())) as document:
                page = document[0]
                image = page.render(scale=2 * _THUMBNAIL / max(page.get_size())).to_pil().copy()
        else:
            image = Image.open(io.BytesIO(file.load()))
        image.thumbnail((_THUMBNAIL, _THUMBNAIL))
        ImageOps.exif_transpose(image).convert("RGBA").save(small := io.BytesIO(), "WEBP")
    except (
        OSError,
        ValueError,
        SyntaxError,
        PdfiumError,
        StoreError,
        Image.DecompressionBombError,
    ):
        return ""
    return f"data:image/webp;base64,{base64.b64encode(small.getvalue()).decode()}"
