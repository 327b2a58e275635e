"""All the figures of one run, each worked out when it is first asked for."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from workbench.results.figures.classes import Classes
from workbench.results.figures.fields import FieldScore, field_scores
from workbench.results.figures.graders import GraderScore, grader_scores
from workbench.results.figures.metrics import Metric, metrics_in
from workbench.results.figures.slices import (
    Slices,
    WorseSlice,
    usual_slices,
    worse_slices,
    worth_looking,
)
from workbench.results.matrix import Matrix
from workbench.util.gc_pause import gc_paused


@dataclass(frozen=True, eq=False)
class Figures:
    matrix: Matrix
    outputs: Collection[str] = ()  # the folded names of the fields that are recorded

    @cached_property
    @gc_paused()
    def classes(self) -> Classes:
        return Classes(self.matrix)

    @cached_property
    @gc_paused()
    def metrics(self) -> dict[str, dict[str, Metric]]:
        return metrics_in(self.matrix, self.classes)

    @cached_property
    def fields(self) -> dict[str, dict[str, FieldScore]]:
        return field_scores(self.matrix)

    @cached_property
    def graders(self) -> dict[str, dict[str, GraderScore]]:
        return grader_scores(self.matrix)

    @cached_property
    @gc_paused()
    def slices(self) -> dict[str, Slices]:
        return usual_slices(self.matrix, self.outputs)

    @cached_property
    def worse_slices(self) -> list[WorseSlice]:
        return list(worse_slices(self.matrix, self.slices)) if worth_looking(self.matrix) else []
