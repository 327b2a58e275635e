"""A graded cell."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from workbench.core.attachments import Attachment
from workbench.core.case import Case
from workbench.core.failures import CLASSES, NOT_RETRIEVED, NOT_USED, UNCLASSIFIED, Failure
from workbench.core.prices import total_cost
from workbench.core.reply import Reply
from workbench.core.transcript import Transcript, lead_up
from workbench.util.records import record
from workbench.util.values import Json, as_text, encodable, fold

Status = Literal["pass", "fail", "error", "ungraded", "pending"]
_OF_RETRIEVAL = ("retrieval", "context_recall")
_NOT_OF_CONTENT = ("cost", "latency", "length", "tool_call", "trajectory")
_NO_CLASS = Failure(UNCLASSIFIED, None)
_WORST_FIRST = ("error", "fail", "pass", "ungraded", "pending")


@record
class GraderResult:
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


@dataclass(frozen=True, slots=True)
class Note:
    """The notes and the failure mode of a cell's annotations. Neither changes its status."""

    text: str = ""
    label: str = ""


@dataclass(frozen=True, slots=True)
class Printed:
    """What was printed while a cell was answered, and while it was graded."""

    answering: str = ""
    grading: str = ""

    @property
    def text(self) -> str:
        return (self.answering + self.grading).rstrip()


@record
class Cell:
    """One variant on one case, once. It has no reply while pending, or if a call failed.

    After a failed call, its `transcript` has the steps that finished. Those are only for showing.
    """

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
    grader_results: tuple[GraderResult, ...] = ()
    failure: Failure | None = None  # as a judge classed it, or as its call ended
    transcript: Transcript | None = None  # unless it is just one prompt and one reply
    note: Note | None = None
    printed: Printed | None = None

    def failed(self, reason: str, failure: Failure | None = None) -> Cell:
        return replace(self, status="error", reason=encodable(reason), failure=failure)

    def after_steps(self, finished: Transcript | None) -> Cell:
        """The cell with the steps that finished before its call failed, unless it has an answer."""
        if self.reply or finished is None:
            return self
        return replace(self, transcript=finished)

    @property
    def answer_transcript(self) -> Transcript | None:
        """Its transcript, if that ends in an answer."""
        return self.transcript if self.reply else None

    def graded(
        self,
        *,
        status: Status,
        score: float | None,
        reason: str,
        answer: str | None,
        grader_results: tuple[GraderResult, ...],
    ) -> Cell:
        """The cell with its grade. Every cell passes here, and `replace` or names take longer."""
        return Cell(
            self.variant,
            self.case,
            self.repeat,
            status,
            self.reply,
            self.reply_id,
            self.cached,
            score,
            reason,
            answer,
            grader_results,
            self.failure,
            self.transcript,
            self.note,
            self.printed,
        )

    def ungraded(self, case: Case) -> Cell:
        """The cell as it was before grading. One whose call failed stays an error."""
        if self.reply is None:
            return replace(self, case=case)
        cell = Cell(
            variant=self.variant,
            case=case,
            repeat=self.repeat,
            reply=self.reply,
            reply_id=self.reply_id,
            cached=self.cached,
            transcript=self.transcript,
        )
        return cell.with_printed(self.printed.answering, "") if self.printed else cell

    def with_printed(self, answering: str, grading: str) -> Cell:
        if not (answering or grading):
            return self
        return replace(self, printed=Printed(answering, grading))

    @property
    def asked(self) -> str:
        """What the output answers: the conversation before it, or else the case's input."""
        return lead_up(self.answer_transcript) or self.case.input

    def row(self, classes: Collection[str] = CLASSES) -> Json:
        """The cell as a row of `Run.cells`."""
        reply = self.reply
        case = self.case
        transcript = self.answer_transcript
        answer = transcript or reply
        calls = answer.tool_calls if answer else ()
        failure = failure_of(self, classes)
        judged = [result for result in self.grader_results if result.by == "judge"]
        judge_cost = total_cost(result.detail("cost") for result in judged) if judged else None
        rated = [result for result in self.grader_results if result.by == "person"]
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
            "first_token_ms": transcript and transcript.first_token_ms,
            "input_tokens": reply and reply.input_tokens,
            "cached_tokens": reply and reply.cached_tokens,
            "output_tokens": reply and reply.output_tokens,
            "cost": reply and reply.cost,
            "model": reply and reply.model,
            "cached": self.cached,
            "finish": reply and reply.finish,
            "tool_calls": [{"name": call.name, "arguments": call.arguments} for call in calls],
            "judge_status": _worst(judged),
            "judge_cost": judge_cost,
            "human_status": _worst(rated),
            "failure_class": failure and failure.name,
            "failure_confidence": failure and failure.confidence,
            "thinking": (reply and reply.thinking) or None,
            "details": details_of(self.grader_results) or None,
            "metrics": metrics_of(self.grader_results) or None,
            "data": (transcript and transcript.data) or None,
            "age_seconds": transcript and transcript.age,
            "note": (self.note and self.note.text) or None,
            "failure_label": (self.note and self.note.label) or None,
            "printed": (self.printed and self.printed.text) or None,
        }


def failure_of(cell: Cell, classes: Collection[str]) -> Failure | None:
    """The class of a failed cell, or of a call that timed out. Other cells have none.

    The failure mode that a person gave comes before the class of a rule or a judge.
    """
    if cell.note and cell.note.label and cell.status in ("fail", "error"):
        mode = cell.note.label
        return Failure(next((name for name in classes if fold(name) == fold(mode)), mode), 1)
    if cell.status == "error" and cell.failure and cell.failure.name in classes:
        return cell.failure
    if cell.status != "fail":
        return None
    by_rule = _class_by_rule(cell, classes)
    known = _retrieval_failure(cell, by_rule) or by_rule or cell.failure
    return known or _NO_CLASS


def _class_by_rule(cell: Cell, classes: Collection[str]) -> Failure | None:
    """The class that follows from a reply that was cut off, or from a grader that it failed."""
    if cell.reply and cell.reply.finish == "truncated" and "too long" in classes:
        return Failure("too long", 1)
    for result in _counted_failures(cell):
        name = result.failure_class or ""
        if name in classes:
            return Failure(name, 1)
    return None


def _retrieval_failure(cell: Cell, by_rule: Failure | None) -> Failure | None:
    """Whether the search failed, or what came after it, where a grader looks at the search."""
    of_search = [result for result in cell.grader_results if result.kind in _OF_RETRIEVAL]
    if not of_search:
        return None
    counted = [result for result in of_search if result.weight]
    statuses = [result.status for result in counted or of_search]
    if "error" in statuses:
        return None
    if "fail" in statuses:
        return Failure(NOT_RETRIEVED, 1)
    is_wrong = any(result.kind not in _NOT_OF_CONTENT for result in _counted_failures(cell))
    return Failure(NOT_USED, 1) if is_wrong and not by_rule else None


def _counted_failures(cell: Cell) -> list[GraderResult]:
    return [result for result in cell.grader_results if result.status == "fail" and result.weight]


def labels_of(grader_results: Sequence[GraderResult]) -> list[str]:
    """Each grader's label. One that comes again gets its position as well."""
    labels: list[str] = []
    for number, result in enumerate(grader_results, 1):
        labels.append(f"{result.grader} {number}" if result.grader in labels else result.grader)
    return labels


def details_of(grader_results: Sequence[GraderResult]) -> Json:
    """Each grader's details, under its label."""
    if not any(result.details for result in grader_results):
        return {}
    return {
        label: result.details
        for label, result in zip(labels_of(grader_results), grader_results, strict=True)
        if result.details
    }


def metrics_of(grader_results: Sequence[GraderResult]) -> dict[str, float]:
    """All the graders' metrics. A name that is taken gets its grader's label before it."""
    having = [result for result in grader_results if result.metrics]
    if len(having) < 2:
        return dict(having[0].metrics or {}) if having else {}
    found: dict[str, float] = {}
    for label, result in zip(labels_of(grader_results), grader_results, strict=True):
        for name, value in (result.metrics or {}).items():
            found[f"{label}.{name}" if name in found else name] = value
    return found


def _worst(grader_results: list[GraderResult]) -> Status | None:
    return min((result.status for result in grader_results), key=_WORST_FIRST.index, default=None)


def attachments_of(cells: Iterable[Cell]) -> list[Attachment]:
    """The files that were sent for these cells, each once."""
    steps = (step for cell in cells if cell.transcript for step in cell.transcript.steps)
    return list(dict.fromkeys(file for step in steps for file in step.message.attachments))
