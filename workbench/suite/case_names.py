"""How a case is named in a list or a sentence."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from workbench.conversations.turns import is_conversation, turns_in
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.util.values import is_blank, shorten


def title(case: Case) -> str:
    """Give what stands for a case in a list: its name, its chat's last user turn, or its input."""
    if case.name:
        return case.name
    values = [case.fields["input"]] if "input" in case.fields else case.fields.values()
    for conversation in filter(is_conversation, values):
        with suppress(InputError):
            user_turns = [turn for turn in turns_in(conversation) if turn.role == "user"]
            if user_turns:
                return user_turns[-1].content
    return case.input


def mention(case: Case) -> str:
    """Name a case in a sentence. An id that nobody typed says nothing, so its text goes with it.

    >>> mention(Case("late", {"id": "late"})), mention(Case("3f2a", {"input": "Where\\nis it?"}))
    ('late', '3f2a “Where is it?”')
    """
    if not is_blank(case.fields.get("id")):
        return case.id
    one_line = " ".join(title(case).split())
    return f"{case.id} “{shorten(one_line, 40)}”"


def mentions(ids: Sequence[str], cases: Mapping[str, Case], most: int = 5) -> str:
    """Name the first few of these cases, and say how many more there are."""
    parts = []
    for case_id in ids[:most]:
        if case_id in cases:
            parts.append(mention(cases[case_id]))
        else:
            parts.append(case_id)
    if len(ids) > most:
        parts.append(f"{len(ids) - most:,} more")
    return ", ".join(parts)
