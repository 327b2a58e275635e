"""What a search needs of the text that it rewrites, and a variant's prompt as such a text."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from workbench.core.attachments import Attachment
from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.variant import Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.notes import SuiteAnnotations
from workbench.features.blame.edits import Edit
from workbench.features.blame.prompt_edits import PromptEdits
from workbench.features.improve.requirements import (
    check_enough_cases,
    check_has_prompt,
    check_model_can_be_saved,
)
from workbench.features.improve.rewrite_checks import check_rewrite
from workbench.features.improve.splits import Splits, split_cases
from workbench.features.race.case_order import graded_cases
from workbench.suite.edits import Copy, Edits, next_version
from workbench.suite.graders import graders_for
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, altered, load
from workbench.suite.unread_fields import unread_fields
from workbench.targets import target_for
from workbench.util.values import Json


class TunableText(ABC):
    """A text to improve, with the cases to test it on, and ways to run and to save a rewrite.

    The variant `base` holds the text as its `system`. `dev` and `holdout` are shuffled.
    """

    description: ClassVar[str]  # tells the writer what it improves
    takes_examples = False

    def __init__(self, suite: Suite, base: Variant, splits: Splits, *, job: Job) -> None:
        self.suite = suite
        self.base = base
        self.job = job
        self.notes: dict[str, list[str]] = {}  # what people wrote, by case
        self.modes: dict[str, str] = {}  # the failure modes that people gave, by case
        self.dev = splits.dev
        self.holdout = splits.holdout
        self.set_aside = splits.set_aside
        self.twins = splits.twins
        check_enough_cases(splits)

    @abstractmethod
    def calls_for(self, case: Case) -> int:
        """About how many calls one sample of a case takes."""

    @abstractmethod
    async def evaluate(self, variant: Variant, cases: Sequence[Case], step: str) -> list[Cell]:
        """Answer and grade the cases, as far as the job gets. `step` labels the progress bar."""

    @abstractmethod
    def save(self, proposal: Variant) -> str:
        """Add a proposal to the suite's files, unless it is there already, and give its name."""

    async def learn_from(self, cases: Sequence[Case]) -> None:  # noqa: B027
        """Find the text, where only the answers to some dev cases show it."""

    def attachments_of(self, case: Case) -> tuple[Attachment, ...]:
        """The images and PDFs that go with a case."""
        return ()

    def unforeseen_calls(self, cells: Sequence[Cell]) -> int:
        """How many more calls these cells took than `calls_for` said."""
        return 0

    def check_rewrite(self, new: Variant, old: Variant, shown: Iterable[Case]) -> None:
        """Raise Discarded if a rewrite is unfit. `shown` are the cases that the writer has seen."""
        check_rewrite(new, old, dev=self.dev, shown=shown)

    def as_variant(self, text: Variant) -> Variant:
        """The base or a rewrite of it, as the variant that runs."""
        return text

    def edits_to(self, proposal: Variant) -> list[Edit]:
        return list(PromptEdits(self.base, proposal).edits)

    def keys_of(self, proposal: Variant) -> Json:
        """A proposal as the keys of a variant."""
        spec = proposal.spec()
        return {
            "system": spec.get("system"),
            "messages": spec.get("messages", []),
            "user": spec.get("user"),
            "params": spec.get("params", {}),
        }

    def warnings(self) -> Iterator[str]:
        return iter(())

    def _suite_on_disk(self) -> Suite:
        if self.suite.path:
            return load(self.suite.path)
        return self.suite


class TunablePrompt(TunableText):
    """The prompt of a variant. `typed_model` is its model as typed, if the suite has another."""

    description = "the system prompt of a language model"

    def __init__(
        self, suite: Suite, base: Variant, job: Job, *, typed_model: object = None
    ) -> None:
        check_has_prompt(base)
        self._typed_model = typed_model
        self._variant = base
        splits = split_cases(graded_cases(suite), unread_fields(suite))
        super().__init__(suite, base, splits, job=job)
        self.takes_examples = base.needs_input and not (base.history or base.handlers)
        Evaluator(self._suite_of(base, self.dev + self.holdout), job).check_access()

    def calls_for(self, case: Case) -> int:
        judge_calls = sum(len(bound.grader.models) for bound in graders_for(case, self.suite))
        return 1 + len(target_for(self._variant).further(case)) + judge_calls

    async def evaluate(self, variant: Variant, cases: Sequence[Case], step: str) -> list[Cell]:
        evaluator = Evaluator(self._suite_of(variant, cases), self.job)
        await evaluator.fill(step=step)
        self._read_notes_on(evaluator.cells)
        return evaluator.cells

    def _read_notes_on(self, cells: Sequence[Cell]) -> None:
        annotations = SuiteAnnotations(self.suite, self.job.database, cells)
        self.notes = annotations.notes_by_case()
        for cell in annotations.onto(cells):
            if cell.note and cell.note.label:
                self.modes[cell.case.id] = cell.note.label

    def attachments_of(self, case: Case) -> tuple[Attachment, ...]:
        attach = self._variant.attach
        return attach.of(case) if attach else ()

    def keys_of(self, proposal: Variant) -> Json:
        keys = super().keys_of(proposal)
        if self._typed_model and proposal.model:
            keys["model"] = proposal.model.spec()
        return keys

    def save(self, proposal: Variant) -> str:
        suite = self._suite_on_disk()
        source = suite.variant(self.base.name)
        prompt = {key: getattr(proposal, key) for key in ("system", "messages", "user", "params")}
        new = replace(source, name=next_version(_prompt_names(suite)), swept=None, **prompt)
        if proposal.override:
            new = new.edited(override=proposal.override)
        if self._typed_model:
            check_model_can_be_saved(self._typed_model)
            new = new.edited(model=proposal.model)
        for name, variant in suite.variants.items():
            if variant.version == new.version:
                return name
        save_edits(suite, Edits({new.name: Copy(new, source.name, self._typed_model)}))
        return new.name

    def _suite_of(self, variant: Variant, cases: Sequence[Case]) -> Suite:
        variants = {variant.name: variant}
        return altered(self.suite, variants=variants, cases=tuple(cases), baseline=variant.name)


def default_variant(suite: Suite) -> str:
    """The last variant that is not recorded."""
    not_recorded = [name for name, variant in suite.variants.items() if variant.recorded is None]
    names = not_recorded or list(suite.variants)
    return names[-1]


def _prompt_names(suite: Suite) -> set[str]:
    """The variants' names as the suite's files have them, before a sweep multiplies them."""
    names = set()
    for name, variant in suite.variants.items():
        if variant.swept:
            names.add(variant.swept.prompt)
        else:
            names.add(name)
    return names
