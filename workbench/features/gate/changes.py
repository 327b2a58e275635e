"""What may have changed in a suite since a git commit, and what each change is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.features.gate.commit import Commit, LostFile
from workbench.features.gate.pairing import matching_baseline, other_prompts, require_baseline
from workbench.files.git import commit_of, places_of_refs
from workbench.files.stamps import Stamps, changed_since, stamps_of
from workbench.suite.changed_variants import as_when_saved
from workbench.suite.suite import Suite, altered


class Change(NamedTuple):
    """One of today's variants, and what to compare it with.

    A variant that `runs code` has the keys that it had, but any file may decide its answers. One
    that is `incomparable` may have changed too, and `why` says why it cannot be compared.
    """

    kind: Literal["edited", "runs code", "new", "incomparable", "none"]
    variant: Variant
    before: Variant | None = None
    why: str = ""
    lacks_a_file: bool = False  # the commit does, so nothing in today's suite is at fault


def changes_since(commit: Commit, suite: Suite, named: Sequence[Variant] = ()) -> list[Change]:
    """Return a Change for each `named` variant or, with none named, for each that may differ.

    If none may differ, it gives the last that a commit can hold, with the kind `none`.
    """
    if not commit.has_suite:
        return _changes_in_new_suite(suite, named)
    if named:
        return [_change_of(variant, commit, suite) for variant in named]
    changes = [_change_of(variant, commit, suite) for variant in suite.variants.values()]
    if differing := [change for change in changes if change.kind != "none"]:
        return differing
    comparable = [change for change in changes if change.before]
    return comparable[-1:] or changes[-1:]


def with_changes(suite: Suite, changes: Sequence[Change]) -> Suite:
    """Return the suite with each variant's earlier form beside it, as that variant's baseline."""
    earlier = {change.variant.name: change.before for change in changes if change.before}
    variants: dict[str, Variant] = {}
    for name, variant in suite.variants.items():
        before = earlier.get(name)
        if before and before.name not in suite.variants:
            variants[before.name] = before
        variants[name] = variant
    baselines = {name: earlier.get(name, variant).name for name, variant in variants.items()}
    added = [name for name in variants if name not in suite.variants]
    baseline = added[-1] if added else suite.baseline
    return altered(suite, variants=variants, _baselines=baselines, baseline=baseline)


def _change_of(variant: Variant, commit: Commit, suite: Suite) -> Change:
    try:
        before = commit.earlier_form(as_when_saved(variant), suite)
        before = before or commit.predecessor(variant, suite)
    except InputError as error:
        lacks_a_file = isinstance(error, LostFile)
        return Change("incomparable", variant, why=str(error), lacks_a_file=lacks_a_file)
    if before is None:
        return _change_of_new_variant(variant, commit, suite)
    is_edited = before.version != variant.version
    if variant.recorded is not None and not is_edited and commit.has_same_recordings(variant):
        return Change("none", variant)
    if not before.is_in_git:
        return Change("incomparable", variant, why=_why_not_in_git(variant.name, before))
    if is_edited:
        return Change("edited", variant, before)
    if variant.runs_code:
        return Change("runs code", variant, before)
    return Change("none", variant, before)


def _change_of_new_variant(variant: Variant, commit: Commit, suite: Suite) -> Change:
    """Compare a new variant with today's baseline or, if it is that itself, with the commit's."""
    before = matching_baseline(suite, require_baseline(suite), variant)
    if before.name != variant.name:
        return Change("new", variant, before)
    try:
        before = commit.baseline(variant.place)
    except InputError as error:
        return Change("incomparable", variant, why=f"{variant.name} is new, and {error}")
    if not before.is_in_git:
        why = f"{variant.name} is new, and {_why_not_in_git(before.name, before)}"
        return Change("incomparable", variant, why=why)
    return Change("new", variant, before)


def _changes_in_new_suite(suite: Suite, named: Sequence[Variant]) -> list[Change]:
    """Compare each variant with the baseline, and a lone one with nothing."""
    baseline = require_baseline(suite)
    others = other_prompts(suite, baseline)
    changes = []
    for variant in named or others or suite.variants.values():
        if variant in others:
            changes.append(Change("new", variant, matching_baseline(suite, baseline, variant)))
        else:
            changes.append(Change("new", variant))
    return changes


def _why_not_in_git(name: str, before: Variant) -> str:
    if before.makes_calls:
        return f"{name} is an HTTP app, whose code cannot be run as it was at a commit."
    return f"{name} is a column of recorded answers, so it cannot be run as it was at a commit."


@dataclass(frozen=True)
class PickedCommit:
    """A commit that the live workbench compares with."""

    ref: str
    commit: Commit
    _folder: Path
    _hash: str | None
    _stamps: Stamps  # of where git keeps its refs, when this one was last looked up

    @classmethod
    def of(cls, ref: str, suite: Suite) -> Self:
        commit_hash = commit_of(ref, suite.folder)
        return cls(ref, Commit(ref, suite), suite.folder, _hash=commit_hash, _stamps={})

    def again(self, suite: Suite) -> Self:
        """Return the commit that the ref names now, for a suite that was read again."""
        return self.of(self.ref, suite)

    def has_moved(self) -> bool:
        """Tell whether the ref names another commit now. Git is asked only if any ref has moved."""
        if self._stamps and not changed_since(self._stamps):
            return False
        try:
            stamps = stamps_of(places_of_refs(self._folder))
        except InputError:
            return True
        if commit_of(self.ref, self._folder) != self._hash:
            return True
        self._stamps.update(stamps)
        return False

    def beside(self, suite: Suite) -> Suite:
        """Return the suite with the earlier form of each variant that may have changed since."""
        return with_changes(suite, changes_since(self.commit, suite))
