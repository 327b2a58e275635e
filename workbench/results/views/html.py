"""The templates. Every value that they show is escaped."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from workbench.core.cell import attachments_of
from workbench.core.errors import InputError
from workbench.results.figures.figures import Figures
from workbench.results.views.conversation import parting
from workbench.results.views.pictures import thumbnail
from workbench.results.views.screen_words import as_meant
from workbench.results.views.sheets import sheets_of
from workbench.results.views.word_diff import word_diff
from workbench.suite.case_names import title
from workbench.util.formatting import ago, counted, decimal, dollars, figure, interval, percent
from workbench.util.values import as_text, encodable, shorten

TEMPLATES = Path(__file__).with_name("templates")
STATIC = Path(__file__).parents[2] / "static"
LONGEST_TEXT = 20_000  # characters shown of one text; `Run.cells` has it whole
GLYPHS = {"pass": "✓", "fail": "✗", "error": "!", "ungraded": "–", "pending": "…"}
CHANGE_GLYPHS = {"regressed": "▼", "fixed": "▲", "unstable": "≈"}


@cache
def _environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader([TEMPLATES, Path(__file__).parents[2]]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    content_filters = (word_diff, as_meant, as_text, shorten, parting, attachments_of, thumbnail)
    number_filters = (ago, counted, decimal, dollars, figure, interval, percent)
    for function in (*content_filters, *number_filters):
        jinja.filters[function.__name__] = function
    jinja.filters["case_title"] = title
    jinja.globals.update(GLYPHS=GLYPHS, CHANGE_GLYPHS=CHANGE_GLYPHS)
    return jinja


def render(template: str, **values: object) -> str:
    """Fill a template, which is named by its file in `templates/` or by its path in the package."""
    return encodable(_environment().get_template(template).render(values))


def sheets_html(figures: Figures, rows: Sequence[str]) -> str:
    """Render the tables of figures. Each figure knows the positions of its cases among `rows`."""
    position_of = {case_id: str(index) for index, case_id in enumerate(rows)}

    def positions(case_ids: Sequence[str]) -> str:
        distinct = dict.fromkeys(case_ids)
        return " ".join(position_of[case_id] for case_id in distinct if case_id in position_of)

    return render("sheets.html", sheets=list(sheets_of(figures)), positions=positions)


@cache
def bundle(name: str) -> str:
    """Give a file that the build has bundled from `frontend/`, such as `page.js`."""
    try:
        return (STATIC / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise InputError("the front end is not built. In the checkout, run: make install") from None
