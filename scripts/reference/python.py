"""The page of the public functions and classes."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

from scripts.reference import markdown
from scripts.reference.docstrings import Doc, doc_of
from scripts.reference.keys import keys_of
from scripts.reference.markdown import code, link, one_line, prose
from scripts.reference.python_names import ENTRIES, SECTIONS, Entry, is_property
from workbench.engine.settings import Settings
from workbench.suite.suite import Suite

PURPOSE = """\
Look up any public function or class here. `help(wb.run)` shows the same text, and `wb.__version__`
is the release that you have.

The examples assume `import workbench as wb`, and a suite in the folder `my-suite` with the variants
`v1` and `v2`. Where a class shows no constructor, a function gives you the object."""

INTRODUCTIONS = {
    "workbench.runtime": (
        "Your application uses this module to [load an exported prompt](../shipping.md). It needs "
        "only the standard library. Import it with `from workbench import runtime`. It also has "
        "[`assign`](#assign) and [`InputError`](#class-inputerror)."
    ),
    "workbench.plugin": (
        "Import these from `workbench.plugin` to [add a grader or a provider](../extending.md)."
    ),
}
CALL_OPTIONS = "Call options"
_WIDTH = 88


def page() -> str:
    body = []
    contents = {}
    for title, entries in SECTIONS.items():
        contents[title] = list(map(_link, entries))
        body += [f"## {title}", INTRODUCTIONS.get(title, ""), *map(_entry, entries)]
    contents[CALL_OPTIONS] = []
    return markdown.page(
        "Python API",
        purpose=PURPOSE,
        source="the docstrings of the names in scripts/reference/python_names.py",
        contents=markdown.contents(contents),
        body=[*body, _call_options()],
    )


def parameters_of(function: Any) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [each for each in parameters if each.name != "self"]


def _link(entry: Entry) -> str:
    return link(code(entry.name), entry.heading)


def _entry(entry: Entry) -> str:
    doc = entry.doc
    signature = ""
    if entry.is_called:
        signature = _signature(entry.prefix + entry.name, entry.thing)
    return markdown.blocks(
        f"### {entry.heading}",
        markdown.code_block("text", signature),
        prose(doc.text),
        _bases(entry),
        markdown.code_block("python", doc.example),
        _arguments(entry),
        _outcome(doc, entry.thing),
        markdown.table(["attribute", "meaning"], list(_attribute_rows(entry))),
        *_long_properties(entry),
        *_methods(entry),
    )


def _bases(entry: Entry) -> str:
    if not entry.is_class:
        return ""
    bases = [other for other in ENTRIES if other.thing in entry.thing.__bases__]
    return " ".join(f"It is a subclass of {_link(base)}." for base in bases)


def _signature(name: str, function: Any) -> str:
    """Write a call with its defaults. The types are left to the descriptions."""
    bare = [each.replace(annotation=each.empty) for each in parameters_of(function)]
    text = f"{name}{inspect.Signature(bare)}"
    if inspect.iscoroutinefunction(function):
        text = f"await {text}"
    return textwrap.fill(text, _WIDTH, subsequent_indent="    ", break_long_words=False)


def _arguments(entry: Entry) -> str:
    if entry.thing is Suite:
        return "Each argument is [a key of a suite file](suite.md#suite)."
    if not entry.is_called:
        return ""
    return _argument_table(entry.doc)


def _argument_table(doc: Doc) -> str:
    rows = []
    for name, text in doc.args.items():
        linked = one_line(text).replace("call options", link("call options", CALL_OPTIONS))
        rows.append([code(name), linked])
    return markdown.table(["argument", "meaning"], rows)


def _outcome(doc: Doc, function: Any) -> str:
    """Say what a function returns and raises, with a link to the class of its result."""
    returns = ""
    if doc.returns:
        returns = f"**Returns:** {one_line(doc.returns)}"
        annotation = inspect.signature(function).return_annotation
        for entry in ENTRIES:
            if entry.is_class and annotation in (entry.thing, entry.name):
                returns = _with_link(returns, entry)
    raises = [f"**Raises** {code(error)}: {one_line(text)}" for error, text in doc.raises.items()]
    return prose(markdown.blocks(returns, *raises))


def _with_link(text: str, entry: Entry) -> str:
    if code(entry.name) in text:
        return text.replace(code(entry.name), _link(entry), 1)
    return f"{text} See {_link(entry)}."


def _attribute_rows(entry: Entry) -> Iterator[list[str]]:
    for name, text in entry.doc.attributes.items():
        if entry.is_public(name):
            yield [code(name), text]
    for name, member in entry.members.items():
        if is_property(member) and name not in entry.doc.attributes:
            doc = doc_of(member)
            if _has_list(doc):
                heading = f"{entry.name}.{name}"
                summary = doc.text.partition("\n\n")[0]
                yield [link(code(name), heading), summary]
            else:
                yield [code(name), f"{doc.text} {doc.returns}".strip()]


def _has_list(doc: Doc) -> bool:
    """Whether it has a list, such as a DataFrame's columns, which a table's cell cannot show."""
    return "\n- " in doc.text


def _long_properties(entry: Entry) -> Iterator[str]:
    for name, member in entry.members.items():
        if is_property(member) and _has_list(doc_of(member)):
            yield markdown.blocks(f"#### {entry.name}.{name}", prose(doc_of(member).text))


def _methods(entry: Entry) -> Iterator[str]:
    for name, member in entry.members.items():
        if is_property(member):
            continue
        doc = doc_of(member)
        title = f"{entry.name}.{name}"
        yield markdown.blocks(
            f"#### {title}",
            markdown.code_block("text", _signature(name, member)),
            prose(doc.text),
            markdown.code_block("python", doc.example),
            _argument_table(doc),
            _outcome(doc, member),
        )


def _call_options() -> str:
    rows = []
    for key in keys_of(Settings):
        default = "" if key.default is None else code(repr(key.default))
        examples = [code(f"{key.name}={value!r}") for value in key.examples]
        rows.append([code(key.name), key.description, default, " or ".join(examples)])
    return markdown.blocks(
        f"## {CALL_OPTIONS}",
        "Every function that calls models takes these keyword arguments. Its signature shows them "
        "as `**options`.",
        markdown.code_block("python", 'run = wb.run("my-suite", repeats=3, concurrency=8)'),
        markdown.table(["option", "meaning", "default", "example"], rows),
    )
