"""Improving a prompt or a judge: a search on the dev cases, and then one look at the holdout."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Unpack

from pydantic import PositiveInt

from workbench.core.errors import InputError, Place, suggest
from workbench.core.options import CallOptions, Options, given
from workbench.core.variant import AppVariant, Variant
from workbench.engine.job import Job
from workbench.engine.settings import settings_in
from workbench.engine.waiting import wait_for
from workbench.features.blame.edits import Edit
from workbench.features.improve.conclusion import conclude, trouble_of
from workbench.features.improve.holdout import (
    HoldoutOutcome,
    affordable_holdout,
    migration_on_holdout,
    shift_on_holdout,
)
from workbench.features.improve.improvement import Improvement
from workbench.features.improve.migration import on_model, on_same_server
from workbench.features.improve.objective_metric import Objective
from workbench.features.improve.requirements import check_model_can_be_saved, has_prompt_in_code
from workbench.features.improve.search import PromptSearch
from workbench.features.improve.trials import Trials
from workbench.features.improve.tunable_app import TunableApp
from workbench.features.improve.tunable_criteria import TunableCriteria
from workbench.features.improve.tunable_text import (
    TunablePrompt,
    TunableText,
    default_variant,
)
from workbench.features.improve.writer import EDITABLE, Writer
from workbench.graders.judging import Judge
from workbench.store import note_holdout_use
from workbench.suite.models import build_judge
from workbench.suite.suite import Suite, SuiteLike, as_suite
from workbench.usercode.loader import FunctionLoader
from workbench.util.lists import Names
from workbench.util.values import Json, digest

_FEWEST_SCORED = 12  # dev cases that proposals are scored on
_MOST_SCORED = 200
_PASSES_IN_BUDGET = 8  # the budget should pay for running the scored cases so many times


class ImproveOutcome(NamedTuple):
    """The result of a search, with its best prompt as a variant that can be added to a suite."""

    improvement: Improvement
    best: Variant
    base: Variant
    trouble: str  # which calls failed, and why
    edits: list[Edit]


class ImproveRules(Options):
    """The options of `improve` that shape the search."""

    variant: str | None = None
    grader: str | None = None
    max_calls: PositiveInt = 2000
    edit: Names = ()
    metric: str | None = None
    examples: bool = True
    model: object = None


def improve(
    suite: SuiteLike,
    *,
    variant: str | None = None,
    writer: object = None,
    max_calls: int | None = None,
    edit: str | Sequence[str] | None = None,
    metric: str | None = None,
    grader: str | None = None,
    examples: bool = True,
    model: object = None,
    save: bool = False,
    **options: Unpack[CallOptions],
) -> Improvement:
    """Search for a better prompt on the dev cases, and test it on the holdout.

    The suite needs at least 6 holdout cases. If it has none, and has 15 cases or more, about a
    third are set aside. An app's prompts are tried with `override`, and its code is never changed.

    Args:
        suite: A suite, or the path of its file or folder.
        variant: The variant to start from. By default, the last one that is not recorded.
        writer: The model or function that writes new prompts. By default, the suite's judge. With
            neither, the search only tries dev cases as example turns.
        max_calls: The most calls to use, stored ones included. By default, 2,000.
        edit: What the writer may change besides the system prompt: "user" for the user template,
            "tools" for the tools' descriptions, or a list of both.
        metric: The metric to raise, such as "score" or "macro_f1". By default, the pass rate.
        grader: The name of a judge. Its criteria are improved instead of a prompt, so that it
            agrees with people's ratings.
        examples: Whether the search may add dev cases to the prompt as example turns.
        model: Another model to adapt the prompt to. It is compared with the variant's own model.
        save: Whether to add the proposal to the suite's files, if the holdout confirms it.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        The best prompt that was found, and whether the holdout confirms its gain.

    Raises:
        InputError: The suite has too few cases, or the variant has no prompt to improve.

    Example:
        def model(messages):
            return "yes" if "Say yes." in messages[0]["content"] else "no"

        def writer(messages):
            return '{"reason": "It says no.", "system": "Answer. Say yes."}'

        cases = [{"input": f"Is {n} a number?", "expected": "yes"} for n in range(60)]
        suite = wb.Suite(model=model, variants=["Answer."], cases=cases)
        result = wb.improve(suite, writer=writer)
        print(result.improved, result.diff)
    """
    keys = {
        "variant": variant,
        "grader": grader,
        "max_calls": max_calls,
        "edit": edit,
        "metric": metric,
        "examples": examples,
        "model": model,
    }
    rules = ImproveRules.parse(given(keys), Place())
    suite = as_suite(suite).select()
    if save and suite.path is None:
        raise InputError("this suite was made in Python, so it has no file to save to.")
    if save and model is not None:
        check_model_can_be_saved(model)
    if options.get("batch"):
        raise InputError(
            "`improve` cannot use batches, since each call depends on earlier results. "
            "Leave out `batch`."
        )
    work = partial(search_for_better, suite, rules, writer_for(suite, writer))
    result = wait_for(work, settings_in(suite.folder, options)).improvement
    is_as_good = result.migration is not None and result.migration["as_good"]
    if save and (result.improved or is_as_good):
        result.save()
    elif save and result.proposal:
        result.warnings.append("Nothing was saved, since no gain was confirmed on the holdout.")
    return result


def writer_for(suite: Suite, writer: object) -> Judge | None:
    """The model that `writer` names, or else the suite's judge.

    The name of a model that the suite has means that model, with its address, key and price.
    """
    if writer is None:
        return suite.judge
    if suite.judge and writer == str(suite.judge.model):
        writer = suite.judge.model
    for variant in suite.variants.values():
        if variant.model and writer == str(variant.model):
            writer = variant.model
    return build_judge(writer, Place(path="writer"), FunctionLoader(suite.folder))


async def search_for_better(
    suite: Suite,
    rules: ImproveRules,
    model: Judge | None,
    job: Job,
    *,
    watch: Callable[[list[Json]], None] = lambda steps: None,
) -> ImproveOutcome:
    """Search with `model` as the writer, and test the best proposal on the holdout.

    `watch` is given the list to which the search adds its steps.
    """
    attempt = partial(_search_and_test, suite, rules, model, job, watch=watch)
    return await job.freshness.served.on_current_models(attempt)


async def _search_and_test(
    suite: Suite,
    rules: ImproveRules,
    model: Judge | None,
    job: Job,
    *,
    watch: Callable[[list[Json]], None],
) -> ImproveOutcome:
    tunable = _text_to_improve(suite, rules, job)
    old = _variant_to_match(tunable, rules)
    tunable.takes_examples &= rules.examples
    trials = Trials(tunable)
    writer = _checked_writer(model, tunable, rules, trials=trials)
    objective = Objective(suite, rules.metric, tunable.dev + tunable.holdout)
    job.spending.most_calls = rules.max_calls
    # This shows the calls that a case takes.
    await tunable.learn_from(tunable.dev[:_FEWEST_SCORED])

    # The search leaves enough of the budget to run the base, a proposal and any old model.
    tested = 3 if old else 2
    held_out = affordable_holdout(tunable.holdout, trials, rules.max_calls, variants=tested)
    trials.budget = rules.max_calls - tested * trials.calls_for(held_out)
    scored_count = _scored_count(tunable, trials)
    await tunable.learn_from(tunable.dev[:scored_count])
    search = PromptSearch(
        tunable,
        objective,
        writer=writer,
        trials=trials,
        scored_count=scored_count,
        goal=old,
    )
    watch(search.steps)
    await search.run()

    trials.budget = rules.max_calls
    shift = None
    if search.steps and held_out and job.cancellation.reason is None:
        shift = await shift_on_holdout(
            tunable.base, search.best, held_out, trials=trials, objective=objective
        )
    migration = None
    if old and held_out and job.cancellation.reason is None:
        migration = await migration_on_holdout(
            [old, tunable.base, search.best],
            held_out,
            dev=tunable.dev,
            trials=trials,
            objective=objective,
        )
    tested_version = tunable.as_variant(search.best).version if shift or migration else None
    uses = _count_holdout_use(tunable, rules, tested_version)

    holdout = HoldoutOutcome(cases=len(held_out), shift=shift, uses=uses, migration=migration)
    metric = "agreement" if rules.grader else objective.name
    edits = tunable.edits_to(search.best) if search.steps else []
    return ImproveOutcome(
        conclude(tunable, search, holdout, metric=metric, edits=edits, migrates=old is not None),
        edits=edits,
        best=tunable.as_variant(search.best),
        base=tunable.as_variant(tunable.base),
        trouble=trouble_of(tunable, search),
    )


def _text_to_improve(suite: Suite, rules: ImproveRules, job: Job) -> TunableText:
    for part in rules.edit:
        if part not in EDITABLE:
            raise InputError(f"{part!r} cannot be edited. {suggest(part, EDITABLE)}")
    if rules.grader:
        if rules.variant or rules.edit or rules.metric or rules.model is not None:
            raise InputError(
                "with `grader`, only that judge's criteria are improved. "
                "Leave out `variant`, `edit`, `metric` and `model`."
            )
        return TunableCriteria(suite, rules.grader, job)
    base = suite.variant(rules.variant or default_variant(suite))
    model = on_same_server(rules.model, base)
    if model is not None:
        if rules.metric not in (None, "pass_rate", "score"):
            raise InputError("models are compared by pass rate or `score`. Leave out `metric`.")
        base = on_model(base, model, suite)
    if isinstance(base, AppVariant) and has_prompt_in_code(base):
        return TunableApp(suite, base, job, edit=rules.edit)
    prompt = TunablePrompt(suite, base, job, typed_model=model)
    if "tools" in rules.edit and not prompt.base.params.get("tools"):
        raise InputError(f"{prompt.base.name} has no tools to edit. Leave `tools` out of `edit`.")
    return prompt


def _variant_to_match(tunable: TunableText, rules: ImproveRules) -> Variant | None:
    """In a migration, the variant on its own model."""
    if rules.model is None:
        return None
    old = tunable.suite.variant(tunable.base.name)
    for model in old.models:
        tunable.job.caller.check_access(model)
    return old


def _checked_writer(
    model: Judge | None, tunable: TunableText, rules: ImproveRules, *, trials: Trials
) -> Writer | None:
    """The writer, or None if there is no model and the search can make do with examples."""
    if model is not None:
        tunable.job.caller.check_access(model.model)
        return Writer(model, tunable, rules.edit, trials=trials)
    if tunable.takes_examples and any(case.expected for case in tunable.dev):
        return None
    raise InputError(
        "there is no writer to propose new text. "
        "Name a model as `writer`, or give the suite a `judge`."
    )


def _scored_count(tunable: TunableText, trials: Trials) -> int:
    """How many dev cases to score proposals on."""
    calls_per_case = trials.calls_for(tunable.dev[:1])
    affordable = trials.budget // (_PASSES_IN_BUDGET * calls_per_case)
    return int(min(max(affordable, _FEWEST_SCORED), _MOST_SCORED))


def _count_holdout_use(tunable: TunableText, rules: ImproveRules, version: str | None) -> int:
    """Note the prompt version that was tested on the holdout, if any, and give how many were."""
    name = tunable.suite.name
    if rules.grader:
        name += f"/{rules.grader}"
    cases_hash = digest(sorted(case.id for case in tunable.holdout))
    return note_holdout_use(tunable.job.database, name, cases_hash, version)
