"""The edits that a pass tells nothing about, since stored coverage calls their lines untested."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from workbench.core.cell import Cell
from workbench.core.coverage import CoverageRecord
from workbench.core.errors import StoreError
from workbench.core.variant import AppVariant, Variant
from workbench.features.gate.accepted_prompt import accepted_prompt
from workbench.features.gate.comparison_result import ComparisonResult
from workbench.features.gate.first_round import FirstRound
from workbench.features.gate.prompt_text import PromptText
from workbench.features.gate.reasons import verdict_on
from workbench.results.stored_coverage import stored_coverage
from workbench.store import Database
from workbench.suite.suite import Suite, altered
from workbench.util.formatting import counted
from workbench.util.values import shorten

_MOST_QUOTED = 10
_LONGEST_QUOTE = 300  # characters


class _Side(NamedTuple):
    """One side of a comparison: a variant, and its answers."""

    variant: Variant
    cells: Sequence[Cell]


def untested_edits(
    results: Sequence[ComparisonResult], suite: Suite, database: Database
) -> list[str]:
    """Warn of each untested line that a passing candidate edited. `suite` is the whole one."""
    failing = {result.planned.candidate for result in results if verdict_on(result) != "pass"}
    warnings: list[str] = []
    for result in results:
        if result.planned.candidate not in failing:
            warnings += _warnings_on(result.first_round, suite, database)
    warnings = list(dict.fromkeys(warnings))
    if (more := len(warnings) - _MOST_QUOTED) > 0:
        rest = f"The same goes for {counted(more, 'more edit')} of untested lines."
        return [*warnings[:_MOST_QUOTED], rest]
    return warnings


def coverage_of(
    variant: Variant, suite: Suite, database: Database, *, cells: Iterable[Cell]
) -> CoverageRecord | None:
    """Find a variant's stored coverage. It may be an earlier form, which the whole suite lacks."""
    if variant.makes_calls:
        with_it = altered(suite, variants={**suite.variants, variant.name: variant})
        with suppress(StoreError):  # the run says that its store fails, and keeps its verdict
            return stored_coverage(database, with_it, variant.name, cells=cells)
    return None


def _warnings_on(first_round: FirstRound, suite: Suite, database: Database) -> Iterator[str]:
    before = _older_side(first_round)
    if before is None:
        return
    after = _side(first_round, first_round.planned.candidate)
    old_text = PromptText(*before)
    new_text = PromptText(*after)
    if not (old_text.is_known and new_text.is_known) or old_text.is_same_as(new_text):
        return

    def quotes(side: _Side, own: PromptText, other: PromptText) -> Iterator[str]:
        record = coverage_of(side.variant, suite, database, cells=side.cells)
        for line in record.lines if record else ():
            if line.status == "untested" and other.count(line) < own.count(line):
                yield f"“{shorten(' / '.join(line.text.splitlines()), _LONGEST_QUOTE)}”"

    name = after.variant.name
    for quote in quotes(before, old_text, new_text):
        yield (
            f"{name} changes or removes {quote}, which was untested in {before.variant.name}. "
            "The pass tells nothing about that edit."
        )
    for quote in quotes(after, new_text, old_text):
        yield (
            f"{name} has the new or changed line {quote}, which is untested. "
            "The pass tells nothing about that edit."
        )


def _side(first_round: FirstRound, name: str) -> _Side:
    return _Side(first_round.suite.variants[name], first_round.matrix.columns[name])


def _older_side(first_round: FirstRound) -> _Side | None:
    planned = first_round.planned
    if planned.baseline:
        return _side(first_round, planned.baseline)
    if planned.accepted is None:
        return None
    suite = first_round.suite
    candidate = suite.variants[planned.candidate]
    prompt = accepted_prompt(planned.accepted, suite, candidate, spec=planned.accepted.spec)
    if prompt is None or isinstance(prompt.variant, AppVariant):  # what that sent is not kept
        return None
    return _Side(prompt.variant, ())
