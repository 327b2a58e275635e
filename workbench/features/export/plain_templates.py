"""A template as a plain one that renders the same, since the runtime has no Jinja."""

from workbench.core.case import Case
from workbench.core.errors import InputError
from workbench.core.variant import Syntax
from workbench.templating.template import template
from workbench.util.values import quote

_WAY_OUT = (
    "Make the suite `template: plain`, work out the value in your application, "
    "and pass it as a field."
)


def as_plain_template(text: str, syntax: Syntax) -> str:
    """Give a plain template with the same result for all fields. Raises InputError if none has.

    >>> as_plain_template("Hi {# a comment #}{{name -}} !", "jinja")
    'Hi {{ name }}!'
    """
    if syntax == "plain":
        return text
    if syntax == "nunjucks":
        raise InputError(
            "it is in Nunjucks, which prints lists and missing fields in its own way. " + _WAY_OUT
        )
    pieces = _jinja_pieces(text)
    plain = "".join(f"{{{{ {piece} }}}}" if is_field else piece for piece, is_field in pieces)
    if not _reads_as(plain, pieces):
        raise InputError(
            f"the Jinja template {quote(text)} has braces that a plain template would read "
            "differently. Make the suite `template: plain`, and gate it again."
        )
    return plain


def _jinja_pieces(text: str) -> list[tuple[str, bool]]:
    """Split a template into its texts and fields' names, each with whether it is a field."""
    from jinja2 import Environment, nodes

    fields = template(text, "jinja").required - {"case"}
    pieces = []
    for statement in Environment(keep_trailing_newline=True).parse(text).body:
        parts = statement.nodes if isinstance(statement, nodes.Output) else [statement]
        for part in parts:
            if isinstance(part, nodes.TemplateData):
                pieces.append((part.data, False))
            elif isinstance(part, nodes.Name) and part.name in fields:
                pieces.append((part.name, True))
            else:
                raise InputError(
                    f"line {part.lineno} of the template {quote(text)} does more than print a "
                    f"field, and the runtime has no Jinja. {_WAY_OUT}"
                )
    return pieces


def _reads_as(plain: str, pieces: list[tuple[str, bool]]) -> bool:
    """Tell whether a plain template has exactly these fields, in exactly these places."""
    parsed = template(plain)
    markers = {piece: f"<{piece}>" for piece, is_field in pieces if is_field}
    if parsed.optional or parsed.required != markers.keys():
        return False
    expected = "".join(markers[piece] if is_field else piece for piece, is_field in pieces)
    return parsed.render(Case("", markers)) == expected
