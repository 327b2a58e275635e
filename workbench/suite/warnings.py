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
from workbench.suite.graders import all_graders, every_part, judges_of
from workbench.suite.models import params_left
from workbench.suite.row_checks import flaw
from workbench.suite.suite import Suite
from workbench.templating.prompts import history_ends_with_user, request_for
from workbench.templating.template import template
from workbench.util.values import to_json


def suite_warnings(suite: Suite) -> list[str]:
    unused = dict.fromkeys(unused_options(suite))
    return [*guessed_encodings(suite), *self_judging(suite), *unused]


def guessed_encodings(suite: Suite) -> list[str]:
    """A warning for each file that is not in Unicode. It quotes no holdout case."""
    if not doubts(suite._decodings):
        return []
    held = to_json([case.fields for case in suite._all_cases.cases if case.split == "holdout"])
    return doubts(suite._decodings, lambda word: word not in held)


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
    if tools := tools_of(suite.variants.values()):
        for grader in every_part(suite):
            for name in (name for name in grader.tools_named if name not in tools):
                yield f"{grader.label} names {name!r}, a tool that no variant here has."
    called = [(v.model, v.params) for v in suite.variants.values() if v.model]
    for model, params in called + [(judge.model, judge.params) for judge in judges_of(suite)]:
        if left := params_left(model, params):
            yield f"{model} has no parameter {' or '.join(left)}, so that param is not passed."
    for name, variant in suite.variants.items():
        if (variant.system or variant.messages) and ignores_prompt(variant):
            yield f"The app of {name} does not take `messages`, so its prompt has no effect."
        for field in _paths_as_text(variant, suite):
            yield f"{name} sends the name in {field!r}, and not the file. Add `attach: [{field}]`."
        cached = "cache_control" in variant.params and variant.needs_input and suite.cases
        if (
            cached
            and not flaw(variant, first := suite.cases[0])
            and not request_for(variant, first).shared
        ):
            yield f"`cache_control` has no effect in {name}, which starts with a case's own text."
        if (
            variant.history
            and variant.user
            and all(history_ends_with_user(variant, case) for case in suite.cases)
        ):
            yield f"The `user` of {name} is not sent, since each history ends with a user turn."


def ignores_prompt(variant: Variant) -> bool:
    """Whether it is an app that takes no `messages`."""
    if not isinstance(variant, AppVariant):
        return False
    app = variant.app
    if app.http:
        return "messages" not in to_json(app.http["json"])
    return app.code.function is not None and not app.code.takes("messages")


def _paths_as_text(variant: Variant, suite: Suite) -> list[str]:
    """The fields that its templates use, and in which the first cases all name a file."""
    if isinstance(variant, AppVariant) or variant.attach or not suite.cases:
        return []
    used = {
        name for turn in variant.turns for name in template(turn.content, variant.syntax).required
    }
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
