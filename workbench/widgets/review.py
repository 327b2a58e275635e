"""The form in which people rate outputs."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any

import anywidget
from traitlets import Dict, Unicode

from workbench.api.progress import headless
from workbench.api.reviewing import ReviewBook
from workbench.core.errors import WorkbenchError
from workbench.core.values import as_text, shorten
from workbench.views.detail import LONGEST_TEXT
from workbench.views.html import TEMPLATES

_HERE = Path(__file__).parent


class _Form(anywidget.AnyWidget):
    _esm = _HERE / "review.js"
    _css = "".join(
        f.read_text(encoding="utf-8") for f in (TEMPLATES / "theme.css", _HERE / "review.css")
    )

    # The browser gets only what a rater may see: no variant, no grade, and not why it was picked.
    sheet = Dict().tag(sync=True)
    status = Dict().tag(sync=True)
    rater = Unicode().tag(sync=True)


class Review(ReviewBook):
    """Human review of a Run, or of a suite's latest run. In JupyterLab it shows as a rating form.

    Each rating is saved at once under `rater`. From then on, a person's verdict on an output
    overrides the judge's in every run that has that output.
    """

    @cached_property
    def widget(self) -> Any:
        """The ipywidget."""
        form = _Form(rater=self.rater or "")
        form.observe(lambda change: self._open(form, change.new), "rater")
        form.on_msg(lambda _, message, __: self._receive(form, message))
        self._open(form, form.rater)
        return form

    def _open(self, form: _Form, rater: str) -> None:
        self.rater = rater.strip()
        mine = {rating.item: rating for rating in self._stored() if rating.rater == self.rater}
        items = []
        for key, cell, _ in self._queue:
            texts = (
                cell.case.input,
                as_text(cell.case.expected),
                cell.reply.shown if cell.reply else "",
            )
            saved = (
                mine[key]._asdict() if key in mine else {"scores": {}, "verdict": None, "note": ""}
            )
            item = {name: saved[name] for name in ("scores", "verdict", "note")}
            items.append(
                item | {"id": key, "texts": [shorten(text, LONGEST_TEXT) for text in texts]}
            )
        guide = [[name, *about] for name, about in self._rules.guide().items()]
        form.sheet = {"items": items, "guide": guide, "rater": self.rater}

    def _receive(self, form: _Form, message: dict[str, Any]) -> None:
        problem = ""
        try:
            self.rate(message["id"], message["verdict"], message["scores"], message["note"])
        except WorkbenchError as error:
            problem = f"Not saved: {error}"
        form.status = {"received": message["sent"], "problem": problem}

    def _ipython_display_(self) -> None:
        from IPython.display import display

        shown = {"text/plain": repr(self)} if headless() else self.widget
        display(shown, raw=headless())  # type: ignore[no-untyped-call]
