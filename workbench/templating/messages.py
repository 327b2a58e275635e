"""Fills in a prompt's messages. Runs and `workbench.runtime` share it, so it needs no package."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING, NamedTuple

from workbench.conversations.turns import turns_in, user_has_said
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.templating.template import template
from workbench.util.values import as_text, fold

if TYPE_CHECKING:
    from workbench.core.variant import Syntax

# A system prompt is mostly the same for every case, so its message is built once.
_shared_message = lru_cache(maxsize=16)(Message)


class MessageTemplates(NamedTuple):
    """All that decides which messages a prompt sends for a case."""

    turns: tuple[Message, ...]  # the last one is the user turn
    syntax: Syntax = "plain"
    history_field: str | None = None
    has_own_user_turn: bool = False  # rather than the default one

    def render(self, case: Case, history: Sequence[Message]) -> tuple[Message, ...]:
        """Fill in the templates, around the earlier turns that the case holds.

        The leading system turns of both come first, then the prompt's other turns, then the
        case's, and last the prompt's user turn.
        """
        templates = self.turns
        if self.awaits_answer(case, history):  # so it has the user turn already
            templates = templates[:-1]
        rendered = [
            _shared_message(turn.role, template(turn.content, self.syntax).render(case))
            for turn in templates
        ]
        if not history:
            return tuple(rendered)
        before_user = rendered[: len(self.turns) - 1]
        user = rendered[len(before_user) :]
        return (
            *takewhile(_is_system, before_user),
            *takewhile(_is_system, history),
            *dropwhile(_is_system, before_user),
            *dropwhile(_is_system, history),
            *user,
        )

    def awaits_answer(self, case: Case, history: Sequence[Message]) -> bool:
        """Tell whether the model speaks right after the history, with no user turn between."""
        if not history:
            return False
        if history[-1].role != "tool":
            return history[-1].role == "user"
        if fold(self.history_field or "") == "input":
            return True
        asked = as_text(case.get("input")).strip()
        if not asked:
            return not self.has_own_user_turn
        return user_has_said(asked, history)


def read_history(turns: object, case: Case, field: str) -> list[Message]:
    """Read the turns from a field of a case. They are sent as they are, and never as templates."""
    try:
        return turns_in(turns)
    except InputError as error:
        raise case.place.error(f"in {field}, {error}") from None


def _is_system(turn: Message) -> bool:
    return turn.role == "system"
