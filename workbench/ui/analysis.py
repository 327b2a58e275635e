"""The place Analysis: its views and actions. `sections.py` has what each section says."""

import time
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.failures import UNCLASSIFIED
from workbench.core.prices import tokens_in
from workbench.live.quotes import judging_cost, price_text
from workbench.live.session import Session
from workbench.results.run import Run, classified
from workbench.results.views.section import Section
from workbench.util.values import Json

_PAUSE = 5.0  # seconds between drawings while work is under way, at least
_PAUSE_PER_DRAWING = 20  # so that the work has most of the time


@dataclass
class _Drawn:
    """The sections of one run, each worked out when it is first shown."""

    run: Run
    next_drawing: float  # on the monotonic clock
    sections: dict[str, Section] = field(default_factory=dict)


_drawn: WeakKeyDictionary[Session, _Drawn] = WeakKeyDictionary()


def _latest(session: Session) -> _Drawn:
    """Give the sections of the session's run. While work is under way, they lag a little."""
    drawn = _drawn.get(session)
    now = time.monotonic()
    if drawn and (drawn.run is session.run or (session.busy and now < drawn.next_drawing)):
        return drawn
    _drawn[session] = _Drawn(session.run, next_drawing=now + _PAUSE)
    return _drawn[session]


def analysis(session: Session, section: str) -> Json:
    """Give a section or, if it does not fit the results, the first that does."""
    started = time.monotonic()
    from workbench.ui.sections import sections_of  # which imports plotly

    drawn = _latest(session)
    fitting = sections_of(drawn.run)
    name = section if section in fitting else next(iter(fitting))
    if name not in drawn.sections:
        drawn.sections[name] = fitting[name](drawn.run)
        if session.busy:
            drawn.next_drawing += _PAUSE_PER_DRAWING * (time.monotonic() - started)
    return {"name": name, **drawn.sections[name].to_dict()}


def section_names(session: Session) -> list[str]:
    from workbench.ui.sections import sections_of

    return list(sections_of(_latest(session).run))


def cases_behind(session: Session, section: str, link: str) -> Json:
    """Give the cases of a figure that was clicked, and what to call them."""
    shown = _drawn[session].sections.get(section)
    figure = shown and shown.links.get(link)
    if not figure:
        raise InputError("that figure has just changed. Click it again.")
    return {"label": figure.about, "ids": list(dict.fromkeys(figure.cases))}


def _unclassified(run: Run) -> list[Cell]:
    failed = (cell for cell in run._cells if cell.status == "fail" and cell.reply)
    return [cell for cell in failed if run._matrix.failure_class(cell) == UNCLASSIFIED]


def classifying(session: Session) -> Json | None:
    """Give the price of classifying the failures, or None if the suite has no judge."""
    judge = session.editing.suite.judge
    if judge is None:
        return None
    if session.busy:
        return {"price": "", "obstacle": ""}
    cells = _unclassified(session.run)
    if not cells:
        return {"price": "", "obstacle": "No failure is without a class."}
    tokens = sum(tokens_in([cell.asked, cell.reply.shown]) for cell in cells if cell.reply)
    cost = judging_cost(judge, calls=len(cells), tokens=tokens)
    return {"price": price_text(len(cells), cost), "obstacle": ""}


def classify(session: Session) -> None:
    if session.activity == "classify":
        return
    session.check_ready()
    session.call(partial(classified, session.run), session.take_classes, activity="classify")


def plotly_script(_session: Session) -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


VIEWS = {"analysis": analysis, "analysis.sections": section_names, "classifying": classifying}
ACTIONS = {"analysis.cases": cases_behind, "classify": classify, "plotly": plotly_script}
