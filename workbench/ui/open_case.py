"""The open case: its answers and files, its notes, and corrections of it."""

from collections.abc import Sequence
from contextlib import suppress

from workbench.core.attachments import Attachment
from workbench.core.cell import Cell, attachments_of
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.live import cases
from workbench.live.annotating import annotate, annotation_on, shown_cell
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.results.figures.classes import CLASSIFIER_TYPES
from workbench.results.run import Run
from workbench.results.views.case_view import case_view
from workbench.results.views.html import LONGEST_TEXT
from workbench.results.views.pictures import file_view
from workbench.suite.suite import recorded_fields
from workbench.templating.prompts import render_prompt
from workbench.util.values import Json, as_text, shorten


def open_case(session: Session, case_id: str) -> Json | None:
    run = session.run
    if case_id not in run._matrix.cases:
        return None
    view = live_case_view(run, case_id)
    with suppress(InputError):  # the ratings file does not read, which the screen says elsewhere
        _show_own_notes(session, case_id, view["answers"])
    state = session.editing
    problems = [
        as_sentence(problem.message)
        for problem in state.resolved.problems
        if problem.part in ("cases", "added") and problem.key == case_id
    ]
    with suppress(InputError):  # it has been removed while a run goes on
        view["editing"] = {
            "expected": cases.texts_of(state, case_id)["expected"],
            "is_used": any(case.expected is not None for case in state.suite.cases[:100]),
            "problem": " ".join(problems),
            "labels": list(run._matrix.labelled),
        }
    return view


def live_case_view(run: Run, case_id: str) -> Json:
    """Describe a case with what only a kernel has room for, such as the prompts as sent."""
    view = case_view(run._matrix, case_id, LONGEST_TEXT, outputs=recorded_fields(run.suite))
    for answer, cell in zip(view["answers"], _cells(run, case_id), strict=True):
        if "reason" in answer:
            answer["reason"] = on_screen(answer["reason"], run.suite)
        with suppress(InputError):
            if sent := _prompt(cell, run.suite.variants[cell.variant]):
                answer["prompt"] = [[m.role, shorten(m.content, LONGEST_TEXT)] for m in sent]
    view["has_files"] = bool(_attachments(run, case_id))
    return view


def files(session: Session, case_id: str) -> list[Json]:
    if case_id not in session.run._matrix.cases:
        return []
    return [file_view(file) for file in _attachments(session.run, case_id)]


def _cells(run: Run, case_id: str) -> list[Cell]:
    return [column[case_id].typical for column in run._matrix.case_results.values()]


def _attachments(run: Run, case_id: str) -> Sequence[Attachment]:
    """Give the files that were sent for a case or, before it has run, those that would be."""
    with suppress(InputError):
        cells = _cells(run, case_id)
        return attachments_of(cells) or run.suite._attach.of(cells[0].case)
    return []


def _prompt(cell: Cell, variant: Variant) -> Sequence[Message]:
    if cell.transcript:
        return cell.transcript.prompt()
    return render_prompt(variant, cell.case) if variant.needs_input else ()


def _show_own_notes(session: Session, case_id: str, answers: list[Json]) -> None:
    """Put only this rater's note and mode in the boxes, so that typing there copies nobody's."""
    for answer in answers:
        if answer.keys() & {"note", "label"}:
            own, others = annotation_on(session, answer["variant"], case_id)
            answer.update(note=own.note, label=own.mode, others_notes=others)


def type_note(session: Session, variant: str, case_id: str, value: str) -> None:
    annotate(session, variant, case_id, note=value)


def type_label(session: Session, variant: str, case_id: str, value: str) -> None:
    annotate(session, variant, case_id, mode=value)


def type_expected(session: Session, case_id: str, value: str) -> None:
    cases.set_field(session, case_id, "expected", text=value)


def adopt_answer(session: Session, variant: str, case_id: str) -> None:
    """Expect what graders took for this answer: the label that it names, or what was extracted."""
    cell = shown_cell(session, variant, case_id)
    named = [
        result.details["predicted"]
        for result in cell.grader_results
        if result.kind in CLASSIFIER_TYPES and result.details
    ]
    if cell.answer is None or None in named:
        raise InputError(
            "the graders found no answer in this reply. Type the expected value instead."
        )
    expected = as_text(named[0] if named else cell.answer.strip())
    cases.set_fields(session, "expected", {case_id: expected})


def remove_case(session: Session, case_id: str) -> None:
    cases.remove(session, [case_id])


VIEWS = {"case": open_case, "files": files}
ACTIONS = {
    "note.text": type_note,
    "note.label": type_label,
    "case.expected": type_expected,
    "case.adopt": adopt_answer,
    "case.remove": remove_case,
}
