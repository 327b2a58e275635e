"""The pane beside a prompt: what Try would cost, and how the edit compares with what is saved."""

from collections import Counter
from collections.abc import Sequence

from workbench.live import variant_trial
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.live.variant_trial import VariantTrial, cases_to_try, failing_or_few, results_of
from workbench.live.variants import pages
from workbench.live.widget import as_sentence
from workbench.results.matrix import CaseResult, Column, changes_between
from workbench.results.views.case_view import case_label
from workbench.results.views.matrix_view import start_of_answer
from workbench.suite.suite import recorded_fields
from workbench.ui.header import why_blocked
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json

_GRADED = ("pass", "fail")


def trial_view(session: Session, name: str, cases: list[str] | str, most_rows: int) -> Json | None:
    """Describe a try on `failing`, `all` or these cases, whether or not it has been made yet."""
    state = session.editing
    if name not in pages(state):
        return None
    trial = VariantTrial.of(state, name)
    case_ids = cases_to_try(session, trial, cases)
    failing, is_few = failing_or_few(session, trial)
    saved = results_of(session, trial.saved)
    edit = results_of(session, trial.edit)
    changes = changes_between(saved, edit)
    has_edit = trial.edit is not None or trial.page.column is None
    is_new = trial.page.kind == "new"
    obstacle = trial.obstacle(state)
    subject = name if is_new else "Your edit"
    if has_edit:
        headline = _comparison(subject, saved, edit, case_ids=case_ids)
        advice = _what_is_left(saved, edit, case_ids)
    else:
        headline = _standing(saved, case_ids)
        advice = "Edit the prompt, and then try it here."
    shown = session.run._matrix.cases
    outputs = recorded_fields(session.run.suite)
    rows = [
        {
            "id": case_id,
            "label": case_label(shown[case_id], outputs)[:200],
            "saved": _result(saved.get(case_id)),
            "edit": _result(edit.get(case_id)),
            "change": changes.get(case_id),
        }
        for case_id in case_ids[:most_rows]
    ]
    return {
        "name": name,
        "saved": trial.saved if saved else None,
        "edit": trial.edit if edit else None,
        "saved_title": (trial.saved or "") if is_new else "Saved",
        "edit_title": subject if has_edit else "",
        "obstacle": obstacle,
        "is_hidden": bool(trial.hidden(state)),
        **_price(session, trial, case_ids),
        "headline": headline,
        "advice": obstacle or advice,
        "error": _error(session, edit if has_edit else saved, case_ids),
        "failing": len(failing),
        "is_few": is_few,
        "all": len(shown),
        "count": len(case_ids),
        "rows": rows,
    }


def _result(result: CaseResult | None) -> Json:
    if result is None or result.status == "pending":
        return {"status": "pending", "answer": ""}
    return {"status": result.status, "answer": start_of_answer(result.typical)}


def _price(session: Session, trial: VariantTrial, case_ids: Sequence[str]) -> Json:
    """Give the calls that Try would make, and their `price` in as few words as fit a button."""
    if why_blocked(session) or trial.obstacle(session.editing) or trial.needs_only_connect:
        return {"calls": "", "price": ""}
    needed = variant_trial.estimate(session, trial, case_ids)
    if not needed.calls:
        return {"calls": "", "price": "no new calls"}
    calls = counted(needed.calls, "call")
    if needed.rough:
        calls = f"about {calls}"
    if needed.cost is None:
        return {"calls": f"{calls}, at a price that is not known", "price": calls}
    return {"calls": calls, "price": f"about {dollars(needed.cost)}" if needed.cost else calls}


def _with_status(column: Column, case_ids: Sequence[str], *statuses: str) -> list[str]:
    return [each for each in case_ids if each in column and column[each].status in statuses]


def _share(count: int, total: int, of: int) -> str:
    """Say how many of the `total` cases with a result something holds for, `of` those shown."""
    number = f"{count:,}" if count else "none"
    if total < of:
        return f"{number} of the {total:,} with a result"
    return f"{number} of these {total:,}"


def _standing(column: Column, case_ids: Sequence[str], subject: str = "The saved version") -> str:
    """Say how one column does on these cases."""
    graded = len(_with_status(column, case_ids, *_GRADED))
    passed = len(_with_status(column, case_ids, "pass"))
    if not graded:
        answered = _with_status(column, case_ids, "ungraded")
        return f"{subject} has answered, but no grader checks the answer." if answered else ""
    if len(case_ids) == 1:
        return f"{subject} {'passes' if passed else 'fails'} this case."
    if not passed and graded == len(case_ids):
        return f"{subject} fails these {graded:,}."
    return f"{subject} passes {_share(passed, graded, len(case_ids))}."


def _comparison(subject: str, saved: Column, edit: Column, *, case_ids: Sequence[str]) -> str:
    """Compare the two columns, on only those of these cases on which both have a result."""
    both = _with_status(saved, _with_status(edit, case_ids, *_GRADED), *_GRADED)
    if not both:
        return _standing(edit, case_ids, subject)
    changes = Counter(changes_between({each: saved[each] for each in both}, edit).values())
    fixed = changes["fixed"]
    broken = changes["regressed"]
    if not (fixed or broken or _with_status(saved, both, "fail")):
        return _standing(edit, case_ids, subject)
    if len(case_ids) == 1:
        if broken:
            return f"{subject} breaks this case."
        return f"{subject} {'fixes' if fixed else 'still fails'} this case."
    if fixed and broken:
        return f"{subject} fixes {fixed:,} and breaks {_share(broken, len(both), len(case_ids))}."
    verb = "breaks" if broken else "fixes"
    return f"{subject} {verb} {_share(fixed + broken, len(both), len(case_ids))}."


def _what_is_left(saved: Column, edit: Column, case_ids: Sequence[str]) -> str:
    """Say what is known, and not known, of the cases that are not among these."""
    if not _with_status(edit, case_ids, *_GRADED, "ungraded"):
        return ""
    tried = set(case_ids)
    others = [case_id for case_id in edit if case_id not in tried]
    changes = changes_between(saved, edit)
    broken = sum(changes.get(case_id) == "regressed" for case_id in others)
    left = len(_with_status(edit, others, "pending", "error"))
    sentences = []
    if broken:
        sentences.append(f"It breaks {counted(broken, 'other case')}.")
    if left:
        sentences.append(f"Run the other {left:,} to see whether it breaks any.")
    elif others and not broken and _with_status(saved, others, *_GRADED) == others:
        sentences.append("It breaks no other case.")
    return " ".join(sentences)


def _error(session: Session, column: Column, case_ids: Sequence[str]) -> str:
    errors = _with_status(column, case_ids, "error")
    if not errors:
        return ""
    reason = as_sentence(on_screen(column[errors[0]].typical.reason, session.run.suite))
    return f"{counted(len(errors), 'case')} ended in an error. {reason}"


def show_columns(session: Session, name: str) -> None:
    state = session.editing
    session.pick(hidden=state.view.hidden - set(VariantTrial.of(state, name).columns))


VIEWS = {"prompt.trial": trial_view}
ACTIONS = {"prompt.try": variant_trial.start, "prompt.show": show_columns}
