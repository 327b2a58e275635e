"""Improving a prompt or a judge: a search on the dev cases, and then one look at the holdout."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Unpack

from pydantic import PositiveInt

from workbench.core.case import Case
from workbench.core.errors import Cancelled, InputError, Place, suggest
from workbench.core.options import CallOptions, Options, given
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.improve.improvement import Improvement
from workbench.features.improve.objective import Objective, Results, Shift, has_error, largest_loss
from workbench.features.improve.search import OutOfBudget, PromptSearch, Trials
from workbench.features.improve.subjects import FEWEST_HELD, JudgesCriteria, PromptSubject, Subject
from workbench.features.improve.writer import EDITABLE, Writer
from workbench.graders.judging import Judge
from workbench.store import note_holdout_use
from workbench.suite.models import build_judge
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.usercode.loader import FunctionLoader
from workbench.util.formatting import counted, figure, p_value
from workbench.util.lists import Names
from workbench.util.stats import ALPHA
from workbench.util.values import Json, digest

_WORN_AFTER = 5  # proposals
_MOST_WORKING, _FEWEST_WORKING = 200, 12  # dev cases that proposals are scored on
_HOLDOUT_SHARE = 0.4  # of the budget, at most


class ImproveRules(Options):
    variant: str | None = None
    grader: str | None = None
    max_calls: PositiveInt = 2000
    edit: Names = ()
    metric: str | None = None


def improve(
    suite: SuiteLike,
    *,
    variant: str | None = None,
    writer: object = None,
    max_calls: int | None = None,
    edit: str | Sequence[str] | None = None,
    metric: str | None = None,
    grader: str | None = None,
    save: bool = False,
    **options: Unpack[CallOptions],
) -> Improvement:
    """Search for a better system prompt for a variant, by default the last, in at most `max_calls`.

    `writer` is a model or a function, by default the suite's judge. `edit` opens `user` and `tools`
    to it too, and `metric` is raised in place of the pass rate. With `grader`, that judge's
    criteria are improved against people's ratings instead. `save` adds a proposal that the holdout
    has confirmed to the suite's files. It takes the options of `run`.
    """
    asked = {
        "variant": variant,
        "grader": grader,
        "max_calls": max_calls,
        "edit": edit,
        "metric": metric,
    }
    rules, suite = ImproveRules.parse(given(asked), Place()), as_suite(suite).select()
    if save and suite.path is None:
        raise InputError("this suite was made in Python, so it has no file to save to.")
    if options.get("batch"):
        raise InputError("a search waits for each result before its next call. Leave out `batch`.")
    work = partial(search_for_better, suite, rules, writer_for(suite, writer))
    result = wait_for(work, settings_in(suite.folder, options))
    if save and result.improved:
        result.save()
    elif save and result.proposal:
        result.warnings.append("Nothing was saved, since the holdout has not confirmed it.")
    return result


def writer_for(suite: Suite, writer: object) -> Judge | None:
    if writer is None:
        return suite.judge
    return build_judge(writer, Place(path="writer"), FunctionLoader(suite.folder))


async def search_for_better(
    suite: Suite, rules: ImproveRules, model: Judge | None, job: Job
) -> Improvement:
    return await job.freshness.served.on_current_models(partial(_search, suite, rules, model, job))


async def _search(suite: Suite, rules: ImproveRules, model: Judge | None, job: Job) -> Improvement:
    for part in (part for part in rules.edit if part not in EDITABLE):
        raise InputError(f"{part!r} cannot be edited. {suggest(part, EDITABLE)}")
    if rules.grader and (rules.variant or rules.edit or rules.metric):
        raise InputError("a judge is improved by itself. Leave out `variant`, `edit` and `metric`.")
    subject = (
        JudgesCriteria(suite, rules.grader, job)
        if rules.grader
        else PromptSubject(suite, rules.variant, job)
    )
    if "tools" in rules.edit and not subject.base.params.get("tools"):
        raise InputError(f"{subject.base.name} has no tools to edit. Leave `tools` out of `edit`.")
    if model is None and not (subject.takes_examples and any(c.expected for c in subject.dev)):
        raise InputError(
            "there is no writer. Name a model as `writer`, or give the suite a `judge`."
        )
    if model is not None:
        job.caller.check_access(model.model)
    objective, trials = (
        Objective(suite, rules.metric, subject.dev + subject.holdout),
        Trials(subject),
    )
    job.spending.most_calls = rules.max_calls
    held = _affordable(subject.holdout, trials, rules.max_calls)
    trials.budget = rules.max_calls - 2 * trials.calls_for(held)
    size = trials.budget // (8 * trials.calls_for(subject.dev[:1]))
    size = int(min(max(size, _FEWEST_WORKING), _MOST_WORKING))
    search = PromptSearch(
        subject, objective, Writer(model, subject, rules.edit) if model else None, trials, size
    )
    await search.run()
    trials.budget = rules.max_calls
    proof: Shift | None = None
    if search.steps and held and job.cancellation.reason is None:
        with suppress(Cancelled, OutOfBudget):
            sides = [
                await trials.of(side, held, "On the holdout:")
                for side in (subject.base, search.best)
            ]
            proof = _with_every_error(objective.shift(*sides), sides)
    name = f"{suite.name}/{rules.grader}" if rules.grader else suite.name
    cases = digest(sorted(case.id for case in subject.holdout))
    uses = note_holdout_use(job.database, name, cases, proof and search.best.version)
    return _outcome(
        subject,
        search,
        "agreement" if rules.grader else objective.name,
        len(held),
        proof,
        uses,
        model is None,
    )


def _with_every_error(shift: Shift, sides: Sequence[Results]) -> Shift:
    """For the test of a proposal, an error on either side counts against it."""
    errors = {case_id: None for side in sides for case_id in side if has_error(side[case_id])}
    losses = dict.fromkeys(errors, largest_loss(shift.differences))
    return shift._replace(differences=shift.differences | losses, errors=tuple(errors))


def _affordable(holdout: Sequence[Case], trials: Trials, budget: int) -> Sequence[Case]:
    """As much of the holdout as a share of the budget allows, or none if that is too little."""
    cases = holdout[: int(_HOLDOUT_SHARE * budget / (2 * trials.calls_for(holdout[:1])))]
    return cases if len(cases) >= FEWEST_HELD else ()


def _outcome(
    subject: Subject,
    search: PromptSearch,
    metric: str,
    held: int,
    proof: Shift | None,
    uses: int,
    unwritten: bool,
) -> Improvement:
    job, base, best = subject.job, subject.base, search.best
    dev = search.shift(base, best)
    lost = len(proof.errors) if proof else 0
    chance = proof and proof.p_value
    improved = bool(proof and proof.gain > 0 and proof.p_value < ALPHA / 2)
    high = {case.id for case in subject.holdout if case.priority == "high"}
    unanswered = len(high.intersection(proof.errors)) if proof else 0
    improved = improved and not unanswered
    message = _message(search, metric, dev, proof, improved)
    if unanswered:
        message += f" It has no result on {counted(unanswered, 'high-priority holdout case')}."
    holdout = {
        "cases": held,
        "set_aside": subject.set_aside,
        "uses": uses,
        "worn": uses > _WORN_AFTER,
    }
    holdout |= (
        {"fixed": len(proof.better), "regressed": len(proof.broken), "errors": lost}
        if proof
        else {}
    )
    spec: Json = {"system": None, "messages": [], "user": None, "params": {}}
    errors = [cell.reason for _, cell in job.errors]
    return Improvement(
        base.name,
        metric,
        improved,
        f"{message} The search from {base.name} ended because {search.ended}.",
        {key: best.spec().get(key, empty) for key, empty in spec.items()} if search.steps else None,
        dev.gain if dev.differences else None,
        proof and proof.gain,
        chance,
        dev.better,
        dev.broken,
        holdout,
        search.steps,
        dict(search.discarded),
        job.progress.calls,
        job.progress.cost,
        not (job.cancellation.reason or errors or search.writer_failed)
        and bool(proof or (held and not search.steps)),
        [
            *_cautions(subject, held, uses, unwritten),
            *[
                f"{counted(len(errors), 'cell')} had an error. The first: {why}"
                for why in errors[:1]
            ],
        ],
        (base, best),
        {case.id: case for case in subject.dev},
        subject.save,
    )


def _message(
    search: PromptSearch, metric: str, dev: Shift, proof: Shift | None, improved: bool
) -> str:
    def by(shift: Shift) -> str:
        is_share = metric in ("pass_rate", "agreement")
        gain = (
            f"{100 * shift.gain:+.1f} points"
            if is_share
            else f"{'+' * (shift.gain >= 0)}{figure(shift.gain)}"
        )
        return f"{gain} on {len(shift.differences):,}"

    what = metric.replace("pass_rate", "pass rate")
    if not search.steps:
        return (
            "No proposal was tested in full." if search.is_untested else "Nothing better was found."
        )
    if proof is None:
        return f"Unproven: the {what} is {by(dev)} dev cases, with no test on the holdout."
    lost, chance = len(proof.errors), proof.p_value
    lead = "Improved" if improved else "Unproven" if lost else "No gain beyond chance"
    flips = f"{len(proof.better)} better and {len(proof.broken)} worse"
    flips += f", with {lost} more counted as worse for having errors" * bool(lost)
    return (
        f"{lead}: the {what} is {by(proof)} holdout cases ({flips}, one-sided {p_value(chance)}), "
        f"and {by(dev)} dev cases."
    )


def _cautions(subject: Subject, held: int, uses: int, unwritten: bool) -> Iterator[str]:
    if subject.set_aside:
        yield f"There is no holdout, so {len(subject.holdout):,} cases were set aside by id."
    if subject.twins:
        yield f"Left out for repeating a holdout case: {counted(subject.twins, 'dev case')}."
    if subject.job.cancellation.reason:
        yield "What arrived is kept, so the same search goes on from there."
    if held < len(subject.holdout):
        yield f"The budget has room for {held:,} of the {len(subject.holdout):,} holdout cases."
    if uses > _WORN_AFTER:
        yield f"This holdout is worn: of {uses} proposals, one may pass by luck. Renew it."
    if unwritten:
        yield "With no writer and no judge, only example turns were tried."
