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

_FEW_EXAMPLES = 4
_MOST_LABELS = 100
_MOST_CHARACTERS = 20_000  # of all the example turns together
_LONGEST_FRAME = 30  # characters around the expected value, in an answer that is imitated


def example_proposals(
    current: Variant,
    cells: Sequence[Cell],
    *,
    spare: Sequence[Case],
    used: Collection[str],
    round_index: int,
) -> Iterator[Proposal]:
    """Propose examples of a few answers that the prompt misses, and one of every answer.

    `spare` cases are not scored, and so are preferred. `used` cases are examples already.
    Each round picks other answers and other cases.
    """
    failing = [cell.case for cell in cells if cell.status == "fail"]
    failing = _usable(failing, used)
    by_answer: dict[str, list[Case]] = {}
    for case in _usable(spare, used) + failing:
        by_answer.setdefault(as_text(case.expected), []).append(case)

    choices = {"with answers that it misses": _few_missed_answers(failing, round_index)}
    most_answers = min(_MOST_LABELS, len(spare) // 2)
    if _FEW_EXAMPLES < len(by_answer) <= most_answers and round_index < 2:
        choices["one for each expected answer"] = list(by_answer)

    for why, answers in choices.items():
        messages = list(current.messages)
        example_ids = []
        for answer in answers:
            cases = by_answer[answer]
            case = cases[round_index % len(cases)]
            if turns := _example_turns(current, case, cells):
                messages += turns
                example_ids.append(case.id)
        size = sum(len(message.content) for message in messages)
        if example_ids and size <= _MOST_CHARACTERS:
            yield Proposal(
                variant=current.edited(messages=tuple(messages)),
                kind="examples",
                reason=f"Add {counted(len(example_ids), 'example')}, {why}.",
                example_ids=tuple(example_ids),
            )


def _usable(cases: Sequence[Case], used: Collection[str]) -> list[Case]:
    return [case for case in cases if case.expected is not None and case.id not in used]


def _few_missed_answers(failing: Sequence[Case], round_index: int) -> list[str]:
    """A few of the failing cases' expected answers. Each round goes on where the last ended."""
    missed = list(dict.fromkeys(as_text(case.expected) for case in failing))
    if not missed:
        return []
    start = round_index * _FEW_EXAMPLES % len(missed)
    rotated = missed[start:] + missed[:start]
    return rotated[:_FEW_EXAMPLES]


def _example_turns(variant: Variant, case: Case, cells: Sequence[Cell]) -> list[Message]:
    """A case as a user turn and its answer, or no turns if its text would be read as a template."""
    if variant.turns[-1] in variant.messages[-1:]:  # `messages` holds the user turn itself
        return []
    question = render_prompt(variant, case)[-1]
    answer = Message("assistant", _example_answer(variant, case, cells))
    if _is_literal(question.content, variant, case) and _is_literal(answer.content, variant, case):
        return [question, answer]
    return []


def _is_literal(text: str, variant: Variant, case: Case) -> bool:
    """Whether a text stays the same when it is rendered as a template."""
    try:
        return template(text, variant.syntax).render(case) == text
    except InputError:
        return False


def _example_answer(variant: Variant, case: Case, cells: Sequence[Cell]) -> str:
    """The expected value, in the form of the shortest answer that passed."""
    expected = as_text(case.expected)
    if frame := _frame_of_passing_answers(cells):
        return expected.join(frame)
    keys = list(variant.params.get("schema", {}).get("properties", ()))
    if len(keys) == 1 and isinstance(case.expected, str):
        return to_json({keys[0]: expected})
    return expected


def _frame_of_passing_answers(cells: Sequence[Cell]) -> list[str] | None:
    """The texts before and after the expected value, in the shortest answer that adds little."""
    passing: list[tuple[str, str]] = []
    for cell in cells:
        if cell.status == "pass" and cell.reply and cell.case.expected is not None:
            passing.append((cell.reply.output, as_text(cell.case.expected)))
    for output, expected in sorted(passing, key=lambda pair: len(pair[0])):
        as_whole_words = rf"(?<!\w){re.escape(expected)}(?!\w)"
        frame = re.split(as_whole_words, output.strip(), flags=re.IGNORECASE)
        if len(frame) == 2 and len("".join(frame)) <= _LONGEST_FRAME:
            return frame
    return None
