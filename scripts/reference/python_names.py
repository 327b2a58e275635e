"""What the Python page covers, in order: the public functions and classes, and their members."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import workbench
from scripts.reference.docstrings import Doc, doc_of
from workbench import plugin, runtime
from workbench.core.transcript import Transcript
from workbench.core.variant import Variant
from workbench.features.analyze.mode_judge import ModeJudge
from workbench.features.analyze.modes import FailureMode
from workbench.features.gate.verdict import GateComparison
from workbench.features.lint.checks import Finding
from workbench.features.review.judge_agreement import JudgeAgreement
from workbench.results.lead import Lead
from workbench.runtime.log import Call

# The classes that users construct. The constructors of the others are private.
_CONSTRUCTED = {
    *("Suite", "Workbench", "Review", "Log", "Store", "Grade", "Reply"),
    *("runtime.Log", "TransientError", "Throttled"),
}

# These classes also have members for the package's own use, with no underscore. The page shows
# only the members named here, since it promises that all it shows will keep working.
PARTLY_PUBLIC = {
    "Attempt": "answer reply case history transcript",
    "CallError": "",
    "Case": "id name input expected tags priority split retired threshold fields get",
    "Grader": "grade",
    "Provider": "complete open close check_access check_params deterministic "
    "model routing remote takes_files reusable",
    "Reply": "text output reasoning thinking finish tool_calls shown model input_tokens "
    "cached_tokens output_tokens reasoning_tokens latency_ms cost batched raw",
    "Request": "model messages params message_dicts",
    "Transcript": "messages tool_calls output data reply first_token_ms",
    "ValueGrader": "",
    "Variant": "name system messages history user model params extract recorded config version",
}


@dataclass(frozen=True)
class Entry:
    """A function or a class. `prefix` is what a user writes before its name."""

    name: str
    thing: Any
    prefix: str = ""

    @property
    def is_class(self) -> bool:
        return inspect.isclass(self.thing)

    @property
    def heading(self) -> str:
        return f"class {self.name}" if self.is_class else self.name

    @property
    def is_called(self) -> bool:
        """Whether users call it themselves."""
        return not self.is_class or self.name in _CONSTRUCTED

    @cached_property
    def doc(self) -> Doc:
        """Its docstring. That of a class gains the arguments in the docstring of `__init__`."""
        doc = doc_of(self.thing)
        if self.is_class and inspect.isfunction(self.thing.__init__):
            return replace(doc, args=doc_of(self.thing.__init__).args | doc.args)
        return doc

    @cached_property
    def members(self) -> dict[str, Any]:
        """Its public methods and properties, but for those shown with a base class."""
        if not self.is_class:
            return {}
        found: dict[str, Any] = {}
        for owner in self.own_classes():
            for name, member in vars(owner).items():
                if self.is_public(name) and (is_property(member) or inspect.isroutine(member)):
                    found.setdefault(name, getattr(self.thing, name))
        return found

    def own_classes(self) -> list[type]:
        """Give the class, and those of its bases in the package that have no entry."""
        listed = [entry.thing for entry in ENTRIES]
        bases = [base for base in self.thing.__mro__[1:] if base not in listed]
        return [self.thing, *(base for base in bases if base.__module__.startswith("workbench."))]

    def is_public(self, member: str) -> bool:
        if self.name in PARTLY_PUBLIC:
            return member in PARTLY_PUBLIC[self.name].split()
        return not member.startswith("_")


def is_property(member: object) -> bool:
    return isinstance(member, property | cached_property)


def _top(names: str) -> list[Entry]:
    return [Entry(name, getattr(workbench, name), "wb.") for name in names.split()]


def _given(*classes: type) -> list[Entry]:
    """Make the entries of classes that users get from a function, and that `wb` does not name."""
    return [Entry(each.__name__, each) for each in classes]


def _of_plugin(names: str) -> list[Entry]:
    return [Entry(name, getattr(plugin, name)) for name in names.split()]


def _of_runtime(names: str) -> list[Entry]:
    return [Entry(f"runtime.{name}", getattr(runtime, name)) for name in names.split()]


SECTIONS = {
    "Suites": [
        *_top("load example Suite Case"),
        *_given(Variant),
        *_top("lint Findings"),
        *_given(Finding),
    ],
    "Runs": [
        *_top("run arun load_run Run"),
        *_given(Lead, Transcript),
        *_top("Reply Grade Workbench history History Store"),
    ],
    "Costs": _top("estimate Estimate monthly_cost"),
    "Gating a change": [
        *_top("gate assert_gate accept_baseline Gate"),
        *_given(GateComparison),
        *_top("blame Blame"),
    ],
    "Improving a prompt or a suite": _top("race Race improve Improvement coverage Coverage grow"),
    "Judges and ratings": [
        *_top("compare Comparison calibrate Calibration Review agreement Agreement"),
        *_given(JudgeAgreement),
    ],
    "Failure modes": [*_top("analyze Analysis"), *_given(FailureMode, ModeJudge)],
    "Production": [
        *_top("export Exported Log"),
        *_given(Call),
        *_top("read_traces mine Mined assign rollout Advice"),
    ],
    "Errors": _top("WorkbenchError InputError StoreError IncompleteError"),
    "workbench.runtime": [*_of_runtime("load"), *_given(runtime.Prompt), *_of_runtime("Log")],
    "workbench.plugin": _of_plugin(
        "Grader ValueGrader Attempt CannotGrade "
        "Provider Request CallError TransientError Throttled Refused"
    ),
}
ENTRIES = [entry for entries in SECTIONS.values() for entry in entries]
