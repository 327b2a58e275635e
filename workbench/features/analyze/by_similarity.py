"""Grouping failures with no writer: by how alike their texts are, and named from those texts."""

import re
from collections.abc import Sequence

from workbench.engine.job import Job
from workbench.features.analyze.clustering import clusters_of, groups_joined, most_typical_first
from workbench.features.analyze.groups import OpenModes
from workbench.features.analyze.modes import NOT_GROUPED, FailureMode, one_line
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.features.analyze.vectors import (
    NoSentenceModel,
    Vectors,
    sentence_vectors,
    word_vectors,
)
from workbench.util.values import fold, shorten

_LONGEST_NAME = 60
_MOST_COMPARED = 200  # failures of a known mode that a new one is compared with


async def group_by_similarity(
    job: Job, failures: Sequence[AnnotatedOutput], found: OpenModes
) -> str:
    """Put each failure into a known mode that it fits, or else into a new one.

    If shared words had to stand in for the sentence model, it gives the reason.
    """
    known = [mode for mode in found.modes if mode.outputs]
    texts = [failure.text for failure in failures] + [mode.name for mode in known]
    for mode in known:
        texts += _texts_of(mode)
    trouble = ""
    try:
        vectors = await sentence_vectors(job, texts)
    except NoSentenceModel as error:
        trouble = str(error)
        vectors = word_vectors(texts)

    start = len(failures) + len(known)
    names = vectors[len(failures) : start]
    members = []
    for mode in known:
        end = start + len(_texts_of(mode))
        members.append(vectors[start:end])
        start = end
    for rows in _clusters(failures, vectors):
        left = []
        for row, index in zip(rows, groups_joined(vectors[rows], members, names), strict=True):
            if index is None:
                left.append(row)
            else:
                found.add(known[index].name, [failures[row]])
        if left:
            _add_mode([failures[left[row]] for row in most_typical_first(vectors[left])], found)
    return trouble


def _texts_of(mode: FailureMode) -> list[str]:
    return [output.text for output in mode.outputs[:_MOST_COMPARED]]


def _clusters(failures: Sequence[AnnotatedOutput], vectors: Vectors) -> list[list[int]]:
    """Cluster the notes together, and other failures by the graders that they fail."""
    kinds: dict[tuple[str, ...] | None, list[int]] = {}
    for row, failure in enumerate(failures):
        graders = tuple(result.grader for result in failure.failed_graders)
        kinds.setdefault(None if failure.note else graders, []).append(row)
    return [
        [rows[index] for index in cluster]
        for rows in kinds.values()
        for cluster in clusters_of(vectors[rows])
    ]


def _add_mode(typical_first: Sequence[AnnotatedOutput], found: OpenModes) -> None:
    stem = _name_from(typical_first)
    name = stem
    number = 1
    while name in found or fold(name) == fold(NOT_GROUPED):
        number += 1
        name = f"{stem} ({number})"
    found.add(name, typical_first, description=description_from(typical_first))


def _name_from(typical_first: Sequence[AnnotatedOutput]) -> str:
    """Give the most typical note or reason, or one nearly as typical that is short enough."""
    texts = [
        one_line(failure.note or failure.reason or f"Outputs like: {failure.text}")
        for failure in typical_first[: 1 + min(len(typical_first) // 3, 4)]
    ]
    text = next((text for text in texts if len(text) <= _LONGEST_NAME), texts[0])
    name = shorten(re.sub(r"(?<=\w)\.$", "", text), _LONGEST_NAME)
    return name[:1].upper() + name[1:] if typical_first[0].note else name


def description_from(failures: Sequence[AnnotatedOutput]) -> str:
    """Describe a mode by quoting its first few texts."""
    texts = list(dict.fromkeys(shorten(one_line(failure.text), 120) for failure in failures[:50]))
    return "For example: " + "; ".join(f"“{text}”" for text in texts[:3])
