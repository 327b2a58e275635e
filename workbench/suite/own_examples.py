"""The cases that a prompt holds as its examples. Passing those shows nothing."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from workbench.core.case import Case, asking
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.templating.prompts import render_prompt

SHORTEST_LEAK = 16  # bytes; a shorter text can be in a prompt by chance


def own_examples(variant: Variant, cases: Iterable[Case], unread: Collection[str]) -> set[str]:
    """The ids of the cases that are an example turn of it, or whose inputs it quotes in full."""
    prompt = _evened(" ".join(turn.content for turn in variant.turns))
    asked = {_evened(turn.content) for turn in variant.turns[:-1] if turn.role == "user"}
    found = set()
    for case in cases:
        texts = asking(case, unread)
        is_telling = len("".join(texts).encode(errors="replace")) >= SHORTEST_LEAK
        if is_telling and all(text in prompt for text in texts):
            found.add(case.id)
        elif asked:
            with suppress(InputError):
                if _evened(case.input) in asked or _last_turn(variant, case) in asked:
                    found.add(case.id)
    return found


def _last_turn(variant: Variant, case: Case) -> str:
    return _evened(render_prompt(variant, case)[-1].content)


def _evened(text: str) -> str:
    return " ".join(text.casefold().split())
