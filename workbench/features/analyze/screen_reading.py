"""Reading: one output at a time, which gets a verdict and a note."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from workbench.core.annotation import Annotation, item_id, rater_key
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.features.analyze.outputs import ORGANISER, is_readable
from workbench.live.annotating import all_annotations, annotate_cell
from workbench.live.session import Session
from workbench.results.run import Run
from workbench.results.views.case_view import case_view
from workbench.results.views.html import LONGEST_TEXT
from workbench.suite.suite import altered, recorded_fields
from workbench.util.values import Json

_NEAR = 50  # outputs on each side that the browser can go to before it hears from the kernel
_AHEAD = 3  # outputs that are sent whole before they are shown
_OF_GRADERS = ("graders", "reason", "meant", "change")  # which would sway the reader


class _Entry(NamedTuple):
    """An output in the queue, and why it is there."""

    cell: Cell
    picked: tuple[str, ...]


@dataclass
class _Queue:
    """The answers that can be read, and their order once that has been asked for."""

    run: Run  # the latest that has these answers
    answers: int  # their hash
    by_item: dict[str, Cell]
    entries: dict[str, _Entry] | None = None


_queues: WeakKeyDictionary[Session, _Queue] = WeakKeyDictionary()


def is_first(session: Session) -> bool:
    """Tell whether the suite opens on reading, as it does if nothing grades it."""
    suite = session.editing.suite
    implies_exact = suite.graders is None and any(case.expected is not None for case in suite.cases)
    return not (implies_exact or suite.graders or any(case.graders for case in suite.cases))


def _queue(session: Session) -> _Queue:
    """Give the queue. It is made again only for other answers, and never while work goes on."""
    run = session.run
    queue = _queues.get(session)
    if queue and (queue.run is run or session.busy):
        return queue
    cells = [] if session.busy else list(filter(is_readable, run._cells))
    said = tuple((cell.variant, cell.case.id, cell.reply and cell.reply.shown) for cell in cells)
    answers = hash((said, session.state.cases_hash))
    if queue is None or queue.answers != answers:
        by_item = {item_id(cell): cell for cell in reversed(cells)}
        queue = _queues[session] = _Queue(run, answers, by_item)
    queue.run = run
    return queue


def _entries(session: Session) -> dict[str, _Entry]:
    """Give what this rater had read when the order was made, and then what nobody had."""
    queue = _queue(session)
    if queue.entries is None:
        read = [item for item in _own(session) if item in queue.by_item]
        queue.entries = {item: _Entry(queue.by_item[item], ()) for item in read}
        if queue.by_item:
            queue.entries |= _unread(session, queue.run._cells)
    return queue.entries


def _unread(session: Session, cells: Sequence[Cell]) -> dict[str, _Entry]:
    """Order what nobody has read. A pick from only part of a variant's cases is not random."""
    # These are imported here since the screen opens without the review.
    from workbench.features.analyze.reading_queue import reading_queue
    from workbench.features.review.queue import RANDOM

    in_part = {
        cell.variant
        for cell in cells
        if session.state.tags or (cell.reply is None and cell.status == "pending")
    }
    entries = {}
    for item in reading_queue(cells, _readers(session)):
        is_biased = RANDOM in item.picked and item.cell.variant in in_part
        entries[item.id] = _Entry(item.cell, () if is_biased else item.picked)
    return entries


def _readers(session: Session) -> list[Annotation]:
    annotations = all_annotations(session)
    return [each for each in annotations if each.rater != ORGANISER and not each.is_empty]


def _own(session: Session) -> dict[str, Annotation]:
    rater = rater_key(session.rater)
    return {each.item: each for each in _readers(session) if rater_key(each.rater) == rater}


def progress(session: Session) -> Json:
    items = _queue(session).by_item
    read = {each.item for each in _readers(session) if each.item in items}
    return {"read": len(read), "total": len(items)}


def reading(session: Session, at: str | None) -> Json:
    """Give the outputs around one, or around the first that is unread. "" stands for the end."""
    entries = _entries(session)
    items = list(entries)
    own = _own(session)
    unread = next((item for item in items if item not in own), "")
    if at is None or (at and at not in entries):
        at = unread
    position = items.index(at) if at else len(items)
    outputs = []
    for index in range(max(position - _NEAR, 0), min(position + _NEAR, len(items))):
        item = items[index]
        output: Json = {"id": item, "verdict": "", "note": ""}
        if item in own:
            output.update(verdict=own[item].verdict or "", note=own[item].note)
        if -1 <= index - position <= _AHEAD:
            output["case"] = _case(session.run, entries[item].cell)
        outputs.append(output)
    return {"at": at, "unread": unread, "outputs": outputs}


def _case(run: Run, cell: Cell) -> Json | None:
    """Describe a case with this one answer, and without what graders made of it."""
    variant = run.suite.variants.get(cell.variant)
    if variant is None:
        return None
    suite = altered(run.suite, variants={cell.variant: variant}, baseline=cell.variant)
    alone = replace(run, suite=suite, _cells=[cell])
    describe = partial(case_view, alone._matrix, cell.case.id, LONGEST_TEXT)
    recorded = recorded_fields(run.suite)
    view = describe(outputs=[*recorded, "lead_up"])
    if "lead_up" in cell.case.fields and not view["answers"][0].get("steps"):
        view = describe(outputs=[*recorded, "history"])  # of a trace, whose lead-up has it all
    else:  # the answer is to the input, so any earlier turns go before that
        view["inputs"] = sorted(view.get("inputs", []), key=lambda field: field[0] == "input")
    [answer] = view["answers"]
    view["answers"] = [{key: answer[key] for key in answer if key not in _OF_GRADERS}]
    return view


def give_verdict(session: Session, item: str, verdict: str) -> None:
    _annotate(session, item, {"verdict": verdict})


def type_note(session: Session, item: str, value: str) -> None:
    _annotate(session, item, {"note": value})


def _annotate(session: Session, item: str, changes: dict[str, str]) -> None:
    entry = _entries(session).get(item)
    if entry is None:
        raise InputError("that answer is no longer shown.")
    result = session.run._matrix.case_results.get(entry.cell.variant, {}).get(entry.cell.case.id)
    graded = (cell for cell in (result.cells if result else ()) if item_id(cell) == item)
    annotate_cell(session, next(graded, entry.cell), changes, picked=entry.picked)
