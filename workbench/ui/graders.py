"""The place Graders: the list, the types that can be added, and the open grader's form."""

from workbench.core.errors import InputError
from workbench.graders.cell_grading import IMPLIED
from workbench.graders.type_help import GROUPS, PLUGINS, plugin_types, type_help
from workbench.live import graders
from workbench.live.draft import GraderForm
from workbench.live.session import Session
from workbench.live.state import State
from workbench.suite.models import NO_JUDGE
from workbench.ui import judge
from workbench.ui.field_problems import in_field
from workbench.ui.grader_options import options_of, text_of_lines
from workbench.ui.grader_preview import pass_rate, preview
from workbench.util.values import Json, fold


def grader_list(session: Session) -> Json:
    state = session.editing
    listed = []
    for key, form in graders.forms(state).items():
        grader = state.resolved.graders.get(key)
        if grader is IMPLIED and all(case.expected is None for case in state.suite.cases):
            continue
        problems = _problems(state, key)
        listed.append(
            {
                "key": key,
                "label": _label(state, key, form),
                "title": type_help(fold(form.base["type"])).title,
                "rate": pass_rate(session, grader) if grader and not problems else "",
                "is_edited": key in state.draft.graders,
                "has_problem": bool(problems),
            }
        )
    own = [case for case in state.suite.cases if case.graders and not case.retired]
    return {
        "graders": listed,
        "own_graders": sum(len(case.graders) for case in own),
        "cases_with_own": len(own),
    }


def types(session: Session) -> list[Json]:
    groups = {name: list(kinds) for name, kinds in GROUPS.items()} | {PLUGINS: plugin_types()}
    return [
        {"name": name, "types": [_offer(kind) for kind in kinds]}
        for name, kinds in groups.items()
        if kinds
    ]


def _offer(kind: str) -> Json:
    try:
        about = type_help(kind)
    except InputError as error:
        return {"kind": kind, "title": kind, "sentence": "", "problem": str(error)}
    return {"kind": kind, "title": about.title, "sentence": about.sentence, "problem": ""}


def open_grader(session: Session, key: str) -> Json | None:
    state = session.editing
    form = graders.forms(state).get(key)
    if form is None:
        return None
    kind = fold(form.base["type"])
    about = type_help(kind)
    problems = _problems(state, key)
    needs_judge = NO_JUDGE in problems.get("model", "")
    if needs_judge:
        del problems["model"]
    options = options_of(kind, graders.option_texts(state, key))
    for option in options:
        name = option["name"]
        option["problem"] = in_field(problems.pop(name, "").removeprefix(f"{name}: "))
        option["is_set"] = name in form.base or name in form.typed
    grader = state.resolved.graders.get(key)
    return {
        "key": key,
        "label": _label(state, key, form),
        "title": about.title,
        "sentence": about.sentence,
        "options": options,
        "problem": " ".join(map(in_field, problems.values())),
        "needs_judge": needs_judge,
        "asks_judge": bool(grader and grader.judge and grader.judge is state.suite.judge),
        "is_new": form.is_new,
        "is_edited": key in state.draft.graders,
        "is_off": key in state.view.off,
    }


def _label(state: State, key: str, form: GraderForm) -> str:
    if grader := state.resolved.graders.get(key):
        return grader.label
    return str(form.typed.get("name") or form.base.get("name") or form.base["type"])


def _problems(state: State, key: str) -> dict[str, str]:
    problems = state.resolved.problems
    return {
        each.field: each.message for each in problems if (each.part, each.key) == ("graders", key)
    }


def type_option(session: Session, key: str, name: str, value: str | bool) -> None:
    graders.set_option(session, key, name, text=value)


def type_lines(session: Session, key: str, name: str, value: str) -> None:
    graders.set_option(session, key, name, text=text_of_lines(value))


VIEWS = {
    "graders.list": grader_list,
    "graders.types": types,
    "graders.one": open_grader,
    "graders.preview": preview,
    **judge.VIEWS,
}
ACTIONS = {
    "graders.add": graders.add,
    "graders.type": type_option,
    "graders.type_lines": type_lines,
    "graders.remove": graders.remove,
    **judge.ACTIONS,
}
