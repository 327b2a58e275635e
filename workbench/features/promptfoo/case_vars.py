"""A promptfoo test's vars: the values that each takes, and the case fields that they become."""

from collections import Counter
from typing import Any

from workbench.core.attachments import ATTACHMENT_SUFFIXES
from workbench.core.errors import InputError, Place
from workbench.features.promptfoo.config import Config
from workbench.files.text import read_text
from workbench.suite.cases import KNOWN_FIELDS
from workbench.templating import nunjucks
from workbench.util.values import Json, as_text, fold

_IMPORTERS_FIELDS = {"vars", "provider_output", "prompt_prefix", "prompt_suffix"}
_RESERVED_FIELDS = (KNOWN_FIELDS - {"input", "expected"}) | _IMPORTERS_FIELDS
_MOST_ROUNDS = 5  # of filling vars into each other
_MOST_CHARACTERS = 10**6  # in a test's vars, once they are filled in


def attachment_paths(config: Config, name: str, value: object) -> list[str]:
    """Give a path from the new suite for each image or PDF that a var names, or else nothing."""
    items = value if isinstance(value, list) else [value]
    references = [as_text(item) for item in items]
    if not references or not all(map(_is_attachment, references)):
        return []
    if fold(name) in _RESERVED_FIELDS | KNOWN_FIELDS:
        return []
    paths = []
    for reference in references:
        paths += config.matching(reference.removeprefix("file://"), Place())
    config.attached[name] = None
    return [config.path_from_suite(path) for path in paths]


def _is_attachment(reference: str) -> bool:
    return reference.startswith("file://") and reference.lower().endswith(ATTACHMENT_SUFFIXES)


def values_of_var(config: Config, value: object, place: Place, *, expand: bool) -> list[Any]:
    """Give the values that a var takes, one for each case. `expand` takes a list of texts apart."""
    values = []
    if expand and isinstance(value, list) and value and isinstance(value[0], str):
        for item in value:
            values += values_of_var(config, item, place, expand=False)
        return values
    if not isinstance(value, str):
        return [value]
    if not value.startswith(("file://", "package:")):
        return [value.removesuffix("\n")]
    for path in config.paths(value, place):
        if path.suffix in (".yaml", ".yml"):
            values.append(nunjucks.dump(config.data(path, place)))
        else:
            values.append(read_text(path, place).strip())
    return values


def with_vars_filled(values: Json) -> Json:
    """Give the vars, with those that cite others filled in."""
    for _ in range(_MOST_ROUNDS):
        filled = dict(values)
        for name, value in values.items():
            if isinstance(value, str):
                filled[name] = filled_text(value, values)
        if filled == values or sum(len(str(value)) for value in filled.values()) > _MOST_CHARACTERS:
            break
        values = filled
    return values


def filled_text(text: str, values: Json) -> str:
    """Fill vars into a text. One that is no valid template stays as it is."""
    if "{{" not in text and "{%" not in text:
        return text
    try:
        return nunjucks.render(text, values)
    except InputError:
        return text


def case_fields(values: Json) -> Json:
    """Make a field of each text var whose name means nothing else. The rest go under `vars`."""
    spellings = Counter(map(fold, values))
    fields: Json = {}
    nested = {}
    for name, value in values.items():
        if isinstance(value, str) and spellings[fold(name)] == 1 and _can_be_a_field(name):
            fields[name] = value
        else:
            nested[name] = value
    if nested:
        fields["vars"] = nested
    return fields


def _can_be_a_field(name: str) -> bool:
    if fold(name) in _RESERVED_FIELDS:
        return False
    return fold(name) not in KNOWN_FIELDS or name == fold(name)  # `input` can, and `Input` cannot
