"""Modes' judges as a suite's graders."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.errors import InputError, Place
from workbench.core.variant import Syntax
from workbench.features.analyze.mode_judge import ModeJudge
from workbench.graders import build_grader
from workbench.graders.base import Grader
from workbench.graders.cell_grading import IMPLIED
from workbench.graders.judges import JudgeVerdict
from workbench.suite.edits import Edits, JudgeEdit
from workbench.suite.graders import context_of, graders_for
from workbench.suite.models import NO_JUDGE, build_judge
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, load
from workbench.templating.template import template
from workbench.usercode.loader import FunctionLoader
from workbench.util.values import Json, fold


def named_judges(suite: Suite) -> list[JudgeVerdict]:
    """List the suite's graders that could be a mode's judge."""
    judges = [grader for grader in suite.graders or () if isinstance(grader, JudgeVerdict)]
    return [judge for judge in judges if judge.name and judge.criteria]


def judge_named(suite: Suite, name: str) -> JudgeVerdict | None:
    return next((each for each in named_judges(suite) if fold(each.label) == fold(name)), None)


def judge_with_criteria(suite: Suite, criteria: str) -> JudgeVerdict | None:
    """Find the suite's judge that has these very criteria, whatever its name."""
    texts = (criteria, as_literal(criteria, suite.template))
    return next((each for each in named_judges(suite) if each.criteria in texts), None)


def as_literal(text: str, syntax: Syntax) -> str:
    """Give a template that fills nothing into this text.

    A plain template has no escape, so there a space goes after each opening brace.

    >>> as_literal("No {{ name }} or {input}.", "plain")
    'No { { name }} or { input}.'
    """
    if syntax != "plain":
        return re.sub(r"\{(?=[{%#])", '{{ "{" }}', text)
    parsed = template(text)
    if parsed.required or parsed.optional:
        return re.sub(r"\{(?=\S)", "{ ", text)
    return text


def grader_of(suite: Suite, judge: ModeJudge) -> Grader:
    """Build a judge's grader. It keeps the other options of the suite's judge of that name."""
    saved = judge_named(suite, judge.name)
    if saved and judge.is_saved:
        return saved
    spec = saved.spec() if saved else {"type": "judge", "name": judge.name}
    criteria = as_literal(judge.criteria or "", suite.template)
    return build_grader(spec | {"criteria": criteria}, Place(), context_of(suite))


def judge_edits(suite: Suite, judges: Sequence[ModeJudge], *, writer: object = None) -> Edits:
    """Give the edits that add these judges. A suite with no judge gets `writer`, as typed."""
    edits = Edits()
    if suite.judge is None:
        edits = Edits(judge=_judge_edit(suite, writer))
        suite = edits.applied_to(suite)
    graders = _stated_graders(suite)
    for judge in judges:
        grader = grader_of(suite, judge)
        if saved := judge_named(suite, judge.name):
            graders = [grader if each is saved else each for each in graders]
        elif any(fold(each.label) == fold(judge.name) for each in graders):
            raise InputError(f"another grader is called {judge.name!r}. Rename the failure mode.")
        elif not judge_with_criteria(suite, judge.criteria or ""):
            graders.append(grader)
    return replace(edits, graders=tuple(graders))


def _judge_edit(suite: Suite, writer: object) -> JudgeEdit:
    model_id = writer.get("id") if isinstance(writer, Mapping) else writer
    if not isinstance(model_id, str):
        raise suite._place.error(f"{NO_JUDGE} To save a function, name it as file.py:function.")
    judge = build_judge(writer, Place(path="writer"), FunctionLoader(suite.folder))
    return JudgeEdit(judge, writer)


def _stated_graders(suite: Suite) -> list[Grader]:
    """List the suite's graders. An implied `exact` is stated, since any other would end it."""
    if suite.graders is not None:
        return list(suite.graders)
    expecting = [case for case in suite.cases if case.expected is not None]
    implied = [
        any(bound.grader is IMPLIED for bound in graders_for(case, suite)) for case in expecting
    ]
    if not any(implied):
        return []
    if not all(implied):
        raise suite._place.error(
            "some cases are graded by `exact` only because the suite lists no graders. "
            "Adding a judge would stop that. Give those cases `graders: [exact]`, and save again."
        )
    spec: Json = {"type": "exact"}
    if len(expecting) < len(suite.cases):
        spec["optional"] = True
    return [build_grader(spec, Place(), context_of(suite))]


def check_can_save(suite: Suite, writer: object) -> Suite:
    """Give the suite as its file is now. Raises InputError if it could take no judge."""
    if suite.path is None:
        raise InputError("this suite was made in Python, so it has no file to save to.")
    current = load(suite.path)
    judge_edits(current, [], writer=writer)
    return current


def save_judges(suite: Suite, judges: Sequence[ModeJudge], *, writer: object = None) -> list[Path]:
    """Add judges to the suite's file, and give the files that changed."""
    current = check_can_save(suite, writer)
    if not judges:
        return []
    return save_edits(current, judge_edits(current, judges, writer=writer))
