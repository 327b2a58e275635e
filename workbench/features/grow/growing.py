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
    """Have a model draft new cases for you to check.

    By default, the drafts are like the dev cases that last failed. A draft joins the suite only
    when you confirm it.

    Args:
        suite: A suite, or the path of its file or folder.
        count: How many cases to draft, up to 200. By default 10, or one for each line to test if
            that is more.
        about: A subject for the drafts, in your own words.
        line: A line of the prompt, or a part of one. The drafts then test that line.
        untested: Whether to draft cases for each line that `coverage` found untested.
        variant: The variant whose lines to test. By default, the last one.
        writer: The model or function that writes the drafts. By default, the suite's judge.
        **options: How to call models: `store`, `max_cost` and the other call options.

    Returns:
        The drafts. In JupyterLab they show as a form, where you confirm or skip each one.

    Raises:
        InputError: There is no writer, or nothing says what to draft.

    Example:
        def writer(messages):
            return '{"input": "Can I get a refund in euros?", "expected": "billing"}'

        drafts = wb.grow("my-suite", about="refunds", count=1, writer=writer)
        drafts.export_sheet("drafted.csv")
    """
    asked = {"count": count, "about": about, "line": line, "untested": untested, "variant": variant}
    rules = GrowRules.parse(given(asked), Place())
    rules.check()
    suite = as_suite(suite)
    if recorded_fields(suite) or suite._attach.fields:
        raise InputError(
            "these cases have recorded answers or attached files, which a model cannot draft."
        )
    settings = settings_in(suite.folder, options)
    model = writer_for(suite, writer)
    if model is None:
        raise InputError(
            "there is no writer to draft cases. "
            "Name a model as `writer`, or give the suite a `judge`."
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
            "the cases to imitate are all held out, so the writer may not see them. "
            "Say what to draft, with `about`."
        )
    return examples
