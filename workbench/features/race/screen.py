"""A race between the variants that are shown. A dropped one's column stops filling."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from workbench.core.errors import InputError, Place
from workbench.features.race.case_order import graded_cases
from workbench.features.race.outcome import Race, spending
from workbench.features.race.racing import (
    RaceRules,
    check_prices_are_known,
    hold_race,
    winners_claim,
)
from workbench.features.race.standings import Positions
from workbench.live.kept import outdated_note
from workbench.live.messages import on_screen
from workbench.live.quotes import price_text
from workbench.live.session import Session
from workbench.live.widget import as_sentence
from workbench.results.views.text import errors_in_words
from workbench.util.formatting import counted, percent
from workbench.util.values import Json

_KIND = "race"


class RaceResult(NamedTuple):
    """A race that has ended, as the screen keeps it. `headline` is one sentence."""

    winner: str | None
    headline: str
    is_complete: bool
    positions: Positions
    details: list[str]
    versions: Mapping[str, str]  # of the variants, as they raced


_under_way: WeakKeyDictionary[Session, Positions] = WeakKeyDictionary()


def plan(session: Session) -> Json:
    """Say what a race would take, and why none can start or none can go by cost."""
    shown = session.editing.shown
    obstacle = ""
    if len(shown.variants) < 2:
        obstacle = "A race needs two variants or more. Add one in Prompts, or show another."
    unpriced = ""
    try:
        check_prices_are_known(shown)
    except InputError as error:
        unpriced = as_sentence(str(error).replace("`", ""))
    return {
        "variants": len(shown.variants),
        "obstacle": obstacle,
        "unpriced": unpriced,
        "price": price_text(session.needed.calls, session.needed.cost),
    }


def race(session: Session) -> Json | None:
    if session.activity == _KIND:
        return _race_under_way(_under_way.get(session))
    if _KIND not in session.results:
        return None
    result: RaceResult = session.results[_KIND].value
    return {
        "headline": result.headline,
        "is_under_way": False,
        "tone": "pass" if result.winner and result.is_complete else "warning",
        "outdated": outdated_note(session, _KIND, "race"),
        "details": result.details,
        "lanes": _lanes(result.positions, result.winner),
    }


def _race_under_way(positions: Positions | None) -> Json:
    headline = "The race is starting."
    if positions:
        running = len(positions.seen) - len(positions.dropped)
        seen = f"{max(positions.seen.values()):,} of {counted(positions.cases, 'case')}"
        headline = f"{running} of {len(positions.seen)} variants are in the race, after {seen}."
    lanes = _lanes(positions, None) if positions else []
    return {"headline": headline, "is_under_way": True, "details": [], "lanes": lanes}


def _lanes(positions: Positions, winner: str | None) -> list[Json]:
    """Give how far each variant got: first the winner, and then those that lasted longest."""

    def rank(name: str) -> tuple[bool, bool, int, float]:
        rate = positions.rates[name] or 0
        return name != winner, name in positions.dropped, -positions.seen[name], -rate

    marks = _marks(positions, winner)
    return [
        {
            "name": name,
            "mark": marks.get(name, ""),
            "seen": positions.seen[name],
            "cases": positions.cases,
            "rate": percent(positions.rates[name]),
        }
        for name in sorted(positions.seen, key=rank)
    ]


def _marks(positions: Positions, winner: str | None) -> dict[str, str]:
    marks = dict.fromkeys(positions.dropped, "dropped")
    if winner:
        marks[winner] = "race winner"
    return marks


def raced(session: Session) -> dict[str, str] | None:
    """Mark the columns of the winner and the dropped, for as long as they are what raced."""
    if session.activity == _KIND:
        positions = _under_way.get(session)
        return _marks(positions, None) if positions else {}
    if _KIND not in session.results:
        return None
    if {"cases", "graders"}.intersection(session.changed_since(_KIND)):
        return {}
    result: RaceResult = session.results[_KIND].value
    now = {name: variant.version for name, variant in session.state.shown.variants.items()}
    renamed = {
        version: name for name, version in now.items() if result.versions.get(name) != version
    }
    marks = {}
    for name, mark in _marks(result.positions, result.winner).items():
        version = result.versions[name]
        if now.get(name) == version:
            marks[name] = mark
        elif version in renamed:
            marks[renamed[version]] = mark
    return marks


def start(session: Session, **options: object) -> None:
    """Start a race. The options are those of `RaceRules`."""
    if session.activity == _KIND:
        return
    session.check_ready()
    rules = RaceRules.parse(options, Place())
    _under_way.pop(session, None)
    watch = partial(_under_way.__setitem__, session)
    work = partial(hold_race, session.state.shown, rules, watch=watch)
    session.follow(work, partial(_keep, session, rules), activity=_KIND)
    session.dismiss(_KIND)


def _keep(session: Session, rules: RaceRules, found: Race) -> None:
    suite = session.state.shown
    details = [found.message, spending(found), session.state.left_out, *found.warnings]
    result = RaceResult(
        found.winner,
        headline=on_screen(_headline(found, rules), suite),
        is_complete=found.complete,
        positions=Positions(len(graded_cases(suite)), found.seen, found.rates, found.dropped),
        details=[on_screen(text, suite) for text in details if text],
        versions={name: variant.version for name, variant in suite.variants.items()},
    )
    session.keep_result(_KIND, list(suite.variants), result)


def _headline(found: Race, rules: RaceRules) -> str:
    errors = [cell for cell in found.run._cells if cell.status == "error"]
    if errors and found.winner:
        return f"{found.winner} is left in the race, but {errors_in_words(errors)}"
    if errors:
        return f"The race has no winner, and {errors_in_words(errors)}"
    if found.winner:
        return f"{found.winner} wins the race: on these cases it {winners_claim(rules)}."
    return found.message


VIEWS = {"race": race, "race.plan": plan, "raced": raced}
ACTIONS = {"race.start": start}
