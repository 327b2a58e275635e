"""The one state of a workbench, from which all that is on screen is drawn."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

from workbench.core.case import inputs_of
from workbench.core.errors import InputError
from workbench.graders.base import Grader
from workbench.graders.cell_grading import IMPLIED
from workbench.live.draft import Draft
from workbench.live.draft_validation import Resolved, resolve
from workbench.live.problems import Problem
from workbench.suite.changed_variants import EDITED, entry_name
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

    def has_moved(self) -> bool:
        """Tell, cheaply, whether the ref names another commit now."""

    def again(self, suite: Suite) -> "EarlierSuite":
        """Give what the ref names now, for a suite that was read again."""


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

    def with_names(self, names: Mapping[str, str]) -> "View":
        """Give the same picks, where some columns have other names."""
        return replace(
            self,
            hidden=frozenset(names.get(name, name) for name in self.hidden),
            baseline=self.baseline and names.get(self.baseline, self.baseline),
            candidate=self.candidate and names.get(self.candidate, self.candidate),
        )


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
        unedited = resolve(Draft(), self.saved)._replace(problems=self.resolved.problems)
        return replace(self, resolved=unedited).blocked(why)

    def blocked(self, why: str) -> "State":
        """Give the state with a problem of the draft as a whole."""
        problem = Problem("draft", key="", about="Your edits", message=why)
        problems = [*self.resolved.problems, problem]
        return replace(self, resolved=self.resolved._replace(problems=problems))

    def with_picks(self, changes: Mapping[str, Any]) -> "State":
        return replace(self, view=replace(self.view, **changes))

    def with_picks_following(self, old: "State") -> "State":
        """Keep each pick on its column, if that had another name in an earlier state."""
        names = {key: name for name, key in self.resolved.keys.items()}
        renamed = {name: names[key] for name, key in old.resolved.keys.items() if key in names}
        return replace(self, view=self.view.with_names(renamed))

    @property
    def names_after_save(self) -> dict[str, str]:
        """The name that each column has once it is saved, by its key."""
        edit_of = self.resolved.edit_of
        return {key: edit_of.get(name, name) for name, key in self.resolved.keys.items()}

    @property
    def suite(self) -> Suite:
        """The whole suite, with the valid edits. An edited variant is there twice."""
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
        picked = picked.select(variants=names, tags=self.tags, split="dev")
        return altered(picked, _baselines={**picked._baselines, **self._edits_of_baseline(picked)})

    def _edits_of_baseline(self, picked: Suite) -> dict[str, str]:
        """Pair each column of an edit of the baseline's prompt with its saved column.

        Any other edit is compared with the baseline, as it will be once it is saved.
        """
        variants = picked.variants
        prompt = entry_name(variants[picked.baseline])
        return {
            edit: saved
            for edit, saved in self.resolved.edit_of.items()
            if edit in variants and saved in variants and entry_name(variants[saved]) == prompt
        }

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
        sentences = [f"This leaves out {', and '.join(parts)}."] if parts else []
        unusable = [each.about for each in self.resolved.problems if not each.can_run]
        if unusable:
            names = listed([re.sub("^The ", "the ", about) for about in dict.fromkeys(unusable)])
            sentences.append(f"Edits that are not valid are left out: {names}.")
        return " ".join(sentences)

    @cached_property
    def cases_hash(self) -> str:
        """A hash of what the suite's cases ask and expect."""
        return digest(sorted(case_hashes(self.suite).values()))

    @cached_property
    def graders_hash(self) -> str:
        """A hash of the graders that are on, and of the judge."""
        suite = altered(self.shown, cases=self.suite.cases)
        judge = None
        if suite.judge:
            judge = [suite.judge.model.spec(), suite.judge.params]
        return digest([graders_hash(suite), grader_workings(suite), judge])

    @cached_property
    def grading(self) -> str:
        """A hash of all that decides a verdict, apart from the variants and their answers."""
        suite = altered(self.shown, cases=self.suite.cases)
        roles = [(case.id, case.priority, case.split, case.retired) for case in suite.cases]
        cases = [roles, case_hashes(suite)]
        return digest([cases, self.graders_hash, self.tags, suite.gate.model_dump()])

    def asks_the_same(self, other: "State") -> bool:
        """Tell whether both states have the same cells, with the same replies."""
        mine = self.shown
        theirs = other.shown
        return (
            self.saved is other.saved
            and self.view.repeats == other.view.repeats
            and self.view.fresh_since == other.view.fresh_since
            and list(mine.variants.items()) == list(theirs.variants.items())
            and _prices(mine) == _prices(theirs)
            and self.resolved.edits.cases == other.resolved.edits.cases
            and self.edited_inputs == other.edited_inputs
            and [case.id for case in mine.cases] == [case.id for case in theirs.cases]
        )

    @property
    def edited_inputs(self) -> dict[str, object]:
        corrected = self.resolved.edits.corrected
        return {key: inputs for key, fields in corrected.items() if (inputs := inputs_of(fields))}

    def check_valid(self) -> None:
        """Raise InputError with the draft's first problem, if it has any."""
        if self.resolved.problems:
            raise InputError(f"{self.resolved.problems[0]} Fix or discard that edit first.")

    def check_runnable(self, names: Collection[str]) -> None:
        """Raise InputError with the problem of any of these columns that is left out for one."""
        missing = {name.removesuffix(EDITED) for name in names if name not in self.suite.variants}
        prompts = {name.partition("@")[0] for name in missing}
        for problem in self.resolved.problems:
            if problem.part == "variants" and problem.about in missing | prompts:
                raise InputError(f"{problem} Fix or discard that edit first.")


def _prices(suite: Suite) -> list[object]:
    return [variant.model and variant.model.price for variant in suite.variants.values()]
