"""An accepted baseline: how each case fared when someone last said "this is good"."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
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
from workbench.results.matrix import CaseResult, Matrix
from workbench.suite.case_names import mentions
from workbench.suite.hashes import case_hashes, described, grader_workings, graders_hash
from workbench.suite.own_files import accepted_baseline_file
from workbench.suite.suite import Suite, altered
from workbench.usercode.opened_files import OpenedFiles
from workbench.usercode.source import source_hash
from workbench.util.formatting import counted, listed
from workbench.util.values import Json, shorten, to_json

SAMPLES = 3
FORMAT = 2
# The key in `workings` for a model that is a Python function.
MODELS_CODE = "the code of the variant's model"


class AcceptedCase(Options):
    """One case of an accepted baseline: its hash, and how many of its samples passed."""

    hash: str
    passed: NonNegativeInt
    samples: NonNegativeInt  # that were graded
    output: str = ""  # the start of one; left out for holdout cases

    @property
    def always_passes(self) -> bool:
        return self.passed == self.samples > 0

    @property
    def passed_majority(self) -> bool:
        """Whether more than half of its samples passed."""
        return 2 * self.passed > self.samples

    @property
    def passes_unreliably(self) -> bool:
        """Whether more than half of its samples passed, but not all."""
        return self.samples / 2 < self.passed < self.samples

    @property
    def is_flaky(self) -> bool:
        return 0 < self.passed < self.samples


class CaseChanges(NamedTuple):
    """The ids of the cases in which a suite differs from its accepted baseline."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class Accepted(Options):
    """An accepted baseline, as its JSON file has it."""

    format: Literal[1, 2]
    variant: str
    date: str
    prompt: str  # its hash
    graders: str  # their hash
    models: list[str]  # as served
    cases: dict[str, AcceptedCase]
    spec: Json | None = None  # the variant's keys but `model`; not in format 1
    workings: dict[str, str] | None = None  # hashes of code, models and data files; not in format 1

    @classmethod
    def of(cls, suite: Suite, matrix: Matrix, variant: Variant, *, opened: OpenedFiles) -> Self:
        """Make a baseline of a variant's results. `opened` has the files that its graders read."""
        workings = grader_workings(suite) | file_hashes(suite, opened)
        if code := models_code(variant):
            workings[MODELS_CODE] = code
        hashes = case_hashes(suite)
        cases = {
            case_id: _accepted_case(result, hashes[case_id])
            for case_id, result in matrix.case_results[variant.name].items()
        }
        return cls(
            format=2,
            variant=variant.name,
            date=time.strftime("%Y-%m-%d", time.gmtime()),
            prompt=variant.version,
            graders=graders_hash(suite),
            models=matrix.served(variant.name),
            cases=cases,
            spec={key: value for key, value in variant.spec().items() if key != "model"},
            workings=workings,
        )

    @property
    def passing(self) -> list[str]:
        """The ids of the cases that passed every sample."""
        return [case_id for case_id, case in self.cases.items() if case.always_passes]

    def changes(self, suite: Suite) -> CaseChanges:
        hashes = case_hashes(suite)
        added = []
        changed = []
        for case_id, case_hash in hashes.items():
            if case_id not in self.cases:
                added.append(case_id)
            elif self.cases[case_id].hash != case_hash:
                changed.append(case_id)
        removed = [case_id for case_id in self.cases if case_id not in hashes]
        return CaseChanges(added, changed, removed)

    def check_fits(self, suite: Suite) -> None:
        """Raise InputError if the baseline is about other cases altogether.

        A new column changes every id that is made from a case's fields, so that is allowed for.
        """
        if any(case.id in self.cases for case in suite.cases):
            return
        accepted_hashes = {case.hash for case in self.cases.values()}
        for new_column in ("", *suite.cases[0].fields):
            if not accepted_hashes.isdisjoint(_hashes_without(new_column, suite).values()):
                return
        raise InputError(
            f"the suite and {accepted_baseline_file(suite)} have no cases in common. "
            "Run `workbench baseline accept` again."
        )

    def unchanged(self, suite: Suite) -> dict[str, AcceptedCase]:
        """Return the accepted cases that the suite still has as they were."""
        return self._with_hashes(case_hashes(suite))

    def only_annotated(self, suite: Suite) -> dict[str, AcceptedCase]:
        """Return the cases that only gained a value in a field that no variant or grader names."""
        cases = {}
        for field in _unnamed_fields(suite):
            cases.update(self._with_hashes(_hashes_without(field, suite)))
        return cases

    def grader_changes(self, suite: Suite, opened: OpenedFiles) -> str:
        """Say how the suite's graders have changed since acceptance, or return an empty text."""
        if self.graders != graders_hash(suite):
            return "their list or their options"
        current = grader_workings(suite)
        if self.workings is None and any(" code " in part for part in current):
            return "perhaps their code, of which the baseline has no record"
        recorded = self.workings or {}
        parts = [part for part, state in current.items() if recorded.get(part, state) != state]
        files = changed_files(recorded, suite, opened, accepted_cases=self.unchanged(suite))
        return listed([*parts, *files])

    def warnings(self, earlier: Accepted | None, suite: Suite) -> Iterator[str]:
        """Say what the gate cannot guard with this baseline, and what `earlier` still guarded."""
        if earlier:
            yield from self._warn_of_lost_cases(earlier, suite)
        total = len(self.cases)
        if not self.passing:
            yield f"0 of {total:,} cases always pass, so this baseline guards no case."
        if flaky := sum(case.passes_unreliably for case in self.cases.values()):
            yield (
                f"{flaky:,} of {total:,} cases passed most samples but not all. If one of them "
                "fails later, the gate will need more calls to confirm it."
            )
        if ungraded := sum(not case.samples for case in self.cases.values()):
            yield f"{ungraded:,} of {total:,} cases are ungraded, so the gate cannot check them."

    def _warn_of_lost_cases(self, earlier: Accepted, suite: Suite) -> Iterator[str]:
        passing = set(self.passing)
        lost = [case_id for case_id in earlier.passing if case_id not in passing]
        if not lost:
            return
        # A case is named only if it is no holdout case now, and has an output, so was none then.
        holdout = {case.id for case in suite.cases if case.split != "dev"}
        shown = [
            case_id for case_id in lost if earlier.cases[case_id].output and case_id not in holdout
        ]
        cases = {case.id: case for case in suite.cases}
        among = f", among them {mentions(shown, cases)}" if shown else ""
        yield (
            f"In the baseline of {earlier.date}, {len(earlier.passing):,} of "
            f"{len(earlier.cases):,} cases always passed. In this one, {len(passing):,} of "
            f"{len(self.cases):,} do. The gate may no longer catch a failure in "
            f"{counted(len(lost), 'case')}{among}."
        )

    def _with_hashes(self, hashes: Mapping[str, str]) -> dict[str, AcceptedCase]:
        """Return the accepted cases whose hash is the one given for their id."""
        matching = {}
        for case_id, case_hash in hashes.items():
            case = self.cases.get(case_id)
            if case and case.hash == case_hash:
                matching[case_id] = case
        return matching


def _accepted_case(result: CaseResult, case_hash: str) -> AcceptedCase:
    cell = result.typical
    output = ""
    if cell.reply and cell.case.split == "dev":
        output = shorten(cell.reply.shown, 120)
    return AcceptedCase(
        hash=case_hash, passed=result.passed, samples=result.passed + result.failed, output=output
    )


def _unnamed_fields(suite: Suite) -> list[str]:
    """Return the cases' input fields whose names occur in no variant, app signature or grader."""
    specs = [variant.spec() for variant in suite.variants.values()]
    parameters = [list(app.code.parameters) for app in apps_of(suite.variants.values())]
    text = to_json([specs, parameters]) + described(suite.graders or ())
    words = set(re.findall(r"\w+", text))
    fields = {name for case in suite.cases for name in inputs_of(case.fields)}
    return sorted(fields - words)


def _hashes_without(field: str, suite: Suite) -> dict[str, str]:
    """Return the hashes that the cases would have if this field were blank."""
    cases = [replace(case, fields={**case.fields, field: ""}) for case in suite.cases]
    return case_hashes(altered(suite, cases=cases))


def models_code(variant: Variant) -> str:
    """Return a hash of the function that stands in for the variant's model, or an empty text."""
    if variant.model and variant.model.function:
        return source_hash(variant.model.function)
    return ""


def write_accepted(path: Path, accepted: Accepted) -> None:
    """Write the baseline as JSON, with one line for each case."""
    data = accepted.model_dump()
    cases = data.pop("cases")
    case_lines = [f"    {to_json(key)}: {to_json(case)}" for key, case in sorted(cases.items())]
    lines = [f"  {to_json(key)}: {to_json(value)}" for key, value in data.items()]
    lines.append('  "cases": {\n' + ",\n".join(case_lines) + "\n  }")
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_accepted(path: Path) -> Accepted:
    """Read a baseline. Raises InputError if it is missing, damaged or from a newer release."""
    if not path.exists():
        raise InputError(
            f"there is no accepted baseline at {path}. Run `workbench baseline accept`."
        )
    try:
        raw = parse_json(read_text(path, Place()), Place())
        if not _has_newer_format(raw):
            return Accepted.parse(raw, Place())
    except InputError as error:
        raise InputError(
            f"the accepted baseline {path} is damaged ({error}) "
            "Restore it from git, or run `workbench baseline accept` again. If a newer release "
            "wrote it, upgrade Prompt Workbench."
        ) from None
    raise InputError(f"{path} was written by a newer release. Upgrade Prompt Workbench.")


def _has_newer_format(raw: object) -> bool:
    if not isinstance(raw, dict):
        return False
    version = raw.get("format")
    return isinstance(version, int) and version > FORMAT
