"""The header's view and actions: what Run would take, the work under way, and Save."""

import time
from functools import lru_cache
from pathlib import Path

from workbench import features
from workbench.core.errors import InputError
from workbench.files.git import branch_of
from workbench.live import saving
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.suite.saving import changes_in, is_shared
from workbench.util.formatting import counted, dollars, listed
from workbench.util.values import Json

_BRANCH_EVERY = 5  # seconds between questions to git
_FEATURES = [module.__name__.split(".")[-2] for module in features.modules("screen")]


def header(session: Session) -> Json:
    state = session.editing
    progress = session.progress
    problems = [
        {
            "part": problem.part,
            "key": problem.key,
            "text": str(problem),
            "has_field": bool(problem.field),
            "is_conflict": problem.is_conflict,
            "on_disk": list(problem.on_disk),
        }
        for problem in state.resolved.problems
    ]
    return {
        "name": state.saved.name,
        "branch": branch(session),
        "has_file": state.saved.path is not None,
        "features": _FEATURES,
        "activity": session.activity if session.loaded else "load",
        "progress": {
            "done": progress.done,
            "total": progress.total,
            "text": _progress_text(session) if session.busy else "",
            "is_stopping": session.busy and session.stops > 0,
        },
        "blocked": why_blocked(session),
        "calls": session.needed.calls,
        "price": _price(session),
        "estimate": str(session.needed),
        "status": _status(session),
        "unsaved": str(state.draft),
        "cannot_save": _why_not_save(session),
        "can_undo": session.can_undo,
        "can_redo": session.can_redo,
        "problems": problems,
        "trouble": as_sentence(session.load_error or session.problem),
        "is_replaced": session.replaced,
    }


def branch(session: Session) -> str:
    saved = session.state.saved
    if saved.path is None:
        return ""
    return _branch_at(saved.folder, int(time.monotonic() // _BRANCH_EVERY))


@lru_cache(maxsize=8)
def _branch_at(folder: Path, _moment: int) -> str:
    return branch_of(folder)


def why_blocked(session: Session) -> str:
    """Say why no work can start, or give an empty text if it can."""
    if session.activity == "load" or not session.loaded:
        return "The stored answers are being graded."
    if session.busy:
        return "A run is under way. Wait for it, or stop it."
    return session.load_error


def _progress_text(session: Session) -> str:
    """Say how far the work has come. Whatever holds it up goes early, since room is short."""
    progress = session.progress
    if progress.stopping and progress.under_way:
        return f"Stopping: waiting for {counted(progress.under_way, 'call')} under way"
    parts = [f"{progress.done:,} of {progress.total:,}" if progress.total else "Starting"]
    parts.append(progress.delay())
    if progress.errors:
        parts.append(counted(progress.errors, "error"))
    parts.append(str(session.spent))
    return " · ".join(part for part in parts if part)


def _price(session: Session) -> str:
    needed = session.needed
    if not needed.calls:
        return ""
    calls = counted(needed.calls, "call")
    if needed.rough or needed.judge_calls:
        calls = f"~{calls}"
    if needed.cost is None:
        return f"{calls} · cost unknown"
    return f"{calls} · about {dollars(needed.cost)}" if needed.cost else calls


def _status(session: Session) -> str:
    parts = []
    if session.saved_files and not str(session.editing.draft):
        parts.append(f"Saved {listed([path.name for path in session.saved_files], most=3)}")
        saved = session.state.saved
        if shared := [path.name for path in session.saved_files if is_shared(saved, path)]:
            parts.append(f"Other suites may share {listed(shared, most=3)}")
    elif not (session.needed.calls or session.load_error):
        parts.append("Up to date")
    if spent := str(session.spent):
        parts.append(spent)
    return " · ".join(parts)


def _why_not_save(session: Session) -> str:
    state = session.editing
    if state.saved.path is None:
        return "This suite was made in Python, so it has no file."
    if not str(state.draft):
        return "There is nothing to save."
    for problem in state.resolved.problems:
        if not problem.needs_connect:
            return f"{problem} Fix or discard that edit first."
    return why_blocked(session)


def changes(session: Session) -> Json:
    """Give the lines that Save would change in each file, and any obstacle or warning."""
    state = session.editing
    if state.resolved.problems:
        return {"files": [], "problem": ""}
    try:
        files = changes_in(state.saved, state.resolved.edits)
    except InputError as error:
        return {"files": [], "problem": as_sentence(on_screen(error, state.saved))}
    shared = [name for name in files if is_shared(state.saved, state.saved.folder / name)]
    warning = ""
    if shared:
        warning = f"Other prompts and suites may use {listed(shared)}. If so, they change too."
    return {"files": list(files.items()), "problem": warning}


def save(session: Session) -> None:
    if str(session.editing.draft):
        saving.save(session)


VIEWS = {"header": header, "changes": changes}
ACTIONS = {
    "run": Session.start,
    "stop": Session.stop,
    "undo": Session.undo,
    "redo": Session.redo,
    "dismiss": Session.dismiss,
    "save": save,
    "reload": saving.reload,
    "keep_mine": saving.keep_mine,
    "discard": saving.discard,
    "discard_all": saving.discard,
}
