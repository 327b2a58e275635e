"""The workbench's widget, which shows a session and follows its files."""

import json
import time
import uuid
from asyncio import TimerHandle
from typing import Any

from IPython.display import DisplayHandle, display
from traitlets import Unicode

from workbench import features
from workbench.live.background import running_loop
from workbench.live.messages import on_screen
from workbench.live.saving import follow_files
from workbench.live.session import Session
from workbench.live.widget import Api, AppWidget, as_sentence
from workbench.results.run import Run, page_of
from workbench.ui import analysis, cases, graders, header, open_case, picks, prompts, results
from workbench.util.values import Json, digest

_PLACES = (header, picks, results, open_case, prompts, cases, graders, analysis)
_WATCH_EVERY = 1.0  # seconds between looks at the suite's files
_FIRST_PAINT = 0.05  # seconds for a reply to leave, before grading takes the processor
_SNAPSHOT_CELLS = 1000
_SNAPSHOT_DELAY = 1.0  # seconds of quiet before the static copy is drawn again
# With no kernel, the widget's output is only an error message.
_HIDE_DEAD_WIDGET = (
    "<style>.jp-OutputArea-child:has(+ .jp-OutputArea-child .wb-snapshot):not(:has(.wb))"
    "{display: none}</style>"
)


class Screen(AppWidget):
    """The live workbench. After it comes a static copy, for a notebook with no kernel."""

    snapshot = Unicode("{}").tag(sync=True)
    snapshot_class = Unicode().tag(sync=True)

    def __init__(self, session: Session) -> None:
        saved = session.state.saved
        super().__init__(
            "workbench",
            session,
            Api.of([*_PLACES, *features.modules("screen")]),
            identity=digest([saved.name, str(saved.path)]),
            lock=session.background.lock,
        )
        self.snapshot_class = f"wb-snapshot-{uuid.uuid4().hex}"
        self._session = session
        self._copy: Any = None
        self._copied: Run | None = None
        self._copy_timer: TimerHandle | None = None
        self._branch = header.branch(session)
        session.listeners.append(self._on_change)
        self._watch_files()

    def display(self) -> None:
        display(self)  # type: ignore[no-untyped-call]
        self._copy = DisplayHandle()  # type: ignore[no-untyped-call]
        self._copy.display(self._static_copy(), raw=True)

    def answer(self, request: Json) -> Json:
        """Answer the browser. A large matrix is graded only once its first rows have been sent."""
        session = self._session
        with session.background.lock:
            started = time.monotonic()
            reply = super().answer(request)
            if reply["views"] and not request["action"]:
                session.drawing_time = max(time.monotonic() - started, session.drawing_time / 2)
            if not session.loaded and (loop := running_loop()):
                loop.call_later(_FIRST_PAINT, self._load)
        return reply

    def _load(self) -> None:
        with self._session.background.lock:
            self._session.load(wait=False)

    def explain(self, error: Exception) -> str:
        return as_sentence(on_screen(super().explain(error), self._session.state.suite))

    def before_action(self) -> None:
        self._session.load()
        follow_files(self._session)

    def _on_change(self) -> None:
        self.changed()
        if self._copy_timer is not None:
            self._copy_timer.cancel()
        is_due = self._copy is not None and self._session.run is not self._copied
        if is_due and not self._session.busy and (loop := running_loop()):
            self._copy_timer = loop.call_later(_SNAPSHOT_DELAY, self._update_copy)

    def _watch_files(self) -> None:
        session = self._session
        loop = running_loop()
        if loop is None or session.replaced or session.state.saved.path is None:
            return
        loop.call_later(_WATCH_EVERY, self._watch_files)
        with session.background.lock:
            if session.loaded:
                follow_files(session)
            if (branch := header.branch(session)) != self._branch:
                self._branch = branch
                self.changed()

    def _static_copy(self) -> Json:
        run = self._session.run
        self._copied = run
        page = ""
        text = ""
        if self._session.loaded:
            page = page_of(run, _SNAPSHOT_CELLS, scripts=False) + _HIDE_DEAD_WIDGET
            text = repr(run)
        html = f'<div class="wb-snapshot {self.snapshot_class}">{page}</div>'
        return {"text/html": html, "text/plain": text}

    def _update_copy(self) -> None:
        with self._session.background.lock:
            data = self._static_copy()
            self._copy.update(data, raw=True)
            self.snapshot = json.dumps(data)
