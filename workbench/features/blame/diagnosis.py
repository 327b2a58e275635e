"""All that blame found out about one comparison. Users see it through a `Blame`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.variant import Variant
from workbench.features.blame.edits import Edit, EditSet
from workbench.results.views.screen_words import by_inputs, for_screen
from workbench.suite.case_names import mentions
from workbench.util.formatting import counted
from workbench.util.values import Json

Naming = Callable[..., str]  # from case ids, the cases and the most to name, to words

_GATE_WOULD = {
    "pass": "It passes the gate.",
    "blocked": "The gate still blocks it.",
    "inconclusive": "The gate is inconclusive on it.",
}


class Causes(NamedTuple):
    """The sets of edits that each change one case's result on their own.

    An edit goes by its index. If the search could not finish, `doubt` says why.
    """

    sets: list[tuple[int, ...]]
    probes: int  # how many subsets of the edits were tried
    doubt: str = ""
    interrupted: bool = False  # by errors or a stop, rather than by noise

    @property
    def edits(self) -> list[int]:
        return sorted({edit for edits in self.sets for edit in edits})


class Repair(NamedTuple):
    """The candidate without the guilty edits, and the gate's view of it on the dev cases."""

    variant: Variant
    verdict: str
    regressed: list[str]
    fixed: list[str]
    lost: list[str]  # fixed by the candidate, and not by this
    trouble: str = ""  # what left samples of its gate without a result

    def as_proposal(self) -> Json:
        """The variant's keys, with its gate's verdict and the cases that changed."""
        return {
            "system": None,
            "user": None,
            **self.variant.spec(),
            "verdict": self.verdict,
            "regressed": self.regressed,
            "fixed": self.fixed,
        }

    def sentence(self, cases: Mapping[str, Case], named: Naming) -> str:
        text = (
            f"With the breaking edits undone, the prompt fixes {counted(len(self.fixed), 'case')} "
            f"and breaks {named(self.regressed, cases) or 'none'}. {_GATE_WOULD[self.verdict]}"
        )
        if self.lost:
            text += f" It no longer fixes {named(self.lost, cases, 2)}."
        return text


class EditTrade(NamedTuple):
    """An edit that both breaks and fixes cases, with the ids of each kind."""

    edit: int
    breaks: list[str]
    fixes: list[str]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The edits that broke or fixed each case, and how the prompt does without the guilty ones."""

    note: str = ""  # why there was nothing to search, or what else is known of the change
    prompt_edits: EditSet | None = None
    broken: Mapping[str, Causes] = field(default_factory=dict)  # by case id
    fixed: Mapping[str, Causes] = field(default_factory=dict)
    repair: Repair | None = None
    cases: Mapping[str, Case] = field(default_factory=dict)
    credit: bool = False  # whether `fixed` was asked for, or only sought to find trades
    complete: bool = True
    estimated_calls: int = 0
    trouble: str = ""  # a sentence on the errors or the stop that kept it from finishing

    @property
    def edits(self) -> list[Edit]:
        return self.prompt_edits.edits if self.prompt_edits else []

    @property
    def searched(self) -> dict[str, Causes]:
        """The causes of both the broken and the fixed cases."""
        return {**self.broken, **self.fixed}

    @property
    def guilty(self) -> set[int]:
        """The indexes of the edits that have a part in breaking any case."""
        return {edit for causes in self.broken.values() for edit in causes.edits}

    @property
    def trades(self) -> list[EditTrade]:
        trades = []
        for edit in sorted(self.guilty):
            if fixes := _caused_by(edit, self.fixed):
                trades.append(EditTrade(edit, _caused_by(edit, self.broken), fixes))
        return trades

    def without_guilty(self, name: str) -> Variant:
        """Return the candidate without the guilty edits, under this name."""
        assert self.prompt_edits is not None
        innocent = set(range(len(self.edits))) - self.guilty
        return self.prompt_edits.apply(innocent, name)

    def lines(self) -> list[str]:
        """Put the findings in plain words. What kept it from finishing comes first."""
        findings = self._findings(mentions, _EditNames(self.edits))
        if self.trouble:
            return [self._headline(), *findings]
        return findings

    def html(self, template: str = "blame.html") -> str:
        from workbench.results.views.html import render

        findings = self._findings(by_inputs, _EditNames(self.edits, in_view=self.guilty))
        return render(
            f"features/blame/{template}",
            diagnosis=self,
            headline=for_screen(self._headline(), self.cases),
            lines=[for_screen(line, self.cases) for line in findings],
        )

    def _headline(self) -> str:
        if self.trouble:
            return f"Blame could not finish. {self.trouble}"
        if not self.guilty:
            return "No edit was found to blame"
        explained = sum(bool(causes.sets) for causes in self.broken.values())
        return f"{counted(len(self.guilty), 'edit')} broke {counted(explained, 'case')}"

    def _findings(self, named: Naming, names: "_EditNames") -> list[str]:
        lines = [self.note] if self.note else []
        lines += self._lines_on("broken", self.broken, names, named=named)
        if self.credit:
            lines += self._lines_on("fixed", self.fixed, names, named=named)
        for trade in self.trades:
            breaks = named(trade.breaks, self.cases)
            fixes = named(trade.fixes, self.cases, 2)
            lines.append(f"A trade-off: {names.of(trade.edit)} breaks {breaks} but fixes {fixes}.")
        if self.repair:
            lines.append(self.repair.sentence(self.cases, named))
        return lines

    def _lines_on(
        self, verb: str, causes_by_case: Mapping[str, Causes], names: "_EditNames", *, named: Naming
    ) -> list[str]:
        lines = []
        for case_id, causes in causes_by_case.items():
            case = named([case_id], self.cases)
            ways = [names.of_set(edits) for edits in causes.sets]
            if ways:
                lines.append(f"{case} is {verb} by {', and also by '.join(ways)}.")
            if causes.doubt:
                question = "whether other edits change" if ways else "which edit changed"
                lines.append(f"Blame could not tell {question} {case}: {causes.doubt}.")
        return lines


class _EditNames:
    """Names edits in a text. Each is quoted the first time, and then goes by its number."""

    def __init__(self, edits: list[Edit], in_view: Collection[int] = ()) -> None:
        self._edits = edits
        self._quoted = set(in_view)

    def of(self, index: int) -> str:
        if index in self._quoted:
            return f"edit {index + 1}"
        self._quoted.add(index)
        return f"edit {index + 1} ({self._edits[index]})"

    def of_set(self, indexes: tuple[int, ...]) -> str:
        text = " and ".join(map(self.of, indexes))
        if len(indexes) > 1:
            text += " together"
        return text


def _caused_by(edit: int, causes_by_case: Mapping[str, Causes]) -> list[str]:
    return [case_id for case_id, causes in causes_by_case.items() if edit in causes.edits]
