"""Which columns of a table are the question, what goes with it, and the right answer."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.conversations.turns import is_conversation
from workbench.core.attach import paths_in
from workbench.core.case import DESCRIPTIVE
from workbench.core.errors import InputError, suggest
from workbench.files.nesting import ABSENT, lists_of_rows, value_at
from workbench.util.choices import CHOICE_FIELDS, choice_fields, choices_of
from workbench.util.values import Json, as_text, data_in, fold, is_blank

Fields = Mapping[str, Any]

# Names without their separators and letter case, the likeliest first.
_INPUT = [
    "input",
    "inputs",
    "question",
    "prompt",
    "text",
    "query",
    "message",
    "instruction",
    "problem",
    "sentence",
    "utterance",
    "review",
    "stem",
    "输入",
    "问题",
]
_EXPECTED = [
    "expected",
    "expectedoutput",
    "expectedanswer",
    "expectedresponse",
    "expectedresult",
    "expectedlabel",
    "bestanswer",
    "correctanswer",
    "finalanswer",
    "answerkey",
    "goldanswer",
    "goldlabel",
    "truelabel",
    "referenceanswer",
    "referenceoutput",
    "referenceoutputs",
    "answer",
    "answers",
    "acceptedanswers",
    "correctanswers",
    "labeltext",
    "labelname",
    "label",
    "labels",
    "expectedlabels",
    "goldlabels",
    "correctoptions",
    "target",
    "targets",
    "ideal",
    "reference",
    "references",
    "groundtruth",
    "gold",
    "correctoption",
    "answerindex",
    "answeridx",
    "outputs",
    "intent",
    "intents",
    "solution",
    "期望",
    "答案",
    "标签",
]
_EXPECTED_IF_NO_OTHER = ["completion", "output", "category", "class", "sentiment", "topic"]
_EXPECTED_IF_NO_OTHER += ["categories", "classes", "topics"]
_RECORDED = ["output", "response", "actual", "actualoutput", "prediction", "completion", "reply"]
_RECORDED += ["predicted", "generation", "generated", "回复", "输出"]
_RECORDED += [
    f"{who}{what}"
    for who in ("model", "llm", "ai", "bot", "agent", "assistant", "generated", "actual")
    for what in ("output", "response", "reply", "answer")
]
_USERS_TURNS = ["turns", "userturns", "usermessages", "conversation", "dialog", "dialogue"]
_USERS_TURNS += ["messages", "questions", "prompts", "utterances"]
_CONTEXT = [
    "instruction",
    "context",
    "passage",
    "paragraph",
    "document",
    "article",
    "story",
    "premise",
    "hypothesis",
    "sentence1",
    "sentence2",
    "question1",
    "question2",
    "texta",
    "textb",
]
_SOURCES = ("source", "sources", "citation", "citations")  # where an answer is from
_FILE = re.compile(
    r"data:(image/|application/pdf).*|[^\n?!]*\.(png|jpe?g|gif|webp|pdf)(\?\S*)?", re.S | re.I
)
_EARLIER_TURNS = re.compile("history|messages|conversation|chat|context|turns|dialog", re.I)
_LISTS_OF_CHOICES = (*CHOICE_FIELDS, "endings", "answerchoices", "multiplechoicetargets")
_INNER_ANSWER = ("aliases", "text", "value", "output", "content", *_EXPECTED)
LIKELY_NAMES = {*_INPUT, *_EXPECTED, *_RECORDED, "category"} | {
    f"{first}_{second}"
    for first in ("expected", "best", "correct", "actual", "ground")
    for second in ("output", "answer", "truth")
}


@dataclass
class Roles:
    """Each is a column, or a dotted path into one. `unsure` lists what else might be expected."""

    input: str | None = None
    history: str | None = None
    turns: str | None = None
    expected: str | None = None
    recorded: str | None = None
    attach: list[str] = field(default_factory=list)
    not_found: list[str] = field(default_factory=list)  # names of files that are not there
    choices: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # each names two readings, and a flag


def squeezed(name: str) -> str:
    """
    >>> squeezed("Best Answer"), squeezed("outputs.expectedOutput")
    ('bestanswer', 'expectedoutput')
    """
    return re.sub(r"[\W_]", "", name.rpartition(".")[2].casefold())


def level_of_cases(fields: Fields) -> str | None:
    """The path of the nested list whose items are the questions, if the row itself is not one."""
    own = {squeezed(name) for name, value in fields.items() if not isinstance(value, list)}
    if own & {*_INPUT} and own & {*_EXPECTED}:
        return None
    found = []
    for name in lists_of_rows(fields):
        if not is_conversation(fields[name]):
            inner, deeper = {*map(squeezed, fields[name][0])}, level_of_cases(fields[name][0])
            asks = inner & {*_INPUT} - {"text"} or (inner & {*_INPUT} and inner & {*_EXPECTED})
            if deeper or (asks and (inner & {*_EXPECTED} or not own & {*_INPUT})):
                found.append(f"{name}.{deeper}" if deeper else name)
    if len(found) > 1:
        raise InputError(
            f"its rows hold questions under {' and under '.join(found)}. Pick a level with --rows."
        )
    return next(iter(found), None)


def roles_in(
    rows: Sequence[Fields],
    input: str | None,
    expected: str | None,
    recorded: str | None,
    folder: Path,
) -> Roles:
    """`input`, `expected` and `recorded` are the columns that the user named.

    `folder` is the table's.
    """
    sample: Json = {}
    for row in rows:
        sample |= {k: v for k, v in row.items() if is_blank(sample.get(k)) or sample[k] == []}
    named = [name and _named(name, rows, sample) for name in (input, expected, recorded)]
    input, expected, recorded = named
    free = {name: value for name, value in _opened(sample).items() if name not in named}
    if turns := _users_turns(rows, free, input):
        input = None
        free.pop(turns, None)

    def take(likely: Sequence[str]) -> str | None:
        name = next((n for word in likely for n in free if squeezed(n) == word), None)
        free.pop(name or "", None)
        return name

    files = {name: _files_under(rows, name) for name in (*free, *filter(None, [input]))}
    attach = [name for name, own in files.items() if any(_is_there(f, folder) for f in own)]
    input, free = (
        None if input in attach else input,
        {k: v for k, v in free.items() if k not in attach},
    )
    talks = [name for name, value in free.items() if is_conversation(value)]
    if input or any(squeezed(name) in _INPUT and name not in talks for name in free):
        talks = [name for name in talks if _EARLIER_TURNS.search(name) or squeezed(name) in _INPUT]
    roles = Roles(history=None if turns else next(iter(talks), None), turns=turns, attach=attach)
    roles.not_found = [name for name, own in files.items() if own and name not in attach]
    if input and is_conversation(value_at(sample, input)):
        roles.history, input = input, None
    free.pop(roles.history or "", None)
    roles.choices = _choices(free)
    free = {name: value for name, value in free.items() if name not in roles.choices}
    outputs = [name for name in free if re.match(r"(reference_?)?outputs?[._].", fold(name))]
    roles.expected = expected or take(_EXPECTED) or (outputs[0] if len(outputs) == 1 else None)
    if not (roles.expected or turns):
        roles.expected = take(_EXPECTED_IF_NO_OTHER)
        if squeezed(roles.expected or "") in _RECORDED:
            roles.doubts.append(
                f"The column {roles.expected!r} is taken as the right answers. If it holds what a "
                f"model said, use --recorded {shlex.quote(str(roles.expected))}."
            )
    roles.input = None if turns else input or take(_INPUT)
    roles.recorded = recorded or take(_RECORDED)
    if roles.recorded and not (recorded or roles.expected):
        roles.doubts.append(
            f"The column {roles.recorded!r} is taken as what a model said. If it holds the right "
            f"answers, use --expected {shlex.quote(roles.recorded)}."
        )
    inputs = [name for name in free if re.match(r"inputs?[._].", fold(name))]
    roles.context = [name for name in free if name in inputs or squeezed(name) in _CONTEXT]
    roles.context = [] if turns else roles.context
    others = [
        name
        for name in free
        if name not in (roles.expected, *roles.context) and fold(name) not in DESCRIPTIVE
    ]
    if not (roles.input or roles.history or turns) and (roles.context or not attach):
        if not (roles.context or others):
            raise InputError("no column looks like an input. Name one with --input.")
        if roles.context:
            roles.input = roles.context.pop()
        else:
            texts = [name for name in others if not isinstance(data_in(free[name]), list | dict)]
            roles.input = max(texts or others, key=lambda name: _size(rows, name))
            others.remove(roles.input)
            if others:
                roles.doubts.append(
                    f"The column {roles.input!r} is taken as the input only because it is the "
                    f"longest. To send another, such as {others[0]!r}, name it with --input."
                )
    if roles.expected is not None:
        roles.expected = _inner_answer(roles.expected, sample)
    roles.unused, roles.unsure = others, [] if roles.expected else others
    return roles


def _users_turns(rows: Sequence[Fields], free: Fields, input: str | None) -> str | None:
    """The column that lists what the user says in a conversation, turn by turn."""
    if input:
        names = [input]
    else:
        names = [] if any(squeezed(name) in _INPUT for name in free) else list(free)
    for name in (name for name in names if squeezed(name) in _USERS_TURNS):
        lists = [data_in(value_at(row, name)) for row in rows[:1000]]
        lists = [each for each in lists if each is not ABSENT and not is_blank(each)]
        if "turns" in squeezed(name):  # where a cell may have a turn on each line
            lists = [each.splitlines() if isinstance(each, str) else each for each in lists]
        is_script = all(isinstance(each, list) and all(map(_is_users, each)) for each in lists)
        if lists and is_script:
            has_roles = any(map(is_conversation, lists))
            if not has_roles or max(map(len, lists)) > 1:
                return name
    return None


def _is_users(turn: object) -> bool:
    if not isinstance(turn, dict):
        return isinstance(turn, str)
    return set(turn) == {"user"} or (set(turn) == {"role", "content"} and turn["role"] == "user")


def _files_under(rows: Sequence[Fields], name: str) -> list[str]:
    """A column's first values, if each is the path or the URL of an image or a PDF."""
    if squeezed(name) in (*_EXPECTED, *_SOURCES) or fold(name) in DESCRIPTIVE:
        return []
    values = [value for row in rows[:200] for value in paths_in(row.get(name))]
    return values if all(map(_FILE.fullmatch, values)) else []


def _is_there(file: str, folder: Path) -> bool:
    with suppress(OSError):
        return (
            bool(re.match("data:|https?://", file)) or (folder / file.replace("\\", "/")).is_file()
        )
    return False


def _named(name: str, rows: Sequence[Fields], sample: Fields) -> str:
    if all(value_at(row, name) is ABSENT for row in rows):
        raise InputError(f"there is no column {name!r}. {suggest(name, _opened(sample))}")
    return next((known for known in _opened(sample) if fold(known) == fold(name)), name)


def _opened(sample: Fields) -> Json:
    """The columns, with those that only wrap others, as LangSmith's `inputs` does, opened up."""
    found: Json = {}
    for name, value in sample.items():
        inner, word = data_in(value), squeezed(name)
        wraps = word in ("input", "inputs", "question", "data", "item", "vars")
        if isinstance(inner, dict) and wraps and (word != "input" or _asks(inner)):
            found |= {f"{name}.{key}": item for key, item in inner.items()}
        else:
            found[name] = value
    return found


def _asks(inner: Fields) -> bool:
    return any(squeezed(key) in _INPUT or is_conversation(item) for key, item in inner.items())


def _choices(free: Fields) -> list[str]:
    for name, value in free.items():
        if squeezed(name) in _LISTS_OF_CHOICES and choices_of({"choices": value}):
            return [name]
    columns = choice_fields({n: v for n, v in free.items() if fold(n) not in CHOICE_FIELDS})
    asks = any(squeezed(name) in _INPUT for name in free)
    return columns if len(columns) > 2 or asks or not {*columns} <= {"a", "b"} else []


def _inner_answer(name: str, sample: Fields) -> str:
    """The path to the answer, where the column wraps it, as `answers: [{text, start}]` does."""
    value = data_in(value_at(sample, name))
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return name
    keys = {squeezed(key): key for key in first}
    inner = next((keys[word] for word in _INNER_ANSWER if word in keys), None)
    if squeezed(name) in ("outputs", "referenceoutputs"):
        inner = next(iter(first)) if len(first) == 1 else inner
    elif not (squeezed(name) == "answers" or "aliases" in keys):
        is_reply = len(first) == 1 or keys.keys() == {"role", "content"}
        inner = inner if is_reply and squeezed(name) == "expectedoutput" else None
    return f"{name}.{inner}" if inner else name


def _size(rows: Sequence[Fields], name: str) -> int:
    return sum(len(as_text(value_at(row, name))) for row in rows[:1000])
