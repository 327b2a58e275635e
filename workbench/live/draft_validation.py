"""What a draft comes to on the suite as it is saved: edits that fit, and problems."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.core.case import Case, with_fields
from workbench.core.errors import InputError, Place
from workbench.files.tables import parse_json
from workbench.graders.base import Grader
from workbench.live.draft import CaseEdit, Draft
from workbench.live.grader_form import grader_from, keyed
from workbench.live.variant_form import variant_from
from workbench.suite.case_names import title
from workbench.suite.edits import Copy, Edits
from workbench.suite.graders import graders_for
from workbench.suite.hashes import described
from workbench.suite.suite import Suite, altered
from workbench.util.values import as_text, quote

Part = Literal["variants", "graders", "cases", "added", "draft"]


class Problem(NamedTuple):
    """Why an entry of a draft cannot be used. It blocks Run and Save."""

    part: Part
    key: str
    field: str
    message: str
    about: str  # the entry, in words
    is_conflict: bool = False  # with a change on disk, which the entry could overrule

    def __str__(self) -> str:
        return f"{self.about}{f', {self.field}' if self.field else ''}: {self.message}"


class Resolved(NamedTuple):
    """An entry with a problem has no part in the `edits`, or in the `suite` that has them."""

    suite: Suite
    edits: Edits
    graders: dict[str, Grader]  # by key
    problems: list[Problem]


def resolve(draft: Draft, saved: Suite) -> Resolved:
    problems: list[Problem] = []
    graders = _graders(draft, saved, problems)
    is_edited = described(graders.values()) != described(keyed(saved).values())
    edits = Edits(graders=tuple(graders.values()) if is_edited else None)
    edits = replace(edits, variants=_variants(draft, saved, problems))
    edits = replace(
        edits,
        baseline=draft.baseline if draft.baseline in {*saved.variants, *edits.variants} else None,
    )
    edits = _with_cases(edits, draft, saved, problems)
    return Resolved(
        edits.applied_to(saved) if edits != Edits() else saved, edits, graders, problems
    )


def _graders(draft: Draft, saved: Suite, problems: list[Problem]) -> dict[str, Grader]:
    graders = keyed(saved)
    cases = (
        [c for c in saved.cases if not c.retired and c.id not in draft.cases]
        if draft.graders
        else []
    )
    for key, form in draft.graders.items():
        about = f"The grader {form.base.get('name') or form.base['type']}"
        if not form.is_new and key not in graders:
            gone = "it has been changed or removed on disk since you edited it."
            problems.append(Problem("graders", key, "", gone, about, not form.removed))
        elif form.removed:
            del graders[key]
        else:
            base = form.base if form.is_new else graders[key].spec()
            if isinstance(built := grader_from(base, form.typed, saved, cases), Grader):
                graders[key] = built
            else:
                problems += [Problem("graders", key, *each, about) for each in built.items()]
    return graders


def _variants(draft: Draft, saved: Suite, problems: list[Problem]) -> dict[str, Copy]:
    copies = {}
    for name, form in draft.variants.items():
        source = saved.variants.get(form.source)
        if source is None or source.recorded is not None:
            gone = f"it was made from {form.source}, which is gone from the suite."
            problems.append(Problem("variants", name, "", gone, name, heir(saved) is not None))
        elif isinstance(built := variant_from(form.fields, source, name, saved), Copy):
            copies[name] = built
        else:
            problems += [Problem("variants", name, *each, name) for each in built.items()]
    return copies


def heir(saved: Suite) -> str | None:
    """The variant that takes the place of a draft's lost source."""
    return next((n for n, v in reversed(saved.variants.items()) if v.recorded is None), None)


def _with_cases(edits: Edits, draft: Draft, saved: Suite, problems: list[Problem]) -> Edits:
    if not (draft.cases or draft.added):
        return edits
    known, suite = {case.id: case for case in saved.cases}, edits.applied_to(saved)
    expected, added = {}, []
    for case_id, edit in draft.cases.items():
        about, case = f"The case {quote(edit.title, 40)}", known.get(case_id)
        if conflict := _conflict(edit, case, saved):
            problems.append(Problem("cases", case_id, "", conflict[0], about, conflict[1]))
        elif case and edit.expected is not None:
            try:
                value = _expected(edit.expected, case)
                graders_for(with_fields(case, expected=value), suite)
                expected[case_id] = value
            except InputError as error:
                problems.append(Problem("cases", case_id, "expected", str(error), about))
    in_trouble = {problem.key for problem in problems if problem.part == "cases"}
    removed = {c for c, edit in draft.cases.items() if edit.expected is None} - in_trouble
    for case_id, fields in draft.added.items():
        try:
            if case_id in known:
                raise InputError("another case has this id.")
            alone = Edits(cases=(fields,)).applied_to(altered(suite, cases=()))
            graders_for(alone.cases[0], suite)
            added.append(fields)
        except InputError as error:
            problems.append(Problem("added", case_id, "", str(error), f"The new case {case_id}"))
    return replace(edits, expected=expected, cases=tuple(added), removed=frozenset(removed))


def _conflict(edit: CaseEdit, case: Case | None, saved: Suite) -> tuple[str, bool] | None:
    if case is None:
        if (other := in_its_place(edit, saved)) is None:
            return "it is gone from the suite.", False
        return f"it has changed on disk, and its row now has {quote(title(other), 40)}.", True
    if title(case)[:200] != edit.title:
        return f"it has changed on disk, to {quote(title(case), 40)}.", True
    if (now := as_text(case.expected)) not in (edit.was, edit.expected):
        return f"its expected value has become {quote(now, 40)} on disk.", True
    return None


def in_its_place(edit: CaseEdit, saved: Suite) -> Case | None:
    return next((case for case in saved.cases if place_of(case) == edit.place), None)


def place_of(case: Case) -> str:
    return str(case.place._replace(file=Path(case.place.file).name))


def _expected(text: str, case: Case) -> object:
    return parse_json(text, Place()) if isinstance(case.expected, list | dict) else text
