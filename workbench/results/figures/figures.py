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
    may_have_worse_slices,
    usual_slices,
    worse_slices,
)
from workbench.results.matrix import Matrix
from workbench.util.gc_pause import gc_paused


@dataclass(frozen=True, eq=False)
class Figures:
    """The figures of one matrix. The nested mappings are by variant, and then by name."""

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
        """The slices that are shown without being asked for, by column."""
        return usual_slices(self.matrix, self.outputs)

    @cached_property
    def worse_slices(self) -> list[WorseSlice]:
        if not may_have_worse_slices(self.matrix):  # which saves slicing the cases
            return []
        return list(worse_slices(self.matrix, self.slices))
