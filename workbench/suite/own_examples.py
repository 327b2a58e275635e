"""The cases that a prompt holds as its examples. Passing those shows nothing."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from workbench.core.case import Case, normalised_inputs
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.templating.prompts import render_prompt

SHORTEST_LEAK = 16  # bytes; a shorter text can be in a prompt by chance


def own_examples(variant: Variant, cases: Iterable[Case], unread: Collection[str]) -> set[str]:
    """Give the ids of the cases that are example turns of a variant, or that it quotes in full.

    `unread` names the fields that no variant sends.
    """
    prompt = _normalised(" ".join(turn.content for turn in variant.turns))
    example_turns = {
        _normalised(turn.content) for turn in variant.turns[:-1] if turn.role == "user"
    }
    return {
        case.id
        for case in cases
        if _is_quoted(case, prompt, unread) or _is_example_turn(case, variant, example_turns)
    }


def _is_quoted(case: Case, prompt: str, unread: Collection[str]) -> bool:
    inputs = normalised_inputs(case, unread)
    size = len("".join(inputs).encode(errors="replace"))
    return size >= SHORTEST_LEAK and all(text in prompt for text in inputs)


def _is_example_turn(case: Case, variant: Variant, example_turns: set[str]) -> bool:
    if not example_turns:
        return False
    with suppress(InputError):
        if _normalised(case.input) in example_turns:
            return True
        last_turn = render_prompt(variant, case)[-1]
        return _normalised(last_turn.content) in example_turns
    return False


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split())
