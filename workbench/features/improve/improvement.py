"""What a search for a better prompt found."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from textwrap import indent

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.features.blame.diagnosis import Naming
from workbench.features.blame.edits import Edit
from workbench.files.yaml_text import to_yaml
from workbench.results.views.screen_words import by_inputs, for_screen
from workbench.suite.case_names import mentions
from workbench.util.formatting import counted, dollars
from workbench.util.values import Json, printable, shorten

_MOST_EDITS = 12  # that are spelled out as text


@dataclass(eq=False, repr=False)
class Improvement:
    """The result of a search for a better prompt.

    `improved` is true only if the gain on the holdout is beyond chance.

    `proposal` is the best that the dev cases gave, proven or not: its `system`, `messages`, `user`
    and `params` or, for a captured app, the keys of a variant with an `override`.
    `fixed` and `regressed` name dev cases, and `holdout` has only totals. Each of the `steps`
    has its `kind`, `reason`, `gain`, the cases `fixed` and `broken`, and the edits that
    were `removed` for earning nothing. A step counts only the cases that it was tried on.
    `discarded` counts unusable proposals, by cause.
    `migration` compares the new `model`, if one was named, with the old one on the holdout.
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
    migration: Json | None
    steps: list[Json]
    discarded: dict[str, int]
    calls: int
    cost: float | None
    complete: bool
    warnings: list[str]
    _edits: list[Edit]
    _best: Variant
    _dev_cases: Mapping[str, Case]  # by id
    _save_variant: Callable[[Variant], str]
    saved: str | None = None

    def save(self) -> str:
        """Add the proposal to the suite's files under a new name, proven or not, and give that."""
        if self.proposal is None:
            raise InputError("there is no proposal to save.")
        if not self.saved:
            self.saved = self._save_variant(self._best)
        return self.saved

    @property
    def diff(self) -> list[str]:
        """Each edit that the proposal makes, in words."""
        return [str(edit) for edit in self._edits]

    def to_dict(self) -> Json:
        """What `workbench improve --json` prints."""
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return public | {"diff": self.diff}

    def __repr__(self) -> str:
        diff = self.diff
        lines = [self.message]
        lines += [f"  {shorten(edit, 400)}" for edit in diff[:_MOST_EDITS]]
        if len(diff) > _MOST_EDITS:
            lines.append(f"  and {len(diff) - _MOST_EDITS} more")
        if entry := self._entry():
            lines += [
                "To try them with no change of code, add this to `variants`:",
                indent(entry, "  "),
            ]
        lines += self._account(mentions)
        lines += self.warnings
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        from workbench.results.views.html import render

        return render(
            "features/improve/improvement.html",
            result=self,
            edits=self._edits,
            entry=self._entry(),
            account=[for_screen(line, self._dev_cases) for line in self._account(by_inputs)],
            message=for_screen(self.message, self._dev_cases),
        )

    def _entry(self) -> str:
        """A proposal for an app's own prompts, as the YAML of an entry of `variants`."""
        if "override" not in (self.proposal or ()):
            return ""
        return to_yaml({self.saved or "improved": self.proposal}).rstrip("\n")

    def _account(self, named: Naming) -> Iterator[str]:
        """The lines that tell what the search did, and what it cost."""
        for number, step in enumerate(self.steps, 1):
            yield _step_in_words(number, step)
        if self.fixed:
            yield f"Fixed: {named(self.fixed, self._dev_cases)}."
        if self.regressed:
            yield f"Broken: {named(self.regressed, self._dev_cases)}."
        if self.discarded:
            causes = ", ".join(f"{count} ({why})" for why, count in self.discarded.items())
            yield f"Discarded proposals: {causes}"
        yield f"{counted(self.calls, 'call')}, cost {dollars(self.cost)}."
        if self.saved:
            yield f"Saved as {self.saved}."


def _step_in_words(number: int, step: Json) -> str:
    effect = f"fixes {counted(len(step['fixed']), 'dev case')} and breaks {len(step['broken'])}"
    if step["removed"]:
        effect += f", without {counted(len(step['removed']), 'edit')} that earned nothing"
    return f"Step {number} {effect}: {step['reason']}"
