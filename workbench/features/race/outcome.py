"""What a race found."""

from dataclasses import dataclass, field

from workbench.engine.app_usage import usage_in
from workbench.results.run import Run
from workbench.util.formatting import counted, dollars, percent
from workbench.util.stats import mean
from workbench.util.values import Json, printable


@dataclass(frozen=True, eq=False, repr=False)
class Race:
    """The result of `race`: the winner, and how far each variant got.

    Attributes:
        winner: The name of the winner. It is None if the race was stopped, or no variant is left.
        contenders: The names of the variants that were still in the race at the end.
        dropped: For each variant that dropped out, how many cases it had run on.
        rates: Each variant's pass rate on the cases that it ran on. An error counts as not passed.
        seen: How many cases each variant ran on. A rate from fewer cases is less certain.
        confidence: Roughly, the chance that a run of all the cases would confirm the winner. It is
            None if there is no winner, or if errors may have put another variant out.
        calls: How many calls were made.
        full_calls: How many calls a full run would make, with an empty store.
        saved: The share of the cells that the race did not need.
        cost: The cost of the calls in dollars, or None if a price is unknown.
        complete: Whether the race finished with no error or stop.
        message: The result, in plain words.
        warnings: What limits the result, in plain words.
        run: A `Run` with the cells that the race filled.

    Example:
        result = wb.race("my-suite")
        print(result.rates, result.saved)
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
        """Return the data that `workbench race --json` prints."""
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
        return "stopped before its first round ended"
    matrix = race.run._matrix
    state = f"{percent(race.rates[name])} of {counted(race.seen[name], 'case')}"
    if errors := matrix.totals[name].errors:
        state += f" ({counted(errors, 'error')})"
    cells = matrix.columns[name]
    usage = usage_in(cells)
    cost = usage.cost if usage else mean(cell.reply.cost for cell in cells if cell.reply)
    if cost:
        state += f", at {dollars(1000 * cost)} per 1,000 answers"
    if name in race.dropped:
        state += ", then dropped"
    return state


def spending(race: Race) -> str:
    text = f"{counted(race.calls, 'call')}, cost {dollars(race.cost)}."
    text += f" A full run takes {counted(race.full_calls, 'call')}"
    if len(race.contenders) < 2:
        text += f", and the race skipped {percent(race.saved)} of it"
    return f"{text}."
