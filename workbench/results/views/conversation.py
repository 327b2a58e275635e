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
    """Give the position of the first step that differs, in each of two transcripts.

    A position is None where there is no such step. The first turn is not compared, since it is
    the variant's own. An app's inner steps are compared only if both transcripts have some.
    """
    if not first or not second:
        return None, None
    with_inner = _has_inner_steps(first) and _has_inner_steps(second)
    pairs = zip_longest(_comparable(first, with_inner), _comparable(second, with_inner))
    for one, other in pairs:
        if one is None:
            return None, other.position
        if other is None:
            return one.position, None
        if one.content != other.content:
            return one.position, other.position
    return None, None


def _has_inner_steps(transcript: Transcript) -> bool:
    return any(step.is_inner for step in transcript.steps)


class _Compared(NamedTuple):
    """A step of a transcript, without what differs between any two, such as the ids of calls."""

    position: int
    content: object


def _comparable(transcript: Transcript, with_inner: bool) -> list[_Compared]:
    compared = []
    for position, step in enumerate(transcript.steps):
        if position > 0 and (with_inner or not step.is_inner):
            message = step.message
            calls = [(call.name, call.arguments) for call in message.tool_calls]
            compared.append(_Compared(position, (message.role, message.content, calls)))
    return compared


@lru_cache(maxsize=2048)
def thumbnail(file: Attachment) -> str:
    """Give a data URL of an image or a PDF's first page, or an empty text. Nothing is fetched."""
    from PIL import Image, ImageOps
    from pypdfium2 import PdfDocument, PdfiumError

    if file.load is None or file.is_remote:
        return ""
    try:
        if file.media_type == PDF:
            with PDF_LOCK, closing(PdfDocument(file.load())) as document:
                page = document[0]
                scale = 2 * _THUMBNAIL / max(page.get_size())
                image = page.render(scale=scale).to_pil().copy()
        else:
            image = Image.open(io.BytesIO(file.load()))
        image.thumbnail((_THUMBNAIL, _THUMBNAIL))
        small = io.BytesIO()
        ImageOps.exif_transpose(image).convert("RGBA").save(small, "WEBP")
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
