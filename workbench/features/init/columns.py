"""Which columns of a table are the question, what goes with it, and the right answer."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.conversations.turns import is_conversation
from workbench.core.attach import paths_in
from workbench.core.case import DESCRIPTIVE
from workbench.core.errors import InputError, suggest
from workbench.features.init import column_names
from workbench.features.init.column_names import squeezed
from workbench.files.nesting import ABSENT, lists_of_rows, value_at
from workbench.util.choices import CHOICE_FIELDS, choice_fields, choices_of
from workbench.util.values import Json, as_text, data_in, fold, is_blank

Fields = Mapping[str, Any]

# A data URL, a path or a web address of an image or a PDF.
_FILE = re.compile(
    r"data:(image/|application/pdf).*|[^\n?!]*\.(png|jpe?g|gif|webp|pdf)(\?\S*)?", re.S | re.I
)
_EARLIER_TURNS = re.compile("history|messages|conversation|chat|context|turns|dialog", re.I)
_PART_OF_INPUTS = re.compile(r"inputs?[._].")  # as in inputs.topic
_PART_OF_OUTPUTS = re.compile(r"(reference_?)?outputs?[._].")  # as in outputs.summary


@dataclass
class Roles:
    """What each column of a table is for. Each name is a column, or a dotted path into one."""

    input: str | None = None
    history: str | None = None
    turns: str | None = None
    expected: str | None = None
    recorded: list[str] = field(default_factory=list)
    attach: list[str] = field(default_factory=list)
    not_found: list[str] = field(default_factory=list)  # columns that name files that are not there
    choices: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # each names two readings, and a flag

    @property
    def compares_recorded(self) -> bool:
        """Whether the table has several systems' answers, so that the suite needs no prompt."""
        return len(self.recorded) > 1


def level_of_cases(fields: Fields) -> str | None:
    """Give the path of the nested list whose items are the questions, if the row is not one."""
    plain_columns = [name for name, value in fields.items() if not isinstance(value, list)]
    row_has_input = _has_input(plain_columns)
    if row_has_input and _has_expected(plain_columns):
        return None
    levels = []
    for name in lists_of_rows(fields):
        if is_conversation(fields[name]):
            continue
        first_item = fields[name][0]
        if deeper := level_of_cases(first_item):
            levels.append(f"{name}.{deeper}")
        elif _is_question(first_item, row_has_input):
            levels.append(name)
    if len(levels) > 1:
        raise InputError(
            f"its rows hold questions under {' and under '.join(levels)}. Pick a level with --rows."
        )
    return levels[0] if levels else None


def _is_question(item: Fields, row_has_input: bool) -> bool:
    """Tell whether an item of a nested list is a case. A `text` with no answer is not enough."""
    if _has_expected(item):
        return _has_input(item)
    return not row_has_input and _has_input(name for name in item if squeezed(name) != "text")


def _is_input(name: str) -> bool:
    return squeezed(name) in column_names.INPUT


def _has_input(names: Iterable[str]) -> bool:
    return any(_is_input(name) for name in names)


def _has_expected(names: Iterable[str]) -> bool:
    return any(squeezed(name) in column_names.EXPECTED for name in names)


def roles_in(
    rows: Sequence[Fields],
    folder: Path,
    *,
    input: str | None,
    expected: str | None,
    recorded: Sequence[str],
) -> Roles:
    """Work out what each column is for.

    `folder` is the table's. `input`, `expected` and `recorded` are the columns that the user named.
    """
    sample = _sample_row(rows)
    named = Roles()
    if input:
        named.input = _column_named(input, rows, sample)
    if expected:
        named.expected = _column_named(expected, rows, sample)
    recorded_columns = [_column_named(name, rows, sample) for name in recorded if name]
    named.recorded = list(dict.fromkeys(recorded_columns))
    return _RoleFinder(rows, sample, named).find(folder)


class _RoleFinder:
    """Gives out roles one at a time, each to a column that is still free."""

    def __init__(self, rows: Sequence[Fields], sample: Fields, named: Roles) -> None:
        self._rows = rows
        self._sample = sample
        self._roles = named
        taken = (named.input, named.expected, *named.recorded)
        self._free = {name: value for name, value in _opened(sample).items() if name not in taken}

    def find(self, folder: Path) -> Roles:
        roles = self._roles
        self._find_user_turns()
        self._find_attachments(folder)
        self._find_history()
        roles.choices = _choice_columns(self._free)
        self._remove(roles.choices)
        self._find_expected()
        if not roles.turns:
            roles.input = roles.input or self._take(column_names.INPUT)
        self._find_recorded()
        if not roles.turns:
            roles.context = [name for name in self._free if _is_context(name)]
        used = (roles.expected, *roles.context)
        roles.unused = [
            name for name in self._free if name not in used and fold(name) not in DESCRIPTIVE
        ]
        if not (roles.input or roles.history or roles.turns):
            self._guess_input()
        if roles.expected is not None:
            roles.expected = _path_to_answer(roles.expected, self._sample)
        return roles

    def _take(self, likely_names: Sequence[str]) -> str | None:
        """Take the free column with the likeliest of these names."""
        name = _likeliest_column(self._free, likely_names)
        self._remove([name or ""])
        return name

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            self._free.pop(name, None)

    def _find_user_turns(self) -> None:
        if self._roles.input:
            columns = [self._roles.input]
        elif _has_input(self._free):
            return
        else:
            columns = list(self._free)
        for name in columns:
            if _lists_user_turns(self._rows, name):
                self._roles.turns = name
                self._roles.input = None
                self._remove([name])
                return

    def _find_attachments(self, folder: Path) -> None:
        roles = self._roles
        columns = list(self._free)
        if roles.input:
            columns.append(roles.input)
        for name in columns:
            files = _files_under(self._rows, name)
            if any(_is_there(file, folder) for file in files):
                roles.attach.append(name)
            elif files:
                roles.not_found.append(name)
        if roles.input in roles.attach:
            roles.input = None
        self._remove(roles.attach)

    def _find_history(self) -> None:
        roles = self._roles
        conversations = [name for name, value in self._free.items() if is_conversation(value)]
        if roles.input or _has_input(name for name in self._free if name not in conversations):
            # Next to an input, a conversation is the history only if its name says so.
            conversations = [
                name for name in conversations if _EARLIER_TURNS.search(name) or _is_input(name)
            ]
        if conversations and not roles.turns:
            roles.history = conversations[0]
        if roles.input and is_conversation(value_at(self._sample, roles.input)):
            roles.history = roles.input
            roles.input = None
        self._remove([roles.history or ""])

    def _find_expected(self) -> None:
        roles = self._roles
        if roles.expected:
            return
        outputs = [name for name in self._free if _PART_OF_OUTPUTS.match(fold(name))]
        roles.expected = self._take(column_names.EXPECTED)
        if not roles.expected and len(outputs) == 1:
            roles.expected = outputs[0]
        if roles.expected or roles.turns:
            return
        roles.expected = self._take(column_names.EXPECTED_IF_NO_OTHER)
        if roles.expected and squeezed(roles.expected) in column_names.RECORDED:
            roles.doubts.append(
                f"The column {roles.expected!r} is taken as the right answers. If it holds what a "
                f"model said, use --recorded {shlex.quote(roles.expected)}."
            )

    def _find_recorded(self) -> None:
        roles = self._roles
        if roles.recorded:
            return
        column = self._take(column_names.RECORDED)
        if not column:
            return
        roles.recorded = [column]
        if not roles.expected:
            roles.doubts.append(
                f"The column {column!r} is taken as what a model said. If it holds the "
                f"right answers, use --expected {shlex.quote(column)}."
            )

    def _guess_input(self) -> None:
        """Choose an input when no column has the name of one."""
        roles = self._roles
        if roles.context:
            roles.input = roles.context.pop()
            return
        if roles.attach:  # the files are all that is sent
            return
        if not roles.unused:
            raise InputError("no column looks like an input. Name one with --input.")
        texts = [
            name for name in roles.unused if not isinstance(data_in(self._free[name]), list | dict)
        ]
        roles.input = max(texts or roles.unused, key=lambda name: _total_length(self._rows, name))
        roles.unused.remove(roles.input)
        if roles.unused:
            roles.doubts.append(
                f"The column {roles.input!r} is taken as the input only because it is the "
                f"longest. To send another, such as {roles.unused[0]!r}, name it with --input."
            )


def _sample_row(rows: Sequence[Fields]) -> Json:
    """Make a row that has each column's first value that is not empty."""
    sample: Json = {}
    for row in rows:
        for name, value in row.items():
            if is_blank(sample.get(name)) or sample[name] == []:
                sample[name] = value
    return sample


def _likeliest_column(columns: Fields, likely_names: Sequence[str]) -> str | None:
    for likely in likely_names:
        for name in columns:
            if squeezed(name) == likely:
                return name
    return None


def _is_context(name: str) -> bool:
    return bool(_PART_OF_INPUTS.match(fold(name))) or squeezed(name) in column_names.CONTEXT


def _lists_user_turns(rows: Sequence[Fields], name: str) -> bool:
    """Tell whether a column lists what the user says in a conversation, turn by turn."""
    if squeezed(name) not in column_names.USER_TURNS:
        return False
    may_have_a_turn_a_line = "turns" in squeezed(name)
    scripts = []
    for row in rows[:1000]:
        script = data_in(value_at(row, name))
        if script is ABSENT or is_blank(script):
            continue
        if may_have_a_turn_a_line and isinstance(script, str):
            script = script.splitlines()
        if not isinstance(script, list) or not all(map(_is_user_turn, script)):
            return False
        scripts.append(script)
    if not scripts:
        return False
    has_roles = any(map(is_conversation, scripts))
    return not has_roles or max(map(len, scripts)) > 1


def _is_user_turn(turn: object) -> bool:
    if not isinstance(turn, dict):
        return isinstance(turn, str)
    return set(turn) == {"user"} or (set(turn) == {"role", "content"} and turn["role"] == "user")


def _files_under(rows: Sequence[Fields], name: str) -> list[str]:
    """Give a column's first values, if each is the path or the URL of an image or a PDF."""
    if squeezed(name) in (*column_names.EXPECTED, *column_names.SOURCES):
        return []
    if fold(name) in DESCRIPTIVE:
        return []
    values = []
    for row in rows[:200]:
        values += paths_in(row.get(name))
    return values if all(map(_FILE.fullmatch, values)) else []


def _is_there(file: str, folder: Path) -> bool:
    if re.match("data:|https?://", file):
        return True
    try:
        return (folder / file.replace("\\", "/")).is_file()
    except OSError:
        return False


def _column_named(name: str, rows: Sequence[Fields], sample: Fields) -> str:
    """Give the table's own spelling of a column that the user named."""
    if all(value_at(row, name) is ABSENT for row in rows):
        raise InputError(f"there is no column {name!r}. {suggest(name, _opened(sample))}")
    return next((known for known in _opened(sample) if fold(known) == fold(name)), name)


def _opened(sample: Fields) -> Json:
    """Give the columns, opening up those that only wrap others, as LangSmith's `inputs` does."""
    columns: Json = {}
    for name, value in sample.items():
        inner = data_in(value)
        if isinstance(inner, dict) and _wraps_columns(name, inner):
            columns |= {f"{name}.{key}": item for key, item in inner.items()}
        else:
            columns[name] = value
    return columns


def _wraps_columns(name: str, inner: Fields) -> bool:
    if squeezed(name) == "input":  # an object with no question in it is itself the input
        return _has_input(inner) or any(map(is_conversation, inner.values()))
    return squeezed(name) in column_names.WRAPPERS


def _choice_columns(free: Fields) -> list[str]:
    """Give the one column that lists a question's options, or else a column for each option."""
    for name, value in free.items():
        if squeezed(name) in column_names.LISTS_OF_CHOICES and choices_of({"choices": value}):
            return [name]
    others = {name: value for name, value in free.items() if fold(name) not in CHOICE_FIELDS}
    columns = choice_fields(others)
    if len(columns) <= 2 and set(columns) <= {"a", "b"} and not _has_input(free):
        return []  # with no question, `a` and `b` are just two columns
    return columns


def _path_to_answer(name: str, sample: Fields) -> str:
    """Give the path to the answer, which a column may wrap, as `answers: [{text, start}]` does."""
    value = data_in(value_at(sample, name))
    if isinstance(value, list) and value:
        value = value[0]
    if not isinstance(value, dict):
        return name
    key = _key_of_answer(squeezed(name), value)
    return f"{name}.{key}" if key else name


def _key_of_answer(column: str, cell: Fields) -> str | None:
    """Give the key that holds the answer, or None if the whole object is the answer."""
    keys = {squeezed(key): key for key in cell}
    likeliest = next((keys[word] for word in column_names.INNER_ANSWER if word in keys), None)
    if column in ("outputs", "referenceoutputs"):
        return next(iter(cell)) if len(cell) == 1 else likeliest
    if column == "answers" or "aliases" in keys:
        return likeliest
    is_reply = len(cell) == 1 or keys.keys() == {"role", "content"}
    if column == "expectedoutput" and is_reply:
        return likeliest
    return None


def _total_length(rows: Sequence[Fields], name: str) -> int:
    return sum(len(as_text(value_at(row, name))) for row in rows[:1000])
