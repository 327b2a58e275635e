"""One case with every variant's answer, as plain data for the one renderer."""

from workbench.core.cell import Cell, GraderResult
from workbench.core.reply import Reply
from workbench.results.matrix import Matrix
from workbench.results.views.conversation import parting
from workbench.results.views.html import render
from workbench.util.formatting import decimal, dollars, figure
from workbench.util.values import Json, as_text, shorten, to_json

BRIEF = 100  # characters of a text; at this, all but the answers and their reasons is left out
_MOST_REPEATS, _MOST_FIELDS = 50, 200


def case_view(matrix: Matrix, case_id: str, longest: int) -> Json:
    """Texts are cut to `longest`. Keys with nothing to say are left out, to keep reports small."""
    case = matrix.cases[case_id]
    about = [
        case.name,
        ", ".join(case.tags),
        f"{case.priority} priority" * (case.priority != "medium"),
    ]
    return _said(
        id=case_id,
        about=" · ".join(filter(None, about)),
        input=shorten(case.input, longest),
        expected=shorten(as_text(case.expected), longest),
        answers=[_answer(matrix, name, case_id, longest) for name in matrix.case_results],
    )


def _said(**parts: object) -> Json:
    return {key: value for key, value in parts.items() if value}


def _answer(matrix: Matrix, name: str, case_id: str, longest: int) -> Json:
    square = matrix.case_results[name][case_id]
    cell, own_baseline = square.typical, matrix.baseline_of(name)
    reply, note = cell.reply, cell.note
    brief = _said(
        variant=name,
        baseline=matrix.is_baseline(name),
        against=own_baseline != matrix.baseline and own_baseline,
        status=square.status,
        change=matrix.against_baseline[name].get(case_id),
        unanswered=reply is None,
        output=reply and shorten(reply.shown, longest),
        note=note and shorten(note.text, max(longest, 2000)),
        label=note and note.label,
    )
    printed = shorten(cell.printed.text, longest) if cell.printed else ""
    if reply is None or longest <= BRIEF:
        printed = printed if longest > BRIEF else ""
        return brief | _said(reason=shorten(cell.reason, longest), printed=printed)
    repeats = [
        [c.status, shorten(c.reply.shown if c.reply else c.reason, min(longest, 500))]
        for c in square.cells[:_MOST_REPEATS]
    ]
    return brief | _said(
        reason=shorten(cell.reason, longest) if not cell.grader_results else "",
        cut=f"The start of {len(reply.shown):,} characters. All of it is in run.cells."
        * (len(reply.shown) > longest),
        thinking=shorten(reply.thinking, longest),
        printed=printed,
        facts=_facts(reply),
        marks=[_mark(mark, min(longest, 2000)) for mark in cell.grader_results],
        tally=len(repeats) > 1 and f"{square.passed} of {len(square.cells)} repeats pass",
        repeats=len(repeats) > 1 and repeats,
        talk=_talk(matrix, cell, longest),
    )


def _facts(reply: Reply) -> str:
    tokens = f"{reply.input_tokens} tokens in ({reply.cached_tokens or 0} cached)"
    parts = [
        reply.finish != "complete" and reply.finish,
        reply.input_tokens is not None and f"{tokens}, {reply.output_tokens} out",
        reply.latency_ms is not None and f"{reply.latency_ms:.0f} ms",
        reply.cost is not None and dollars(reply.cost),
        reply.model,
    ]
    return " · ".join(part for part in parts if part)


def _mark(mark: GraderResult, longest: int) -> Json:
    details = mark.details or {}
    is_users = mark.by == "rule" and mark.kind not in ("fields", "label", "choice", "set")
    own = {key: value for key, value in details.items() if is_users and key != "class"}
    more = [f"{name} {figure(value)}" for name, value in (mark.metrics or {}).items()]
    fields = details.get("fields", [])[:_MOST_FIELDS] if mark.kind == "fields" else []
    return _said(
        grader=mark.grader,
        status=mark.status,
        score=decimal(mark.score) * (mark.score not in (None, 0, 1))
        + " not counted" * (not mark.weight),
        reason=shorten(mark.reason, longest),
        more=shorten(" · ".join([*more, *([to_json(own)] if own else [])]), longest),
        fields=[
            [
                f["at"],
                f["status"],
                *(shorten(to_json(f[side]), 300) for side in ("expected", "got")),
            ]
            for f in fields
        ],
    )


def _talk(matrix: Matrix, cell: Cell, longest: int) -> str:
    """HTML from the template that shows conversations everywhere, which escapes every text."""
    if cell.transcript is None or not cell.transcript.has_more:
        return ""
    if matrix.is_compared(cell.variant):
        before = matrix.case_results[matrix.baseline_of(cell.variant)][cell.case.id].typical
        parts = parting(before.transcript, cell.transcript)[1]
    else:
        others = (
            column[cell.case.id].typical.transcript for column in matrix.case_results.values()
        )
        points = (parting(cell.transcript, other)[0] for other in others)
        parts = min((point for point in points if point is not None), default=None)
    return render("talk.html", transcript=cell.transcript, parts=parts, longest=longest)
