"""Who plays which part in a suite: its models, its judges, and the two variants to compare."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from workbench.core.flaws import flaw
from workbench.core.functions import params_taken
from workbench.core.grade import Check
from workbench.core.judging import Judge
from workbench.core.model import Model
from workbench.core.suite import BaseSuite
from workbench.core.values import fold

S = TypeVar("S", bound=BaseSuite)

NO_JUDGE = "there is no judge. Give the suite one, such as `judge: openai:gpt-5.6-sol`."


def all_models(suite: BaseSuite) -> list[Model]:
    own = [variant.model for variant in suite.variants.values() if variant.model]
    return own + grading_models(suite) + ([suite.judge.model] if suite.judge else [])


def grading_models(suite: BaseSuite) -> list[Model]:
    """The judges and embedding models that its graders ask."""
    return list(dict.fromkeys(model for grader in all_graders(suite) for model in grader.models))


def judges_of(suite: BaseSuite) -> list[Judge]:
    """The judges that its graders ask, one for each model."""
    return list({g.judge.model: g.judge for g in all_graders(suite) if g.judge}.values())


def needed_judge(suite: BaseSuite) -> Judge:
    if suite.judge is None:
        raise suite._error(NO_JUDGE)
    return suite.judge


def self_judging(suite: BaseSuite, judges: Iterable[Judge] | None = None) -> list[str]:
    """A warning for each judge, by default of its graders', that would grade its own outputs."""
    own = {(v.model.name, v.model.function) for v in suite.variants.values() if v.model}
    return [
        f"{judge.model} judges its own outputs, and models tend to favour those."
        for judge in (judges_of(suite) if judges is None else judges)
        if (judge.model.name, judge.model.function) in own
    ]


def cautions(suite: BaseSuite) -> list[str]:
    """Why a suite's results may not mean what its author thinks."""
    return self_judging(suite) + list(dict.fromkeys(unused_options(suite)))


def unused_options(suite: BaseSuite) -> Iterator[str]:
    """A warning for each option that is set and has no effect."""
    for grader in {id(grader): grader for grader in all_graders(suite)}.values():
        yield from (f"In the grader {grader.label}, {phrase}." for phrase in grader.unused())
    called = [(v.model, v.params) for v in suite.variants.values() if v.model]
    for model, params in called + [(judge.model, judge.params) for judge in judges_of(suite)]:
        if left := params_left(model, params):
            yield f"{model} has no parameter {' or '.join(left)}, so that param is not passed."
    for name, variant in suite.variants.items():
        cached = variant.model and "cache_control" in variant.params and suite.cases
        if (
            cached
            and not flaw(variant, first := suite.cases[0])
            and not variant.request(first).shared
        ):
            yield f"`cache_control` has no effect in {name}, which starts with a case's own text."
        if variant.history and variant.user and all(map(variant.ends_with_user, suite.cases)):
            yield f"The `user` of {name} is not sent, since each history ends with a user turn."


def params_left(model: Model, params: Mapping[str, Any]) -> list[str]:
    """The params that a Python function has no parameter for."""
    taken = params_taken(model.function, params) if model.function else params
    return [name for name, value in params.items() if name not in taken and value is not None]


def keeping_graders(suite: S, keep: Callable[[Check], bool]) -> S:
    """The suite with only some of its own and its cases' graders, and none implied."""
    cases = (replace(c, graders=(*filter(keep, c.graders),), threshold=None) for c in suite.cases)
    return suite._with(cases=tuple(cases), graders=tuple(filter(keep, suite.graders or ())))


def pair_of(suite: BaseSuite, baseline: str | None, candidate: str | None) -> tuple[str, str]:
    """Two variants to compare: by default the suite's baseline, and the last other one."""
    baseline = suite.variant(baseline or suite.baseline).name
    others = [name for name in suite.variants if name != baseline]
    if candidate is None and not others:
        raise suite._error(f"{baseline!r} is the only variant. Add one to compare it with.")
    if candidate == baseline:
        raise suite._error(f"{baseline!r} is both the baseline and the candidate. Change one.")
    return baseline, suite.variant(candidate or others[-1]).name


def recorded_fields(suite: BaseSuite) -> set[str]:
    """The folded names of the case fields that hold outputs."""
    return {fold(variant.recorded) for variant in suite.variants.values() if variant.recorded}


def all_graders(suite: BaseSuite) -> Iterable[Check]:
    return (*(suite.graders or ()), *(grader for case in suite.cases for grader in case.graders))
