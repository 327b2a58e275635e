"""A run as one JSON file, to hand to somebody who has neither the suite nor the store.

It is data only. Reading it runs no code, reads no other file, and makes no call possible.
"""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, NonNegativeInt, ValidationError

from workbench.core.attached import Attach
from workbench.core.case import AllCases, Case
from workbench.core.cell import Cell, Mark, Note, Status
from workbench.core.errors import InputError, Place, StoreError, describe
from workbench.core.failures import Failure
from workbench.core.gc_pause import gc_paused
from workbench.core.model import USAGE, Reply
from workbench.core.printed import Printed
from workbench.core.values import Json, as_text, shorten
from workbench.core.variant import Swept, past_variant
from workbench.files.output import write_output
from workbench.files.text import LARGEST_FILE, read_text
from workbench.results.breaks import Break, Finding, Remarks
from workbench.results.effort import Effort
from workbench.results.views.conversation import files_of
from workbench.store.transcripts import packed, unpacked
from workbench.suite.suite import Suite, altered

KIND, FORMAT = "prompt-workbench run", 1
_OF_A_REPLY = ("text", "reasoning", "finish", "model", *USAGE, "batched")


class Contents(NamedTuple):
    suite: Suite
    cells: list[Cell]
    effort: Effort
    run_id: str
    remarks: Remarks | None


class _Case(NamedTuple):
    id: str
    fields: Json
    tags: tuple[str, ...]
    priority: str
    split: Literal["dev", "holdout"]
    threshold: float | None


class _Cell(NamedTuple):
    variant: str
    case: str
    repeat: NonNegativeInt
    status: Status
    reply: Reply | None
    cached: bool
    score: float | None
    reason: str
    answer: str | None
    marks: tuple[Mark, ...]
    failure: Failure | None
    transcript: Json | None
    note: Note | None


class _Gate(BaseModel):
    baseline: str | None
    candidate: str
    verdict: Literal["pass", "blocked", "inconclusive"]
    lines: list[str]
    accepted_rows: list[list[str]]
    flips: list[tuple[str, str, Finding]]  # each after its variant and its case
    drifts: list[tuple[str, str, str, str, Finding]]  # and the name and output of what it was
    verdicts: dict[str, Literal["pass", "blocked", "inconclusive"]] | None = None
    drift_kinds: list[Literal["regressed", "drifted"]] | None = None


class _File(BaseModel, defer_build=True):
    run_id: str
    name: str
    description: str
    baseline: str
    baselines: dict[str, str] = {}
    failure_classes: dict[str, str]
    has_holdout: bool
    variants: dict[str, tuple[Json, Swept | None]]
    effort: Effort
    gate: _Gate | None
    cases: list[_Case]
    cells: list[_Cell]
    printed: dict[NonNegativeInt, Printed] = {}  # by the cell's position
    files: dict[str, str]  # attachments in base64, by their hashes


@gc_paused()
def write_run(path: Path, run: Contents) -> None:
    suite = run.suite
    files: dict[str, str] = {}
    for file in files_of(run.cells):
        with suppress(OSError, StoreError):  # it has gone, and only its thumbnail is lost
            files |= {} if file.is_remote else {file.key: file.base64}
    data = {
        "kind": KIND,
        "format": FORMAT,
        "run_id": run.run_id,
        "name": suite.name,
        "description": suite.description,
        "baseline": suite.baseline,
        "baselines": dict(suite.baselines),
        "failure_classes": dict(suite.failure_classes),
        "has_holdout": any(c.split == "holdout" and not c.retired for c in suite.all_cases.cases),
        "variants": {name: (each.spec(), each.swept) for name, each in suite.variants.items()},
        "effort": run.effort._asdict(),
        "gate": run.remarks and _gate_data(run.remarks),
        "cases": [
            (c.id, dict(c.fields), c.tags, c.priority, c.split, c.threshold) for c in suite.cases
        ],
        "cells": list(map(_cell_data, run.cells)),
        "printed": {index: cell.printed for index, cell in enumerate(run.cells) if cell.printed},
        "files": files,
    }
    text = json.dumps(data, default=as_text, separators=(",", ":"))
    if len(text) > LARGEST_FILE:
        raise InputError(f"this run takes over {LARGEST_FILE // 2**20} MB. Save a part of it.")
    write_output(path, text)


@gc_paused()
def read_run(path: Path) -> Contents:
    try:
        data = json.loads(read_text(path, Place()))
    except (json.JSONDecodeError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("kind") != KIND:
        raise InputError(f"{path} is not a whole saved run. Write one with run.save(path).")
    if data.get("format") != FORMAT:
        raise InputError(f"{path} is from a later release. Upgrade Prompt Workbench.")
    try:
        return _contents(_File.model_validate(data), path.absolute().parent)
    except ValidationError as error:
        problem = error.errors()[0]
        why = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        why = " ".join(describe(error).split())
    raise InputError(f"{path} is damaged ({shorten(why, 200)}). Save the run again.")


def _cell_data(cell: Cell) -> tuple[object, ...]:
    reply = cell.reply and {name: getattr(cell.reply, name) for name in _OF_A_REPLY}
    if reply and cell.reply:
        reply["tool_calls"] = [call.as_json()[:2] for call in cell.reply.tool_calls]
    graded = cell.score, cell.reason, cell.answer, cell.marks, cell.failure
    where = cell.variant, cell.case.id, cell.repeat, cell.status
    return (
        *where,
        reply,
        cell.cached,
        *graded,
        cell.transcript and packed(cell.transcript),
        cell.note,
    )


def _gate_data(remarks: Remarks) -> Json:
    plain = ("baseline", "candidate", "verdict", "verdicts", "lines", "accepted_rows")
    return {name: getattr(remarks, name) for name in plain} | {
        "flips": [(*cell, finding) for cell, finding in remarks.flips.items()],
        "drifts": [
            (b.cell.variant, b.cell.case.id, b.before_name, b.before, b.finding)
            for b in remarks.drifts
        ],
        "drift_kinds": [each.kind for each in remarks.drifts],
    }


def _contents(file: _File, folder: Path) -> Contents:
    cases = {
        c.id: Case(c.id, c.fields, (), *c[2:5], threshold=c.threshold, from_table=True)
        for c in file.cases
    }
    variants = {
        name: replace(past_variant(name, spec), swept=swept)
        for name, (spec, swept) in file.variants.items()
    }
    sealed = [Case("", {}, split="holdout")] * file.has_holdout
    blank = Suite(cases=[{"input": "-", "output": "-"}], variants={"-": {"recorded": "output"}})
    suite = altered(
        blank,
        **file.model_dump(include={"name", "description", "failure_classes", "baselines"}),
        cases=tuple(cases.values()),
        all_cases=AllCases([*cases.values(), *sealed]),
        variants=variants,
        baseline=variants[file.baseline].name,
        graders=(),
        folder=folder,
        attach=Attach(()),
    )
    read = partial(_attachment, file.files)
    cells = [_cell(row, variants[row.variant].name, cases[row.case], read) for row in file.cells]
    for index, printed in file.printed.items():
        cells[index] = cells[index].with_printed(*printed)
    if len({(c.variant, c.case.id) for c in cells}) != len(variants) * len(cases):
        raise ValueError("some of its cells are missing")
    remarks = _remarks(file.gate, cells) if file.gate else None
    return Contents(suite, cells, file.effort, file.run_id, remarks)


def _cell(row: _Cell, variant: str, case: Case, read: Callable[[str], bytes]) -> Cell:
    graded: Any = row.cached, row.score, row.reason, row.answer, row.marks, row.failure
    cell = Cell(variant, case, row.repeat, row.status, row.reply, None, *graded)
    return cell._replace(
        transcript=(row.transcript and unpacked(row.transcript, read)) or None, note=row.note
    )


def _attachment(files: dict[str, str], key: str) -> bytes:
    if key not in files:
        raise FileNotFoundError("the saved run does not have this attachment")
    return base64.b64decode(files[key])


def _remarks(gate: _Gate, cells: list[Cell]) -> Remarks:
    def verdict_html() -> str:
        from workbench.results.views.html import render

        return render("saved_gate.html", gate=gate)

    failing = {(c.variant, c.case.id): c for c in sorted(cells, key=lambda c: c.status == "fail")}
    kinds = gate.drift_kinds or ["drifted" for _ in gate.drifts]
    return Remarks(
        gate.baseline,
        {(variant, case_id): finding for variant, case_id, finding in gate.flips},
        [
            Break(failing[row[:2]], *row[2:], kind)
            for row, kind in zip(gate.drifts, kinds, strict=True)
        ],
        gate.accepted_rows,
        verdict_html,
        str,
        gate.candidate,
        gate.verdict,
        gate.verdicts or {gate.candidate: gate.verdict},
        gate.lines,
    )
