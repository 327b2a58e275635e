"""The failure modes that a session shows: its last grouping, under what people have said since."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from workbench.core.errors import InputError
from workbench.core.failures import UNCLASSIFIED
from workbench.features.analyze.grouping import Grouping
from workbench.features.analyze.groups import OpenModes
from workbench.features.analyze.judge_graders import as_literal, judge_named, judge_with_criteria
from workbench.features.analyze.judge_shares import labelled_for
from workbench.features.analyze.mode_judge import ModeJudge, TriedOutput
from workbench.features.analyze.modes import NOT_GROUPED, FailureMode, NamedBy, most_frequent_first
from workbench.features.analyze.outputs import AnnotatedOutput, annotated_outputs
from workbench.graders.judging import Judge
from workbench.live.annotating import all_annotations
from workbench.live.session import Session
from workbench.live.variant_form import judge_from, model_text
from workbench.providers import provider_for
from workbench.results.run import Run
from workbench.suite.suite import Suite
from workbench.util.values import fold


@dataclass
class ShownModes:
    """A session's outputs and their modes. `judges` and `typed` go by a mode's folded name."""

    run: Run | None = None  # that the outputs are of
    outputs: list[AnnotatedOutput] = field(default_factory=list)
    modes: list[FailureMode] = field(default_factory=list)
    grouping: Grouping | None = None
    judges: dict[str, ModeJudge] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict)  # criteria that have not been tried
    tuned: set[str] = field(default_factory=set)  # criteria that a person has edited

    @property
    def ungrouped(self) -> list[AnnotatedOutput]:
        grouped = {output.item for mode in self.modes for output in mode.outputs}
        return [each for each in self.outputs if each.is_failure and each.item not in grouped]

    def labelled(self, suite: Suite, mode: FailureMode) -> list[TriedOutput]:
        """Give the outputs on which this mode's judge can be tried."""
        read = [output for output in self.outputs if output.annotations]
        return labelled_for(suite, mode, read, grader=mode.name)


_shown: WeakKeyDictionary[Session, ShownModes] = WeakKeyDictionary()


def shown_modes(session: Session, *, may_lag: bool = False) -> ShownModes:
    """Give the modes as they are now. With `may_lag`, they stand still while work goes on."""
    shown = _shown.setdefault(session, ShownModes())
    run = session.run
    if shown.run is run or (may_lag and shown.run and session.busy):
        return shown
    shown.outputs = annotated_outputs(run._cells, all_annotations(session))
    suite = session.editing.suite
    shown.modes = [_with_judge(shown, suite, mode) for mode in _modes_of(shown, run)]
    shown.run = run
    return shown


def _modes_of(shown: ShownModes, run: Run) -> list[FailureMode]:
    """Put each failure into the mode that a person gave, or the last grouping, or else a rule."""
    grouped = shown.grouping.modes if shown.grouping else []
    mode_of = {output.item: mode for mode in grouped for output in mode.outputs}
    descriptions = {fold(name): text for name, text in run.suite.failure_classes.items()}
    descriptions |= {fold(mode.name): mode.description for mode in grouped}
    found = OpenModes()
    failures = [output for output in shown.outputs if output.is_failure]
    for failure in sorted(failures, key=lambda failure: not failure.mode):
        name = failure.mode
        named_by: NamedBy = "person"
        if not name and (mode := mode_of.get(failure.item)):
            name = mode.name
            named_by = "text" if mode.named_by == "text" else "writer"
        elif not name and not failure.note:
            name = run._matrix.failure_class(failure.cell)
            named_by = "text"
        if name and fold(name) not in (fold(NOT_GROUPED), UNCLASSIFIED):
            description = descriptions.get(fold(name), "")
            found.add(name, [failure], description=description, named_by=named_by)
    return most_frequent_first(found.modes)


def _with_judge(shown: ShownModes, suite: Suite, mode: FailureMode) -> FailureMode:
    """Give a mode its judge, whose figures stand only while the labels under them do."""
    judge = shown.judges.get(fold(mode.name))
    if judge is None or judge.criteria is None:
        return replace(mode, judge=judge)
    labels = {each.output.item: each.person_passed for each in shown.labelled(suite, mode)}
    if any(labels.get(each.output.item) != each.person_passed for each in judge.tried):
        judge = judge.untried("ratings have changed since the judge was tested")
    criteria = judge.criteria or ""
    saved = judge_named(suite, mode.name) or judge_with_criteria(suite, criteria)
    is_saved = bool(saved and saved.criteria in (criteria, as_literal(criteria, suite.template)))
    return replace(mode, judge=replace(judge, name=mode.name, is_saved=is_saved))


def stand_in_judge(suite: Suite) -> str:
    """Give the model that a suite with no judge gets as one, as it is typed: its first."""
    for variant in suite.variants.values():
        if variant.model and variant.model.provider not in ("python", "local"):
            return model_text(variant.model)
    return ""


def writer_of(suite: Suite) -> Judge:
    """Give the model that writes and judges. Raises InputError if none can be called."""
    writer = suite.judge or judge_from(stand_in_judge(suite), suite).judge
    if writer is None:
        raise InputError("drafting a judge needs a model. Set the suite's judge in Graders.")
    provider_for(writer.model).check_access()
    return writer
