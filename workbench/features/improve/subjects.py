"""What can be improved: a variant's prompt, or a judge's criteria."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import ClassVar

from workbench.core.case import Case
from workbench.core.cell import Cell
from workbench.core.errors import InputError, Place, suggest
from workbench.core.rating import Rating, item_id, peoples_verdict, verdicts_by_item
from workbench.core.variant import PromptVariant, Variant
from workbench.engine.evaluator import Evaluator
from workbench.engine.job import Job
from workbench.engine.ratings import ratings_of
from workbench.features.improve.splits import Sides, sides_of
from workbench.features.race.racing import graded_cases
from workbench.graders import build_grader
from workbench.graders.base import Grader
from workbench.results.past_runs import past_runs
from workbench.store import Notes
from workbench.suite.edits import Copy, Edits, next_version
from workbench.suite.graders import context_of, graders_for
from workbench.suite.saving import save_edits
from workbench.suite.suite import Suite, altered, load
from workbench.suite.unread_fields import unread_fields
from workbench.suite.warnings import ignores_prompt
from workbench.targets import target_for
from workbench.util.values import as_text

FEWEST_HELD, _FEWEST_DEV = 6, 3


class Subject(ABC):
    """`base` holds the text to improve as its `system`. `dev` and `holdout` are shuffled."""

    what: ClassVar[str]  # for the writer
    takes_examples = False

    def __init__(self, suite: Suite, base: Variant, sides: Sides, job: Job) -> None:
        self.suite, self.base, self.job = suite, base, job
        self.notes: dict[str, list[str]] = {}  # what people wrote, by case
        self.dev, self.holdout, self.set_aside, self.twins = sides
        if len(self.holdout) < FEWEST_HELD or len(self.dev) < _FEWEST_DEV:
            raise InputError(
                f"there are too few cases to tell a gain from chance: {len(self.dev)} to work on, "
                f"and {len(self.holdout)} to hold out. It takes {FEWEST_HELD} held out, and 50 "
                "show more. Add some."
            )

    @abstractmethod
    def calls_for(self, case: Case) -> int:
        """About how many calls one sample of a case takes."""

    @abstractmethod
    async def cells(
        self, variants: Sequence[Variant], cases: Sequence[Case], step: str
    ) -> list[Cell]:
        """Answered and graded, as far as the job gets."""

    @abstractmethod
    def save(self, proposal: Variant) -> str:
        """Add it to the suite's files under a new name, unless it is there already."""

    def _on_disk(self) -> Suite:
        return load(self.suite.path) if self.suite.path else self.suite


class PromptSubject(Subject):
    what = "the system prompt of a language model"

    def __init__(self, suite: Suite, name: str | None, job: Job) -> None:
        answering = [n for n, variant in suite.variants.items() if variant.recorded is None]
        base = suite.variant(name or (answering or [*suite.variants])[-1])
        if base.recorded is not None:
            raise InputError(f"{base.name} is recorded, so it has no prompt to improve.")
        if ignores_prompt(base):
            raise InputError(
                f"the app of {base.name} takes no `messages`, so a prompt cannot help it."
            )
        super().__init__(suite, base, sides_of(graded_cases(suite), unread_fields(suite)), job)
        self.takes_examples = base.needs_input and not (base.history or base.handlers)
        Evaluator(self._suite_of([base], self.dev + self.holdout), job).check_access()
        for (_, case_id), notes in Notes(job.database, suite.name).of_suite().items():
            self.notes.setdefault(case_id, []).extend(
                ": ".join(filter(None, [n.label, n.text])) for n in notes.values()
            )

    def calls_for(self, case: Case) -> int:
        judging = sum(len(bound.grader.models) for bound in graders_for(case, self.suite))
        return 1 + len(target_for(self.base).further(case)) + judging

    async def cells(
        self, variants: Sequence[Variant], cases: Sequence[Case], step: str
    ) -> list[Cell]:
        await (evaluator := Evaluator(self._suite_of(variants, cases), self.job)).fill(step=step)
        return evaluator.cells

    def save(self, proposal: Variant) -> str:
        suite = self._on_disk()
        names = {v.swept.prompt if v.swept else n for n, v in suite.variants.items()}
        source = suite.variant(self.base.name)
        own = {key: getattr(proposal, key) for key in ("system", "messages", "user", "params")}
        new = replace(source, name=next_version(names), swept=None, **own)
        for name, variant in suite.variants.items():
            if variant.version == new.version:
                return name
        save_edits(suite, Edits({new.name: Copy(new, source.name)}))
        return new.name

    def _suite_of(self, variants: Sequence[Variant], cases: Sequence[Case]) -> Suite:
        named = {variant.name: variant for variant in variants}
        return altered(self.suite, variants=named, cases=tuple(cases), baseline=variants[0].name)


class JudgesCriteria(Subject):
    """Its cases are rated outputs, and one passes if the judge agrees with people."""

    what = "the criteria by which a model judges outputs, so that its verdicts agree with people's"

    def __init__(self, suite: Suite, label: str, job: Job) -> None:
        judges = {
            g.label: g
            for g in suite.graders or ()
            if g.judge and "criteria" in type(g).model_fields
        }
        if label not in judges:
            raise InputError(
                f"the suite has no judge {label!r} with criteria. {suggest(label, judges)}"
            )
        self._grader, spec = judges[label], judges[label].spec()
        self._rated: dict[str, tuple[Cell, bool]] = {}
        self._variants: dict[str, Variant] = {}
        ratings = verdicts_by_item(ratings_of(suite, job.database))
        for run in past_runs(suite, job.settings) if ratings else ():
            self._variants = run.suite.variants | self._variants
            for cell in (cell for cell in run._cells if cell.reply):
                self._take(cell, ratings.get(item_id(cell), []))
            if len(self._rated) == len(ratings):
                break
        if not self._rated:
            raise InputError(f"nobody has rated an output under {label}. Review some first.")
        criteria = spec.get("criteria", spec.get("value"))
        text = "\n".join(map(as_text, criteria if isinstance(criteria, list) else [criteria]))
        base = PromptVariant(label, system=text, user="", syntax=suite.template)
        super().__init__(
            suite, base, sides_of([cell.case for cell, _ in self._rated.values()]), job
        )
        self.notes = {item: [r.note for r in ratings[item] if r.note] for item in self._rated}

    def _take(self, cell: Cell, ratings: list[Rating]) -> None:
        mark = next(
            (m for m in cell.grader_results if m.by == "judge" and m.grader == self._grader.label),
            None,
        )
        if mark and (verdict := peoples_verdict(ratings, mark)) is not None:
            item = item_id(cell)
            fields = {**cell.case.fields, "id": cell.case.id}  # which keeps its outputs on one side
            case = replace(cell.case, id=item, fields=fields, graders=(), threshold=None)
            self._rated.setdefault(item, (replace(cell, case=case), verdict))

    def calls_for(self, case: Case) -> int:
        return len(self._grader.models)

    async def cells(
        self, variants: Sequence[Variant], cases: Sequence[Case], step: str
    ) -> list[Cell]:
        found, rated = [], [self._rated[case.id] for case in cases]
        for variant in variants:
            graders = (self._with_criteria(variant.system or ""),)
            suite = altered(
                self.suite, variants=self._variants, cases=tuple(cases), graders=graders
            )
            await (evaluator := Evaluator(suite, self.job, [cell for cell, _ in rated])).fill(
                step=step
            )
            for cell, (_, people) in zip(evaluator.cells, rated, strict=True):
                if cell.status in ("pass", "fail"):
                    agrees = (cell.status == "pass") == people
                    theirs = "pass" if people else "fail"
                    said = f"people said {theirs}, and the judge {cell.status}"
                    cell = replace(
                        cell, status="pass" if agrees else "fail", reason=f"{said}: {cell.reason}"
                    )
                found.append(replace(cell, variant=variant.name, repeat=0))
        return found

    def save(self, proposal: Variant) -> str:
        """Beside the old judge, at weight 0."""
        suite = self._on_disk()
        for grader in suite.graders or ():
            if grader.spec().get("criteria") == proposal.system:
                return grader.label
        taken = {grader.label for grader in suite.graders or ()}
        name = next(n for i in count(2) if (n := f"{self._grader.label} v{i}") not in taken)
        new = self._with_criteria(proposal.system or "", name=name, weight=0)
        save_edits(suite, Edits(graders=(*(suite.graders or ()), new)))
        return name

    def _with_criteria(self, text: str, **others: object) -> Grader:
        spec = {
            key: value
            for key, value in self._grader.spec().items()
            if key not in ("value", "weight")
        }
        return build_grader(spec | {"criteria": text} | others, Place(), context_of(self.suite))
