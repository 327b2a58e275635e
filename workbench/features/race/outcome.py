"""What a race found."""

from dataclasses import dataclass, field

from workbench.results.run import Run
from workbench.util.formatting import counted, dollars, percent
from workbench.util.stats import mean
from workbench.util.values import Json, printable


@dataclass(frozen=True, eq=False, repr=False)
class Race:
    """`contenders` are those still in at the end, and `dropped` has the cases that each other saw.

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
        rows = [f"  {name}: {state}" for name, state in self._states()]
        return printable("\n".join([self.message, *rows, self._spent(), *self.warnings]))

    def _repr_html_(self) -> str:
        return self.html()

    def html(self) -> str:
        from workbench.results.views.html import render

        return render(
            "features/race/race.html", race=self, states=self._states(), spent=self._spent()
        )

    def _states(self) -> list[tuple[str, str]]:
        order = sorted(
            self.seen, key=lambda n: (n != self.winner, -self.seen[n], -(self.rates[n] or 0))
        )
        return [(name, self._state(name)) for name in order]

    def _state(self, name: str) -> str:
        if not self.seen[name]:
            return "no whole round yet"
        state = f"{percent(self.rates[name])} of {counted(self.seen[name], 'case')}"
        if errors := self.run._matrix.totals[name].errors:
            state += f" ({counted(errors, 'error')})"
        cost = mean(cell.reply.cost for cell in self.run._matrix.columns[name] if cell.reply)
        state += f", at {dollars(1000 * cost)} for 1,000" if cost else ""
        return state + ", then dropped" * (name in self.dropped)

    def _spent(self) -> str:
        spent = f"{counted(self.calls, 'call')}, cost {dollars(self.cost)}."
        saved = f", and {percent(self.saved)} of it was not needed" * (len(self.contenders) < 2)
        return f"{spent} The whole matrix takes {self.full_calls:,}{saved}."
