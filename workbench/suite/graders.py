"""A suite's graders, and the models that they ask."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from workbench.core.case import Case
from workbench.core.model import Model
from workbench.graders.base import Context, Grader
from workbench.graders.cell_grading import IMPLIED, Bound, bind_graders
from workbench.graders.judging import Judge
from workbench.suite.models import NO_JUDGE, grader_context, with_offers_of
from workbench.suite.suite import Suite, altered
from workbench.usercode.loader import FunctionLoader


def all_graders(suite: Suite) -> Iterable[Grader]:
    """Give the suite's graders, and then each case's. One that cases share comes once for each."""
    graders = list(suite.graders or ())
    for case in suite.cases:
        graders.extend(case.graders)
    return tuple(graders)


def distinct_graders(suite: Suite) -> list[Grader]:
    """List the suite's and its cases' graders, each object once."""
    by_identity = {id(grader): grader for grader in all_graders(suite)}
    return list(by_identity.values())


def every_part(suite: Suite) -> list[Grader]:
    """List each grader once, and the members of groups too."""
    parts: list[Grader] = []
    for grader in distinct_graders(suite):
        parts.extend(grader.parts)
    return parts


def graders_for(case: Case, suite: Suite) -> Sequence[Bound]:
    """Give the suite's graders, and then the case's. Raises InputError if one cannot be used."""
    suite_graders = suite.graders
    if suite_graders is None:
        suite_graders = _implied_graders(case)
    return bind_graders(case, (*suite_graders, *case.graders), suite._all_cases)


def _implied_graders(case: Case) -> tuple[Grader, ...]:
    """Give `exact` for an expected value that none of the case's own graders reads."""
    if case.expected is None:
        return ()
    if any(grader.reads_expected and not grader.from_script for grader in case.graders):
        return ()
    return (IMPLIED,)


def keeping_graders(suite: Suite, keep: Callable[[Grader], bool]) -> Suite:
    """Give the suite with only some of its own and its cases' graders, and none implied."""
    cases = [
        replace(case, graders=tuple(filter(keep, case.graders)), threshold=None)
        for case in suite.cases
    ]
    return altered(suite, cases=tuple(cases), graders=tuple(filter(keep, suite.graders or ())))


def context_of(suite: Suite) -> Context:
    """Give the context in which to build more graders for a suite that is loaded."""
    context = grader_context(FunctionLoader(suite.folder), suite.template, suite.judge)
    return with_offers_of(suite.variants.values(), context._replace(attach=suite._attach))


def all_models(suite: Suite) -> list[Model]:
    """List the models of the suite's variants, graders and judge. One may come more than once."""
    models: list[Model] = []
    for variant in suite.variants.values():
        models.extend(variant.models)
    models.extend(grading_models(suite))
    if suite.judge:
        models.append(suite.judge.model)
    return models


def grading_models(suite: Suite) -> list[Model]:
    """List the judges and embedding models that the suite's graders ask, each once."""
    models: list[Model] = []
    for grader in all_graders(suite):
        models.extend(grader.models)
    return list(dict.fromkeys(models))


def judges_of(suite: Suite) -> list[Judge]:
    """List the judges that the suite's graders ask, one for each model."""
    by_model = {grader.judge.model: grader.judge for grader in all_graders(suite) if grader.judge}
    return list(by_model.values())


def needed_judge(suite: Suite) -> Judge:
    """Give the suite's judge. Raises InputError if it has none."""
    if suite.judge is None:
        raise suite._place.error(NO_JUDGE)
    return suite.judge
