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
    """The result of `improve`: the best prompt that it found, and the evidence for it.

    Attributes:
        variant: The name of the variant that the search started from.
        metric: The metric that the search tried to raise.
        improved: Whether the gain on the holdout is too large to be chance.
        message: The verdict, in plain words.
        proposal: The best prompt on the dev cases, whether or not the holdout confirmed it. It has
            the keys `system`, `messages`, `user` and `params`. For a captured app, it has the keys
            of a variant with an `override`. It is None if nothing was found.
        dev_gain: The change in the metric on the dev cases, or None if it was not measured.
        holdout_gain: The change in the metric on the holdout, or None if it was not measured.
        p_value: The one-sided p-value of the gain on the holdout.
        fixed: The ids of the dev cases that got better.
        regressed: The ids of the dev cases that got worse.
        holdout: Totals for the holdout. `cases` counts the cases tested, and `fixed`, `regressed`
            and `errors` count their results. `set_aside` is true if the suite had no holdout of
            its own. `uses` counts the proposals tested on it, and `worn` is true after five.
        migration: If you named a new `model`, its comparison with the old model on the holdout.
            `as_good` is the verdict. `old_score`, `score_before` and `score_after` are the scores,
            and `old_cost`, `cost_before` and `cost_after` the dollars for one answer.
        steps: The changes that the search kept. Each has its `kind`, `reason` and `gain`, the
            cases `fixed` and `broken`, and the edits that were `removed` because they did not
            help. A step counts only the cases that it was tried on.
        discarded: How many proposals were unusable, by cause.
        calls: How many calls were made.
        cost: Their cost in dollars, or None if a price is unknown.
        complete: Whether the search and its test finished with no error or stop.
        warnings: What limits the result, in plain words.
        saved: The name under which the proposal was saved, or None.

    Example:
        def model(messages):
            return "yes" if len(messages) > 2 else "no"  # It needs an example turn.

        cases = [{"input": f"Is {n} a number?", "expected": "yes"} for n in range(60)]
        result = wb.improve(wb.Suite(model=model, variants=["Answer."], cases=cases))
        print(result.holdout_gain, result.proposal)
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
        """Add the proposal to the suite's files, even if the holdout has not confirmed it.

        Returns:
            The name of the new variant, or of the new judge.
        """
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
        """Return the data that `workbench improve --json` prints."""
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
                "To try these edits without changing your code, add this to `variants`:",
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
            yield f"Dev cases fixed: {named(self.fixed, self._dev_cases)}."
        if self.regressed:
            yield f"Dev cases broken: {named(self.regressed, self._dev_cases)}."
        if self.discarded:
            causes = ", ".join(f"{count} ({why})" for why, count in self.discarded.items())
            yield f"Discarded proposals: {causes}"
        yield f"{counted(self.calls, 'call')}, cost {dollars(self.cost)}."
        if self.saved:
            yield f"Saved as {self.saved}."


def _step_in_words(number: int, step: Json) -> str:
    fixed = len(step["fixed"])
    effect = f"fixed {fixed} and broke {len(step['broken'])} of the cases that it was tried on"
    if step["removed"]:
        effect += f", after dropping {counted(len(step['removed']), 'edit')} that did not help"
    return f"Step {number} {effect}: {step['reason']}"
