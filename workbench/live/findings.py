"""What features have found about a session's variants, and what each finding rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from workbench.live.memory import Memory
from workbench.live.state import State
from workbench.results.regressions import GateNotes
from workbench.results.run import Run
from workbench.suite.suite import altered
from workbench.util.values import digest

GATE = "gate"  # the kind of finding whose gate notes are drawn on the matrix


class Gated(NamedTuple):
    """What a gate adds to the matrix, and what it compared each variant with."""

    gate_notes: GateNotes
    baselines: Mapping[str, str]


class KeptResult(NamedTuple):
    """The latest result of a race, a search or a comparison. It stays until it is dismissed."""

    names: Sequence[str]  # of the variants that it is about, as they were then
    value: Any
    versions: Mapping[str, str]  # of those variants, by their columns' keys
    cases: str
    graders: str

    @classmethod
    def of(cls, state: State, names: Sequence[str], value: object) -> "KeptResult":
        keys = state.resolved.keys
        versions = {keys[name]: state.suite.variant(name).version for name in names if name in keys}
        return cls(names, value, versions, cases=state.cases_hash, graders=state.graders_hash)

    def changes_in(self, state: State) -> list[str]:
        """List which of `prompts`, `cases` and `graders` are no longer as they were."""
        variants = state.suite.variants
        versions = {key: variants[name].version for name, key in state.resolved.keys.items()}
        has_changed = {
            "prompts": any(versions.get(key) != old for key, old in self.versions.items()),
            "cases": state.cases_hash != self.cases,
            "graders": state.graders_hash != self.graders,
        }
        return [part for part, changed in has_changed.items() if changed]

    def after_save(self, state: State) -> "KeptResult":
        """Give the result with the keys that its columns have once this state is saved."""
        names = state.names_after_save
        versions: dict[str, str] = {}
        for key, version in self.versions.items():
            name = names.get(key, key)
            # A variant and its edit have one name now, and cannot both be as they were.
            versions[name] = "" if name in versions else version
        return self._replace(versions=versions)


def basis(state: State, run: Run, names: Sequence[str], options: object) -> str:
    """Hash all that a finding about these variants rests on."""
    versions = [state.shown.variants[name].version for name in names]
    cells = [
        (cell.variant, cell.case.id, cell.reply_id, cell.status)
        for cell in run._cells
        if cell.variant in names
    ]
    return digest([names, versions, options, state.grading, sorted(map(str, cells))])


def finding(
    memory: Memory, state: State, run: Run, *, kind: str, names: Sequence[str], options: object
) -> Any:
    """Give the finding that holds for this state and these answers, or None."""
    findings = memory.findings.get(kind)
    if not findings or not names or any(name not in state.shown.variants for name in names):
        return None
    return findings.get(basis(state, run, names, options=options))


def with_verdict(memory: Memory, state: State, run: Run) -> Run:
    """Give a run with the gate's verdict on it, if one still holds."""
    if not memory.gated_variants:
        return run
    question = state.gate_question
    names = memory.gated_variants.get(question, ())
    gated: Gated | None = finding(memory, state, run, kind=GATE, names=names, options=question)
    if gated is None:
        return run
    suite = altered(run.suite, _baselines=gated.baselines)
    return replace(run, suite=suite, _gate_notes=gated.gate_notes)
