"""Grouping a run's failures: people's own modes first, then the notes, then the other failures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.engine.job import Job
from workbench.features.analyze.by_similarity import description_from, group_by_similarity
from workbench.features.analyze.by_writer import WriterGrouping
from workbench.features.analyze.groups import OpenModes
from workbench.features.analyze.judge_graders import named_judges
from workbench.features.analyze.modes import NOT_GROUPED, FailureMode, most_frequent_first
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.graders.judging import Judge
from workbench.suite.suite import Suite
from workbench.util.formatting import counted
from workbench.util.values import as_text, fold


class Grouping(NamedTuple):
    """A run's failure modes, most frequent first. `is_rough` if they rest on shared words."""

    modes: list[FailureMode]
    warnings: list[str]
    is_rough: bool


async def group_failures(
    job: Job, suite: Suite, outputs: Sequence[AnnotatedOutput], *, writer: Judge | None = None
) -> Grouping:
    """Group the failures among these outputs. It changes no annotation."""
    failures = sorted((each for each in outputs if each.is_failure), key=lambda each: each.item)
    descriptions = {fold(name): text for name, text in suite.failure_classes.items()}
    found = OpenModes()
    for failure in sorted(failures, key=lambda failure: failure.mode):
        if failure.mode and fold(failure.mode) != fold(NOT_GROUPED):
            description = descriptions.get(fold(failure.mode), "")
            found.add(failure.mode, [failure], description=description, named_by="person")

    judged = {judge.label: as_text(judge.criteria) for judge in named_judges(suite)}
    by_writer = writer and WriterGrouping(job, writer, found=found, judged=judged)
    loose = [failure for failure in failures if not failure.mode]
    no_sentence_model = ""
    by_similarity = 0
    for has_note in (True, False):
        left = [failure for failure in loose if bool(failure.note) == has_note]
        if not has_note:
            left = _without_those_of_a_modes_judge(left, found)
        if left and by_writer:
            left = await by_writer.group(left)
        if left:
            by_similarity += len(left)
            no_sentence_model = await group_by_similarity(job, left, found) or no_sentence_model

    warnings = []
    if by_writer and by_writer.problems:
        warning = f"In grouping, {'; '.join(by_writer.problems)}."
        if by_similarity:
            warning += (
                f" That left {counted(by_similarity, 'failure')} to be grouped by similar wording"
                " instead. Check those groups, or try another writer."
            )
        warnings.append(warning)
    if no_sentence_model:
        warnings.append(
            "These groups are rough: they go by shared words, since the sentence model could not "
            f"be used: {no_sentence_model}"
        )
    modes = [
        replace(mode, description=mode.description or description_from(mode.outputs))
        for mode in most_frequent_first(found.modes)
    ]
    return Grouping(modes, warnings, is_rough=bool(no_sentence_model))


def _without_those_of_a_modes_judge(
    failures: Sequence[AnnotatedOutput], found: OpenModes
) -> list[AnnotatedOutput]:
    """Put what a mode's own judge has failed into that mode, and give the other failures."""
    left = []
    for failure in failures:
        names = [result.grader for result in failure.failed_graders if result.grader in found]
        if names:
            found.add(names[0], [failure])
        else:
            left.append(failure)
    return left
