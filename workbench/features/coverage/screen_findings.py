"""The coverage that holds for a variant's form, from the store or from the session's last check."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from workbench.core.coverage import CoverageRecord
from workbench.core.variant import Variant
from workbench.live.session import Session
from workbench.live.state import State, View
from workbench.live.variant_form import fields_of
from workbench.live.variant_trial import VariantTrial, results_of
from workbench.live.variants import VariantPage
from workbench.results.stored_coverage import stored_coverage
from workbench.store import Database
from workbench.suite.suite import altered

if TYPE_CHECKING:
    from workbench.features.coverage.result import Coverage

KIND = "coverage"
_WORDING = ("system", "messages", "user", "tools", "replace", "replace_in_user")


class Check(NamedTuple):
    """What Check coverage came to, and what that rests on."""

    variant: Variant
    grading: str
    result: Coverage


class FormCoverage(NamedTuple):
    """A coverage of the form's `variant`, as that is now or as it was before an edit of words."""

    variant: Variant
    record: CoverageRecord
    is_current: bool


@dataclass
class _Seen:
    """What a session has lately found for one form."""

    asked: tuple[object, ...] = ()
    findings: FormCoverage | None = None
    measured: list[Variant] = field(default_factory=list)  # the last that had coverage, if any


_SEEN: WeakKeyDictionary[Session, dict[str, _Seen]] = WeakKeyDictionary()


def whole_grading(state: State) -> str:
    """A hash of the cases and the graders, whatever is picked."""
    return replace(state, view=View()).grading


def check_of(session: Session, variant: Variant) -> Coverage | None:
    """Give the session's last check, if it was of this prompt and of today's cases and graders."""
    kept = session.results.get(KIND)
    if kept is None:
        return None
    check: Check = kept.value
    is_same = check.variant.version == variant.version
    return check.result if is_same and check.grading == whole_grading(session.editing) else None


def findings_for(session: Session, page: VariantPage) -> FormCoverage | None:
    """Give the coverage to draw on a form. It makes no calls."""
    seen = _seen(session, page)
    asked = (session.editing, session.busy or session.run, session.results.get(KIND))
    if not seen.asked or any(old is not new for old, new in zip(seen.asked, asked, strict=True)):
        seen.findings = _look_up(session, page, seen.measured)
        seen.asked = asked
        if seen.findings:
            seen.measured = [seen.findings.variant]
    return seen.findings


def had_findings(session: Session, page: VariantPage) -> bool:
    return bool(_seen(session, page).measured)


def _seen(session: Session, page: VariantPage) -> _Seen:
    return _SEEN.setdefault(session, {}).setdefault(page.name, _Seen())


def _look_up(session: Session, page: VariantPage, measured: list[Variant]) -> FormCoverage | None:
    state = session.editing
    known = state.suite.variants
    current = known.get(page.column or "")
    if current and (record := _record_of(session, current)):
        return FormCoverage(current, record, is_current=True)
    if page.kind == "saved":
        return None
    saved = known.get(VariantTrial.on(state, page).saved or "")
    # What an app sent is known only of the columns that are shown.
    earlier = [] if "override" in page.fields else measured
    for variant in (*earlier, saved):
        if variant is None or not _differs_only_in_words(variant, page):
            continue
        if record := _record_of(session, variant):
            return FormCoverage(variant, record, is_current=False)
    return None


def _differs_only_in_words(variant: Variant, page: VariantPage) -> bool:
    fields = fields_of(variant)
    return all(fields.get(key) == now for key, now in page.fields.items() if key not in _WORDING)


def _record_of(session: Session, variant: Variant) -> CoverageRecord | None:
    suite = session.editing.suite
    suite = altered(suite, variants={**suite.variants, variant.name: variant})
    cells = (cell for each in results_of(session, variant.name).values() for cell in each.cells)
    with Database(session.settings.folder) as database:
        if record := stored_coverage(database, suite, variant.name, cells=cells):
            return record
    result = check_of(session, variant)
    if result and result.lines and not result.complete:  # which is not stored
        return CoverageRecord(result.lines, has_every_case=False)
    return None
