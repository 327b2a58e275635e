"""Between a session and its suite's files: reloading, saving, and edits that no file could take."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.variant import AppVariant
from workbench.files.text import fingerprint
from workbench.live.draft import Draft
from workbench.live.draft_validation import resolve
from workbench.live.editing import with_expected, with_typed_case
from workbench.live.grader_form import keyed
from workbench.live.session import Session
from workbench.live.state import EarlierSuite
from workbench.suite.edits import Edits
from workbench.suite.saving import changes_in, save_edits
from workbench.suite.suite import Suite, altered, load


def reload(session: Session) -> None:
    """Read the suite's files again, and keep the draft."""
    session.reopen(_from_disk(session.state.saved))


def pick_commit(session: Session, ref: str, find: Callable[[str, Suite], EarlierSuite]) -> None:
    """Compare what may have changed with a git ref. The files are read again, as git would."""
    reload(session)
    session.pick(commit=find(ref, session.state.saved))


def planned_changes(session: Session) -> dict[str, list[str]] | None:
    """Say what Save would do to each file as it is now, or give None if the draft has problems."""
    _catch_up(session)
    if session.state.resolved.problems:
        return None
    return changes_in(session.state.saved, session.state.resolved.edits)


def save(session: Session) -> list[Path]:
    """Write the draft into the suite's files, and give those that were written."""
    _catch_up(session)
    session.check_ready()
    state = session.state
    written = save_edits(state.saved, state.resolved.edits)
    saved = _with_functions_of(state.suite, _from_disk(state.saved))
    # Saving gives an edited grader another key, under which it has to stay switched off.
    keys = zip(state.resolved.graders, keyed(saved), strict=True)
    off = frozenset(new_key for old_key, new_key in keys if old_key in state.view.off)
    session.reopen(saved, clean=True, off=off)
    if state.draft.new_case:
        session.edit(Draft(new_case=state.draft.new_case))
    return written


def set_expected(session: Session, case_id: str, text: str | None) -> None:
    """Set a case's expected value or, if the text is None, remove the case.

    Raises InputError at once if the case's file could not take that.
    """
    _catch_up(session, only_if_changed=True)
    state = session.state
    if not any(case.id == case_id for case in state.suite.cases):
        raise InputError("that case has changed on disk. Pick it again.")
    _edit_if_savable(session, with_expected(state.draft, state.saved, case_id, text=text))


def add_case(session: Session) -> str:
    """Add the case in the form, and give its id. Raises InputError at once if it does not fit."""
    _catch_up(session, only_if_changed=True)
    draft, case_id = with_typed_case(session.state.draft, session.state.saved)
    for problem in resolve(draft, session.state.saved).problems:
        if problem.part == "added" and problem.key == case_id:
            raise InputError(problem.message)
    _edit_if_savable(session, draft)
    return case_id


def _edit_if_savable(session: Session, draft: Draft) -> None:
    """Make this the session's draft, unless a trial of saving its cases raises InputError."""
    saved = session.state.saved
    if saved.path is not None:
        edits = resolve(draft, saved).edits
        case_edits = Edits(expected=edits.expected, cases=edits.cases, removed=edits.removed)
        save_edits(saved, case_edits, for_real=False)
    session.edit(draft)


def _catch_up(session: Session, *, only_if_changed: bool = False) -> None:
    """Read the suite's files again, if it has any, and keep the functions that are loaded."""
    saved = session.state.saved
    if saved.path is None:
        return
    if only_if_changed and not _files_have_changed(saved):
        return
    session.reopen(_with_functions_of(saved, _from_disk(saved)))


def _files_have_changed(saved: Suite) -> bool:
    return any(fingerprint(path) != known for path, known in saved._sources.items())


def _from_disk(saved: Suite) -> Suite:
    if saved.path is None:
        raise InputError("this suite was made in Python, so it has no file to reload.")
    return load(saved.path)


def _with_functions_of(old: Suite, new: Suite) -> Suite:
    """Give the new suite with the functions that the old has loaded, and so with their replies."""
    models = {
        str(variant.model): variant.model for variant in old.variants.values() if variant.model
    }
    variants = {}
    for name, variant in new.variants.items():
        if variant.model and variant.model.function:
            variant = variant.edited(model=models.get(str(variant.model), variant.model))
        before = old.variants.get(name)
        if (
            isinstance(variant, AppVariant)
            and isinstance(before, AppVariant)
            and before.app == variant.app
        ):
            variant = replace(variant, app=before.app)
        variants[name] = variant
    return altered(new, variants=variants)
