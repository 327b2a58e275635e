"""What a gate is asked."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from workbench.core.errors import InputError, Place
from workbench.core.options import given
from workbench.core.variant import Variant
from workbench.engine import report_scope
from workbench.features.gate.accepted import Accepted, accepted_file, read_accepted
from workbench.features.gate.lines import check_lines
from workbench.features.gate.options import GateOptions
from workbench.suite.committed import edited_since, runs_code, variant_at, with_baseline
from workbench.suite.graders import graders_for, judges_of
from workbench.suite.suite import Suite, altered, pair_of


class Pair(NamedTuple):
    """Two sides to compare. `before` is a variant, or None for the accepted baseline."""

    before: str | None
    after: str


@dataclass(frozen=True)
class Question:
    """With no baseline, the candidate meets only the other rules."""

    baseline: str | None
    candidate: str
    accepted: Accepted | None = None
    watched: tuple[str, ...] = ()  # the variants that are held against the accepted baseline
    options: GateOptions = field(default_factory=GateOptions)
    committed: Variant | None = None  # the baseline, where it comes from git and not the suite
    also_edited: tuple[str, ...] = ()  # other variants that differ from that commit's

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.baseline, self.candidate, *self.watched))))

    @property
    def pairs(self) -> list[Pair]:
        """The comparisons to make. The first is the one that may take further rounds."""
        watched = sorted(self.watched, key=lambda name: name != self.candidate)
        variants = [Pair(self.baseline, self.candidate)] if self.baseline else []
        return variants + [Pair(None, name) for name in watched]

    def applied_to(self, suite: Suite) -> Suite:
        tested = () if self.options.reuse else (self.candidate, *self.watched)
        suite = with_baseline(suite, self.committed) if self.committed else suite
        return altered(afresh(suite, tested), baseline=self.baseline or suite.baseline)

    def part_of(self, suite: Suite) -> Suite:
        """With only the variants that it is about."""
        return self.applied_to(suite).select(variants=self.variants)


def afresh(suite: Suite, names: Collection[str]) -> Suite:
    """These variants' apps are called again: a file that `watch` misses must not hide a change."""
    variants = {
        name: replace(v, app=replace(v.app, afresh=True)) if v.app and name in names else v
        for name, v in suite.variants.items()
    }
    return altered(suite, variants=variants)


def ask(suite: Suite, options: Mapping[str, object], *, watch_drift: bool = False) -> Question:
    """The question that these options put. `watch_drift` uses any accepted baseline as well."""
    flags = report_scope.current.gate_options if report_scope.current else {}
    asked = GateOptions.parse(dict(suite.gate) | flags | given(options), Place())
    check_graded(suite)
    check_lines(suite, asked.metrics)
    names, accepted, watched = list(suite.variants), None, []
    alone = not (asked.baseline or asked.against) and (asked.accepted or len(names) == 1)
    baseline, committed, edited = None, None, []
    if asked.against is not None:
        if asked.baseline:
            raise InputError("`against` and `baseline` each name a baseline. Leave one out.")
        last = suite.variants[names[-1]]
        edited = edited_since(asked.against, suite) if names[1:] and not asked.candidate else []
        candidate = asked.candidate or (names if runs_code(last) else edited or names)[-1]
        if candidate != last.name and not asked.candidate:
            variant_at(asked.against, suite, last.name)  # which refuses one that is new
        baseline = (committed := variant_at(asked.against, suite, candidate)).name
    elif alone:
        candidate = suite.variant(asked.candidate or names[-1]).name
    else:
        baseline, candidate = pair_of(suite, asked.baseline, asked.candidate)
    if asked.accepted or (watch_drift and accepted_file(suite).exists()):
        accepted = read_accepted(accepted_file(suite))
        changes = accepted.changes(suite)
        if len(changes.added) + len(changes.changed) == len(suite.cases):
            raise InputError(
                f"the suite and {accepted_file(suite)} have no cases in common. "
                "Run `workbench baseline accept` again."
            )
        if accepted.variant in names and not (asked.accepted and asked.candidate):
            watched.append(accepted.variant)
        if asked.accepted or not watched:
            watched.append(candidate)
    elif alone and asked.min_pass_rate is None and not asked.metrics:
        raise InputError(
            f"{candidate} is the only variant, so there is nothing to hold it against. "
            "Name a git commit with --against, add a variant, set a minimum pass rate, or accept "
            "a baseline and use --accepted."
        )
    if asked.min_gain is not None and (alone or not judges_of(suite)):
        raise InputError("`min_gain` needs a baseline variant and a judge among the graders.")
    ungated = tuple(name for name in edited if name != candidate)
    return Question(
        baseline, candidate, accepted, (*dict.fromkeys(watched),), asked, committed, ungated
    )


def check_graded(suite: Suite) -> None:
    if not any(b.grader.weight for case in suite.cases for b in graders_for(case, suite)):
        raise InputError("no case has a grader, so a gate could never block. Add `graders`.")
