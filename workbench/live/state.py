"""The one state of a workbench, from which all that is on screen is drawn."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from workbench.core.errors import InputError
from workbench.graders.marking import IMPLIED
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
        """Today's suite, with the earlier variants that it is to be compared with."""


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
    """It never changes: an edit, a pick or a reload makes the next one."""

    saved: Suite
    draft: Draft
    view: View
    resolved: Resolved

    @classmethod
    def of(cls, saved: Suite, draft: Draft, view: View) -> "State":
        return cls(saved, draft, view, resolve(draft, saved))

    def without_edits(self, why: str) -> "State":
        """For a draft whose entries are each valid, and which cannot be used all the same."""
        bare = resolve(Draft(), self.saved)
        problems = [*self.resolved.problems, Problem("draft", "", "", why, "Your edits")]
        return replace(self, resolved=bare._replace(problems=problems))

    @property
    def suite(self) -> Suite:
        """The whole suite, with the edits that are valid."""
        return self.resolved.suite

    @cached_property
    def picked(self) -> Suite:
        """The part of it that is picked. A pick of something that has gone is ignored."""
        suite, view = self.suite, self.view
        names = [name for name in suite.variants if name not in view.hidden] or [*suite.variants]
        ticked = tuple(g for key, g in self.resolved.graders.items() if key not in view.off)
        graders = None if suite.graders is None and ticked == (IMPLIED,) else ticked
        baseline = view.baseline if view.baseline in names else suite.baseline
        is_named = suite._names_its_baseline or view.baseline in names
        picked = altered(suite, graders=graders, baseline=baseline, _names_its_baseline=is_named)
        return picked.select(variants=names, tags=self.tags, split="dev")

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
        return pair_of(self.shown, None, self.candidate) if len(self.shown.variants) > 1 else ()

    @property
    def candidates(self) -> list[str]:
        """The variants that can be held against a baseline."""
        if self.view.commit:
            return [name for name, old in self.shown._baselines.items() if old != name]
        return [name for name in self.shown.variants if name != self.shown.baseline]

    @property
    def candidate(self) -> str | None:
        """The one that is picked, if any is."""
        return self.view.candidate if self.view.candidate in self.candidates else None

    @property
    def gate_question(self) -> str:
        """A hash of all that decides which comparisons the gate makes."""
        versions = [(name, variant.version) for name, variant in self.shown.variants.items()]
        ref = self.view.commit and self.view.commit.ref
        return digest([self.candidate or versions, self.shown.baseline, self.view.strict, ref])

    @property
    def left_out(self) -> str:
        """What a verdict on the screen does not cover, in a sentence."""
        off = [g.label for key, g in self.resolved.graders.items() if key in self.view.off]
        parts = [f"the grader {label}" for label in off]
        hidden = [name for name in self.suite.variants if name not in self.picked.variants]
        parts += [listed(hidden)] if hidden else []
        parts += [f"cases without the tag {' or '.join(self.tags)}"] if self.tags else []
        return f"This leaves out {', and '.join(parts)}." if parts else ""

    @cached_property
    def grading(self) -> str:
        """A hash of all that decides a verdict, apart from the variants and their answers."""
        suite = altered(self.shown, cases=self.suite.cases)
        cases = [(c.id, c.priority, c.split, c.retired) for c in suite.cases], case_hashes(suite)
        judge = suite.judge and [suite.judge.model.spec(), suite.judge.params]
        graders = graders_hash(suite), grader_workings(suite), judge
        return digest([cases, graders, self.tags, suite.gate.model_dump()])

    def asks_the_same(self, other: "State") -> bool:
        """Whether both have the same cells, with the same replies."""
        mine, theirs = self.shown, other.shown
        return (
            self.saved is other.saved
            and (self.view.repeats, self.view.fresh_since)
            == (other.view.repeats, other.view.fresh_since)
            and [*mine.variants.items()] == [*theirs.variants.items()]
            and self.draft.added == other.draft.added
            and [case.id for case in mine.cases] == [case.id for case in theirs.cases]
        )

    def check_valid(self) -> None:
        for problem in self.resolved.problems:
            raise InputError(f"{problem} Mend or discard that edit first.")
