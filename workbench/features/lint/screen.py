"""The suite's weaknesses, as suggestions beside its cases."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from workbench.features.lint.linting import lint_to_show
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.util.values import Json

_MOST_CELLS = 5000  # A larger suite takes too long to check after each edit.


class _Linted(NamedTuple):
    suite: object
    cells: object
    findings: list[Json]


_LINTED: WeakKeyDictionary[Session, _Linted] = WeakKeyDictionary()


def lint(session: Session, is_open: bool) -> list[Json] | None:
    """Give the findings, or None if they are not known. A large suite waits until it is asked."""
    suite = session.state.suite
    cells = session.run._cells
    last = _LINTED.get(session)
    if last and (session.busy or (last.suite is suite and last.cells is cells)):
        return last.findings
    if not is_open and (session.busy or len(suite.cases) * len(suite.variants) > _MOST_CELLS):
        return None
    findings = [
        {"rule": each.rule, "text": on_screen(each.message, suite), "ids": list(each.cases)}
        for each in lint_to_show(suite, session.settings.folder)
    ]
    _LINTED[session] = _Linted(suite, cells, findings)
    return findings


VIEWS = {"lint": lint}
