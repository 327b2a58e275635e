"""Reads the parts of a docstring in Google's style."""

import inspect
import re
import textwrap
from dataclasses import dataclass, field

from docstring_parser.google import GoogleParser, Section, SectionType

SECTIONS = [
    Section("Args", "args", SectionType.MULTIPLE),
    Section("Attributes", "attributes", SectionType.MULTIPLE),
    Section("Returns", "result", SectionType.SINGULAR),
    Section("Raises", "errors", SectionType.MULTIPLE),
    Section("Example", "example", SectionType.SINGULAR),
    Section("Examples", "example", SectionType.SINGULAR),
]
# The library would unindent the body of an example that starts with `def` or `with`.
_EXAMPLE = re.compile(r"^Examples?:\n((?:(?: .*)?\n)*)", re.MULTILINE)


@dataclass
class Doc:
    """The parts of one docstring. A part that the docstring lacks is empty."""

    text: str = ""
    args: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    returns: str = ""
    raises: dict[str, str] = field(default_factory=dict)
    example: str = ""


def parse(docstring: str | None) -> Doc:
    parsed = GoogleParser(SECTIONS).parse(docstring)
    gap = "\n\n" if parsed.blank_after_short_description else "\n"
    doc = Doc(gap.join(filter(None, [parsed.short_description, parsed.long_description])))
    named = {"args": doc.args, "attributes": doc.attributes, "errors": doc.raises}
    for part in parsed.meta:
        text = part.description or ""
        if part.args[0] == "result":
            doc.returns = text
        elif part.args[0] in named:
            named[part.args[0]][part.args[1]] = text
    if example := _EXAMPLE.search(inspect.cleandoc(docstring or "") + "\n"):
        doc.example = textwrap.dedent(example[1]).strip()
    return doc


def docstring_of(thing: object) -> str:
    """Give a docstring that somebody wrote. A class does not inherit one."""
    if not inspect.isclass(thing):
        return inspect.getdoc(thing) or ""
    written = vars(thing).get("__doc__") or ""
    if written.startswith(f"{thing.__name__}("):  # made by `dataclass` or `NamedTuple`
        return ""
    return inspect.cleandoc(written)


def doc_of(thing: object) -> Doc:
    return parse(docstring_of(thing))
