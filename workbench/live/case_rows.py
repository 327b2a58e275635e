"""The rows of a session's table of cases: every dev case, with its edits, valid or not."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError
from workbench.live.case_form import case_fields, typed_text
from workbench.live.draft import CaseEdit
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.suite.case_files import check_rewritable
from workbench.suite.suite import Suite
from workbench.util.values import as_text


class CaseRow(NamedTuple):
    """One case. `saved` is None for a new one."""

    id: str
    fields: Mapping[str, Any]
    saved: Case | None = None
    edit: CaseEdit | None = None

    def text(self, name: str) -> str:
        return typed_text(self.fields, self.edit, name)


class _SavedCases:
    """What takes long to work out about a saved suite's cases."""

    def __init__(self, saved: Suite) -> None:
        active = [case for case in saved.cases if not case.retired]
        self.dev = [case for case in active if case.split == "dev"]
        self.holdout = len(active) - len(self.dev)
        self.retired = len(saved.cases) - len(active)
        inputs, outputs = case_fields(saved)
        names = dict.fromkeys(name for case in self.dev for name in case.fields)
        self.columns = list(dict.fromkeys([*inputs, *outputs, *inputs_of(names)]))
        self.columns += ["expected", "tags", "priority"]
        if "name" in names:
            self.columns.insert(0, "name")
        samples = {case.place.file: case for case in self.dev}
        self.locks = {file: _lock(case, saved) for file, case in samples.items()}

    @cached_property
    def search_texts(self) -> dict[str, str]:
        return {case.id: _search_text(case.fields) for case in self.dev}


_SAVED: WeakKeyDictionary[Suite, _SavedCases] = WeakKeyDictionary()


class CaseRows:
    """The rows by key. A row keeps its key when saving an edited input changes its case's id."""

    def __init__(self, session: Session) -> None:
        state = session.editing
        self.state = state
        if state.saved not in _SAVED:
            _SAVED[state.saved] = _SavedCases(state.saved)
        self._saved = _SAVED[state.saved]
        self.columns = self._saved.columns
        self.retired = self._saved.retired
        self.holdout = self._saved.holdout
        self.problems: dict[str, dict[str, str]] = {}  # by case id, and field
        for problem in state.resolved.problems:
            if problem.part in ("cases", "added"):
                self.problems.setdefault(problem.key, {})[problem.field] = problem.message

        rows = []
        for case in self._saved.dev:
            edit = state.draft.cases.get(case.id)
            if not (edit and edit.removed) or case.id in self.problems:
                rows.append(CaseRow(case.id, case.fields, case, edit))
        for case_id, fields in state.draft.added.items():
            if as_text(fields.get("split")).strip().lower() == "holdout":
                self.holdout += 1
            else:
                rows.append(CaseRow(case_id, fields))
        self.by_key: dict[str, CaseRow] = {}
        for row in rows:
            key = session.row_key(row.id)
            while key in self.by_key:
                key += "+"
            self.by_key[key] = row

    @property
    def locks(self) -> list[str]:
        """Why some of the cases cannot be edited."""
        return list(dict.fromkeys(filter(None, self._saved.locks.values())))

    def lock_of(self, row: CaseRow) -> str:
        """Say why a case cannot be edited, or give an empty text if it can."""
        return self._saved.locks[row.saved.place.file] if row.saved else ""

    def has_words(self, row: CaseRow, words: list[str]) -> bool:
        """Tell whether a case has all these case-folded words, as it is saved or as it is typed."""
        text = self._saved.search_texts[row.id] if row.saved else _search_text(row.fields)
        if row.edit:
            text += "\n" + _search_text({name: row.text(name) for name in row.edit.typed})
        return all(word in text for word in words)


_ROWS: WeakKeyDictionary[Session, CaseRows] = WeakKeyDictionary()


def case_rows(session: Session) -> CaseRows:
    rows = _ROWS.get(session)
    if rows is None or rows.state.resolved is not session.editing.resolved:
        rows = CaseRows(session)
        _ROWS[session] = rows
    return rows


def _search_text(fields: Mapping[str, Any]) -> str:
    return "\n".join(map(as_text, fields.values())).casefold()


def _lock(case: Case, saved: Suite) -> str:
    try:
        check_rewritable(saved, [case])
    except InputError as error:
        return on_screen(error, saved)
    return ""
