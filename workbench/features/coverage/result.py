"""The result of `coverage`, as users hold it."""

import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import KW_ONLY, asdict, dataclass, field

from workbench.core.case import Case
from workbench.core.coverage import CoveredLine, share_of
from workbench.features.blame.diagnosis import Repair
from workbench.suite.case_names import mentions
from workbench.util.formatting import counted, percent
from workbench.util.values import Json

_LONGEST_TEXT = 100  # characters of a line, in the terminal


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """Each line of a variant's prompt, with the cases that depend on it.

    `calls` and `cost` are what it took to find out. `unstable` cases played no part. Unless it
    `has_every_case`, a line may have more `cases` than it lists.
    """

    variant: str
    lines: list[CoveredLine] = field(default_factory=list)
    _: KW_ONLY
    has_every_case: bool = False
    unstable: list[str] = field(default_factory=list)
    calls: int = 0
    cost: float | None = 0.0
    _note: str = ""  # why there was nothing to search
    _trouble: str = ""  # what kept it from finishing
    _cases: Mapping[str, Case] = field(default_factory=dict)
    _repair: Repair | None = None

    @property
    def covered(self) -> float | None:
        """The share of the lines that guard a case, or None if there was nothing to search."""
        return share_of(self.lines, "guards")

    @property
    def complete(self) -> bool:
        """Whether it finished, with nothing left open by errors, a stop or too much noise."""
        return not self._trouble

    @property
    def proposal(self) -> Json | None:
        """The prompt without its harmful lines: its `system`, `messages`, `user` and `params`, or
        an app's `override`, its gate's `verdict`, and the cases that it `regressed` and `fixed`."""
        return self._repair.as_proposal() if self._repair else None

    @property
    def message(self) -> str:
        """The findings, in plain words."""
        rows = []
        for line in self.lines:
            text = " / ".join(line.text.splitlines())
            if len(text) > _LONGEST_TEXT:
                text = text[: _LONGEST_TEXT - 1] + "…"
            rows.append(f"{line.status:<14}  {text}")
            if detail := self._detail(line):
                rows.append(f"{'':<14}    {detail}")
        return "\n".join([self._headline(), *rows, *self._notes()])

    def to_dict(self) -> Json:
        """What `workbench coverage --json` prints."""
        return {
            "variant": self.variant,
            "message": self.message,
            "complete": self.complete,
            "covered": self.covered,
            "lines": [asdict(line) for line in self.lines],
            "has_every_case": self.has_every_case,
            "unstable": self.unstable,
            "proposal": self.proposal,
            "calls": self.calls,
            "cost": self.cost,
        }

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        from workbench.results.views.html import render

        return render(
            "features/coverage/coverage.html",
            headline=self._headline(),
            rows=[(line, self._detail(line)) for line in self.lines],
            notes=self._notes(),
            complete=self.complete,
        )

    def _headline(self) -> str:
        if self._trouble:
            return f"Coverage could not finish. {self._trouble}"
        if self._note:
            return self._note
        counts = Counter(line.status for line in self.lines)
        others = [
            f"{status}: {counts[status]}"
            for status in ("hurts", "untested", "could not tell")
            if counts[status]
        ]
        share = f"{counts['guards']} of {len(self.lines)} lines ({percent(self.covered)})"
        return " · ".join([f"Cases cover {share} of {self.variant}", *others])

    def _detail(self, line: CoveredLine) -> str:
        parts = []
        if line.status == "guards":
            parts.append(f"guards {mentions(line.cases, self._cases)}")
        if line.hurts:
            parts.append(f"hurts {mentions(line.hurts, self._cases)}")
        if line.place:
            parts.append(line.place)
        return " · ".join(parts)

    def _notes(self) -> list[str]:
        notes = []
        if any(line.status == "untested" for line in self.lines):
            which = "--untested" if self.complete else "--line TEXT"  # only a finished one is kept
            notes.append(
                "An untested line may still matter. To draft cases that need it, run "
                f"`workbench grow SUITE {which} --variant {shlex.quote(self.variant)}`."
            )
        if self.lines and self.complete and not self.has_every_case:
            notes.append(
                "To save calls, some lines were not tried on every case, and may have more."
            )
        if self.unstable:
            notes.append(f"Left out as unstable: {mentions(self.unstable, self._cases)}.")
        if repair := self._repair:
            breaks = mentions(repair.regressed, self._cases) or "none"
            notes.append(
                f"Without the harmful lines, the prompt fixes {counted(len(repair.fixed), 'case')} "
                f"and breaks {breaks} (gate: {repair.verdict})."
            )
        return notes
