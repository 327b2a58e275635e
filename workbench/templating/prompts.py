"""The messages that a variant sends for a case."""

from functools import partial

from workbench.conversations.logged_replies import logged_facts
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.messages import Message, shared_start
from workbench.core.model import Request
from workbench.core.transcript import Transcript
from workbench.core.variant import Variant
from workbench.templating.messages import MessageTemplates, read_history


def templates_of(variant: Variant) -> MessageTemplates:
    return MessageTemplates(
        turns=variant.turns,
        syntax=variant.syntax,
        history_field=variant.history,
        has_own_user_turn=variant.user is not None,
    )


def render_prompt(variant: Variant, case: Case) -> tuple[Message, ...]:
    """Fill in the variant's templates, around any earlier turns that the case holds."""
    history = earlier_turns(variant, case)
    try:
        return templates_of(variant).render(case, history)
    except InputError as error:
        raise variant.place.error(str(error)) from None


def earlier_turns(variant: Variant, case: Case) -> list[Message]:
    """Give the case's own conversation, which is sent as it is and never read as a template."""
    if variant.history:
        return read_history(case.get(variant.history), case, variant.history)
    if not variant.makes_calls:  # an output from a trace followed that trace's turns
        return read_history(logged_facts(case).get("history"), case, "metadata")
    return []


def history_awaits_answer(variant: Variant, case: Case) -> bool:
    """Tell whether the model speaks right after the case's history, with no user turn between."""
    return templates_of(variant).awaits_answer(case, earlier_turns(variant, case))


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
