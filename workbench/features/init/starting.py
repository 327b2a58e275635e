"""A first suite around the user's own table, which stays where it is."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from workbench.conversations.turns import turns_in
from workbench.core.case import Case
from workbench.core.errors import InputError, Place
from workbench.features.init.answers import Form, form_of
from workbench.features.init.columns import LIKELY_NAMES, Roles, level_of_cases, roles_in
from workbench.features.init.per_turn import answers_by_turn, graders_by_turn, turns_as_cases
from workbench.files.encodings import noting_encodings
from workbench.files.rows import Row
from workbench.files.workbook import WORKBOOK_SUFFIXES
from workbench.files.yaml_text import one_line, to_yaml
from workbench.suite.cases import KNOWN_FIELDS, misfit_fields
from workbench.suite.examples import write_suite
from workbench.suite.row_checks import flaw
from workbench.suite.sources import case_rows
from workbench.suite.suite import Suite, build_suite
from workbench.suite.warnings import guessed_encodings
from workbench.suite.weak_graders import weaknesses
from workbench.util.choices import CHOICE_FIELDS, LETTERED
from workbench.util.formatting import counted
from workbench.util.project import project_of
from workbench.util.values import Json, fold, is_blank

_PROMPT_FILE = "prompts/v1.txt"
_UNGRADED = Form({}, "no column is known to hold the right answers", "Answer briefly.")


class Hints(NamedTuple):
    """What the user said of the table. The rest is told from the table itself."""

    sheet: str | None = None
    rows: str | None = None
    input: str | None = None
    expected: str | None = None
    recorded: str | None = None
    grader: str | None = None
    encoding: str | None = None


class Started(NamedTuple):
    """`columns` has each column that is used, and what for. `notes` is all of it in words."""

    files: list[Path]
    columns: dict[str, str]
    grader: str | None
    why: str
    notes: list[str]
    warnings: list[str]


def suite_around(table: Path, folder: Path, hints: Hints) -> Started:
    """A table with a fault raises InputError, and leaves no files."""
    source: Json = {"file": table} | ({"sheet": hints.sheet} if hints.sheet else {})
    source |= {"encoding": hints.encoding} if hints.encoding else {}
    rows = _rows(source, hints)
    try:
        _refuse_promptfoo(rows[0])
        if level := hints.rows or level_of_cases(rows[0].fields):
            rows = _rows(source := source | {"rows": level}, hints)
        fields = [row.fields for row in rows]
        roles = roles_in(fields, hints.input, hints.expected, hints.recorded, table.parent)
    except InputError as error:
        raise (error if str(table) in str(error) else InputError(f"{table}: {error}")) from None
    by_turn = answers_by_turn(roles, fields)
    renamed = replace(roles, expected=None) if by_turn else roles
    columns = _renames(renamed, {name for row in fields for name in row}) | by_turn
    aside = {name: f"other_{fold(name)}" for name in misfit_fields(rows) if name not in columns}
    columns |= aside
    keys: Json = {"model": "local", "cases": source, "columns": columns}
    keys |= {"attach_from": [table.parent]} if roles.attach else {}
    trial = build_suite(keys | {"variants": [_variant(roles, columns)]})
    _refuse_flaws(trial)
    form, listed = _grading(trial.cases, roles, hints.grader, [*by_turn.values()])
    graders = {"graders": listed} if listed else {}
    keys |= {"judge": "local"} if hints.grader == "judge" else {}
    suite = build_suite(keys | graders | {"variants": [_variant(roles, columns)]})
    weak = [each.message for each in weaknesses(suite) if not form.doubt]
    blank = [
        c for c in suite.cases if all(is_blank(c.get(n)) for n in ("expected", *by_turn.values()))
    ]
    warnings = [*guessed_encodings(suite), *_doubts(roles, form, suite.cases, blank), *weak]
    warnings += [
        f"The column {name!r} has other values than a case's `{fold(name)}` takes, so it is "
        f"kept as {own} and has no effect."
        for name, own in aside.items()
    ]
    if hints.sheet and table.suffix.lower() not in WORKBOOK_SUFFIXES:
        warnings.append(f"--sheet has no effect on {table.name}, which is no workbook.")
        del source["sheet"]
    source["file"] = Path(os.path.relpath(table, folder)).as_posix()
    if keys.pop("attach_from", None) and not table.resolve().is_relative_to(project_of(folder)):
        keys["attach_from"] = [Path(source["file"]).parent.as_posix()]
    if roles.attach:
        warnings.append(
            "The model `local` reads only text: name another in suite.yaml before you run."
        )
    keys["cases"] = source if len(source) > 1 else source["file"]
    variants, files = _variants(roles, columns, form, trial.cases)
    text = _suite_text(keys | {"variants": variants} | graders, form)
    used = _used(roles)
    return Started(
        write_suite(folder, {"suite.yaml": text, **files}),
        used,
        form.grader.get("type"),
        form.why,
        _notes(roles, used, form, source.get("rows"), len(trial.cases)),
        warnings,
    )


def _grading(
    cases: Sequence[Case], roles: Roles, asked: str | None, by_turn: Sequence[str]
) -> tuple[Form, list[Json]]:
    """The form of the answers, and the suite's graders. `by_turn` has a field for each turn."""
    answered = turns_as_cases(cases, by_turn) or [c for c in cases if c.expected is not None]
    if not answered:
        return _UNGRADED, []
    form = form_of(answered, roles.expected or "", asked)
    if by_turn:
        form = form._replace(params={}, why=f"{form.why}, one for each turn")
        return form, graders_by_turn(form.grader, by_turn)
    if len(answered) < len(cases) and form.grader["type"] != "judge":
        form = form._replace(grader=form.grader | {"optional": True})
    return form, [form.grader]


def _rows(source: Json, hints: Hints) -> list[Row]:
    named = {fold(name) for name in (hints.input, hints.expected, hints.recorded) if name}
    with noting_encodings():  # the suite reports a guess
        rows = list(case_rows(source, {}, Path(), KNOWN_FIELDS | LIKELY_NAMES | named, Place()))
    if not rows:
        raise InputError(f"{source['file']} has no rows under a header. Add some cases.")
    return rows


def _refuse_promptfoo(first: Row) -> None:
    own = [n for n in first.fields if n.lower().startswith("__expected") or n == "assert"]
    if own:
        raise InputError(
            f"{own[0]!r} holds promptfoo's assertions. Name this file under `tests:` in your "
            "promptfooconfig.yaml, and run `workbench import promptfooconfig.yaml --out FOLDER`."
        )


def _refuse_flaws(suite: Suite) -> None:
    variant = suite.variant(suite.baseline)
    if flaws := [problem for case in suite.cases if (problem := flaw(variant, case))]:
        more = f" There are {len(flaws):,} such rows." if len(flaws) > 1 else ""
        raise InputError(flaws[0] + more)


def _renames(roles: Roles, present: set[str]) -> dict[str, str]:
    """The suite's `columns`. A path into a column needs a name of its own, too."""
    names = {name: name.rpartition(".")[2] for name in roles.context if name not in present}
    names |= {name: "file" for name in roles.attach if fold(name) == "input"}
    if roles.turns and roles.turns not in present:
        names[roles.turns] = "turns"
    if roles.history and roles.history not in present:
        names[roles.history] = "messages"
    if len(roles.choices) == 1 and fold(roles.choices[0]) not in CHOICE_FIELDS:
        names[roles.choices[0]] = "choices"
    for theirs, ours in ((roles.input, "input"), (roles.expected, "expected")):
        if theirs and fold(theirs) != ours:
            names[theirs] = ours
            in_the_way = next((n for n in present if fold(n) == ours and n not in names), None)
            if in_the_way and not fold(theirs).startswith(f"{ours}."):
                names[in_the_way] = f"other_{ours}"
    return names


def _variant(roles: Roles, columns: dict[str, str]) -> Json:
    """The keys that send a case: its conversation, or its input with whatever goes with that."""
    keys: Json = {"history": columns.get(roles.history, roles.history)} if roles.history else {}
    keys |= {"turns": columns.get(roles.turns, roles.turns)} if roles.turns else {}
    keys |= {"attach": [columns.get(name, name) for name in roles.attach]} if roles.attach else {}
    parts = [columns.get(name, name) for name in roles.context]
    parts = [f"{name[:1].upper()}{name[1:]}: {{{{ {name} }}}}" for name in parts]
    if roles.input and (parts or roles.choices):
        label = roles.input.rpartition(".")[2]
        parts.append(f"{label[:1].upper()}{label[1:]}: " * bool(parts) + "{{ input }}")
        keys["user"] = "\n\n".join(parts + [f"{{{{ {LETTERED} }}}}"] * bool(roles.choices))
    return keys


def _variants(
    roles: Roles, columns: dict[str, str], form: Form, cases: Sequence[Case]
) -> tuple[Any, dict[str, str]]:
    """The suite's `variants`, and its prompt file. A folder of versions serves where it can."""
    first: Json = dict(_variant(roles, columns))
    prompt = "\n\n".join(filter(None, [first.pop("user", ""), form.prompt]))
    files = {_PROMPT_FILE: prompt + "\n"}
    if _has_own_system(first.get("history"), cases) and not roles.input:
        files = {}
    else:
        first["file"] = _PROMPT_FILE
    if roles.recorded:
        return {"recorded": {"recorded": roles.recorded}, "v1": first}, files
    return {"v1": first} if roles.history or roles.turns or roles.attach else "prompts", files


def _has_own_system(history: str | None, cases: Sequence[Case]) -> bool:
    return history is not None and all(
        any(turn.role == "system" for turn in turns_in(case.get(history))) for case in cases
    )


def _suite_text(keys: Json, form: Form) -> str:
    graders = keys.pop("graders", None)
    text = to_yaml({"version": 1} | {key: value for key, value in keys.items() if value})
    text = text.replace("local\n", "local  # small and weak; name your own for real work\n", 1)
    if not form.params:
        return text + (to_yaml({"graders": graders}) if graders else "")
    labels = one_line(form.grader["labels"])
    options = "".join(f"    {key}: {one_line(value)}\n" for key, value in form.grader.items())
    return (
        f"{text}graders:\n  - {options.lstrip().replace(labels, f'&labels {labels}')}"
        "# The schema holds the model to those labels. Without it, the model may answer freely.\n"
        f"params:\n  schema: {one_line(form.params['schema']).replace(labels, '*labels')}\n"
    )


def _used(roles: Roles) -> dict[str, str]:
    single = ("input", "history", "turns", "expected", "recorded")
    used = {getattr(roles, role): role for role in single if getattr(roles, role)}
    used |= dict.fromkeys(roles.attach, "attach")
    return used | dict.fromkeys(roles.choices, "choices") | dict.fromkeys(roles.context, "context")


def _notes(
    roles: Roles, used: dict[str, str], form: Form, level: str | None, cases: int
) -> list[str]:
    notes = [f"The rows are nested: each item under {level} is a case ({cases:,})."] * bool(level)
    notes += [f"The column {name!r} is taken as `{role}`." for name, role in used.items()]
    if roles.history and not roles.expected and form.grader:
        notes.append("The last assistant turn of each row is `expected`, and is not sent.")
    if roles.unused:
        notes.append(f"Not sent to the model: {', '.join(roles.unused)}.")
        notes.append(f"To send one, name it in the prompt, as {{{{ {roles.unused[0]} }}}}.")
    if form.grader:
        notes.append(f"The grader is `{form.grader['type']}`, because {form.why}.")
    return notes


def _doubts(roles: Roles, form: Form, cases: Sequence[Case], blank: list[Case]) -> Iterator[str]:
    """`blank` has the cases that expect nothing."""
    yield from roles.doubts
    if len(blank) == len(cases):
        if not any(case.graders for case in cases):
            choices = f" Choose from: {', '.join(roles.unsure)}." if roles.unsure else ""
            yield (
                "No column is known to hold the expected answers, so nothing is graded. Name one "
                f"with --expected (and a new folder with --out), or add `graders`.{choices}"
            )
    elif blank:
        yield (
            f"Nothing is expected of {counted(len(blank), 'case')}, left ungraded. "
            f"The first is at {blank[0].place}."
        )
    for name in roles.not_found:
        yield f"The column {name!r} names images or PDFs that are not there, so none is attached."
    if form.doubt:
        yield form.doubt
    if form.grader.get("type") == "judge":
        yield "The judge is `local`, which is too weak to trust: name your own in suite.yaml."
