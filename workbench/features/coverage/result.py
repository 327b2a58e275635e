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
    """The result of `coverage`: each line of a prompt, with the cases that depend on it.

    Attributes:
        variant: The name of the variant that was checked.
        lines: The prompt's lines. Each has its `text` and its `status`: "guards", "hurts",
            "untested" or "could not tell". Its `cases` are the ids behind that status. Its `hurts`
            are the cases that pass without it, which a line that guards can have too. Its `role`,
            `turn`, `start` and `end` locate it in the prompt, and `place` in your files.
        has_every_case: Whether each line's `cases` is a full list. It is false if the search
            ended first.
        unstable: The ids of the cases that were ignored, because they both pass and fail with
            the whole prompt.
        calls: How many calls were made.
        cost: Their cost in dollars, or None if a price is unknown.

    Example:
        result = wb.coverage("my-suite")
        print([line.text for line in result.lines if line.status == "untested"])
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
        """The share of the lines that guard a case, or None if there was nothing to measure."""
        return share_of(self.lines, "guards")

    @property
    def complete(self) -> bool:
        """Whether the check finished. Errors, a stop or too much noise make this false."""
        return not self._trouble

    @property
    def proposal(self) -> Json | None:
        """The prompt without its harmful lines, or None if no line hurts.

        It has the keys `system`, `messages`, `user` and `params`, or an app's `override`. It also
        has the gate's `verdict` on that prompt, and the cases that it `regressed` and `fixed`.
        """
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
        """Return the data that `workbench coverage --json` prints."""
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
                "To save calls, some lines were not tried on every case. "
                "They may guard or hurt more cases than are listed."
            )
        if self.unstable:
            cases = mentions(self.unstable, self._cases)
            notes.append(
                f"Ignored, because they both pass and fail with the whole prompt: {cases}."
            )
        if repair := self._repair:
            breaks = mentions(repair.regressed, self._cases) or "none"
            notes.append(
                f"Without the harmful lines, the prompt fixes {counted(len(repair.fixed), 'case')} "
                f"and breaks {breaks} (gate: {repair.verdict})."
            )
        return notes
