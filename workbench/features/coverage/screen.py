"""Coverage in the editor's gutter: checking it, and what can be done about its lines.

Measuring is imported where it is used, since it needs blame, and the screen opens without that.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from workbench.core.coverage import CoverageRecord, CoveredLine
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.features.coverage.screen_findings import (
    KIND,
    Check,
    FormCoverage,
    check_of,
    findings_for,
    had_findings,
    whole_grading,
)
from workbench.features.coverage.screen_texts import measured_texts
from workbench.live import variants
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.live.variant_trial import results_of
from workbench.util.formatting import counted
from workbench.util.values import Json

if TYPE_CHECKING:
    from workbench.features.blame.diagnosis import Repair
    from workbench.features.coverage.result import Coverage

_OUTDATED = "The prompt, the cases or the graders have changed. Check coverage again."
_DRAFTING = "drafts"  # the activity of `grow`, whose progress shows in the same place


def coverage(session: Session, variant: str) -> Json | None:
    """Give the marks of a variant's form, and any message about them."""
    state = session.editing
    page = variants.pages(state).get(variant)
    if page is None:
        return None
    current = state.suite.variants.get(page.column or "")
    result = current and check_of(session, current)
    found = findings_for(session, page)
    message = _message(result) if result else ""
    if not (message or found) and had_findings(session, page):
        message = _OUTDATED
    view: Json = {
        "variant": variant,
        "message": on_screen(message, state.suite),
        "is_trouble": bool(result and not result.complete),
        "can_dismiss": bool(result),
        "calls": session.progress.calls if session.activity in (KIND, _DRAFTING) else 0,
        "marks": None,
    }
    if found:
        from workbench.features.coverage.covering import has_own_prompt

        repair = _repair(session, found)
        is_captured = not has_own_prompt(found.variant)
        lines = found.record.lines
        typed = page.fields["messages"]
        view["marks"] = {
            "is_current": found.is_current,
            "is_captured": is_captured,
            "lines": [_line(line, found.record) for line in lines],
            "texts": {} if is_captured else measured_texts(found.variant, lines, typed),
            "gate": repair and _gate(repair),
        }
    return view


def _message(result: Coverage) -> str:
    if not (result.complete and result.lines):
        return result.message.partition("\n")[0]
    if result.unstable:
        return f"Coverage left out {counted(len(result.unstable), 'unstable case')}."
    return ""


def _line(line: CoveredLine, record: CoverageRecord) -> Json:
    least = "" if record.has_every_case else "at least "
    badge: str = line.status
    if line.status in ("guards", "hurts"):
        badge += f" {least}{counted(len(line.cases), 'case')}"
    if line.status == "guards" and line.hurts:
        badge += f", hurts {least}{len(line.hurts):,}"
    return {"text": line.text, "role": line.role, "status": line.status, "badge": badge}


def _repair(session: Session, found: FormCoverage) -> Repair | None:
    """Give the gated prompt without its harmful lines. The store does not keep that."""
    result = check_of(session, found.variant) if found.is_current else None
    if result is None or result.lines != found.record.lines:
        return None
    return result._repair  # noqa: SLF001


def _gate(repair: Repair) -> Json:
    return {"verdict": repair.verdict, "fixed": len(repair.fixed), "broken": len(repair.regressed)}


def _findings(session: Session, name: str) -> FormCoverage:
    found = findings_for(session, variants.page_of(session.editing, name))
    if found is None:
        raise InputError(_OUTDATED)
    return found


def _plain_result(session: Session, variant: Variant) -> Coverage | None:
    """Give a result that is only a message, if there is nothing to measure."""
    from workbench.features.coverage.covering import nothing_passes, obstacle
    from workbench.features.coverage.result import Coverage

    state = session.editing
    dev = state.suite.select(variants=variant.name, split="dev")
    if message := obstacle(variant, dev):
        return Coverage(variant.name, _note=message)
    column = results_of(session, variant.name).values()
    is_whole = len(column) == len(dev.cases) and not state.view.off
    if is_whole and all(cell.status == "fail" for each in column for cell in each.cells):
        return Coverage(variant.name, _note=nothing_passes(variant.name))
    return None


def _keep(session: Session, variant: Variant, result: Coverage) -> None:
    session.keep_result(KIND, [], Check(variant, whole_grading(session.state), result))


def plan(session: Session, variant: str) -> Json | None:
    """Say what a check would do and cost. With nothing to measure, leave a message in its place."""
    from workbench.features.coverage.screen_price import priced_check

    session.check_ready()
    variants.connect(session, variant)
    chosen = variants.in_form(session, variant)
    if plain := _plain_result(session, chosen):
        _keep(session, chosen, plain)
        return None
    return priced_check(session, chosen)


def start(session: Session, variant: str) -> None:
    from workbench.features.coverage.covering import measure_coverage

    session.check_ready()
    chosen = variants.in_form(session, variant)
    keep = partial(_keep, session, chosen)
    if plain := _plain_result(session, chosen):
        keep(plain)
        return
    work = partial(measure_coverage, session.state.suite, chosen)
    session.call(work, keep, fills=True, activity=KIND)


def cases_of(session: Session, variant: str, line: int) -> list[str]:
    """Give the ids of the cases behind a line's badge."""
    covered = _findings(session, variant).record.lines[line]
    return list(dict.fromkeys([*covered.cases, *covered.hurts]))


def add_without(session: Session, variant: str) -> str:
    """Add the prompt without its harmful lines as an unsaved variant, and give its name."""
    repair = _repair(session, _findings(session, variant))
    if repair is None:
        raise InputError(_OUTDATED)
    for name, each in session.editing.suite.variants.items():
        if each.version == repair.variant.version:
            return name
    return variants.add_copy(session, variant, like=repair.variant)


VIEWS = {"coverage": coverage}
ACTIONS = {
    "coverage.plan": plan,
    "coverage.start": start,
    "coverage.cases": cases_of,
    "coverage.without": add_without,
}
