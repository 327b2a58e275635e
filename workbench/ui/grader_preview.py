"""The preview of a grader on the stored answers."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from heapq import nsmallest

from workbench.core.cell import Cell
from workbench.core.errors import InputError
from workbench.graders.base import Grader
from workbench.live.grader_form import keyed
from workbench.live.grader_preview import Graded, graded_by
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.results.run import Run
from workbench.results.views.matrix_view import columns_view
from workbench.suite.case_names import title
from workbench.util.formatting import counted, dollars, percent
from workbench.util.values import Json, shorten

_FAILURES_SHOWN = 12
_PASSES_SHOWN = 6
_LONGEST_TEXT = 400

_Changes = dict[int, str]  # the saved grader's status where it differs, by the cell's identity


def pass_rate(session: Session, grader: Grader) -> str:
    """Give the share of the stored answers that pass a grader. It is empty if none is graded."""
    if session.activity == "load":
        return ""
    with suppress(InputError):
        counts = Counter(map(_status, graded_by(session, grader)))
        if graded := counts["pass"] + counts["fail"]:
            return percent(counts["pass"] / graded)
    return ""


def preview(session: Session, key: str) -> Json:
    """Give a grader's counts and some of its verdicts, or only a `note` on why there are none."""
    state = session.editing
    grader = state.resolved.graders.get(key)
    is_invalid = any((each.part, each.key) == ("graders", key) for each in state.resolved.problems)
    if grader is None or is_invalid:
        return {"note": "Fix the marked fields to see the preview."}
    if session.activity == "load":
        return {"note": "The stored answers are being graded."}
    try:
        graded = graded_by(session, grader)
    except InputError as error:
        return {"note": as_sentence(on_screen(error, state.suite))}
    if not graded:
        if any(cell.reply for cell in session.run._cells):
            return {"note": "It skips every case that has a stored answer."}
        return {"note": "No answer is stored yet. Press Run to preview this grader on the answers."}
    changes = _changes(session, key, graded)
    return {
        "variants": _variants(session, graded, changes or {}),
        "is_compared": changes is not None,
        "waiting": _waiting(session, key, graded),
        "samples": [
            _sample(session, each, changes or {}) for each in _chosen(graded, changes or {})
        ],
    }


def _status(graded: Graded) -> str:
    return graded.result.status if graded.result else "pending"


def _changes(session: Session, key: str, graded: Sequence[Graded]) -> _Changes | None:
    """Compare with the saved grader. It gives None if there is nothing to compare."""
    state = session.editing
    saved = keyed(state.saved).get(key)
    if saved is None or saved is state.resolved.graders[key]:
        return None
    try:
        before = {id(each.cell): _status(each) for each in graded_by(session, saved) if each.result}
    except InputError:  # it does not fit the cases as they have been edited
        return None
    both = [each for each in graded if each.result and id(each.cell) in before]
    if not both:
        return None
    return {
        id(each.cell): before[id(each.cell)]
        for each in both
        if before[id(each.cell)] != _status(each)
    }


def _variants(session: Session, graded: Sequence[Graded], changes: _Changes) -> list[Json]:
    counts = Counter((each.cell.variant, _status(each)) for each in graded)
    changed = [each for each in graded if id(each.cell) in changes]
    gained = Counter(each.cell.variant for each in changed if _status(each) == "pass")
    lost = Counter(each.cell.variant for each in changed if changes[id(each.cell)] == "pass")
    return [
        {
            "name": name,
            "label": label,
            "passed": counts[name, "pass"],
            "failed": counts[name, "fail"],
            "errors": counts[name, "error"],
            "gained": gained[name],
            "lost": lost[name],
        }
        for name, label in _labels(session.run).items()
    ]


def _labels(run: Run) -> dict[str, str]:
    """Name each variant as its column's heading does."""
    columns = columns_view(run._matrix, [], None, variants=run.suite.variants)
    return {each["name"]: " · ".join([*each["bands"], each["short"]]) for each in columns}


def _waiting(session: Session, key: str, graded: Sequence[Graded]) -> str:
    """Say what it would take to grade the answers that have no verdict."""
    count = sum(each.result is None for each in graded)
    if not count:
        return ""
    text = f"It has no verdict yet on {counted(count, 'stored answer')}."
    needed = session.needed
    if key in session.editing.view.off or session.busy or not needed.judge_calls:
        return text
    price = "at a cost that is not known"
    if needed.judge_cost is not None:
        price = f"about {dollars(needed.judge_cost)}" if needed.judge_cost else "at no cost"
    calls = counted(needed.judge_calls, "call")
    return f"{text} Run would make up to {calls} for judging, {price}. Typing makes no calls."


def _chosen(graded: Sequence[Graded], changes: _Changes) -> list[Graded]:
    """Pick some failures and then some passes: those that changed first, and from each variant.

    An answer that several variants gave to a case is picked once.
    """
    answers = set()
    seen: Counter[tuple[str, str, bool]] = Counter()
    failures: list[tuple[bool, int, int]] = []
    passes: list[tuple[bool, int, int]] = []
    for index, each in enumerate(graded):
        if each.result is None:
            continue
        is_unchanged = id(each.cell) not in changes
        kind = (each.cell.variant, each.result.status, is_unchanged)
        if seen[kind] >= _FAILURES_SHOWN:
            continue
        answer = (each.cell.case.id, _answer(each.cell), each.result.status)
        if answer not in answers:
            answers.add(answer)
            seen[kind] += 1
            ranks = passes if each.result.status == "pass" else failures
            ranks.append((is_unchanged, seen[kind], index))
    chosen = nsmallest(_FAILURES_SHOWN, failures) + nsmallest(_PASSES_SHOWN, passes)
    return [graded[index] for _, _, index in chosen]


def _sample(session: Session, graded: Graded, changes: _Changes) -> Json:
    cell = graded.cell
    reason = graded.result.reason if graded.result else ""
    if _status(graded) == "error":
        reason = on_screen(reason, session.run.suite)
    return {
        "case_id": cell.case.id,
        "title": shorten(title(cell.case), 120),
        "variant": cell.variant,
        "answer": shorten(_answer(cell), _LONGEST_TEXT),
        "status": _status(graded),
        "reason": shorten(reason, _LONGEST_TEXT),
        "was": changes.get(id(cell)),
    }


def _answer(cell: Cell) -> str:
    return cell.reply.shown if cell.reply else ""
