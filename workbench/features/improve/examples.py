"""Proposals that add dev cases to the prompt as example turns. They need no writer."""

import re
from collections.abc import Collection, Iterator, Sequence

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.variant import Variant
from workbench.features.improve.writer import Proposal
from workbench.templating.prompts import render_prompt
from workbench.templating.template import template
from workbench.util.formatting import counted
from workbench.util.values import as_text, to_json

_FEW, _MOST_LABELS, _LONGEST = 4, 100, 20_000  # examples; labels; characters of them all


def with_examples(
    current: Variant, cells: Sequence[Cell], spare: Sequence[Case], used: Collection[str], turn: int
) -> Iterator[tuple[Proposal, list[str]]]:
    """Each with the ids of its examples. `spare` cases are not scored, and so are preferred."""
    failing = [cell.case for cell in cells if cell.status == "fail" and cell.case.id not in used]
    by_answer: dict[str, list[Case]] = {}
    for case in (*spare, *failing):
        if case.expected is not None and case.id not in used:
            by_answer.setdefault(as_text(case.expected), []).append(case)
    missed = list(
        dict.fromkeys(as_text(case.expected) for case in failing if case.expected is not None)
    )
    few = (missed * 2)[turn * _FEW % (len(missed) or 1) :][: min(_FEW, len(missed))]
    choices = {"with answers that it misses": few}
    if _FEW < len(by_answer) <= min(_MOST_LABELS, len(spare) // 2) and turn < 2:
        choices["one for each expected answer"] = list(by_answer)
    for why, answers in choices.items():
        turns: dict[str, list[Message]] = {}
        for own in map(by_answer.__getitem__, answers):
            pair = _turns(current, case := own[turn % len(own)], cells)
            turns |= {case.id: pair} if pair else {}
        messages = (*current.messages, *(message for pair in turns.values() for message in pair))
        if turns and sum(len(message.content) for message in messages) <= _LONGEST:
            reason = f"Add {counted(len(turns), 'example')}, {why}."
            yield Proposal(current.edited(messages=messages), "examples", reason), list(turns)


def _turns(variant: Variant, case: Case, cells: Sequence[Cell]) -> list[Message]:
    """Empty where a case's text would be read as a template."""
    if variant.turns[-1] in variant.messages[-1:]:  # which hold the user turn themselves
        return []
    turns = [render_prompt(variant, case)[-1], Message("assistant", _answer(variant, case, cells))]
    try:
        return turns * all(
            template(turn.content, variant.syntax).render(case) == turn.content for turn in turns
        )
    except InputError:
        return []


def _answer(variant: Variant, case: Case, cells: Sequence[Cell]) -> str:
    """The expected value, in the form of the shortest answer that passed."""
    expected = as_text(case.expected)
    passing = (c for c in cells if c.status == "pass" and c.reply and c.case.expected is not None)
    for cell in sorted(passing, key=lambda c: len(c.reply.output if c.reply else "")):
        assert cell.reply is not None
        pattern = rf"(?<!\w){re.escape(as_text(cell.case.expected))}(?!\w)"
        around = re.split(pattern, cell.reply.output.strip(), flags=re.IGNORECASE)
        if len(around) == 2 and len("".join(around)) <= 30:
            return expected.join(around)
    keys = list(variant.params.get("schema", {}).get("properties", ()))
    return (
        to_json({keys[0]: expected})
        if len(keys) == 1 and isinstance(case.expected, str)
        else expected
    )
