"""Blame, on the broken cell that is open."""

from functools import partial

from workbench.core.errors import InputError
from workbench.core.variant import AppVariant, Variant
from workbench.features.blame.blaming import blame_cell
from workbench.features.blame.diagnose import obstacle
from workbench.features.blame.diagnosis import Diagnosis
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.blame.search import calls_to_search
from workbench.features.gate.screen_price import price_of, samples_to_confirm
from workbench.live import variants
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.util.values import Json, shorten

_KIND = "blame"
_LONGEST_EDIT = 1500


def blame(session: Session, variant: str, case_id: str) -> Json | None:
    if session.run._matrix.against_baseline.get(variant, {}).get(case_id) != "regressed":
        return None
    baseline, candidate = _pair(session, variant)
    hindrance = obstacle(baseline, candidate)
    edits = 0 if hindrance else len(PromptEdits(baseline, candidate).edits)
    calls = {each.name: samples_to_confirm(session, each.name, 1) for each in (baseline, candidate)}
    calls[variant] += calls_to_search(edits, steady=True)
    view: Json = {
        "title": "Which edit broke this case?" if edits else "This case broke",
        "lines": [],
        "edits": [],
        "obstacle": hindrance,
        "price": price_of(session, calls),
    }
    if session.activity == _KIND:
        return view | {"title": "Looking for the edit that broke it"}
    if found := _found(session, variant, case_id):
        view |= _findings(found, case_id)
        view["lines"] = [on_screen(line, session.run.suite) for line in view["lines"] if line]
    return view


def _findings(found: Diagnosis, case_id: str) -> Json:
    causes = found.broken.get(case_id)
    lines = [found.note]
    if causes and causes.doubt and not found.trouble:
        lines.append(f"The search could not finish: {causes.doubt}.")
    if causes and len(causes.sets) > 1:
        lines.append("There is more than one cause. Each one alone breaks the case.")
    elif len(found.guilty) > 1:
        lines.append("These edits break the case only together.")
    edits = [
        {
            "part": found.edits[index].part,
            "place": found.edits[index].place,
            "old": shorten(found.edits[index].old, _LONGEST_EDIT),
            "new": shorten(found.edits[index].new, _LONGEST_EDIT),
        }
        for index in sorted(found.guilty)
    ]
    if found.trouble:
        title = f"The search could not finish. {found.trouble}"
    elif len(edits) == 1:
        title = "One edit broke this case"
    elif edits:
        title = f"{len(edits)} edits broke this case"
    else:
        title = "No edit was found to blame"
    return {"title": title, "lines": lines, "edits": edits}


def _pair(session: Session, variant: str) -> tuple[Variant, Variant]:
    run = session.run
    return run.suite.variant(run._matrix.baseline_of(variant)), run.suite.variant(variant)


def _found(session: Session, variant: str, case_id: str) -> Diagnosis | None:
    """Give what was found of a cell, as the variants and the graders are now."""
    names = [each.name for each in _pair(session, variant)]
    found: Diagnosis | None = session.found(_KIND, names, case_id)
    return found


def start(session: Session, variant: str, case_id: str) -> None:
    run = session.run
    if blame(session, variant, case_id) is None:
        raise InputError("that case is no longer broken.")
    names = [each.name for each in _pair(session, variant)]
    work = partial(blame_cell, run.suite, variant, run._matrix.cases[case_id])
    session.call(work, partial(session.keep, _KIND, names, case_id), activity=_KIND)


def try_without(session: Session, variant: str, case_id: str) -> str:
    """Add the variant without the guilty edits, run it on this case, and give its name."""
    session.check_ready()
    found = _found(session, variant, case_id)
    if found is None or not found.guilty:
        raise InputError("the prompt has changed since the search. Click Why? again.")
    mended = found.without_guilty("")
    shown = session.state.shown.variants
    name = next((name for name, each in shown.items() if each.version == mended.version), "")
    if not name:
        name = variants.add_copy(session, _with_code_of(session, mended, variant), like=mended)
        variants.connect(session, name)
    session.start([name], [case_id], activity="try")
    return name


def _with_code_of(session: Session, mended: Variant, variant: str) -> str:
    """Name the variant to copy. A form holds no code, so an app's must come with that one."""
    if not isinstance(mended, AppVariant):
        return variant
    known = session.state.suite.variants
    for name in (variant, *known):
        each = known.get(name)
        if isinstance(each, AppVariant) and each.app.is_same(mended.app):
            return name
    raise InputError("the cause is a change to the app's logic. Undo it in the code.")


VIEWS = {"blame": blame}
ACTIONS = {"blame.start": start, "blame.without": try_without}
