"""Cases that a model drafts for untested lines. Each waits for a person to confirm it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from workbench.core.errors import InputError
from workbench.core.prices import tokens_in
from workbench.live import cases, variants
from workbench.live.messages import on_screen
from workbench.live.quotes import judging_cost, price_text
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.suite.suite import Suite, recorded_fields
from workbench.util.values import Json, as_text

if TYPE_CHECKING:
    from workbench.features.grow.line_drafts import LineDrafts

KIND = "drafts"
_PER_LINE = 3
_EXAMPLES_SHOWN = 5  # to the writer, in each call


def _obstacle(suite: Suite) -> str:
    if suite.judge is None:
        return "Drafting cases needs a judge. Set one in Graders."
    if recorded_fields(suite) or suite._attach.fields:
        return "These cases have recorded answers or attached files, which a model cannot draft."
    return ""


def plan(session: Session, variant: str, lines: list[str]) -> Json:
    suite = session.editing.suite
    about = f"The suite's judge drafts {_PER_LINE} cases for each line. You confirm each case."
    if (obstacle := _obstacle(suite)) or suite.judge is None:
        return {"about": about, "obstacle": obstacle, "price": ""}
    attempts = 2 * _PER_LINE  # since a draft may be discarded
    examples = [as_text(case.fields) for case in suite.cases[:_EXAMPLES_SHOWN]]
    prompt = [turn.content for turn in variants.in_form(session, variant).turns]
    tokens = attempts * sum(tokens_in([line, *prompt, *examples]) for line in lines)
    calls = attempts * len(lines)
    cost = judging_cost(suite.judge, calls=calls, tokens=tokens)
    return {"about": about, "obstacle": "", "price": price_text(calls, cost)}


def start(session: Session, variant: str, lines: list[str]) -> None:
    # It is imported here since it needs improve, and the screen opens without that.
    from workbench.features.grow.line_drafts import draft_for_lines

    session.check_ready()
    suite = session.state.suite
    if obstacle := _obstacle(suite):
        raise InputError(obstacle)
    name = variants.in_form(session, variant).name
    keep = partial(session.keep_result, KIND, [])
    work = partial(draft_for_lines, suite, variant=name, lines=lines, per_line=_PER_LINE)
    session.call(work, keep, activity=KIND)


def drafts(session: Session) -> Json | None:
    """Give the next draft. One whose case is taken back by Undo waits again."""
    if KIND not in session.results:
        return None
    found: LineDrafts = session.results[KIND].value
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
