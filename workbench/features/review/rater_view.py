"""What a rater is shown of an output, in the form and in a sheet.

It has all that a judge sees. It has no variant's name, system prompt, time, cost or grade.
"""

from contextlib import suppress
from typing import NamedTuple

from workbench.conversations.turns import is_conversation, turns_in
from workbench.core.attachments import Attachment
from workbench.core.case import Case, inputs_of
from workbench.core.cell import Cell, attachments_of
from workbench.core.errors import InputError
from workbench.core.messages import Message
from workbench.core.transcript import lead_up, spelled, visible
from workbench.features.review.judge_view import judge_views
from workbench.graders.judge_base import input_after_history
from workbench.suite.suite import Suite, recorded_fields
from workbench.templating.prompts import earlier_turns
from workbench.util.values import as_text


class Criterion(NamedTuple):
    """What one judge checks, and the texts that it sees besides those of the `RaterView`."""

    label: str
    question: str
    texts: list[tuple[str, str]]


class RaterView(NamedTuple):
    """One output, with what led to it and what it is judged by."""

    history: list[Message]  # the case's earlier turns, unless `turns` starts with them
    inputs: list[tuple[str, str]]  # each field's name and text, unless there are `turns`
    turns: list[Message]  # the conversation before the output, with its tool calls
    expected: str
    output: str
    criteria: list[Criterion]
    files: list[Attachment]


def rater_view(cell: Cell, suite: Suite) -> RaterView:
    expected = as_text(cell.case.expected)
    output = cell.reply.shown if cell.reply else ""
    turns = _turns_before_output(cell)
    on_show = {cell.asked, expected, output, spelled([*turns, Message("assistant", output)])}
    on_show.update(turn.content for turn in turns)
    history = _history(cell.case, suite)
    on_show.add(input_after_history(cell.case, history))
    criteria = []
    files = _files_sent(cell, suite)
    for label, judge in judge_views(cell, suite).items():
        others = [(name, text) for name, text in judge.texts if text not in on_show]
        criteria.append(Criterion(label, judge.criteria, others))
        files += judge.files
    if spelled([turn for turn in history if turn.role != "system"]) in spelled(turns):
        history = []
    return RaterView(
        history=history,
        inputs=[] if turns else _inputs(cell.case, suite, history),
        turns=turns,
        expected=expected,
        output=output,
        criteria=criteria,
        files=list(dict.fromkeys(files)),
    )


def _turns_before_output(cell: Cell) -> list[Message]:
    """Give the messages that `Cell.asked` spells, where that is a conversation."""
    if cell.transcript is None or not lead_up(cell.transcript):
        return []
    messages = visible(cell.transcript)
    answers = [i for i, turn in enumerate(messages) if turn.role == "assistant" and turn.content]
    return messages[: answers[-1]] if answers else messages


def _history(case: Case, suite: Suite) -> list[Message]:
    """Give the earlier turns that any variant sends, so that they do not tell which answered."""
    for variant in suite.variants.values():
        with suppress(InputError):
            if turns := earlier_turns(variant, case):
                return turns
    return []


def _inputs(case: Case, suite: Suite, history: list[Message]) -> list[tuple[str, str]]:
    """Give the fields that `Case.input` is made of, less the history and recorded answers."""
    fields = inputs_of(case.fields, recorded_fields(suite))
    if "input" in fields:
        fields = {"input": fields["input"]}
    texts = [(name, as_text(value)) for name, value in fields.items() if not _is(value, history)]
    return [(name, text) for name, text in texts if text]


def _is(value: object, history: list[Message]) -> bool:
    with suppress(InputError):
        return is_conversation(value) and turns_in(value) == history
    return False


def _files_sent(cell: Cell, suite: Suite) -> list[Attachment]:
    with suppress(InputError):
        return attachments_of([cell]) or list(suite._attach.of(cell.case))
    return []
