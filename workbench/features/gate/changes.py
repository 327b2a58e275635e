"""What may have changed in a suite since a git commit, and what each change is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from workbench.core.errors import InputError
from workbench.core.variant import Variant
from workbench.features.gate.commit import Commit, LostFile
from workbench.features.gate.pairing import like_baseline, prompt_of, sure_baseline
from workbench.suite.suite import Suite, altered


class Change(NamedTuple):
    """One of today's variants, and what to compare it with.

    A variant that `runs code` has the keys that it had, but any file may decide its answers. One
    that is `unseen` may have changed too, and `why` says why it cannot be compared.
    """

    kind: Literal["edited", "runs code", "new", "unseen", "none"]
    now: Variant
    before: Variant | None = None
    why: str = ""
    lacks_a_file: bool = False  # of the commit, so nothing in today's suite is at fault


def changes_since(commit: Commit, suite: Suite, named: Sequence[Variant] = ()) -> list[Change]:
    """For each variant that may differ from the commit, or else for the `named` ones.

    If none may differ, it gives the last that a commit can hold, with the kind `none`.
    """
    if not commit.has_suite:
        return _of_new_suite(suite, named)
    changes = [_change(commit, suite, now) for now in named or suite.variants.values()]
    if named:
        return changes
    if some := [change for change in changes if change.kind != "none"]:
        return some
    return [change for change in changes if change.before][-1:] or changes[-1:]


def with_changes(suite: Suite, changes: Sequence[Change]) -> Suite:
    """The suite with each old self beside its variant, and each variant marked against its own."""
    variants: dict[str, Variant] = {}
    before = {change.now.name: change.before for change in changes if change.before}
    for name, variant in suite.variants.items():
        if (old := before.get(name)) and old.name not in suite.variants:
            variants[old.name] = old
        variants[name] = variant
    baselines = {name: before.get(name, variant).name for name, variant in variants.items()}
    last = [suite.baseline, *(name for name in variants if name not in suite.variants)]
    return altered(suite, variants=variants, _baselines=baselines, baseline=last[-1])


def _change(commit: Commit, suite: Suite, now: Variant) -> Change:
    try:
        then = commit.old_self(now, suite) or commit.forerunner(now, suite)
    except InputError as error:
        return Change("unseen", now, why=str(error), lacks_a_file=isinstance(error, LostFile))
    if then is None:
        return _of_new_variant(commit, suite, now)
    is_edited = then.version != now.version
    if now.recorded is not None and not is_edited and commit.has_same_recordings(now):
        return Change("none", now)
    if not then.is_in_git:
        return Change("unseen", now, why=_not_in_git(now.name, then))
    if is_edited:
        return Change("edited", now, then)
    return Change("runs code" if now.runs_code else "none", now, then)


def _of_new_variant(commit: Commit, suite: Suite, now: Variant) -> Change:
    """It is held against today's baseline or, if it is that itself, against the commit's."""
    before = like_baseline(suite, sure_baseline(suite), now)
    if before.name != now.name:
        return Change("new", now, before)
    try:
        before = commit.baseline(now.place)
    except InputError as error:
        return Change("unseen", now, why=f"{now.name} is new, and {error}")
    if not before.is_in_git:
        return Change(
            "unseen", now, why=f"{now.name} is new, and {_not_in_git(before.name, before)}"
        )
    return Change("new", now, before)


def _of_new_suite(suite: Suite, named: Sequence[Variant]) -> list[Change]:
    """Each variant is held against the baseline, and a lone one against nothing."""
    baseline = sure_baseline(suite)
    others = [each for each in suite.variants.values() if prompt_of(each) != prompt_of(baseline)]
    return [
        Change("new", now, like_baseline(suite, baseline, now) if now in others else None)
        for now in named or others or suite.variants.values()
    ]


def _not_in_git(name: str, then: Variant) -> str:
    what = "an HTTP app, whose code" if then.makes_calls else "recorded, and what made its outputs"
    return f"{name} is {what} cannot be run as it was at a commit."


@dataclass(frozen=True)
class PickedCommit:
    """A commit that the live workbench compares with."""

    ref: str
    commit: Commit

    @classmethod
    def of(cls, ref: str, suite: Suite) -> Self:
        return cls(ref, Commit(ref, suite))

    def beside(self, suite: Suite) -> Suite:
        """The suite, with the old self of each variant that may have changed since."""
        return with_changes(suite, changes_since(self.commit, suite))
