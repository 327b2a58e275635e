"""A run as one JSON file, to hand to somebody who has neither the suite nor the store.

It is data only. Reading it runs no code, reads no other file, and makes no call possible.
"""

import base64
import json
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, NonNegativeInt, ValidationError

from workbench.core.attach import Attach
from workbench.core.case import AllCases, Case
from workbench.core.cell import Cell, GraderResult, Note, Printed, Status, attachments_of
from workbench.core.errors import InputError, Place, StoreError, describe
from workbench.core.failures import Failure
from workbench.core.reply import Reply
from workbench.core.variant import Swept
from workbench.files.output import write_output
from workbench.files.text import LARGEST_FILE, read_text
from workbench.results.regressions import Break, FlipCheck, GateNotes
from workbench.results.usage import Usage
from workbench.store.codecs import earlier
from workbench.store.codecs.cells import decode_case, decode_cell, encode_case, encode_cell
from workbench.store.codecs.traces import Stored
from workbench.suite.past_variants import past_variant
from workbench.suite.suite import Suite, altered
from workbench.util.gc_pause import gc_paused
from workbench.util.values import Json, as_text, shorten

KIND = "prompt-workbench run"
FORMAT = 2


class Contents(NamedTuple):
    suite: Suite
    cells: list[Cell]
    usage: Usage
    run_id: str
    gate_notes: GateNotes | None


class _Case(BaseModel, defer_build=True):
    """A case in the file. This and the models below check what the codec is to read."""

    id: str
    fields: Json
    tags: tuple[str, ...]
    priority: str
    split: Literal["dev", "holdout"]
    threshold: float | None


class _Cell(BaseModel, defer_build=True):
    variant: str
    case: str
    repeat: NonNegativeInt = 0
    status: Status
    reply: Reply | None = None
    cached: bool
    score: float | None
    reason: str
    answer: str | None
    grader_results: list[GraderResult]
    failure: Failure | None = None
    transcript: Json | None = None
    note: Note | None = None
    printed: Printed | None = None


class _Variant(BaseModel, defer_build=True):
    spec: Json
    swept: Swept | None


class _Gate(BaseModel):
    baseline: str | None
    candidate: str
    verdict: Literal["pass", "blocked", "inconclusive"]
    lines: list[str]
    accepted_rows: list[list[str]]
    flips: list[tuple[str, str, FlipCheck]]  # each after its variant and its case
    drifts: list[tuple[str, str, str, str, FlipCheck]]  # and the name and output of what it was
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
    variants: dict[str, _Variant]
    usage: Usage
    gate: _Gate | None
    cases: list[_Case]
    cells: list[_Cell]
    files: dict[str, str]  # attachments in base64, by their hashes


@gc_paused()
def write_run(path: Path, run: Contents) -> None:
    suite = run.suite
    files: dict[str, str] = {}
    for file in attachments_of(run.cells):
        with suppress(OSError, StoreError):  # it has gone, and only its thumbnail is lost
            files |= {} if file.is_remote else {file.key: file.base64}
    data = {
        "kind": KIND,
        "format": FORMAT,
        "run_id": run.run_id,
        "name": suite.name,
        "description": suite.description,
        "baseline": suite.baseline,
        "baselines": dict(suite._baselines),
        "failure_classes": dict(suite.failure_classes),
        "has_holdout": any(c.split == "holdout" and not c.retired for c in suite._all_cases.cases),
        "variants": {
            name: {"spec": each.spec(), "swept": each.swept and asdict(each.swept)}
            for name, each in suite.variants.items()
        },
        "usage": run.usage._asdict(),
        "gate": run.gate_notes and _gate_data(run.gate_notes),
        "cases": [encode_case(case) for case in suite.cases],
        "cells": [encode_cell(cell, by_id=False) for cell in run.cells],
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
    if data.get("format") not in (1, FORMAT):
        raise InputError(f"{path} is from a later release. Upgrade Prompt Workbench.")
    try:
        if data["format"] == 1:
            data = _from_format_1(data)
        return _contents(_File.model_validate(data), path.absolute().parent)
    except ValidationError as error:
        problem = error.errors()[0]
        why = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        why = " ".join(describe(error).split())
    raise InputError(f"{path} is damaged ({shorten(why, 200)}). Save the run again.")


def _from_format_1(data: Json) -> Json:
    variants = {
        name: {"spec": spec, "swept": swept and earlier.swept(swept)}
        for name, (spec, swept) in data["variants"].items()
    }
    return data | {
        "variants": variants,
        "usage": data["effort"],
        "cases": [earlier.case(row) for row in data["cases"]],
        "cells": [earlier.saved_cell(row) for row in data["cells"]],
    }


def _gate_data(gate_notes: GateNotes) -> Json:
    plain = ("baseline", "candidate", "verdict", "verdicts", "lines", "accepted_rows")
    return {name: getattr(gate_notes, name) for name in plain} | {
        "flips": [(*cell, finding) for cell, finding in gate_notes.flips.items()],
        "drifts": [
            (b.cell.variant, b.cell.case.id, b.before_name, b.before, b.finding)
            for b in gate_notes.drifts
        ],
        "drift_kinds": [each.kind for each in gate_notes.drifts],
    }


def _contents(file: _File, folder: Path) -> Contents:
    cases = {case.id: decode_case(dict(case), from_table=True) for case in file.cases}
    variants = {
        name: replace(past_variant(name, variant.spec), swept=variant.swept)
        for name, variant in file.variants.items()
    }
    sealed = [Case("", {}, split="holdout")] * file.has_holdout
    blank = Suite(cases=[{"input": "-", "output": "-"}], variants={"-": {"recorded": "output"}})
    suite = altered(
        blank,
        **file.model_dump(include={"name", "description", "failure_classes"}),
        _baselines=file.baselines,
        cases=tuple(cases.values()),
        _all_cases=AllCases([*cases.values(), *sealed]),
        variants=variants,
        baseline=variants[file.baseline].name,
        graders=(),
        folder=folder,
        _attach=Attach(()),
    )
    stored = Stored(read_file=partial(_attachment, file.files))
    cells = [decode_cell(cell.model_dump(exclude_unset=True), cases, stored) for cell in file.cells]
    if unknown := {cell.variant for cell in cells} - variants.keys():
        raise ValueError(f"it has cells of an unknown variant, {min(unknown)!r}")
    if len({(c.variant, c.case.id) for c in cells}) != len(variants) * len(cases):
        raise ValueError("some of its cells are missing")
    gate_notes = _remarks(file.gate, cells) if file.gate else None
    return Contents(suite, cells, file.usage, file.run_id, gate_notes)


def _attachment(files: dict[str, str], key: str) -> bytes:
    if key not in files:
        raise FileNotFoundError("the saved run does not have this attachment")
    return base64.b64decode(files[key])


def _remarks(gate: _Gate, cells: list[Cell]) -> GateNotes:
    def verdict_html() -> str:
        from workbench.results.views.html import render

        return render("saved_gate.html", gate=gate)

    failing = {(c.variant, c.case.id): c for c in sorted(cells, key=lambda c: c.status == "fail")}
    kinds = gate.drift_kinds or ["drifted" for _ in gate.drifts]
    return GateNotes(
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
