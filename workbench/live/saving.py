"""Between a session and its suite's files: following them, saving, and settling conflicts."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from workbench.core.errors import InputError
from workbench.live.draft import Draft
from workbench.live.grader_form import keyed
from workbench.live.messages import on_screen, worded_for_screen
from workbench.live.rebasing import discarded, insisted_on
from workbench.live.session import Session
from workbench.live.state import EarlierSuite, State, View
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite


def follow_files(session: Session) -> bool:
    """Read the suite again if its files or the picked ref have changed, and tell whether they had.

    It is cheap enough to call every second. While work is under way it does nothing.
    """
    session.background.deliver()
    state = session.state
    if session.busy or state.saved.path is None:
        return False
    commit = state.view.commit
    has_moved = commit is not None and not session.load_error and commit.has_moved()
    if not (has_moved or session.files.have_changed(state.saved)):
        return False
    _read_again(session, keep_functions=True)
    return True


def reload(session: Session) -> None:
    """Read the suite's files again, and its functions too, whose replies are then not reused."""
    session.check_idle()
    if session.state.saved.path is None:
        raise InputError("this suite was made in Python, so it has no file to reload.")
    _read_again(session, keep_functions=False)


def pick_commit(session: Session, ref: str, find: Callable[[str, Suite], EarlierSuite]) -> None:
    """Compare what may have changed with a git ref or, if that is empty, with none."""
    follow_files(session)
    saved = session.editing.saved
    with worded_for_screen(saved):
        session.pick(commit=find(ref, saved) if ref else None)


def save(session: Session) -> list[Path]:
    """Write the draft into the suite's files, and give those that were changed."""
    follow_files(session)
    session.check_ready()
    session.connect()
    state = session.state
    state.check_valid()
    meant = state.resolved.edits.applied_to(state.saved)
    session.files.note_functions(meant)
    with worded_for_screen(state.saved):
        written = save_edits(state.saved, state.resolved.edits)
        saved = session.files.read_again(meant)
    ids = {old.id: new.id for old, new in zip(meant.cases, saved.cases, strict=False)}
    session.after_save(ids)
    session.saved_files = written
    view = _with_commit_again(_view_after_save(state, saved), saved)
    session.reopen(saved, view, draft=Draft(new_case=state.draft.new_case))
    return written


def keep_mine(session: Session, part: str, key: str) -> None:
    """Settle the conflict of a draft's entry, which a Problem names, in favour of the draft."""
    state = session.editing
    conflicts = [(each.part, each.key) for each in state.resolved.problems if each.is_conflict]
    if (part, key) in conflicts:
        session.edit(insisted_on(state.draft, state.saved, part, key=key))


def discard(session: Session, part: str = "draft", key: str = "", field: str = "") -> None:
    """Drop the entry or the field that a Problem names or, by default, every edit."""
    session.edit(discarded(session.editing.draft, part, key, field=field))


def _read_again(session: Session, *, keep_functions: bool) -> None:
    old = session.state.saved
    view = session.state.view
    try:
        saved = session.files.read_again(old, keep_functions=keep_functions)
        session.load_error = ""
        session.reopen(saved, _with_commit_again(view, saved))
    except InputError as error:
        session.load_error = f"The suite no longer loads. {on_screen(error, old)}"
        session.notify()
    if view.commit and not session.state.view.commit:
        session.problem = f"Git no longer has {view.commit.ref}, so nothing is compared with it."
        session.notify()


def _with_commit_again(view: View, saved: Suite) -> View:
    """Give the picks with the commit that their ref names now, or with none if it names none."""
    if view.commit is None:
        return view
    try:
        return replace(view, commit=view.commit.again(saved))
    except InputError:
        return replace(view, commit=None)


def _view_after_save(state: State, saved: Suite) -> View:
    """Give the same picks. An edited grader has another key now, and an edit's column has gone."""
    keys = zip(state.resolved.graders, keyed(saved), strict=False)
    off = frozenset(new_key for old_key, new_key in keys if old_key in state.view.off)
    edit_of = state.resolved.edit_of
    hidden = state.view.hidden - {*edit_of, *edit_of.values()}
    return replace(state.view, off=off, hidden=hidden).with_names(edit_of)
