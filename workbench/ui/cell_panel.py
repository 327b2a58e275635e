"""The open case, with every variant's answer."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import ipywidgets as w

from workbench import features
from workbench.core.cell import Cell, Note, attachments_of
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.live.parts import CellPart, Notice, Panel, styled
from workbench.live.saving import set_expected
from workbench.live.session import Session
from workbench.results.figures.classes import CLASSIFIER_TYPES
from workbench.results.run import Run
from workbench.results.views.case_view import case_view
from workbench.results.views.conversation import thumbnail
from workbench.results.views.html import LONGEST_TEXT
from workbench.templating.prompts import render_prompt
from workbench.ui.drawn import CaseCard
from workbench.util.values import Json, as_text, shorten

_HINT = (
    "Click a row to see its answers side by side. In the matrix, the arrow keys move, and with "
    "Shift they go from failure to failure."
)


def live_case_view(run: Run, case_id: str) -> Json:
    """With what only a kernel has room for: the prompts as sent, and files that were not."""
    view = case_view(run._matrix, case_id, LONGEST_TEXT)
    squares = run._matrix.case_results
    cells = [column[case_id].typical for column in squares.values()]
    for answer, cell in zip(view["answers"], cells, strict=True):
        with suppress(InputError):
            sent = _prompt(cell, run.suite.variants[cell.variant])
            answer["prompt"] = [[turn.role, shorten(turn.content, LONGEST_TEXT)] for turn in sent]
    with suppress(InputError):
        files = attachments_of(cells) or run.suite._attach.of(cells[0].case)
        view["files"] = [{"name": file.name, "source": thumbnail(file)} for file in files]
    return view


def _prompt(cell: Cell, variant: Variant) -> Sequence[Message]:
    if cell.transcript:
        return cell.transcript.prompt()
    return render_prompt(variant, cell.case) if variant.needs_input else ()


class CellPanel(Panel):
    """The open case, with every variant's answer."""

    def __init__(self, session: Session, add_variant: Callable[[str, Variant], None]) -> None:
        super().__init__(session)
        self.variant = self.case_id = ""
        self.card = CaseCard(walks=True)
        self._hint = Notice("status")
        self.card.on_msg(lambda _, action, __: self.attempt(lambda: self.act(action), self.problem))
        self._refusals = 0
        self._parts: list[CellPart] = [
            feature.InCell(session, add_variant) for feature in features.modules("in_cell")
        ]
        parts = [
            self.problem.widget,
            self._hint.widget,
            self.card,
            *(p.widget for p in self._parts),
        ]
        self.widget = styled(w.VBox(parts), "form")

    def open(self, variant: str, case_id: str) -> None:
        self.variant = variant
        self.case_id = case_id
        self.problem.show()
        self.refresh()

    def draw(self) -> None:
        session = self.session
        run = self.session.run
        for part in self._parts:
            part.cell = self.variant, self.case_id
            part.refresh()
        case = run._matrix.cases.get(self.case_id)
        self._hint.show("" if case else _HINT)
        if case is None:
            self.card.data = "null"
            return
        edit = session.state.draft.cases.get(case.id)
        editing = {
            "expected": edit.expected
            if edit and edit.expected is not None
            else as_text(case.expected),
            "problem": " ".join(self.problems_of("cases", case.id).values()),
            "labels": list(run._matrix.labelled),
            "locked": session.busy,
            "refusals": self._refusals,  # so that a text which was refused is drawn over
        }
        view = live_case_view(run, case.id) | {"picked": self.variant, "editing": editing}
        self.card.data = json.dumps(view)

    def act(self, action: Json) -> None:
        """Each action names its own case, which may no longer be the open one."""
        session = self.session
        kind = action["do"]
        case_id = action["case"]
        self._refusals += 1
        if kind in ("expected", "remove"):
            set_expected(session, case_id, action.get("text"))
        else:
            cell = session.run._matrix.case_results[action["variant"]][case_id].typical
            if kind == "adopt":
                set_expected(session, case_id, expected_from(cell))
            else:
                note = replace(cell.note or Note(), **{action["part"]: action["value"]})
                session.note(cell.variant, case_id, note)
        self._refusals -= 1


def expected_from(cell: Cell) -> str:
    """What graders took for the answer: the label that it names, or what `extract` picked."""
    named = [
        m.details["predicted"]
        for m in cell.grader_results
        if m.kind in CLASSIFIER_TYPES and m.details
    ]
    if cell.answer is None or None in named:
        raise InputError("the graders found no answer in it. Type the expected value instead.")
    return as_text(named[0] if named else cell.answer.strip())
