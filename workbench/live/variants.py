"""What a user can do to a session's variants. Each is named as the screen names it."""

import re
import uuid
from typing import Any, Literal, NamedTuple

from workbench.core.errors import InputError, suggest
from workbench.core.variant import Variant
from workbench.live.draft import Touched, VariantForm
from workbench.live.merging import onto
from workbench.live.problems import Problem
from workbench.live.rebasing import free_name, taken_names
from workbench.live.session import Session
from workbench.live.state import State
from workbench.live.variant_form import fields_of
from workbench.live.variant_validation import entry_versions, source_of
from workbench.suite.changed_variants import EDITED, axes_in_name, entry_name, under_entry
from workbench.util.values import Json

_NAME = re.compile(r"\w(?:[\w .+-]{0,58}[\w+-])?")  # which suits a file, and a sweep's columns


class VariantPage(NamedTuple):
    """All that the form of one variant shows. A swept prompt has one for each column."""

    name: str
    kind: Literal["saved", "edited", "new", "recorded"]
    key: str  # in the draft, as its problems have it
    fields: Json  # with what was typed
    started_from: Json  # each field's saved value, as it was when the typing began
    source: str  # the saved variant that it is, or was made from
    column: str | None  # of what was typed; None while that is not valid
    problems: list[Problem]


def pages(state: State) -> dict[str, VariantPage]:
    """Give the form of every variant, valid or not, by name. An edit is on its variant's page."""
    draft = state.draft
    edits = state.resolved.edits
    columns = {saved: column for column, saved in state.resolved.edit_of.items()}
    found = {}
    for variant in state.saved.variants.values():
        entry = entry_name(variant)
        if entry not in edits.removed_variants:
            name = under_entry(variant, edits.renamed.get(entry, entry)).name
            page = _page(state, entry, variant, name=name)
            is_unchanged = not page.problems and entry not in edits.changed
            found[name] = page._replace(column=name if is_unchanged else columns.get(name))
    for key, form in draft.variants.items():
        source = source_of(form, state.saved)
        if form.name or source is None:
            name = form.name or key
            column = name if name in edits.variants else None
            found[name] = _page(state, key, source, name=name)._replace(column=column)
    return found


def page_of(state: State, name: str) -> VariantPage:
    """Give a variant's form. The column of an edit stands for the variant that it edits."""
    known = pages(state)
    page = known.get(name) or known.get(state.resolved.edit_of.get(name, name.removesuffix(EDITED)))
    if page is None:
        raise InputError(f"there is no variant {name!r}. {suggest(name, known)}")
    return page


def in_form(session: Session, name: str) -> Variant:
    """Give the variant that a form shows, with its unsaved edits."""
    column = page_of(session.editing, name).column
    if column is None:
        raise InputError("this variant has an edit that is not valid. Fix or discard it first.")
    return session.editing.suite.variant(column)


def _page(state: State, key: str, source: Variant | None, *, name: str) -> VariantPage:
    form = state.draft.variants.get(key)
    saved = fields_of(source) if source else {}
    typed = form.typed if form else {}
    if form and source and form.source != source.name:
        typed = _on_other_column(form, saved, state)
    kind: Any = "saved" if saved else "recorded"
    if form:
        kind = "new" if form.name else "edited"
    problems = [each for each in state.resolved.problems if each.part == "variants"]
    return VariantPage(
        name,
        kind,
        key,
        fields=saved | {field: touched.now for field, touched in typed.items()},
        started_from=saved | {field: touched.was for field, touched in typed.items()},
        source=source.name if source else "",
        column=None,
        problems=[problem for problem in problems if problem.key == key],
    )


def _on_other_column(form: VariantForm, fields: Json, state: State) -> dict[str, Touched]:
    """Carry an edit to another column of a swept prompt. A conflict with the disk stays one."""
    source = source_of(form, state.saved)
    own = fields_of(source) if source else {}
    fitting = {field: each for field, each in form.typed.items() if each.was == own.get(field)}
    others = {field: each for field, each in form.typed.items() if field not in fitting}
    return others | onto(fitting, fields, insist=True)


def _form(state: State, page: VariantPage) -> VariantForm:
    """Give the draft's form for a page, or an empty one."""
    if page.kind == "recorded":
        raise InputError(f"{page.name} holds recorded answers, so it has no prompt to edit.")
    form = state.draft.variants.get(page.key)
    if form and not page.source:
        return form
    typed = {
        field: Touched(was=page.started_from[field], now=value)
        for field, value in page.fields.items()
        if value != page.started_from[field]
    }
    source = state.saved.variant(page.source)
    form = form or VariantForm(id=_new_id(), source="", version="")
    return form.but(source=source.name, version=source.version, typed=typed)


def _new_id() -> str:
    return uuid.uuid4().hex[:12]


def set_field(
    session: Session,
    name: str,
    field: str,
    value: object,
    *,
    started_from: object = None,
    box: str | None = None,
) -> None:
    """Type in one field of a variant. `messages` and replacements are lists of pairs.

    A browser that holds on to a field gives `started_from`, as the page had it when the field was
    last filled from there. A change on disk since then is merged, and not typed over.

    Where a form has several text boxes for one field, `box` names the one that was typed in. An
    empty name makes the change a step of its own to undo.
    """
    state = session.editing
    page = page_of(state, name)
    form = _form(state, page)
    if field not in page.fields:
        raise InputError(f"{page.name} has no {field}.")
    was = page.started_from[field] if started_from is None else started_from
    form = form.but(typed=form.typed | {field: Touched(was=was, now=value)})
    if field == "messages":
        box = _turn_typed_in(page.fields[field], value)
    elif box is None:
        box = field
    session.edit(state.draft.put("variants", page.key, form), box and f"{page.key} {box}")


def _turn_typed_in(old: Any, new: Any) -> str:
    """Name the one example turn whose text has changed. Any other change is a step of its own."""
    if [role for role, _ in old] != [role for role, _ in new]:
        return ""
    changed = [number for number, turn in enumerate(new) if list(turn) != old[number]]
    return f"turn {changed[0]}" if len(changed) == 1 else ""


def add_copy(session: Session, source: str, name: str = "", *, like: Variant | None = None) -> str:
    """Add a copy of a variant as its form stands, or with the fields of `like`. Gives its name."""
    state = session.editing
    page = page_of(state, source)
    if like:
        page = page._replace(fields=page.fields | fields_of(like))
    name = _checked_name(name, state) if name else free_name(state.draft, state.saved)
    form = _form(state, page).but(id=_new_id(), name=name)
    session.edit(state.draft.put("variants", f"new {form.id}", form))
    return name


def keep_as_new(session: Session, edited: str, name: str) -> str:
    """Turn an edit into a new variant, and leave the saved one as it is. Gives the new name."""
    state = session.editing
    page = page_of(state, edited)
    if page.kind != "edited" or not page.source:
        raise InputError(f"{page.name} has no edit to keep.")
    form = _form(state, page)
    column_key = form.id + axes_in_name(state.saved.variant(page.source))
    form = form.but(id=column_key, name=_checked_name(name, state))
    draft = state.draft.put("variants", page.key, None)
    session.edit(draft.put("variants", f"new {form.id}", form))
    return form.name


def rename(session: Session, name: str, new_name: str) -> None:
    """Give a variant another name. In a sweep, that is the name of the column's prompt."""
    state = session.editing
    draft = state.draft
    page = page_of(state, name)
    if page.kind == "new":
        form = draft.variants[page.key]
        form = form.but(name=_checked_name(new_name, state, own=form.name))
        session.edit(draft.put("variants", page.key, form))
        return
    own = draft.renamed.get(page.key, page.key)
    if new_name == page.key:  # which it may have, whatever its form
        _check_is_free(new_name, state, own)
    else:
        new_name = _checked_name(new_name, state, own)
    session.edit(draft.put("renamed", page.key, None if new_name == page.key else new_name))


def remove(session: Session, name: str) -> None:
    """Remove a variant, with any edit of it. In a sweep, its prompt's other columns go too."""
    state = session.editing
    page = page_of(state, name)
    if all(other.key == page.key for other in pages(state).values()):
        raise InputError("a suite needs a variant. Add another before you remove this one.")
    draft = state.draft.put("variants", page.key, None).put("renamed", page.key, None)
    session.edit(draft.put("removed", page.key, entry_versions(state.saved).get(page.key)))


def discard_edit(session: Session, name: str) -> None:
    """Drop what was typed in a saved variant, or drop a new one."""
    state = session.editing
    session.edit(state.draft.put("variants", page_of(state, name).key, None))


def connect(session: Session, name: str) -> None:
    """Start or contact the MCP servers that are typed in a variant's tools."""
    session.connect(page_of(session.editing, name).key)


def make_baseline(session: Session, name: str) -> None:
    """Make a variant the suite's baseline, and let go of any that is only picked on screen."""
    page = page_of(session.editing, name)
    draft = session.editing.draft
    session.edit(draft.but(baseline=page.key if page.kind == "new" else page.source))
    session.pick(baseline=None, hidden=session.editing.view.hidden - {page.name})


def _checked_name(name: str, state: State, own: str = "") -> str:
    name = name.strip()
    if not _NAME.fullmatch(name) or name.lower() == "readme":
        raise InputError(
            f"{name!r} cannot be a variant's name. Use letters, digits, spaces and dashes, "
            "as in polite-2."
        )
    _check_is_free(name, state, own)
    return name


def _check_is_free(name: str, state: State, own: str) -> None:
    taken = taken_names(state.draft, state.saved)
    taken += [form.name for form in state.draft.variants.values()]
    if name.casefold() in {other.casefold() for other in taken if other != own}:
        raise InputError(f"another variant is named {name}. Choose another name.")
