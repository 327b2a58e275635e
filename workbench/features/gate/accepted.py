"""An accepted baseline: how each case fared when someone last said "this is good"."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import NonNegativeInt

from workbench.core.case import inputs_of
from workbench.core.errors import InputError, Place
from workbench.core.options import Options
from workbench.core.variant import Variant, apps_of
from workbench.features.gate.grader_files import changed_files, file_hashes
from workbench.files.output import write_text
from workbench.files.tables import parse_json
from workbench.files.text import read_text
from workbench.results.matrix import Matrix
from workbench.suite.case_names import mentions
from workbench.suite.hashes import case_hashes, described, grader_workings, graders_hash
from workbench.suite.own_files import accepted_file
from workbench.suite.suite import Suite, altered
from workbench.usercode.opened_files import OpenedFiles
from workbench.usercode.source import source_hash
from workbench.util.formatting import counted, listed
from workbench.util.values import Json, shorten, to_json

SAMPLES = 3
FORMAT = 2
MODELS_CODE = "the code of the variant's model"  # among the `workings`, where that is a function


class AcceptedCase(Options):
    hash: str
    passed: NonNegativeInt
    samples: NonNegativeInt  # that were graded
    output: str = ""  # the start of one; left out for holdout cases

    @property
    def always_passes(self) -> bool:
        return self.passed == self.samples > 0

    @property
    def mostly_passes(self) -> bool:
        return self.samples / 2 < self.passed < self.samples


class CaseChanges(NamedTuple):
    added: list[str]
    changed: list[str]
    removed: list[str]


class Accepted(Options):
    format: Literal[1, 2]
    variant: str
    date: str
    prompt: str  # its hash
    graders: str
    models: list[str]  # as served
    cases: dict[str, AcceptedCase]
    spec: Json | None = None  # the variant's keys but `model`; not in format 1
    workings: dict[str, str] | None = None  # hashes of code, models and data files; nor this

    @classmethod
    def of(cls, suite: Suite, matrix: Matrix, variant: str, opened: OpenedFiles) -> Self:
        """`opened` has the files that graders read for this matrix."""
        workings = grader_workings(suite) | file_hashes(suite, opened)
        if code := models_code(suite.variants[variant]):
            workings[MODELS_CODE] = code
        hashes = case_hashes(suite)
        cases = {}
        for case_id, square in matrix.case_results[variant].items():
            reply, is_dev = square.typical.reply, square.typical.case.split == "dev"
            cases[case_id] = AcceptedCase(
                hash=hashes[case_id],
                passed=square.passed,
                samples=square.passed + square.failed,
                output=shorten(reply.shown, 120) if reply and is_dev else "",
            )
        return cls(
            format=2,
            variant=variant,
            date=time.strftime("%Y-%m-%d", time.gmtime()),
            prompt=suite.variants[variant].version,
            graders=graders_hash(suite),
            models=matrix.served(variant),
            cases=cases,
            spec={k: v for k, v in suite.variants[variant].spec().items() if k != "model"},
            workings=workings,
        )

    def changes(self, suite: Suite) -> CaseChanges:
        now = case_hashes(suite)
        return CaseChanges(
            [case_id for case_id in now if case_id not in self.cases],
            [c for c in now if c in self.cases and self.cases[c].hash != now[c]],
            [case_id for case_id in self.cases if case_id not in now],
        )

    def check_fits(self, suite: Suite) -> None:
        """Raise InputError if it is about other cases altogether.

        A new column changes every id that is made from a case's fields, so that is allowed for.
        """
        if any(case.id in self.cases for case in suite.cases):
            return
        known = {case.hash for case in self.cases.values()}
        for new_column in ("", *suite.cases[0].fields):
            if not known.isdisjoint(_hashes_without(new_column, suite).values()):
                return
        raise InputError(
            f"the suite and {accepted_file(suite)} have no cases in common. "
            "Run `workbench baseline accept` again."
        )

    @property
    def passing(self) -> list[str]:
        return [case_id for case_id, case in self.cases.items() if case.always_passes]

    def unchanged(self, suite: Suite) -> dict[str, AcceptedCase]:
        return {
            case_id: then
            for case_id, now in case_hashes(suite).items()
            if (then := self.cases.get(case_id)) and then.hash == now
        }

    def only_annotated(self, suite: Suite) -> dict[str, AcceptedCase]:
        """The cases that have only gained a value in a field that no variant or grader names."""
        apps = (app.code for app in apps_of(suite.variants.values()))
        specs = [variant.spec() for variant in suite.variants.values()]
        named = to_json([specs, [list(code.parameters) for code in apps]])
        named += described(suite.graders or ())
        fields = {name for case in suite.cases for name in inputs_of(case.fields)}
        return {
            case_id: then
            for name in sorted(fields - set(re.findall(r"\w+", named)))
            for case_id, now in _hashes_without(name, suite).items()
            if (then := self.cases.get(case_id)) and then.hash == now
        }

    def grader_changes(self, suite: Suite, opened: OpenedFiles) -> str:
        """What differs in the suite's graders since, or an empty text."""
        if self.graders != graders_hash(suite):
            return "their list or their options"
        now, then = grader_workings(suite), self.workings or {}
        if self.workings is None and any(" code " in part for part in now):
            return "perhaps their code, of which the baseline has no record"
        parts = [part for part, state in now.items() if then.get(part, state) != state]
        return listed([*parts, *changed_files(then, suite, opened, self.unchanged(suite))])

    def given_up(self, earlier: Accepted | None, suite: Suite) -> Iterator[str]:
        """What the gate cannot guard with this baseline, or no longer guards."""
        passing = set(self.passing)
        if lost := [c for c in (earlier.passing if earlier else ()) if c not in passing]:
            assert earlier is not None
            cases = {case.id: case for case in suite.cases}
            shown = [case_id for case_id in lost if earlier.cases[case_id].output]
            shown = [c for c in shown if c not in cases or cases[c].split == "dev"]
            among = f", among them {mentions(shown, cases)}" if shown else ""
            yield (
                f"This replaces the baseline of {earlier.date}, in which {len(earlier.passing):,} "
                f"of {len(earlier.cases):,} always passed, with {len(passing):,} of "
                f"{len(self.cases):,}. It gives up {counted(len(lost), 'case')}{among}: the gate "
                "will no longer catch a break there."
            )
        if not passing:
            yield f"0 of {len(self.cases):,} cases always pass, so this baseline guards no case."
        if flaky := sum(case.mostly_passes for case in self.cases.values()):
            yield (
                f"{flaky:,} of {len(self.cases):,} cases passed most samples but not all. It will "
                "take more calls to tell a break in one of them from chance."
            )
        if ungraded := sum(not case.samples for case in self.cases.values()):
            yield f"{ungraded:,} of {len(self.cases):,} cases are ungraded, and so not guarded."


def _hashes_without(field: str, suite: Suite) -> dict[str, str]:
    cases = [replace(case, fields={**case.fields, field: ""}) for case in suite.cases]
    return case_hashes(altered(suite, cases=cases))


def models_code(variant: Variant) -> str:
    """A hash of the function that stands in for its model, or an empty text."""
    function = variant.model and variant.model.function
    return source_hash(function) if function else ""


def write_accepted(path: Path, accepted: Accepted) -> None:
    head = accepted.model_dump()
    cases = [
        f"    {to_json(key)}: {to_json(case)}" for key, case in sorted(head.pop("cases").items())
    ]
    lines = [f"  {to_json(key)}: {to_json(value)}" for key, value in head.items()]
    lines.append('  "cases": {\n' + ",\n".join(cases) + "\n  }")
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_accepted(path: Path) -> Accepted:
    if not path.exists():
        raise InputError(
            f"there is no accepted baseline at {path}. Run `workbench baseline accept`."
        )
    try:
        raw = parse_json(read_text(path, Place()), Place())
        newer = (
            isinstance(raw, dict) and isinstance(raw.get("format"), int) and raw["format"] > FORMAT
        )
        if not newer:
            return Accepted.parse(raw, Place())
    except InputError as error:
        raise InputError(
            f"the accepted baseline {path} is damaged ({error}) "
            "Restore it from git, or run `workbench baseline accept` again. If a newer release "
            "wrote it, upgrade Prompt Workbench."
        ) from None
    raise InputError(f"{path} was written by a newer release. Upgrade Prompt Workbench.")
