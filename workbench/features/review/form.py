"""The form in which people rate outputs. Each browser has its own rater and its own place."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import anywidget
from traitlets import Dict

from workbench.core.errors import WorkbenchError
from workbench.core.rating import Rating, rater_key
from workbench.features.review.judges import judge_results
from workbench.features.review.queue import Item
from workbench.features.review.rating_checks import checked_rating
from workbench.graders.base import Grader
from workbench.results.views.html import LONGEST_TEXT, TEMPLATES, WEB
from workbench.suite.review_rules import ReviewRules
from workbench.util.values import Json, as_text, digest, shorten

_HERE = Path(__file__).parent


def _joined(*files: Path) -> str:
    return "".join(file.read_text(encoding="utf-8") for file in files)


class RatingForm(anywidget.AnyWidget):
    """A request names its rater and its item, and holds only what has changed."""

    _esm = _joined(WEB / "dom.js", _HERE / "form.js") + "export default { render: renderRatings };"
    _css = _joined(TEMPLATES / "theme.css", _HERE / "form.css")

    # The browser gets only what a rater may see: no variant, no grade, and not why it was picked.
    sheet = Dict().tag(sync=True)

    def __init__(
        self,
        queue: Sequence[Item],
        rules: ReviewRules,
        judges: Mapping[str, Grader],
        rater: str,
        stored: Callable[[], list[Rating]],
        save: Callable[[list[Rating]], None],
    ) -> None:
        items = []
        for key, cell, _ in queue:
            texts = cell.asked, as_text(cell.case.expected), cell.reply.shown if cell.reply else ""
            marks = judge_results(cell)
            criteria = [
                [label, _question(judges.get(mark.subject))] for label, mark in marks.items()
            ]
            items.append(
                {
                    "id": key,
                    "texts": [shorten(t, LONGEST_TEXT) for t in texts],
                    "criteria": criteria * (len(marks) > 1),
                }
            )
        guide = [[name, *about] for name, about in rules.guide().items()]
        super().__init__(
            sheet={"items": items, "guide": guide, "rater": rater, "key": digest(rater)}
        )
        self._cells = {item.id: item.cell for item in queue}
        self._rules = rules
        self._stored = stored
        self._save = save
        self.on_msg(lambda _, request, __: self.send(self.answer(request)))

    def answer(self, request: Json) -> Json:
        """What the store has of that rater, once the request's change is made."""
        reply = {"view": request["view"], "number": request["number"]}
        try:
            mine = self._of(request["rater"])
            if (item := request.get("item")) is not None:
                old = mine.get(item, {"verdict": None, "scores": {}, "note": "", "criteria": {}})
                change = request["change"]
                new = old | change | {k: old[k] | change.get(k, {}) for k in ("scores", "criteria")}
                self._save(
                    [checked_rating(self._rules, self._cells[item], request["rater"], **new)]
                )
                mine[item] = new
        except WorkbenchError as error:
            return reply | {"problem": str(error)}
        return reply | {"ratings": mine}

    def _of(self, rater: str) -> dict[str, Json]:
        found = {}
        for rating in self._stored():
            if rater_key(rating.rater) == rater_key(rater) and rating.item in self._cells:
                marks = judge_results(self._cells[rating.item]).items()
                found[rating.item] = {
                    "verdict": rating.verdict,
                    "scores": {
                        k: v for k, v in rating.scores.items() if k in self._rules.dimensions
                    },
                    "note": rating.note,
                    "criteria": {
                        label: v for label, mark in marks if (v := rating.verdict_on(mark))
                    },
                }
        return found


def _question(judge: Grader | None) -> str:
    spec = judge.spec() if judge else {}
    return shorten(as_text(spec.get("criteria") or spec.get("value")), 400)
