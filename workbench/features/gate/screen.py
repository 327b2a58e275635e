"""The verdict strip: the gate's verdict on what is shown or, until then, the best variant."""

from functools import partial

from workbench.features.gate.changes import PickedCommit
from workbench.features.gate.gating import check
from workbench.features.gate.plan import make_plan
from workbench.features.gate.screen_price import gate_price
from workbench.features.gate.verdict import Gate
from workbench.live.findings import GATE, Gated
from workbench.live.messages import on_screen
from workbench.live.session import Session
from workbench.live.state import State
from workbench.results.run import Run, headline_of
from workbench.results.views.text import error_note, stop_note
from workbench.suite.suite import altered
from workbench.suite.warnings import suite_warnings
from workbench.util.formatting import counted, percent
from workbench.util.values import Json

_MOST_CAVEATS = 2
_OUTDATED = "Something has changed since the gate was checked. Check it again."


def verdict(session: Session) -> Json:
    state = session.state
    run = session.run
    notes = run._gate_notes
    is_settled = session.loaded and not session.busy
    caveats = _caveats(session) if is_settled else []
    usual = "All that changed" if state.view.commit else "The latest"
    view = {
        "caveats": caveats[:_MOST_CAVEATS],
        "has_errors": any(totals.errors for totals in run._matrix.totals.values()),
        "can_compare": bool(state.pair or state.view.commit),
        "price": gate_price(session) if is_settled and not notes else "",
        "candidate": session.editing.candidate or "",
        "candidates": [["", usual], *([name, name] for name in state.candidates)],
        "strict": session.editing.view.strict,
    }
    if notes:
        return view | {
            "verdict": notes.verdict,
            "title": notes.answer,
            "sentence": notes.summary,
            "details_html": notes.verdict_html(),
            "details": [headline_of(run), *caveats],
        }
    title, sentence = _before_the_gate(session)
    details = [headline_of(run), str(run.lead or ""), *_rates(run)] if is_settled else []
    return view | {
        "verdict": None,
        "title": title,
        "sentence": sentence,
        "details_html": "",
        "details": [text for text in [*details, *caveats] if text],
    }


def _before_the_gate(session: Session) -> tuple[str, str]:
    """Give a title and a sentence on the results as they stand."""
    run = session.run
    totals = run._matrix.totals.values()
    pending = sum(each.pending for each in totals)
    if session.activity == "gate":
        return "Checking the gate", "It samples again each case that went from pass to fail."
    if session.activity == "load" or not session.loaded:
        return "Reading the stored answers", ""
    if pending and session.needed.calls == session.needed.judge_calls > 0 and not session.busy:
        return "The answers wait for the judge", "They are stored. Run asks only the judge."
    if pending == len(run._cells) and not session.busy:
        return "Nothing has run yet", "Run asks every variant on every case."
    race = session.results.get("race")
    is_undecided = pending or run.winner is None
    if is_undecided and race and race.value.winner and not session.changed_since("race"):
        return f"{race.value.winner} won the race", "The gate can say whether it is safe to ship."
    if pending and run.winner is None:
        return "No best variant yet", f"{counted(pending, 'cell')} still to run."
    title, _, sentence = headline_of(run).partition(". ")
    if run.winner is None:
        sentence = _without_a_winner(run)
    if run.lead and not run.lead.significant:
        sentence += f" Its lead over {run.lead.over} could be noise."
    return title.removesuffix("."), sentence.strip()


def _without_a_winner(run: Run) -> str:
    """Give the best pass rate, and what the first variant that has it and breaks a case breaks."""
    matrix = run._matrix
    rates = {name: each.pass_rate for name, each in matrix.totals.items()}
    best = max((rate for rate in rates.values() if rate is not None), default=None)
    if best is None or not run.complete:
        return ""
    sentence = f"The best pass rate is {percent(best)}."
    for name in (name for name, rate in rates.items() if rate == best):
        if broken := matrix.changed(name, "regressed"):
            cases = counted(len(broken), "case")
            return f"{sentence} Against {matrix.baseline_of(name)}, {name} breaks {cases}."
    return sentence


def _rates(run: Run) -> list[str]:
    return [
        f"{name} passes {percent(totals.pass_rate)}. Its 95% interval is "
        f"{percent(totals.pass_rate_low)} to {percent(totals.pass_rate_high)}."
        for name, totals in run._matrix.totals.items()
        if totals.pass_rate is not None
    ]


def _caveats(session: Session) -> list[str]:
    """Say why cells have no result, what is left out, and what may mislead."""
    run = session.run
    has_new_calls = session.needed.calls > 0
    was_checked = has_new_calls and GATE in session.memory.findings and run._gate_notes is None
    texts = [
        stop_note(run._matrix, run._usage.stopped),
        error_note(run._matrix),
        session.state.left_out,
        _OUTDATED if was_checked else "",
        *map(str, run._figures.worse_slices),
        *run._usage.notes,
        *suite_warnings(run.suite),
    ]
    return [on_screen(text, run.suite) for text in texts if text]


def check_gate(session: Session) -> None:
    session.check_ready()
    state = session.state
    commit = state.view.commit
    suite = altered(state.picked, cases=state.suite.cases).select(tags=state.tags)
    options = {
        "candidate": state.candidate,
        "strict": state.view.strict,
        "against": commit and commit.ref,
    }
    if state.candidate and state.view.baseline and not commit:
        options["baseline"] = state.picked.baseline
    at_hand = commit.commit if isinstance(commit, PickedCommit) else None
    plan = make_plan(suite, options, commit=at_hand).only_its_variants()
    keep = partial(_keep_verdict, session, state)
    session.call(partial(check, plan), keep, fills=True, activity="gate")


def _keep_verdict(session: Session, state: State, gate: Gate) -> None:
    suite = gate.run.suite
    assert gate.run._gate_notes is not None
    gated = Gated(gate.run._gate_notes, {**state.shown._baselines, **suite._baselines})
    names = [name for name in suite.variants if name in state.shown.variants]
    session.keep_verdict(state, names, gated)


def pick_candidate(session: Session, name: str) -> None:
    session.pick(candidate=name or None)


def pick_strict(session: Session, on: bool) -> None:
    session.pick(strict=on)


VIEWS = {"verdict": verdict}
ACTIONS = {"gate.check": check_gate, "gate.candidate": pick_candidate, "gate.strict": pick_strict}
