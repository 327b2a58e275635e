"""The gate's plan: the comparisons that it takes for a pass to speak for everything that changed.

The command, the report, the workflow and the workbench all get theirs from `make_plan`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from workbench.core.errors import InputError, Place
from workbench.core.options import given
from workbench.features.gate.accepted import Accepted, read_accepted
from workbench.features.gate.accepted_prompt import changes_in_other_columns
from workbench.features.gate.changes import Change, changes_since, with_changes
from workbench.features.gate.commit import Commit
from workbench.features.gate.metric_limits import check_metric_names
from workbench.features.gate.options import GateOptions
from workbench.features.gate.pairing import (
    columns_named,
    latest_columns,
    matching_baseline,
    prompt_of,
    require_baseline,
)
from workbench.features.gate.planned_comparison import (
    PlannedComparison,
    ThresholdRule,
    advice_to_accept,
    check_graded,
    with_cache_bypassed,
)
from workbench.suite.graders import judges_of
from workbench.suite.own_files import accepted_baseline_file
from workbench.suite.suite import Suite, altered
from workbench.util.formatting import listed

BOTH_BASELINES = "`against` and `baseline` both say what to compare with. Give only one of them."


@dataclass(frozen=True)
class Plan:
    """The comparisons that a gate will make, and the suite to make them on.

    `suite` has every variant, and also the earlier ones that serve as baselines. `notes` say what
    the comparisons leave out. `whole_suite` is the suite as it was given, with nothing cut.
    """

    suite: Suite
    comparisons: tuple[PlannedComparison, ...]
    options: GateOptions
    notes: tuple[str, ...] = ()
    whole_suite: Suite | None = None

    @property
    def variants(self) -> list[str]:
        """The names of the variants that the comparisons are about."""
        names = (name for planned in self.comparisons for name in planned.variants)
        return list(dict.fromkeys(names))

    @property
    def uses_accepted(self) -> bool:
        """Whether any comparison is with the accepted baseline."""
        return any(planned.accepted for planned in self.comparisons)

    @property
    def is_unanswerable(self) -> bool:
        """Whether there is nothing to hold any candidate against, not even a threshold."""
        has_older_side = any(planned.has_older_side for planned in self.comparisons)
        return not (has_older_side or self.options.has_thresholds)

    def only_its_variants(self) -> "Plan":
        """Return the plan with a suite that has no variants but those that it compares."""
        return replace(self, suite=self.suite.select(variants=self.variants))


def make_plan(
    suite: Suite,
    options: Mapping[str, object],
    *,
    watch_drift: bool = False,
    must_decide: bool = True,
    commit: Commit | None = None,
) -> Plan:
    """Make the plan for these options. Raises InputError for what no plan can answer.

    `watch_drift` uses any accepted baseline as well. Unless it `must_decide`, a lone variant with
    no thresholds has a plan too. `commit` is that of `against`, where it is at hand.
    """
    parsed = GateOptions.parse(dict(suite.gate) | given(options), Place())
    whole_suite = suite
    suite = suite.select()
    check_graded(suite)
    check_metric_names(suite, parsed.metrics)
    if parsed.against is not None:
        plan = _against_commit(suite, parsed, commit or Commit(parsed.against, suite))
    elif parsed.baseline or not (parsed.accepted or len(suite.variants) == 1):
        plan = _against_baseline(suite, parsed)
    else:
        plan = _without_baseline(suite, parsed)
    if _needs_accepted(plan, suite, watch_drift):
        plan = _with_accepted(plan, suite)
    _check_answerable(plan, must_decide)
    if parsed.against is None or parsed.candidate:
        plan = _with_note_on_other_variants(plan, suite)
    to_call_again = set()
    if not parsed.reuse:
        to_call_again = {planned.candidate for planned in plan.comparisons}
    return replace(
        plan,
        suite=with_cache_bypassed(plan.suite, to_call_again),
        comparisons=_share_false_alarms(plan.comparisons),
        whole_suite=whole_suite,
    )


def _last_variant(suite: Suite) -> str:
    return list(suite.variants)[-1]


def _without_baseline(suite: Suite, options: GateOptions) -> Plan:
    candidates = columns_named(suite, options.candidate or _last_variant(suite))
    comparisons = tuple(PlannedComparison(None, variant.name, options) for variant in candidates)
    return Plan(suite, comparisons, options)


def _against_baseline(suite: Suite, options: GateOptions) -> Plan:
    """Plan against a variant. In a sweep, each column meets its like, unless two are named."""
    if options.baseline:
        baseline = columns_named(suite, options.baseline)[0]
    else:
        baseline = require_baseline(suite)
    if options.candidate:
        named = columns_named(suite, options.candidate)
        candidates = [variant for variant in named if variant is not baseline]
        problem = "is both the baseline and the candidate. Change one."
    else:
        candidates = latest_columns(suite, baseline)
        problem = "is the only variant. Add one to compare it with."
    if not candidates:
        raise suite._place.error(f"{baseline.name!r} {problem}")

    if options.baseline in suite.variants and options.candidate in suite.variants:
        baseline_of = {candidates[0].name: baseline.name}
    else:
        baseline_of = {
            variant.name: matching_baseline(suite, baseline, variant).name for variant in candidates
        }
    comparisons = tuple(
        PlannedComparison(before, name, options) for name, before in baseline_of.items()
    )
    baselines = {before: before for before in baseline_of.values()} | baseline_of
    return Plan(altered(suite, baseline=baseline.name, _baselines=baselines), comparisons, options)


def _against_commit(suite: Suite, options: GateOptions, commit: Commit) -> Plan:
    if options.baseline:
        raise InputError(BOTH_BASELINES)
    named = columns_named(suite, options.candidate) if options.candidate else ()
    changes = changes_since(commit, suite, named)
    comparisons = tuple(_comparison_for(change, suite, options) for change in changes)
    notes = []
    if not commit.has_suite:
        notes.append(f"The suite is new since {commit.ref}.")
    elif all(change.kind == "none" for change in changes):
        subject = "Every variant"
        if named:
            subject = listed([variant.name for variant in named])
        notes.append(f"{subject} has the same prompt, model and params as at {commit.ref}.")
    return Plan(with_changes(suite, changes), comparisons, options, notes=tuple(notes))


def _comparison_for(change: Change, suite: Suite, options: GateOptions) -> PlannedComparison:
    name = change.variant.name
    before = change.before
    why_incomparable = change.why
    if before is None and change.kind == "none":
        why_incomparable = (
            f"{name} is a column of recorded answers, so it cannot be run as it was at a commit."
        )
    last_prompt = prompt_of(suite.variant(_last_variant(suite)))
    is_the_candidate = options.candidate or prompt_of(change.variant) == last_prompt
    thresholds: ThresholdRule = "apply"
    if change.kind == "runs code" and not is_the_candidate:  # it may not have changed at all
        thresholds = "if the baseline meets them"
    return PlannedComparison(
        baseline=before.name if before else None,
        candidate=name,
        options=options,
        thresholds=thresholds,
        why_incomparable=why_incomparable,
        lacks_a_file=change.lacks_a_file,
        is_against_old_code=bool(before and before.name not in suite.variants and before.runs_code),
    )


def _needs_accepted(plan: Plan, suite: Suite, watch_drift: bool) -> bool:
    """Tell whether the accepted baseline is asked for, or can stand in where a commit cannot."""
    if plan.options.accepted:
        return True
    lacks_a_baseline = any(not planned.baseline for planned in plan.comparisons)
    stands_in = plan.options.against is not None and lacks_a_baseline
    return (watch_drift or stands_in) and accepted_baseline_file(suite).exists()


def _with_accepted(plan: Plan, suite: Suite) -> Plan:
    """Add the comparisons with the accepted baseline. Each replaces one that has no baseline."""
    options = plan.options
    accepted = read_accepted(accepted_baseline_file(suite))
    accepted.check_fits(suite)
    comparisons = list(plan.comparisons)
    with_baseline = {planned.candidate for planned in comparisons if planned.baseline}
    for name in _held_to_accepted(plan, suite, accepted):
        with_accepted = PlannedComparison(
            baseline=None,
            candidate=name,
            options=options,
            accepted=accepted,
            has_other_baseline=name in with_baseline,
        )
        position = _position_without_baseline(comparisons, name)
        if position is None:  # so another comparison applies the thresholds, if any does
            comparisons.append(replace(with_accepted, thresholds="skip"))
        else:
            comparisons[position] = with_accepted
    plan = replace(plan, comparisons=tuple(comparisons))
    if options.accepted and not (options.against or options.baseline or options.candidate):
        return _with_other_columns(plan, accepted)
    return plan


def _position_without_baseline(
    comparisons: Sequence[PlannedComparison], candidate: str
) -> int | None:
    for position, planned in enumerate(comparisons):
        if planned.candidate == candidate and not planned.baseline:
            return position
    return None


def _with_other_columns(plan: Plan, accepted: Accepted) -> Plan:
    """Where one column of a sweep was accepted, compare its siblings with that prompt too."""
    changes = changes_in_other_columns(accepted, plan.suite, plan.variants)
    if not changes:
        return plan
    more = [_comparison_for(change, plan.suite, plan.options) for change in changes]
    return replace(
        plan, suite=with_changes(plan.suite, changes), comparisons=(*plan.comparisons, *more)
    )


def _held_to_accepted(plan: Plan, suite: Suite, accepted: Accepted) -> list[str]:
    """Return the names of the variants to compare with the accepted baseline."""
    options = plan.options
    names = []
    if accepted.variant in suite.variants and not (options.accepted and options.candidate):
        names.append(accepted.variant)
    if options.accepted or not names:
        if options.against is None or options.candidate:
            names += [planned.candidate for planned in plan.comparisons]
        else:
            names.append(_last_variant(suite))
    for planned in plan.comparisons:
        if not (planned.baseline or planned.why_incomparable):
            names.append(planned.candidate)
    return list(dict.fromkeys(names))


def _check_answerable(plan: Plan, must_decide: bool) -> None:
    options = plan.options
    first = plan.comparisons[0]
    if all(planned.why_incomparable and not planned.lacks_a_file for planned in plan.comparisons):
        raise InputError(f"{first.why_incomparable} {advice_to_accept(first.candidate)}")
    if must_decide and plan.is_unanswerable and options.against is None:
        raise InputError(
            f"{first.candidate} is the only variant, so there is nothing to compare it with. "
            "Name a git commit with --against, add a variant, set --min-pass-rate, or run "
            "`workbench baseline accept` and then use --accepted."
        )
    has_baseline = options.against or any(planned.baseline for planned in plan.comparisons)
    if options.min_gain is not None and not (has_baseline and judges_of(plan.suite)):
        raise InputError("`min_gain` needs a baseline variant and a judge among the graders.")


def _with_note_on_other_variants(plan: Plan, suite: Suite) -> Plan:
    if others := [name for name in suite.variants if name not in plan.variants]:
        note = f"This verdict says nothing about {listed(others, most=20)}."
        return replace(plan, notes=(*plan.notes, note))
    return plan


def _share_false_alarms(comparisons: Sequence[PlannedComparison]) -> tuple[PlannedComparison, ...]:
    """Divide one budget for false alarms among the comparisons.

    Most of it goes to the main ones. Those are the comparisons of two variants or, where there are
    none, the first one with the accepted baseline.
    """
    tested = [planned for planned in comparisons if planned.has_older_side]
    main = [planned for planned in tested if planned.baseline] or tested[:1]
    with_shares = []
    for planned in comparisons:
        is_main = planned in main
        sharers = len(main) if is_main else len(tested) - len(main)
        with_shares.append(replace(planned, is_main=is_main, share=1 / max(sharers, 1)))
    return tuple(with_shares)
