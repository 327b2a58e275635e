"""What the views show of a transcript: thumbnails, and where two transcripts part."""

import base64
import io
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from itertools import zip_longest

from workbench.core.attachments import PDF, PDF_LOCK, Attachment
from workbench.core.cell import Cell
from workbench.core.errors import StoreError
from workbench.core.transcript import Transcript

_THUMBNAIL = 160  # pixels


def parting(first: Transcript | None, second: Transcript | None) -> tuple[int | None, int | None]:
    """In each one's steps, the first that differs. The opening turn is the variant's own."""
    if not (first and second):
        return None, None
    inside = all(any(step.inner for step in each.steps) for each in (first, second))
    sides = (
        [(i, s) for i, s in enumerate(t.steps) if i and (inside or not s.inner)]
        for t in (first, second)
    )
    for (i, one), (j, other) in zip_longest(*sides, fillvalue=(None, None)):
        if one is None or other is None or (one, one.tool_calls) != (other, other.tool_calls):
            return i, j
    return None, None


def files_of(cells: Iterable[Cell]) -> list[Attachment]:
    steps = (step for cell in cells if cell.transcript for step in cell.transcript.steps)
    return list(dict.fromkeys(file for step in steps for file in step.attachments))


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
