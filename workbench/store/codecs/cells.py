"""Cases and graded cells as JSON data. A field that has its usual value is left out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

from workbench.core.case import Case
from workbench.core.cell import Cell, GraderResult, Note, Printed
from workbench.core.failures import Failure
from workbench.store.codecs.traces import (
    Stored,
    decode_transcript,
    encode_transcript,
    reply_ids_in,
    reply_keys,
)
from workbench.util.values import Json

_PLAIN = {str, int, float, bool, type(None)}


def encode_case(case: Case) -> Json:
    return {
        "id": case.id,
        "fields": dict(case.fields),
        "tags": case.tags,
        "priority": case.priority,
        "split": case.split,
        "threshold": case.threshold,
    }


def decode_case(data: Json, **others: Any) -> Case:
    """`others` are the fields that are not stored, such as its `graders`."""
    fields: Json = data | {"tags": tuple(data["tags"])}
    return Case(**fields, **others)


def encode_cell(cell: Cell, by_id: bool) -> Json:
    """With `by_id`, it refers to its stored replies, and does not hold them."""
    data: Json = {
        "variant": cell.variant,
        "case": cell.case.id,
        "status": cell.status,
        "score": cell.score,
        "reason": cell.reason,
        "answer": cell.answer,
        "cached": cell.cached,
        "grader_results": [_encode_result(result) for result in cell.grader_results],
    }
    if cell.repeat:
        data["repeat"] = cell.repeat
    if transcript := cell.answer_transcript:  # which holds the reply
        data["transcript"] = encode_transcript(transcript, by_id)
        data["reply_id"] = cell.reply_id
    else:
        data |= reply_keys(cell.reply, cell.reply_id, by_id)
    if cell.failure:
        data["failure"] = asdict(cell.failure)
    if cell.printed:
        data["printed"] = asdict(cell.printed)
    if cell.note and not by_id:  # the store keeps notes apart, since they change
        data["note"] = asdict(cell.note)
    return data


def decode_cell(data: Json, cases: Mapping[str, Case], stored: Stored) -> Cell:
    transcript = decode_transcript(data["transcript"], stored) if "transcript" in data else None
    return Cell(
        variant=data["variant"],
        case=cases[data["case"]],
        repeat=data.get("repeat", 0),
        status=data["status"],
        reply=transcript.reply if transcript else stored.reply_in(data),
        reply_id=stored.reply_id_in(data),
        cached=data["cached"],
        score=data["score"],
        reason=data["reason"],
        answer=data["answer"],
        grader_results=tuple([GraderResult(**result) for result in data["grader_results"]]),
        failure=Failure(**data["failure"]) if "failure" in data else None,
        transcript=transcript,
        note=Note(**data["note"]) if "note" in data else None,
        printed=Printed(**data["printed"]) if "printed" in data else None,
    )


def replies_of(cells: Iterable[Json]) -> Iterator[int]:
    """The ids of the stored replies that encoded cells refer to."""
    for cell in cells:
        if cell.get("reply_id"):
            yield cell["reply_id"]
        if "transcript" in cell:
            yield from reply_ids_in(cell["transcript"]["spans"])


def has_only_plain_values(cell: Json) -> bool:
    """Whether an encoded cell surely holds no value that JSON lacks, such as a date or a set."""
    if "transcript" in cell or "reply" in cell:
        return False
    for result in cell["grader_results"]:
        if "details" in result and not _PLAIN.issuperset(map(type, result["details"].values())):
            return False
    return True


def _encode_result(result: GraderResult) -> Json:
    data: Json = {
        "grader": result.grader,
        "status": result.status,
        "score": result.score,
        "reason": result.reason,
        "kind": result.kind,
    }
    if result.weight != 1:
        data["weight"] = result.weight
    if result.by != "rule":
        data["by"] = result.by
    if result.subject:
        data["subject"] = result.subject
    if result.details is not None:
        data["details"] = result.details
    if result.metrics is not None:
        data["metrics"] = result.metrics
    return data
