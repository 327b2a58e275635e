"""Drafting cases like the failing ones, from a description, or for lines of a prompt."""

from typing import Unpack

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.core.options import CallOptions, given
from workbench.engine.job import Job
from workbench.engine.settings import Settings, settings_in
from workbench.engine.waiting import wait_for
from workbench.features.grow.drafter import Drafter, GrowRules
from workbench.features.grow.failing import failing_cases
from workbench.features.grow.target_lines import target_lines
from workbench.features.improve.improving import writer_for
from workbench.features.improve.splits import split_cases
from workbench.features.production.confirming import DRAFTED
from workbench.features.production.mining import Mined
from workbench.suite.suite import Suite, SuiteLike, as_suite, recorded_fields
from workbench.suite.unread_fields import unread_fields


def grow(
    suite: SuiteLike,
    *,
    count: int | None = None,
    about: str | None = None,
    line: str | None = None,
    untested: bool = False,
    variant: str | None = None,
    writer: object = None,
    **options: Unpack[CallOptions],
) -> Mined:
    """Have a model draft cases like those that last failed, or else those that `about` describes.

    With `line`, they test that line of `variant`, which is by default the last one. With
    `untested`, they test each line that stored coverage calls so. `count` is by default 10, or one
    for each line if that is more.

    `writer` is by default the suite's judge. In JupyterLab the result shows as a form. Nothing
    joins the suite until it is confirmed. It takes the options of `run`.
    """
    asked = {"count": count, "about": about, "line": line, "untested": untested, "variant": variant}
    rules = GrowRules.parse(given(asked), Place())
    rules.check()
    suite = as_suite(suite)
    if recorded_fields(suite) or suite._attach.fields:
        raise InputError(
            "a model cannot draft the recorded outputs or files that these cases have."
        )
    settings = settings_in(suite.folder, options)
    model = writer_for(suite, writer)
    if model is None:
        raise InputError(
            "there is no writer. Name a model as `writer`, or give the suite a `judge`."
        )
    examples = example_cases(suite, settings, only_failed=not (about or rules.is_for_lines))

    async def work(job: Job) -> Mined:
        target = None
        if rules.is_for_lines:
            target = await target_lines(suite, job, variant=rules.variant, line=rules.line)
            if not target.lines:
                none = f"No line of {target.variant} is untested."
                return Mined(suite, [], DRAFTED, warnings=[none])
        drafter = Drafter(suite, rules, examples=examples, target=target, model=model, job=job)
        return await drafter.run()

    return wait_for(work, settings)


def example_cases(suite: Suite, settings: Settings, only_failed: bool) -> list[Case]:
    """The dev cases that the writer is to go by, without any that `improve` would hold out."""
    try:
        chosen = suite.select(split="dev")
        chosen_ids = {case.id for case in chosen.cases}
        if only_failed:
            chosen_ids = failing_cases(chosen, settings)
    except InputError as error:
        raise InputError(f"{error} Or say what to draft, with `about`.") from None
    active = [case for case in suite.cases if not case.retired]
    dev = split_cases(active, unread_fields(suite)).dev
    examples = [case for case in dev if case.id in chosen_ids]
    if not examples:
        raise InputError(
            "the only cases to go by are held out from writers. Say what to draft, with `about`."
        )
    return examples
