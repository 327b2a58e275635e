"""Adding confirmed candidates to a suite's files, and taking them out again."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.core.variant import RecordedVariant
from workbench.features.production.candidates import Candidate
from workbench.features.production.case_checks import check_case
from workbench.suite.edits import Edits
from workbench.suite.graders import graders_for
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, SuiteLike, as_suite, load
from workbench.util.values import Json

DRAFTED = "model-labelled"  # the source and the tag of cases that a model wrote


class Decision(NamedTuple):
    """A candidate that was confirmed or skipped, kept for `undo`."""

    candidate: Candidate
    was_confirmed: bool


class Candidates:
    """A suite's candidates from one source: those that are waiting, and those that are decided."""

    def __init__(self, suite: Suite, found: Sequence[Candidate], source: str) -> None:
        self.suite = suite
        self.source = source
        self.waiting = {candidate.id: candidate for candidate in found}
        self.decisions: list[Decision] = []

    def row(self, candidate: str, expected: str | None, fields: Mapping[str, object]) -> Json:
        """Give the case that a candidate would become. `fields` replace its inputs."""
        if candidate not in self.waiting:
            raise InputError(f"there is no candidate {candidate!r}. Take an id from `.candidates`.")
        waiting = self.waiting[candidate]
        inputs = {**waiting.fields, **fields, **as_recorded(self.suite, waiting.output)}
        if expected is None:
            expected = waiting.expected
        return new_case(candidate, inputs, expected=expected, source=self.source)

    def confirm(self, row: Json) -> list[str]:
        """Add a candidate's `row` to the suite's files, and give any warnings about it."""
        suite = self._on_disk()
        warnings = check_case(row, suite)
        self.suite = load(add_cases(suite, [row]))
        self.decisions.append(Decision(self.waiting.pop(row["id"]), was_confirmed=True))
        return warnings

    def skip(self, candidate: str) -> None:
        if candidate in self.waiting:
            self.decisions.append(Decision(self.waiting.pop(candidate), was_confirmed=False))

    def undo(self) -> str:
        if not self.decisions:
            raise InputError("there is nothing to undo.")
        candidate, was_confirmed = self.decisions[-1]
        if was_confirmed:
            save_edits(self._on_disk(), Edits(removed=frozenset([candidate.id])))
            self.suite = self._on_disk()
        self.decisions.pop()
        self.waiting = {candidate.id: candidate} | self.waiting
        return candidate.id

    def _on_disk(self) -> Suite:
        return load(self.suite.path) if self.suite.path else self.suite


def add_cases(suite: SuiteLike, cases: list[Json]) -> Path:
    """Save new cases in a suite's files, and return the suite's path."""
    suite = as_suite(suite)
    edits = Edits(cases=tuple(cases))
    edited = edits.applied_to(suite)
    for case in edited.cases[-len(cases) :]:
        graders_for(case, edited)  # raises, before anything is saved, if it cannot be graded
    save_edits(suite, edits)
    assert suite.path is not None
    return suite.path


def as_recorded(suite: Suite, output: str) -> dict[str, str]:
    """Put a logged output under the columns of the recorded variant that stands for production.

    That is the baseline if it is recorded, or else the suite's only recorded variant.
    """
    recorded = {
        name: variant
        for name, variant in suite.variants.items()
        if isinstance(variant, RecordedVariant) and not variant.holds_conversations
    }
    in_production = recorded.get(suite.baseline)
    if in_production is None and len(recorded) == 1:
        [in_production] = recorded.values()
    if in_production is None or not output:
        return {}
    return dict.fromkeys(in_production.outputs, output)


def new_case(case_id: str, inputs: Mapping[str, object], *, expected: str, source: str) -> Json:
    tags = [DRAFTED] if source == DRAFTED else ["past-failure", f"source:{source}"]
    return {"id": case_id, **inputs, "expected": expected, "tags": tags}
