"""The gate's plan: the comparisons that it takes for a pass to speak for everything that changed.

The command, the report, the workflow and the workbench all get theirs from `make_plan`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from workbench.core.errors import InputError, Place
from workbench.core.options import given
from workbench.features.gate.accepted import Accepted, read_accepted
from workbench.features.gate.accepted_prompt import in_other_columns
from workbench.features.gate.changes import Change, changes_since, with_changes
from workbench.features.gate.commit import Commit
from workbench.features.gate.metric_limits import check_lines
from workbench.features.gate.options import GateOptions
from workbench.features.gate.pairing import (
    columns_named,
    latest_columns,
    like_baseline,
    prompt_of,
    sure_baseline,
)
from workbench.features.gate.question import Question, check_graded, way_around, with_cache_bypassed
from workbench.suite.graders import judges_of
from workbench.suite.own_files import accepted_file
from workbench.suite.suite import Suite, altered
from workbench.util.formatting import listed


@dataclass(frozen=True)
class Plan:
    """`suite` has every variant, and also the earlier ones that the `questions` compare with.

    `notes` say what the questions leave out.
    """

    suite: Suite
    questions: tuple[Question, ...]
    options: GateOptions
    notes: tuple[str, ...] = ()

    @property
    def variants(self) -> list[str]:
        """Those that the questions are about."""
        return list(dict.fromkeys(name for each in self.questions for name in each.variants))

    @property
    def is_unanswerable(self) -> bool:
        """Whether there is nothing to hold any candidate against, not even a threshold."""
        has_other_side = any(each.baseline or each.accepted for each in self.questions)
        return not (has_other_side or self.options.has_thresholds)

    def only_its_variants(self) -> "Plan":
        return replace(self, suite=self.suite.select(variants=self.variants))


def make_plan(
    suite: Suite,
    options: Mapping[str, object],
    *,
    watch_drift: bool = False,
    must_decide: bool = True,
    commit: Commit | None = None,
) -> Plan:
    """The plan for these options. Raises InputError for what no plan can answer.

    `watch_drift` uses any accepted baseline as well. Unless it `must_decide`, a lone variant with
    no thresholds has a plan too. `commit` is that of `against`, where it is at hand.
    """
    asked = GateOptions.parse(dict(suite.gate) | given(options), Place())
    suite = suite.select()
    check_graded(suite)
    check_lines(suite, asked.metrics)
    if asked.against is not None:
        plan = _against_commit(suite, asked, commit or Commit(asked.against, suite))
    elif asked.baseline or not (asked.accepted or len(suite.variants) == 1):
        plan = _against_baseline(suite, asked)
    else:
        names = [each.name for each in columns_named(suite, asked.candidate or _last(suite))]
        plan = Plan(suite, tuple(Question(None, name, asked) for name in names), asked)
    plan = _with_accepted(plan, suite, watch_drift)
    _check_answerable(plan, must_decide)
    if asked.against is None or asked.candidate:
        plan = _naming_the_rest(plan, suite)
    tested = () if asked.reuse else {question.candidate for question in plan.questions}
    return replace(
        plan, suite=with_cache_bypassed(plan.suite, tested), questions=_budgeted(plan.questions)
    )


def _last(suite: Suite) -> str:
    return list(suite.variants)[-1]


def _against_baseline(suite: Suite, asked: GateOptions) -> Plan:
    """In a sweep, each column meets its like, unless two columns are named."""
    baseline = columns_named(suite, asked.baseline)[0] if asked.baseline else sure_baseline(suite)
    if asked.candidate:
        candidates = [c for c in columns_named(suite, asked.candidate) if c is not baseline]
    else:
        candidates = latest_columns(suite, baseline)
    if not candidates:
        why = "both the baseline and the candidate. Change one"
        why = why if asked.candidate else "the only variant. Add one to compare it with"
        raise suite._place.error(f"{baseline.name!r} is {why}.")
    if asked.baseline in suite.variants and asked.candidate in suite.variants:
        pairs = {candidates[0].name: baseline.name}
    else:
        pairs = {each.name: like_baseline(suite, baseline, each).name for each in candidates}
    questions = tuple(Question(before, name, asked) for name, before in pairs.items())
    baselines = {before: before for before in pairs.values()} | pairs
    return Plan(altered(suite, baseline=baseline.name, _baselines=baselines), questions, asked)


def _against_commit(suite: Suite, asked: GateOptions, commit: Commit) -> Plan:
    if asked.baseline:
        raise InputError("`against` and `baseline` each name a baseline. Leave one out.")
    named = columns_named(suite, asked.candidate) if asked.candidate else ()
    changes = changes_since(commit, suite, named)
    questions = tuple(_question_on(change, suite, asked) for change in changes)
    notes = []
    if not commit.has_suite:
        notes.append(f"The suite is new since {commit.ref}.")
    elif all(change.kind == "none" for change in changes):
        what = listed([each.name for each in named]) if named else "Every variant"
        notes.append(f"{what} has the same prompt, model and params as at {commit.ref}.")
    return Plan(with_changes(suite, changes), questions, asked, tuple(notes))


def _question_on(change: Change, suite: Suite, asked: GateOptions) -> Question:
    now, before = change.now, change.before
    unseen = change.why
    if before is None and change.kind == "none":
        unseen = f"{now.name} is recorded, and what made its outputs cannot be run at a commit."
    is_the_candidate = asked.candidate or prompt_of(now) == prompt_of(suite.variant(_last(suite)))
    may_be_untouched = change.kind == "runs code" and not is_the_candidate
    return Question(
        before.name if before else None,
        now.name,
        asked,
        thresholds="if the baseline meets them" if may_be_untouched else "apply",
        unseen=unseen,
        lacks_a_file=change.lacks_a_file,
        is_against_old_code=bool(before and before.name not in suite.variants and before.runs_code),
    )


def _with_accepted(plan: Plan, suite: Suite, watch_drift: bool) -> Plan:
    """The accepted baseline guards its own variant, and stands in where a commit cannot."""
    asked, questions = plan.options, list(plan.questions)
    stands_in = asked.against is not None and any(not each.baseline for each in questions)
    if not (asked.accepted or ((watch_drift or stands_in) and accepted_file(suite).exists())):
        return plan
    accepted = read_accepted(accepted_file(suite))
    accepted.check_fits(suite)
    compared = {question.candidate for question in questions if question.baseline}
    for name in _held_to_accepted(plan, suite, accepted):
        alone = [each for each in questions if each.candidate == name and not each.baseline]
        question = Question(
            None,
            name,
            asked,
            accepted,
            thresholds="apply" if alone else "skip",
            has_other_baseline=name in compared,
        )
        if alone:
            questions[questions.index(alone[0])] = question
        else:
            questions.append(question)
    plan = replace(plan, questions=tuple(questions))
    if asked.accepted and not (asked.against or asked.baseline or asked.candidate):
        return _with_other_columns(plan, accepted)
    return plan


def _with_other_columns(plan: Plan, accepted: Accepted) -> Plan:
    """One column of a sweep was accepted. Its siblings meet that prompt with their own settings."""
    changes = in_other_columns(accepted, plan.suite, plan.variants)
    if not changes:
        return plan
    more = [_question_on(change, plan.suite, plan.options) for change in changes]
    return replace(
        plan, suite=with_changes(plan.suite, changes), questions=(*plan.questions, *more)
    )


def _held_to_accepted(plan: Plan, suite: Suite, accepted: Accepted) -> list[str]:
    asked, names = plan.options, []
    if accepted.variant in suite.variants and not (asked.accepted and asked.candidate):
        names.append(accepted.variant)
    if asked.accepted or not names:
        is_named = asked.against is None or asked.candidate
        names += [each.candidate for each in plan.questions] if is_named else [_last(suite)]
    names += [each.candidate for each in plan.questions if not (each.baseline or each.unseen)]
    return list(dict.fromkeys(names))


def _check_answerable(plan: Plan, must_decide: bool) -> None:
    asked, first = plan.options, plan.questions[0]
    if all(question.unseen and not question.lacks_a_file for question in plan.questions):
        raise InputError(f"{first.unseen} {way_around(first.candidate)}")
    if must_decide and plan.is_unanswerable and asked.against is None:
        raise InputError(
            f"{first.candidate} is the only variant, so there is nothing to hold it against. "
            "Name a git commit with --against, add a variant, set a minimum pass rate, or accept "
            "a baseline and use --accepted."
        )
    has_baseline = asked.against or any(question.baseline for question in plan.questions)
    if asked.min_gain is not None and not (has_baseline and judges_of(plan.suite)):
        raise InputError("`min_gain` needs a baseline variant and a judge among the graders.")


def _naming_the_rest(plan: Plan, suite: Suite) -> Plan:
    if rest := [name for name in suite.variants if name not in plan.variants]:
        note = f"This verdict says nothing about {listed(rest, most=20)}."
        return replace(plan, notes=(*plan.notes, note))
    return plan


def _budgeted(questions: Sequence[Question]) -> tuple[Question, ...]:
    """All share one budget for false alarms.

    Most of it goes to the comparisons of two variants or, where there are none, to the first one
    with the accepted baseline.
    """
    tests = [each for each in questions if each.baseline or each.accepted]
    main = [each for each in tests if each.baseline] or tests[:1]
    budgeted = []
    for question in questions:
        is_main = question in main
        sharers = len(main) if is_main else len(tests) - len(main)
        budgeted.append(replace(question, is_main=is_main, share=1 / max(sharers, 1)))
    return tuple(budgeted)
