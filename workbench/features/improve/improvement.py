"""What a search for a better prompt found."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.suite.case_names import mentions
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json, printable, shorten

_MOST_EDITS = 12  # that are spelled out as text


@dataclass(eq=False, repr=False)
class Improvement:
    """`improved` is true only if the gain on the holdout is beyond chance.

    `proposal` is the best that the dev cases gave, proven or not: its `system`, `messages`, `user`
    and `params`. `fixed` and `regressed` name dev cases, and `holdout` has only totals. Each of the
    `steps` has its `kind`, `reason`, `gain`, the cases `fixed` and `broken`, and the edits that
    were `removed` for earning nothing. `discarded` counts unusable proposals, by cause.
    """

    variant: str
    metric: str
    improved: bool
    message: str
    proposal: Json | None
    dev_gain: float | None
    holdout_gain: float | None
    p_value: float | None
    fixed: list[str]
    regressed: list[str]
    holdout: Json
    steps: list[Json]
    discarded: dict[str, int]
    calls: int
    cost: float | None
    complete: bool
    warnings: list[str]
    sides: tuple[Variant, Variant]
    by_id: Mapping[str, Case]
    saver: Callable[[Variant], str]
    saved: str | None = None

    def save(self) -> str:
        """Add the proposal to the suite's files under a new name, proven or not, and give that."""
        if self.proposal is None:
            raise InputError("there is no proposal to save.")
        self.saved = self.saved or self.saver(self.sides[1])
        return self.saved

    @property
    def diff(self) -> list[str]:
        """Each edit that the proposal makes, in words."""
        return [str(edit) for edit in PromptEdits(*self.sides).edits] if self.proposal else []

    def to_dict(self) -> Json:
        """What `workbench improve --json` prints."""
        own = {k: v for k, v in vars(self).items() if k not in ("sides", "by_id", "saver")}
        return own | {"diff": self.diff}

    def __repr__(self) -> str:
        edits = [f"  {shorten(edit, 400)}" for edit in self.diff[:_MOST_EDITS]]
        edits += [f"  and {len(self.diff) - _MOST_EDITS} more"] * (len(self.diff) > _MOST_EDITS)
        return printable("\n".join([self.message, *edits, *self._account(), *self.warnings]))

    def _repr_html_(self) -> str:
        return self.html()

    def html(self) -> str:
        from workbench.results.views.html import render

        edits = PromptEdits(*self.sides).edits if self.proposal else []
        return render(
            "features/improve/improvement.html", result=self, edits=edits, account=self._account()
        )

    def _account(self) -> Iterator[str]:
        for number, step in enumerate(self.steps, 1):
            tally = (
                f"fixes {counted(len(step['fixed']), 'dev case')} and breaks {len(step['broken'])}"
            )
            idle = f", without {counted(len(step['removed']), 'edit')} that earned nothing"
            yield f"Step {number} {tally}{idle * bool(step['removed'])}: {step['reason']}"
        for verb, case_ids in ("Fixed", self.fixed), ("Broken", self.regressed):
            yield from [f"{verb}: {mentions(case_ids, self.by_id)}."] * bool(case_ids)
        if self.discarded:
            yield "Discarded proposals: " + ", ".join(
                f"{n} ({why})" for why, n in self.discarded.items()
            )
        yield f"{counted(self.calls, 'call')}, cost {dollars(self.cost)}."
        if self.saved:
            yield f"Saved as {self.saved}."
