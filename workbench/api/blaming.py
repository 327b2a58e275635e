"""Naming the edit that broke a case."""

from __future__ import annotations

import sys
from typing import Any, Unpack

from workbench.analysis.blame import Explanation
from workbench.api.calling import CallOptions, settings_for, wait_for
from workbench.api.gating import ask
from workbench.api.suite import SuiteLike, as_suite
from workbench.core.roles import pair_of
from workbench.engine.blaming import explain, obstacle
from workbench.engine.caller import Caller
from workbench.engine.evaluation import Evaluation
from workbench.engine.resampling import decide


class Blame:
    """`culprits` gives, for each regressed case, the text of each guilty edit; `credits` does the
    same for fixed cases. `undecided` says why a case has none, and `probes` how many subsets were
    tried on it. `trades` lists the edits that both break and fix.

    `proposal` is the candidate without the guilty edits: its `system`, `messages`, `user` and
    `params`, its gate's `verdict`, and the cases that it `regressed`, `fixed` and `lost`.
    """

    def __init__(self, found: Explanation, calls: int, cost: float | None) -> None:
        self._found = found
        self.message, self.complete = "\n".join(found.lines()), not found.unfinished
        self.culprits, self.credits = found.texts(found.broken), found.texts(found.mended)
        searched = {**found.broken, **found.mended}
        self.undecided = {
            c: f"could not tell: {s.doubt}" for c, s in searched.items() if not s.sets
        }
        self.probes = {case_id: causes.probes for case_id, causes in searched.items()}
        edits = found.edits.edits if found.edits else []
        self.trades = [
            {"edit": edits[i].text, "breaks": b, "fixes": f} for i, b, f in found.trades()
        ]
        self.proposal: dict[str, Any] | None = None
        if found.proposal is not None:
            facts = found.proposal._asdict()
            self.proposal = {"system": None, "user": None} | facts.pop("variant").spec() | facts
        self.estimated_calls, self.calls, self.cost = found.estimated_calls, calls, cost

    def to_dict(self) -> dict[str, Any]:
        """What `workbench blame --json` prints."""
        return {name: value for name, value in vars(self).items() if name != "_found"}

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        from workbench.views.html import render

        return render("blame_alone.html", blame=self._found)


def blame(
    suite: SuiteLike,
    *,
    baseline: str | None = None,
    candidate: str | None = None,
    credit: bool = False,
    **options: Unpack[CallOptions],
) -> Blame:
    """Find the edits that broke each confirmed regression, and try the candidate without them.

    With `credit`, also find the edits that fixed cases. It takes the options of `run`.
    """
    suite = as_suite(suite)
    names, settings = pair_of(suite, baseline, candidate), settings_for(suite, options)
    if message := obstacle(*map(suite.variant, names)):
        return Blame(Explanation(message), 0, 0.0)
    suite = suite.select(variants=names, split="dev")
    question = ask(suite, {"baseline": names[0], "candidate": names[1]})

    def announce(calls: int) -> None:
        if settings.progress:
            print(f"Blame needs about {calls:,} calls, less any that are stored.", file=sys.stderr)

    async def work(caller: Caller) -> Blame:
        evaluation = Evaluation(suite, caller)
        await evaluation.fill()
        found = await explain(
            await decide(evaluation, question, thorough=True),
            caller,
            credit=credit,
            announce=announce,
        )
        return Blame(found, caller.progress.calls, caller.progress.cost)

    return wait_for(work, settings)
