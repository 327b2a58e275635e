"""The place Analysis: its views and actions. `sections.py` has what each section says."""

import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from workbench.core.errors import InputError
from workbench.live.session import Session
from workbench.results.run import Run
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
        raise InputError("that number has just changed. Click it again.")
    return {"label": figure.about, "ids": list(dict.fromkeys(figure.cases))}


def plotly_script(_session: Session) -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


VIEWS = {"analysis": analysis, "analysis.sections": section_names}
ACTIONS = {"analysis.cases": cases_behind, "plotly": plotly_script}
