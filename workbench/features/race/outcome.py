"""What a race found."""

from dataclasses import dataclass, field

from workbench.engine.app_usage import usage_in
from workbench.results.run import Run
from workbench.util.formatting import counted, dollars, percent
from workbench.util.stats import mean
from workbench.util.values import Json, printable


@dataclass(frozen=True, eq=False, repr=False)
class Race:
    """The result of a race between variants.

    `contenders` are those still in at the end, and `dropped` has the cases that each other saw.
    `rates` are the shares that passed of the cases seen, errors included, so they differ in how
    sure they are. `confidence` is roughly the chance that the winner is what was asked for.
    `full_calls` is what the whole matrix takes with an empty store, and `saved` the share of its
    cells that were never needed.
    """

    winner: str | None
    contenders: list[str]
    dropped: dict[str, int]
    rates: dict[str, float | None]
    seen: dict[str, int]
    confidence: float | None
    calls: int
    full_calls: int
    saved: float
    cost: float | None
    complete: bool
    message: str
    warnings: list[str]
    run: Run = field(repr=False)

    def to_dict(self) -> Json:
        """What `workbench race --json` prints."""
        return {name: value for name, value in vars(self).items() if name != "run"}

    def __repr__(self) -> str:
        rows = [f"  {name}: {state}" for name, state in _states(self).items()]
        return printable("\n".join([self.message, *rows, spending(self), *self.warnings]))

    def _repr_html_(self) -> str:
        return race_html(self)


def race_html(race: Race) -> str:
    from workbench.results.views.html import render

    return render("features/race/race.html", race=race, states=_states(race), spent=spending(race))


def _states(race: Race) -> dict[str, str]:
    """How each variant did, in words: first the winner, and then those that lasted longest."""

    def rank(name: str) -> tuple[bool, int, float]:
        rate = race.rates[name] or 0
        return name != race.winner, -race.seen[name], -rate

    return {name: _state(race, name) for name in sorted(race.seen, key=rank)}


def _state(race: Race, name: str) -> str:
    if not race.seen[name]:
        return "no whole round yet"
    matrix = race.run._matrix
    state = f"{percent(race.rates[name])} of {counted(race.seen[name], 'case')}"
    if errors := matrix.totals[name].errors:
        state += f" ({counted(errors, 'error')})"
    cells = matrix.columns[name]
    usage = usage_in(cells)
    cost = usage.cost if usage else mean(cell.reply.cost for cell in cells if cell.reply)
    if cost:
        state += f", at {dollars(1000 * cost)} for 1,000"
    if name in race.dropped:
        state += ", then dropped"
    return state


def spending(race: Race) -> str:
    text = f"{counted(race.calls, 'call')}, cost {dollars(race.cost)}."
    text += f" The whole matrix takes {race.full_calls:,}"
    if len(race.contenders) < 2:
        text += f", and {percent(race.saved)} of it was not needed"
    return f"{text}."
