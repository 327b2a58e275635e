"""One case with every variant's answer, as plain data for the workbench and for reports."""

from collections.abc import Collection
from contextlib import suppress

from workbench.conversations.turns import is_conversation, turns_in
from workbench.core.case import Case, inputs_of
from workbench.core.cell import Cell, GraderResult, attachments_of
from workbench.core.errors import InputError
from workbench.core.messages import with_calls
from workbench.core.reply import Reply
from workbench.core.transcript import Transcript
from workbench.results.matrix import CaseResult, Matrix
from workbench.results.views.trace_view import trace_view
from workbench.suite.case_names import title
from workbench.util.formatting import ago, decimal, dollars, duration, figure
from workbench.util.values import Json, as_text, shorten, to_json

BRIEF = 100  # characters of a text; at this, all but the answers and their reasons is left out
_LONGEST_TITLE = 110
_MOST_REPEATS = 50
_MOST_FIELDS = 200
_DETAILS_SHOWN_ELSEWHERE = ("fields", "label", "choice", "set", "similarity")  # the types of grader


def case_view(matrix: Matrix, case_id: str, longest: int, outputs: Collection[str]) -> Json:
    """Describe one case and its answers, with each text cut to `longest`.

    `outputs` are the fields that hold recorded answers.
    """
    case = matrix.cases[case_id]
    heading = shorten(" ".join(case_label(case, outputs).split()), _LONGEST_TITLE)
    badges = list(case.tags)
    if case.priority != "medium":
        badges.append(f"{case.priority} priority")
    inputs = [[name, shorten(text, longest)] for name, text in _inputs(case, outputs)]
    has_turns = any(name == "assistant" for name, _ in inputs)
    if not has_turns:
        inputs = [[name, text] for name, text in inputs if text.strip() != heading]
    cells = [column[case_id].typical for column in matrix.case_results.values()]
    return _without_blanks(
        id=case_id,
        title=heading,
        badges=badges,
        inputs=inputs,
        expected=shorten(as_text(case.expected), longest),
        has_files=bool(attachments_of(cells)),
        answers=[_answer(matrix, name, case_id, longest=longest) for name in matrix.case_results],
    )


def case_label(case: Case, outputs: Collection[str]) -> str:
    """Name a case by its input. Of several input fields, only the values are given."""
    name = title(case)
    if "input" in case.fields or name != case.input:
        return name
    return " · ".join(as_text(value) for value in inputs_of(case.fields, outputs).values())


def _inputs(case: Case, outputs: Collection[str]) -> list[tuple[str, str]]:
    """Give the name and text of each input field. A conversation has one for each turn."""
    texts = []
    for name, value in inputs_of(case.fields, outputs).items():
        turns = []
        if is_conversation(value):
            with suppress(InputError):
                turns = [
                    (turn.role, with_calls(turn.content, turn.tool_calls))
                    for turn in turns_in(value)
                ]
        texts += turns or [(name, as_text(value))]
    return [(name, text) for name, text in texts if text]


def _without_blanks(**parts: object) -> Json:
    """Leave out the keys with nothing to say, to keep reports small."""
    return {key: value for key, value in parts.items() if value}


def _answer(matrix: Matrix, name: str, case_id: str, longest: int) -> Json:
    result = matrix.case_results[name][case_id]
    cell = result.typical
    reply = cell.reply
    answer = _without_blanks(variant=name, baseline=matrix.is_baseline(name))
    if matrix.is_compared(name):
        answer["against"] = matrix.baseline_of(name)
    answer |= _without_blanks(
        status=result.status,
        change=matrix.against_baseline[name].get(case_id),
        unanswered=reply is None,
        output=reply and shorten(reply.shown, longest),
    )
    if cell.note:
        note = shorten(cell.note.text, max(longest, 2000))
        answer |= _without_blanks(note=note, label=cell.note.label)
    if longest <= BRIEF:
        return answer | _without_blanks(reason=shorten(cell.reason, longest))

    printed = shorten(cell.printed.text, longest) if cell.printed else ""
    if cell.transcript:
        answer |= _trace_of(cell.transcript, longest, has_answer=reply is not None)
    if reply is None:
        return answer | _without_blanks(reason=shorten(cell.reason, longest), printed=printed)
    if not cell.grader_results:  # else each of those has its own reason
        answer |= _without_blanks(reason=shorten(cell.reason, longest))
    if len(reply.shown) > longest:
        answer["cut"] = f"The start of {len(reply.shown):,} characters. An export has them all."
    answer |= _without_blanks(
        thinking=shorten(reply.thinking, longest),
        printed=printed,
        facts=_facts(reply, cell.transcript.first_token_ms if cell.transcript else None),
        took=_time_and_cost(reply),
        meant=shorten(cell.answer or "", 200) if _was_extracted(cell) else "",
        graders=[_grader_result(graded, min(longest, 2000)) for graded in cell.grader_results],
    )
    if len(result.cells) > 1:
        answer["tally"] = f"{result.passed} of {len(result.cells)} repeats pass"
        answer["repeats"] = _repeats(result, min(longest, 500))
    return answer


def _was_extracted(cell: Cell) -> bool:
    if cell.reply is None or cell.answer is None:
        return False
    return cell.answer.strip() != cell.reply.output.strip()


def _trace_of(transcript: Transcript, longest: int, *, has_answer: bool) -> Json:
    steps = trace_view(transcript, longest, has_answer=has_answer)
    is_only_the_answer = has_answer and len(steps) < 2
    age = transcript.age
    return _without_blanks(
        steps=[] if is_only_the_answer else steps,
        data=[[name, _whole_items(value, longest)] for name, value in transcript.data.items()],
        reused="" if age is None else f"Reused: the app gave this {ago(age)}.",
    )


def _whole_items(value: object, longest: int) -> str:
    """Give a value as text. A long list has its texts cut, so that it can still be read as JSON."""
    text = as_text(value)
    if len(text) > longest and isinstance(value, list):
        each = max(longest // len(value), 200)
        return to_json([shorten(as_text(item), each) for item in value[: longest // each + 1]])
    return shorten(text, longest)


def _time_and_cost(reply: Reply) -> str:
    parts = []
    if reply.latency_ms is not None:
        parts.append(duration(reply.latency_ms))
    if reply.cost:
        parts.append(dollars(reply.cost))
    return " · ".join(parts)


def _repeats(result: CaseResult, longest: int) -> list[list[str]]:
    """Give the status of each repeat, with its output or else the reason that it has none."""
    repeats = []
    for cell in result.cells[:_MOST_REPEATS]:
        text = cell.reply.shown if cell.reply else cell.reason
        repeats.append([cell.status, shorten(text, longest)])
    return repeats


def _facts(reply: Reply, first_token_ms: float | None) -> str:
    """Say in one line how a reply began and ended, its tokens, and which model gave it."""
    parts: list[str | None] = []
    if first_token_ms is not None:
        parts.append(f"first token after {duration(first_token_ms)}")
    if reply.finish != "complete":
        parts.append(reply.finish)
    if reply.input_tokens is not None:
        tokens_in = f"{reply.input_tokens} tokens in ({reply.cached_tokens or 0} cached)"
        parts.append(f"{tokens_in}, {reply.output_tokens} out")
    parts.append(reply.model)
    return " · ".join(part for part in parts if part)


def _grader_result(result: GraderResult, longest: int) -> Json:
    score = ""
    if result.score not in (None, 0, 1):  # the status says as much as those
        score = decimal(result.score)
    if not result.weight:
        score += " not counted"
    return _without_blanks(
        grader=result.grader,
        status=result.status,
        score=score,
        reason=shorten(result.reason, longest),
        more=shorten(_metrics_and_details(result), longest),
        fields=_field_rows(result),
    )


def _metrics_and_details(result: GraderResult) -> str:
    """Give a line with a grader's metrics, and the details that a user's own grader adds."""
    parts = [f"{name} {figure(value)}" for name, value in (result.metrics or {}).items()]
    if result.details and result.by == "rule" and result.kind not in _DETAILS_SHOWN_ELSEWHERE:
        details = {key: value for key, value in result.details.items() if key != "class"}
        if details:
            parts.append(to_json(details))
    return " · ".join(parts)


def _field_rows(result: GraderResult) -> list[list[str]]:
    if result.kind != "fields" or not result.details:
        return []
    rows = []
    for field in result.details.get("fields", [])[:_MOST_FIELDS]:
        expected = shorten(to_json(field["expected"]), 300)
        got = shorten(to_json(field["got"]), 300)
        rows.append([field["at"], field["status"], expected, got])
    return rows
