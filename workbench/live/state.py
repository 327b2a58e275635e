"""The one state of a workbench, from which all that is on screen is drawn."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from workbench.core.errors import InputError
from workbench.graders.base import Grader
from workbench.graders.cell_grading import IMPLIED
from workbench.live.draft import Draft
from workbench.live.draft_validation import Problem, Resolved, resolve
from workbench.suite.hashes import case_hashes, grader_workings, graders_hash
from workbench.suite.suite import Suite, altered, pair_of
from workbench.util.formatting import listed
from workbench.util.values import digest


class EarlierSuite(Protocol):
    """The suite as it was at a git ref. The gate knows how to get that."""

    @property
    def ref(self) -> str: ...

    def beside(self, suite: Suite) -> Suite:
        """Give today's suite, with the earlier variants that it is to be compared with."""


@dataclass(frozen=True)
class View:
    """What is picked on screen. None of it is saved."""

    hidden: frozenset[str] = frozenset()  # variants
    off: frozenset[str] = frozenset()  # graders' keys
    tags: tuple[str, ...] = ()
    baseline: str | None = None
    commit: EarlierSuite | None = None  # what may have changed since is compared with its old self
    candidate: str | None = None
    strict: bool = False
    repeats: int = 1
    fresh_since: float | None = None


@dataclass(frozen=True)
class State:
    """The saved suite, the draft and the picks. An edit, a pick or a reload makes a new State."""

    saved: Suite
    draft: Draft
    view: View
    resolved: Resolved

    @classmethod
    def of(cls, saved: Suite, draft: Draft, view: View) -> "State":
        return cls(saved, draft, view, resolved=resolve(draft, saved))

    def without_edits(self, why: str) -> "State":
        """Set aside a draft whose entries are each valid, but which cannot be used as a whole."""
        unedited = resolve(Draft(), self.saved)
        problem = Problem("draft", key="", about="Your edits", message=why)
        problems = [*self.resolved.problems, problem]
        return replace(self, resolved=unedited._replace(problems=problems))

    @property
    def suite(self) -> Suite:
        """The whole suite, with the edits that are valid."""
        return self.resolved.suite

    @cached_property
    def picked(self) -> Suite:
        """The part of the suite that is picked. A pick of something that has gone is ignored."""
        suite = self.suite
        names = [name for name in suite.variants if name not in self.view.hidden]
        if not names:
            names = list(suite.variants)
        has_picked_baseline = self.view.baseline in names
        baseline = self.view.baseline if has_picked_baseline else suite.baseline
        picked = altered(
            suite,
            graders=self._ticked_graders(),
            baseline=baseline,
            _names_its_baseline=suite._names_its_baseline or has_picked_baseline,
        )
        return picked.select(variants=names, tags=self.tags, split="dev")

    def _ticked_graders(self) -> tuple[Grader, ...] | None:
        """Give the graders that are on. None is a suite that names none, and has the implied."""
        graders = self.resolved.graders
        ticked = tuple(grader for key, grader in graders.items() if key not in self.view.off)
        if self.suite.graders is None and ticked == (IMPLIED,):
            return None
        return ticked

    @cached_property
    def shown(self) -> Suite:
        """What is picked, and the variants as they were at any commit that is picked."""
        if self.view.commit is None:
            return self.picked
        return self.view.commit.beside(self.picked)

    @cached_property
    def known_tags(self) -> list[str]:
        everyday = (case for case in self.suite.cases if case.split == "dev" and not case.retired)
        return sorted({tag for case in everyday for tag in case.tags})

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(tag for tag in self.view.tags if tag in self.known_tags)

    @property
    def pair(self) -> tuple[str, ...]:
        """The baseline and the candidate, or nothing if only one variant is shown."""
        if len(self.shown.variants) < 2:
            return ()
        return pair_of(self.shown, None, self.candidate)

    @property
    def candidates(self) -> list[str]:
        """The variants that can be held against a baseline."""
        if self.view.commit:
            return [name for name, old in self.shown._baselines.items() if old != name]
        return [name for name in self.shown.variants if name != self.shown.baseline]

    @property
    def candidate(self) -> str | None:
        """The candidate that is picked, if any is."""
        if self.view.candidate in self.candidates:
            return self.view.candidate
        return None

    @property
    def gate_question(self) -> str:
        """A hash of all that decides which comparisons the gate makes."""
        versions = [(name, variant.version) for name, variant in self.shown.variants.items()]
        ref = self.view.commit.ref if self.view.commit else None
        return digest([self.candidate or versions, self.shown.baseline, self.view.strict, ref])

    @property
    def left_out(self) -> str:
        """What a verdict on the screen does not cover, in a sentence."""
        parts = []
        for key, grader in self.resolved.graders.items():
            if key in self.view.off:
                parts.append(f"the grader {grader.label}")
        hidden = [name for name in self.suite.variants if name not in self.picked.variants]
        if hidden:
            parts.append(listed(hidden))
        if self.tags:
            parts.append(f"cases without the tag {' or '.join(self.tags)}")
        if not parts:
            return ""
        return f"This leaves out {', and '.join(parts)}."

    @cached_property
    def grading(self) -> str:
        """A hash of all that decides a verdict, apart from the variants and their answers."""
        suite = altered(self.shown, cases=self.suite.cases)
        roles = [(case.id, case.priority, case.split, case.retired) for case in suite.cases]
        cases = [roles, case_hashes(suite)]
        judge = None
        if suite.judge:
            judge = [suite.judge.model.spec(), suite.judge.params]
        graders = [graders_hash(suite), grader_workings(suite), judge]
        return digest([cases, graders, self.tags, suite.gate.model_dump()])

    def asks_the_same(self, other: "State") -> bool:
        """Tell whether both states have the same cells, with the same replies."""
        mine = self.shown
        theirs = other.shown
        return (
            self.saved is other.saved
            and self.view.repeats == other.view.repeats
            and self.view.fresh_since == other.view.fresh_since
            and list(mine.variants.items()) == list(theirs.variants.items())
            and self.draft.added == other.draft.added
            and [case.id for case in mine.cases] == [case.id for case in theirs.cases]
        )

    def check_valid(self) -> None:
        """Raise InputError with the draft's first problem, if it has any."""
        if self.resolved.problems:
            raise InputError(f"{self.resolved.problems[0]} Mend or discard that edit first.")
