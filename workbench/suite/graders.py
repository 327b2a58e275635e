"""A suite's graders, and the models that they ask."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from workbench.core.case import Case
from workbench.core.model import Model
from workbench.graders.base import Context, Grader
from workbench.graders.judging import Judge
from workbench.graders.marking import IMPLIED, Bound, bound_to
from workbench.suite.models import NO_JUDGE, beside, grader_context
from workbench.suite.suite import Suite, altered
from workbench.usercode.loader import FunctionLoader


def all_models(suite: Suite) -> list[Model]:
    own = [model for variant in suite.variants.values() for model in variant.models]
    return own + grading_models(suite) + ([suite.judge.model] if suite.judge else [])


def grading_models(suite: Suite) -> list[Model]:
    """The judges and embedding models that its graders ask."""
    return list(dict.fromkeys(model for grader in all_graders(suite) for model in grader.models))


def judges_of(suite: Suite) -> list[Judge]:
    """The judges that its graders ask, one for each model."""
    return list({g.judge.model: g.judge for g in all_graders(suite) if g.judge}.values())


def needed_judge(suite: Suite) -> Judge:
    if suite.judge is None:
        raise suite._place.error(NO_JUDGE)
    return suite.judge


def keeping_graders(suite: Suite, keep: Callable[[Grader], bool]) -> Suite:
    """The suite with only some of its own and its cases' graders, and none implied."""
    cases = (replace(c, graders=(*filter(keep, c.graders),), threshold=None) for c in suite.cases)
    return altered(suite, cases=tuple(cases), graders=tuple(filter(keep, suite.graders or ())))


def all_graders(suite: Suite) -> Iterable[Grader]:
    return (*(suite.graders or ()), *(grader for case in suite.cases for grader in case.graders))


def context_of(suite: Suite) -> Context:
    """For building more graders for a suite that is loaded."""
    context = grader_context(FunctionLoader(suite.folder), suite.template, suite.judge)
    return beside(suite.variants.values(), context._replace(attach=suite._attach))


def graders_for(case: Case, suite: Suite) -> Sequence[Bound]:
    """The suite's graders and then the case's own. Raises InputError if one cannot be used."""
    shared = suite.graders
    if shared is None:
        implied = case.expected is not None and not any(
            g.reads_expected and not g.from_script for g in case.graders
        )
        shared = (IMPLIED,) if implied else ()
    return bound_to(case, (*shared, *case.graders), suite._all_cases)


def every_part(suite: Suite) -> list[Grader]:
    """Each grader once, and the members of groups too."""
    distinct = {id(grader): grader for grader in all_graders(suite)}
    return [part for grader in distinct.values() for part in grader.parts]
