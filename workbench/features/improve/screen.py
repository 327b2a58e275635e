"""A search for a better prompt, whose proposal can be added as a variant."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from workbench.core.captured import Override
from workbench.core.errors import InputError, Place
from workbench.core.prices import tokens_in, total_cost
from workbench.core.variant import Variant
from workbench.features.improve.requirements import (
    check_enough_cases,
    check_has_prompt,
    has_prompt_in_code,
)
from workbench.features.improve.splits import split_cases
from workbench.features.race.case_order import graded_cases
from workbench.live import variants
from workbench.live.kept import outdated_note
from workbench.live.messages import on_screen
from workbench.live.quotes import answering_cost, judging_cost, price_text
from workbench.live.session import Session
from workbench.live.state import State
from workbench.live.variant_form import fields_of
from workbench.live.widget import as_sentence
from workbench.suite.suite import Suite, altered
from workbench.suite.unread_fields import unread_fields
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json, as_text, shorten

if TYPE_CHECKING:
    from workbench.features.improve.improvement import Improvement
    from workbench.features.improve.improving import ImproveOutcome

_KIND = "improve"
_LONGEST_EDIT = 3000
_CALLS_PER_REWRITE = 20  # a search makes about so many for each that it makes to the writer
_SHOWN_TO_WRITER = 2000  # tokens, besides the prompt


class _UnderWay(NamedTuple):
    """A search that has not ended. Its thread adds to `steps`."""

    variant: str
    max_calls: int
    steps: list[Json]


_under_way: WeakKeyDictionary[Session, _UnderWay] = WeakKeyDictionary()


def _base(state: State, variant: str) -> Variant:
    """Give a variant with any edit of it. Raises InputError if it cannot be improved."""
    column = variants.page_of(state, variant).column
    if column is None:
        raise InputError("this variant has an edit that is not valid. Fix or discard it first.")
    base = state.suite.variant(column)
    check_has_prompt(base)
    return base


def _searched_suite(state: State) -> Suite:
    """Give what is picked, with the holdout and any hidden variant."""
    whole = state.suite
    return altered(state.picked, cases=whole.cases, variants=whole.variants).select(tags=state.tags)


def obstacle(session: Session, variant: str) -> str:
    try:
        _base(session.editing, variant)
    except InputError as error:
        return as_sentence(str(error))
    return ""


def plan(session: Session, variant: str, max_calls: int) -> Json:
    """Say what a search would do and take, or why it cannot start."""
    state = session.editing
    judge = state.suite.judge
    about = "The suite's judge rewrites the prompt, and cases are tried as example turns."
    if judge is None:
        about = "Cases are tried as example turns. To try rewrites too, set a judge in Graders."
    try:
        base = _base(state, variant)
        suite = _searched_suite(state)
        splits = split_cases(graded_cases(suite), unread_fields(suite))
        check_enough_cases(splits)
        if has_prompt_in_code(base):
            about = "The suite's judge rewrites the system prompt that the app's code sends."
            if judge is None:
                raise InputError("rewriting an app's prompt needs a judge. Set one in Graders.")
        if judge is None and not any(case.expected for case in splits.dev):
            raise InputError(
                "no case expects an answer, so this needs a judge. Set one in Graders."
            )
    except InputError as error:
        return {"about": about, "obstacle": as_sentence(str(error)), "price": ""}
    costs = [answering_cost(session, base.name, max_calls)]
    if judge:
        rewrites = ceil(max_calls / _CALLS_PER_REWRITE)
        tokens = rewrites * (tokens_in([as_text(base.spec())]) + _SHOWN_TO_WRITER)
        costs.append(judging_cost(judge, calls=rewrites, tokens=tokens))
    held_out = counted(len(splits.holdout), "holdout case")
    return {
        "about": f"{about} The best proposal is then tested on {held_out}. Nothing is saved.",
        "obstacle": "",
        "price": price_text(max_calls, total_cost(costs)),
    }


def improvement(session: Session, variant: str) -> Json | None:
    """Give the latest search. `is_open` says whether it is about this variant."""
    if session.activity == _KIND:
        search = _under_way[session]
        spent = f"{session.progress.calls:,} of at most {counted(search.max_calls, 'call')}"
        return {
            "headline": f"Looking for a better prompt for {search.variant}: {spent} so far.",
            "is_under_way": True,
            "details": [],
            "edits": [],
            "steps": _steps(session, search.steps.copy()),
        }
    if _KIND not in session.results:
        return None
    outcome: ImproveOutcome = session.results[_KIND].value
    found = outcome.improvement
    suite = session.state.suite
    edits = [
        {
            "part": f"{edit.part}, in {edit.place}" if edit.place else edit.part,
            "old": shorten(edit.old, _LONGEST_EDIT),
            "new": shorten(edit.new, _LONGEST_EDIT),
        }
        for edit in outcome.edits
    ]
    page = variants.pages(session.editing).get(variant)
    return {
        "headline": on_screen(_headline(found, outcome.trouble), suite),
        "is_under_way": False,
        "tone": _tone(found),
        "outdated": outdated_note(session, _KIND, "search"),
        "details": [on_screen(line, suite) for line in _details(found)],
        "edits": edits,
        "steps": _steps(session, found.steps),
        "added_as": _added_as(session.editing, outcome.best) if found.proposal else "",
        "is_open": found.variant in (variant, page and page.column),
    }


def _tone(found: Improvement) -> str | None:
    if not found.complete:
        return "warning"
    return "pass" if found.improved else None


def _headline(found: Improvement, trouble: str) -> str:
    if found.proposal is None:
        return found.message
    proposal = f"A proposal for {found.variant}"
    if found.holdout_gain is None:
        finding = f"{proposal}, which has not been tested on holdout cases."
    else:
        held_out = counted(found.holdout["cases"], "holdout case")
        effect = f"it fixes {found.holdout['fixed']:,} and breaks {found.holdout['regressed']:,}"
        if found.improved:
            finding = f"A better prompt for {found.variant}: {effect} of {held_out}."
        else:
            finding = f"{proposal}, not proven better: {effect} of {held_out}."
    return f"{trouble} {finding}".strip()


def _details(found: Improvement) -> list[str]:
    discarded = [f"Discarded {count:,}: {why}" for why, count in found.discarded.items()]
    spent = f"{counted(found.calls, 'call')}, cost {dollars(found.cost)}."
    message = [found.message] if found.proposal else []
    return [*message, *discarded, spent, *found.warnings]


def _steps(session: Session, steps: Sequence[Json]) -> list[Json]:
    """Give the steps that gained, with their gain in points of the pass rate."""
    return [
        {
            "reason": on_screen(shorten(step["reason"], 400), session.state.suite),
            "fixed": len(step["fixed"]),
            "broken": len(step["broken"]),
            "gain": round(100 * step["gain"], 1),
        }
        for step in steps
    ]


def _added_as(state: State, proposal: Variant) -> str:
    """Name the variant that is the proposal, if there is one."""
    fields = fields_of(proposal)
    for name, page in variants.pages(state).items():
        column = state.suite.variants.get(page.column or "")
        has_version = column is not None and column.version == proposal.version
        has_override = (column.override if column else Override()) == proposal.override
        if has_version or (has_override and page.fields == page.fields | fields):
            return name
    return ""


def start(session: Session, variant: str, max_calls: int = 2000) -> None:
    # It is imported here since it needs blame, and the screen opens without that.
    from workbench.features.improve.improving import ImproveRules, search_for_better

    if session.activity == _KIND:
        return
    session.check_ready()
    state = session.state
    name = _base(state, variant).name
    rules = ImproveRules.parse({"variant": name, "max_calls": max_calls}, Place())
    suite = _searched_suite(state)

    def watch(steps: list[Json]) -> None:
        _under_way[session] = _UnderWay(name, rules.max_calls, steps)

    watch([])
    work = partial(search_for_better, suite, rules, suite.judge, watch=watch)
    keep = partial(session.keep_result, _KIND, [name])
    session.call(work, keep, fills=True, activity=_KIND)


def add(session: Session) -> str:
    """Add the proposal as a variant, unless it is one already, and give its name."""
    kept = session.results.get(_KIND)
    if kept is None or kept.value.improvement.proposal is None:
        raise InputError("there is no proposal to add.")
    outcome: ImproveOutcome = kept.value
    state = session.editing
    if name := _added_as(state, outcome.best):
        return name
    same = (
        name for name, each in state.suite.variants.items() if each.version == outcome.base.version
    )
    return variants.add_copy(session, next(same, outcome.base.name), like=outcome.best)


VIEWS = {"improvement": improvement, "improve.obstacle": obstacle, "improve.plan": plan}
ACTIONS = {"improve.start": start, "improve.add": add}
