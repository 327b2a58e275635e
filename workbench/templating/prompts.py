"""The messages that a variant sends for a case."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import dropwhile, takewhile

from workbench.conversations.logged_replies import logged_facts
from workbench.conversations.turns import turns_in, user_has_said
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.messages import Message, shared_start
from workbench.core.model import Request
from workbench.core.transcript import Transcript
from workbench.core.variant import Variant
from workbench.templating.template import template
from workbench.util.values import as_text, fold

# A system prompt is mostly the same for every case, so its message is built once.
_shared_message = lru_cache(maxsize=16)(Message)


def render_prompt(variant: Variant, case: Case) -> tuple[Message, ...]:
    """Fill in the variant's templates, around any earlier turns that the case holds.

    The leading system turns of both come first, then the variant's other turns, then the case's,
    and last the variant's user turn.
    """
    history = earlier_turns(variant, case)
    templates = variant.turns
    if _awaits_answer(history, variant, case):  # so it has the user turn already
        templates = templates[:-1]
    try:
        rendered = [
            _shared_message(turn.role, template(turn.content, variant.syntax).render(case))
            for turn in templates
        ]
    except InputError as error:
        raise variant.place.error(str(error)) from None
    if not history:
        return tuple(rendered)
    before_user = rendered[: len(variant.turns) - 1]
    user = rendered[len(before_user) :]
    return (
        *takewhile(_is_system, before_user),
        *takewhile(_is_system, history),
        *dropwhile(_is_system, before_user),
        *dropwhile(_is_system, history),
        *user,
    )


def earlier_turns(variant: Variant, case: Case) -> list[Message]:
    """Give the case's own conversation, which is sent as it is and never read as a template."""
    if variant.history:
        turns = case.get(variant.history)
    elif not variant.makes_calls:  # an output from a trace followed that trace's turns
        turns = logged_facts(case).get("history")
    else:
        return []
    try:
        return turns_in(turns)
    except InputError as error:
        raise case.place.error(f"in {variant.history or 'metadata'}, {error}") from None


def history_awaits_answer(variant: Variant, case: Case) -> bool:
    """Tell whether the model speaks right after the case's history, with no user turn between."""
    return _awaits_answer(earlier_turns(variant, case), variant, case)


def _awaits_answer(history: Sequence[Message], variant: Variant, case: Case) -> bool:
    if not history:
        return False
    if history[-1].role != "tool":
        return history[-1].role == "user"
    if fold(variant.history or "") == "input":
        return True
    asked = as_text(case.get("input")).strip()
    if not asked:
        return variant.user is None
    return user_has_said(asked, history)


def request_for(variant: Variant, case: Case) -> Request:
    """Build the request that a variant makes for a case."""
    assert variant.model is not None, "a recorded variant makes no request"
    messages = render_prompt(variant, case)
    if "cache_control" not in variant.params:
        return Request(variant.model, messages, variant.params)
    shared = shared_start(messages[:-1], variant.turns)
    return Request(variant.model, messages, variant.params, shared=shared)


def transcript_of(cell: Cell, variant: Variant) -> Transcript | None:
    """Give a cell's transcript. One of just a prompt and a reply is not kept, and is made here."""
    if cell.transcript or cell.reply is None:
        return cell.answer_transcript
    prompt = partial(render_prompt, variant, cell.case)
    return Transcript(cell.reply, prompt, calls_known=variant.makes_calls)


def _is_system(turn: Message) -> bool:
    return turn.role == "system"
