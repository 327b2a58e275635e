"""One case with every variant's answer, as plain data for the one renderer."""

from workbench.core.cell import Cell, GraderResult
from workbench.core.reply import Reply
from workbench.results.matrix import CaseResult, Matrix
from workbench.results.views.conversation import parting
from workbench.results.views.html import render
from workbench.util.formatting import decimal, dollars, figure
from workbench.util.values import Json, as_text, shorten, to_json

BRIEF = 100  # characters of a text; at this, all but the answers and their reasons is left out
_MOST_REPEATS = 50
_MOST_FIELDS = 200
_DETAILS_SHOWN_ELSEWHERE = ("fields", "label", "choice", "set")  # the types of grader


def case_view(matrix: Matrix, case_id: str, longest: int) -> Json:
    """Describe one case and its answers, with each text cut to `longest`."""
    case = matrix.cases[case_id]
    about = [case.name, ", ".join(case.tags)]
    if case.priority != "medium":
        about.append(f"{case.priority} priority")
    return _without_blanks(
        id=case_id,
        about=" · ".join(part for part in about if part),
        input=shorten(case.input, longest),
        expected=shorten(as_text(case.expected), longest),
        answers=[_answer(matrix, name, case_id, longest=longest) for name in matrix.case_results],
    )


def _without_blanks(**parts: object) -> Json:
    """Leave out the keys with nothing to say, to keep reports small."""
    return {key: value for key, value in parts.items() if value}


def _answer(matrix: Matrix, name: str, case_id: str, longest: int) -> Json:
    result = matrix.case_results[name][case_id]
    cell = result.typical
    reply = cell.reply
    answer = _without_blanks(variant=name, baseline=matrix.is_baseline(name))
    if matrix.baseline_of(name) != matrix.baseline:
        answer |= _without_blanks(against=matrix.baseline_of(name))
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
    if reply is None:
        return answer | _without_blanks(reason=shorten(cell.reason, longest), printed=printed)
    if not cell.grader_results:  # else each of those has its own reason
        answer |= _without_blanks(reason=shorten(cell.reason, longest))
    if len(reply.shown) > longest:
        answer["cut"] = f"The start of {len(reply.shown):,} characters. All of it is in run.cells."
    answer |= _without_blanks(
        thinking=shorten(reply.thinking, longest),
        printed=printed,
        facts=_facts(reply),
        marks=[_grader_result(graded, min(longest, 2000)) for graded in cell.grader_results],
    )
    if len(result.cells) > 1:
        answer["tally"] = f"{result.passed} of {len(result.cells)} repeats pass"
        answer["repeats"] = _repeats(result, min(longest, 500))
    return answer | _without_blanks(talk=_conversation_html(matrix, cell, longest))


def _repeats(result: CaseResult, longest: int) -> list[list[str]]:
    """Give the status of each repeat, with its output or else the reason that it has none."""
    repeats = []
    for cell in result.cells[:_MOST_REPEATS]:
        text = cell.reply.shown if cell.reply else cell.reason
        repeats.append([cell.status, shorten(text, longest)])
    return repeats


def _facts(reply: Reply) -> str:
    """Say in one line how a reply ended, what it took, and which model gave it."""
    parts: list[str | None] = []
    if reply.finish != "complete":
        parts.append(reply.finish)
    if reply.input_tokens is not None:
        tokens_in = f"{reply.input_tokens} tokens in ({reply.cached_tokens or 0} cached)"
        parts.append(f"{tokens_in}, {reply.output_tokens} out")
    if reply.latency_ms is not None:
        parts.append(f"{reply.latency_ms:.0f} ms")
    if reply.cost is not None:
        parts.append(dollars(reply.cost))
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


def _conversation_html(matrix: Matrix, cell: Cell, longest: int) -> str:
    """Render the template that shows conversations everywhere, which escapes every text."""
    if cell.transcript is None or not cell.transcript.has_more:
        return ""
    parts = _first_differing_step(matrix, cell)
    return render(
        "cell_conversation.html", transcript=cell.transcript, parts=parts, longest=longest
    )


def _first_differing_step(matrix: Matrix, cell: Cell) -> int | None:
    """Find where a cell's conversation leaves its baseline's or, with no baseline, any other."""
    if matrix.is_compared(cell.variant):
        others = [matrix.baseline_of(cell.variant)]
    else:
        others = list(matrix.case_results)
    positions = []
    for name in others:
        other = matrix.case_results[name][cell.case.id].typical
        position, _ = parting(cell.transcript, other.transcript)
        if position is not None:
            positions.append(position)
    return min(positions, default=None)
