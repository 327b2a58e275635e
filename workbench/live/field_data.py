"""A variant's params, config, tools and model as data, which a form changes one value at a time.

The draft keeps each as YAML text. A change leaves all else in it, whether a form shows it or not.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from workbench.core.errors import InputError, Place
from workbench.files.yaml_edit import editable, meaning
from workbench.files.yaml_text import one_line
from workbench.files.yaml_tree import parse_yaml
from workbench.live.session import Session
from workbench.live.variant_form import model_keys, yaml_text
from workbench.live.variants import page_of, set_field
from workbench.util.values import Plain


def data_in(field: str, text: str) -> Any:
    """Read a field's text: tools as a list, and any other as a mapping. None if it is not that."""
    kind = list if field == "tools" else dict
    with suppress(InputError):
        data = model_keys(text) if field == "model" else parse_yaml(text, Place())
        if field == "model" and isinstance(data, str):
            return {"id": data}
        if data is None:
            return kind()
        if isinstance(data, kind):
            return editable(data)
    return None


@contextmanager
def changing(session: Session, name: str, field: str, *, box: str = "") -> Iterator[Any]:
    """Give a field's data, and put it back into the draft once the block has changed it.

    `box` names the text box that is typed in. With none, the change is a step of its own to undo.
    """
    page = page_of(session.editing, name)
    data = data_in(field, page.fields[field]) if field in page.fields else None
    if data is None:
        raise InputError(f"the form cannot show this {field}. Edit it as text.")
    yield data
    text = page.started_from[field]
    if meaning(data) != meaning(data_in(field, text)):
        text = _text_of(field, data)
    set_field(session, name, field, text, box=box and f"{field} {box}")


def _text_of(field: str, data: Any) -> str:
    if field != "model":
        return yaml_text(data)
    return str(data["id"]) if list(data) == ["id"] else one_line(data)


def value_from(text: str) -> object:
    """Read what was typed for one value. Only a list, a mapping or a quoted text is YAML."""
    trimmed = text.strip()
    if not trimmed:
        return None
    if trimmed.startswith(("[", "{", '"', "'")):
        return parse_yaml(trimmed, Place())
    return text if "\n" in trimmed else Plain(trimmed)


def value_text(value: object) -> str:
    """Give a value as it would be typed.

    >>> value_text(0.7), value_text("a: b"), value_text("7"), value_text(["END"])
    ('0.7', 'a: b', "'7'", '[END]')
    """
    if value is None:
        return ""
    with suppress(InputError):
        if isinstance(value, str) and meaning(value_from(value)) == meaning(value):
            return str(value)
    return one_line(value)
