"""A first suite around the user's own table, which stays where it is."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.features.init.answers import AnswerForm, form_of
from workbench.features.init.column_names import LIKELY_NAMES
from workbench.features.init.columns import Roles, level_of_cases, roles_in
from workbench.features.init.per_turn import answers_by_turn, graders_by_turn, turns_as_cases
from workbench.features.init.suite_files import suite_text, variant_keys, variants_and_files
from workbench.files.encodings import noting_encodings
from workbench.files.rows import Row
from workbench.files.workbook import WORKBOOK_SUFFIXES
from workbench.suite.cases import KNOWN_FIELDS, misnamed_setting_columns
from workbench.suite.examples import write_suite
from workbench.suite.row_checks import flaw
from workbench.suite.sources import case_rows
from workbench.suite.suite import Suite, build_suite
from workbench.suite.warnings import guessed_encodings
from workbench.suite.weak_graders import weaknesses
from workbench.util.choices import CHOICE_FIELDS
from workbench.util.formatting import counted
from workbench.util.project import project_of
from workbench.util.values import Json, fold, is_blank

_UNGRADED = AnswerForm({}, "no column is known to hold the right answers", "Answer briefly.")
_ROLE_NAMES = {
    "input": "the input",
    "history": "the earlier turns of a conversation",
    "turns": "the user's messages in a conversation",
    "expected": "the expected answer",
    "recorded": "answers that a system already gave",
    "attach": "images or PDFs to attach",
    "choices": "options of a multiple-choice question",
    "context": "context to send with the input",
}


class Hints(NamedTuple):
    """What the user said of the table. The rest is told from the table itself."""

    sheet: str | None = None
    rows: str | None = None
    input: str | None = None
    expected: str | None = None
    recorded: Sequence[str] | None = None
    grader: str | None = None
    encoding: str | None = None


class NewSuite(NamedTuple):
    """A suite that `init` has written, and what it chose. `init --json` prints these fields."""

    files: list[Path]
    columns: dict[str, str]  # each column that is used, and its role
    grader: str | None
    why: str  # why that grader
    notes: list[str]  # the choices, in words
    warnings: list[str]

    @classmethod
    def of_files(cls, files: list[Path]) -> "NewSuite":
        """Describe a suite that took no choices, such as a copy of an example."""
        return cls(files, columns={}, grader=None, why="", notes=[], warnings=[])


class _TableLayout(NamedTuple):
    """How a suite is to read the user's table."""

    path: Path
    source: Json  # the suite's `cases`
    roles: Roles
    columns: dict[str, str]  # the suite's `columns`: each new name, by the table's name
    turn_answers: list[str]  # the field of each turn's answer, if the turns have one each
    set_aside: dict[str, str]  # the renamed columns that have a field's name but not its values


def suite_around(table: Path, folder: Path, hints: Hints) -> NewSuite:
    """Write a suite for a table into `folder`. A fault raises InputError, and leaves no files."""
    layout = _layout_of(table, hints)
    roles = layout.roles
    ungraded = _trial_suite(layout, grading={})
    _refuse_row_problems(ungraded)

    form, graders = _form_and_graders(ungraded.cases, layout, hints.grader)
    if roles.compares_recorded:
        form = form._replace(params={})  # no model is called
    grading: Json = {}
    if hints.grader == "judge":
        grading["judge"] = "local"
    if graders:
        grading["graders"] = graders
    warnings = _warnings(_trial_suite(layout, grading), layout, form, sheet=hints.sheet)

    variants, prompt_files = variants_and_files(
        roles, layout.columns, instruction=form.prompt, cases=ungraded.cases
    )
    keys = {
        "model": None if roles.compares_recorded else "local",
        "cases": _source_seen_from(folder, layout),
        "columns": layout.columns,
        "judge": grading.get("judge"),
    }
    if roles.attach and not table.resolve().is_relative_to(project_of(folder)):
        keys["attach_from"] = [Path(os.path.relpath(table, folder)).parent.as_posix()]
    keys["variants"] = variants
    files = {"suite.yaml": suite_text(keys, graders, form), **prompt_files}
    return NewSuite(
        files=write_suite(folder, files),
        columns=_role_by_column(roles),
        grader=form.grader.get("type"),
        why=form.why,
        notes=_notes(layout, form, case_count=len(ungraded.cases)),
        warnings=warnings,
    )


def _layout_of(table: Path, hints: Hints) -> _TableLayout:
    source: Json = {"file": table}
    if hints.sheet:
        source["sheet"] = hints.sheet
    if hints.encoding:
        source["encoding"] = hints.encoding
    rows = _read_rows(source, hints)
    try:
        _refuse_promptfoo(rows[0])
        level = hints.rows or level_of_cases(rows[0].fields)
        if level:
            source["rows"] = level
            rows = _read_rows(source, hints)
        fields = [row.fields for row in rows]
        roles = roles_in(
            fields,
            table.parent,
            input=hints.input,
            expected=hints.expected,
            recorded=hints.recorded or (),
        )
    except InputError as error:
        if str(table) in str(error):
            raise error from None
        raise InputError(f"{table}: {error}") from None

    by_turn = answers_by_turn(roles, fields)
    present = set(chain.from_iterable(fields))
    if by_turn:
        columns = _renames(replace(roles, expected=None), present) | by_turn
    else:
        columns = _renames(roles, present)
    set_aside = {
        name: f"other_{fold(name)}"
        for name in misnamed_setting_columns(rows)
        if name not in columns
    }
    return _TableLayout(
        path=table,
        source=source,
        roles=roles,
        columns=columns | set_aside,
        turn_answers=list(by_turn.values()),
        set_aside=set_aside,
    )


def _read_rows(source: Json, hints: Hints) -> list[Row]:
    named_columns = [hints.input, hints.expected, *(hints.recorded or ())]
    named = {fold(name) for name in named_columns if name}
    header_names = KNOWN_FIELDS | LIKELY_NAMES | named
    with noting_encodings():  # the suite reports a guess
        rows = list(case_rows(source, {}, Path(), wanted=header_names, place=Place()))
    if not rows:
        raise InputError(f"{source['file']} has no rows under a header. Add some cases.")
    return rows


def _refuse_promptfoo(first: Row) -> None:
    for name in first.fields:
        if name.lower().startswith("__expected") or name == "assert":
            raise InputError(
                f"{name!r} holds promptfoo's assertions. Name this file under `tests:` in your "
                "promptfooconfig.yaml, and run "
                "`workbench import promptfooconfig.yaml --out FOLDER`."
            )


def _renames(roles: Roles, present: set[str]) -> dict[str, str]:
    """Give the suite's `columns`. A path into a column needs a name of its own, too.

    `present` has the names of the table's columns.
    """
    renames = {name: name.rpartition(".")[2] for name in roles.context if name not in present}
    renames |= {name: "file" for name in roles.attach if fold(name) == "input"}
    renames |= {name: name.replace(".", "_") for name in roles.recorded if name not in present}
    if roles.turns and roles.turns not in present:
        renames[roles.turns] = "turns"
    if roles.history and roles.history not in present:
        renames[roles.history] = "messages"
    if len(roles.choices) == 1 and fold(roles.choices[0]) not in CHOICE_FIELDS:
        renames[roles.choices[0]] = "choices"
    for field, column in {"input": roles.input, "expected": roles.expected}.items():
        if not column or fold(column) == field:
            continue
        renames[column] = field
        in_the_way = [name for name in present if fold(name) == field and name not in renames]
        if in_the_way and not fold(column).startswith(f"{field}."):
            renames[in_the_way[0]] = f"other_{field}"
    return renames


def _trial_suite(layout: _TableLayout, grading: Json) -> Suite:
    """Build the suite in memory, to find its faults before anything is written."""
    keys: Json = {"model": "local", "cases": layout.source, "columns": layout.columns}
    if layout.roles.attach:
        keys["attach_from"] = [layout.path.parent]
    return build_suite(keys | grading | {"variants": [variant_keys(layout.roles, layout.columns)]})


def _refuse_row_problems(suite: Suite) -> None:
    variant = suite.variant(suite.baseline)
    problems = []
    for case in suite.cases:
        if problem := flaw(variant, case):
            problems.append(problem)
    if len(problems) > 1:
        raise InputError(f"{problems[0]} There are {len(problems):,} such rows.")
    if problems:
        raise InputError(problems[0])


def _form_and_graders(
    cases: Sequence[Case], layout: _TableLayout, asked_grader: str | None
) -> tuple[AnswerForm, list[Json]]:
    """Give the form of the answers, and the suite's graders."""
    answered = turns_as_cases(cases, layout.turn_answers)
    if not answered:
        answered = [case for case in cases if case.expected is not None]
    if not answered:
        return _UNGRADED, []
    form = form_of(answered, layout.roles.expected or "", asked_grader)
    if layout.turn_answers:
        form = form._replace(params={}, why=f"{form.why}, one for each turn")
        return form, graders_by_turn(form.grader, layout.turn_answers)
    if len(answered) < len(cases) and form.grader["type"] != "judge":
        form = form._replace(grader=form.grader | {"optional": True})
    return form, [form.grader]


def _is_workbook(table: Path) -> bool:
    return table.suffix.lower() in WORKBOOK_SUFFIXES


def _source_seen_from(folder: Path, layout: _TableLayout) -> Json | str:
    """Give `cases` as a suite in `folder` writes it. With no options, that is only the path."""
    file = Path(os.path.relpath(layout.path, folder)).as_posix()
    source = layout.source | {"file": file}
    if not _is_workbook(layout.path):
        source.pop("sheet", None)
    return source if len(source) > 1 else file


def _role_by_column(roles: Roles) -> dict[str, str]:
    by_column = {}
    for role in ("input", "history", "turns", "expected"):
        if column := getattr(roles, role):
            by_column[column] = role
    by_column |= dict.fromkeys(roles.recorded, "recorded")
    by_column |= dict.fromkeys(roles.attach, "attach")
    by_column |= dict.fromkeys(roles.choices, "choices")
    by_column |= dict.fromkeys(roles.context, "context")
    return by_column


def _notes(layout: _TableLayout, form: AnswerForm, case_count: int) -> list[str]:
    roles = layout.roles
    notes = []
    if level := layout.source.get("rows"):
        notes.append(f"The rows are nested: each item under {level} is a case ({case_count:,}).")
    for name, role in _role_by_column(roles).items():
        notes.append(f"The column {name!r} is read as {_ROLE_NAMES[role]}.")
    if roles.history and not roles.expected and form.grader:
        notes.append("The last assistant turn of each row is `expected`, and is not sent.")
    if roles.compares_recorded:
        notes.append("Each column of answers is a variant. The first is the baseline.")
    elif roles.unused:
        notes.append(f"Not sent to the model: {', '.join(roles.unused)}.")
        notes.append(f"To send one, name it in the prompt, as {{{{ {roles.unused[0]} }}}}.")
    if form.grader:
        notes.append(f"The grader is `{form.grader['type']}`, because {form.why}.")
    return notes


def _warnings(suite: Suite, layout: _TableLayout, form: AnswerForm, sheet: str | None) -> list[str]:
    roles = layout.roles
    grader_weaknesses = [weakness.message for weakness in weaknesses(suite)]
    warnings = [*guessed_encodings(suite), *roles.doubts, *_ungraded_warnings(suite.cases, layout)]
    for name in roles.not_found:
        warnings.append(
            f"The column {name!r} names images or PDFs that were not found, so none is attached."
        )
    if form.doubt:
        warnings.append(form.doubt)
    if form.grader.get("type") == "judge":
        warnings.append(
            "The judge is `local`, which is too weak to trust: name your own in suite.yaml."
        )
    if not form.doubt:
        warnings += grader_weaknesses
    for name, new_name in layout.set_aside.items():
        warnings.append(
            f"The column {name!r} has values that a case's `{fold(name)}` cannot have. It is "
            f"kept as {new_name}, which has no effect on a run."
        )
    if sheet and not _is_workbook(layout.path):
        warnings.append(f"--sheet has no effect on {layout.path.name}, which is not a workbook.")
    if roles.attach and not roles.compares_recorded:
        warnings.append(
            "The model `local` reads only text: name another in suite.yaml before you run."
        )
    return warnings


def _ungraded_warnings(cases: Sequence[Case], layout: _TableLayout) -> list[str]:
    """Warn of the cases that expect nothing."""
    answer_fields = ["expected", *layout.turn_answers]
    blank = [case for case in cases if all(is_blank(case.get(name)) for name in answer_fields)]
    if len(blank) == len(cases):
        if any(case.graders for case in cases):
            return []
        warning = (
            "No column is known to hold the expected answers, so nothing is graded. Name one "
            "with --expected (and a new folder with --out), or add `graders`."
        )
        if layout.roles.unused and not layout.roles.expected:
            warning += f" Choose from: {', '.join(layout.roles.unused)}."
        return [warning]
    if blank:
        return [
            f"{counted(len(blank), 'case')} will be ungraded: the expected answer is empty. "
            f"The first is at {blank[0].place}."
        ]
    return []
