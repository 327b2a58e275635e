"""Conversations whose state an HTTP app keeps, by `{{ session }}` or by what it has us `carry`.

Such a conversation is either replayed whole from the store, or held from its first turn. The
service may have forgotten a stored turn's session, or have taken it further.
"""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from workbench.backends.app import AppRequest
from workbench.backends.errors import CallError
from workbench.core.reply import Sample
from workbench.core.variant import Syntax
from workbench.templating.template import template
from workbench.util.values import Json, fold

SESSION = "session"  # its name in a template, and in an answer's details


@dataclass(frozen=True)
class AppSession:
    """One conversation with a service. What it has `carried` may be secret, and is never stored."""

    id: str
    carried: Json | None = None  # None if the conversation comes from the store

    @classmethod
    def new(cls) -> "AppSession":
        return cls(str(uuid.uuid4()), {})

    def after(self, found: Json) -> "AppSession":
        """The session after a response. A value that this lacks stays as it was."""
        given = {name: value for name, value in found.items() if value is not None}
        return replace(self, carried=(self.carried or {}) | given)


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionRequest(AppRequest):
    """A call of an HTTP app that keeps state.

    Its `inputs`, which are hashed, have stand-ins for the values that differ in each run.
    `inputs_in` gives those to send.
    """

    session: AppSession | None  # None in the first turn, each try of which begins a new one
    inputs_in: Callable[[AppSession], Json]
    sessions: "AppSessions"


class AppSessions:
    """The sessions in which the service has just answered, each until its cell takes it up."""

    def __init__(self) -> None:
        self._answered: dict[str, AppSession] = {}

    def keep(self, session: AppSession) -> None:
        self._answered[session.id] = session

    def take(self, sample: Sample) -> AppSession | None:
        """The session of an answer, or None if its app keeps no state."""
        session_id = (sample.app_details or {}).get(SESSION)
        if session_id is None:
            return None
        if sample.cached:
            return AppSession(session_id)
        return self._answered.pop(session_id, AppSession(session_id))


def check_carried(session: AppSession | None, settings: Json) -> None:
    """Raise CallError if the next turn would go without a value, and so begin a new talk."""
    if session is None or session.carried is None:
        return
    for name, path in settings.get("carry", {}).items():
        if name not in session.carried:
            raise CallError(
                f"the next turn needs {name!r} from `carry`, but no response had a value at "
                f"{path}. If the value is optional, write {path} || ''"
            )


def uses_session(settings: Json, syntax: Syntax) -> bool:
    """Whether an HTTP app's templates name `session`."""
    for text in _texts_in([settings["url"], settings["headers"], settings["json"]]):
        parsed = template(text, syntax)
        if SESSION in map(fold, parsed.required | parsed.optional):
            return True
    return False


def _texts_in(tree: object) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, dict):
        yield from _texts_in(list(tree.values()))
    elif isinstance(tree, list):
        for item in tree:
            yield from _texts_in(item)
