"""A failure mode's judge on screen: drafting, editing and trying it, and adding it as a grader."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.core.errors import InputError
from workbench.core.prices import tokens_in
from workbench.features.analyze.judge_drafts import JudgeDrafter
from workbench.features.analyze.judge_graders import as_literal, judge_named
from workbench.features.analyze.judge_shares import to_try, writers_share
from workbench.features.analyze.mode_judge import FlagRate, ModeJudge, TriedOutput
from workbench.features.analyze.modes import FailureMode, mode_named
from workbench.features.analyze.screen_state import (
    ShownModes,
    shown_modes,
    stand_in_judge,
    writer_of,
)
from workbench.graders.judging import Judge
from workbench.live import graders
from workbench.live.messages import on_screen
from workbench.live.quotes import judging_cost, price_text
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.suite.suite import Suite
from workbench.util.formatting import counted, interval, percent
from workbench.util.values import Json, as_text, fold

if TYPE_CHECKING:
    from workbench.engine.job import Job

_ACTIVITY = "mode judge"


def judge_of(suite: Suite, mode: FailureMode) -> ModeJudge | None:
    """Give a mode's draft or, with none, the suite's judge of its name, which has no figures."""
    if mode.judge and mode.judge.criteria:
        return mode.judge
    saved = judge_named(suite, mode.name)
    if saved is None:
        return None
    return ModeJudge(saved.label, as_text(saved.criteria), is_saved=True)


def judge_view(suite: Suite, shown: ShownModes, mode: FailureMode) -> Json:
    judge = judge_of(suite, mode)
    tried_criteria = (judge and judge.criteria) or ""
    criteria = shown.typed.get(fold(mode.name), tried_criteria)
    is_edited = criteria.strip() != tried_criteria.strip()
    view = {
        "criteria": criteria,
        "is_edited": is_edited,
        "is_added": bool(judge and judge.is_saved and not is_edited),
        "exists": judge is not None,
        "rates": None,
        "notes": [],
        **_plan(suite, shown, mode, has_judge=judge is not None),
    }
    if mode.judge is None or is_edited:
        return view
    notes = [as_sentence(on_screen(f"{mode.judge.trouble}.", suite))] if mode.judge.trouble else []
    if mode.judge.tried:
        view["rates"] = [_rate(mode.judge.caught), _rate(mode.judge.false_alarms)]
        notes.append("These numbers leave out the answers that the writer was shown.")
        if mode.judge.criteria in shown.tuned:
            notes.append(
                "You edited the criteria after seeing these answers, "
                "so the judge may do worse on new ones."
            )
    return view | {"notes": notes}


def _rate(rate: FlagRate) -> Json:
    about = f"Rate at least {counted(rate.needed, 'more case')} to see a percentage"
    if rate.rate is not None:
        about = f"{percent(rate.rate)} · 95% interval {interval(rate.low, rate.high)}"
    return {"count": f"{rate.flagged:,} of {rate.total:,}", "about": about}


def _plan(suite: Suite, shown: ShownModes, mode: FailureMode, *, has_judge: bool) -> Json:
    """Say who would write and judge and what that would take, or why it cannot start."""
    labelled = shown.labelled(suite, mode)
    seen = mode.judge.seen if mode.judge else writers_share(labelled)
    chosen = to_try(labelled, seen)
    try:
        writer = writer_of(suite)
        _check_enough(chosen, has_judge=has_judge)
    except InputError as error:
        obstacle = as_sentence(on_screen(error, suite))
        return {"obstacle": obstacle, "model": "", "price": "", "refining_price": ""}
    rewrite = [each for each in chosen if each.seen]
    if not has_judge:
        price = _price(writer, chosen, shown_to_writer=rewrite)
    else:
        # A grader of the suite is tried on half of the cases, and those that a writer saw.
        price = _price(writer, chosen if mode.judge else labelled, shown_to_writer=())
    return {
        "obstacle": "",
        "model": writer.model.name,
        "price": price,
        "refining_price": _price(writer, chosen, shown_to_writer=rewrite),
    }


def _check_enough(chosen: Sequence[TriedOutput], *, has_judge: bool) -> None:
    failures = [each for each in chosen if not each.person_passed]
    if not any(has_judge or each.seen for each in failures):
        raise InputError(
            f"people have failed {counted(len(failures), 'answer')} of this mode. That is too few "
            "to draft and test a judge, which takes about 7. Read more answers."
        )


def _price(
    judge: Judge, tried: Sequence[TriedOutput], *, shown_to_writer: Sequence[TriedOutput]
) -> str:
    outputs = [each.output for each in (*tried, *shown_to_writer)]
    tokens = sum(tokens_in([output.cell.asked, output.shown]) for output in outputs)
    calls = len(tried) + bool(shown_to_writer)
    return price_text(calls, judging_cost(judge, calls=calls, tokens=tokens))


def type_criteria(session: Session, name: str, value: str) -> None:
    shown_modes(session, may_lag=True).typed[fold(name)] = value


def draft_or_try(session: Session, name: str) -> None:
    """Try the criteria in the box, or draft some if the mode has none."""
    _start(session, name, refines=False)


def refine(session: Session, name: str) -> None:
    _start(session, name, refines=True)


def _start(session: Session, name: str, *, refines: bool) -> None:
    if session.activity == _ACTIVITY:
        return
    session.check_ready()
    shown = shown_modes(session)
    mode = mode_named(shown.modes, name)
    suite = session.state.suite.select(split="dev")
    writer = writer_of(suite)
    outputs = shown.outputs
    key = fold(mode.name)
    typed = shown.typed.get(key)
    earlier = mode.judge.criteria if mode.judge else None

    async def work(job: Job) -> ModeJudge:
        drafter = JudgeDrafter(job, suite, outputs, writer=writer)
        if refines:
            return await drafter.refine(mode)
        criteria = earlier if typed is None else typed
        if criteria is None:
            return await drafter.draft(mode)
        return await drafter.try_criteria(mode, criteria)

    def keep(judge: ModeJudge) -> None:
        shown.judges[key] = judge
        if typed is not None and not refines and judge.criteria not in (None, earlier):
            shown.tuned.add(typed.strip())
        if shown.typed.get(key) == typed:  # or else the user has typed on meanwhile
            shown.typed.pop(key, None)
        shown.run = None
        session.notify()

    session.call(work, keep, fills=bool(judge_named(suite, name)), activity=_ACTIVITY)


def add(session: Session, name: str) -> None:
    """Make a mode's judge a grader, in one step that Undo takes back."""
    suite = session.editing.suite
    mode = mode_named(shown_modes(session).modes, name)
    if mode.judge is None or mode.judge.criteria is None:
        raise InputError("there is no judge to add. Draft one.")
    criteria = as_literal(mode.judge.criteria, suite.template)
    key = grader_key(session, mode.name)
    if key is not None:
        graders.set_option(session, key, "criteria", text=criteria)
        return
    if any(fold(each.label) == fold(name) for each in suite.graders or ()):
        raise InputError(f"another grader is called {mode.name!r}. Rename the failure mode.")
    options = {"name": mode.name, "criteria": criteria}
    judge = "" if suite.judge else stand_in_judge(suite)
    graders.add(session, "judge", options=options, judge=judge)


def grader_key(session: Session, name: str) -> str | None:
    """Give the key of the grader that is this mode's judge, if there is one."""
    state = session.editing
    saved = judge_named(state.suite, name)
    keys = (
        key for key, each in state.resolved.graders.items() if saved and each.name == saved.name
    )
    return next(keys, None)
