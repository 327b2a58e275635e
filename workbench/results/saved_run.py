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
from workbench.core.variant import Swept, Variant
from workbench.files.output import write_output
from workbench.files.text import LARGEST_FILE, read_text
from workbench.results.regressions import Break, ChangeCheck, GateNotes, answer_of
from workbench.results.usage import Usage
from workbench.results.views.screen_words import for_screen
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
    """What a saved run holds, which is all of a Run but its settings."""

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


class _SavedDrift(NamedTuple):
    """A `Break` in the file, where it is a list that names its cell."""

    variant: str
    case_id: str
    before_name: str
    before: str
    finding: ChangeCheck


class _Gate(BaseModel):
    baseline: str | None
    candidate: str
    verdict: Literal["pass", "blocked", "inconclusive"]
    lines: list[str]
    accepted_rows: list[list[str]]
    flips: list[tuple[str, str, ChangeCheck]]  # a variant, a case and their check
    drifts: list[tuple[str, str, str, str, ChangeCheck]]  # each has the fields of _SavedDrift
    verdicts: dict[str, Literal["pass", "blocked", "inconclusive"]] | None = None
    drift_kinds: list[Literal["regressed", "drifted"]] | None = None
    summary: str = ""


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
    """Write a saved run. Raises InputError if it would be too large to read again."""
    suite = run.suite
    all_cases = suite._all_cases.cases
    data = {
        "kind": KIND,
        "format": FORMAT,
        "run_id": run.run_id,
        "name": suite.name,
        "description": suite.description,
        "baseline": suite.baseline,
        "baselines": dict(suite._baselines),
        "failure_classes": dict(suite.failure_classes),
        "has_holdout": any(case.split == "holdout" and not case.retired for case in all_cases),
        "variants": {name: _variant_data(variant) for name, variant in suite.variants.items()},
        "usage": run.usage.to_stored(),
        "gate": run.gate_notes and _gate_data(run.gate_notes),
        "cases": [encode_case(case) for case in suite.cases],
        "cells": [encode_cell(cell, by_id=False) for cell in run.cells],
        "files": _attachment_data(run.cells),
    }
    text = json.dumps(data, default=as_text, separators=(",", ":"))
    if len(text) > LARGEST_FILE:
        raise InputError(
            f"this run takes over {LARGEST_FILE // 2**20} MB, which is the limit of a saved run. "
            "Run fewer variants or cases, and save that."
        )
    write_output(path, text)


@gc_paused()
def read_run(path: Path) -> Contents:
    """Read a saved run. Raises InputError if the file is not one, or is damaged."""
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


def _variant_data(variant: Variant) -> Json:
    swept = asdict(variant.swept) if variant.swept else None
    return {"spec": variant.spec(), "swept": swept}


def _attachment_data(cells: list[Cell]) -> dict[str, str]:
    files = {}
    for file in attachments_of(cells):
        with suppress(OSError, StoreError):  # it has gone, and only its thumbnail is lost
            if not file.is_remote:
                files[file.key] = file.base64
    return files


def _gate_data(gate_notes: GateNotes) -> Json:
    drifts = [
        _SavedDrift(
            variant=drift.cell.variant,
            case_id=drift.cell.case.id,
            before_name=drift.before_name,
            before=drift.before,
            finding=drift.finding,
        )
        for drift in gate_notes.drifts
    ]
    return {
        "baseline": gate_notes.baseline,
        "candidate": gate_notes.candidate,
        "verdict": gate_notes.verdict,
        "verdicts": gate_notes.verdicts,
        "lines": gate_notes.lines,
        "summary": gate_notes.summary,
        "accepted_rows": gate_notes.accepted_rows,
        "flips": [
            (variant, case_id, check) for (variant, case_id), check in gate_notes.flips.items()
        ],
        "drifts": drifts,
        "drift_kinds": [drift.kind for drift in gate_notes.drifts],
    }


def _contents(file: _File, folder: Path) -> Contents:
    cases = {case.id: decode_case(dict(case), from_table=True) for case in file.cases}
    suite = _suite(file, tuple(cases.values()), folder)
    stored = Stored(read_file=partial(_attachment, file.files))
    cells = [decode_cell(cell.model_dump(exclude_unset=True), cases, stored) for cell in file.cells]
    if unknown := {cell.variant for cell in cells} - file.variants.keys():
        raise ValueError(f"it has cells of an unknown variant, {min(unknown)!r}")
    filled = {(cell.variant, cell.case.id) for cell in cells}
    if len(filled) != len(file.variants) * len(cases):
        raise ValueError("some of its cells are missing")
    gate_notes = _gate_notes(file.gate, cells) if file.gate else None
    return Contents(suite, cells, usage=file.usage, run_id=file.run_id, gate_notes=gate_notes)


def _suite(file: _File, cases: tuple[Case, ...], folder: Path) -> Suite:
    """Build a suite that has the file's cases and variants, and can neither call nor grade."""
    variants = {
        name: replace(past_variant(name, variant.spec), swept=variant.swept)
        for name, variant in file.variants.items()
    }
    all_cases = list(cases)
    if file.has_holdout:  # an empty case stands in for it, so that views know that there is one
        all_cases.append(Case("", {}, split="holdout"))
    blank = Suite(cases=[{"input": "-", "output": "-"}], variants={"-": {"recorded": "output"}})
    return altered(
        blank,
        name=file.name,
        description=file.description,
        failure_classes=file.failure_classes,
        _baselines=file.baselines,
        cases=cases,
        _all_cases=AllCases(all_cases),
        variants=variants,
        baseline=variants[file.baseline].name,  # a KeyError here shows that the file is damaged
        graders=(),
        folder=folder,
        _attach=Attach(()),
    )


def _attachment(files: dict[str, str], key: str) -> bytes:
    if key not in files:
        raise FileNotFoundError("the saved run does not have this attachment")
    return base64.b64decode(files[key])


def _gate_notes(gate: _Gate, cells: list[Cell]) -> GateNotes:
    verdicts = gate.verdicts or {gate.candidate: gate.verdict}
    answer = answer_of(gate.verdict, verdicts)

    def verdict_html() -> str:
        from workbench.results.views.html import render

        cases = {cell.case.id: cell.case for cell in cells}
        lines = [for_screen(line, cases) for line in gate.lines]
        return render("saved_gate.html", gate=gate, answer=answer, lines=lines)

    return GateNotes(
        baseline=gate.baseline,
        flips={(variant, case_id): check for variant, case_id, check in gate.flips},
        drifts=_drifts(gate, cells),
        accepted_rows=gate.accepted_rows,
        verdict_html=verdict_html,
        blame_html=lambda: "",  # the blame is among the lines
        candidate=gate.candidate,
        verdict=gate.verdict,
        verdicts=verdicts,
        lines=gate.lines,
        answer=answer,
        summary=gate.summary,
    )


def _drifts(gate: _Gate, cells: list[Cell]) -> list[Break]:
    # Failures come last, so that a failing repeat is the one that stands for its case.
    failures_last = sorted(cells, key=lambda cell: cell.status == "fail")
    cell_of = {(cell.variant, cell.case.id): cell for cell in failures_last}
    kinds = gate.drift_kinds or ["drifted" for _ in gate.drifts]
    drifts = []
    for row, kind in zip(gate.drifts, kinds, strict=True):
        saved = _SavedDrift(*row)
        cell = cell_of[saved.variant, saved.case_id]
        drifts.append(
            Break(cell, saved.before_name, saved.before, finding=saved.finding, kind=kind)
        )
    return drifts
