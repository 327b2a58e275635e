"""New cases: one that is typed in and tried, and rows that are pasted."""

from workbench.core.errors import InputError
from workbench.live import cases
from workbench.live.case_form import case_fields
from workbench.live.case_trial import answering_variants, tried, try_typed_case
from workbench.live.pasting import pasted_fields, pasted_rows, pasted_table
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.ui.open_case import live_case_view
from workbench.util.formatting import counted
from workbench.util.values import Json, shorten

_PREVIEWED_ROWS = 6


def new_case(session: Session) -> Json:
    state = session.editing
    inputs, outputs = case_fields(state.saved)
    names = [*inputs, *outputs, "expected", "tags", "priority", "id"]
    texts = {name: state.draft.new_case.get(name, "") for name in names}
    variants = len(answering_variants(session))
    judging = sum(len(grader.models) for grader in state.shown.graders or ())
    run = tried(session)
    return {
        "texts": texts | {"priority": texts["priority"] or "medium"},
        "is_empty": not any(texts[name].strip() for name in inputs),
        "variants": variants,
        "price": f"about {counted(variants * (1 + judging) * state.view.repeats, 'call')}",
        "answers": live_case_view(run, run.suite.cases[0].id)["answers"] if run else [],
    }


def type_new(session: Session, field: str, value: str) -> None:
    cases.type_new(session, field, value)


def paste_preview(session: Session, text: str, columns: list[str], has_header: bool | None) -> Json:
    """Show how pasted rows would be read. With no `columns`, their fields are guessed."""
    saved = session.editing.saved
    view: Json = {"fields": pasted_fields(saved), "header": [], "columns": [], "rows": []}
    view |= {"count": 0, "problem": ""}
    try:
        table = pasted_table(text, saved, has_header)
        view |= {
            "header": table.header,
            "columns": columns or table.columns,
            "rows": [[shorten(cell, 120) for cell in row] for row in table.rows[:_PREVIEWED_ROWS]],
            "count": len(table.rows),
        }
        pasted_rows(text, saved, view["columns"], has_header=has_header)
    except InputError as error:
        view["problem"] = as_sentence(str(error))
    return view


VIEWS = {"cases.new": new_case, "cases.paste_preview": paste_preview}
ACTIONS = {
    "cases.type_new": type_new,
    "cases.try_new": try_typed_case,
    "cases.add_new": cases.add_typed,
    "cases.paste": cases.paste,
}
