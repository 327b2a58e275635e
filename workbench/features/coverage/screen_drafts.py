"""Cases that a model drafts for untested lines. Each waits for a person to confirm it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from workbench.core.errors import InputError
from workbench.core.prices import tokens_in
from workbench.engine.job import Job
from workbench.live import cases
from workbench.live.messages import on_screen
from workbench.live.quotes import judging_cost, price_text
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.values import Json, as_text

if TYPE_CHECKING:
    from workbench.features.production.candidates import Candidate

KIND = "drafts"
_PER_LINE = 3
_EXAMPLES_SHOWN = 5  # to the writer, in each call


@dataclass
class _Drafts:
    """The drafts that have not been skipped, by id, each after the line that it is for."""

    waiting: dict[str, tuple[str, Candidate]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def _obstacle(suite: Suite) -> str:
    if suite.judge is None:
        return "It takes a judge to draft cases. Set one in Graders."
    if recorded_fields(suite) or suite._attach.fields:
        return "A model cannot draft the recorded outputs or files that these cases have."
    return ""


def plan(session: Session, lines: list[str]) -> Json:
    suite = session.editing.suite
    about = f"The suite's judge drafts {_PER_LINE} cases for each line. You confirm each case."
    if (obstacle := _obstacle(suite)) or suite.judge is None:
        return {"about": about, "obstacle": obstacle, "price": ""}
    attempts = 2 * _PER_LINE  # since a draft may be discarded
    examples = [as_text(case.fields) for case in suite.cases[:_EXAMPLES_SHOWN]]
    tokens = attempts * sum(tokens_in([line, *examples]) for line in lines)
    calls = attempts * len(lines)
    cost = judging_cost(suite.judge, calls=calls, tokens=tokens)
    return {"about": about, "obstacle": "", "price": price_text(calls, cost)}


def start(session: Session, lines: list[str]) -> None:
    session.check_ready()
    suite = session.state.suite
    if obstacle := _obstacle(suite):
        raise InputError(obstacle)
    keep = partial(session.keep_result, KIND, [])
    session.call(partial(_draft, suite, lines), keep, activity=KIND)


async def _draft(suite: Suite, lines: list[str], job: Job) -> _Drafts:
    found = _Drafts()
    for line in dict.fromkeys(lines):
        if job.cancellation.reason:
            break
        candidates, warnings = await _grow(suite, line, job)
        for each in candidates:
            found.waiting.setdefault(each.id, (line, each))
        found.notes += [each for each in warnings if each.startswith("Left out")]
    if job.cancellation.reason:
        found.notes.append(f"It ended early: {job.cancellation.reason}.")
    return found


async def _grow(suite: Suite, line: str, job: Job) -> tuple[list[Candidate], list[str]]:
    """Do what `grow` does for one line, in the session's job, so that Stop and the cap hold."""
    # It is imported here since it needs improve, and the screen opens without that.
    from workbench.features.grow.growing import GrowRules, _Drafter, _example_cases

    assert suite.judge is not None
    about = f"an input whose right answer depends on this line of the prompt: “{line}”"
    rules = GrowRules(count=_PER_LINE, about=about)
    examples = _example_cases(suite, job.settings, only_failed=False)
    mined = await _Drafter(suite, rules, examples=examples, model=suite.judge, job=job).run()
    return list(mined), mined.warnings


def drafts(session: Session) -> Json | None:
    """Give the next draft. One whose case is taken back by Undo waits again."""
    if KIND not in session.results:
        return None
    found: _Drafts = session.results[KIND].value
    suite = session.editing.suite
    added = {case.id for case in suite.cases} & found.waiting.keys()
    waiting = [each for case_id, each in found.waiting.items() if case_id not in added]
    view: Json = {
        "waiting": len(waiting),
        "added": len(added),
        "notes": [as_sentence(on_screen(note, suite)) for note in dict.fromkeys(found.notes)],
        "next": None,
    }
    if waiting:
        line, draft = waiting[0]
        fields = {**draft.fields, "expected": draft.expected}
        view["next"] = {"id": draft.id, "line": line, "fields": fields}
    return view


def confirm(session: Session, draft: str, fields: dict[str, str], *, seen: list[str]) -> list[str]:
    """Add a draft as an unsaved case. If it has warnings that were not `seen`, give them."""
    from workbench.features.production.case_checks import check_case
    from workbench.features.production.confirming import DRAFTED, new_case

    inputs = {name: text for name, text in fields.items() if name != "expected"}
    row = new_case(draft, inputs, expected=fields["expected"], source=DRAFTED)
    warnings = check_case(row, session.editing.suite)
    if warnings and warnings != seen:
        return warnings
    cases.add(session, [row | {"tags": DRAFTED}])
    return []


def skip(session: Session, draft: str) -> None:
    if kept := session.results.get(KIND):
        kept.value.waiting.pop(draft, None)


VIEWS = {"drafts": drafts, "drafts.plan": plan}
ACTIONS = {"drafts.start": start, "drafts.confirm": confirm, "drafts.skip": skip}
