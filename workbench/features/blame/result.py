"""The result of `blame`, as users hold it."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.features.blame.diagnosis import Causes, Diagnosis
from workbench.util.values import Json


@dataclass(frozen=True, eq=False, repr=False)
class Blame:
    """The result of `blame`: the edits that broke each case, and how the prompt does without them.

    Attributes:
        calls: The number of new calls that blame made.
        cost: What those calls cost, in dollars. It is None if a price is unknown.

    Example:
        found = wb.blame("my-suite")
        for case_id, edits in found.culprits.items():
            print(case_id, "is broken by", edits)
    """

    _diagnosis: Diagnosis
    calls: int = 0
    cost: float | None = 0.0

    @property
    def message(self) -> str:
        """The findings, in plain words."""
        return "\n".join(self._diagnosis.lines())

    @property
    def complete(self) -> bool:
        """False if errors or an early stop kept blame from finishing."""
        return self._diagnosis.complete

    @property
    def estimated_calls(self) -> int:
        """The calls that blame expected to make after it had found the regressions.

        It assumes one cause for each case, and no stored replies.
        """
        return self._diagnosis.estimated_calls

    @property
    def culprits(self) -> dict[str, list[str]]:
        """The text of the edits that broke each case, by case id."""
        return self._edit_texts(self._diagnosis.broken)

    @property
    def credits(self) -> dict[str, list[str]]:
        """The text of the edits that fixed each case, by case id. Pass `credit` to get them all."""
        return self._edit_texts(self._diagnosis.fixed)

    @property
    def places(self) -> dict[str, list[str]]:
        """The file and line of each edit in `culprits`, by case id. An unknown place is empty."""
        edits = self._diagnosis.edits
        return {
            case_id: [edits[index].place for index in causes.edits]
            for case_id, causes in self._diagnosis.broken.items()
            if causes.sets
        }

    @property
    def undecided(self) -> dict[str, str]:
        """Why blame could not tell which edit changed a case, by case id."""
        return {
            case_id: f"could not tell: {causes.doubt}"
            for case_id, causes in self._diagnosis.searched.items()
            if not causes.sets
        }

    @property
    def probes(self) -> dict[str, int]:
        """How many subsets of the edits were tried on each case, by case id."""
        return {case_id: causes.probes for case_id, causes in self._diagnosis.searched.items()}

    @property
    def trades(self) -> list[Json]:
        """The edits that break some cases and fix others, as dicts of `edit`, `breaks`, `fixes`."""
        edits = self._diagnosis.edits
        return [
            {"edit": edits[trade.edit].text, "breaks": trade.breaks, "fixes": trade.fixes}
            for trade in self._diagnosis.trades
        ]

    @property
    def proposal(self) -> Json | None:
        """The candidate with the breaking edits undone, or None if blame found no such edit.

        The dict has the prompt's `system`, `messages`, `user` and `params`, and the gate's
        `verdict` on it. `regressed` and `fixed` list the cases that it breaks and fixes. `lost`
        lists the cases that the candidate fixed and this prompt does not.
        """
        repair = self._diagnosis.repair
        if repair is None:
            return None
        return repair.as_proposal() | {"lost": repair.lost}

    def to_dict(self) -> Json:
        """Return the result as the dict that `workbench blame --json` prints."""
        return {
            "message": self.message,
            "complete": self.complete,
            "culprits": self.culprits,
            "places": self.places,
            "credits": self.credits,
            "undecided": self.undecided,
            "probes": self.probes,
            "trades": self.trades,
            "proposal": self.proposal,
            "estimated_calls": self.estimated_calls,
            "calls": self.calls,
            "cost": self.cost,
        }

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        return self._diagnosis.html("blame_alone.html")

    def _edit_texts(self, causes_by_case: Mapping[str, Causes]) -> dict[str, list[str]]:
        texts = {}
        for case_id, causes in causes_by_case.items():
            if causes.sets:
                texts[case_id] = [self._diagnosis.edits[index].text for index in causes.edits]
        return texts
