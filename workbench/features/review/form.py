"""The form in which people rate outputs."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import anywidget
from traitlets import Dict, Unicode

from workbench.core.errors import WorkbenchError
from workbench.core.rating import Rating, ReviewRules
from workbench.core.values import Json, as_text, shorten
from workbench.features.review.queue import Item
from workbench.results.views.html import LONGEST_TEXT, TEMPLATES

_HERE = Path(__file__).parent


class RatingForm(anywidget.AnyWidget):
    _esm = _HERE / "form.js"
    _css = "".join(
        f.read_text(encoding="utf-8") for f in (TEMPLATES / "theme.css", _HERE / "form.css")
    )

    # The browser gets only what a rater may see: no variant, no grade, and not why it was picked.
    sheet = Dict().tag(sync=True)
    status = Dict().tag(sync=True)
    rater = Unicode().tag(sync=True)

    def __init__(
        self,
        queue: Sequence[Item],
        rules: ReviewRules,
        rater: str,
        ratings_of: Callable[[str], list[Rating]],
        rate: Callable[[str, str | None, Mapping[str, int], str], None],
    ) -> None:
        super().__init__(rater=rater)
        self._queue, self._rules, self._ratings_of, self._rate = queue, rules, ratings_of, rate
        self.observe(lambda _: self._fill(), "rater")
        self.on_msg(lambda _, message, __: self._receive(message))
        self._fill()

    def _fill(self) -> None:
        rater, items = self.rater.strip(), []
        mine = {rating.item: rating for rating in self._ratings_of(rater)}
        for key, cell, _ in self._queue:
            saved = mine.get(key, Rating(key, rater, None, {}))
            output = cell.reply.shown if cell.reply else ""
            texts = cell.asked, as_text(cell.case.expected), output
            item = {"scores": saved.scores, "verdict": saved.verdict, "note": saved.note}
            items.append(item | {"id": key, "texts": [shorten(t, LONGEST_TEXT) for t in texts]})
        guide = [[name, *about] for name, about in self._rules.guide().items()]
        self.sheet = {"items": items, "guide": guide, "rater": rater}

    def _receive(self, message: Json) -> None:
        problem = ""
        try:
            self._rate(message["id"], message["verdict"], message["scores"], message["note"])
        except WorkbenchError as error:
            problem = f"Not saved: {error}"
        self.status = {"received": message["sent"], "problem": problem}
