"""The form in which a person confirms mined or drafted cases.

Every change names the candidate that was on screen.
"""

from contextlib import suppress
from dataclasses import replace
from threading import RLock

from workbench.conversations.turns import as_written, is_conversation, turns_in
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.features.production.candidates import Candidate
from workbench.features.production.case_checks import FieldError, check_case, known_labels
from workbench.features.production.confirming import DRAFTED, Candidates
from workbench.live.messages import on_screen, worded_for_screen
from workbench.live.widget import Api, AppWidget, as_sentence
from workbench.results.views.html import LONGEST_TEXT
from workbench.results.views.screen_words import by_input
from workbench.util.values import Json, as_text, data_in, digest, shorten


class _MiningWidget(AppWidget):
    """The mining form's widget. A page keeps one style sheet for each class of widget."""


class MiningForm:
    """The state of the mining form: the candidates, and what was typed over each."""

    def __init__(self, candidates: Candidates, warnings: list[str]) -> None:
        self._candidates = candidates
        self._warnings = list(warnings)
        self._typed: dict[str, Json] = {}  # by candidate, and then by field

    def as_widget(self) -> AppWidget:
        key = digest([str(self._candidates.suite.folder.resolve()), self._candidates.source])
        return _MiningWidget("mining", self, API, identity=f"mining-{key}", lock=RLock())

    def form(self) -> Json:
        candidates = self._candidates
        decisions = candidates.decisions
        first = next(iter(candidates.waiting.values()), None)
        last = ""
        if decisions:
            candidate, was_confirmed = decisions[-1]
            name = by_input(Case(candidate.id, self._inputs(candidate)))
            last = f"Added {name} to the suite." if was_confirmed else f"Skipped {name}."
        added = sum(decision.was_confirmed for decision in decisions)
        return {
            "source": candidates.source,
            "is_drafted": candidates.source == DRAFTED,
            "warnings": [on_screen(warning, candidates.suite) for warning in self._warnings],
            "added": added,
            "skipped": len(decisions) - added,
            "waiting": len(candidates.waiting),
            "last": last,
            "labels": known_labels(candidates.suite),
            "candidate": first and self._described(first),
        }

    def type_text(self, candidate: str, name: str, turn: int | None, value: str) -> None:
        """Take the text of `expected`, of an input field, or of one turn in such a field."""
        old = self._inputs(self._waiting(candidate)).get(name)
        new: object = value
        if turn is not None:
            turns = _turns_of(old)
            turns[turn] = replace(turns[turn], content=value)
            new = [as_written(each) for each in turns]
        elif isinstance(old, list | dict):
            new = data_in(value)
        self._typed.setdefault(candidate, {})[name] = new

    def confirm(self, candidate: str, seen: list[str]) -> None:
        """Add a candidate, unless it has warnings other than those that were `seen`."""
        waiting = self._waiting(candidate)
        row = self._row(waiting)
        try:
            if check_case(row, self._candidates.suite) in ([], seen):
                self._candidates.confirm(row)
        except InputError as error:
            message = str(error).replace(repr(candidate), "that is new")
            raise InputError(on_screen(message, self._candidates.suite)) from None

    def skip(self, candidate: str) -> None:
        self._candidates.skip(candidate)

    def undo(self) -> None:
        with worded_for_screen(self._candidates.suite):
            self._candidates.undo()

    def _waiting(self, candidate: str) -> Candidate:
        if candidate not in self._candidates.waiting:
            raise InputError("that case has already been confirmed or skipped.")
        return self._candidates.waiting[candidate]

    def _inputs(self, candidate: Candidate) -> Json:
        typed = self._typed.get(candidate.id, {})
        return {name: typed.get(name, value) for name, value in candidate.fields.items()}

    def _row(self, candidate: Candidate) -> Json:
        expected = self._typed.get(candidate.id, {}).get("expected")
        return self._candidates.row(candidate.id, expected, self._inputs(candidate))

    def _described(self, candidate: Candidate) -> Json:
        row = self._row(candidate)
        warnings = []
        problem = None
        try:
            warnings = check_case(row, self._candidates.suite)
        except FieldError as error:
            message = on_screen(error, self._candidates.suite)
            problem = {"name": error.field, "message": as_sentence(message)}
        return {
            "id": candidate.id,
            "why": candidate.why,
            "output": shorten(candidate.output, LONGEST_TEXT),
            "boxes": _boxes(self._inputs(candidate)),
            "expected": row["expected"],
            "problem": problem,
            "warnings": warnings,
        }


def _boxes(inputs: Json) -> list[Json]:
    """Describe a text box for each turn of a conversation, and then for each other field."""
    of_turns = []
    others = []
    for name, value in inputs.items():
        turns = _turns_of(value)
        for index, turn in enumerate(turns):
            label = f"Turn {index + 1}, {turn.role}"
            of_turns.append({"name": name, "turn": index, "label": label, "text": turn.content})
        if not turns:
            label = name[:1].upper() + name[1:]
            others.append({"name": name, "turn": None, "label": label, "text": as_text(value)})
    return of_turns + others


def _turns_of(value: object) -> list[Message]:
    if is_conversation(value):
        with suppress(InputError):
            return turns_in(value)
    return []


API = Api(
    views={"form": MiningForm.form},
    actions={
        "type": MiningForm.type_text,
        "confirm": MiningForm.confirm,
        "skip": MiningForm.skip,
        "undo": MiningForm.undo,
    },
)
