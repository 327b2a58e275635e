"""The form in which people rate outputs. Each browser has its own rater and its own place.

So every request names its rater, and every change names the item that was on screen.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import RLock

from workbench.core.annotation import Annotation, rater_key
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.features.review.judges import judge_results
from workbench.features.review.queue import Item
from workbench.features.review.rater_view import rater_view
from workbench.features.review.rating_checks import changed_rating
from workbench.live.messages import worded_for_screen
from workbench.live.widget import Api, AppWidget
from workbench.results.views.html import LONGEST_TEXT
from workbench.results.views.pictures import file_view
from workbench.suite.review_rules import ReviewRules
from workbench.suite.suite import Suite
from workbench.util.values import Json, as_text, digest, shorten


class _RatingWidget(AppWidget):
    """The rating form's widget. A page keeps one style sheet for each class of widget."""


class RatingForm:
    """The state of the rating form: a queue, and the way to its stored ratings."""

    def __init__(
        self,
        suite: Suite,
        queue: Sequence[Item],
        rules: ReviewRules,
        *,
        rater: str,
        stored: Callable[[], list[Annotation]],
        save: Callable[[list[Annotation]], None],
    ) -> None:
        self._suite = suite
        self._cells = {item.id: item.cell for item in queue}
        self._ids = list(self._cells)
        self._rules = rules
        self._rater = rater
        self._stored = stored
        self._save = save

    def as_widget(self) -> AppWidget:
        identity = f"review-{self._key}"
        return _RatingWidget("review", self, API, identity=identity, lock=RLock())

    @property
    def _key(self) -> str:
        return digest([str(self._suite.folder.resolve()), self._suite.name, self._rater])

    def about(self) -> Json:
        """What is the same for every item. Under `key`, a browser remembers its rater."""
        dimensions = [
            {"name": name, "question": question, "levels": levels}
            for name, (question, levels) in self._rules.guide().items()
        ]
        return {
            "key": self._key,
            "rater": self._rater,
            "total": len(self._ids),
            "dimensions": dimensions,
        }

    def item(self, rater: str, index: int | None) -> Json | None:
        """An item with this rater's rating of it. With no index, the first that has no verdict."""
        if not self._ids:
            return None
        ratings = self._ratings_by(rater)
        decided = {item for item, rating in ratings.items() if rating.verdict}
        if index is None:
            index = next((i for i, item in enumerate(self._ids) if item not in decided), 0)
        item = self._ids[index]
        return {
            "id": item,
            "index": index,
            "rater": rater,
            "rated": len(decided),
            "rating": self._entered(ratings.get(item), self._cells[item]),
            **self._texts(self._cells[item]),
        }

    def files(self, item: str) -> list[Json]:
        return [file_view(file) for file in rater_view(self._cell(item), self._suite).files]

    def rate(self, rater: str, item: str, change: Json) -> None:
        """Store a change of a verdict, note or mode, or some scores or criteria. The rest stays."""
        cell = self._cell(item)
        with worded_for_screen(self._suite):
            stored = self._stored()
            self._save([changed_rating(self._rules, cell, rater, stored=stored, change=change)])

    def type_note(self, rater: str, item: str, value: str) -> None:
        self.rate(rater, item, {"note": value})

    def _cell(self, item: str) -> Cell:
        if item not in self._cells:
            raise InputError("that answer is no longer in the queue.")
        return self._cells[item]

    def _ratings_by(self, rater: str) -> dict[str, Annotation]:
        with worded_for_screen(self._suite):
            ratings = self._stored()
        return {
            rating.item: rating
            for rating in ratings
            if rater_key(rating.rater) == rater_key(rater) and rating.item in self._cells
        }

    def _entered(self, rating: Annotation | None, cell: Cell) -> Json:
        """Give a rating as it is entered, with its criteria under the judges' labels."""
        if rating is None:
            return {"verdict": None, "scores": {}, "note": "", "criteria": {}}
        dimensions = self._rules.dimensions
        verdicts = {label: rating.verdict_on(each) for label, each in judge_results(cell).items()}
        return {
            "verdict": rating.verdict,
            "scores": {name: score for name, score in rating.scores.items() if name in dimensions},
            "note": rating.note,
            "criteria": {label: verdict for label, verdict in verdicts.items() if verdict},
        }

    def _texts(self, cell: Cell) -> Json:
        view = rater_view(cell, self._suite)
        criteria = [
            {"label": label, "question": _cut(question), "texts": _all_cut(texts)}
            for label, question, texts in view.criteria
        ]
        return {
            "history": list(_turns(view.history)),
            "inputs": _all_cut(view.inputs),
            "turns": list(_turns(view.turns)),
            "expected": _cut(view.expected),
            "output": _cut(view.output),
            "criteria": criteria,
            "has_files": bool(view.files),
        }


def _turns(messages: Iterable[Message]) -> Iterator[Json]:
    for message in messages:
        calls = [
            {
                "kind": "tool",
                "title": shorten(str(call), 200),
                "details": [["Arguments", _cut(as_text(call.arguments))]],
            }
            for call in message.tool_calls
        ]
        speaker = f"Result of {message.answers.name}" if message.answers else message.role
        yield {"speaker": speaker, "text": _cut(message.content), "calls": calls}


def _cut(text: str) -> str:
    return shorten(text, LONGEST_TEXT)


def _all_cut(texts: Iterable[tuple[str, str]]) -> list[list[str]]:
    return [[name, _cut(text)] for name, text in texts]


API = Api(
    views={"about": RatingForm.about, "item": RatingForm.item, "files": RatingForm.files},
    actions={"rate": RatingForm.rate, "note": RatingForm.type_note},
)
