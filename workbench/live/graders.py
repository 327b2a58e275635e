"""What a user can do to a session's graders and its judge."""

from itertools import count

from workbench.core.errors import InputError, suggest
from workbench.graders import GRADERS
from workbench.live.draft import Draft, GraderForm, Touched
from workbench.live.grader_form import keyed, storable, texts_of
from workbench.live.session import Session
from workbench.live.state import State
from workbench.live.variant_form import judge_text
from workbench.util.values import Json


def forms(state: State) -> dict[str, GraderForm]:
    """Give the form of every grader that is not removed, valid or not, by key."""
    saved = keyed(state.saved)
    found = {key: GraderForm(base=storable(grader.spec())) for key, grader in saved.items()}
    found |= state.draft.graders
    return {key: form for key, form in found.items() if not form.removed}


def option_texts(state: State, key: str) -> dict[str, str | bool]:
    """Give what a grader's form shows for each option."""
    return _untouched_texts(state, key) | _form(state, key).typed


def add(session: Session, kind: str, *, options: Json | None = None, judge: str = "") -> str:
    """Add a new grader of this type, and give its key. The same step may type the suite's judge."""
    if kind not in GRADERS:
        raise InputError(f"there is no grader {kind!r}. {suggest(kind, GRADERS)}")
    draft = _with_implied_stated(session.editing)
    key = next(f"new {n}" for n in count() if f"new {n}" not in draft.graders)
    if judge:
        draft = draft.but(judge=_judge_typed_as(session.editing, judge))
    form = GraderForm(base={"type": kind, **(options or {})}, is_new=True)
    session.edit(draft.put("graders", key, form))
    return key


def set_option(session: Session, key: str, name: str, text: str | bool) -> None:
    """Type in one option of a grader. Typing its saved value again takes the edit back."""
    state = session.editing
    form = _form(state, key)
    typed = {other: value for other, value in form.typed.items() if other != name}
    if text != _untouched_texts(state, key).get(name, ""):
        typed[name] = text
    edited = form.but(typed=typed) if typed or form.is_new else None
    box = f"grader {key} {name}" if isinstance(text, str) else ""
    session.edit(state.draft.put("graders", key, edited), box)


def remove(session: Session, key: str) -> None:
    state = session.editing
    form = _form(state, key).but(removed=True)
    session.edit(state.draft.put("graders", key, form if key in keyed(state.saved) else None))


def typed_judge(state: State) -> str:
    """Give what the judge's field shows. It is empty if the suite is to have no judge."""
    if state.draft.judge:
        return str(state.draft.judge.now)
    return judge_text(state.saved.judge)


def set_judge(session: Session, text: str) -> None:
    """Type the suite's judge, as a variant's model is typed. An empty text removes it."""
    state = session.editing
    session.edit(state.draft.but(judge=_judge_typed_as(state, text)), "judge")


def _judge_typed_as(state: State, text: str) -> Touched:
    touched = state.draft.judge or Touched(was=judge_text(state.saved.judge), now="")
    return touched.but(now=text)


def _with_implied_stated(state: State) -> Draft:
    """Keep the implied grader to the cases that expect something, once the suite names others."""
    has_expected = {case.expected is not None for case in state.suite.cases}
    if state.saved.graders is not None or state.draft.graders or False not in has_expected:
        return state.draft
    [(key, form)] = forms(state).items()
    if True in has_expected:
        return state.draft.put("graders", key, form.but(typed={"optional": True}))
    return state.draft.put("graders", key, form.but(removed=True))


def _form(state: State, key: str) -> GraderForm:
    form = forms(state).get(key)
    if form is None:
        raise InputError("that grader has changed on disk. Pick it again.")
    return form


def _untouched_texts(state: State, key: str) -> dict[str, str | bool]:
    saved_grader = keyed(state.saved).get(key)
    return texts_of(saved_grader.spec() if saved_grader else _form(state, key).base)
