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
    settings = settings_in(suite.folder, options)
    if headless():  # a report is of what is saved
        return Session(suite, settings, None, Memory())
    identity = [suite.name, suite.path.name if suite.path else [*suite.variants, suite.cases[0].id]]
    file = settings.folder / "drafts" / f"{digest(identity)[:12]}.json"
    if (earlier := _LATEST.get(file)) is not None:
        with earlier.background.lock:
            earlier.background.deliver()
            if earlier.busy:
                return earlier
            earlier.replaced = True
            earlier.notify()
    session = _LATEST[file] = Session(
        suite, settings, file, earlier.memory if earlier else Memory()
    )
    return session
