"""Why a suite's results may not mean what its author thinks."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from workbench.core.attachments import ATTACHMENT_SUFFIXES
from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import AppVariant, Variant
from workbench.files.encodings import doubts
from workbench.graders.judging import Judge
from workbench.suite.checks import tools_of
from workbench.suite.graders import distinct_graders, every_part, judges_of
from workbench.suite.models import params_not_taken
from workbench.suite.row_checks import flaw
from workbench.suite.suite import Suite
from workbench.templating.prompts import history_awaits_answer, request_for
from workbench.templating.template import template
from workbench.util.values import to_json


def suite_warnings(suite: Suite) -> list[str]:
    """List all warnings about a suite."""
    unused = dict.fromkeys(unused_options(suite))
    return [*guessed_encodings(suite), *self_judging(suite), *unused]


def guessed_encodings(suite: Suite) -> list[str]:
    """Warn of each file that is not in Unicode. No warning quotes a holdout case."""
    if not doubts(suite._decodings):
        return []
    holdout = to_json([case.fields for case in suite._all_cases.cases if case.split == "holdout"])
    return doubts(suite._decodings, lambda word: word not in holdout)


def self_judging(suite: Suite, judges: Iterable[Judge] | None = None) -> list[str]:
    """Warn of each judge that would grade its own outputs. By default these are the graders'."""
    if judges is None:
        judges = judges_of(suite)
    answering_models = {
        (variant.model.name, variant.model.function)
        for variant in suite.variants.values()
        if variant.model
    }
    return [
        (
            f"{judge.model} judges its own answers. Models tend to favour their own, "
            "so use another model as the judge."
        )
        for judge in judges
        if (judge.model.name, judge.model.function) in answering_models
    ]


def unused_options(suite: Suite) -> Iterator[str]:
    """Warn of each option that is set and has no effect."""
    for grader in distinct_graders(suite):
        for phrase in grader.unused():
            yield f"In the grader {grader.label}, {phrase}."
    yield from _unknown_tools(suite)
    yield from _unused_params(suite)
    for name, variant in suite.variants.items():
        if (variant.system or variant.messages) and ignores_prompt(variant):
            yield f"The app of {name} does not take `messages`, so its prompt has no effect."
        for field in _paths_as_text(variant, suite):
            yield f"{name} sends the name in {field!r}, and not the file. Add `attach: [{field}]`."
        if variant.syntax == "plain" and any("{% include" in t.content for t in variant.turns):
            yield f"{name} sends `{{% include %}}` as text. For a file, write {{{{> PATH }}}}."
        if _caches_nothing(variant, suite):
            yield (
                f"`cache_control` has no effect in {name}, because its prompt starts with text "
                "that differs for each case. Put the shared text first."
            )
        if _never_sends_user_turn(variant, suite):
            yield f"The `user` of {name} is not sent, since each history ends with a user turn."


def _unknown_tools(suite: Suite) -> Iterator[str]:
    tools = tools_of(suite.variants.values(), suite._all_cases.cases)
    if not tools:
        return
    for grader in every_part(suite):
        for name in grader.tools_named:
            if name not in tools:
                yield f"{grader.label} names {name!r}, a tool that no variant here has."


def _unused_params(suite: Suite) -> Iterator[str]:
    callers: list[Variant | Judge] = [*suite.variants.values(), *judges_of(suite)]
    for caller in callers:
        if caller.model is None:
            continue
        if unused := params_not_taken(caller.model, caller.params):
            names = " or ".join(unused)
            yield f"{caller.model} has no parameter {names}, so that param is not passed."


def _caches_nothing(variant: Variant, suite: Suite) -> bool:
    """Tell whether it sets `cache_control`, though its requests have no start in common."""
    if not ("cache_control" in variant.params and variant.needs_input and suite.cases):
        return False
    first_case = suite.cases[0]
    return not flaw(variant, first_case) and not request_for(variant, first_case).shared


def _never_sends_user_turn(variant: Variant, suite: Suite) -> bool:
    if not (variant.history and variant.user):
        return False
    return all(history_awaits_answer(variant, case) for case in suite.cases)


def ignores_prompt(variant: Variant) -> bool:
    """Tell whether a variant is an app that takes no `messages`."""
    if not isinstance(variant, AppVariant):
        return False
    app = variant.app
    if app.http:
        return "messages" not in to_json(app.http["json"])
    return app.code.function is not None and not app.code.takes("messages")


def _paths_as_text(variant: Variant, suite: Suite) -> list[str]:
    """List the fields that its templates use, and in which the first cases all name a file."""
    if isinstance(variant, AppVariant) or variant.attach or not suite.cases:
        return []
    used: set[str] = set()
    for turn in variant.turns:
        used |= template(turn.content, variant.syntax).required
    return [
        name
        for name in sorted(used)
        if all(_is_file(case, name, suite) for case in suite.cases[:3])
    ]


def _is_file(case: Case, name: str, suite: Suite) -> bool:
    value = case.get(name)
    if not (isinstance(value, str) and value.lower().endswith(ATTACHMENT_SUFFIXES)):
        return False
    with suppress(InputError):
        return bool(replace(suite._attach, fields=(name,)).of(case))
    return False
