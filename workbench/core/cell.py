"""A graded cell."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from workbench.core.case import Case
from workbench.core.failures import CLASSES, UNCLASSIFIED, Failure
from workbench.core.model import Reply
from workbench.core.prices import total_cost
from workbench.core.transcript import Transcript, lead_up
from workbench.core.values import Json, as_text, encodable
from workbench.core.variant import Variant

Status = Literal["pass", "fail", "error", "ungraded", "pending"]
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

    def detail(self, name: str) -> Any:
        """What a judge noted. Other graders' details are the user's, whatever their names."""
        return self.details.get(name) if self.details and self.by == "judge" else None

    @property
    def failure_class(self) -> str | None:
        name = (self.details or {}).get("class")
        return name if isinstance(name, str) else None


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

    def failed(self, reason: str, failure: Failure | None = None) -> Cell:
        return self._replace(status="error", reason=encodable(reason), failure=failure)

    def ungraded(self, case: Case) -> Cell:
        """The cell as it was before grading. One whose call failed stays an error."""
        if self.reply is None:
            return self._replace(case=case)
        answer = self.reply, self.reply_id, self.cached
        return Cell(self.variant, case, self.repeat, "pending", *answer, transcript=self.transcript)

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
            "data": (transcript and transcript.data) or None,
            "age_seconds": transcript and transcript.age,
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
    return by_rule or cell.failure or Failure(UNCLASSIFIED, None)


def details_of(marks: Iterable[Mark]) -> Json:
    """Each grader's details, under its label. A label that comes again gets a number."""
    found: Json = {}
    for number, mark in enumerate(marks, 1):
        if mark.details:
            found[f"{mark.grader} {number}" if mark.grader in found else mark.grader] = mark.details
    return found


def _worst(marks: list[Mark]) -> Status | None:
    return min((mark.status for mark in marks), key=_WORST_FIRST.index, default=None)


def transcript_of(cell: Cell, variant: Variant) -> Transcript | None:
    if cell.transcript or cell.reply is None:
        return cell.transcript
    return Transcript(cell.reply, partial(variant.render, cell.case))
