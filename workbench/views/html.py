"""The templates. Every value that they show is escaped."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from workbench.core.case import title
from workbench.core.values import as_text, encodable, shorten
from workbench.core.wording import counted, decimal, dollars, interval, percent
from workbench.views.words import caption, word_diff

TEMPLATES = Path(__file__).with_name("templates")
GLYPHS = {"pass": "✓", "fail": "✗", "error": "!", "ungraded": "–", "pending": "…"}
CHANGE_GLYPHS = {"regressed": "▼", "fixed": "▲", "unstable": "≈"}


@cache
def _environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for show in (
        caption,
        word_diff,
        as_text,
        shorten,
        counted,
        decimal,
        dollars,
        interval,
        percent,
    ):
        jinja.filters[show.__name__] = show
    jinja.filters["case_title"] = title
    jinja.globals.update(GLYPHS=GLYPHS, CHANGE_GLYPHS=CHANGE_GLYPHS)
    return jinja


def render(template: str, **values: Any) -> str:
    return encodable(_environment().get_template(template).render(values))
