"""Opening a suite again: the new view gets the draft, and joins any run that is under way."""

from pathlib import Path
from weakref import WeakValueDictionary

from workbench.core.options import CallOptions
from workbench.engine.settings import settings_in
from workbench.live.draft_file import draft_file
from workbench.live.memory import Memory
from workbench.live.session import Session
from workbench.suite.suite import Suite
from workbench.util.notebook import headless

_LATEST: WeakValueDictionary[Path, Session] = WeakValueDictionary()  # by the draft's file


def open_session(suite: Suite, options: CallOptions) -> Session:
    """Give a session on a suite. It replaces any earlier one, unless that is still busy."""
    settings = settings_in(suite.folder, options)
    if headless():  # a report is of what is saved
        return Session(suite, settings, file=None, memory=Memory())
    file = draft_file(suite, settings.folder)
    memory = Memory()
    earlier = _LATEST.get(file.path)
    if earlier is not None:
        with earlier.background.lock:
            earlier.background.deliver()
            if earlier.busy:
                return earlier
            earlier.replaced = True
            earlier.notify()
        memory = earlier.memory
    session = Session(suite, settings, file=file, memory=memory)
    if earlier is not None:
        session.results = earlier.results
    _LATEST[file.path] = session
    return session
