"""Why a suite's results may not mean what its author thinks."""

from collections.abc import Iterable, Iterator

from workbench.core.behaviour import App
from workbench.core.flaws import flaw
from workbench.core.judging import Judge
from workbench.core.values import to_json
from workbench.suite.graders import all_graders, judges_of
from workbench.suite.models import params_left
from workbench.suite.suite import Suite


def cautions(suite: Suite) -> list[str]:
    return self_judging(suite) + list(dict.fromkeys(unused_options(suite)))


def self_judging(suite: Suite, judges: Iterable[Judge] | None = None) -> list[str]:
    """A warning for each judge, by default of its graders', that would grade its own outputs."""
    own = {(v.model.name, v.model.function) for v in suite.variants.values() if v.model}
    return [
        f"{judge.model} judges its own outputs, and models tend to favour those."
        for judge in (judges_of(suite) if judges is None else judges)
        if (judge.model.name, judge.model.function) in own
    ]


def unused_options(suite: Suite) -> Iterator[str]:
    """A warning for each option that is set and has no effect."""
    for grader in {id(grader): grader for grader in all_graders(suite)}.values():
        yield from (f"In the grader {grader.label}, {phrase}." for phrase in grader.unused())
    called = [(v.model, v.params) for v in suite.variants.values() if v.model]
    for model, params in called + [(judge.model, judge.params) for judge in judges_of(suite)]:
        if left := params_left(model, params):
            yield f"{model} has no parameter {' or '.join(left)}, so that param is not passed."
    for name, variant in suite.variants.items():
        if (
            variant.app
            and (variant.system or variant.messages)
            and not _takes_messages(variant.app)
        ):
            yield f"The app of {name} does not take `messages`, so its prompt has no effect."
        cached = "cache_control" in variant.params and variant.needs_input and suite.cases
        if (
            cached
            and not flaw(variant, first := suite.cases[0])
            and not variant.request(first).shared
        ):
            yield f"`cache_control` has no effect in {name}, which starts with a case's own text."
        if variant.history and variant.user and all(map(variant.ends_with_user, suite.cases)):
            yield f"The `user` of {name} is not sent, since each history ends with a user turn."


def _takes_messages(app: App) -> bool:
    if app.http:
        return "messages" in to_json(app.http["json"])
    return app.code.function is None or app.code.takes("messages")
