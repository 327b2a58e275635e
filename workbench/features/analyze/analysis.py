"""The result of `analyze`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.prices import total_cost
from workbench.engine.job import Job
from workbench.engine.settings import Settings
from workbench.engine.waiting import wait_for
from workbench.features.analyze.decisions import merge_modes, move_outputs, rename_mode
from workbench.features.analyze.judge_drafts import JudgeDrafter
from workbench.features.analyze.judge_graders import (
    check_can_save,
    judge_named,
    judge_with_criteria,
    save_judges,
)
from workbench.features.analyze.mode_judge import ModeJudge
from workbench.features.analyze.modes import NOT_GROUPED, FailureMode, find_mode, mode_named
from workbench.features.analyze.outputs import AnnotatedOutput
from workbench.features.analyze.saturation import Saturation, saturation_of
from workbench.graders.judging import Judge
from workbench.suite.suite import Suite, altered
from workbench.util.formatting import counted, dollars, listed
from workbench.util.values import Json, fold


@dataclass(eq=False, repr=False, kw_only=True)
class Analysis:
    """The result of `analyze`: a suite's failure modes, with methods to tidy them and add judges.

    `rename`, `merge` and `move` are saved at once, with the suite's ratings.

    Attributes:
        modes: The failure modes, most frequent first.
        warnings: Anything that makes the groups or the judges less reliable.
        complete: False if an error or the cost cap left work undone.
        calls: How many calls were made.
        cost: What those calls cost, in dollars. None if a price is unknown.
        saved: The files that `save` has changed.

    Example:
        analysis = wb.analyze("my-suite")
        print(analysis.failures, [mode.name for mode in analysis.modes])
        print(analysis.message)
    """

    modes: list[FailureMode]
    warnings: list[str]
    complete: bool
    calls: int
    cost: float | None
    saved: list[Path] = field(default_factory=list)
    _suite: Suite
    _settings: Settings
    _outputs: Sequence[AnnotatedOutput]
    _is_rough: bool
    _writer: Judge | None
    _typed_writer: object = None
    _written: list[str] = field(default_factory=list)  # the names of graders

    @property
    def failures(self) -> int:
        """How many different answers failed."""
        return len(self._failures)

    @property
    def ungrouped(self) -> list[str]:
        """The ids of the cases whose failure you moved out of every mode."""
        grouped = {output.item for mode in self.modes for output in mode.outputs}
        left = [each.cell.case.id for each in self._failures if each.item not in grouped]
        return list(dict.fromkeys(left))

    @property
    def saturated(self) -> bool:
        """Whether you can stop reading, because new failure modes have stopped turning up."""
        return self._saturation.saturated

    @property
    def message(self) -> str:
        """A text that says how many answers have been read, and whether to read more."""
        return self._saturation.message

    @property
    def _saturation(self) -> Saturation:
        return saturation_of(self._outputs, self.modes, is_rough=self._is_rough)

    @property
    def _failures(self) -> list[AnnotatedOutput]:
        return [output for output in self._outputs if output.is_failure]

    def mode(self, name: str) -> FailureMode:
        """Give one failure mode.

        Args:
            name: The mode's name, in any letter case.
        """
        return mode_named(self.modes, name)

    def rename(self, name: str, to: str) -> None:
        """Give a mode another name.

        Args:
            name: The mode's present name.
            to: Its new name.
        """
        self.modes = rename_mode(self._suite, self._settings.folder, self.modes, name=name, to=to)
        if (grader := judge_named(self._suite, name)) and fold(name) != fold(to):
            self.warnings.append(
                f"Rename the grader {grader.label!r} too, or it is no longer this mode's judge."
            )

    def merge(self, *names: str, into: str | None = None) -> None:
        """Join several modes into one.

        Args:
            *names: The modes to join.
            into: The name of the result. By default, the first of `names`.
        """
        if not names:
            raise InputError("it takes two failure modes to merge. Name them.")
        self.modes = merge_modes(
            self._suite, self._settings.folder, self.modes, names=names, into=into or names[0]
        )

    def move(self, cases: str | Sequence[str], to: str | None) -> None:
        """Move failures to another mode.

        Args:
            cases: A case id, or a list of them. To move only one of a case's answers, give that
                answer's item id.
            to: The mode's name, which may be new. None keeps the failures out of every mode.
        """
        ids = [str(cases)] if isinstance(cases, str | int) else list(map(str, cases))
        by_id: dict[str, list[AnnotatedOutput]] = {}
        for failure in self._failures:
            by_id[failure.item] = [failure]
            by_id.setdefault(failure.cell.case.id, []).append(failure)
        if missing := [name for name in ids if name not in by_id]:
            raise InputError(f"no failure has the case id {missing[0]!r}. See each mode's `cases`.")
        outputs = list(dict.fromkeys(output for name in ids for output in by_id[name]))
        self.modes = move_outputs(
            self._suite, self._settings.folder, self.modes, outputs=outputs, to=to
        )

    def refine(self, name: str) -> ModeJudge:
        """Have the writer improve a mode's judge from its mistakes, and test the result.

        If the mode has no judge yet, the writer drafts one.

        Args:
            name: The mode's name.
        """
        return self._change_judge(name, JudgeDrafter.refine)

    def try_criteria(self, name: str, criteria: str) -> ModeJudge:
        """Give a mode's judge your own criteria, and test it on people's ratings.

        Args:
            name: The mode's name.
            criteria: What an answer must do to pass.
        """
        return self._change_judge(name, lambda drafter, mode: drafter.try_criteria(mode, criteria))

    def _change_judge(
        self, name: str, change: Callable[[JudgeDrafter, FailureMode], Awaitable[ModeJudge]]
    ) -> ModeJudge:
        mode = self.mode(name)

        async def work(job: Job) -> ModeJudge:
            drafter = JudgeDrafter(job, self._suite, self._outputs, writer=self._writer)
            judge = await change(drafter, mode)
            self.calls += job.progress.calls
            self.cost = total_cost([self.cost, job.progress.cost])
            return judge

        judge = wait_for(work, self._settings.model_copy(update={"fresh": False}))
        self.modes = [replace(each, judge=judge) if each is mode else each for each in self.modes]
        return judge

    def save(self, *names: str) -> list[Path]:
        """Add modes' judges to the suite's file, as graders.

        Args:
            *names: The modes whose judges to add. By default, every mode that has one.

        Returns:
            The files that changed.
        """
        modes = list(map(self.mode, names)) or self.modes
        judges = [mode.judge for mode in modes if mode.judge and mode.judge.criteria]
        if not judges or len(judges) < len(names):
            raise InputError("there is no judge to save. Draft one, with `judges` or `refine`.")
        before = check_can_save(self._suite, self._typed_writer)
        changed = save_judges(self._suite, judges, writer=self._typed_writer)
        current = check_can_save(self._suite, self._typed_writer)
        self._suite = altered(self._suite, graders=current.graders, judge=current.judge)
        self.saved = list(dict.fromkeys([*self.saved, *changed]))
        self.modes = [
            replace(mode, judge=self._note_saved(mode.judge, before))
            if mode.judge and mode.judge in judges
            else mode
            for mode in self.modes
        ]
        return changed

    def _note_saved(self, judge: ModeJudge, before: Suite) -> ModeJudge:
        """Note whether saving wrote a judge's grader, and give the judge as the suite has it."""
        if grader := judge_named(self._suite, judge.name):
            earlier = judge_named(before, judge.name)
            is_new = earlier is None or earlier.criteria != grader.criteria
            if is_new and grader.label not in self._written:
                self._written.append(grader.label)
        elif same := judge_with_criteria(self._suite, judge.criteria or ""):
            warning = (
                f"No grader was written for {judge.name!r}, since the grader {same.label!r} has "
                "the same criteria."
            )
            if find_mode(self.modes, same.label) is None:
                warning += " Give that grader and this mode the same name, to link them."
                judge = replace(judge, name=same.label)
            if warning not in self.warnings:
                self.warnings.append(warning)
        return replace(judge, is_saved=True)

    def to_dict(self) -> Json:
        """Give what `workbench analyze --json` prints."""
        return {
            "failures": self.failures,
            "modes": [mode.to_dict() for mode in self.modes],
            "ungrouped": self.ungrouped,
            **self._saturation._asdict(),
            "saved": list(map(str, self.saved)),
            "warnings": self.warnings,
            "complete": self.complete,
            "calls": self.calls,
            "cost": self.cost,
        }

    def __repr__(self) -> str:
        lines = [f"{counted(self.failures, 'failure')}, {counted(len(self.modes), 'mode')}", ""]
        for mode in self.modes:
            details = [mode.description, f"Cases: {listed(mode.cases)}"]
            if judge := mode.judge:
                if judge.criteria:
                    kind = "Judge" if judge.is_saved else "Draft judge"
                    details.append(f"{kind}: {' '.join(judge.criteria.split())}")
                details.append(judge.message)
            lines += [f"{mode.count:>5}  {mode.name}", *(f"       {each}" for each in details), ""]
        if self.ungrouped:
            lines.append(f"{NOT_GROUPED}: {listed(self.ungrouped)}")
        lines += [self.message, *self.warnings]
        if self.saved:
            graders = ", ".join(map(repr, self._written)) or "none"
            lines.append(f"Saved to {', '.join(map(str, self.saved))}. Graders written: {graders}.")
        lines.append(f"{counted(self.calls, 'call')}, cost {dollars(self.cost)}.")
        return "\n".join(lines)
