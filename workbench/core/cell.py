"""A graded cell."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from workbench.core.case import Case
from workbench.core.failures import CLASSES, NOT_RETRIEVED, NOT_USED, UNCLASSIFIED, Failure
from workbench.core.model import Reply
from workbench.core.prices import total_cost
from workbench.core.printed import Printed
from workbench.core.transcript import Transcript, lead_up
from workbench.core.values import Json, as_text, encodable
from workbench.core.variant import Variant

Status = Literal["pass", "fail", "error", "ungraded", "pending"]
_OF_RETRIEVAL = ("retrieval", "context_recall")
_NOT_OF_CONTENT = ("cost", "latency", "length", "tool_call", "trajectory")
_WORST_FIRST = ("error", "fail", "pass", "ungraded", "pending")


class Mark(NamedTuple):
    """What one grader made of one cell."""

    grader: str
    status: Status
    score: float | None
    reason: str
    weight: float = 1.0
    by: Literal["rule", "judge", "person"] = "rule"
    details: Mapping[str, Any] | None = None
    subject: str = ""  # of a judge, to tell which ratings are about it
    metrics: Mapping[str, float] | None = None
    kind: str = ""  # its grader's type

    def detail(self, name: str) -> Any:
        """What a judge noted. Other graders' details are the user's, whatever their names."""
        return self.details.get(name) if self.details and self.by == "judge" else None

    @property
    def failure_class(self) -> str | None:
        name = (self.details or {}).get("class")
        return name if isinstance(name, str) else None


class Note(NamedTuple):
    """What a person wrote on a cell. Neither part changes its status."""

    text: str = ""
    label: str = ""


class Cell(NamedTuple):
    """One variant on one case, once. It has no reply while pending, or if the call failed."""

    variant: str
    case: Case
    repeat: int = 0
    status: Status = "pending"
    reply: Reply | None = None
    reply_id: int | None = None  # the reply's row in the store
    cached: bool = False
    score: float | None = None
    reason: str = ""
    answer: str | None = None
    marks: tuple[Mark, ...] = ()
    failure: Failure | None = None  # as a judge classed it, or as its call ended
    transcript: Transcript | None = None  # unless it is just one prompt and one reply
    note: Note | None = None
    printed: Printed | None = None

    def failed(self, reason: str, failure: Failure | None = None) -> Cell:
        return self._replace(status="error", reason=encodable(reason), failure=failure)

    def graded(
        self,
        status: Status,
        score: float | None,
        reason: str,
        answer: str | None,
        marks: tuple[Mark, ...],
    ) -> Cell:
        """As `_replace` would give it, in a third of the time."""
        return Cell._make((*self[:3], status, *self[4:7], score, reason, answer, marks, *self[11:]))

    def ungraded(self, case: Case) -> Cell:
        """The cell as it was before grading. One whose call failed stays an error."""
        if self.reply is None:
            return self._replace(case=case)
        answer = self.reply, self.reply_id, self.cached
        cell = Cell(self.variant, case, self.repeat, "pending", *answer, transcript=self.transcript)
        return cell.with_printed(self.printed.answering, "") if self.printed else cell

    def with_printed(self, answering: str, grading: str) -> Cell:
        return self._replace(printed=Printed(answering, grading)) if answering or grading else self

    @property
    def asked(self) -> str:
        """What the output answers: the conversation before it, or else the case's input."""
        return lead_up(self.transcript) or self.case.input

    def row(self, classes: Collection[str] = CLASSES) -> Json:
        """The cell as a row of `Run.cells`."""
        reply, case, transcript = self.reply, self.case, self.transcript
        calls = transcript.tool_calls if transcript else reply.tool_calls if reply else ()
        failure = failure_of(self, classes)
        judged = [mark for mark in self.marks if mark.by == "judge"]
        return {
            "variant": self.variant,
            "case_id": case.id,
            "repeat": self.repeat,
            "status": self.status,
            "score": self.score,
            "reason": self.reason,
            "output": reply and reply.output,
            "answer": self.answer,
            "input": case.input,
            "expected": None if case.expected is None else as_text(case.expected),
            "tags": list(case.tags),
            "latency_ms": reply and reply.latency_ms,
            "input_tokens": reply and reply.input_tokens,
            "cached_tokens": reply and reply.cached_tokens,
            "output_tokens": reply and reply.output_tokens,
            "cost": reply and reply.cost,
            "model": reply and reply.model,
            "cached": self.cached,
            "finish": reply and reply.finish,
            "tool_calls": [call._asdict() for call in calls],
            "judge_status": _worst(judged),
            "judge_cost": total_cost(mark.detail("cost") for mark in judged) if judged else None,
            "human_status": _worst([mark for mark in self.marks if mark.by == "person"]),
            "failure_class": failure and failure.name,
            "failure_confidence": failure and failure.confidence,
            "thinking": (reply and reply.thinking) or None,
            "details": details_of(self.marks) or None,
            "metrics": metrics_of(self.marks) or None,
            "data": (transcript and transcript.data) or None,
            "age_seconds": transcript and transcript.age,
            "note": (self.note and self.note.text) or None,
            "failure_label": (self.note and self.note.label) or None,
            "printed": (self.printed and self.printed.text) or None,
        }


def failure_of(cell: Cell, classes: Collection[str]) -> Failure | None:
    """The class of a failed cell, or of a call that timed out. Other cells have none."""
    if cell.status == "error" and cell.failure and cell.failure.name in classes:
        return cell.failure
    if cell.status != "fail":
        return None
    ruled = ["too long"] if cell.reply and cell.reply.finish == "truncated" else []
    ruled += [m.failure_class or "" for m in cell.marks if m.status == "fail" and m.weight]
    by_rule = next((Failure(name, 1) for name in ruled if name in classes), None)
    return _stage_of(cell, by_rule) or by_rule or cell.failure or Failure(UNCLASSIFIED, None)


def _stage_of(cell: Cell, by_rule: Failure | None) -> Failure | None:
    """Whether the search failed, or what came after it. Weight 0 counts if there is no other."""
    marks = [mark for mark in cell.marks if mark.kind in _OF_RETRIEVAL]
    found = [mark.status for mark in [m for m in marks if m.weight] or marks]
    if not found or "error" in found:
        return None
    if "fail" in found:
        return Failure(NOT_RETRIEVED, 1)
    wrong = any(
        m.status == "fail" and m.weight and m.kind not in _NOT_OF_CONTENT for m in cell.marks
    )
    return Failure(NOT_USED, 1) if wrong and not by_rule else None


def labels_of(marks: Sequence[Mark]) -> list[str]:
    """Each grader's label. One that comes again gets its position as well."""
    labels: list[str] = []
    for number, mark in enumerate(marks, 1):
        labels.append(f"{mark.grader} {number}" if mark.grader in labels else mark.grader)
    return labels


def details_of(marks: Sequence[Mark]) -> Json:
    """Each grader's details, under its label."""
    if not any(mark.details for mark in marks):
        return {}
    return {label: m.details for label, m in zip(labels_of(marks), marks, strict=True) if m.details}


def metrics_of(marks: Sequence[Mark]) -> dict[str, float]:
    """All the graders' metrics. A name that is taken gets its grader's label before it."""
    having = [mark for mark in marks if mark.metrics]
    if len(having) < 2:
        return dict(having[0].metrics or {}) if having else {}
    found: dict[str, float] = {}
    for label, mark in zip(labels_of(marks), marks, strict=True):
        for name, value in (mark.metrics or {}).items():
            found[f"{label}.{name}" if name in found else name] = value
    return found


def _worst(marks: list[Mark]) -> Status | None:
    return min((mark.status for mark in marks), key=_WORST_FIRST.index, default=None)


def transcript_of(cell: Cell, variant: Variant) -> Transcript | None:
    if cell.transcript or cell.reply is None:
        return cell.transcript
    prompt = partial(variant.render, cell.case)
    return Transcript(cell.reply, prompt, calls_known=variant.recorded is None)
