"""The place Cases: a table that is sent a window at a time, and edits of its rows."""

from collections.abc import Collection, Sequence

from workbench.core.case import Case, inputs_of
from workbench.core.errors import InputError
from workbench.live import cases
from workbench.live.case_rows import CaseRow, CaseRows, case_rows
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.suite.case_names import title
from workbench.ui import new_cases
from workbench.ui.field_problems import in_case_field
from workbench.util.lists import listed_values
from workbench.util.values import Json, quote, shorten

_LONGEST_CELL = 200  # characters. A longer text is edited in the side pane.
_SAMPLE = 50  # rows, whose texts decide how wide the columns are


def table(session: Session) -> Json:
    rows = case_rows(session)
    sample = [case for case in rows.state.saved.cases[:_SAMPLE] if case.split == "dev"]
    return {
        "columns": [{"name": name, "length": _usual_length(sample, name)} for name in rows.columns],
        "total": len(rows.by_key),
        "holdout": rows.holdout,
        "retired": rows.retired,
        "tags": session.editing.known_tags,
        "locks": [as_sentence(lock) for lock in rows.locks],
        "problem": _first_problem(session, rows),
    }


def _first_problem(session: Session, rows: CaseRows) -> str:
    """Say what is wrong with a case, for when the cursor is not on its row."""
    for key, row in rows.by_key.items() if rows.problems else ():
        if row.id in rows.problems:
            about = _about(session, rows, key)
            return f"{quote(about['title'], 40)}: {next(iter(about['problems'].values()))}"
    return ""


def _usual_length(sample: Sequence[Case], name: str) -> int:
    lengths = sorted(len(CaseRow(case.id, case.fields).text(name)) for case in sample)
    return lengths[len(lengths) * 3 // 4] if lengths else 0


def window(session: Session, query: Json, start: int, end: int) -> Json:
    """Give some of the rows that a query finds, and how many it finds."""
    rows = case_rows(session)
    keys = matching_keys(session, query)
    return {
        "count": len(keys),
        "start": start,
        "rows": [_row(session, rows, key) for key in keys[start:end]],
    }


def matching_keys(session: Session, query: Json) -> list[str]:
    """List the rows with a query's `words`, of the kind that it would `show`, among its `ids`.

    The row that is `pinned` stays, since it is being typed in.
    """
    rows = case_rows(session)
    words = query.get("words", "").casefold().split()
    wanted = _ids_to_show(session, rows, query.get("show", "all"))
    if "ids" in query:
        wanted = {each for each in query["ids"] if wanted is None or each in wanted}
    if not words and wanted is None:
        return list(rows.by_key)
    return [
        key
        for key, row in rows.by_key.items()
        if key == query.get("pinned")
        or ((wanted is None or row.id in wanted) and rows.has_words(row, words))
    ]


def _ids_to_show(session: Session, rows: CaseRows, show: str) -> Collection[str] | None:
    if show == "unsaved":
        return rows.state.draft.cases.keys() | rows.state.draft.added.keys()
    if show == "problems":
        return rows.problems
    if show == "failing":
        return {cell.case.id for cell in session.run._cells if cell.status in ("fail", "error")}
    return None


def _row(session: Session, rows: CaseRows, key: str) -> Json:
    row = rows.by_key[key]
    texts = {name: row.text(name) for name in rows.columns}
    long = [name for name, text in texts.items() if len(text) > _LONGEST_CELL or "\n" in text]
    for name in long:
        texts[name] = shorten(" ".join(texts[name][: 2 * _LONGEST_CELL].split()), _LONGEST_CELL)
    return _about(session, rows, key) | {"texts": texts, "long": long}


def one_case(session: Session, row: str) -> Json | None:
    """Give a row with its whole texts, or None if it has gone."""
    rows = case_rows(session)
    found = rows.by_key.get(row)
    if found is None:
        return None
    names = dict.fromkeys([*rows.columns, *inputs_of(found.fields), "name"])
    return _about(session, rows, row) | {"texts": {name: found.text(name) for name in names}}


def _about(session: Session, rows: CaseRows, key: str) -> Json:
    row = rows.by_key[key]
    typed = {name: row.text(name) for name in row.edit.typed} if row.edit else {}
    columns = session.run._matrix.case_results.values()
    statuses = [column[row.id].status for column in columns if row.id in column]
    return {
        "key": key,
        "id": row.id,
        "title": shorten(title(Case(row.id, {**row.fields, **typed})), 80),
        "is_new": row.saved is None,
        "edited": list(typed),
        "problems": {
            name: in_case_field(text) for name, text in rows.problems.get(row.id, {}).items()
        },
        "lock": as_sentence(rows.lock_of(row)),
        "categories": listed_values(row.fields.get("category")),
        "variants": len(statuses),
        "passed": statuses.count("pass"),
        "failed": statuses.count("fail"),
        "errors": statuses.count("error"),
        "pending": statuses.count("pending"),
    }


def _ids(session: Session, keys: Sequence[str]) -> list[str]:
    by_key = case_rows(session).by_key
    ids = [by_key[key].id for key in keys if key in by_key]
    if not ids:
        raise InputError("that case is no longer in the suite.")
    return ids


def type_field(session: Session, row: str, field: str, value: str) -> None:
    [case_id] = _ids(session, [row])
    cases.set_field(session, case_id, field, text=value)


def tag(session: Session, rows: list[str], name: str, on: bool) -> None:
    cases.set_tag(session, _ids(session, rows), name, on=on)


def set_priority(session: Session, rows: list[str], priority: str) -> None:
    cases.set_fields(session, "priority", dict.fromkeys(_ids(session, rows), priority))


def remove(session: Session, rows: list[str]) -> None:
    cases.remove(session, _ids(session, rows))


VIEWS = {"cases.table": table, "cases.window": window, "cases.one": one_case, **new_cases.VIEWS}
ACTIONS = {
    "cases.keys": matching_keys,
    "cases.type": type_field,
    "cases.tag": tag,
    "cases.priority": set_priority,
    "cases.remove": remove,
    **new_cases.ACTIONS,
}
