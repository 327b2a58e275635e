"""Keeping a finished coverage, and finding it again for as long as it is current."""

from collections.abc import Iterable

from workbench.core.cell import Cell
from workbench.core.coverage import CoverageRecord
from workbench.store import Coverages, Database
from workbench.suite.hashes import case_hashes, grader_workings, graders_hash
from workbench.suite.suite import Suite, altered
from workbench.util.values import digest


def keep_coverage(
    database: Database, suite: Suite, variant: str, *, record: CoverageRecord, cells: Iterable[Cell]
) -> None:
    """Store a variant's coverage. `cells` are its answers to the dev cases."""
    Coverages(database).save(record, **_key(suite, variant, cells))


def stored_coverage(
    database: Database, suite: Suite, variant: str, *, cells: Iterable[Cell] = ()
) -> CoverageRecord | None:
    """The coverage of this prompt on the suite's dev cases and graders as they are now, if any.

    A captured app's prompt can change while its version does not. So its coverage is found only
    with `cells`, in which it answered the dev cases with the same prompts as it did then.
    """
    coverages = Coverages(database)
    if not coverages.has_any(suite=suite.name, version=suite.variant(variant).version):
        return None  # without hashing every case
    return coverages.find(**_key(suite, variant, cells))


def _key(suite: Suite, variant: str, cells: Iterable[Cell]) -> dict[str, str]:
    cases = tuple(case for case in suite.cases if case.split == "dev" and not case.retired)
    dev = altered(suite, cases=cases)
    ids = {case.id for case in cases}
    sent = set()
    for cell in cells:
        is_its_own = cell.variant == variant and cell.case.id in ids and cell.repeat == 0
        if is_its_own and cell.answer_transcript:
            for prompt in cell.answer_transcript.traffic.prompts:
                sent.update(prompt.instructions)
    basis = [
        sorted(case_hashes(dev).items()),
        graders_hash(dev),
        grader_workings(dev),
        sorted(sent),
    ]
    return {"suite": suite.name, "version": suite.variant(variant).version, "basis": digest(basis)}
