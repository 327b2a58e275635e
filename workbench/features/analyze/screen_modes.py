"""The pane Failure modes: its views, and grouping, renaming, merging and moving."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from workbench.core.errors import InputError
from workbench.core.prices import tokens_in
from workbench.features.analyze.by_writer import BATCH
from workbench.features.analyze.decisions import merge_modes, move_outputs, rename_mode
from workbench.features.analyze.grouping import Grouping, group_failures
from workbench.features.analyze.modes import (
    NOT_GROUPED,
    FailureMode,
    find_mode,
    mode_named,
    one_line,
)
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.features.analyze.saturation import saturation_of
from workbench.features.analyze.screen_judges import grader_key, judge_of, judge_view
from workbench.features.analyze.screen_state import ShownModes, shown_modes, writer_of
from workbench.graders.judging import Judge
from workbench.live import graders
from workbench.live.messages import on_screen
from workbench.live.quotes import judging_cost, price_text
from workbench.live.session import Session
from workbench.results.views.case_view import case_label
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.formatting import counted
from workbench.util.values import Json, fold, shorten

_ACTIVITY = "group"
_LONGEST_TEXT = 600
_VERDICTS = {True: "pass", False: "fail", None: ""}


def modes(session: Session) -> Json:
    shown = shown_modes(session, may_lag=True)
    suite = session.editing.suite
    rows = [{"name": mode.name, "count": mode.count, **_badge(suite, mode)} for mode in shown.modes]
    if ungrouped := shown.ungrouped:
        rows.append({"name": NOT_GROUPED, "count": len(ungrouped)})
    failures = sum(output.is_failure for output in shown.outputs)
    return {
        "headline": f"{counted(failures, 'failure')}, {counted(len(shown.modes), 'mode')}",
        "rows": rows,
        "advice": _advice(shown),
        "warnings": [on_screen(text, suite) for text in _last(shown).warnings],
        "is_grouped": shown.grouping is not None,
        **_grouping_plan(suite, shown),
    }


def _last(shown: ShownModes) -> Grouping:
    return shown.grouping or Grouping([], [], is_rough=False)


def _advice(shown: ShownModes) -> str:
    """Say whether to read on, which cannot be told while failures wait to be grouped."""
    if waiting := sum(each.passed is False and not each.mode for each in shown.ungrouped):
        return f"Group {counted(waiting, 'new failure')} to see whether new modes still turn up."
    return saturation_of(shown.outputs, shown.modes, is_rough=_last(shown).is_rough).advice


def _badge(suite: Suite, mode: FailureMode) -> Json:
    judge = judge_of(suite, mode)
    if judge is None:
        return {"badge": "No judge yet"}
    text = "✓ Has a judge" if judge.is_saved else "Draft judge"
    if judge.caught.total:
        text += f" · catches {judge.caught.flagged} of {judge.caught.total}"
    if judge.false_alarms.flagged:
        text += f", {counted(judge.false_alarms.flagged, 'false alarm')}"
    return {"badge": text, "tone": "pass" if judge.is_saved else "best"}


def _grouping_writer(suite: Suite) -> Judge | None:
    with suppress(InputError):
        writer = writer_of(suite)
        if writer.model.provider != "local":
            return writer
    return None


def _grouping_plan(suite: Suite, shown: ShownModes) -> Json:
    loose = [each for each in shown.outputs if each.is_failure and not each.mode]
    writer = _grouping_writer(suite)
    if not loose:
        return {"obstacle": "No failure waits to be grouped.", "price": "", "about": ""}
    if writer is None:
        about = "Similar notes go together, at no cost. A judge in Graders gives better names."
        return {"obstacle": "", "price": "", "about": about}
    noted = {each.text for each in loose if each.note}
    others = {each.text for each in loose if not each.note}
    calls = sum(-(-len(texts) // BATCH) for texts in (noted, others))
    cost = judging_cost(writer, calls=calls, tokens=tokens_in([*noted, *others]))
    about = f"{writer.model.name} groups and names them. Modes that you have set stay."
    return {"obstacle": "", "price": price_text(calls, cost), "about": about}


def open_mode(session: Session, name: str, most: int) -> Json | None:
    """Give a mode with its judge and its first answers, or the failures that are in none."""
    shown = shown_modes(session, may_lag=True)
    suite = session.editing.suite
    mode = find_mode(shown.modes, name)
    if mode is None and name != NOT_GROUPED:
        return None
    members = mode.outputs if mode else shown.ungrouped
    judge = mode and judge_view(suite, shown, mode)
    tried = mode.judge.tried if mode and mode.judge and judge and judge["rates"] else ()
    by_item = {each.output.item: each for each in tried}
    wrong = [each.output for each in tried if each.disagrees]
    outputs = list({each.item: each for each in (*wrong, *members)}.values())
    recorded = recorded_fields(suite)
    answers = []
    for output in outputs[:most]:
        answer = _answer(output, title=case_label(output.cell.case, recorded))
        if trial := by_item.get(output.item):
            answer["person"] = _VERDICTS[trial.person_passed]
            answer["judge"] = _VERDICTS[trial.judge_passed]
            answer["reason"] = shorten(on_screen(trial.reason, suite), _LONGEST_TEXT)
            answer["is_seen"] = trial.seen
        answers.append(answer)
    return {
        "name": mode.name if mode else NOT_GROUPED,
        "description": mode.description if mode else "",
        "judge": judge,
        "answers": answers,
        "total": len(outputs),
    }


def _answer(output: AnnotatedOutput, *, title: str) -> Json:
    return {
        "item": output.item,
        "case_id": output.cell.case.id,
        "variant": output.cell.variant,
        "title": shorten(title, 200),
        "output": shorten(output.shown, _LONGEST_TEXT),
        "note": shorten(output.note, _LONGEST_TEXT),
        "graders": shorten(output.reason, _LONGEST_TEXT),
        "person": _VERDICTS[output.passed],
        "is_failure": output.is_failure,
    }


def cases_of(session: Session, name: str) -> list[str]:
    shown = shown_modes(session)
    outputs = shown.ungrouped if name == NOT_GROUPED else mode_named(shown.modes, name).outputs
    return list(dict.fromkeys(output.cell.case.id for output in outputs))


def group(session: Session) -> None:
    if session.activity == _ACTIVITY:
        return
    session.check_ready()
    shown = shown_modes(session)
    suite = session.state.suite

    def keep(grouping: Grouping) -> None:
        shown.grouping = grouping
        shown.run = None
        session.notify()

    work = partial(
        group_failures, suite=suite, outputs=shown.outputs, writer=_grouping_writer(suite)
    )
    session.call(work, keep, activity=_ACTIVITY)


def rename(session: Session, name: str, to: str) -> str:
    """Rename a mode, and with it any grader that is its judge. Give the name as it is kept."""
    shown = _idle_modes(session)
    key = grader_key(session, name)
    store = session.settings.folder
    after = rename_mode(session.state.saved, store, shown.modes, name=name, to=to)
    if fold(name) in shown.typed:
        shown.typed[fold(one_line(to))] = shown.typed.pop(fold(name))
    shown.judges.pop(fold(name), None)
    _take(session, shown, after)
    if key is not None:
        graders.set_option(session, key, "name", text=one_line(to))
    return one_line(to)


def merge(session: Session, name: str, into: str) -> None:
    shown = _idle_modes(session)
    store = session.settings.folder
    after = merge_modes(session.state.saved, store, shown.modes, names=[name], into=into)
    _take(session, shown, after)


def move(session: Session, item: str, to: str) -> None:
    shown = _idle_modes(session)
    outputs = [each for each in shown.outputs if each.item == item and each.is_failure]
    if not outputs:
        raise InputError("that answer is no longer a failure.")
    store = session.settings.folder
    after = move_outputs(session.state.saved, store, shown.modes, outputs=outputs, to=to)
    _take(session, shown, after)


def _idle_modes(session: Session) -> ShownModes:
    session.check_idle()
    return shown_modes(session)


def _take(session: Session, shown: ShownModes, after: Sequence[FailureMode]) -> None:
    """Show the modes as a decision has left them."""
    shown.judges |= {fold(mode.name): mode.judge for mode in after if mode.judge}
    if shown.grouping:
        shown.grouping = shown.grouping._replace(modes=list(after))
    session.show_annotations(regrade=False)
