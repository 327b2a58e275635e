"""What `--variant`, `--tag` and `--case` choose among several suites."""

from collections.abc import Callable

from workbench.core.errors import InputError, suggest
from workbench.results.projects.outcome import SuiteOutcome
from workbench.results.projects.project import Project
from workbench.suite.suite import Suite
from workbench.util.formatting import listed
from workbench.util.values import Json, fold

_NAMES_IN: dict[str, Callable[[Suite], set[str]]] = {
    "variants": lambda suite: set(suite.variants),
    "tags": lambda suite: {fold(tag) for case in suite.cases for tag in case.tags},
    "cases": lambda suite: {case.id for case in suite.cases},
}


def check_part(project: Project, part: Json) -> None:
    """Raise InputError for a variant, a tag or a case that no suite has."""
    if len(project.suites) < len(project.files):  # a broken suite may have it
        return
    for kind, names_in in _NAMES_IN.items():
        known = {name for suite in project.suites.values() for name in names_in(suite)}
        for name in _asked(part, kind):
            if name not in known:
                hint = suggest(name, sorted(known))
                raise InputError(f"no suite has the {kind[:-1]} {name!r}. {hint}")
    if all(isinstance(part_for(suite, part), SuiteOutcome) for suite in project.suites.values()):
        raise InputError(
            "no suite matches all of --variant, --tag, --case and --split together. Leave one out."
        )


def part_for(suite: Suite, part: Json) -> Json | SuiteOutcome:
    """Keep the names that this suite has. If a flag names nothing of it, the suite is skipped."""
    own = dict(part)
    own["split"] = part["split"] or "dev"
    for kind, names_in in _NAMES_IN.items():
        if asked := _asked(part, kind):
            known = names_in(suite)
            own[kind] = [name for name in asked if name in known]
            if not own[kind]:
                return _skipped(f"It lacks the {kind[:-1]} {listed(asked)}.")
    if part.get("split") == "holdout" and all(case.split == "dev" for case in suite.cases):
        return _skipped("It has no holdout.")
    return own


def _asked(part: Json, kind: str) -> list[str]:
    names = part.get(kind) or []
    return [fold(name) if kind == "tags" else name for name in names]


def _skipped(why: str) -> SuiteOutcome:
    return SuiteOutcome("skipped", why, {"skipped": why, "calls": 0, "cost": 0.0})
