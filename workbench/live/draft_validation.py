"""What a draft comes to on the suite as it is saved: edits that fit, and problems."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from workbench.core.errors import InputError
from workbench.graders.base import Grader
from workbench.live.baseline import with_baseline_named
from workbench.live.case_validation import with_cases
from workbench.live.disk_changes import disk_lines
from workbench.live.draft import Draft
from workbench.live.grader_form import alike_graders, grader_from, keyed, storable
from workbench.live.messages import on_screen
from workbench.live.problems import Problem
from workbench.live.variant_form import judge_from, judge_text
from workbench.live.variant_validation import edit_columns, resolve_variants
from workbench.suite.changed_variants import entry_name
from workbench.suite.edits import Edits, JudgeEdit, with_judge
from workbench.suite.hashes import described
from workbench.suite.suite import Suite, altered
from workbench.util.values import quote

_judge_problem = partial(Problem, "judge", "", "The judge")


class Resolved(NamedTuple):
    """A draft applied to a suite. An entry with a problem is in neither `edits` nor `suite`."""

    suite: Suite  # in which an edit of a saved variant is a column of its own
    edits: Edits
    graders: dict[str, Grader]  # by key
    problems: list[Problem]
    keys: dict[str, str]  # by column. A key stays when the column is renamed, until Save.
    edit_of: dict[str, str]  # the saved column, by the column of its edit


def resolve(draft: Draft, saved: Suite) -> Resolved:
    """Apply the valid entries of a draft to the saved suite, and list the others' problems."""
    problems: list[Problem] = []  # each step below adds those that it finds
    edits = resolve_variants(draft, saved, problems)
    keys = {variant.name: name for name, variant in edits.kept_variants(saved).items()}
    for key, form in draft.variants.items():
        if form.name in edits.variants:
            keys[form.name] = form.id
            if draft.baseline == key:
                edits = replace(edits, baseline=form.name)
    for name, key in keys.items():
        if key == draft.baseline:
            edits = replace(edits, baseline=name)
    edits = with_baseline_named(edits, saved)
    edits, grader_keys = _with_grading(edits, draft, saved, problems=problems)
    if draft.cases or draft.added:
        edits = with_cases(edits, draft, saved, problems=problems)

    unedited = replace(edits, changed={})
    suite = saved if unedited == Edits() else unedited.applied_to(saved)
    columns = edit_columns(edits, draft, saved)
    if columns:
        is_alone = len({entry_name(variant) for variant in suite.variants.values()}) == 1
        suite = altered(
            suite,
            variants=suite.variants | {column.variant.name: column.variant for column in columns},
            _names_its_baseline=suite._names_its_baseline or is_alone,
        )
    return Resolved(
        suite=suite,
        edits=edits,
        graders=dict(zip(grader_keys, keyed(suite).values(), strict=True)),
        problems=[each._replace(message=on_screen(each.message, saved)) for each in problems],
        keys=keys | {column.variant.name: column.key for column in columns},
        edit_of={column.variant.name: column.saved for column in columns},
    )


def _with_grading(
    edits: Edits, draft: Draft, saved: Suite, problems: list[Problem]
) -> tuple[Edits, list[str]]:
    """Add the draft's judge and graders, and give the graders' keys too."""
    judge = _resolve_judge(draft, saved, problems)
    judged = altered(saved, judge=judge.judge) if judge else saved
    graders = _resolve_graders(draft, judged, problems)
    if described(graders.values()) != described(keyed(saved).values()):
        edits = replace(edits, graders=tuple(graders.values()))
    if judge:
        try:
            with_judge(altered(saved, graders=tuple(graders.values())), judge.judge)
            edits = replace(edits, judge=judge)
        except InputError as error:
            problems.append(_judge_problem(str(error)))
    return edits, list(graders)


def _resolve_judge(draft: Draft, saved: Suite, problems: list[Problem]) -> JudgeEdit | None:
    if draft.judge is None:
        return None
    on_disk = judge_text(saved.judge)
    if draft.judge.was != on_disk:
        changed = f"it was changed on disk to {quote(on_disk or 'none', 60)}."
        lines = disk_lines(draft.judge.was, on_disk)
        problems.append(_judge_problem(changed, is_conflict=True, on_disk=lines))
        return None
    try:
        return judge_from(draft.judge.now, saved)
    except InputError as error:
        problems.append(_judge_problem(str(error), field="model"))
        return None


def _resolve_graders(draft: Draft, saved: Suite, problems: list[Problem]) -> dict[str, Grader]:
    graders = keyed(saved)
    if not draft.graders:
        return graders
    unedited_cases = [
        case for case in saved.cases if not case.retired and not _changes_grading(draft, case.id)
    ]
    for key, form in draft.graders.items():
        about = f"The grader {form.base.get('name') or form.base['type']}"
        problem = partial(Problem, "graders", key, about)
        if not form.is_new and key not in graders:
            gone = "it has been changed or removed on disk since you edited it."
            alike = [
                storable(keyed(saved)[each].spec()) for each in alike_graders(form, draft, saved)
            ]
            lines = disk_lines(form.base, alike[0]) if len(alike) == 1 else ()
            problems.append(problem(gone, is_conflict=True, on_disk=lines))
        elif form.removed:
            del graders[key]
        else:
            base = form.base if form.is_new else graders[key].spec()
            built = grader_from(base, form.typed, saved, cases=unedited_cases)
            if isinstance(built, Grader):
                graders[key] = built
            else:
                problems += [problem(message, field=field) for field, message in built.items()]
    return graders


def _changes_grading(draft: Draft, case_id: str) -> bool:
    edit = draft.cases.get(case_id)
    return edit is not None and (edit.removed or not edit.typed.keys() <= {"tags", "priority"})
