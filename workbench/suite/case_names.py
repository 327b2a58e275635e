"""How a case is named in a list or a sentence."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from workbench.conversations.turns import is_conversation, turns_in
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.util.values import is_blank, shorten


def title(case: Case) -> str:
    """What stands for a case in a list: its name, the last user turn of its chat, or its input."""
    talks = [case.fields["input"]] if "input" in case.fields else case.fields.values()
    for talk in () if case.name else filter(is_conversation, talks):
        with suppress(InputError, IndexError):
            return [turn.content for turn in turns_in(talk) if turn.role == "user"][-1]
    return case.name or case.input


def mention(case: Case) -> str:
    """A case in a sentence. An id that nobody typed says nothing, so its text goes with it.

    >>> mention(Case("late", {"id": "late"})), mention(Case("3f2a", {"input": "Where\\nis it?"}))
    ('late', '3f2a “Where is it?”')
    """
    if not is_blank(case.fields.get("id")):
        return case.id
    return f"{case.id} “{shorten(' '.join(title(case).split()), 40)}”"


def mentions(ids: Sequence[str], cases: Mapping[str, Case], most: int = 5) -> str:
    """The first few of these cases, and how many more there are."""
    named = [mention(cases[each]) if each in cases else each for each in ids[:most]]
    return ", ".join(named + ([f"{len(ids) - most:,} more"] if len(ids) > most else []))
