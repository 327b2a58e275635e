"""Opening a suite again: the new view gets the draft, and joins any run that is under way."""

from pathlib import Path
from weakref import WeakValueDictionary

from workbench.core.options import CallOptions
from workbench.engine.settings import settings_in
from workbench.live.memory import Memory
from workbench.live.session import Session
from workbench.suite.suite import Suite
from workbench.util.notebook import headless
from workbench.util.values import digest

_LATEST: WeakValueDictionary[Path, Session] = WeakValueDictionary()  # by the draft's file


def open_session(suite: Suite, options: CallOptions) -> Session:
    """Give a session on a suite. It replaces any earlier one, unless that is still busy."""
    settings = settings_in(suite.folder, options)
    if headless():  # a report is of what is saved
        return Session(suite, settings, file=None, memory=Memory())
    file = settings.folder / "drafts" / _draft_file_name(suite)
    memory = Memory()
    earlier = _LATEST.get(file)
    if earlier is not None:
        with earlier.background.lock:
            earlier.background.deliver()
            if earlier.busy:
                return earlier
            earlier.replaced = True
            earlier.notify()
        memory = earlier.memory
    session = Session(suite, settings, file=file, memory=memory)
    _LATEST[file] = session
    return session


def _draft_file_name(suite: Suite) -> str:
    """Name a draft after its suite's file or, with none, after its variants and first case."""
    origin = suite.path.name if suite.path else [*suite.variants, suite.cases[0].id]
    return f"{digest([suite.name, origin])[:12]}.json"
