"""The widget that holds one of the browser's apps, and answers it with views and actions.

A view is a function that gives plain data to draw. An action is a function that changes something.
Both take the app's state first, and then the browser's arguments by name. The other end is
`frontend/src/kernel/connection.ts`.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any, NamedTuple

from anywidget import AnyWidget
from traitlets import Unicode

from workbench.core.errors import WorkbenchError, describe
from workbench.results.views.html import TEMPLATES, bundle
from workbench.util.gc_pause import gc_paused
from workbench.util.secrets import Secrets
from workbench.util.values import Json, as_text, digest, shorten

_LONGEST_MESSAGE = 1000


class Api(NamedTuple):
    """The views and the actions of an app, by name."""

    views: Mapping[str, Callable[..., object]]
    actions: Mapping[str, Callable[..., object]]

    @classmethod
    def of(cls, modules: Iterable[ModuleType]) -> "Api":
        """Gather the `VIEWS` and `ACTIONS` of these modules."""
        views: dict[str, Callable[..., object]] = {}
        actions: dict[str, Callable[..., object]] = {}
        for module in modules:
            views |= getattr(module, "VIEWS", {})
            actions |= getattr(module, "ACTIONS", {})
        return cls(views, actions)


class AppWidget(AnyWidget):
    """One app in a notebook. `entry` names its file in `frontend/src/entries/widgets`.

    anywidget keeps one style sheet for each class, so each app has a subclass of its own.
    `identity` is the same for any widget that may take over what was typed in this one.
    """

    identity = Unicode().tag(sync=True)

    def __init__(
        self,
        entry: str,
        state: object,
        api: Api,
        *,
        identity: str,
        lock: AbstractContextManager[object],
    ) -> None:
        self._esm = bundle(f"{entry}.js")
        self._css = (TEMPLATES / "theme.css").read_text(encoding="utf-8") + bundle(f"{entry}.css")
        super().__init__(identity=identity)
        self._state = state
        self._api = api
        self._lock = lock
        self._revision = 0
        self._is_answering = False
        self._drawn: dict[str, Json] = {}  # the latest request's views, while nothing has changed
        self.on_msg(lambda _widget, request, _buffers: self.send(self.answer(request)))

    def changed(self) -> None:
        """Have the browser ask for its views again."""
        self._revision += 1
        self._drawn = {}
        if not self._is_answering:  # or else the reply says it
            self.send({"revision": self._revision})

    def answer(self, request: Json) -> Json:
        """Do a request's action, if it has one, and give the views that the browser lacks."""
        with self._lock:
            reply: Json = {"id": request["id"]}
            if action := request["action"]:
                reply["outcome"] = self._do(action["name"], action["args"])
            reply["views"] = {}
            drawn = {}
            for key, view in request["views"].items():
                call = json.dumps([view["name"], view["args"]])
                drawn[call] = self._drawn.get(call) or self._draw(view["name"], view["args"])
                if drawn[call]["digest"] != view["digest"]:
                    reply["views"][key] = drawn[call]
            self._drawn = drawn
            reply["revision"] = self._revision
            return reply

    def explain(self, error: Exception) -> str:
        """Put an error into the words that the screen shows."""
        return as_sentence(str(error) if isinstance(error, WorkbenchError) else describe(error))

    def before_action(self) -> None:
        """Bring the state up to date, if anything but an action can change it."""

    def _do(self, name: str, args: Mapping[str, Any]) -> Json:
        self._is_answering = True
        try:
            self.before_action()
            return {"ok": True, "value": self._api.actions[name](self._state, **args)}
        except Exception as error:  # otherwise it would reach only JupyterLab's log
            return {"ok": False, "problem": self.explain(error)}
        finally:
            self.changed()
            self._is_answering = False

    @gc_paused()
    def _draw(self, name: str, args: Mapping[str, Any]) -> Json:
        """Give a view as JSON text, which Jupyter need not walk. A missing feature's is null."""
        view = self._api.views.get(name)
        try:
            text = json.dumps(view and view(self._state, **args), default=as_text, allow_nan=False)
        except Exception as error:
            problem = self.explain(error)
            return {"digest": digest(problem), "problem": problem}
        return {"digest": str(hash(text)), "text": text}


def as_sentence(message: str) -> str:
    """Give a message as the screen shows it: short, with no key, and with a capital letter.

    A first word that may be a name keeps its case.

    >>> as_sentence("there is nothing to undo."), as_sentence("v2 is recorded.")
    ('There is nothing to undo.', 'v2 is recorded.')
    """
    text = shorten(Secrets().out_of(message), _LONGEST_MESSAGE)
    if text.partition(" ")[0].isalpha():
        return text[:1].upper() + text[1:]
    return text
